"""Pictures of the bandwidth, the selection and the noise check."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num

import lepski
from artists import artist

pytestmark = pytest.mark.usefixtures("close_figures")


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


def test_diagnostics_of_dates_are_drawn_in_days(rng):
    days = rng.normal(0, 100, 1000)
    middle = pd.Timestamp("2021-06-15")
    dates = pd.Series(middle + pd.to_timedelta(days, "D"), name="onset")
    density = lepski.fit(dates, lepski.Normal(sd=pd.Timedelta(days=10)), rule="global")

    ax = density.check_noise().plot()
    heights, edges, _ = artist(ax, "fit plus noise").get_data()
    assert np.median(edges) == pytest.approx(date2num(middle), abs=15)
    assert heights @ np.diff(edges) == pytest.approx(1, abs=0.01)
    assert ax.get_ylabel() == "density per day"
    assert "Jul" in [text.get_text() for text in ax.get_xticklabels()]

    ax = density.plot_selection()
    chosen = density.bandwidth[0] / np.timedelta64(1, "D")
    assert artist(ax, "chosen").get_xdata()[0] == pytest.approx(chosen)
    assert ax.get_xlabel() == "bandwidth along onset (days)"
