"""Corner plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import StepPatch

import lepski
from artists import contours, enclosed, entries

pytestmark = pytest.mark.usefixtures("close_figures")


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


def test_corner_gives_each_fit_its_entry_of_any_sequence(fitted):
    colors = plt.get_cmap("viridis")([0.1, 0.8])
    options = {"columns": ["a", "b"], "levels": 0.5, "ls": (0, (3, 1))}
    panel = lepski.corner([fitted] * 2, c=colors, fill=(True, False), **options).axes[1]
    assert [drawn.filled for drawn in panel.collections] == [True, False, False]
    np.testing.assert_allclose([line.get_edgecolor()[0] for line in contours(panel)], colors)
    panel = lepski.corner([fitted] * 3, color=(1, 0, 0), **options).axes[1]
    assert {tuple(line.get_edgecolor()[0]) for line in contours(panel)} == {(1, 0, 0, 1)}


@pytest.mark.parametrize("ends", [(2700, 6600), (300, 19_000)])
def test_crowded_ticks_are_thinned_before_they_are_slanted(rng, ends):
    figure = lepski.corner(lepski.fit(rng.uniform(*ends, (300, 4)), bounds=ends))
    figure.draw_without_rendering()
    labels = [text for ax in figure.axes[-4:] for text in ax.get_xticklabels()]
    boxes = [text.get_window_extent().padded(2) for text in labels]
    assert len(labels) >= 8
    assert not any(text.get_rotation() for text in labels)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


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
