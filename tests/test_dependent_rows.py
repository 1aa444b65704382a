"""Chains and clusters. benchmarks/chains.py is the long study."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

import lepski

X = np.array([-1.2, 0.0, 0.7])


def autoregression(rng, shape, rho):
    """Standard normal draws along the first axis, which are worth n (1 - rho) / (1 + rho)."""
    steps = rng.normal(size=shape)
    steps[0] /= np.sqrt(1 - rho**2)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], steps, axis=0)


def sticky(rng, n):
    """A Metropolis chain that accepts one proposal in twelve."""
    chain, here = np.empty(n), rng.normal()
    for i, (step, luck) in enumerate(
        zip(rng.normal(0, 15, n), rng.exponential(size=n), strict=True)
    ):
        here = chain[i] = here + step if (here + step) ** 2 - here**2 < 2 * luck else here
    return chain


def survey(rng, clusters=30, size=30):
    labels = np.repeat(np.arange(clusters), size)
    return rng.normal(rng.normal(0, 0.3**0.5, clusters)[labels], 0.7**0.5), labels


def simulate(study, rng):
    if study == "sticky":
        return lepski.fit(sticky(rng, 4000), chain=True)
    if "survey" not in study:
        return lepski.fit(autoregression(rng, 4000, 0.95), chain=study == "slow")
    x, labels = survey(rng)
    sd = rng.choice([0.2, 0.5], len(x)) * (study == "noisy survey")
    return lepski.fit(rng.normal(x, sd), lepski.Normal(sd=sd), clusters=labels)


@pytest.mark.parametrize("study", ["sticky", "slow", "untold", "survey", "noisy survey"])
def test_intervals_cover_and_are_not_idle(rng, study):
    truths = stats.norm.pdf(X), stats.norm.cdf(X), X
    hits, shares, widths = [], [], []
    for _ in range(60):
        f = simulate(study, rng)
        found = f.pdf_interval(X), f.probability_interval(upper=X), f.quantile_interval(truths[1])
        hits.append([(a <= t) & (t <= b) for (a, b), t in zip(found, truths, strict=True)])
        shares.append(f.cdf(X))
        widths.append(np.ptp(found[1], axis=0))
    assert np.mean(hits, axis=(0, 2)).min() >= 0.9
    assert (np.mean(widths, axis=0) < 1.6 * 2 * 1.96 * np.std(shares, axis=0)).all()


def test_a_share_among_few_clusters_has_the_textbook_interval(rng):
    x, labels = survey(rng, clusters=6, size=2000)
    x = x + 0.5 * (labels % 2)
    shares = (x <= np.median(x)).reshape(6, -1).mean(axis=1)
    half = stats.t.ppf(0.975, 5) * stats.sem(shares)
    lower, upper = lepski.fit(x, clusters=labels).probability_interval(upper=np.median(x))
    # Wilson's form, at a share of one half.
    assert (upper - lower) / 2 == pytest.approx(half / np.sqrt(1 + 4 * half**2), rel=0.01)


@pytest.mark.parametrize("n", [10_000, 1_000_000])
def test_effective_rows_follow_the_autocorrelation(rng, n):
    found = [lepski.fit(autoregression(rng, n, 0.9)).effective_rows for _ in range(4)]
    assert 0.9 < np.mean(found) / (n / 19) < 1.8
    assert lepski.fit(rng.normal(size=n), chain=True).effective_rows > 0.6 * n


def test_each_column_has_its_own_dependence(rng):
    rows = np.column_stack([autoregression(rng, 8000, rho) for rho in (0.97, 0, 0, 0)])
    for f in lepski.fit(rows[:, :2], chain=True), lepski.fit(rows, chain=True):
        assert f.marginal(0).effective_rows < 400 < 4000 < f.marginal(1).effective_rows
        slow, quick = (np.ptp(f.marginal(j).probability_interval(upper=0)) for j in (0, 1))
        assert slow > 3 * quick


def test_a_declared_chain_is_smoothed_for_its_dependence(rng):
    grid = np.linspace(-4, 4, 200)
    errors = np.zeros(2)
    for chain in (sticky(rng, 10_000) for _ in range(12)):
        curves = [lepski.fit(chain, chain=told).pdf(grid) for told in (True, False)]
        errors += ((curves - stats.norm.pdf(grid)) ** 2).sum(axis=1)
    assert errors[0] < 0.7 * errors[1]


def test_a_slow_chain_in_many_columns_is_not_learnt_by_heart(rng):
    f = lepski.fit(autoregression(rng, (10_000, 5), 0.99), chain=True)
    fresh = rng.normal(size=(2000, 5))
    assert np.mean(stats.norm.logpdf(fresh).sum(axis=1) - f.logpdf(fresh)) < 0.4


def test_an_apparent_chain_changes_the_intervals_and_not_the_fit(rng):
    chain = autoregression(rng, 5000, 0.95)
    f, shuffled = lepski.fit(chain), lepski.fit(rng.permutation(chain))
    assert (f.dependence, shuffled.dependence) == ("apparent chain", None)
    assert "apparent chain, worth" in repr(f)
    assert_allclose(f.pdf(X), shuffled.pdf(X), rtol=1e-6)
    wide, narrow = (np.ptp(g.probability_interval(upper=0)) for g in (f, shuffled))
    assert wide > 3 * narrow


ORDERS = {
    "independent": lambda rng: rng.standard_cauchy(3000),
    "sorted": lambda rng: np.sort(rng.normal(size=3000)),
    "sorted and rounded": lambda rng: np.sort(rng.normal(size=3000).round(1)),
    "sorted by a column": lambda rng: np.c_[np.arange(3000), autoregression(rng, 3000, 0.9)],
    "three groups": lambda rng: rng.normal(np.repeat([0, 4, 1], 1000)),
    "many groups": lambda rng: rng.normal(np.repeat(rng.normal(0, 2, 60), 50)),
    "sorted in groups": lambda rng: np.sort(rng.normal(size=(60, 50))).ravel(),
    "repeated": lambda rng: np.repeat(rng.normal(size=600), 5),
    "drifting": lambda rng: rng.normal(0.2, 1, 3000).cumsum(),
}


@pytest.mark.parametrize("order", ORDERS)
def test_other_orders_are_not_taken_for_a_chain(rng, order):
    assert {lepski.fit(ORDERS[order](rng), bandwidth=1).dependence for _ in range(20)} == {None}


def test_several_chains_are_laid_end_to_end(rng):
    draws = autoregression(rng, (1000, 4, 2), 0.8).transpose(1, 0, 2)
    weights = rng.uniform(1, 2, (4, 1000))
    flat = lepski.fit(draws.reshape(-1, 2), weights=weights.ravel(), chain=True)
    for given in draws, list(draws), [pd.DataFrame(one, columns=["a", "b"]) for one in draws]:
        f = lepski.fit(given, weights=weights, chain=True)
        assert_array_equal(f.pdf_interval([0, 0]), flat.pdf_interval([0, 0]))
    assert (f.names, f.dependence, f.n) == (("a", "b"), "chain", 4000)


def test_chains_that_disagree_are_flagged(rng):
    draws = rng.normal(np.array([0, 0, 3, 3])[:, None, None], 1, (4, 1000, 1))
    with pytest.warns(lepski.LepskiWarning, match="worth only about"):
        f = lepski.fit(draws, chain=True)
    assert "short_chain" in f.flags
    assert np.ptp(f.probability_interval(upper=1.5)) > 0.5


@pytest.mark.parametrize("clusters", [30, 200])
def test_labels_of_any_kind_and_rows_in_any_order_agree(rng, clusters):
    x, labels = survey(rng, clusters, 10)
    frame = pd.DataFrame({"x": x, "school": [f"school {label:03}" for label in labels]})
    mixed = frame.sample(frac=1, random_state=0)
    fits = [
        lepski.fit(mixed, clusters="school"),
        lepski.fit(mixed["x"], clusters=frame["school"].astype("category")),
        lepski.fit(pl.DataFrame(frame.to_dict("list")), clusters="school"),
        lepski.fit(x, clusters=list(frame["school"])),
    ]
    expected = lepski.fit(x, clusters=labels).probability_interval(upper=X)
    for f in fits:
        assert_allclose(f.probability_interval(upper=X), expected, rtol=1e-9)


def test_clusters_serve_periodic_discrete_and_named_fits(rng):
    x, labels = survey(rng, size=100)
    cases = [
        (x, {"bounds": (0, 2 * np.pi), "periodic": True}, 0.7),
        (np.c_[x, rng.integers(0, 2, len(x))], {}, [1.0, 0]),
        (x, {"rule": "global"}, 1.0),
        (x.round(), {"counts": rng.integers(1, 3, len(x))}, 1.0),
    ]
    for rows, options, point in cases:
        f, plain = (lepski.fit(rows, clusters=given, **options) for given in (labels, None))
        assert np.ptp(f.pdf_interval(point)) > 1.05 * np.ptp(plain.pdf_interval(point))


def test_a_trait_of_whole_clusters_does_not_blur_other_columns(rng):
    x, labels = survey(rng, size=50)
    rows = np.c_[rng.normal(size=30)[labels], rng.poisson(3, 1500), (40 + 12 * x).round()]
    f = lepski.fit(rows, clusters=labels)
    assert f.discrete == (False, True, False)
    assert f.rounding[2] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:The chain is worth")
@pytest.mark.parametrize("n", [2, 3, 5, 40])
def test_a_tiny_chain_has_wide_intervals(rng, n):
    f = lepski.fit(rng.normal(size=n), chain=True)
    assert np.ptp(f.probability_interval(upper=f.median())) > 0.25
    assert 0.1 < np.ptp(f.pdf_interval(f.median())) < np.inf


def test_rows_with_gaps_keep_their_clusters(rng):
    x, labels = survey(rng)
    rows, sd = np.c_[x, rng.normal(x)], rng.choice([0.1, 0.3], (len(x), 1)) * [0, 1]
    whole = lepski.fit(rows, lepski.Normal(sd=sd), clusters=labels)
    rows[::9, 1] = rows[3] = np.nan
    f = lepski.fit(rows, lepski.Normal(sd=sd), clusters=labels, nan_policy="partial")
    assert f.effective_rows == pytest.approx(whole.effective_rows, rel=0.1)
    assert f.effective_rows < 200


def test_dependence_survives_files_and_pickles(rng, tmp_path):
    x, labels = survey(rng)
    f = lepski.fit(rng.normal(x, 0.3), lepski.Normal(sd=0.3), clusters=labels)
    f.save(tmp_path / "rows.lepski", rows=True)
    for g in lepski.load(tmp_path / "rows.lepski"), pickle.loads(pickle.dumps(f)):
        assert g.dependence == "clusters"
        assert_array_equal(g.pdf_interval(X), f.pdf_interval(X))
        assert_array_equal(g.derivative(X), f.derivative(X))
    f.save(tmp_path / "bare.lepski")
    assert b"batches" not in (tmp_path / "bare.lepski").read_bytes()


def test_a_row_without_a_label_is_named_or_omitted(rng):
    x, labels = survey(rng)
    words = labels.astype(str).astype(object)
    words[7] = None
    for given in (
        np.where(np.arange(900) == 7, np.nan, labels),
        words,
        pd.Series(words).convert_dtypes(),
    ):
        with pytest.raises(ValueError, match="no label in row 7"):
            lepski.fit(x, clusters=given)
        assert lepski.fit(x, clusters=given, nan_policy="omit").omitted == 1


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"clusters": [1, 2]}, ValueError, r"clusters must have shape \(100,\)"),
        ({"clusters": [1] * 100}, ValueError, "in one cluster"),
        ({"clusters": "school"}, ValueError, "not a column"),
        ({"clusters": range(100), "chain": True}, ValueError, "cannot both"),
        ({"chain": 4}, TypeError, "True or False"),
        ({"chain": True, "weights": [1, 1] + [0] * 98}, ValueError, "one short stretch"),
        ({"chain": True, "rule": "global", "constants": "theory"}, ValueError, "independent rows"),
    ],
)
def test_bad_input_names_its_cause(rng, options, error, cause):
    with pytest.raises(error, match=cause):
        lepski.fit(rng.normal(size=100), **options)


def test_chunks_cannot_be_a_chain(rng):
    with pytest.raises(ValueError, match="chain needs the rows as one array"):
        lepski.fit(iter([rng.normal(size=100)]), chain=True)
