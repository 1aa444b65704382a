"""Queries on laws with transforms, discrete columns and mass on lines, against slow references."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats

import lepski
from fields import Handmade, blobs, gauss_rule, limits
from laws import (
    COUNTS,
    LEVELS,
    Comb,
    HandmadeLaw,
    Map,
    asinh,
    censored,
    column,
    correlated,
    counts,
    line,
    logarithm,
    normal,
    plane,
    poisson,
    scores,
    spline,
    student,
    table,
    zeros,
)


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


def test_a_discrete_line():
    law = poisson()
    f, shares = law.density(), np.array([*law.atoms.values()])
    assert_allclose(f.pdf(np.arange(15) + 0.3), shares, atol=1e-9)
    assert_allclose(f.pdf_grid(np.arange(15)), shares, atol=1e-9)
    assert -50 < f.logpdf(20) < -20
    assert_array_equal(f.modes(), [3, 10])
    assert f.entropy() == pytest.approx(stats.entropy(shares), abs=1e-6)
    region = f.region(0.8)
    assert_array_equal(region.intervals, [[1, 5], [10, 10]])
    assert_array_equal(np.flatnonzero(region.contains(np.arange(15))), [1, 2, 3, 4, 5, 10])
    assert f.discrete == (True,)
    assert "15 values from 0 to 14" in str(f)


def test_levels_wrap_on_a_periodic_axis():
    atoms = {0.0: 0.4, 1.0: 0.1, 2.0: 0.2, 3.0: 0.3}
    columns = [column([*atoms], 1, discrete=True)]
    f = HandmadeLaw([], Handmade(1), atoms, columns, [limits(0, 4, periodic=True)]).density()
    assert_allclose(f.pdf([3.4, 3.6, -0.2, 5]), [0.3, 0.4, 0.4, 0.1])
    assert_array_equal(f.modes(), [0])


def test_moments_of_a_lognormal_law():
    f = HandmadeLaw([([logarithm(4000, 12)], normal([0], 1.0))]).density()
    law = stats.lognorm(1)
    assert_allclose([f.mean(), f.var(), f.moment(3)], [law.mean(), law.var(), law.moment(3)], 1e-6)
    assert f.entropy() == pytest.approx(law.entropy(), abs=1e-6)
    assert_allclose(f.expect(lambda x: np.c_[x, x**2]), [law.mean(), law.moment(2)], 1e-6)
    with pytest.raises(ValueError, match="one value for each"):
        f.expect(lambda x: 1.0)


def test_moments_count_the_mass_on_a_jump():
    f = HandmadeLaw([([censored(0.0), Map()], normal([0, 0], correlated(2, 0.6)))]).density()
    mean = stats.norm.pdf(0)
    assert_allclose(f.mean(), [mean, 0], atol=1e-8)
    assert_allclose(f.var(), [0.5 - mean**2, 1], 1e-7)
    assert_allclose(f.cov(), [[0.5 - mean**2, 0.3], [0.3, 1]], atol=1e-3)
    assert f.expect(lambda x: x[:, 0] * x[:, 1]) == pytest.approx(0.3, abs=0.005)


def test_moments_of_a_sum():
    law = line()
    x, weights = gauss_rule(np.sinh(np.linspace(-8, 8, 8001)))
    masses = law.reference(x) * weights
    mean = masses @ x + 0.2
    f = law.density()
    assert_allclose([f.mean(), f.var()], [mean, masses @ x**2 + 0.4 - mean**2], 1e-6)


@pytest.mark.parametrize("make", [plane, zeros, counts, table])
def test_marginals_keep_probabilities_and_moments(make):
    f = make().density()
    x = np.array([-1, 0, 0.5, 1, 1.5, 3])
    for axis in range(f.dimension):
        g = f.marginal(axis)
        assert_allclose(g.cdf(x), f.probability(upper={axis: x}), atol=5e-4)
        assert_allclose([g.mean(), g.var()], [f.mean()[axis], f.var()[axis]], 1e-5)
        assert_allclose(g.atoms, f.column_atoms[axis], atol=1e-6)
        assert g.discrete == (f.discrete[axis],)
    swapped = f.marginal([1, 0])
    assert_allclose(swapped.cdf([1.5, 1]), f.probability(upper={0: 1, 1: 1.5}), atol=5e-4)


def test_the_result_reports_its_columns():
    f = zeros().density()
    share = f.probability(upper={0: 0})
    assert_allclose(f.column_atoms[0], [[0], [share]], atol=5e-4)
    assert_allclose(f.column_atoms[1], [[1.5], [0.1]])
    assert f.marginal(0).ppf([0.01, share - 0.01]).tolist() == [0, 0]
    assert f"column 0: {100 * share:.3g}% at 0" in str(f)
    assert "column 1" not in str(f)
    g = counts().density()
    assert g.discrete == (True, False)
    assert "column 0: 4 values from 0 to 4" in g._repr_html_()
    assert_allclose(g.marginal(0).pdf([0, 1, 2, 4]), g.column_atoms[0].shares, atol=1e-6)


Y, DY = gauss_rule(np.sinh(np.linspace(-6, 6, 121)))


@pytest.mark.parametrize(
    ("make", "value", "jumps"),
    [(plane, 0.8, []), (zeros, 0.8, []), (counts, 2, [0]), (counts, 0, [0])],
)
def test_conditionals_are_slices(make, value, jumps):
    law = make()
    expected = law.reference(np.c_[np.full_like(Y, value), Y], jumps)
    g = law.density().conditional({0: value})
    assert_allclose(g.pdf(Y), expected / (expected @ DY), atol=2e-4)


def test_a_conditional_on_a_line_weighs_its_point_atoms():
    law = zeros()
    on_line = law.reference(np.c_[np.zeros_like(Y), Y], [0])
    total = on_line @ DY + 0.1
    g = law.density().conditional({0: 0})
    assert_allclose(g.atoms, [[1.5], [0.1 / total]], 2e-4)
    assert_allclose(g.pdf(Y), on_line / total, atol=2e-4)
    assert_array_equal(law.density().conditional({1: 1.5}).atoms, [[0], [1]])


def test_a_conditional_across_a_line_has_an_atom():
    law = zeros()
    x, dx = gauss_rule(np.linspace(0, 10, 100))
    at_zero = law.reference([0, 0.3], [0])[0]
    total = law.reference(np.c_[x, np.full_like(x, 0.3)]) @ dx + at_zero
    assert_allclose(law.density().conditional({1: 0.3}).atoms, [[0], [at_zero / total]], 3e-4)


@pytest.mark.parametrize("tilt", [0, 0.1])
def test_a_conditional_on_two_levels(tilt):
    lattice = 0.3 * np.eye(3) + tilt * np.array([[0, 1, 1], [-1, 0, 1], [0, -1, 0]])
    terms = [([COUNTS, COUNTS, asinh()], spline([25, 27, 29], lattice))]
    f = HandmadeLaw(terms, columns=[LEVELS, LEVELS, column()]).density()
    joint = f.pdf_grid([4], [1], Y).ravel()
    assert_allclose(f.conditional({0: 4, 1: 1}).pdf(Y), joint / (joint @ DY), atol=3e-4)
    with pytest.raises(ValueError, match="density is zero"):
        f.conditional({0: 3})


def comb(count):
    weights = 1 + np.arange(count) / count
    law = Comb(np.arange(count, dtype=float), weights / weights.sum(), 0.1)
    return scores(law, np.arange(-0.5, count - 0.49, 0.05))


def test_modes_are_peaks_in_the_units_of_the_data():
    f = HandmadeLaw([([logarithm()], normal([0], 1.0))]).density()
    assert_allclose(f.modes(), [np.exp(-1)], atol=0.02)
    f = HandmadeLaw([([comb(200)], normal([0], 1.0))]).density()
    assert_allclose(np.sort(f.modes()), np.arange(200), atol=0.02)


def test_modes_of_a_transform_beside_another_column():
    f = HandmadeLaw([([comb(20), Map()], spline([41, 41], np.eye(2) / 4))]).density()
    assert_allclose(np.sort(f.modes()[:, 0]), np.arange(20), atol=0.05)


def test_a_pole_is_a_mode():
    pole = scores(stats.gamma(0.5), np.geomspace(1e-14, 25, 300))
    f = HandmadeLaw([([pole], normal([0], 1.0))], bounds=[limits(0)]).density()
    assert_allclose(f.modes(), [0], atol=1e-9)
    terms = [([pole, Map()], normal([0, 2], np.eye(2)))]
    f = HandmadeLaw(terms, bounds=[limits(0), limits()]).density()
    assert_allclose(f.modes(), [[0, 2]], atol=1e-4)


@pytest.mark.parametrize("dimension", [1, 2])
def test_ripples_are_not_modes(dimension):
    flat = scores(stats.uniform(), stats.norm.cdf(np.linspace(-5, 5, 200)))
    flat.slopes[::2] *= 1.0005
    terms = [([flat] * dimension, normal([0] * dimension, np.eye(dimension)))]
    assert len(HandmadeLaw(terms).density().modes()) == 1


def test_a_thin_curved_ridge_has_one_mode():
    latent = spline([61, 21], [[0.1, 0.1], [-0.002, 0.002]])
    assert len(HandmadeLaw([([logarithm(), asinh()], latent)]).density().modes()) == 1


def test_a_line_of_atoms_makes_no_mode():
    inner = Map(np.array([1.0, 1.0]), np.array([0.5, 1.5]), np.ones(2))
    f = HandmadeLaw([([inner, Map()], normal([0, 0], np.eye(2)))]).density()
    assert_allclose(f.modes(), [[0.5, 0]], atol=1e-5)


def test_modes_of_a_table_are_likelier_than_every_neighbour():
    f = table().density()
    levels = np.array([0, 1, 2, 4])
    heights = f.pdf_grid(levels, levels, levels)
    tops = levels[np.argwhere(heights == ndimage.maximum_filter(heights, 3))]
    assert_array_equal(f.modes(), tops[np.argsort(-f.pdf(tops))])


def test_modes_beside_a_discrete_column():
    terms = [([COUNTS, Map()], normal([0, 0], np.eye(2), 0.6))]
    terms += [([COUNTS, Map()], normal([3, 9], np.eye(2), 0.4))]
    f = HandmadeLaw(terms, columns=[LEVELS, column()]).density()
    assert_allclose(f.modes(), [[4, 9], [0, 0]], atol=1e-4)


def test_a_region_of_many_peaks():
    f = HandmadeLaw([([comb(200)], normal([0], 1.0))]).density()
    region = f.region(0.9)
    assert len(region.intervals) == 200
    assert f.probability(*region.intervals.T).sum() == pytest.approx(0.9, abs=1e-7)
    assert_allclose(f.pdf(region.intervals), region.threshold, 1e-9)


@pytest.mark.parametrize("axes", [[0], [1], [0, 1]])
@pytest.mark.parametrize("make", [plane, zeros, counts])
def test_regions_hold_their_level(make, axes):
    f = make().density().marginal(axes)
    held = f.region(0.8).contains(f.rvs(20_000, random_state=1)).mean()
    assert 0.79 < held < (0.95 if all(f.discrete) else 0.81)


@pytest.mark.parametrize("make", [line, zeros, counts, poisson])
def test_saving_keeps_every_answer(make, tmp_path):
    f = make().density()
    x = np.round(cloud(f.dimension, 20))
    f.save(tmp_path / "law.lepski")
    for again in (lepski.load(tmp_path / "law.lepski"), pickle.loads(pickle.dumps(f))):
        assert_array_equal(again.logpdf(x), f.logpdf(x))
        assert str(again) == str(f)


def test_latent_kernels_at_the_rows_are_not_saved_unasked(tmp_path):
    latent = Handmade(1, blobs=[blobs([0, 1], [0.5, 0.5], [1, 1], 1)])
    with pytest.raises(ValueError, match="rows=True"):
        HandmadeLaw([([asinh()], latent)]).density().save(tmp_path / "law.lepski")


@pytest.mark.parametrize(
    ("damage", "part"),
    [
        (lambda law: law.terms[1][0].pop(), "transformed field"),
        (lambda law: law.terms.pop(), "total mass"),
        (lambda law: law.terms[0][0][1].knots.put(3, 1e9), "transform"),
        (lambda law: law.terms[0][0][1].values.put(3, np.nan), "transform"),
        (lambda law: law.terms[0][0][1].slopes.put(3, 0), "transform"),
        (lambda law: setattr(law.terms[0][0][1], "slopes", np.ones(3)), "transform"),
        (lambda law: law.columns.pop(), "column atoms"),
        (lambda law: law.columns[0].update(width=0.0), "column atoms"),
        (lambda law: law.columns[1].update(discrete=True), "column atoms"),
        (lambda law: law.bounds[0].update(upper=9.0, periodic=True), "period"),
    ],
)
def test_damage_is_refused(damage, part):
    law = zeros()
    damage(law)
    with pytest.raises(ValueError, match=f"invalid {part}$"):
        law.density()


def test_the_local_bandwidth_follows_the_transform(tmp_path):
    f = HandmadeLaw([([logarithm()], spline([101], [[0.1]]))]).fitted(2000, 0.2)
    x = np.exp([-1.0, 1.0])
    assert 4 < np.divide(*f.bandwidth_at(x)[::-1, 0]) < 14
    f.save(tmp_path / "law.lepski")
    assert_array_equal(lepski.load(tmp_path / "law.lepski").bandwidth_at(x), f.bandwidth_at(x))
    for make in (zeros, counts):
        found = make().fitted(500, [0.3, 0.3]).bandwidth_at(cloud(2))
        assert ((found > 0) & (found < 1e3)).all()


@pytest.mark.parametrize("make", [zeros, counts, poisson])
def test_bands_stay_near_the_density(make):
    law = make()
    f = law.fitted(20_000, [0.3] * law.dimension)
    x = np.array([[0, 0], [0.05, 0.5], [1, 0.5], [2, 1]])[:, : f.dimension].squeeze()
    lower, upper = f.pdf_interval(x)
    assert (lower > 0.4 * f.pdf(x)).all()
    assert (upper < 2 * f.pdf(x)).all()
    lower, upper = f.marginal(0).quantile_interval(0.8)
    assert lower <= f.marginal(0).ppf(0.8) <= upper < lower + 1.1


@pytest.mark.parametrize(("shift", "unit"), [(1.7e9, 10.0), (0, 1e-100), (0, 1e100)])
def test_answers_follow_a_change_of_units(shift, unit):
    law = counts()
    law.terms[1][0][1] = asinh(0.5)
    f = law.density()
    for maps, _ in law.terms:
        maps[1] = Map(shift + unit * maps[1].knots, maps[1].values, maps[1].slopes / unit)
    g = law.density()
    for query in (lambda h: h.mean()[1], lambda h: h.conditional({0: 1}).median()):
        assert (query(g) - shift) / unit == pytest.approx(query(f), abs=1e-6)
    assert_allclose((g.modes() - [0, shift]) / [1, unit], f.modes(), atol=1e-3)
    assert_allclose(g.std() / [1, unit], f.std(), 1e-6)
    assert g.marginal(1).region().threshold * unit == pytest.approx(
        f.marginal(1).region().threshold
    )


def test_a_periodic_axis_beside_a_latent_bound():
    circle = limits(0, 6, periodic=True)
    latent = normal([5.8, 0], np.eye(2), 2.0)
    latent.bounds = [circle, limits(0)]
    f = HandmadeLaw([([Map(), asinh()], latent)], bounds=[circle, limits(0)]).density()
    assert f.pdf([-0.2, 0]) == pytest.approx(1 / np.pi, rel=1e-3)
    assert f.probability([5.3, -1], [0.3, np.inf]) == pytest.approx(2 * stats.norm.cdf(0.5) - 1)
    assert_allclose(f.modes(), [[5.8, 0]], atol=1e-3)
    assert f.conditional({0: 11.8}).median() == pytest.approx(np.sinh(stats.norm.ppf(0.75)), 1e-4)
    draws = f.rvs(50_000, random_state=0)
    assert_allclose(f.mean(), draws.mean(axis=0), atol=0.03)
    assert draws.min() >= 0


def test_a_heavy_latent_tail_beside_a_discrete_column():
    shape = correlated(2, 0.6)
    terms = [([COUNTS, Map()], student([[0, 0]], shape, 3))]
    f = HandmadeLaw(terms, columns=[LEVELS, column()]).density()
    shares = np.diff(stats.t.cdf([-np.inf, -0.4, 0.3, 1.2, np.inf], 3))
    assert_allclose(f.column_atoms[0].shares, shares)
    assert f.marginal(0).moment(8) == pytest.approx(shares @ np.array([0, 1, 2, 4]) ** 8)
    assert f.var()[1] == pytest.approx(3)
    y = np.linspace(-3, 6, 10)
    z, dz = gauss_rule(1.2 + np.sinh(np.linspace(0, 9, 200)))
    expected = stats.multivariate_t(shape=shape, df=3).pdf(np.stack(np.meshgrid(z, y), -1)) @ dz
    assert_allclose(f.pdf_grid([4], y)[0], expected, 1e-3)
    assert_allclose(f.conditional({0: 4}).pdf(y), expected / shares[3], 1e-3)


@pytest.mark.parametrize("dimension", [2, 5])
def test_modes_of_a_latent_mixture(dimension):
    centres = np.outer([0, 8], np.eye(dimension)[0])
    terms = [([Map()] + [asinh()] * (dimension - 1), student(centres, np.eye(dimension), 5))]
    modes = HandmadeLaw(terms).density().modes()
    assert_allclose(modes[np.argsort(modes[:, 0])], centres, atol=0.02)


@pytest.mark.parametrize("make", [plane, zeros, counts, table])
def test_entropy_is_the_mean_surprise(make):
    f = make().density()
    draws = f.rvs(50_000, random_state=1)
    logs = f.logpdf(draws)
    if make is zeros:
        # An atom counts by its mass, which logpdf divides by its columns' widths.
        logs += np.log(0.02) * (draws[:, 0] == 0) + np.log(0.05) * (draws[:, 1] == 1.5)
    assert f.entropy() == pytest.approx(-logs.mean(), abs=0.05)


def test_the_seam_between_two_patches_is_no_mode():
    sides = [spline([41], [[0.2]]).patches[0] for _ in range(2)]
    sides[0]["limits"][0], sides[1]["limits"][0] = limits(upper=1), limits(lower=1)
    whole = HandmadeLaw([([asinh()], spline([41], [[0.2]]))]).density()
    cut = HandmadeLaw([([asinh()], Handmade(1, sides))]).density()
    assert_allclose(cut.modes(), whole.modes(), atol=1e-5)
