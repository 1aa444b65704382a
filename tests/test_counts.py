"""Frequency tables and histograms, against the rows that they stand for."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import lepski


def table(rows, dimension=1):
    rounded = np.random.default_rng(0).normal(size=(rows, dimension)).round(1) + 0.0
    return np.unique(rounded, axis=0, return_counts=True)


def assert_same(one, other, points):
    np.testing.assert_allclose(one.pdf(points), other.pdf(points), rtol=1e-6, atol=1e-9)


@pytest.mark.filterwarnings("ignore:The printed rule chose")
@pytest.mark.parametrize(
    ("rows", "dimension", "options"),
    [
        (500, 1, {}),
        (500, 1, {"rule": "global", "constants": "theory"}),
        (500, 4, {}),
        (50_000, 1, {}),
        (50_000, 1, {"rule": "plugin"}),
        (50_000, 1, {"noise": lepski.Laplace(sd=0.3)}),
        (50_000, 1, {"bounds": (0, 1.5), "periodic": True}),
        (50_000, 2, {}),
    ],
)
def test_counts_give_the_fit_of_the_repeated_rows(rows, dimension, options):
    values, counts = table(rows, dimension)
    counts[1] = 0
    repeated = lepski.fit(np.repeat(values, counts, axis=0), **options)
    assert_same(lepski.fit(values, counts=counts, **options), repeated, values[::7])


@pytest.mark.parametrize("rows", [500, 50_000])
def test_counts_combine_with_weights_and_error_bars(rows):
    values, counts = table(rows)
    weights, sd = np.exp(values[:, 0] / 3), np.resize([0.1, 0.3], len(values))
    counted = lepski.fit(values, lepski.Normal(sd=sd), weights=weights, counts=counts)
    each, weights, sd = (np.repeat(a, counts, axis=0) for a in (values, weights, sd))
    assert_same(counted, lepski.fit(each, lepski.Normal(sd=sd), weights=weights), values)


def test_counts_go_wherever_weights_do():
    values, counts = table(100_000)
    frame = pd.DataFrame({"x": values[:, 0], "n": counts})
    lazy, gaps = dd.from_pandas(frame, 3), frame.reindex(range(len(frame) + 1)).fillna({"x": 0})
    summary = lepski.Summary(values[:30], counts=counts[:30]).add(values[30:], counts=counts[30:])
    assert summary.rows == 100_000
    for fitted in (
        lepski.fit(summary),
        lepski.fit(gaps, counts="n", nan_policy="omit"),
        lepski.fit(iter([frame[:30], frame[30:]]), counts="n"),
        lepski.fit(iter(np.split(values, [30])), counts=iter(np.split(counts, [30]))),
        lepski.fit(da.from_array(values, 20), counts=counts),
        lepski.fit(lazy.x, counts=lazy.n),
    ):
        assert_same(fitted, lepski.fit(values, counts=counts), values)


@pytest.mark.parametrize(
    ("bad", "message"),
    [(-1, "negative.*row 2"), (0.5, "whole.*row 2"), (np.nan, "NaN in row 2"), (1e17, "limit")],
)
@pytest.mark.parametrize("take", [lepski.fit, lepski.Summary])
def test_bad_counts_are_refused(take, bad, message):
    with pytest.raises(ValueError, match=f"counts.*{message}"):
        take([1.0, 2.0, 4.0], counts=[3, 4, bad])


def test_counts_too_large_to_repeat_are_refused():
    with pytest.raises(ValueError, match="too many to hold"):
        lepski.fit(np.random.default_rng(0).normal(size=(50, 4)), counts=np.full(50, 1e12))


@pytest.mark.parametrize("name", ["weights", "counts"])
def test_a_histogram_keeps_its_narrow_line(name):
    rng = np.random.default_rng(0)
    energy = np.r_[rng.exponential(300, 94_000), rng.normal(662, 3, 6000)]
    counts, edges = np.histogram(energy + rng.normal(0, 15, 100_000), np.arange(-100, 4000, 2.0))
    fitted = lepski.fit(edges[1:] - 1, lepski.Normal(sd=15), bounds=(0, None), **{name: counts})
    assert fitted.probability(620, 700) == pytest.approx(0.087, abs=0.005)


@pytest.mark.parametrize("dimension", [1, 2])
def test_whole_weights_are_counts_only_on_distinct_nodes_of_a_grid(dimension):
    values, counts = table(5000, dimension)
    assert_same(lepski.fit(values, weights=counts), lepski.fit(values, counts=counts), values)
    rng = np.random.default_rng(1)
    irregular = np.round(1e5 * values + rng.uniform(0, 5000, values.shape))
    repeated = np.r_[values[:1], values[:-1]]
    for rows, rule in (irregular, "auto"), (repeated, "auto"), (values, "global"):
        whole, halved = (lepski.fit(rows, weights=w, rule=rule) for w in (counts, counts / 2))
        assert_same(whole, halved, rows)
