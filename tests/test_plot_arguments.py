"""Every argument of a picture is used or refused, and names stay text."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgba

import lepski
from artists import artist, contours, entries

pytestmark = pytest.mark.usefixtures("close_figures")
AWKWARD = r"cost $_^ per $1 \x <b>&"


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
        (1, {"level": (0.5, 0.9)}, "pass levels="),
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


def test_a_fit_without_rows_refuses_what_needs_them(rng):
    line = lepski.fit(rng.normal(size=(300, 2))).conditional({0: 0.0})
    assert entries(line.plot()) == ["fit"]
    for options in {"data": True}, {"level": 0.9}:
        with pytest.raises(ValueError, match="rows"):
            line.plot(**options)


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
