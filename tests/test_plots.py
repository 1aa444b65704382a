"""What the pictures draw, read back from their artists."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import StepPatch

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


def test_curve_band_and_bars(rng):
    data = rng.normal(size=2000)
    density = lepski.fit(data)
    _, ax = plt.subplots()
    assert density.plot(ax=ax, color="red") is ax

    x, y = artist(ax, "fit").get_data()
    np.testing.assert_allclose(y, density.pdf(x))
    assert artist(ax, "fit").get_color() == "red"
    band = artist(ax, "95% interval").get_paths()[0].vertices
    assert band[:, 1].max() == pytest.approx(density.pdf_interval(x).upper.max())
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


def test_contours_enclose_their_shares(rng):
    data = rng.normal(size=(4000, 2)) * [1, 100]
    lines = [c for c in lepski.fit(data).plot().collections if getattr(c, "filled", None) is False]
    shares = [line.get_paths()[0].contains_points(data).mean() for line in lines]
    assert shares == pytest.approx([0.95, 0.8, 0.5], abs=0.03)


def test_corner(rng):
    density = lepski.fit(pd.DataFrame(rng.normal([0, 10, 20], size=(300, 3)), columns=list("abc")))
    panels = [ax for ax in density.plot_corner().axes if ax.axison]
    assert [round(np.mean(ax.get_xlim()), -1) for ax in panels] == [0, 0, 10, 0, 10, 20]
    assert [ax.get_xlabel() for ax in panels] == ["", "", "", "a", "b", "c"]
    assert [ax.get_ylabel() for ax in panels] == ["", "b", "", "c", "", ""]
    with pytest.raises(ValueError, match="plot_corner"):
        density.plot()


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
