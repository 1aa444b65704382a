"""What the pictures draw, read back from their artists."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from astropy import units
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.colors import LogNorm, to_rgba
from matplotlib.dates import date2num
from matplotlib.patches import StepPatch
from scipy import stats

import laws
import lepski

AWKWARD = r"cost $_^ per $1 \x <b>&"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def artist(ax, label):
    (found,) = (child for child in ax.get_children() if child.get_label() == label)
    return found


def contours(ax):
    return [c for c in ax.collections if getattr(c, "filled", None) is False]


def enclosed(ax, points):
    return [line.get_paths()[0].contains_points(points).mean() for line in contours(ax)]


def entries(holder):
    (legend,) = getattr(holder, "legends", None) or [holder.get_legend()]
    return [text.get_text() for text in legend.get_texts()]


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
    heights, edges, _ = artist(ax, "observed").get_data()
    np.testing.assert_allclose(heights, np.histogram(data, edges)[0] / np.diff(edges) / 2000)


def test_data_can_be_replaced_or_left_out(rng):
    density = lepski.fit(rng.normal(size=500))
    assert not density.plot(False).findobj(StepPatch)
    heights, edges, _ = artist(
        density.plot([*rng.normal(9, 1, 500), np.nan]), "observed"
    ).get_data()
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
    heights, edges, _ = artist(ax, "observed").get_data()
    assert heights @ np.diff(edges) == pytest.approx(0.3, abs=0.01)


def test_rounded_values_give_no_comb(rng):
    ax = lepski.fit(2 * np.round(rng.normal(120, 15, 200_000) / 2)).plot()
    heights, edges, _ = artist(ax, "observed").get_data()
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


def test_levels_shade_a_curve(rng):
    density = lepski.fit(rng.normal(size=2000))
    (shade,) = density.plot(levels=0.68).collections
    x = shade.get_paths()[0].vertices[:, 0]
    assert [x.min(), x.max()] == pytest.approx(density.region(0.68).intervals[0], abs=0.02)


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


@pytest.mark.parametrize("scale", ["log", "symlog", "asinh"])
def test_area_is_mass_on_any_scale(rng, scale):
    _, ax = plt.subplots()
    ax.set_xscale(scale)
    lepski.fit(rng.lognormal(3, 1, 5000), bounds=(0, None)).plot(ax=ax)
    page = ax.xaxis.get_transform().transform
    x, y = artist(ax, "fit").get_data()
    heights, edges, _ = artist(ax, "observed").get_data()
    assert np.trapezoid(y, page(x)) == pytest.approx(1, abs=0.01)
    assert heights @ np.diff(page(edges)) == pytest.approx(1, abs=0.01)


def test_logarithmic_axes(rng):
    data = pd.DataFrame({"a": rng.lognormal(0, 0.7, 4000), "b": rng.normal(size=4000)})
    density = lepski.fit(data, bounds={"a": (0, None)})
    ax = density.plot(log="a")
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "linear")
    x = contours(ax)[-1].get_paths()[0].vertices[:, 0]
    assert x.min() * x.max() == pytest.approx(1, abs=0.2)  # As log a is symmetric about 0.

    line = density.marginal("a")
    assert line.plot(log=True).get_ylabel() == "density per decade"
    _, ax = plt.subplots()
    ax.set_yscale("log")
    x, y = artist(line.plot(ax=ax, log=True), "fit").get_data()
    np.testing.assert_allclose(y, line.pdf(x))
    assert ax.get_ylim()[0] > 1e-9
    with pytest.raises(ValueError, match="no mass that a log axis can show"):
        lepski.fit(-data["a"], bounds=(None, 0)).plot(log=True)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates(rng, zone):
    middle = pd.Timestamp("2021-06-15", tz=zone)
    dates = pd.Series(middle + pd.to_timedelta(rng.normal(0, 20, 1000), "D"), name="onset")
    ax = lepski.fit(dates).plot()
    x, y = artist(ax, "fit").get_data()
    assert x[y.argmax()] == pytest.approx(date2num(middle), abs=5)
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.01)
    assert ax.get_ylabel() == "density per day"
    assert "Jul" in [text.get_text() for text in ax.get_xticklabels()]

    pair = lepski.fit(pd.DataFrame({"age": rng.normal(size=1000), "onset": dates}))
    panel = lepski.corner(pair, truths={"onset": middle}).axes[1]
    assert panel.lines[0].get_ydata()[0] == pytest.approx(date2num(middle), abs=1e-6)
    for ax in panel, pair.plot(), pair.plot_bandwidth()[1]:
        assert np.mean(ax.get_ylim()) == pytest.approx(date2num(middle), abs=15)
        ax.figure.draw_without_rendering()


def test_overlaid_fits_share_a_unit(rng):
    x = rng.normal(10, 1, 500)
    hours, days = (pd.Series(pd.to_timedelta(x, unit), name="stay") for unit in "hD")
    for first, second, title, ratio in [
        (hours, days, "stay (h)", 24),
        (x * units.m, x * units.km, "x (m)", 1000),
    ]:
        ax = lepski.fit(second).plot(ax=lepski.fit(first).plot())
        assert ax.get_xlabel() == title
        places, heights = artist(ax, "fit 2").get_data()
        assert places[heights.argmax()] == pytest.approx(10 * ratio, rel=0.05)
        assert np.trapezoid(heights, places) == pytest.approx(1, abs=0.01)
    with pytest.raises(TypeError, match="a fit on these axes must hold numbers in m"):
        lepski.fit(x * units.kg).plot(ax=ax)


def test_overlaid_curves(rng):
    _, ax = plt.subplots()
    ax.set_ylabel("mine")
    lepski.fit(rng.standard_cauchy(3000)).plot(ax=ax, label="narrow")
    lepski.fit(rng.normal(0, 12, 3000)).plot(ax=ax, label="wide")
    narrow, wide = artist(ax, "narrow"), artist(ax, "wide")
    assert 30 < ax.get_xlim()[1] < min(60, narrow.get_xdata().max())
    assert narrow.get_color() != wide.get_color()
    assert (entries(ax), ax.get_ylabel()) == (["narrow", "wide"], "mine")
    assert not any(bars.get_visible() for bars in ax.findobj(StepPatch))
    ax.clear()
    assert entries(lepski.fit(rng.normal(size=99)).plot(False, ax=ax, level=None)) == ["fit"]


def test_overlaid_contours_are_matched_by_name(rng):
    frame = pd.DataFrame(rng.normal([0, 50], size=(1000, 2)), columns=["a", "b"])
    ax = lepski.fit(frame).plot(levels=0.5, label="first")
    lepski.fit(frame[["b", "a"]]).plot(ax=ax, levels=0.5, label="second")
    assert enclosed(ax, frame) == pytest.approx([0.5, 0.5], abs=0.04)
    assert (entries(ax), ax.get_xlabel()) == (["first", "second"], "a")


@pytest.mark.parametrize("columns", [1, 2])
def test_aliases(rng, columns):
    density = lepski.fit(rng.normal(size=(300, columns)))
    ax = density.plot(lw=3, ls=":", c="red", alpha=0.5, zorder=7)
    ax.figure.draw_without_rendering()
    drawn = contours(ax)[0] if columns == 2 else artist(ax, "fit")
    color = drawn.get_edgecolor()[0] if columns == 2 else to_rgba(drawn.get_color(), 0.5)
    assert (tuple(color), drawn.get_alpha(), drawn.get_zorder()) == ((1, 0, 0, 0.5), 0.5, 7)
    assert np.ravel(drawn.get_linewidth()) == [3]
    assert drawn.get_linestyle() not in ("-", [(0, None)])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (2, {"level": 0.9}, "pass levels=0.9"),
        (2, {"levels": [68, 95]}, "between 0 and 1"),
        (2, {"marker": "o"}, "marker= does not apply to contours"),
        (2, {"cmap": "magma"}, "cmap= does not apply"),
        (2, {"heatmap": True, "lw": 2}, "linewidth= does not apply"),
        (2, {"log": "mass"}, "no column 'mass'"),
        (1, {"heatmap": True}, "heatmap= does not apply"),
        (1, {"levels": 0.5, "fill": False}, "fill=False"),
        (1, {"colour": "red"}, "colour= does not apply"),
        (1, {"lw": 1, "linewidth": 2}, "aliases"),
    ],
)
def test_no_argument_is_ignored(rng, columns, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lepski.fit(rng.normal(size=(50, columns))).plot(**options)
    assert not plt.get_fignums()


def test_a_discrete_column_is_drawn_as_probabilities():
    density = laws.poisson().fitted(2000, [0.5])
    rows = density.rvs(2000, random_state=1)
    ax = density.plot(rows)
    np.testing.assert_allclose(artist(ax, "fit").get_data(), density.column_atoms[0])
    assert (artist(ax, "fit").get_linestyle(), ax.get_ylabel()) == ("None", "probability")
    bars = artist(ax, "observed").get_data().values[::2]
    np.testing.assert_allclose(bars, np.bincount(rows.astype(int), minlength=15) / 2000)
    assert not (ax.get_xticks() % 1).any()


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


def test_a_fit_without_rows_refuses_what_needs_them(rng):
    line = lepski.fit(rng.normal(size=(300, 2))).conditional({0: 0.0})
    assert entries(line.plot()) == ["fit"]
    for options in {"data": True}, {"level": 0.9}:
        with pytest.raises(ValueError, match="rows"):
            line.plot(**options)


@pytest.fixture(scope="module")
def frame():
    values = np.random.default_rng(1).normal([0, 10, 20], size=(2000, 3))
    return pd.DataFrame(values, columns=list("abc"))


@pytest.fixture(scope="module")
def fitted(frame):
    return lepski.fit(frame)


def test_corner_of_one_fit(frame, fitted):
    figure = lepski.corner(fitted)
    panels = figure.axes
    assert [round(np.mean(ax.get_xlim()), -1) for ax in panels] == [0, 0, 10, 0, 10, 20]
    assert [ax.get_xlabel() for ax in panels] == ["", "", "", "a", "b", "c"]
    assert [ax.get_ylabel() for ax in panels] == ["", "b", "", "c", "", ""]
    assert enclosed(panels[4], frame[["b", "c"]]) == pytest.approx([0.95, 0.68], abs=0.03)
    assert entries(figure) == ["68%", "95%"]
    assert not figure.findobj(StepPatch)
    assert len(fitted.plot_corner().findobj(StepPatch)) == 3
    with pytest.raises(ValueError, match="plot_corner"):
        fitted.plot()


def test_corner_of_several_fits(frame, fitted):
    other = lepski.fit(frame[["c", "a"]] / [1, 20])
    figure = lepski.corner(
        [fitted, other],
        labels=[r"$\Omega_m$", None, "C"],
        levels=0.5,
        truths={"a": 0.5, "c": 40},
        legend=["one", r"$\Lambda$"],
        limits={"b": (9, None)},
        color=["red", "blue"],
        lw=2,
    )
    figure.draw_without_rendering()
    panels = figure.axes
    assert [len(contours(ax)) for ax in panels] == [0, 1, 0, 2, 1, 0]
    assert enclosed(panels[3], frame[["a", "c"]] / [20, 1])[1] == pytest.approx(0.5, abs=0.03)
    assert [tuple(c.get_edgecolor()[0]) for c in contours(panels[3])] == [
        (1, 0, 0, 1),
        (0, 0, 1, 1),
    ]
    assert [ax.get_xlabel() for ax in panels[3:]] == [r"$\Omega_m$", "b", "C"]
    assert panels[3].xaxis.label.get_parse_math()
    assert entries(figure) == ["one", r"$\Lambda$"]
    truth, *curves = panels[0].lines
    assert [curve.get_ydata().max() for curve in curves] == pytest.approx([1, 1])
    assert (truth.get_xdata()[0], panels[4].lines[0].get_ydata()[0]) == (0.5, 40)
    assert panels[4].get_ylim() == panels[5].get_xlim()
    assert panels[5].get_xlim()[1] > 40
    assert panels[1].get_ylim() == panels[2].get_xlim() == (9, pytest.approx(13.5, abs=1))


def test_corner_columns_bounds_and_scales(rng):
    table = {
        "a": rng.random(2000),
        "b": rng.normal(2e-9, 1e-10, 2000),
        "c": rng.gamma(9, size=2000),
    }
    density = lepski.fit(table, bounds={"a": (0, 1), "c": (0, None)})
    figure = lepski.corner(density, columns=["c", "b", "a"], log="c")
    first, second, third = figure.axes[3:]
    assert (figure.axes[0].get_xscale(), first.get_xlabel()) == ("log", "c")
    assert second.get_xlabel() == "b  (×10⁻⁹)"
    assert "2.0" in [text.get_text() for text in second.get_xticklabels()]
    assert third.get_xlim() == (0, 1)
    reach = contours(second)[0].get_paths()[0].vertices[:, 1]
    assert (reach.min(), reach.max()) == (0, 1)

    figure.draw_without_rendering()
    boxes = [t.get_window_extent() for ax in figure.axes[3:] for t in ax.get_xticklabels()]
    labels = [text for ax in figure.axes for text in (ax.xaxis.label, ax.yaxis.label)]
    for box in (text.get_window_extent() for text in labels if text.get_text()):
        assert min(box.x0, box.y0) > 0
        assert not box.count_overlaps(boxes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["a"]}, "an entry for each of the 3 columns"),
        ({"truths": {"d": 1}}, "no column 'd'"),
        ({"legend": ["one", "two"]}, "name each of the 1 fits"),
        ({"color": ["red", "blue"]}, "one entry for each of the 1 fits"),
        ({"columns": ["a", 0]}, "none twice"),
        ({"limits": {"a": (1, 1)}}, "two different ends"),
        ({"limits": {"b": (-1, 9)}, "log": "b"}, "positive if logarithmic"),
        ({"label": "one"}, "legend= names fits"),
        ({"level": 0.9}, "level= does not apply"),
    ],
)
def test_corner_refuses(fitted, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lepski.corner(fitted, **options)


def test_corner_takes_only_fits_that_match(frame, fitted):
    with pytest.raises(TypeError, match=r"a result of lepski\.fit"):
        lepski.corner(frame)
    with pytest.raises(ValueError, match="equally wide"):
        lepski.corner([fitted, lepski.fit(frame["a"].to_numpy())])


def test_bandwidth(rng):
    data = np.concatenate([rng.normal(size=3000), rng.normal(1, 0.05, 1000)])
    density = lepski.fit(data, rule="pointwise")
    x, local = artist(density.plot_bandwidth(), "local bandwidth").get_data()
    np.testing.assert_allclose(local, density.bandwidth_at(x)[:, 0])
    assert np.interp(1, x, local) < np.interp(-1, x, local)


def test_selection_profiles_have_their_minimum_at_the_choice(rng):
    density = lepski.fit(rng.normal(size=(500, 2)) * [1, 50], rule="global")
    chosen = density.selection.candidates[density.selection.chosen]
    for ax, bandwidth in zip(density.plot_selection(), chosen, strict=True):
        x, criterion = artist(ax, "criterion").get_data()
        assert x[criterion.argmin()] == artist(ax, "chosen").get_xdata()[0] == bandwidth
    with pytest.raises(ValueError, match="ax must hold 2 axes"):
        density.plot_selection(ax=plt.gca())
    with pytest.raises(ValueError, match="compared no candidates"):
        lepski.fit(rng.normal(size=50), bandwidth=1).plot_selection()


def test_noise_check(rng):
    check = lepski.fit(rng.standard_cauchy(1000), lepski.Normal(sd=0.1)).check_noise()
    ax = check.plot()
    assert np.abs(ax.get_xlim()).max() < 40
    np.testing.assert_array_equal(artist(ax, "observed").get_ydata(), check.curves[0].observed)
    assert ax.get_title().startswith("consistent")


@pytest.mark.parametrize("columns", [[AWKWARD], [AWKWARD, AWKWARD + "2"]])
def test_names_stay_text(rng, columns):
    frame = pd.DataFrame(rng.normal(size=(200, len(columns))), columns=columns)
    density = lepski.fit(frame, lepski.Laplace(sd=0.2))
    pictures = density.plot, density.plot_bandwidth, density.plot_selection
    for draw in (*pictures, density.check_noise().plot):
        ax = np.ravel(draw())[0]
        assert AWKWARD in ax.get_xlabel()
        ax.figure.draw_without_rendering()  # As mathematics, the name would not parse.
    density.plot_corner().draw_without_rendering()
    assert AWKWARD in "".join(ElementTree.fromstring(density._repr_html_()).itertext())


@pytest.mark.parametrize(
    ("hidden", "use", "extra"),
    [
        ("matplotlib", "lepski.fit([1.0, 2.5, 3.1, 4.7]).plot()", "plot"),
        ("sklearn", "import lepski.sklearn", "sklearn"),
    ],
)
def test_a_missing_extra_is_named(hidden, use, extra):
    script = f"import sys; sys.modules[{hidden!r}] = None; import lepski; {use}"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in run.stderr.splitlines()[-1]
