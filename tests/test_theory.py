"""constants="theory" against plain transcriptions of the two papers."""

import itertools
import warnings
from math import comb, log, pi, sqrt

import numpy as np
import pytest
from numpy.polynomial.hermite_e import HermiteE
from scipy.interpolate import BSpline

import lepski
from lepski import _core

# Kernel (3.29) of order 4 on the normal density, as a signed mixture of normal densities.
MIXTURE = [(comb(4, i) * (-1) ** (i + 1), i) for i in range(1, 5)]


def printed(data, noise=None, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lepski.LepskiWarning)
        return lepski.fit(data, noise, constants="theory", **options)


def normal(y, sd, order=0):
    hermite = (-1 / sd) ** order * HermiteE.basis(order)(y / sd) if order else 1
    return hermite * np.exp(-0.5 * (y / sd) ** 2) / (sd * sqrt(2 * pi))


def order_four(y, h, eta=None, order=0):
    """K_h(y) or a derivative of it, or (K_h * K_eta)(y)."""
    if eta is None:
        return sum(c * normal(y, i * h, order) for c, i in MIXTURE)
    return sum(a * b * normal(y, np.hypot(i * h, k * eta)) for a, i in MIXTURE for b, k in MIXTURE)


def by_inversion(transform, y, top):
    """The real function with this transform, which vanishes past `top`."""
    t = (np.arange(1500) + 0.5) * top / 1500
    return (np.exp(1j * np.multiply.outer(y, t)) @ transform(t)).real * top / 1500 / pi


def trapezoid(t):
    return np.clip(2 - np.abs(t), 0, 1)


def flat_top(y, h, eta=None):
    if eta is None:
        return 1.5 / (pi * h) * np.sinc(1.5 * y / (pi * h)) * np.sinc(0.5 * y / (pi * h))
    grid = np.linspace(0, np.abs(y).max(), 4000)
    table = by_inversion(lambda t: trapezoid(t * h) * trapezoid(t * eta), grid, 2 / max(h, eta))
    return np.interp(np.abs(y), grid, table)


def dyadic_grid(m, d, *, isotropic=False):
    everything = itertools.product(2.0 ** -np.arange(20), repeat=d)
    grid = [h for h in everything if log(m) / m <= np.prod(h) <= np.exp(-sqrt(log(m)))]
    return [h for h in grid if not isotropic or len(set(h)) == 1]


def global_table(rows, grid, p, scale, kernel, axis):
    """Lepski (2016), Section 3.4, with integrals as sums over `axis` in each dimension."""
    m, d = rows.shape
    step = axis[1] - axis[0]
    factors = {}

    def factor(j, *widths):
        key = (j, *sorted(widths))
        if key not in factors:
            factors[key] = kernel(rows[:, j, None] - axis, *widths)
        return factors[key]

    def average(parts):
        return parts[0].mean(axis=0) if d == 1 else parts[0].T @ parts[1] / m

    def norm(values, p=p):
        return (np.sum(np.abs(values) ** p) * step**d) ** (1 / p)

    line = kernel(np.linspace(-2000, 2000, 400001), 1.0)
    l1, lp = ((np.sum(np.abs(line) ** q) * 0.01) ** (d / q) for q in (1, p))

    def majorant(h):
        size = m * np.prod(h)
        if p < 2:
            return 128 * l1 * lp * size ** (1 / p - 1)
        if p == 2:
            return 9 * l1 * lp / sqrt(size)
        squares = average([factor(j, h[j]) ** 2 for j in range(d)])
        return 480 * p * l1 / log(p) * (norm(np.sqrt(squares)) / sqrt(m) + 2 * lp / sqrt(size))

    delta = scale * np.array([majorant(h) for h in grid])
    single = [average([factor(j, h[j]) for j in range(d)]) for h in grid]
    distances = [
        [
            norm(average([factor(j, h[j], eta[j]) for j in range(d)]) - estimate)
            for eta, estimate in zip(grid, single, strict=True)
        ]
        for h in grid
    ]
    return np.maximum(distances - 2 * delta, 0).max(axis=1), 2 * delta


def assert_same_table(selection, grid, comparison, penalty, tolerance):
    np.testing.assert_allclose(selection.candidates, grid, rtol=1e-14)
    np.testing.assert_allclose(selection.penalty, penalty, rtol=tolerance)
    slack = tolerance * (comparison + penalty).min()
    np.testing.assert_allclose(selection.comparison, comparison, rtol=tolerance, atol=slack)
    criterion = comparison + penalty
    np.testing.assert_allclose(selection.criterion, criterion, rtol=tolerance)
    assert criterion[selection.chosen] <= criterion.min() * (1 + tolerance)


def spiky(n, d=1):
    rng = np.random.default_rng(n)
    return rng.normal(size=(n, d)) * rng.choice([0.02, 0.2], size=(n, 1))


def halves(rows):
    core = printed(rows, rule="global", bandwidth=1)._core
    first, second = (half.reshape(-1, rows.shape[1]) for half, _ in _core.split_in_half(core))
    assert (len(first), len(second)) == (len(rows) // 2, len(rows) - len(rows) // 2)
    return first, second


@pytest.mark.parametrize(("p", "shrunk"), [(1, 1e-4), (1.5, 1e-3), (2, 1e-2), (3, 3e-5), (8, 3e-5)])
@pytest.mark.parametrize("full", [True, False])
def test_global_rule(p, shrunk, full):
    rows, scale = spiky(400), 1 if full else shrunk
    grid = dyadic_grid(400, 1)
    table = global_table(rows, grid, p, scale, order_four, np.linspace(-3, 3, 1001))
    assert table[0].any() != full
    fitted = printed(rows, rule="global", p=p, majorant_scale=scale)
    assert_same_table(fitted.selection, grid, *table, tolerance=3e-3)
    x = np.linspace(-1, 1, 30)
    expected = order_four(rows - x, fitted.bandwidth[0]).mean(axis=0)
    np.testing.assert_allclose(fitted.pdf(x), expected, atol=1e-6 * expected.max())


@pytest.mark.parametrize(
    ("p", "scale", "isotropic", "n"),
    [(1.5, 3e-4, False, 70), (4, 1e-5, False, 70), (2, 1e-3, True, 400)],
)
def test_global_rule_in_two_dimensions(p, scale, isotropic, n):
    rows = spiky(n, 2)
    grid = dyadic_grid(n, 2, isotropic=isotropic)
    axis = np.linspace(-6, 6, 301) if isotropic else np.linspace(-16, 16, 641)
    table = global_table(rows, grid, p, scale, order_four, axis)
    assert table[0].any()
    fitted = printed(rows, rule="global", p=p, majorant_scale=scale, isotropic=isotropic)
    assert_same_table(fitted.selection, grid, *table, tolerance=1e-2)


def test_an_outlier_costs_no_accuracy():
    rows = spiky(400)
    near, far = (
        printed(np.append(rows, place), rule="global", majorant_scale=0.01) for place in (20, 1e9)
    )
    np.testing.assert_allclose(far.selection.criterion, near.selection.criterion, rtol=1e-3)
    assert "sampled_norms" not in far.flags


def test_global_rule_in_four_dimensions():
    rows = spiky(70, 4) * 4
    grid = [(0.5,) * 4, (1.0,) * 4]
    gaps = rows[:, None] - rows

    def inner(*widths):
        return normal(gaps, np.linalg.norm(widths)).prod(axis=-1).mean()

    def distance(h, eta):
        return sqrt(inner(h, h, eta, eta) - 2 * inner(h, eta, eta) + inner(eta, eta))

    delta = 1e-3 * 9 / (4 * pi) / np.sqrt(70 * np.prod(grid, axis=1))
    comparison = np.max([[distance(h, eta) for eta in (0.5, 1)] for h in (0.5, 1)] - 2 * delta, 1)
    fitted = printed(
        rows,
        rule="global",
        kernel="gaussian",
        candidates=[0.5, 1],
        isotropic=True,
        majorant_scale=1e-3,
    )
    assert_same_table(fitted.selection, grid, comparison, 2 * delta, tolerance=0.05)
    assert "sampled_norms" in fitted.flags


@pytest.mark.parametrize(
    ("p", "alpha", "shrunk"), [(1.5, 0.3, 1e-3), (4, 0.3, 3e-5), (2, 0.8, 1e-2), (2, 1, 1e-2)]
)
@pytest.mark.parametrize("full", [True, False])
def test_plugin_rule(p, alpha, shrunk, full):
    rows, scale = spiky(401), 1 if full else shrunk
    first, second = halves(rows)
    grid = dyadic_grid(200, 1)
    table = global_table(first, grid, p, scale, flat_top, np.linspace(-6, 6, 1201))
    assert table[0].any() != full
    noise = lepski.Gamma(shape=2, scale=0.02)
    fitted = printed(rows, noise, alpha=alpha, rule="plugin", p=p, majorant_scale=scale)
    assert_same_table(fitted.selection, grid, *table, tolerance=5e-3)
    assert "no_theorem" not in fitted.flags

    h, x = fitted.bandwidth[0], np.linspace(-0.5, 0.5, 7)

    def transform(t):  # (4.8)
        return trapezoid(t * h) / (1 - alpha + alpha * (1 - 0.02j * t) ** -2)

    expected = by_inversion(transform, second - x, 2 / h).mean(axis=0)
    np.testing.assert_allclose(fitted.pdf(x), expected, atol=1e-4 * expected.max())


@pytest.mark.parametrize("order", [(1,), (2,), (1, 1), (0, 2)])
def test_derivatives_share_the_plugin_bandwidth(order):
    rows = spiky(300, len(order))
    _, second = halves(rows)
    fitted = printed(rows, rule="plugin", majorant_scale=0.01, isotropic=len(set(order)) > 1)
    x = rows[:9]
    factors = [
        (-1) ** a * order_four(second[:, j, None] - x[:, j], fitted.bandwidth[j], order=a)
        for j, a in enumerate(order)
    ]
    expected = np.prod(factors, axis=0).mean(axis=0)
    found = np.ravel(fitted.derivative(x, order))
    np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


def boxes(y, count, derivative=0):
    base = BSpline.basis_element(np.linspace(-1, 1, count + 1), extrapolate=False)
    terms = (c * np.nan_to_num(base(y / i, derivative)) / i ** (1 + derivative) for c, i in MIXTURE)
    return sum(terms) * count / 2


def laplace_kernel(y, h, count, laplace, alpha):
    """M_h(y) on one axis, in closed form."""
    plain = boxes(y / h, count) / h
    if alpha == 1:
        return plain - laplace**2 * boxes(y / h, count, 2) / h**3
    u, narrower = np.linspace(-4, 4, 4001), laplace * sqrt(1 - alpha)
    blurred = np.exp(-np.abs(y[..., None] - h * u) / narrower) @ boxes(u, count) * 0.001 / narrower
    return (plain - alpha * blurred) / (1 - alpha)


def pointwise_table(rows, x, lattice, p, scale, laplace, alpha=1):
    """Lepski-Willer, Section 2.1, for Laplace noise of this scale, or none."""
    n, d = rows.shape
    mu, count = (2, 8) if laplace and alpha == 1 else (0, 6)
    t = np.linspace(-300, 300, 30001)
    transform = sum(c * np.sinc(i * t / (count * pi)) ** count for c, i in MIXTURE)
    k_one = (np.sum(np.abs(transform) * (1 + t**2) ** (mu / 2)) * 0.02) ** d
    least = 1 - alpha if alpha < 1 else max(1, laplace) ** (-2 * d)
    bound = max(1, k_one / (2 * pi) ** d / least)
    estimate, majorant = {}, {}
    for h in lattice:
        width = np.array(h)
        m = laplace_kernel(rows - x, width, count, laplace, alpha).prod(axis=1)
        level = 4 * log(bound) + 6 * log(n) + (8 * p + 26) * (1 + mu) * np.abs(np.log(h)).sum()
        floor = 4 * bound * level / (3 * n * np.prod(width * np.minimum(width, 1) ** mu))
        estimate[h], majorant[h] = m.mean(), scale * (sqrt(2 * level * np.mean(m**2) / n) + floor)

    def excess(h, eta):
        join = tuple(np.maximum(h, eta))
        return abs(estimate[join] - estimate[eta]) - 4 * majorant[join] - 4 * majorant[eta]

    comparison = [max(0, *(excess(h, eta) for eta in lattice)) for h in lattice]
    penalty = [
        8 * max(majorant[eta] for eta in lattice if np.all(np.greater_equal(eta, h)))
        for h in lattice
    ]
    return np.array(comparison), np.array(penalty), [estimate[h] for h in lattice]


@pytest.mark.parametrize(
    ("d", "isotropic", "laplace", "p"),
    [
        (1, False, 0, 2),
        (1, False, 0.05, 4),
        (1, False, 1.5, 1),
        (2, False, 0, 1.5),
        (2, True, 0.05, 2),
        (4, True, 0, 2),
    ],
)
@pytest.mark.parametrize("full", [True, False])
def test_pointwise_rule(d, isotropic, laplace, p, full):
    rows = spiky(500, d) * (20 if laplace > 1 else 2)
    scale = 1 if full else 1e-6 if laplace or d > 2 else 1e-3
    lowest = -int(np.ceil(log(500) / (d + 1)))
    ranges = np.ptp(rows, axis=0).max(keepdims=True) if isotropic else np.ptp(rows, axis=0)
    axes = [np.exp(np.arange(lowest, np.ceil(log(size)) + 1)) for size in ranges]
    lattice = [(h,) * d for h in axes[0]] if isotropic else list(itertools.product(*axes))
    noise = lepski.Laplace(scale=laplace) if laplace else None
    fitted = printed(rows, noise, rule="pointwise", p=p, isotropic=isotropic, majorant_scale=scale)
    compared = False
    for x in (np.zeros(d), np.full(d, 0.3)):
        comparison, penalty, estimates = pointwise_table(rows, x, lattice, p, scale, laplace)
        table = fitted.selection_at(x)
        assert_same_table(table, lattice, comparison, penalty, tolerance=1e-4)
        np.testing.assert_allclose(fitted.pdf(x), estimates[table.chosen], rtol=1e-5, atol=1e-7)
        np.testing.assert_allclose(np.ravel(fitted.bandwidth_at(x)), lattice[table.chosen])
        compared |= comparison.any()
    assert compared != full


@pytest.mark.parametrize("scale", [1, 1e-4])
def test_pointwise_rule_under_partial_noise(scale):
    rows, bandwidths = 3 * spiky(200), np.exp(np.arange(-3, 1))
    lattice = [(h,) for h in bandwidths]
    comparison, penalty, _ = pointwise_table(rows, 0, lattice, 2, scale, 0.3, alpha=0.4)
    assert comparison.any() == (scale < 1)
    noise = lepski.Laplace(scale=0.3)
    fitted = printed(
        rows, noise, alpha=0.4, rule="pointwise", candidates=bandwidths, majorant_scale=scale
    )
    assert_same_table(fitted.selection_at(0), lattice, comparison, penalty, tolerance=1e-4)


@pytest.mark.parametrize("p", [1.5, 2, 4])
def test_majorants_bound_the_stochastic_error(p):
    rows, x = np.random.default_rng(0).normal(size=1000), np.linspace(-5, 5, 3001)
    table = printed(rows, rule="global", p=p).selection
    for (h,), penalty in zip(table.candidates, table.penalty, strict=True):
        mean = sum(c * normal(x, np.hypot(1, i * h)) for c, i in MIXTURE)
        error = printed(rows, rule="global", bandwidth=h).pdf(x) - mean
        assert 0 < (np.sum(np.abs(error) ** p) / 300) ** (1 / p) < penalty / 2


@pytest.mark.parametrize(
    ("n", "d", "options", "message"),
    [
        (26, 1, {"rule": "global"}, "grid is empty"),
        (53, 1, {"rule": "plugin"}, "m = 26"),
        (200, 3, {"rule": "global", "isotropic": True}, "isotropic=False"),
        (5000, 8, {"rule": "global"}, "more than 4096"),
        (500, 14, {"rule": "pointwise"}, "more than 4096"),
        (100, 1, {}, "named rule"),
        (100, 1, {"rule": "global", "noise": lepski.Laplace(sd=0.01)}, "plugin"),
        (100, 1, {"rule": "plugin", "noise": lepski.Normal(sd=0.01)}, "assumption"),
        (100, 1, {"rule": "global", "weights": np.arange(100.0)}, "weights"),
        (100, 1, {"rule": "global", "bounds": (-9, 9)}, "bounds"),
        (100, 1, {"rule": "global", "family": "join"}, "convolution"),
        (
            100,
            1,
            {"rule": "pointwise", "noise": lepski.Laplace(sd=0.01), "kernel": "epanechnikov"},
            "too rough",
        ),
    ],
)
def test_refusals(n, d, options, message):
    with pytest.raises(ValueError, match=message):
        printed(spiky(n, d), **options)


@pytest.mark.parametrize(
    ("d", "options", "flag", "words"),
    [
        (1, {"rule": "global"}, "grid_end", "largest"),
        (1, {"rule": "global", "majorant_scale": 1e-6}, "grid_end", "smallest"),
        (1, {"rule": "pointwise"}, "grid_end", "end of its lattice"),
        (1, {"rule": "global", "p": 1}, "no_theorem", "p = 1"),
        (1, {"rule": "global", "candidates": [0.1, 3]}, "no_theorem", "outside"),
        (1, {"rule": "pointwise", "candidates": [0.1, 3]}, "no_theorem", "powers of e"),
        (1, {"rule": "pointwise", "kernel": "gaussian"}, "no_theorem", "unbounded support"),
        (1, {"rule": "plugin", "p": 3, "alpha": 0.5}, "no_theorem", "1/2 or more"),
        (2, {"rule": "plugin", "alpha": 1}, "no_theorem", "more than one dimension"),
    ],
)
def test_notices(d, options, flag, words):
    noise = lepski.Laplace(sd=0.01) if "alpha" in options else None
    with pytest.warns(lepski.LepskiWarning):
        fitted = lepski.fit(spiky(400, d), noise, constants="theory", **options)
    assert words in fitted.flags[flag]
