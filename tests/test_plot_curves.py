"""The picture of one column, read back from its artists."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.patches import StepPatch
from scipy import stats

import laws
import lepski
from artists import artist

pytestmark = pytest.mark.usefixtures("close_figures")


def test_curve_band_and_bars(rng):
    data = rng.normal(size=2000)
    density = lepski.fit(data)
    _, ax = plt.subplots()
    assert density.plot(ax=ax, color="red") is ax

    x, y = artist(ax, "fit").get_data()
    np.testing.assert_allclose(y, density.pdf(x))
    assert artist(ax, "fit").get_color() == "red"
    band = artist(ax, "95% interval").get_paths()[0].vertices
    assert band[:, 1].max() == pytest.approx(density.pdf_interval(band[:, 0]).upper.max())
    heights, edges, _ = artist(ax, "rows").get_data()
    np.testing.assert_allclose(heights, np.histogram(data, edges)[0] / np.diff(edges) / 2000)


def test_data_can_be_replaced_or_left_out(rng):
    density = lepski.fit(rng.normal(size=500))
    assert not density.plot(False).findobj(StepPatch)
    heights, edges, _ = artist(density.plot([*rng.normal(9, 1, 500), np.nan]), "rows").get_data()
    assert edges[heights.argmax()] == pytest.approx(9, abs=1)
    with pytest.raises(ValueError, match="data must have the fit's 1 column"):
        density.plot(np.ones((5, 2)))


def test_heavy_tails_leave_the_peak_visible(rng):
    ax = lepski.fit(rng.standard_cauchy(5000)).plot()
    assert np.abs(ax.get_xlim()).max() < 30
    assert "of the mass is out of view" in ax.get_xlabel()


def test_limits_set_beforehand_are_filled(rng):
    _, ax = plt.subplots()
    ax.set_xlim(-200, 100)
    x = artist(lepski.fit(rng.standard_cauchy(5000)).plot(ax=ax), "fit").get_xdata()
    assert (x[0], x[-1]) == ax.get_xlim() == (-200, 100)
    assert np.sum(np.abs(x) < 1) > 50


def test_an_atom_is_a_stem_and_not_a_bar(rng):
    ax = lepski.fit(np.concatenate([np.zeros(1400), rng.gamma(3, size=600)])).plot()
    assert list(artist(ax, "atom").get_xdata()) == [0]
    assert [text.get_text().strip() for text in ax.texts] == ["70%"]
    heights, edges, _ = artist(ax, "rows").get_data()
    assert heights @ np.diff(edges) == pytest.approx(0.3, abs=0.01)


def test_rounded_values_give_no_comb(rng):
    ax = lepski.fit(2 * np.round(rng.normal(120, 15, 200_000) / 2)).plot()
    heights, edges, _ = artist(ax, "rows").get_data()
    assert (np.diff(heights[(edges[1:] > 95) & (edges[1:] < 115)]) > 0).all()


def test_a_spike_leaves_the_rest_visible(rng):
    density = lepski.fit(np.concatenate([rng.normal(size=5000), rng.normal(1, 0.003, 2000)]))
    ax = density.plot()
    assert 1 < ax.get_ylim()[1] / density.pdf(0) < 4
    assert float(ax.texts[0].get_text().split()[-1]) == pytest.approx(density.pdf(1), rel=0.05)


@pytest.mark.parametrize("law", [stats.norm(), stats.cauchy(), stats.expon(), stats.lognorm(1)])
def test_a_lone_peak_is_not_cut_off(rng, law):
    ax = lepski.fit(law.rvs(3000, random_state=rng)).plot()
    assert artist(ax, "fit").get_ydata().max() < ax.get_ylim()[1]


def test_no_bar_straddles_a_bound(rng):
    ax = lepski.fit(rng.random(500), bounds=(0, 1)).plot(rng.uniform(-0.2, 1.2, 777))
    edges = artist(ax, "rows").get_data().edges
    assert abs(edges[:, None] - [0, 1]).min(axis=0) == pytest.approx([0, 0], abs=1e-12)


def test_no_bar_reaches_below_a_floor(rng):
    ax = lepski.fit(np.r_[np.zeros(20), rng.gamma(2, size=500)]).plot()
    heights, edges, _ = artist(ax, "rows").get_data()
    assert edges[:-1][heights > 1e-3].min() == pytest.approx(0, abs=1e-12)


def test_levels_shade_a_curve(rng):
    density = lepski.fit(rng.normal(size=2000))
    (shade,) = density.plot(levels=0.68).collections
    x = shade.get_paths()[0].vertices[:, 0]
    assert [x.min(), x.max()] == pytest.approx(density.region(0.68).intervals[0], abs=0.02)


def test_a_discrete_column_is_drawn_as_probabilities():
    density = laws.poisson().fitted(2000, [0.5])
    rows = density.rvs(2000, random_state=1)
    ax = density.plot(rows)
    np.testing.assert_allclose(artist(ax, "fit").get_data(), density.column_atoms[0])
    assert (artist(ax, "fit").get_linestyle(), ax.get_ylabel()) == ("None", "probability")
    bars = artist(ax, "rows").get_data().values[::2]
    np.testing.assert_allclose(bars, np.bincount(rows.astype(int), minlength=15) / 2000)
    assert not (ax.get_xticks() % 1).any()


@pytest.mark.parametrize("side", [1, -1])
def test_band_ends_at_a_floor_or_a_cap(rng, side):
    density = lepski.fit(side * rng.normal(0.5, size=500).clip(0))
    x, y = artist(density.plot(), "95% interval").get_paths()[0].vertices.T
    assert y[side * x < 0].max() < 1e-6
    assert density.pdf_interval(side * 0.01).upper > 1.05 * density.pdf(side * 0.01)
