"""Fits of rows with gaps that depend on the other columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lepski

RNG = np.random.default_rng


def chain(rows, columns, seed=0):
    """Standard normal columns, of which neighbours have the correlation 0.8."""
    covariance = 0.8 ** abs(np.subtract.outer(range(columns), range(columns)))
    return RNG(seed).normal(size=(rows, columns)) @ np.linalg.cholesky(covariance).T


def with_gaps(rows, most=0.7):
    """The other cells go missing mostly where the first is high."""
    chance = np.where(rows[:, :1] > np.median(rows[:, 0]), most, 0.05)
    gaps = RNG(1).random(rows.shape) < chance
    gaps[:, 0] = False
    return np.where(gaps, np.nan, rows)


def fit(rows, noise=None, **options):
    return lepski.fit(rows, noise, nan_policy="partial", **options)


@pytest.mark.parametrize(("columns", "most"), [(2, 0.7), (3, 0.7), (6, 0.6), (20, 0.3)])
def test_moments_are_those_of_the_whole_table(columns, most):
    rows = chain(2000, columns)
    gapped = with_gaps(rows, most)
    fitted = fit(gapped)
    assert (fitted.n, fitted.omitted) == (2000, 0)
    assert np.nanmean(gapped[:, 1]) < rows[:, 1].mean() - 0.08
    np.testing.assert_allclose(fitted.mean(), rows.mean(axis=0), atol=0.05)
    np.testing.assert_allclose(fitted.cov(), np.cov(rows.T), atol=0.1)


def test_no_row_need_be_complete():
    rows = chain(3000, 3)
    gapped = np.where(np.arange(3000)[:, None] % 3 == np.arange(3), np.nan, rows)
    np.testing.assert_allclose(fit(gapped).cov(), np.cov(rows.T), atol=0.07)


def test_a_curve_is_followed_and_its_gaps_filled():
    x, across = RNG(0).normal(size=(2, 3000))
    rows = np.c_[x, np.sin(2 * x) + 0.2 * across]
    gapped = with_gaps(rows)
    fitted = fit(gapped)
    truth = stats.norm.logpdf([x, across]).sum(axis=0) - np.log(0.2)
    assert np.mean(truth - fitted.logpdf(rows)) < 0.05
    gaps = np.isnan(gapped[:, 1]).nonzero()[0][:300]
    posterior = fitted.posterior(gapped[gaps])
    assert np.median(abs(posterior.mean()[:, 1] - np.sin(2 * x[gaps]))) < 0.04
    inside = (posterior.ppf(0.05) <= rows[gaps]) & (rows[gaps] <= posterior.ppf(0.95))
    assert inside[:, 1].mean() == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("others", [0, 3])
@pytest.mark.parametrize("kind", ["flag", "zeros", "rounded", "bounded", "periodic"])
def test_a_column_keeps_its_kind(kind, others):
    rows = chain(3000, 2 + others)
    z = rows[:, 1]
    rows[:, 1], options = {
        "flag": (z > 0.3, {}),
        "zeros": (np.maximum(z, 0), {}),
        "rounded": (np.round(3 * z + 20), {}),
        "bounded": (stats.norm.cdf(z), {"bounds": {1: (0, 1)}}),
        "periodic": (z % 6, {"bounds": {1: (0, 6)}, "periodic": {1: True}}),
    }[kind]
    fitted, whole = fit(with_gaps(rows), **options), lepski.fit(rows, **options)
    np.testing.assert_array_equal(fitted.rounding, whole.rounding)
    found, expected = fitted.marginal(1), whole.marginal(1)
    np.testing.assert_array_equal(found.atoms.points, expected.atoms.points)
    points = np.quantile(rows[:, 1], np.linspace(0.02, 0.98, 25))
    np.testing.assert_allclose(found.cdf(points), expected.cdf(points), atol=0.025)


@pytest.mark.parametrize("columns", [2, 4])
@pytest.mark.parametrize("kind", ["shared", "off centre", "bars"])
def test_noise_comes_off_beside_gaps(kind, columns):
    rng = RNG(2)
    rows = chain(3000, columns)
    sd = rng.choice([0.3, 0.7], (3000, 1)) * np.ones(columns) if kind == "bars" else 0.6
    shift = 1000.0 * (kind == "off centre")
    gapped = with_gaps(rows + shift + sd * rng.normal(size=rows.shape))
    fitted = fit(gapped, lepski.Normal(sd=sd) + shift)
    np.testing.assert_allclose(fitted.mean(), rows.mean(axis=0), atol=0.07)
    np.testing.assert_allclose(fitted.cov(), np.cov(rows.T), atol=0.13)


@pytest.mark.parametrize("form", ["sd", "cov"])
def test_an_infinite_error_bar_is_a_gap(form):
    gapped = with_gaps(chain(500, 2))
    gaps = np.isnan(gapped)

    def noise(at_gaps):
        sd = np.where(gaps, at_gaps, 0.3)
        cov = np.where(np.eye(2), sd[:, :, None] ** 2, 0.02)
        return lepski.Normal(sd=sd) if form == "sd" else lepski.Normal(cov=cov)

    expected = fit(gapped, noise(np.nan)).pdf(chain(20, 2))
    for rows in gapped, np.where(gaps, 99.0, gapped):
        np.testing.assert_array_equal(lepski.fit(rows, noise(np.inf)).pdf(chain(20, 2)), expected)


def test_order_units_and_threads_do_not_matter():
    gapped, queries = with_gaps(np.exp(chain(600, 4) / 2), 0.4), np.exp(chain(20, 4, 1) / 2)
    axes, scale = [2, 0, 3, 1], np.array([1e-9, 1, 10, 1e8])
    moved = fit(RNG(0).permutation(gapped)[:, axes] * scale, threads=2)
    expected = fit(gapped, threads=1).pdf(queries)
    np.testing.assert_allclose(moved.pdf(queries[:, axes] * scale), expected, rtol=1e-4)


def test_weights_and_counts_count():
    rows = 1.5 * chain(4000, 2)
    weights = stats.norm.pdf(rows[:, 0], loc=1) / stats.norm.pdf(rows[:, 0], scale=1.5)
    assert fit(with_gaps(rows), weights=weights).mean() == pytest.approx([1, 0.8], abs=0.08)
    table = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [1, np.nan]])
    fitted = fit(table, counts=[1600, 400, 400, 1200, 2400])
    assert fitted.n == 6000
    assert fitted.mean() == pytest.approx([2 / 3, (400 + 3000) / 6000], abs=0.01)


def test_rows_with_nothing_are_dropped_and_whole_tables_left_alone():
    rows = chain(300, 2).astype(np.float32)
    for own in rows, rows[:, :1]:
        expected = lepski.fit(own).pdf(own[:9])
        np.testing.assert_array_equal(fit(own).pdf(own[:9]), expected)
        fitted = fit(np.r_[own, own[:5] * np.nan])
        assert (fitted.n, fitted.omitted) == (300, 5)
        np.testing.assert_array_equal(fitted.pdf(own[:9]), expected)


@pytest.mark.parametrize("columns", [2, 4])
def test_intervals_allow_for_the_gaps(columns, tmp_path):
    rows = RNG(0).normal(size=(2000, columns))
    gapped = rows.copy()
    gapped[500:, 1] = np.nan
    fit(gapped).save(tmp_path / "fit", rows=True)

    def width(fitted):
        return np.diff(fitted.marginal(1).probability_interval(upper=0.0), axis=0).item()

    assert width(lepski.load(tmp_path / "fit")) == pytest.approx(
        width(lepski.fit(rows[:500])), rel=0.2
    )


def spoiled(where, value):
    table = pd.DataFrame(with_gaps(chain(100, 3), 0.3), columns=list("abc"))
    table.iloc[where] = value
    return table


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (spoiled(np.s_[:, 1], np.nan), {}, "column 'b' has no observed value"),
        (spoiled(np.s_[7, 2], np.inf), {}, "an infinity in row 7, column 'c'"),
        (spoiled(np.s_[:, 1], [2.0, np.nan] * 50), {}, "column 'b' is constant"),
        (spoiled(np.s_[:, :2], [[1, np.nan], [np.nan, 1], [2, np.nan], [np.nan, 2]] * 25), {},
         "column 'a' and column 'b' are observed together in 0"),
        (spoiled(0, 0.0), {"rule": "global"}, "only the default rule"),
        (spoiled(0, 0.0), {"bounds": {"b": (0, None)}}, "column 'b' holds .* outside bounds"),
        (spoiled(0, 0.0), {"weights": np.r_[np.nan, np.ones(99)]}, "weights has NaN in row 0"),
        (spoiled(0, 0.0), {"counts": np.full(100, 1e9)}, "too many rows"),
        (spoiled(0, 0.0), {"noise": lepski.Normal(sd=np.full((100, 3), np.nan))}, "NaN in row 0"),
        (spoiled(0, 0.0), {"noise": lepski.Normal(sd=30)}, "too large to be true"),
        (iter([chain(100, 2)]), {}, "all the rows in one array"),
    ],
)  # fmt: skip
def test_bad_input_is_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        fit(data, **options)


def test_gaps_are_not_filled_many_ranges_away():
    rng = RNG(0)
    ranks = 50 + np.cumsum(4 * rng.standard_t(2, (400, 8)), axis=1)
    ranks = np.where(np.maximum.accumulate(np.abs(ranks - 50), axis=1) < 50, ranks, np.nan)
    fit = lepski.fit(ranks[~np.isnan(ranks[:, 0])], nan_policy="partial")
    ends = np.array([fit.marginal(j).ppf([0.002, 0.998]) for j in range(8)])
    assert np.abs(ends - 50).max() < 250


def test_the_refusal_of_a_gap_names_both_cures():
    with pytest.raises(ValueError, match="'omit', or 'partial'"):
        lepski.fit([[0, 1], [1, np.nan], [2, 0], [3, 5]])
