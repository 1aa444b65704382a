"""Results in several dimensions against sums over a grid, and against SciPy's normal law."""

from functools import cache, reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from scipy.spatial.transform import Rotation

from fields import OPEN, Handmade, blobs, gauss_rule, hump, limits, patch

TILT = Rotation.from_euler("zyx", [0.6, 0.4, -0.3]).as_matrix()


def _pieces(name):
    rng = np.random.default_rng(0)
    if name == "cut":
        period = limits(-4, 4, periodic=True)
        core = patch(hump([21, 16]), [-5, -3.5], np.diag([0.5, 0.5]), [limits(-1), period])
        strays = blobs(rng.uniform(-3, 3, (3, 2)), [0.1] * 3, [0.6, 1, 1.2], np.diag([1, 1.5]))
        return Handmade(2, [core], [strays], [limits(-2), period])
    d = int(name[-1])
    shape = np.array([25, 21, 23][:d])
    steps = np.diag([0.5, 0.3, 0.4][:d])
    if name.startswith("rotated"):
        steps = steps @ (TILT if d == 3 else [[0.8, 0.6], [-0.6, 0.8]])
    core = patch(hump(shape), -(shape - 1) / 2 @ steps, steps)
    factor = np.array([[0.8, 0, 0], [0.4, 0.7, 0], [-0.3, 0.2, 0.7]])[:d, :d]
    factor = factor if name.startswith("rotated") else np.diag(np.diag(factor))
    strays = blobs(rng.uniform(-3, 3, (14, d)), [0.02] * 14, rng.uniform(0.7, 1, 14), factor)
    return Handmade(d, [core], [strays], atoms={(1.25,) * d: 0.1})


def axis_rules(made, box=None):
    """Quadrature nodes and weights for each axis."""
    rules = []
    for axis, cut in enumerate(made.bounds or [OPEN] * made.dimension):
        lower, upper = (-9, 9) if box is None else box[axis]
        lower, upper = max(lower, cut["lower"], -9), min(upper, cut["upper"], 9)
        rules.append(gauss_rule(np.arange(lower, upper + 0.1, 0.5 if made.dimension < 3 else 1)))
    return zip(*rules, strict=True)


def grid_rule(made, box=None):
    """Quadrature axes, and the weight of each point of their product."""
    axes, weights = axis_rules(made, box)
    return axes, reduce(np.multiply.outer, weights)


def mesh(axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


@cache
def case(name):
    made = _pieces(name)
    axes, weights = grid_rule(made)
    mass = made.reference(mesh(axes)) @ weights.ravel() if made.bounds else made.uncut_mass()
    return made.normalised(mass).density(), made


every_case = pytest.mark.parametrize(
    "name", ["aligned2", "rotated2", "cut", "aligned3", "rotated3"]
)


@every_case
def test_values_at_points_and_on_grids(name):
    f, made = case(name)
    rng = np.random.default_rng(1)
    x = rng.uniform(-7, 7, (1500, f.dimension))
    assert_allclose(f.pdf(x), made.reference(x), rtol=1e-10, atol=1e-18)
    assert_allclose(np.exp(f.logpdf(x)), made.reference(x), rtol=1e-5)
    axes = [np.r_[rng.uniform(-7, 7, 9 + j), np.inf, np.nan] for j in range(f.dimension)]
    assert_allclose(f.pdf_grid(*axes), f.pdf(mesh(axes)), rtol=1e-10, atol=1e-18)


@every_case
def test_moments_and_draws(name):
    f, made = case(name)
    axes, weights = grid_rule(made)
    x = np.vstack([mesh(axes).reshape(-1, f.dimension), *made.atoms])
    masses = np.r_[(f.pdf_grid(*axes) * weights).ravel(), list(made.atoms.values())]
    assert masses.sum() == pytest.approx(1, abs=3e-5)
    assert_allclose(f.mean(), masses @ x, atol=3e-5)
    assert_allclose(f.cov(), np.cov(x.T, aweights=masses, bias=True), atol=1e-4)
    draws = f.rvs(100_000, random_state=3)
    assert_allclose(draws.mean(axis=0), f.mean(), atol=0.02)
    assert_allclose(np.cov(draws.T), f.cov(), atol=0.04)
    assert f.region(0.8).contains(draws).mean() == pytest.approx(0.8, abs=0.007)


@every_case
def test_box_probabilities(name):
    f, made = case(name)
    for box in ([(-1, 2), (0, 3), (-2, 2)], [(-np.inf, 1), (-np.inf, 0), (-np.inf, 1)]):
        lower, upper = np.array(box[: f.dimension]).T
        axes, weights = grid_rule(made, box)
        atoms = sum(
            s for point, s in made.atoms.items() if np.all((lower < point) & (point <= upper))
        )
        expected = np.sum(f.pdf_grid(*axes) * weights) + atoms
        tolerance = 3e-4 if name.startswith("rotated") else 1e-5
        assert f.probability(lower, upper) == pytest.approx(expected, abs=tolerance)
    assert f.cdf(upper) == f.probability(upper=upper)
    assert f.sf(upper) == f.probability(lower=upper)
    assert f.probability({1: 0.3}) == pytest.approx(f.marginal(1).sf(0.3), abs=1e-4)


@every_case
def test_marginals_and_conditionals(name):
    f, made = case(name)
    axes, widths = axis_rules(made)
    values = f.pdf_grid(*axes)
    last = f.dimension - 1
    plane = values if last == 1 else np.einsum("ijk,j->ik", values, widths[1])
    assert_allclose(f.marginal([last, 0]).pdf_grid(axes[last], axes[0]), plane.T, atol=1e-4)
    assert_allclose(f.marginal(last).pdf(axes[last]), widths[0] @ plane, atol=2e-5)
    assert f.marginal(last).var() == pytest.approx(f.var()[last], rel=1e-4)

    line = f.pdf_grid(axes[0], *[[0.7]] * last).ravel()
    given = f.conditional(dict.fromkeys(range(1, last + 1), 0.7))
    assert_allclose(given.pdf(axes[0]), line / (line @ widths[0]), atol=1e-4)
    if last == 2:
        sheet = f.pdf_grid(axes[0], [0.7], axes[2])[:, 0]
        found = f.conditional({1: 0.7}).pdf_grid(axes[0], axes[2])
        assert_allclose(found, sheet / (widths[0] @ sheet @ widths[2]), atol=1e-4)


@every_case
def test_the_first_mode_is_the_highest_point(name):
    f, made = case(name)
    top = f.modes()[0]
    near = top + 1e-3 * np.random.default_rng(2).normal(size=(200, f.dimension))
    assert f.pdf(top) >= made.reference(near).max()
    assert f.pdf(top) >= f.pdf_grid(*grid_rule(made)[0]).max()


def test_conditioning_on_an_atom_gives_the_atom():
    given = case("aligned2")[0].conditional({0: 1.25})
    assert_array_equal(given.rvs(3), 1.25)
    assert (given.mean(), given.var(), given.median(), given.pdf(1.25)) == (1.25, 0, 1.25, 0)


def test_a_conditional_far_from_the_data_is_still_a_density():
    given = case("rotated2")[0].conditional({0: 1e3})
    assert given.probability(*given.ppf([0.1, 0.9])) == pytest.approx(0.8)


@pytest.fixture(scope="module")
def six():
    rng = np.random.default_rng(4)
    factor = np.linalg.cholesky(0.5 + 0.5 * np.eye(6))
    centres = 0.3 * rng.normal(size=(1500, 6)) + 5 * (np.arange(1500) < 500)[:, None]
    made = Handmade(6, blobs=[blobs(centres, np.full(1500, 1 / 1500), np.ones(1500), factor)])
    return made.density(), centres, stats.multivariate_normal(np.zeros(6), factor @ factor.T)


def test_many_blobs_match_log_sum_exp(six):
    f, centres, law = six
    x = np.random.default_rng(5).normal(size=(20, 6)) * np.geomspace(1, 1e3, 20)[:, None]
    expected = special.logsumexp(law.logpdf(x[:, None] - centres), axis=1) - np.log(1500)
    assert_allclose(f.logpdf(x), expected, rtol=1e-11)
    assert_allclose(f.pdf(x), np.exp(expected), rtol=1e-9)


def test_many_blobs_have_the_right_boxes_modes_and_conditionals(six):
    f, centres, _ = six
    draws = f.rvs(200_000, random_state=6)
    assert f.cdf(np.ones(6)) == pytest.approx((draws <= 1).all(axis=1).mean(), abs=0.004)
    assert_allclose(f.modes(), [centres[500:].mean(axis=0), centres[:500].mean(axis=0)], atol=0.05)
    x = draws[:5] * [1, 1, 0, 1, 0, 1] + [0, 0, 0.5, 0, -1, 0]
    expected = f.logpdf(x) - f.marginal([4, 2]).logpdf([-1, 0.5])
    assert_allclose(f.conditional({4: -1, 2: 0.5}).logpdf(x[:, [0, 1, 3, 5]]), expected)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_logpdf_holds_where_the_density_leaves_the_range_of_a_float(unit):
    centres = np.random.default_rng(7).normal(size=(20, 30))

    def logpdf(unit):
        pieces = blobs(unit * centres, [0.05] * 20, [1] * 20, unit * np.eye(30))
        return Handmade(30, blobs=[pieces]).density().logpdf(unit * centres)

    assert_allclose(logpdf(unit) + 30 * np.log(unit), logpdf(1.0))
