"""Pictures on logarithmic and date axes, and on axes that several fits share."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from astropy import units
from matplotlib.dates import date2num
from matplotlib.patches import StepPatch

import lepski
from artists import artist, contours, enclosed, entries

pytestmark = pytest.mark.usefixtures("close_figures")


@pytest.mark.parametrize("scale", ["log", "symlog", "asinh"])
def test_area_is_mass_on_any_scale(rng, scale):
    _, ax = plt.subplots()
    ax.set_xscale(scale)
    lepski.fit(rng.lognormal(3, 1, 5000), bounds=(0, None)).plot(ax=ax)
    page = ax.xaxis.get_transform().transform
    x, y = artist(ax, "fit").get_data()
    heights, edges, _ = artist(ax, "rows").get_data()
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
