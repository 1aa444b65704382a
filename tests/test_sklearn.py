import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import lepski
from lepski.sklearn import LepskiDensity

REFUSED = {
    "check_sample_weight_equivalence_on_dense_data": (
        "it fits 15 rows in 30 columns, which have no density; and weights here are not repeats"
    )
}


@parametrize_with_checks([LepskiDensity()], expected_failed_checks=lambda _: REFUSED)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture
def rows():
    return np.random.default_rng(0).gamma(3, size=(400, 2))


def test_gives_the_numbers_of_fit(rows):
    weights = np.linspace(1, 2, len(rows))
    options = {"noise": lepski.Laplace(sd=0.3), "alpha": 0.5, "bounds": (0, None)}
    model = clone(LepskiDensity(**options)).fit(rows, sample_weight=weights)
    expected = lepski.fit(rows, weights=weights, **options).logpdf(rows)
    np.testing.assert_allclose(model.score_samples(rows), expected)
    assert model.score(rows) == pytest.approx(expected.sum())
    assert model.score(rows, sample_weight=weights) == pytest.approx(weights @ expected)


def test_has_the_defaults_of_fit():
    defaults = {"noise": None, **lepski.fit.__kwdefaults__}
    about_the_call = {"weights", "counts", "chain", "clusters", "nan_policy", "progress"}
    assert LepskiDensity().get_params() == {
        k: defaults[k] for k in defaults.keys() - about_the_call
    }


def test_a_row_of_no_weight_is_not_scored(rows):
    model = LepskiDensity(bounds=(0, None)).fit(rows)
    assert model.score([[1, 1], [-1, 1]], sample_weight=[1, 0]) == model.score([[1, 1]])


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("count", [1, 2000])
def test_sample(rows, columns, count):
    model = LepskiDensity().fit(rows[:, :columns])
    draws = model.sample(count, random_state=np.random.RandomState(0))
    assert draws.shape == (count, columns)
    np.testing.assert_array_equal(draws, model.sample(count, np.random.RandomState(0)))
    np.testing.assert_allclose(draws.mean(axis=0), model.density_.mean(), atol=8 / count**0.5)
    with pytest.raises(NotFittedError):
        LepskiDensity().sample()


def test_sample_follows_the_global_seed(rows):
    model, draws = LepskiDensity().fit(rows), []
    for seed in 0, 0, 1:
        np.random.seed(seed)  # noqa: NPY002
        draws.append(model.sample(3).tolist())
    assert draws[0] == draws[1] != draws[2]


def test_masks_and_labels_count(rows):
    with pytest.raises(ValueError, match="NaN"):
        LepskiDensity().fit(np.ma.masked_greater(rows, 5))
    frame = pd.DataFrame(rows, columns=["a", "b"])
    model = LepskiDensity(bounds={"b": (0, None)}).fit(frame)
    assert model.density_.bounds[1] == (0, np.inf)
    assert model.score(frame, sample_weight=frame.a[::-1]) == model.score(frame, None, rows[:, 0])


def test_keeps_column_names(rows):
    model = LepskiDensity().fit(pd.DataFrame(rows, columns=["a", "b"]))
    assert model.density_.names == ("a", "b")


def test_parallel_search_over_a_pipeline(rows):
    pipeline = make_pipeline(StandardScaler(), LepskiDensity(threads=1))
    choices = {"lepskidensity__bandwidth": [5.0, None]}
    search = GridSearchCV(pipeline, choices, cv=2, n_jobs=2, error_score="raise").fit(rows)
    assert search.best_params_ == {"lepskidensity__bandwidth": None}
    assert search.score_samples([[3, 3]]) > search.score_samples([[30, 30]])
