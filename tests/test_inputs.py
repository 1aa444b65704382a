"""Awkward input to `fit`: layouts, missing values, weights, bounds and refusals."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import lepski

RULES = ["auto", "global", "pointwise", "plugin"]
GRID = np.linspace(-4, 4, 81)
LINE = np.random.default_rng(0).normal(size=500)
PLANE = np.random.default_rng(1).normal(size=(500, 2))


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def unaligned(values):
    packed = np.zeros(values.shape, dtype=[("flag", "u1"), ("value", "f8")])
    packed["value"] = values
    return packed["value"]


LAYOUTS = {
    "column": lambda x: x.reshape(len(x), -1),
    "list": lambda x: x.tolist(),
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 3, axis=0)[::3],
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda x: x.astype(">f8"),
    "float32": lambda x: x.astype(np.float32),
    "integers": lambda x: x.astype(np.int32),
    "objects": lambda x: x.astype(object),
    "masked": np.ma.masked_array,
    "pandas": lambda x: pd.Series(x, name="a") if x.ndim == 1 else pd.DataFrame(x),
    "nullable": lambda x: pd.DataFrame(x).astype("Int64"),
    "polars": lambda x: pl.Series(x) if x.ndim == 1 else pl.DataFrame(x),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(500,), (500, 2), (40_000,), (40_000, 2)])
def test_every_layout_gives_the_same_fit(layout, shape):
    values = np.round(1e6 * np.random.default_rng(0).normal(size=shape))  # Exact in every type.
    given = LAYOUTS[layout](values.copy())
    fits = [lepski.fit(data, bandwidth=5e5).pdf(values[:20]) for data in (given, values)]
    np.testing.assert_allclose(*fits, rtol=1e-9)
    np.testing.assert_array_equal(np.asarray(given, dtype=float).reshape(shape), values)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_carry_their_names_into_the_result_and_the_errors(frame):
    columns = {"age": PLANE[:, 0], "dose": PLANE[:, 1]}
    assert lepski.fit(frame(columns)).names == ("age", "dose")
    with pytest.raises(TypeError, match="column 'city'"):
        lepski.fit(frame(columns | {"city": ["x"] * 500}))
    with pytest.raises(ValueError, match="row 499, column 'count'"):
        lepski.fit(frame(columns | {"count": [*range(499), None]}))
    with pytest.raises(ValueError, match="column 'one' is constant"):
        lepski.fit(frame(columns | {"one": np.ones(500)}))


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ([], ValueError, "empty.*at least 2 rows"),
        ([1.5], ValueError, "at least 2 rows"),
        (np.eye(3), ValueError, "at least 4 rows"),
        (PLANE.T, ValueError, "transpose"),
        (np.ones((5, 0)), ValueError, "no columns"),
        (np.broadcast_to(1.0, (10**6, 10**4)), ValueError, "limit of 128"),
        (np.ones((4, 4, 4)), ValueError, r"shape \(n,\) or \(n, d\)"),
        (3.0, ValueError, r"got shape \(\)"),
        ([[1, 2], [3]], ValueError, "rectangular"),
        (["1", "2"], TypeError, "real numbers"),
        (LINE + 1j, TypeError, "complex"),
        ({"a": 1}, TypeError, "real numbers"),
        (np.full(7, 0.3), ValueError, "column 0 is constant"),
        (np.full(7, 0.3, np.float32), ValueError, "column 0 is constant"),
        (np.full(50_000, 0.3), ValueError, "column 0 is constant"),
        ([0.3, 0.1 + 0.2] * 4, ValueError, "column 0 is constant"),
        (LINE * 1e200, ValueError, "change its units"),
        (LINE * 1e-200, ValueError, "change its units"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_data_without_a_density_are_refused(data, error, message):
    with pytest.raises(error, match=message):
        lepski.fit(data)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("data", [[1.0, 2.0], np.random.default_rng(0).poisson(2, 15)])
@pytest.mark.filterwarnings("ignore::lepski.LepskiWarning")
def test_tiny_samples_give_a_result(data, rule):
    assert np.isfinite(lepski.fit(data, rule=rule).pdf(GRID)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [500, 140_000])
def test_collinear_columns_are_named(dtype, rows):
    a, b, c = (100 + np.random.default_rng(0).normal(size=(3, rows))).astype(dtype)
    for columns in ({"a": a, "b": b, "gap": a - b}, {"a": a, "c": c, "b": b, "gap": a - b}):
        with pytest.raises(
            ValueError, match="'gap' is a linear function of column 'a' and column 'b',"
        ):
            lepski.fit(pd.DataFrame(columns))


def test_a_far_cluster_or_a_thin_ridge_is_not_collinear():
    lepski.fit(np.r_[PLANE, PLANE[:50] + 1e9], rule="global")
    lepski.fit(1.7e9 + 1e5 * PLANE[:, :1] + PLANE * [0, 10], rule="global")


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("where", ["data", "weights", "sd"])
@pytest.mark.parametrize("rows", [500, 40_000])
def test_missing_values_are_named_or_omitted(where, bad, rows):
    rng = np.random.default_rng(0)
    parts = {
        "data": rng.normal(size=rows),
        "weights": 1 + rng.random(rows),
        "sd": rng.random(rows) / 4,
    }
    parts[where][rows - 3] = bad

    def fit(data, weights, sd, **options):
        return lepski.fit(data, lepski.Normal(sd=sd), weights=weights, bandwidth=0.4, **options)

    omitted = fit(**parts, nan_policy="omit")
    if where == "sd" and bad == np.inf:  # A cell that was not observed.
        assert fit(**parts).omitted == 1
        np.testing.assert_allclose(fit(**parts).pdf(GRID), omitted.pdf(GRID), atol=1e-3)
    else:
        with pytest.raises(ValueError, match=f"{where} has .* in row {rows - 3}.*nan_policy"):
            fit(**parts)
    assert omitted.omitted == 1
    clean = fit(**{name: np.delete(values, rows - 3) for name, values in parts.items()})
    np.testing.assert_array_equal(omitted.pdf(GRID), clean.pdf(GRID))


def test_masked_entries_are_missing_values():
    masked = np.ma.masked_greater(LINE, 2)
    with pytest.raises(ValueError, match=f"row {np.argmax(LINE > 2)}"):
        lepski.fit(masked)
    omitted = lepski.fit(masked, nan_policy="omit")
    np.testing.assert_array_equal(omitted.pdf(GRID), lepski.fit(LINE[LINE <= 2]).pdf(GRID))
    with pytest.raises(ValueError, match="empty"):
        lepski.fit([np.nan] * 5, nan_policy="omit")


@pytest.mark.parametrize("rows", [500, 40_000])
def test_only_the_ratios_of_weights_matter_and_zero_drops_a_row(rows):
    rng = np.random.default_rng(0)
    data, weights = rng.normal(size=rows), rng.integers(0, 4, rows)
    data[weights == 0] = 1e30
    expected = lepski.fit(data[weights > 0], weights=weights[weights > 0], rule="global").pdf(GRID)
    for scale in (1, 1e-250, 1e250):
        fitted = lepski.fit(data, weights=weights * float(scale), rule="global")
        np.testing.assert_allclose(fitted.pdf(GRID), expected, atol=1e-6)


def test_selection_uses_the_effective_number_of_rows():
    data = np.random.default_rng(0).normal(0, 2, 20_000)
    weights = stats.norm(1, 1).pdf(data) / stats.norm(0, 2).pdf(data)
    assert abs(lepski.fit(data, weights=weights).pdf(GRID) - stats.norm(1).pdf(GRID)).max() < 0.015
    few = lepski.fit(data, weights=np.where(np.arange(20_000) < 100, 1, 1e-9), rule="global")
    assert few.bandwidth[0] > 1.2 * lepski.fit(data, rule="global").bandwidth[0]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"weights": np.r_[np.ones(499), -1]}, ValueError, "negative; got -1 in row 499"),
        ({"weights": np.zeros(500)}, ValueError, "all zero"),
        ({"weights": np.r_[1e9, np.ones(499)]}, ValueError, "effective number"),
        ({"weights": np.ones(3)}, ValueError, r"shape \(500,\)"),
        ({"rule": "best"}, ValueError, "rule must be one of 'auto', .*got 'best'"),
        ({"rule": "global", "family": "sum"}, ValueError, "family must be one of"),
        ({"constants": "theory"}, ValueError, "needs a named rule"),
        ({"p": 1}, ValueError, "needs a named rule"),
        ({"isotropic": True}, ValueError, "needs a named rule"),
        ({"rule": "global", "p": 0.5}, ValueError, "at least 1; got 0.5"),
        ({"rule": "global", "p": np.inf}, ValueError, "finite"),
        ({"rule": "global", "majorant_scale": 2}, ValueError, "constants='theory'"),
        ({"p": "2"}, TypeError, "p must be a number"),
        ({"alpha": 1.5}, ValueError, "from 0 to 1; got 1.5"),
        ({"alpha": np.nan, "noise": lepski.Normal(sd=0.1)}, ValueError, "from 0 to 1"),
        ({"bandwidth": 0}, ValueError, "bandwidth must be positive"),
        ({"bandwidth": [1, 2]}, ValueError, "2 entries, but the data have 1"),
        ({"bandwidth": "scott"}, TypeError, "Leave it out"),
        ({"bandwidth": 1, "candidates": [1, 2]}, ValueError, "only one"),
        ({"candidates": []}, ValueError, "candidates"),
        ({"candidates": [1, np.nan]}, ValueError, "candidates must be positive"),
        ({"bounds": (1, 0)}, ValueError, "lower < upper"),
        ({"bounds": 0}, ValueError, r"\(lower, upper\)"),
        ({"bounds": (0, None)}, ValueError, r"outside bounds=\(0, inf\)"),
        ({"periodic": True}, ValueError, "needs both bounds"),
        ({"periodic": (0, 360)}, TypeError, "period goes in bounds"),
        ({"nan_policy": "drop"}, ValueError, "'raise', 'omit' or 'partial'"),
        ({"threads": 0}, ValueError, "at least 1"),
        ({"threads": 1.5}, TypeError, "integer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impossible_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        lepski.fit(LINE, **options)


def test_bounds_allow_noisy_rows_outside_and_rounding_at_the_edge():
    rng = np.random.default_rng(0)
    noisy = rng.exponential(size=2000) + rng.normal(0, 0.2, 2000)
    assert lepski.fit(noisy, lepski.Normal(sd=0.2), bounds=(0, None)).pdf(-0.1) == 0
    single = np.r_[rng.uniform(0, 0.1, 500), 0.1].astype(np.float32)
    assert float(single.max()) > 0.1
    assert lepski.fit(single, bounds=(0, 0.1)).pdf(0.05) == pytest.approx(10, rel=0.2)
    half = lepski.fit(np.c_[PLANE[:, 0], abs(PLANE[:, 1])], bounds=[None, (0, None)])
    assert half.pdf([-0.5, 0.5]) > half.pdf([0.5, -0.5]) == 0


@pytest.mark.parametrize("rows", [2000, 50_000])
def test_angles_are_wrapped_however_often_they_wind(rows):
    rng = np.random.default_rng(0)
    angles = rng.normal(0, 0.3, rows)
    wrapped, wound = (
        lepski.fit(data, bounds=(0, 2 * np.pi), periodic=True).pdf(GRID / 4)
        for data in (angles % (2 * np.pi), angles + 2 * np.pi * rng.integers(-500, 500, rows))
    )
    np.testing.assert_allclose(wound, wrapped, atol=2e-3)
    np.testing.assert_allclose(wrapped, stats.norm(0, 0.3).pdf(GRID / 4), atol=0.1)


@pytest.mark.parametrize("rule", RULES)
def test_noise_too_large_to_be_true_gives_both_variances(rule):
    with pytest.raises(ValueError, match=f"variance 4 in column 0.*variance {LINE.var():.6g}"):
        lepski.fit(LINE, lepski.Normal(sd=2), rule=rule)
    with pytest.raises(ValueError, match=r"variance 9\.005 "):
        lepski.fit(LINE, lepski.Normal(sd=0.1) + 6, alpha=0.5, rule=rule)


@pytest.mark.parametrize(
    ("law", "alpha"), [(stats.norm(), 1), (stats.expon(), 1), (stats.laplace(0, 10), 0.03)]
)
@pytest.mark.filterwarnings("ignore::lepski.LepskiWarning")
def test_data_that_are_nearly_all_noise_are_not_refused(law, alpha):
    rng = np.random.default_rng(0)
    for rows in [10, 30, 100, 1000] * 25:
        data = law.rvs(rows, random_state=rng) * (rng.random(rows) < alpha)
        lepski.fit(data + rng.normal(0, 0.05, rows), law, alpha=alpha, bandwidth=5.0)


@pytest.mark.parametrize("rule", RULES)
def test_noise_that_does_not_matter_gives_the_noise_free_fit(rule):
    expected = lepski.fit(LINE, rule=rule).pdf(GRID)
    for noise in (lepski.Normal(sd=1e-9), lepski.Normal(sd=1e-9 * abs(LINE)), lepski.Laplace(sd=0)):
        np.testing.assert_allclose(
            lepski.fit(LINE, noise, rule=rule).pdf(GRID), expected, atol=1e-12
        )
    for noise in (lepski.Normal(sd=5), lepski.Normal(sd=abs(LINE))):
        fitted = lepski.fit(LINE, noise, alpha=0, rule=rule)
        np.testing.assert_allclose(fitted.pdf(GRID), expected, atol=1e-12)


def test_a_few_huge_error_bars_only_silence_their_rows():
    sd = np.where(np.arange(500) < 20, 1e6, 0.1)
    fitted = lepski.fit(LINE, lepski.Normal(sd=sd), rule="global")
    np.testing.assert_allclose(fitted.pdf(GRID), stats.norm.pdf(GRID), atol=0.06)
    with pytest.raises(ValueError, match="too large"):
        lepski.fit(LINE, lepski.Normal(sd=30 * sd))


def test_noise_still_matters_beside_a_far_cluster():
    data = np.r_[LINE, LINE + 1e9]
    assert lepski.fit(data, lepski.Normal(sd=0.7)).pdf(0) > 1.2 * lepski.fit(data).pdf(0)


def test_skewed_noise_far_from_zero_known_only_through_a_control():
    rng = np.random.default_rng(0)
    noise, control = 1e4 + rng.lognormal(0, 0.6, (2, 5000))
    fitted = lepski.fit(rng.gamma(4, size=5000) + noise, lepski.NoiseSample(control))
    grid = np.linspace(-5, 25, 601)
    assert fitted.pdf(grid).min() >= 0
    assert np.trapezoid(abs(fitted.pdf(grid) - stats.gamma(4).pdf(grid)), grid) < 0.08


@pytest.mark.parametrize(("law", "alpha"), [(stats.uniform(-1.5, 3), 1), (stats.norm(4, 0.1), 0.5)])
def test_noise_whose_transform_has_zeros(law, alpha):
    rng = np.random.default_rng(0)
    data = rng.normal(size=5000) + law.rvs(5000, random_state=rng) * (rng.random(5000) < alpha)
    grid = np.linspace(-20, 20, 801)
    values = lepski.fit(data, law, alpha=alpha).pdf(grid)
    assert values.min() >= 0
    assert np.trapezoid(abs(values - stats.norm.pdf(grid)), grid) < 0.1
