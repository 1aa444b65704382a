"""The default fit never contradicts its rows, and draws nothing that they do not support."""

import numpy as np
import pytest
from scipy import stats

from lepski import fit

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(0, 2, n),
    "pareto": lambda rng, n: rng.pareto(1, n),
    "arcsine": lambda rng, n: rng.beta(0.5, 0.5, n),
    "steps": lambda rng, n: rng.choice(4, n, p=[0.1, 0.5, 0.1, 0.3]) + rng.random(n),
    "peaks": lambda rng, n: rng.integers(12, size=n) + rng.normal(0, 0.03, n),
    "counts": lambda rng, n: rng.negative_binomial(1, 0.15, n) * 1.0,
    "zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.4),
    "capped": lambda rng, n: np.minimum(rng.gamma(3, size=n), 5),
    "panel": lambda rng, n: rng.choice(rng.lognormal(size=max(n // 20, 30)), n),
    "angle": lambda rng, n: rng.vonmises(3, 2, n),
}


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def kolmogorov_gap(cdf, column, weights):
    """Any value within a jump of the rows' own distribution function is right."""
    values, places = np.unique(column, return_inverse=True)
    shares = np.bincount(places, weights) / weights.sum()
    upto = np.cumsum(shares)
    return max(
        np.max(upto - shares - cdf(values)), np.max(cdf(np.nextafter(values, -np.inf)) - upto)
    )


@pytest.mark.parametrize("seed", range(90))
def test_a_sweep_is_faithful(seed):
    rng = np.random.default_rng(seed)
    dimension = rng.choice([1, 2, 3], p=[0.6, 0.32, 0.08])
    n = rng.choice([60, 500, 4000, 60_000][: 5 - dimension])
    names = rng.choice(list(COLUMNS), dimension)
    rows = np.column_stack([COLUMNS[name](rng, n) for name in names])
    if rng.random() < 0.5:
        # The same margins, with dependent ranks.
        ranks = np.cumsum(rng.normal(size=rows.shape), axis=1).argsort(axis=0).argsort(axis=0)
        rows = np.take_along_axis(np.sort(rows, axis=0), ranks, axis=0)
    periodic = names == "angle"
    rows = np.where((rng.random(dimension) < 0.3) & ~periodic, rows.round(2), rows)
    bounds = [(0, None) if column.min() >= 0 and rng.random() < 0.4 else None for column in rows.T]
    bounds = [(-np.pi, np.pi) if wraps else b for wraps, b in zip(periodic, bounds, strict=True)]
    weights = rng.gamma(3, size=n) if rng.random() < 0.3 else np.ones(n)
    f = fit(rows, bounds=bounds, periodic=periodic.tolist(), weights=weights)
    size = weights.sum() ** 2 / np.sum(weights**2)
    for j, column in enumerate(rows.T):
        gap = kolmogorov_gap(f.marginal(j).cdf, column, weights)
        assert gap < max(0.02, 1.63 / size**0.5), names[j]
    assert np.isfinite(f.logpdf(rows)).all()


def test_error_keeps_falling_on_skewed_columns(rng):
    law = stats.lognorm(2)
    test = law.rvs((20_000, 2), random_state=rng)
    errors = [
        np.mean(law.logpdf(test).sum(axis=1) - fit(law.rvs((n, 2), random_state=rng)).logpdf(test))
        for n in (1000, 300_000)
    ]
    assert errors[1] < min(errors[0] / 5, 0.003)


def test_the_densest_edge_has_no_hole(rng):
    f = fit(np.c_[rng.exponential(size=300_000), rng.lognormal(size=300_000)])
    assert f.pdf([0.005, 1]) == pytest.approx(0.397, abs=0.05)


def test_poles(rng):
    law = stats.chi2(1)
    test = law.rvs(20_000, random_state=rng)
    assert (
        np.mean(abs(fit(law.rvs(100_000, random_state=rng)).pdf(test) / law.pdf(test) - 1)) < 0.02
    )
    assert len(fit(rng.beta(0.5, 0.5, 500), bounds=(0, 1)).modes()) <= 3


def test_skewed_laws_have_one_mode(rng):
    assert np.median([len(fit(rng.lognormal(0, 2, 10_000)).modes()) for _ in range(9)]) == 1
    halves = [fit(abs(rng.normal(size=100)), bounds=(0, None)) for _ in range(40)]
    assert np.mean([(f.modes() > 0.6).any() for f in halves]) < 0.15


def test_a_power_tail_ends_in_no_cliff(rng):
    assert fit(1 + rng.pareto(1.5, 20_000), bounds=(1, None)).logpdf(1e4) > -30


@pytest.mark.parametrize("n", [10_000, 200_000])
def test_an_inner_jump_stays_sharp(rng, n):
    f = fit(np.where(rng.random(n) < 0.4, rng.random(n), rng.normal(0, 2, n)))
    near = np.array([-0.02, 0.02, 0.98, 1.02])
    truth = 0.6 * stats.norm(0, 2).pdf(near) + 0.4 * ((near > 0) & (near < 1))
    assert f.pdf(near) == pytest.approx(truth, abs=0.06)


def test_smooth_laws_get_no_jump(rng):
    grid = np.linspace(-3, 3, 6001)
    for law in [stats.norm(), stats.gumbel_r(), stats.t(3), stats.skewnorm(4)] * 5:
        heights = fit(law.rvs(20_000, random_state=rng)).pdf(grid)
        assert np.abs(np.diff(heights)).max() < 0.01 * heights.max()


def test_no_mass_lies_where_no_row_does(rng):
    size = (rng.choice([0.3, 0.5, 0.7, 1, 1.5], 20_000) + rng.exponential(0.05, 20_000)).round(2)
    price = (4700 * size**1.7 * rng.lognormal(0, 0.26, 20_000)).round()
    expected = 20_000 * fit(np.c_[size, price]).probability([0.95, -1e4], [3, 1500])
    assert expected == pytest.approx(np.sum((size > 0.95) & (price < 1500)), abs=10)


def test_thin_streets_hold_their_mass(rng):
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    points = np.c_[
        rng.integers(0, 12, 50_000) / 12 + rng.normal(0, 0.001, 50_000), rng.random(50_000)
    ]
    points[::2] = points[::2, ::-1]
    draws = 12 * fit(points @ turn).rvs(20_000, random_state=0) @ turn.T
    assert np.mean((abs(draws - draws.round()) > 0.12).all(axis=1)) < 0.02


@pytest.mark.parametrize(("n", "chunks"), [(20_000, 1), (300_000, 20)])
def test_hundreds_of_narrow_peaks(rng, n, chunks):
    x = np.sort(rng.integers(0, 200, n) + rng.normal(0, 0.02, n))
    f, centres = fit(iter(np.array_split(x, chunks))), np.arange(200)
    assert f.probability(centres - 0.1, centres + 0.1).sum() > 0.95


def test_a_high_derivative_gets_its_own_smoothing(rng):
    centres, grid = np.arange(14) * 0.8, np.linspace(-1, 12, 1301)
    u = (grid[:, None] - centres) / 0.22
    truth = ((u**4 - 6 * u**2 + 3) * stats.norm.pdf(u)).mean(axis=1) / 0.22**5
    f = fit(rng.choice(centres, 10_000) + rng.normal(0, 0.22, 10_000))
    assert np.linalg.norm(f.derivative(grid, 4) - truth) < 0.9 * np.linalg.norm(truth)


def test_values_near_the_least_double_beside_far_outliers(rng):
    rows = np.c_[rng.gamma(0.02, size=3000), rng.normal(size=3000)]
    rows[:5] *= 1e6
    assert np.isfinite(fit(rows).logpdf(rows)).all()
    assert fit(rows[:, 0]).cdf(1e-10) == pytest.approx(np.mean(rows[:, 0] < 1e-10), abs=0.03)
