"""Intervals for any function of a fit, and a fit as the noise of the next."""

import numpy as np
import pandas as pd
import pytest
from astropy import units
from numpy.testing import assert_allclose
from scipy import signal, stats

import lepski


def spread(f):
    return [f.mean(), f.std()]


def standard_errors(f, statistic=spread, **options):
    return np.ptp(f.bootstrap(statistic, 0.6827, **options), axis=0) / 2


def test_errors_match_the_normal_theory(rng):
    x = rng.normal(size=2000)
    assert_allclose(standard_errors(lepski.fit(x)), np.sqrt([1 / 2000, 1 / 4000]), rtol=0.2)
    noisy = lepski.fit(rng.normal(x, 1), lepski.Normal(sd=1))
    assert_allclose(standard_errors(noisy), np.sqrt([2 / 2000, 2 / 2000]), rtol=0.25)


def test_weights_counts_and_repeats_are_honoured(rng):
    x, weights = rng.normal(size=2000), rng.exponential(size=2000)
    values, counts = np.unique(rng.normal(size=10**5).round(1), return_counts=True)
    worth = {
        1000: lepski.fit(x, weights=weights),
        10**5: lepski.fit(values, counts=counts),
        500: lepski.fit(rng.permutation(np.repeat(x[:500], 4))),
    }
    for rows, f in worth.items():
        assert standard_errors(f, lepski.Density.mean) == pytest.approx(rows**-0.5, rel=0.2)


def test_merged_rows_keep_their_correlation(rng):
    f = lepski.fit(rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 10**5))
    found = standard_errors(f, lambda f: f.mean() @ [[1, 1], [1, -1]], resamples=60)
    assert_allclose(found, np.sqrt([3.6e-5, 0.4e-5]), rtol=0.3)


def simulate(study, rng):
    """A fit whose true law is the standard normal."""
    x = rng.normal(size=1500)
    if study == "chain":
        return lepski.fit(signal.lfilter([0.6], [1, -0.8], x), chain=True)
    if study == "clusters":
        labels = np.arange(1500) % 30
        return lepski.fit(0.8 * x + rng.normal(0, 0.6, 30)[labels], clusters=labels)
    blank = rng.normal(3, 0.8, 100)
    if study == "control":
        noise = lepski.NoiseSample(blank)
    else:
        noise = lepski.fit(rng.normal(blank, 0.5), lepski.Normal(sd=0.5))
    return lepski.fit(x + rng.normal(3, 0.8, 1500), noise)


@pytest.mark.parametrize("study", ["chain", "clusters", "control", "earlier fit"])
def test_errors_match_the_scatter_between_samples(rng, study):
    fits = [simulate(study, rng) for _ in range(60)]
    errors = [standard_errors(f, resamples=20, random_state=rng) for f in fits[:10]]
    scatter = np.sqrt(np.mean((np.array([spread(f) for f in fits]) - [0, 1]) ** 2, axis=0))
    assert_allclose(np.mean(errors, axis=0), scatter, rtol=0.35)


def test_a_difference_has_both_groups_errors(rng):
    f, g = (lepski.fit(pd.DataFrame({"x": rng.normal(size=n)})) for n in (1000, 250))
    found = standard_errors(f, lambda f, g: f.marginal("x").mean() - g.mean(), others=g)
    assert found == pytest.approx(np.sqrt(1 / 1000 + 1 / 250), rel=0.2)


def test_the_interval_is_shaped_like_the_statistic_and_repeatable(rng):
    f = lepski.fit(rng.normal(size=(200, 2)))
    lower, upper = f.bootstrap(lepski.Density.cov, resamples=10)
    assert_allclose((lower + upper) / 2, f.cov())
    assert (f.bootstrap(lepski.Density.cov, resamples=10).lower == lower).all()
    assert f.bootstrap(lambda f: f.dimension, resamples=10) == (2, 2)


@pytest.mark.parametrize(
    ("statistic", "options", "error", "cause"),
    [
        (3, {}, TypeError, "must be a function"),
        (repr, {}, TypeError, "must return real numbers"),
        (lambda _: np.nan, {}, ValueError, "gave nan for the fit itself"),
        (lambda f: np.ones(f.n), {}, ValueError, "gave 100 for the fit and 50"),
        (lambda f: 1 / (f.n - 50), {}, ZeroDivisionError, "division"),
        (spread, {"level": 95}, ValueError, "level must lie"),
        (spread, {"resamples": 3}, ValueError, "at least 10"),
        (spread, {"resamples": 20.5}, ValueError, "whole number"),
        (spread, {"others": [1]}, TypeError, "others must be results"),
    ],
)
def test_bad_input_names_its_cause(rng, statistic, options, error, cause):
    with pytest.raises(error, match=cause):
        lepski.fit(rng.normal(size=100)).bootstrap(statistic, **options)


def test_the_bootstrap_needs_enough_rows(rng):
    with pytest.raises(ValueError, match="bootstrap needs the rows"):
        lepski.fit(rng.normal(size=(100, 2))).conditional({0: 0}).bootstrap(spread)
    with pytest.raises(ValueError, match="halves of the rows, and one of them admits no fit"):
        lepski.fit([1.0, 2.0, 4.0]).bootstrap(spread)


def test_two_steps_remove_a_skewed_dye(rng):
    def glow():
        return rng.normal(5, 0.5, 20_000)

    dye = lepski.fit(rng.gamma(3, 0.4, 20_000) + glow(), stats.norm(5, 0.5))
    cells = rng.normal(rng.choice([0, 4], 20_000), 0.7) + rng.gamma(3, 0.4, 20_000) + glow()
    f = lepski.fit(cells, lepski.Normal(sd=0.5) + 5 + dye)
    x = np.linspace(-2, 6, 9)
    assert_allclose(f.cdf(x), stats.norm.cdf(x[:, None], [0, 4], 0.7).mean(axis=1), atol=0.02)


def test_a_less_certain_earlier_fit_widens_the_intervals(rng):
    rows = rng.normal(0, 1.1, 20_000)
    noises = [lepski.fit(0.45 * stats.norm.ppf((np.arange(n) + 0.5) / n)) for n in (50, 20_000)]
    wide, narrow, known = (
        np.ptp(lepski.fit(rows, noise).probability_interval(upper=0))
        for noise in [*noises, lepski.Normal(sd=0.45)]
    )
    assert narrow == pytest.approx(known, rel=0.1)
    # The error of the noise's mean, times the density there.
    assert wide == pytest.approx(2 * 1.96 * 0.45 / np.sqrt(50) * stats.norm.pdf(0), rel=0.2)


def test_an_earlier_fit_is_matched_by_name_and_unit(rng):
    def errors():
        return rng.multivariate_normal([1, 0], [[0.25, 0.05], [0.05, 0.04]], 5000).T

    (a, b), (c, d) = errors(), errors() + rng.normal(size=(2, 5000))
    earlier = lepski.fit({"b": 100 * b * units.cm, "a": a * units.m})
    f = lepski.fit({"a": c * units.m, "b": d * units.m}, earlier)
    assert_allclose(f.mean(), 0, atol=0.06)
    assert_allclose(f.cov(), np.eye(2), atol=0.08)
    with pytest.raises(ValueError, match="may have 1 to 3 columns; got 4"):
        lepski.fit(rng.normal(size=(50, 4)), lepski.fit(rng.normal(size=(50, 4))))


def test_a_rare_flag_may_miss_some_halves():
    lower, upper = lepski.fit([0] * 994 + [1] * 6).bootstrap(lambda f: f.mean())
    assert upper - lower == pytest.approx(2 * 1.96 * 6**0.5 / 1000, rel=0.2)


def test_halves_that_miss_a_rare_flag_still_count():
    lower, upper = lepski.fit([0] * 998 + [1] * 2).bootstrap(lambda f: f.mean())
    assert upper - lower == pytest.approx(2 * 1.96 * 2**0.5 / 1000, rel=0.2)
