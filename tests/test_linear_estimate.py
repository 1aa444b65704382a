"""The binned estimate at a fixed bandwidth, and its variance, against direct sums."""

import itertools

import numpy as np
import pytest
from scipy import stats

import lepski
import rules_reference as reference
from lepski import _core

# Errors as a share of the largest value, by dimension.
TOLERANCE = {1: 1e-4, 2: 2e-3, 3: 1e-2}
VARIANCE_TOLERANCE = {1: 1e-3, 2: 1e-2, 3: 4e-2}

NOISES = {
    "none": (None, reference.no_noise),
    "laplace": (lepski.Laplace(scale=0.3), lambda t: 1 / (1 + 0.09 * t**2)),
    "normal": (lepski.Normal(sd=0.3), lambda t: np.exp(-0.045 * t**2)),
    "gamma": (stats.gamma(2, scale=0.25), lambda t: (1 - 0.25j * t) ** -2),
}


def gap(values, expected):
    return np.abs(values - expected).max() / np.abs(expected).max()


def derivative_or_pdf(fit, points, order):
    return (fit.derivative(points, order) if any(order) else fit.pdf(points)).ravel()


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("order", [(0,), (1,), (3,), (0, 0), (1, 2), (0, 0, 0), (0, 1, 0)], ids=str)
def test_estimate_and_variance_match_direct_sums(order, noise):
    rng = np.random.default_rng(1)
    dimension = len(order)
    rows = rng.gamma(4, 0.6, size=(120, dimension))
    weights = rng.uniform(0.5, 2, size=120)
    points = rng.uniform(0, 5, size=(40, dimension))
    bandwidth = [0.4, 0.55, 0.47][:dimension]
    law, transform = NOISES[noise]
    fit = lepski.fit(rows, law, bandwidth=bandwidth, weights=weights)

    terms = reference.terms_at(rows, points, bandwidth, order=order, noise=transform)
    terms *= weights / weights.sum()
    assert gap(derivative_or_pdf(fit, points, order), terms.sum(1)) < TOLERANCE[dimension] * (
        3 if any(order) else 1
    )
    variance = _core.linear_variance(fit._core, order, points)
    assert gap(variance, (terms**2).sum(1)) < VARIANCE_TOLERANCE[dimension]


@pytest.mark.parametrize("alpha", [1, 0.4])
def test_skewed_noise_has_the_right_sign(alpha):
    # Weights make the rows a quadrature of p_Z, so that the estimate is its own expectation.
    rows = np.linspace(-7, 16, 1500)
    shifts = np.linspace(0, 14, 1401)
    noisy = stats.norm.pdf(rows[:, None] - shifts) @ stats.gamma.pdf(shifts, 2, scale=0.5) * 0.01
    weights = (1 - alpha) * stats.norm.pdf(rows) + alpha * noisy
    noise = stats.gamma(2, scale=0.5)
    fit = lepski.fit(rows, noise, alpha=alpha, weights=weights, bandwidth=0.4, kernel="gaussian")
    np.testing.assert_allclose(fit.pdf([-1, 0, 1]), [0.2407, 0.3704, 0.2407], atol=1e-4)


@pytest.mark.parametrize(
    ("kernel", "tolerance"),
    [
        (lepski.Kernel.gaussian(4), 1e-4),
        (lepski.Kernel.boxes(4, 2), 1e-3),
        (lepski.Kernel.epanechnikov(), 2e-3),
        (lepski.Kernel.flat_top(), 1e-3),
        (lepski.Kernel.custom(lambda y: (1 - y**2) ** 3, 1), 1e-3),
    ],
    ids=str,
)
def test_other_kernels_match_their_own_sums(kernel, tolerance):
    rows = np.random.default_rng(2).normal(size=200)
    points = np.linspace(-4, 4, 41)
    expected = kernel((rows - points[:, None]) / 0.5).mean(1) / 0.5
    assert gap(lepski.fit(rows, bandwidth=0.5, kernel=kernel).pdf(points), expected) < tolerance


@pytest.mark.parametrize("order", [(0, 0), (1, 0)], ids=str)
@pytest.mark.parametrize(
    ("bounds", "periodic", "images"),
    [
        ((0, None), False, [(1, 0), (-1, 0)]),
        ((None, 4), False, [(1, 0), (-1, 8)]),
        ((0, 4), False, [(sign, 8 * k) for sign in (1, -1) for k in (-1, 0, 1)]),
        ((0, 4), True, [(1, 4 * k) for k in (-2, -1, 0, 1, 2)]),
    ],
)
def test_bounds_add_the_rows_images(bounds, periodic, images, order):
    rng = np.random.default_rng(3)
    rows = 4 * rng.beta(0.9, 1.2, size=(60, 2))
    points = np.r_[rng.uniform(0, 4, size=(12, 2)), [[0, 0], [4, 4], [0, 2]]]
    fit = lepski.fit(rows, bandwidth=0.25, bounds=bounds, periodic=periodic)
    factors = [
        sum(
            reference.axis_kernel(
                sign * rows[:, j] + shift - points[:, j, None], 0.25, order=order[j]
            )
            for sign, shift in images
        )
        for j in range(2)
    ]
    assert gap(derivative_or_pdf(fit, points, order), (factors[0] * factors[1]).mean(1)) < 4e-3


@pytest.mark.parametrize("order", [0, 1])
def test_variance_beside_a_bound(order):
    rows = (np.arange(400) + 0.5) / 100
    points = np.linspace(0, 0.8, 17)
    fit = lepski.fit(rows, bandwidth=0.1, bounds=(0, None))
    terms = sum(
        reference.axis_kernel(s * rows - points[:, None], 0.1, order=order) for s in (1, -1)
    )
    assert gap(_core.linear_variance(fit._core, [order], points), (terms**2).mean(1) / 400) < 2e-3


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_scattered_rows_cost_no_resolution(dimension):
    rng = np.random.default_rng(4)
    rows = rng.standard_cauchy(size=(600, dimension))
    rows[:50] += 1e7
    points = np.r_[rng.normal(size=(20, dimension)), rows[np.abs(rows).max(1).argsort()[-70:]]]
    fit = lepski.fit(rows, bandwidth=0.3, kernel="gaussian")
    expected = stats.norm.pdf(rows - points[:, None], scale=0.3).prod(2).mean(1)
    np.testing.assert_allclose(fit.pdf(points), expected, rtol=0.03, atol=1e-4 * expected.max())


def test_groups_are_pooled_across_distant_clusters():
    rng = np.random.default_rng(5)
    sd = np.repeat([0.1, 0.4], 100)
    rows = rng.normal(size=200) + sd * rng.normal(size=200)
    near = rows.copy()
    rows[120:] += 1e6
    fit = lepski.fit(rows, lepski.Normal(sd=sd), bandwidth=0.4)

    def pooled(own):
        return lambda t: (
            np.exp(-((np.outer([0.1, 0.4], t)) ** 2)).mean(0) / np.exp(-((own * t) ** 2) / 2)
        )

    points = np.linspace(-3, 3, 13)
    for shift, members in [(0, range(120)), (1e6, range(120, 200))]:
        expected = sum(
            reference.axis_kernel(near[list(group)] - points[:, None], 0.4, noise=pooled(own)).sum(
                1
            )
            for own, group in itertools.groupby(members, key=sd.__getitem__)
        )
        assert gap(fit.pdf(points + shift), expected / 200) < 1e-2


def test_a_bandwidth_that_the_noise_outruns_is_refused():
    rows = np.random.default_rng(6).normal(size=100)
    with pytest.raises(ValueError, match="too small for the noise"):
        lepski.fit(rows, lepski.Normal(sd=0.5), bandwidth=0.4, kernel="gaussian")


@pytest.mark.parametrize("dimension", [1, 2, 3])
@pytest.mark.parametrize("lower", [None, 0])
@pytest.mark.parametrize("options", [{"bandwidth": 0.4}, {"rule": "global"}])
def test_the_logarithm_of_a_gaussian_estimate_is_right_far_out(dimension, lower, options):
    rng = np.random.default_rng(1)
    rows, weights = rng.exponential(size=(50, dimension)), rng.uniform(0.5, 2, 50)
    bounds = [(lower, None)] + [(None, None)] * (dimension - 1)
    fit = lepski.fit(rows, weights=weights, bounds=bounds, kernel="gaussian", **options)
    points = rng.exponential(4, (300, dimension))
    centres = [rows] if lower is None else [rows, rows * ([-1] + [1] * (dimension - 1))]
    terms = stats.norm.logpdf(points[:, None, None], centres, fit.bandwidth).sum(axis=-1)
    expected = np.logaddexp.reduce(terms + np.log(weights / weights.sum()), axis=(1, 2))
    assert expected.min() < -100
    np.testing.assert_allclose(fit.logpdf(points), expected, atol=0.05)
