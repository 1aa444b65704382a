"""Tables of every library give one fit, and labels, masks and units always count."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from astropy import units as u
from astropy.table import MaskedColumn, QTable, Table
from numpy.testing import assert_allclose

import lepski
from lepski import NoiseSample, Normal, fit

RNG = np.random.default_rng(0)
COLUMNS = {"a": RNG.random(400), "b": RNG.normal(0, 5, 400), "w": RNG.integers(1, 4, 400)}
WEIGHTED = pd.DataFrame(COLUMNS)
FRAME, POINTS = WEIGHTED[["a", "b"]], WEIGHTED[["a", "b"]].to_numpy()
TABLES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas on Arrow": lambda c: pd.DataFrame(c).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "Arrow": pa.table,
    "Arrow batch": pa.record_batch,
    "astropy": Table,
    "records": lambda c: pd.DataFrame(c).to_records(index=False),
    "Dask": lambda c: dd.from_pandas(pd.DataFrame(c), npartitions=3),
}


def assert_same(first, second, points=POINTS[:9]):
    assert_allclose(first.pdf(points), second.pdf(points), rtol=1e-6)


def quick(*arguments, **options):
    return fit(*arguments, **{"bandwidth": [0.2, 2]} | options)


@pytest.mark.parametrize("kind", TABLES)
def test_every_table_is_fitted_and_asked_about_by_name(kind):
    table = TABLES[kind]
    right = quick(POINTS, weights=COLUMNS["w"], bounds=[(0, 1), None])
    f = quick(table(COLUMNS), weights="w", bounds={"a": (0, 1)})
    assert f.names == ("a", "b")
    assert_same(f, right)
    other = table({"note": np.array(["x"] * 400), "b": COLUMNS["b"], "a": COLUMNS["a"]})
    assert_allclose(f.pdf(other), right.pdf(POINTS), rtol=1e-6)
    with pytest.raises(TypeError, match="column 'note'"):
        fit(other)
    with pytest.raises(ValueError, match=r"weights='v' is not a column.*'a', 'b', 'w'"):
        fit(table(COLUMNS), weights="v")


def test_weights_by_name_in_chunks_summaries_and_series():
    right = quick(FRAME, weights=WEIGHTED.w)
    assert_same(quick(iter([WEIGHTED[:99], WEIGHTED[99:]]), weights="w"), right)
    assert_same(quick(lepski.Summary(WEIGHTED, weights="w")), right)
    assert_same(
        lepski.fit_series(WEIGHTED, {"b": (-30, 30), "a": (0, 1)}, weights="w"),
        lepski.fit_series(POINTS, [(0, 1), (-30, 30)], weights=COLUMNS["w"]),
    )


def test_options_by_name():
    right = quick(POINTS, bounds=[(0, 1), None], periodic=[True, False])
    named = {"bounds": {"a": (0, 1)}, "periodic": {"a": True}}
    assert_same(fit(FRAME, bandwidth={"b": 2, "a": 0.2}, **named), right)
    assert_same(fit(FRAME, bandwidth=pd.Series({"b": 2, "a": 0.2}), **named), right)
    assert_same(fit(FRAME, candidates={"b": [2], "a": [0.2]}, **named), right)
    for bounds in FRAME[["b", "a"]].agg(["min", "max"]), pd.Series({"b": None, "a": (0, 1)}):
        assert quick(FRAME, bounds=bounds).bounds[0] == pytest.approx((0, 1), abs=0.01)
    assert_same(quick(POINTS, bounds={0: (0, 1)}, periodic={0: True}), right)
    assert np.isinf(fit(RNG.normal(size=(50, 3)), bounds=[None] * 3).bounds).all()
    with pytest.raises(ValueError, match="no column 'c'"):
        fit(FRAME, bounds={"c": (0, 1)})
    with pytest.raises(ValueError, match="no column names"):
        fit(POINTS, bounds={"a": (0, 1)})


def test_shared_noise_is_matched_by_name():
    control = pd.DataFrame(RNG.normal(size=(2000, 3)) * [2, 0.05, 1], columns=["b", "a", "c"])
    sd, cov = control.std(), control.cov()
    for noise, plain in [
        (Normal(sd=sd), Normal(sd=[sd.a, sd.b])),
        (Normal(sd=sd[["b", "a"]]), Normal(sd=[sd.a, sd.b])),
        (Normal(sd={"b": 2, "a": 0.1}, mean={"b": 1, "a": 0}), Normal(sd=[0.1, 2], mean=[0, 1])),
        (Normal(cov=cov), Normal(cov=cov.loc[["a", "b"], ["a", "b"]].to_numpy())),
        (Normal(cov=cov.iloc[::-1]), Normal(cov=cov.loc[["a", "b"], ["a", "b"]].to_numpy())),
        ({"b": lepski.Laplace(sd=2)}, [None, lepski.Laplace(sd=2)]),
    ]:
        assert_same(quick(FRAME, noise), quick(POINTS, plain))
    assert_allclose(
        quick(FRAME, NoiseSample(control[["b", "a"]])).pdf(POINTS[:9]),
        quick(POINTS, NoiseSample(control[["a", "b"]].to_numpy())).pdf(POINTS[:9]),
        rtol=1e-3,
    )
    for noise in NoiseSample(control[["b", "c"]]), Normal(sd=sd[["b", "c"]]), Normal(sd={"b": 1}):
        with pytest.raises(ValueError, match=r"lacks the columns \['a'\]"):
            fit(FRAME, noise)


@pytest.mark.parametrize("label", ["{}", "{}_err", "e_{}"])
def test_error_bars_are_matched_by_name_and_by_index(label):
    bars = pd.DataFrame(RNG.random((400, 2)) * [0.1, 2], columns=["a", "b"])
    right = quick(POINTS, Normal(sd=bars.to_numpy()))
    assert_same(quick(FRAME, Normal(sd=bars.iloc[::-1, ::-1].rename(columns=label.format))), right)
    assert_same(quick(FRAME, Normal(sd=bars.set_axis(["x", "y"], axis=1))), right)
    assert_same(quick(FRAME, [Normal(sd=bars.a[::-1]), Normal(sd=bars.b)]), right)


def test_a_series_on_another_index_is_aligned_or_refused():
    right = quick(FRAME[:300], weights=COLUMNS["w"][:300])
    assert_same(quick(FRAME[:300], weights=WEIGHTED.w.sort_values()), right)
    assert_same(quick({"a": FRAME.a[:300], "b": FRAME.b[::-1]}, weights=WEIGHTED.w), right)
    with pytest.raises(ValueError, match=r"index of weights .* lacks the label 0"):
        fit(FRAME, weights=WEIGHTED.w.set_axis(range(1, 401)))
    with pytest.raises(ValueError, match=r"index of sd .* repeats labels"):
        fit(FRAME.b, Normal(sd=FRAME.a.set_axis([0] * 400)))
    repeated = WEIGHTED[:300].set_axis([0] * 300)
    assert_same(quick(repeated[["a", "b"]], weights=repeated.w), right)


def test_weights_follow_the_subjects_of_replicates():
    table = pd.DataFrame(POINTS[:, 1:] + RNG.normal(size=(400, 2)))
    means, noise = lepski.replicates(table)
    fits = [fit(means, noise, weights=w, bandwidth=2) for w in (WEIGHTED.w[::-1], COLUMNS["w"])]
    assert_same(*fits, POINTS[:9, 1])


def test_dask_weights_stay_on_their_rows(tmp_path):
    x = RNG.normal(size=6000)
    frame = pd.DataFrame({"x": x, "w": np.exp(x), "key": RNG.integers(0, 99, 6000)})
    left = dd.from_pandas(frame, npartitions=6)
    left.to_parquet(tmp_path)
    keys = dd.from_pandas(pd.DataFrame({"key": np.arange(99)}), npartitions=4)
    right = fit(x, weights=np.exp(x), bandwidth=0.4)
    for table in left.merge(keys, on="key"), left.shuffle("key"), dd.read_parquet(tmp_path):
        f = fit(table.x, weights=table.w, bandwidth=0.4)
        assert f.names == ("x",)
        assert_same(f, right, x[:9])
    for weights in left.w.repartition(npartitions=2), frame.w, left.w.to_dask_array():
        assert_same(fit(left.x, weights=weights, bandwidth=0.4), right, x[:9])


def test_rows_to_plot_are_matched_by_name():
    f = quick(FRAME)
    dots = [f.plot(rows).collections[0].get_offsets() for rows in (FRAME[["b", "a"]], POINTS)]
    np.testing.assert_array_equal(*dots)


X, GAPS = COLUMNS["b"], COLUMNS["a"] < 0.2
HIDDEN = MaskedColumn(np.where(GAPS, -99, X), mask=GAPS, unit="mas")


@pytest.mark.parametrize(
    "data",
    [
        HIDDEN,
        Table({"p": HIDDEN}),
        QTable({"p": HIDDEN}),
        QTable({"p": HIDDEN})["p"],
        Table({"p": HIDDEN}).as_array(),
        list(np.ma.masked_array(X, GAPS)),
        list(np.ma.masked_array(X, GAPS)[:, None]),
        pa.array(X, mask=GAPS),
        pa.table({"p": pa.array(X, mask=GAPS)}),
        pl.Series(pa.array(X, mask=GAPS)),
        pd.Series(pd.arrays.FloatingArray(X, GAPS), name=3),
    ],
    ids=lambda data: type(data).__name__,
)
def test_masked_and_null_cells_are_missing(data):
    f = fit(data, nan_policy="omit", bandwidth=2)
    assert f.omitted == GAPS.sum()
    assert_same(f, fit(X[~GAPS], bandwidth=2), X[:9])
    assert (np.isnan(f.pdf(data)) == GAPS).all()
    with pytest.raises(ValueError, match=f"row {GAPS.argmax()}"):
        fit(data)


def test_units_are_converted_to_the_datas(tmp_path):
    table = QTable({"a": COLUMNS["a"] * u.km, "b": X * u.mas})
    second = {"b": Normal(cov=1e-6 * u.arcsec**2) + 1e3 * u.uas}
    f = fit(
        table,
        Normal(sd=[50 * u.m, 0.002 * u.arcsec]) + second,
        bounds={"a": (0, 1000 * u.m)},
        bandwidth=[200 * u.m, 2],
    )
    right = quick(POINTS, Normal(sd=[0.05, 5**0.5], mean=[0, 1]), bounds=[(0, 1), None])
    assert_same(f, right)
    f.save(tmp_path / "fit")
    f = lepski.load(tmp_path / "fit")
    assert f.units == ("km", "mas")
    for point in {"a": 500 * u.m, "b": 0.001 * u.arcsec}, [500 * u.m, 1]:
        assert f.pdf(point) == pytest.approx(right.pdf([0.5, 1]))
    assert f.marginal("a").cdf([100, 700] * u.m) == pytest.approx(right.marginal(0).cdf([0.1, 0.7]))
    assert f.conditional({"a": 500 * u.m}).mean() == pytest.approx(
        right.conditional({0: 0.5}).mean()
    )


def test_imperial_units_are_converted(rng):
    speeds = rng.normal(10, 2, 200) * u.imperial.mi / u.h
    density = fit(speeds, Normal(cov=[[0.04]] * (u.imperial.ft / u.s) ** 2))
    assert density.cdf(4.4704 * u.m / u.s) == pytest.approx(density.cdf(10))


def test_controls_and_chunks_are_converted():
    control = RNG.normal(size=500)
    right = fit(X, NoiseSample(control), bandwidth=2)
    chunks = iter([X[:99] * u.m, 100 * X[99:] * u.cm])
    assert_same(fit(chunks, NoiseSample(control / 1000 * u.km), bandwidth=2), right, X[:9])
    with pytest.raises(ValueError, match="in m cannot take in one of numbers in cm"):
        lepski.Summary(X * u.m) + lepski.Summary(X * u.cm)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X * u.mas, {"noise": Normal(sd=1 * u.kg)}, "sd must hold numbers in mas; got .* kg"),
        (X, {"noise": Normal(sd=1 * u.kg)}, "plain numbers; got numbers in kg"),
        (X * u.mas, {"bounds": (None, 99 * u.s)}, "a bound must hold numbers in mas"),
        (X * u.ABmag, {"noise": Normal(sd=1 * u.Jy)}, "got numbers in Jy"),
    ],
)
def test_units_that_do_not_match_are_named(data, options, message):
    with pytest.raises(TypeError, match=message):
        fit(data, **options)
