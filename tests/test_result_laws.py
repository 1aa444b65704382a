"""Queries on laws with transforms, discrete columns and mass on lines, against slow references."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from fields import limits
from laws import HandmadeLaw, Map, asinh, censored, column, logarithm, normal, spline, steps

TILTED = [[0.25, 0.2], [-0.08, 0.1]]
COUNTS = steps([0, 1, 2, 4], [-0.4, 0.3, 1.2])
LEVELS = column([0, 1, 2, 4], 1, discrete=True)


def correlated(dimension, correlation):
    return np.eye(dimension) * (1 - correlation) + correlation


def line():
    terms = [([logarithm()], spline([41], [[0.2]], 0.5)), ([asinh()], normal([0.5], 0.8, 0.3))]
    return HandmadeLaw(terms, normal([1.0], 2.0, 0.1), {2.0: 0.1}, [column([2.0])])


def plane():
    terms = [
        ([logarithm(), asinh()], spline([41, 31], TILTED, 0.5)),
        ([Map(), asinh(2.0)], spline([31, 35], np.diag([0.3, 0.2]), 0.3)),
    ]
    return HandmadeLaw(terms, normal([1, 0], np.diag([2.0, 3.0]), 0.2))


def zeros():
    """The first column has zeros, and one point on that line is an atom."""
    terms = [
        ([censored(), asinh()], spline([41, 31], TILTED, 0.6)),
        ([censored(0.2), Map()], normal([0, 1], correlated(2, 0.7), 0.3)),
    ]
    columns = [column([0], 0.02), column([], 0.05)]
    return HandmadeLaw(terms, None, {(0.0, 1.5): 0.1}, columns, [limits(0), limits()])


def counts():
    """The first column is discrete."""
    terms = [
        ([COUNTS, asinh()], spline([41, 31], TILTED, 0.6)),
        ([COUNTS, Map()], normal([0, 1], correlated(2, 0.9), 0.4)),
    ]
    return HandmadeLaw(terms, columns=[LEVELS, column()])


def table(dimension=3, correlation=0.5):
    """Every column is discrete."""
    latent = normal(np.zeros(dimension), correlated(dimension, correlation))
    return HandmadeLaw([([COUNTS] * dimension, latent)], columns=[LEVELS] * dimension)


def cloud(dimension, count=300):
    return np.random.default_rng(0).normal(0.7, 1.5, (count, dimension)).squeeze()


@pytest.mark.parametrize("make", [line, plane, zeros])
def test_values_off_the_atoms(make):
    law = make()
    f, x = law.density(), cloud(law.dimension)
    expected = law.reference(x)
    assert_allclose(f.pdf(x), expected, rtol=1e-9, atol=1e-15)
    assert_allclose(np.exp(f.logpdf(x)), expected, rtol=1e-9, atol=1e-15)


@pytest.mark.parametrize("make", [plane, zeros, counts, table])
def test_grids_agree_with_points(make):
    f = make().density()
    axis = np.array([-np.inf, -2, -0.3, 0, 0.2, 0.9, 1, 3, 4.4, np.nan, 7])
    axes = [axis[j:] for j in range(f.dimension)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    assert_allclose(f.pdf_grid(*axes), f.pdf(points), rtol=1e-9, atol=1e-15)


def test_logpdf_adds_atoms_over_their_widths():
    law = line()
    assert_allclose(law.density().logpdf(2.0), np.log(law.reference(2.0) + 0.1 / 0.01))
    law = zeros()
    x = np.array([[0, -1], [0, 0.3], [0, 1.5]])
    expected = law.reference(x) + law.reference(x, [0]) / 0.02 + [0, 0, 0.1 / 0.02 / 0.05]
    assert_allclose(np.exp(law.density().logpdf(x)), expected, rtol=3e-4)
    assert_allclose(law.density().pdf(x), law.reference(x))


def test_a_discrete_column_is_read_at_its_nearest_level():
    law = counts()
    f = law.density()
    x = np.array([[k, y] for k in (0, 1, 2, 4) for y in np.linspace(-2, 4, 9)])
    assert_allclose(f.pdf(x), law.reference(x, [0]), atol=3e-5)
    assert_array_equal(f.pdf(x - np.array([0.45, 0])), f.pdf(x))
    assert_allclose(np.exp(f.logpdf(x)), f.pdf(x))
    assert f.pdf([3, 0]) == 0


@pytest.mark.parametrize(("dimension", "tolerance"), [(1, 1e-9), (2, 3e-4), (3, 3e-4), (5, 0.1)])
def test_cells_of_a_table(dimension, tolerance):
    f = table(dimension).density()
    cells = np.random.default_rng(1).choice(4, (6, dimension))
    cuts = np.array([-9, -0.4, 0.3, 1.2, 9])
    latent = stats.multivariate_normal(cov=correlated(dimension, 0.5), seed=0)
    expected = [latent.cdf(cuts[cell + 1], lower_limit=cuts[cell]) for cell in cells]
    found = f.pdf(np.array([0, 1, 2, 4])[cells].squeeze())
    assert_allclose(found, expected, rtol=tolerance, atol=1e-5)


def test_mass_in_the_middle_of_a_wide_jump():
    wide = Map(np.array([0.0, 0, 1, 1]), np.array([-1e6, 50, 50, 1e6]), np.ones(4))
    law = HandmadeLaw(
        [([wide, Map()], normal([z, z / 100], correlated(2, 0.6), 0.5)) for z in (0, 100)],
        columns=[column([0, 1], 1, discrete=True), column()],
    )
    y = np.linspace(-2, 3, 11)
    expected = 0.5 * stats.norm.pdf(y, [[0], [1]])
    assert_allclose(law.density().pdf_grid([0, 1], y), expected, rtol=1e-3)


@pytest.mark.parametrize("make", [line, plane, zeros, counts, table])
def test_draws_follow_the_distribution_function(make):
    f = make().density()
    draws = f.rvs(100_000, random_state=0).reshape(-1, f.dimension)
    corners = draws[:12]
    below = (draws <= corners[:, None]).all(axis=2).mean(axis=1)
    above = (draws > corners[:, None]).all(axis=2).mean(axis=1)
    assert_allclose(f.cdf(corners.squeeze()), below, atol=0.006)
    assert_allclose(f.sf(corners.squeeze()), above, atol=0.006)


def test_a_lognormal_law():
    f = HandmadeLaw([([logarithm(2000)], normal([0], 1.0))], bounds=[limits(0)]).density()
    x, law = np.geomspace(0.01, 300, 30), stats.lognorm(1)
    assert_allclose(f.cdf(x), law.cdf(x), rtol=1e-6)
    assert_allclose(f.sf(x), law.sf(x), rtol=1e-6)
    assert_allclose(f.ppf(law.cdf(x)), x, rtol=1e-6)
    assert f.pdf(-1e-9) == f.cdf(-1e-9) == 0


def test_quantiles_invert_the_distribution_function():
    f = line().density()
    q = np.linspace(0.001, 0.999, 500)
    x = f.ppf(q)
    assert_allclose(f.cdf(x)[x != 2], q[x != 2], atol=1e-9)
    assert (x == 2).mean() == pytest.approx(0.1, abs=0.003)
