"""Posteriors and curves where the size of the noise depends on the true value."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lepski
from lepski import Normal, fit


def proportional(rng, x, source, share=0.3):
    """Readings of x and their noise."""
    if source == "replicates":
        shape = 0.5 / share**2
        return lepski.replicates(x[:, None] * rng.gamma(shape, 1 / shape, (len(x), 2)))
    z = x * rng.normal(1, share, len(x))
    return z, Normal(sd=share * abs(z if source == "readings" else x))


def check_posterior(x, z, noise, most_error=1.0):
    f = fit(z, noise)
    p = f.posterior(z, noise)
    assert p.mean().mean() == pytest.approx(f.mean(), abs=0.02 * x.std())
    assert np.mean((p.mean() - x) ** 2) < most_error * np.mean((z - x) ** 2)
    lower, upper = p.interval(0.9)
    assert np.mean((lower < x) & (x < upper)) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("source", ["readings", "truths", "replicates"])
def test_posteriors_under_proportional_errors(rng, source):
    x = rng.lognormal(size=5000)
    check_posterior(x, *proportional(rng, x, source))


def test_posteriors_under_bars_that_grow_on_both_sides(rng):
    x = rng.normal(0, 3, 5000)
    z = rng.normal(x, 0.2 + 0.2 * abs(x))
    check_posterior(x, z, Normal(sd=0.2 + 0.2 * abs(z)))


def test_posteriors_of_diaries_with_days_of_zero(rng):
    x = rng.lognormal(size=(5000, 1))
    chance = -np.expm1(-x)
    table = (rng.random((5000, 3)) < chance) * x / chance * rng.gamma(4, 1 / 4, (5000, 3))
    with pytest.warns(lepski.LepskiWarning, match="read zero every time"):
        means, noise = lepski.replicates(table)
    check_posterior(x[:, 0], means, noise)


def test_a_bar_is_read_as_its_function_unless_it_is_unlike_the_fitted_ones(rng):
    f = fit(*proportional(rng, rng.lognormal(size=5000), "readings"))
    z, bars = np.array([0.5, 2.0, 4.0, np.nan]), np.array([0.15, 0.6, 0.05, 1.0])
    x = np.linspace(0.01, 40, 40_000)[:, None]
    joint = f.pdf(x[:, 0])[:, None] * stats.norm.pdf(
        z[:3], x, np.c_[0.3 * x, 0.3 * x, 0.05 + 0 * x]
    )
    expected = [*((x * joint).sum(0) / joint.sum(0)), f.mean()]
    assert_allclose(f.posterior(z, Normal(sd=bars)).mean(), expected, rtol=0.01)


def two_populations(rng, columns):
    noisy = rng.random((4000, 1)) < 0.5
    x = rng.normal(3 * noisy, size=(4000, columns))
    sd = np.where(noisy, 1.5, 0.3) * np.ones(columns)
    return x, rng.normal(x, sd), sd, 3 * noisy


@pytest.mark.parametrize("columns", [1, 2, 4])
def test_a_row_is_shrunk_towards_the_rows_with_like_bars(rng, columns):
    _, z, sd, centres = two_populations(rng, columns)
    p = fit(z, Normal(sd=sd)).posterior(z[:200], Normal(sd=sd[:200]))
    bayes = (centres + (z - centres) / (1 + sd**2))[:200]
    assert np.mean((p.mean().reshape(bayes.shape) - bayes) ** 2) < 0.02
    assert_allclose(p.cdf(p.ppf(0.3)), 0.3, atol=0.02)
    assert np.mean((p.rvs(200, random_state=0).mean(0) - p.mean()) ** 2) < 0.02


@pytest.mark.parametrize("source", ["readings", "truths", "replicates"])
def test_a_line_under_proportional_errors(rng, source):
    at, found, covered = np.array([1.0, 2, 3, 4, 5]), [], []
    for _ in range(8):
        x = 0.5 + rng.lognormal(-0.2, 0.8, 2000)
        z, noise = proportional(rng, x, source, 0.2)
        curve = lepski.regress(z, rng.normal(2 * x, 0.3), noise)
        found.append(curve.predict(at))
        lower, upper = curve.confidence_interval(at)
        covered.append((lower < 2 * at) & (2 * at < upper))
    assert_allclose(np.mean(found, 0), 2 * at, rtol=0.015)
    assert np.mean(covered) > 0.8


@pytest.mark.parametrize("source", ["readings", "truths"])
def test_a_plane_under_proportional_errors_in_one_covariate(rng, source):
    x, exact = 0.5 + rng.lognormal(-0.2, 0.8, 1500), rng.normal(size=1500)
    z = x * rng.normal(1, 0.2, 1500)
    noise = Normal(sd=np.c_[0.2 * abs(z if source == "readings" else x), 0 * x])
    with pytest.warns(lepski.LepskiWarning, match="computed from the readings"):
        curve = lepski.regress(np.c_[z, exact], rng.normal(2 * x + exact, 0.3), noise)
    at = np.array([1.0, 2, 3, 5])
    assert_allclose(curve.predict(np.c_[at, 0 * at]), 2 * at, rtol=0.04)


def test_bars_that_follow_the_values_in_other_ways_get_a_warning(rng):
    x = rng.lognormal(size=2000)
    shares = 0.2 * rng.lognormal(0, 0.5, 2000)
    z = x * rng.normal(1, shares)
    noise = Normal(sd=shares * abs(z))
    with pytest.warns(lepski.LepskiWarning, match="computed from the readings"):
        fit(z, noise).posterior(z, noise)
    with pytest.warns(lepski.LepskiWarning, match="computed from the readings"):
        lepski.regress(z, 2 * x, noise)


@pytest.mark.parametrize("columns", [1, 2, 4])
def test_percentage_bars_on_very_skewed_rows_leave_the_bulk_in_place(columns):
    rng = np.random.default_rng(0)
    truth = rng.lognormal(0, 4 if columns == 1 else 2, (1000, columns))
    f = lepski.fit(rng.normal(truth, 0.05 * truth), lepski.Normal(sd=0.05 * truth))
    draws = f.rvs(20_000, random_state=0).reshape(-1, columns)
    assert stats.ks_2samp(draws[:, 0], truth[:, 0]).statistic < 0.04


@pytest.mark.parametrize("far", [1e3, 1e6])
def test_the_bars_of_far_rows_do_not_move_the_others(far):
    rng = np.random.default_rng(0)
    truth = np.r_[far * rng.uniform(1, 3, 5), rng.gamma(4, 0.5, 995)]
    sd = np.hypot(0.3, 0.15 * truth)
    f = lepski.fit(rng.normal(truth, sd), lepski.Normal(sd=sd))
    assert stats.kstest(truth, f.cdf).statistic < 0.04
