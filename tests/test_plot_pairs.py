"""The picture of two columns: contours, heat maps, violins and discs."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.colors import LogNorm

import laws
import lepski
from artists import artist, contours, enclosed, entries

pytestmark = pytest.mark.usefixtures("close_figures")


def test_contours_enclose_their_shares(rng):
    data = rng.normal(size=(4000, 2)) * [1, 100]
    density = lepski.fit(data)
    assert enclosed(density.plot(), data) == pytest.approx([0.95, 0.8, 0.5], abs=0.03)
    assert enclosed(density.plot(levels=0.3, fill=False), data) == pytest.approx([0.3], abs=0.03)


@pytest.mark.parametrize("kind", ["ridge", "heavy", "bounded", "zoomed"])
def test_contours_are_the_borders_of_regions(rng, kind):
    data, bounds, (_, ax) = rng.normal(size=(3000, 2)), None, plt.subplots()
    if kind == "ridge":
        data[:, 1] = data[:, 0] + 0.03 * data[:, 1]
    elif kind == "heavy":
        data = rng.standard_t(2, data.shape)
    elif kind == "bounded":
        data, bounds = abs(data), (0, None)
    else:
        ax.set(xlim=(0.5, 2), ylim=(0, 1))
    density = lepski.fit(data, bounds=bounds)
    borders = [line.levels[0] for line in contours(density.plot(ax=ax, levels=(0.68, 0.95)))]
    heights = density.pdf(density.rvs(40_000, random_state=0))
    assert [np.mean(heights >= h) for h in borders] == pytest.approx([0.95, 0.68], abs=0.01)


def test_a_sliver_along_an_edge_draws_no_streak(rng):
    rows = np.exp(rng.normal(0, 5, (1000, 1)) + rng.normal(0, 0.05, (1000, 2)))
    ax = lepski.fit(rows).plot()
    corners = np.vstack([line.get_paths()[0].vertices for line in contours(ax)])
    x, y = corners[corners.max(axis=1) > 0.3 * ax.get_xlim()[1]].T
    assert abs(np.log(x / y)).max() < 0.7


def test_heat_map(rng):
    density = lepski.fit(rng.normal(size=(1000, 2)) * [1, 10])
    ax = density.plot(heatmap=True, cmap="magma")
    (mesh,) = ax.collections
    corners = mesh.get_coordinates()
    centres = (corners[1:, 1:] + corners[:-1, :-1]) / 2
    np.testing.assert_allclose(mesh.get_array(), density.pdf(centres.data), atol=1e-6)
    assert (mesh.get_cmap().name, mesh.colorbar.ax.get_ylabel()) == ("magma", "density")
    ax = density.plot(heatmap=True, levels=0.5, norm=LogNorm(1e-4))
    assert isinstance(ax.findobj(QuadMesh)[0].norm, LogNorm)
    assert len(contours(ax)) == 1


def outlines(ax):
    (drawn,) = ax.findobj(LineCollection)
    return sorted(drawn.get_segments(), key=lambda ring: ring[:, 0].mean())


def test_violins_have_the_areas_and_means_of_their_levels():
    density = laws.counts().density()
    ax, (levels, shares) = density.plot(), density.column_atoms[0]
    rings = outlines(ax)
    areas = np.array([np.trapezoid(x, y) for x, y in map(np.transpose, rings)])
    means = np.array([np.trapezoid(x * y, y) for x, y in map(np.transpose, rings)]) / areas
    assert [np.median(ring[:, 0]) for ring in rings] == pytest.approx(levels, abs=0.01)
    assert areas / areas.sum() == pytest.approx(shares, abs=0.005)
    assert means == pytest.approx([density.conditional({0: v}).mean() for v in levels], abs=0.06)
    assert not contours(ax)


def test_discs_have_the_areas_of_their_cells():
    density = laws.table(2).density()
    (discs,) = density.plot().collections
    sizes = discs.get_sizes()
    assert sizes / sizes.sum() == pytest.approx(density.pdf(discs.get_offsets().data), abs=1e-3)


def test_mass_on_a_line_stands_apart_from_the_contours():
    density = laws.zeros().density()
    ax = density.plot(levels=0.5)
    (ring,), (share,) = outlines(ax), density.column_atoms[0].shares
    assert ax.get_xlim()[0] < ring[:, 0].min() < ring[:, 0].max() == 0
    assert [text.get_text() for text in ax.texts] == [f"{share:.0%}"]
    assert artist(ax, "atom").get_offsets().tolist() == [[0, 1.5]]
    draws = density.rvs(20_000, random_state=0)
    rest = density.pdf(draws[draws[:, 0] > 0])
    assert np.mean(rest >= contours(ax)[0].levels[0]) == pytest.approx(0.5, abs=0.015)


def test_a_light_line_is_a_tick():
    term = [laws.censored(-2), laws.Map()], laws.normal([0, 0], np.eye(2))
    ax = laws.HandmadeLaw([term], columns=[laws.column([0]), laws.column()]).density().plot()
    assert list(artist(ax, "atom").get_xdata()) == [0]
    assert not ax.findobj(LineCollection)


def heaped_counts(rng, size):
    """Mostly zero, with close levels below 20 and lone ones above."""
    levels = np.r_[0:21, 25, 30, 40, 60]
    weights = np.r_[130, np.ones(19), 25, 2, 10, 10, 4]
    return rng.choice(levels, size, p=weights / weights.sum())


def test_a_heavy_disc_is_large_and_whole_among_close_levels(rng):
    counts = heaped_counts(rng, 2000)
    ax = lepski.fit(np.c_[counts > 0, counts]).plot()
    (discs,) = ax.collections
    sizes = discs.get_sizes()
    assert sizes[0] / sizes.sum() == pytest.approx(np.mean(counts == 0), abs=0.02)
    radius = sizes[0] ** 0.5 / 2 * ax.figure.dpi / 72
    assert 0.05 * ax.bbox.height < radius < ax.transData.transform([0, 0])[1] - ax.bbox.y0


def test_nothing_is_drawn_between_distant_levels(rng):
    counts = heaped_counts(rng, 2000)
    ax = lepski.fit(np.c_[counts, rng.normal(size=2000)]).plot()
    assert not contours(ax)
    spans = {round(np.median(ring[:, 0])): np.ptp(ring[:, 0]) for ring in outlines(ax)}
    assert spans.keys() <= set(counts)
    assert 0 < spans[40] < 1
    assert spans[0] > 0.05 * np.ptp(ax.get_xlim())


def test_light_atoms_that_add_up_stay_in_view(rng):
    column = np.r_[rng.random(1840), np.repeat([1.3, 1.6], 80)]
    assert lepski.fit(np.c_[column, rng.normal(size=2000)]).plot(False).get_xlim()[1] > 1.6


def test_drawn_cells_are_not_called_observed(rng):
    data = rng.normal(size=(400, 2))
    data[:150, 1] = np.nan
    density = lepski.fit(data, nan_policy="partial")
    assert "observed" not in entries(density.plot())
    np.testing.assert_array_equal(artist(density.plot(data), "rows").get_offsets(), data[150:])
