"""Regression on noisy covariates, on curves whose truth is known."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import lepski

NOISE = lepski.Normal(sd=0.5)
POINTS = np.linspace(-1.5, 1.5, 31)


def sample(curve, rows=3000, seed=0, scatter=0.3):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return x + rng.normal(0, 0.5, rows), rng.normal(curve(x), scatter)


def error(found, curve, points=POINTS):
    return np.sqrt(np.mean((found.predict(points) - curve(points)) ** 2))


def wave(x):
    return np.sin(2 * x)


def test_a_line_gets_the_slope_that_corrects_for_attenuation():
    z, y = sample(lambda x: 1 + 2 * x)
    slope = np.cov(z, y)[0, 1] / (z.var(ddof=1) - 0.25)
    expected = y.mean() + slope * (POINTS - z.mean())
    assert lepski.regress(z, y, NOISE).predict(POINTS) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("curve", [wave, lambda x: np.exp(-(x**2)), lambda x: np.maximum(x, 0)])
def test_the_noise_is_undone(curve):
    z, y = sample(curve, 6000)
    assert error(lepski.regress(z, y, NOISE), curve) < 0.5 * error(lepski.regress(z, y), curve)


def test_exact_covariates_give_an_ordinary_smooth():
    x = np.random.default_rng(0).normal(size=500)
    assert error(lepski.regress(x, wave(x)), wave) < 1e-3


def test_a_yes_or_no_outcome_gets_a_probability():
    rng = np.random.default_rng(0)
    x = rng.normal(size=8000)
    chance = lambda x: special.expit(x**2 - 2)  # noqa: E731
    found = lepski.regress(x + rng.normal(0, 0.5, 8000), rng.random(8000) < chance(x), NOISE)
    assert found.binary
    assert error(found, chance) < 0.025
    lower, upper = found.confidence_interval([-50, 0, 50])
    assert (np.diff([np.zeros(3), lower, upper, np.ones(3)], axis=0) >= 0).all()


def test_outcomes_that_are_separated_stay_finite():
    x = np.random.default_rng(0).normal(size=300)
    assert lepski.regress(x, x > 0).predict([-1, 1]) == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize("rows", [3000, 60_000])
@pytest.mark.parametrize("kind", ["bars", "gamma", "uniform", "replicates", "alpha"])
def test_every_kind_of_noise(kind, rows):
    rng = np.random.default_rng(1)
    x = rng.normal(size=rows)
    y, sd, alpha = rng.normal(x**2, 0.3), rng.uniform(0, 1, rows), 1.0
    if kind == "bars":
        z, noise = rng.normal(x, sd), lepski.Normal(sd=sd)
    elif kind == "gamma":
        z, noise = x + rng.gamma(2, 0.4, rows), stats.gamma(2, scale=0.4)
    elif kind == "uniform":
        z, noise = x + rng.uniform(-1, 1, rows), lepski.Uniform(half_width=1)
    elif kind == "replicates":
        table = x[:, None] + rng.normal(0, 0.7, (rows, 3))
        table[sd < 0.5, 1:] = np.nan
        z, noise = lepski.replicates(table)
    else:
        z, noise, alpha = rng.normal(x, sd < 0.3), lepski.Normal(sd=1), 0.3
    assert error(lepski.regress(z, y, noise, alpha=alpha), np.square) < 5 / rows**0.5


@pytest.mark.parametrize("curve", [lambda x: x, np.tanh])
def test_the_band_covers_where_the_scatter_is_wide_and_is_narrow_elsewhere(curve):
    covered, widths = [], []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=600)
        y = rng.normal(curve(x), 0.4 * np.exp(0.7 * x))
        lower, upper = lepski.regress(rng.normal(x, 0.5), y, NOISE).confidence_interval(POINTS)
        covered.append((lower <= curve(POINTS)) & (curve(POINTS) <= upper))
        widths.append(upper - lower)
    assert np.mean(covered) > 0.88
    left, right = np.mean(widths, axis=0)[[5, -1]]
    assert left < 0.7 * right < 0.7


def test_units_and_the_order_of_rows_change_nothing():
    z, y = sample(wave, 800)
    found = lepski.regress(z, y, NOISE)
    moved = lepski.regress(1e9 + 1e4 * z[::-1], 1e-20 * y[::-1], lepski.Normal(sd=5e3))
    assert 1e20 * moved.predict(1e9 + 1e4 * POINTS) == pytest.approx(
        found.predict(POINTS), abs=2e-3
    )


def test_a_long_tail_and_a_wild_row():
    rng = np.random.default_rng(0)
    x = np.append(rng.lognormal(size=3000), 1e4)
    found = lepski.regress(rng.normal(x, 0.2), rng.normal(np.log1p(x), 0.2), lepski.Normal(sd=0.2))
    assert error(found, np.log1p, np.geomspace(0.3, 8, 30)) < 0.04


def test_a_noisy_confounder_is_adjusted_for():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    dose = 0.8 * x + rng.normal(0, 0.6, 2000)
    table = pd.DataFrame({"x": rng.normal(x, 0.5), "dose": dose, "y": rng.normal(x, 0.3)})
    points = {"dose": np.array([-0.5, 0.5]), "x": 0.0}
    assert np.diff(lepski.regress(table, "y").predict(points)) > 0.25
    found = lepski.regress(table, "y", {"x": NOISE})
    assert np.diff(found.predict(points)) == pytest.approx(0, abs=0.08)
    ax = found.plot()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("true x", "true dose")
    plt.close("all")


def test_each_group_is_drawn_as_a_curve():
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=600), rng.integers(2, size=600)
    ax = lepski.regress({"arm": group, "x": x}, rng.normal(x * group, 0.1)).plot()
    assert [line.get_label() for line in ax.lines] == ["0", "1"]
    for slope, line in enumerate(ax.lines):
        assert line.get_ydata() == pytest.approx(slope * line.get_xdata(), abs=0.1)
    plt.close("all")


def test_two_noisy_covariates_that_interact():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 2))
    found = lepski.regress(rng.normal(x, 0.5), rng.normal(x.prod(axis=1), 0.3), NOISE)
    assert found.predict([[1, 1], [1, -1], [0, 1]]) == pytest.approx([1, -1, 0], abs=0.15)


def test_gaps_are_omitted_and_outcomes_follow_the_index():
    z, y = sample(wave, 800)
    whole = lepski.regress(z[2:], y[2:], NOISE)
    sd = np.full(800, 0.5)
    z[0], sd[1] = np.inf, np.nan
    found = lepski.regress(
        pd.Series(z), pd.Series(y)[::-1], lepski.Normal(sd=sd), nan_policy="omit"
    )
    assert found.predict(POINTS) == pytest.approx(whole.predict(POINTS), abs=0.01)


def test_a_curve_is_drawn_and_pickled():
    z, y = sample(wave, 500)
    found = lepski.regress(pd.Series(z, name="$a$ in $"), pd.Series(y, name="cost"), NOISE)
    again = pickle.loads(pickle.dumps(found))
    assert np.array_equal(again.confidence_interval(POINTS), found.confidence_interval(POINTS))
    assert np.isnan(found.predict(np.nan))
    assert repr(found) == "<Curve of the mean of cost given the true $a$ in $>"
    ax = found.plot(color="k")
    ax.figure.canvas.draw()
    x, heights = ax.lines[0].get_data()
    assert heights == pytest.approx(found.predict(x))
    assert (len(ax.collections), len(found.plot(level=None).collections)) == (1, 0)
    plt.close("all")


Z = np.random.default_rng(0).normal(size=50)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (np.zeros((50, 3)), Z, {}, "one or two covariates; got 3"),
        (Z, Z[1:], {}, r"y must have shape \(50,\)"),
        (Z, 1e-200 * Z, {}, "y spans only"),
        (Z, np.ones(50), {}, "y is 1 in every row"),
        (Z, np.where(Z[7] == Z, np.nan, Z), {}, "y is not finite in row 7"),
        (np.where(Z[7] == Z, np.nan, Z), Z, {}, "NaN in row 7"),
        (Z, np.where(np.arange(50) < 5, Z, np.nan), {"nan_policy": "omit"}, "at least 10 rows"),
        ({"a": Z}, "b", {}, "y='b' is not a column"),
        (Z, Z, {"noise": lepski.Normal(sd=30)}, "noise is too large"),
    ],
)
def test_bad_input_names_its_cause(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        lepski.regress(x, y, **options)
