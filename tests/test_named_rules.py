"""The calibrated rules against double loops over direct sums."""

import math

import numpy as np
import pytest

import lepski
import rules_reference as reference
from lepski import _core

pytestmark = pytest.mark.filterwarnings("ignore:The bandwidth chosen")

# Smaller than the shipped ones, so that most comparisons are positive, and all different.
CONSTANTS = {
    "variance": 0.6,
    "deviation": 0.3,
    "bernstein": 0.2,
    "growth": 0.4,
    "separation": 0.7,
    "penalty": 1.1,
    "tempering": 0.7,
    "local_base": 0.3,
    "local_growth": 0.05,
    "local_beyond": 0.1,
    "local_bernstein": 0.25,
    "local_penalty": 0.9,
}
CANDIDATES = {
    1: [[0.3, 0.4, 0.55, 0.7, 0.9]],
    2: [[0.35, 0.55, 0.8], [0.4, 0.6, 0.9]],
    3: [[0.5, 0.8], [0.55, 0.9], [0.45, 0.7]],
}
LAPLACE = lepski.Laplace(scale=0.25)


def sample(dimension, size=200):
    rng = np.random.default_rng(dimension)
    return 0.8 * rng.normal(size=(size, dimension)) + rng.choice([-1, 1], size=(size, 1))


def transform_of(noise):
    return (lambda t: 1 / (1 + t**2 / 16)) if noise else reference.no_noise


def refitted(rows, noise, **options):
    fit = lepski.fit(rows, noise, candidates=CANDIDATES[rows.shape[1]], **options)
    return lepski.Density(_core.refit(fit._core, [], CONSTANTS))


def roughness(rows):
    """The U-statistic for ||p_Z||^2, over the frequencies that the finest candidate passes."""
    ends = [1.29 / axis[0] for axis in CANDIDATES[rows.shape[1]]]
    gaps = (rows[:, None] - rows)[np.triu_indices(len(rows), 1)]
    return np.prod(np.sinc(gaps * ends / np.pi) * ends / np.pi, axis=1).mean()


def check_global_table(dimension, noise, p, family, isotropic, tolerance):
    rows = sample(dimension)
    table = refitted(rows, noise, p=p, family=family, isotropic=isotropic).selection
    axes = [np.arange(-12, 12, [0.1, 0.3, 0.5][dimension - 1])] * dimension
    vectors = reference.lattice(CANDIDATES[dimension], isotropic)
    comparison, penalty = reference.global_table(
        reference.Family(rows, axes, transform_of(noise)),
        vectors,
        family,
        p,
        CONSTANTS | {"roughness": roughness(rows)},
    )
    assert comparison.max() > penalty.min() / 2
    np.testing.assert_array_equal(table.candidates, vectors)
    np.testing.assert_allclose(table.penalty, penalty, rtol=tolerance)
    np.testing.assert_allclose(table.criterion, comparison + penalty, rtol=tolerance)


@pytest.mark.parametrize("noise", [None, LAPLACE], ids=["clean", "noisy"])
@pytest.mark.parametrize("family", ["join", "convolution"])
@pytest.mark.parametrize(
    ("dimension", "isotropic"), [(1, False), (2, False), (2, True), (3, False), (3, True)]
)
def test_l2_table_matches_double_loop(dimension, isotropic, family, noise):
    check_global_table(dimension, noise, 2, family, isotropic, 0.01 if dimension < 3 else 0.025)


@pytest.mark.parametrize(
    ("dimension", "noise", "p", "family", "isotropic"),
    [
        (1, None, 1, "join", False),
        (1, LAPLACE, 1.5, "convolution", False),
        (1, LAPLACE, 6, "join", False),
        (2, None, 4, "convolution", False),
        (2, LAPLACE, 1.5, "join", True),
        (3, None, 3, "join", False),
    ],
)
def test_lp_table_matches_double_loop(dimension, noise, p, family, isotropic):
    check_global_table(dimension, noise, p, family, isotropic, tolerance=0.03)


@pytest.mark.parametrize(
    ("dimension", "noise", "p", "isotropic"),
    [
        (1, None, 2, False),
        (1, LAPLACE, 5, False),
        (2, LAPLACE, 2, False),
        (2, None, 2, True),
        (3, None, 2, False),
    ],
)
def test_pointwise_matches_double_loop(dimension, noise, p, isotropic):
    rows = sample(dimension)
    fit = refitted(rows, noise, rule="pointwise", p=p, isotropic=isotropic)
    # The rule runs at the lattice's nodes, and the result interpolates between them.
    axes = [axis[np.abs(axis) < 3] for axis in map(np.array, _core.first_patch_nodes(fit._core))]
    family = reference.Family(rows, axes, transform_of(noise))
    vectors = reference.lattice(CANDIDATES[dimension], isotropic)
    pilot = tuple(refitted(rows, noise, family="join", isotropic=isotropic).bandwidth)
    criteria = reference.pointwise_criteria(family, vectors, pilot, CONSTANTS)

    used = fit.bandwidth_at(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1))
    chosen = np.argmax([(used == h).all(-1) for h in vectors], axis=0)[None]
    assert len(np.unique(chosen)) >= 3
    assert (chosen == criteria.argmin(0)).mean() > 0.95
    assert (np.take_along_axis(criteria, chosen, 0) / criteria.min(0)).max() < 1.15
    expected = np.take_along_axis(np.array([family.estimate(h) for h in vectors]), chosen, 0)[0]
    np.testing.assert_allclose(fit.pdf_grid(*axes), expected, atol=5e-3 * expected.max())


def halves(fit):
    return [
        np.repeat(points.reshape(len(weights), -1), np.rint(weights).astype(int), axis=0)
        for points, weights in _core.split_in_half(fit._core)
    ]


@pytest.mark.parametrize(("dimension", "alpha", "p"), [(2, 0.3, 3), (2, 0.7, 2), (1, 1, 2)])
def test_plugin_selects_on_one_half_and_estimates_on_the_other(dimension, alpha, p):
    rows = sample(dimension, 301)
    options = {"p": p, "candidates": CANDIDATES[dimension]}
    fit = lepski.fit(rows, LAPLACE, alpha=alpha, rule="plugin", **options)
    first, second = halves(fit)
    assert len(first) == 150
    assert sorted(map(tuple, np.r_[first, second])) == sorted(map(tuple, rows))

    selector = lepski.fit(first, rule="global", **options)
    np.testing.assert_allclose(fit.selection.criterion, selector.selection.criterion, rtol=1e-9)
    estimator = lepski.fit(second, LAPLACE, alpha=alpha, bandwidth=fit.bandwidth)
    np.testing.assert_allclose(fit.pdf(rows), estimator.pdf(rows), atol=1e-9)
    order = [1] * dimension
    np.testing.assert_allclose(
        fit.derivative(rows, order), estimator.derivative(rows, order), atol=1e-9
    )


def test_plugin_ignores_the_order_of_rows_and_thins_merged_ones():
    rows = np.random.default_rng(0).normal(size=1000)
    points = np.linspace(-3, 3, 13)
    shuffled, ordered = (lepski.fit(x, rule="plugin").pdf(points) for x in (rows, np.sort(rows)))
    np.testing.assert_allclose(shuffled, ordered, atol=1e-12)

    counts = np.random.default_rng(1).poisson(30, size=400_000)
    first, second = halves(lepski.fit(counts, rule="plugin"))
    assert len(first) == len(second) == 200_000
    tallies = [np.bincount(np.rint(half.ravel()).astype(int))[15:46] for half in (first, second)]
    chi_square = np.sum((tallies[0] - tallies[1]) ** 2 / (tallies[0] + tallies[1]))
    assert abs(chi_square - 31) < 3 * math.sqrt(62)


@pytest.mark.parametrize(("dimension", "alpha", "p"), [(1, 0.6, 3), (2, 1, 2)])
def test_plugin_says_when_no_theorem_covers_it(dimension, alpha, p):
    with pytest.warns(lepski.LepskiWarning, match="No theorem covers"):
        lepski.fit(sample(dimension), LAPLACE, alpha=alpha, rule="plugin", p=p)
