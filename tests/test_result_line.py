"""One-dimensional results against quadrature of a slow reference."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

from fields import Handmade, blobs, gauss_rule, hump, limits, patch

# Every knot, limit and bound below is a multiple of 1/8, so that panels never straddle one.
EDGES = np.arange(-40, 40.01, 0.125)
NODES, WEIGHTS = gauss_rule(EDGES)
STRAYS = np.random.default_rng(0).uniform(-20, 20, 90)
FLOOR = {**blobs([0], [1e-3], [4], [[1]]), "floor": True}


def _pieces(name):
    core = patch(hump([41]), [-5], [[0.25]])
    if name == "overlapping":
        backwards = patch(0.1 * hump([21]), [14], [[-1.0]])
        strays = blobs(STRAYS, np.full(90, 1e-4), 0.3 + abs(STRAYS) / 20, [[1]])
        return Handmade(1, [core, backwards], [strays, dict(FLOOR)])
    if name == "bounded":
        cut = patch(hump([41]), [-5], [[0.25]], [limits(-0.625, 1.875)])
        strays = blobs(STRAYS / 5, np.full(90, 1e-3), np.full(90, 0.5), [[1]])
        return Handmade(1, [cut], [strays, dict(FLOOR)], [limits(-1, 3)])
    if name == "periodic":
        period = limits(1, 9, periodic=True)
        ring = patch(np.roll(hump([32]), 15), [1.125], [[0.25]], [period])
        wrapped = blobs([8.5, 3, 2], [0.2, 0.1, 0.01], [0.5, 3, 13], [[1]])
        return Handmade(1, [ring], [wrapped], [period])
    return Handmade(1, [core], [dict(FLOOR)], atoms={0.5: 0.3, -7.0: 0.05})


@cache
def case(name):
    """The density, its pieces, and the reference's mass at each quadrature node."""
    made = _pieces(name)
    inside = (NODES > 1) & (NODES < 9) if name == "periodic" else 1.0
    made.normalised(made.reference(NODES) @ (WEIGHTS * inside))
    return made.density(), made, made.reference(NODES) * WEIGHTS * inside


every_case = pytest.mark.parametrize("name", ["overlapping", "bounded", "periodic", "atoms"])


@every_case
def test_values(name):
    f, made, _ = case(name)
    x = np.random.default_rng(1).uniform(-25, 25, 2000)
    expected = made.reference(x)
    assert_allclose(f.pdf(x), expected, rtol=1e-10, atol=1e-18)
    assert_array_equal(f.pdf_grid(x), f.pdf(x))
    assert_allclose(np.exp(f.logpdf(x)), expected, rtol=1e-8)
    assert_array_equal([f.pdf(point) for point in x[:50]], f.pdf(x)[:50])


@every_case
def test_cdf_and_sf(name):
    f, made, masses = case(name)
    panels = masses.reshape(-1, 6).sum(axis=1)
    jumps = sum(share * (point <= EDGES) for point, share in made.atoms.items())
    assert_allclose(f.cdf(EDGES), np.r_[0, panels.cumsum()] + jumps, atol=1e-10)
    assert_allclose(f.cdf(EDGES) + f.sf(EDGES), 1, atol=1e-15)
    assert np.all(np.diff(f.cdf(np.linspace(-60, 60, 20001))) >= 0)
    assert_array_equal(f.cdf([-np.inf, np.inf, np.nan]), [0, 1, np.nan])


def test_far_tails_keep_their_digits():
    f, made, _ = case("overlapping")
    x = np.array([30.0, 50.0, 120.0])
    expected = sum(
        stats.norm.sf(x[:, None], piece["centres"], piece["scales"]) @ piece["weights"]
        for piece in made.blobs
    )
    assert_allclose(f.sf(x), expected, rtol=1e-9)
    assert_allclose(f.probability(x, np.inf), expected, rtol=1e-9)
    far = np.array([1e2, 1e4, 1e8, 1e100])
    floor = np.log(made.blobs[1]["weights"]) + stats.norm.logpdf(far, 0, 4)
    assert_allclose(f.logpdf(far), floor, rtol=1e-12)
    assert np.isfinite(f.logpdf(1e300))


@every_case
def test_ppf_inverts_cdf(name):
    f, made, _ = case(name)
    q = np.r_[1e-12, 1e-6, np.linspace(1e-4, 1 - 1e-4, 3001), 1 - 1e-9]
    x = f.ppf(q)
    assert np.all(np.diff(x) >= 0)
    free = ~np.isin(x, list(made.atoms))
    assert_allclose(f.cdf(x[free]), q[free], atol=1e-10)
    assert np.mean(~free) == pytest.approx(sum(made.atoms.values()), abs=2e-3)
    assert_array_equal(f.ppf([0, 1, -0.1, 1.1, np.nan]), [*f.bounds[0], np.nan, np.nan, np.nan])


@every_case
def test_moments(name):
    f, made, masses = case(name)
    x = np.r_[NODES, list(made.atoms)]
    masses = np.r_[masses, list(made.atoms.values())]
    mean = masses @ x
    assert f.mean() == pytest.approx(mean, abs=1e-9)
    assert f.var() == pytest.approx(masses @ (x - mean) ** 2, rel=1e-8)
    for order in range(9):
        assert f.moment(order) == pytest.approx(masses @ x**order, rel=1e-7)
    assert f.moment(3, central=True) == pytest.approx(masses @ (x - mean) ** 3, rel=1e-7)


@every_case
def test_draws_follow_the_cdf(name):
    f, _, _ = case(name)
    draws = np.sort(f.rvs(200_000, random_state=2))
    observed = np.searchsorted(draws, EDGES, side="right") / draws.size
    assert abs(observed - f.cdf(EDGES)).max() < 1.9 / np.sqrt(draws.size)
    assert np.isfinite(f.logpdf(draws)).all()


@every_case
@pytest.mark.parametrize("level", [0.5, 0.99])
def test_region_holds_its_level_where_the_density_is_highest(name, level):
    f, made, _ = case(name)
    region = f.region(level)
    lower, upper = region.intervals.T
    assert np.sum(f.cdf(upper) - f.cdf(np.nextafter(lower, -np.inf))) == pytest.approx(level)
    x = NODES[(f.bounds[0][0] < NODES) & (f.bounds[0][1] > NODES)]
    within = ((x[:, None] >= lower) & (x[:, None] <= upper)).any(axis=1)
    assert_array_equal(within, made.reference(x) >= region.threshold)
    assert_array_equal(within, region.contains(x))
    assert region.contains(list(made.atoms)).all()


def test_modes_are_the_peaks_that_hold_mass():
    f, made, _ = case("overlapping")
    top = optimize.minimize_scalar(lambda x: -made.reference(x)[0], (-1, 0, 1), tol=1e-10).x
    assert f.modes(min_share=0.01)[0] == pytest.approx(top, abs=1e-6)
    values = made.reference(NODES)
    peaks = NODES[1:-1][(values[1:-1] > values[:-2]) & (values[1:-1] > values[2:])]
    assert_allclose(np.sort(f.modes(min_share=0)), peaks, atol=0.03)
    assert len(f.modes(min_share=0.01)) < len(peaks)


def test_a_mode_on_the_seam_counts_once():
    assert len(case("periodic")[0].modes(min_share=0.05)) == 1


def test_the_floor_and_a_flat_top_make_no_extra_modes():
    pair = [patch(np.ones(50), [start], [[0.1]]) for start in (-100, 100)]
    made = Handmade(1, pair, [{**blobs([0], [1.0], [30], [[1]]), "floor": True}])
    assert len(made.normalised(made.uncut_mass()).density().modes()) == 2


def test_arcs_cross_the_seam():
    f, _, _ = case("periodic")
    expected = f.sf(8) + f.cdf(2)
    assert_allclose(f.probability([8, 0, 8], [2, 2, 10]), expected)
    assert f.probability(3, 11) == pytest.approx(1)


def test_projection_keeps_the_mean_and_variance_of_a_rippled_estimate():
    x = np.linspace(-10, 10, 161)
    values = stats.norm.pdf(x) + 0.02 * stats.norm.pdf(x, 4, 1.5)
    values += 0.004 * np.cos(4 * x) * np.exp(-(x**2) / 18)
    made = Handmade(1, [patch(values, [-10], [[0.125]])])
    f = made.normalised(made.uncut_mass()).density(signed=True)
    masses = made.reference(NODES) * WEIGHTS
    assert f.pdf(NODES).min() < 0
    assert f.mean() == pytest.approx(masses @ NODES, abs=1e-7)
    assert f.moment(2) == pytest.approx(masses @ NODES**2, rel=1e-6)
    assert np.exp(f.logpdf(NODES)) @ WEIGHTS == pytest.approx(1)
    assert abs(np.exp(f.logpdf(NODES)) - f.pdf(NODES)).max() < 0.004
    assert np.all(np.diff(f.logpdf([11, 100, 1e4])) < 0)
