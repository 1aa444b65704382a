"""The reduction of rows to weighted points, against the rows themselves; and data in chunks."""

import _thread
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import stats

import lepski
from lepski._inputs import chunks as _chunks

GRID = np.linspace(-3, 3, 61)
SHAPES = {
    "normal": lambda x, rng: x,
    "cauchy": lambda x, rng: x / rng.normal(size=x.shape),
    "lognormal": lambda x, rng: np.exp(x),
    "far cluster": lambda x, rng: x + 1e6 * (rng.random((len(x), 1)) < 0.02),
    "spike": lambda x, rng: x * np.where(rng.random((len(x), 1)) < 0.3, 1e-4, 1),
}


def chunks(data, count):
    return iter(np.array_split(data, count))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_a_large_fit_matches_direct_sums(shape, dimension):
    rng = np.random.default_rng(0)
    data = SHAPES[shape](rng.normal(size=(150_000, dimension)), rng)
    points = rng.uniform(0, 1.5, (4, dimension))
    squares = ((data - points[:, None]) ** 2).sum(axis=2)
    expected = np.exp(-2 * squares).mean(axis=1) / (0.5 * np.pi) ** (dimension / 2)
    fitted = lepski.fit(data, bandwidth=0.5, kernel="gaussian")
    np.testing.assert_allclose(fitted.pdf(points), expected, rtol=0.002 * dimension**2)


@pytest.mark.parametrize("rule", ["auto", "global", "pointwise"])
@pytest.mark.parametrize("law", [stats.uniform(), stats.lognorm(1)], ids=["uniform", "lognormal"])
@pytest.mark.parametrize("pieces", [None, 20])
def test_no_rule_mistakes_the_cells_for_signal(rule, law, pieces):
    data = law.rvs(2_000_000, random_state=np.random.default_rng(0))
    fitted = lepski.fit(chunks(data, pieces) if pieces else data, rule=rule)
    grid = law.ppf(np.linspace(0.05, 0.95, 777))
    assert np.sqrt(np.mean((fitted.pdf(grid) / law.pdf(grid) - 1) ** 2)) < 0.03


@pytest.mark.parametrize("dimension", [1, 2])
def test_a_cluster_too_small_for_the_probe_keeps_its_shape(dimension):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(1_000_000, dimension))
    data[:400] = 1e4 + 0.01 * data[:400]
    peak = 4e-4 * stats.norm(0, 0.01).pdf(0) ** dimension
    assert lepski.fit(data).pdf(np.full((1, dimension), 1e4)) == pytest.approx(peak, rel=0.3)


@pytest.mark.parametrize("law", [stats.lognorm(0.5), stats.t(3)], ids=["lognormal", "t"])
@pytest.mark.parametrize("pieces", [None, 7])
def test_the_cells_along_a_ridge_are_not_taken_for_structure(law, pieces):
    rng = np.random.default_rng(0)
    along, across = law.rvs(400_000, random_state=rng), rng.normal(0, 0.05, 400_000)
    data = np.c_[along, 2 * along + across]
    fitted = lepski.fit(chunks(data, pieces) if pieces else data).pdf(data[:1000])
    expected = law.pdf(along[:1000]) * stats.norm.pdf(across[:1000], 0, 0.05)
    assert abs(fitted - expected).mean() < 0.03 * expected.mean()


def test_a_thin_ridge_keeps_its_thickness():
    along, across = np.random.default_rng(0).normal(size=(2, 300_000))
    fitted = lepski.fit(np.c_[along, 2 * along + 1e-4 * across])
    expected = stats.norm.pdf(0.5) * stats.norm.pdf([0, 1]) * 1e4
    np.testing.assert_allclose(fitted.pdf([[0.5, 1], [0.5, 1.0001]]), expected, rtol=0.03)


@pytest.mark.parametrize("dimension", [1, 2])
def test_a_large_fit_does_not_depend_on_order_units_or_threads(dimension):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(300_000, dimension))
    points = data[:30]
    expected = lepski.fit(data, rule="global", threads=1).pdf(points)
    moved = lepski.fit(1e-9 * rng.permutation(data) + 5e-9, rule="global", threads=3)
    np.testing.assert_allclose(moved.pdf(1e-9 * points + 5e-9) * 1e-9**dimension, expected, 1e-6)


@pytest.mark.parametrize("shape", ["normal", "cauchy"])
@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.parametrize("ordered", [False, True])
def test_chunks_give_the_fit_of_the_whole(shape, dimension, ordered):
    rng = np.random.default_rng(0)
    data = SHAPES[shape](rng.normal(size=(600_000, dimension)), rng)
    points = np.tile(GRID[:, None], dimension) / 2
    whole = lepski.fit(data, bandwidth=0.3).pdf(points)
    if ordered:
        data = data[np.argsort(data[:, 0])]
    for count in (2, 100):
        pieced = lepski.fit(chunks(data, count), bandwidth=0.3).pdf(points)
        np.testing.assert_allclose(pieced, whole, atol=[2e-4, 3e-3][dimension - 1] * whole.max())


def test_summaries_merge_pickle_and_stay_small():
    rng = np.random.default_rng(0)
    data, weights = rng.normal(size=400_000), rng.random(400_000)
    halves = [lepski.Summary(data[k::2], weights=weights[k::2]) for k in (0, 1)]
    stored = pickle.dumps(halves[0] + halves[1])
    assert (halves[0].rows, pickle.loads(stored).rows) == (200_000, 400_000)
    assert len(stored) < 1e6
    noise = lepski.Laplace(sd=0.3)
    whole = lepski.fit(data, noise, weights=weights)
    np.testing.assert_allclose(
        lepski.fit(pickle.loads(stored), noise).pdf(GRID), whole.pdf(GRID), atol=2e-4
    )


def test_each_columns_own_summary_survives_pickles_and_saved_fits(tmp_path):
    data = np.random.default_rng(0).normal(size=(300_000, 2))
    data[:, 1] = np.round(300 * data[:, 1])
    summary = pickle.loads(pickle.dumps(lepski.Summary(data)))
    values, counts = np.unique(data[:, 1], return_counts=True)
    np.testing.assert_array_equal(summary._rows.state()[-1][2:4], [values, counts])
    fitted = lepski.fit(summary)
    fitted.save(tmp_path / "fit.lepski", rows=True)
    np.testing.assert_array_equal(
        lepski.load(tmp_path / "fit.lepski").marginal(0).derivative(GRID),
        fitted.marginal(0).derivative(GRID),
    )


def test_printed_constants_refuse_a_summary_whose_ties_are_merged():
    summary = lepski.Summary(np.random.default_rng(0).integers(0, 50, 100_000))
    with pytest.raises(ValueError, match="needs the rows themselves"):
        lepski.fit(summary, rule="global", constants="theory")


def test_a_small_summary_is_exactly_its_rows():
    data = np.random.default_rng(0).normal(size=(600, 5))
    summary = lepski.Summary(data[:100]).add(data[:0]).add(data[100:])
    np.testing.assert_array_equal(lepski.fit(summary).pdf(data), lepski.fit(data).pdf(data))


def test_counts_pass_two_to_the_forty():
    summary = lepski.Summary(np.random.default_rng(0).normal(size=2**20))
    expected = lepski.fit(summary, bandwidth=0.3).pdf(GRID)
    for _ in range(21):
        summary.merge(summary)
    assert summary.rows == 2**41
    np.testing.assert_allclose(lepski.fit(summary, bandwidth=0.3).pdf(GRID), expected, atol=1e-5)


def test_a_bad_chunk_is_named_and_changes_nothing():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    summary, broken = lepski.Summary(frame), frame.mask(frame == frame.iloc[9, 1])
    for chunk, message in [
        (broken, "row 9, column 'b'"),
        (frame[["b", "a"]], "earlier chunks had"),
        (np.ones(5), "earlier ones had 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            summary.add(chunk)
    assert summary.rows == 50
    with pytest.raises(ValueError, match=r"chunk 1, after 50 rows.*row 9"):
        lepski.fit(iter([frame, broken]))
    fitted = lepski.fit(iter([frame, broken]), nan_policy="omit")
    assert (fitted.omitted, fitted.names) == (1, ("a", "b"))
    with pytest.raises(ValueError, match="empty"):
        lepski.fit(iter([]))
    with pytest.raises(ValueError, match="rows in memory"):
        lepski.fit(summary, lepski.Normal(sd=np.ones((50, 2))))


def test_threads_may_share_a_summary():
    summary, data = lepski.Summary(), np.random.default_rng(0).normal(size=30_000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(summary.add, [data] * 40))
    assert summary.rows == 1_200_000


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i4"])
def test_memory_mapped_arrays(dtype, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(_chunks, "_CHUNK_VALUES", 30_000)
    data = np.round(1e6 * np.random.default_rng(0).normal(size=100_000))
    np.save(tmp_path / "rows.npy", data.astype(dtype))
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    expected = lepski.fit(data, bandwidth=3e5).pdf(1e6 * GRID)
    for progress in (False, True):
        fitted = lepski.fit(mapped, bandwidth=3e5, progress=progress)
        np.testing.assert_allclose(fitted.pdf(1e6 * GRID), expected, atol=1e-4 * expected.max())
        assert ("100%" in capsys.readouterr().err) == progress


def test_ctrl_c_stops_a_long_pass(request):
    # A background job starts with Ctrl-C ignored, and the pass would then never end.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    endless = np.broadcast_to(np.arange(2.0), (10**13, 2))
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        lepski.fit(endless)


def test_dask_arrays_and_frames_are_reduced_on_the_workers(monkeypatch):
    rng = np.random.default_rng(0)
    data, weights = rng.normal(size=(60_000, 2)), rng.random(60_000)
    expected = lepski.fit(data, weights=weights, bandwidth=0.5).pdf(data[:30])
    frame = dd.from_pandas(pd.DataFrame({"a": data[:, 0], "b": data[:, 1], "w": weights}), 11)
    monkeypatch.delattr(lepski.Summary, "add")  # So this process cannot be the one that reads rows.
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(
            n_workers=1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
        ) as cluster,
        Client(cluster),
    ):
        array = lepski.fit(da.from_array(data, (7000, 1)), weights=weights, bandwidth=0.5)
        table = lepski.fit(frame[["a", "b"]], weights=frame["w"], bandwidth=0.5)
    assert table.names == ("a", "b")
    for fitted in (array, table):
        np.testing.assert_allclose(fitted.pdf(data[:30]), expected, atol=2e-4)


def test_dask_on_the_local_scheduler_names_a_bad_partition():
    data = np.random.default_rng(0).normal(size=1000)
    data[777] = np.nan
    with pytest.raises(ValueError, match=r"partition 7.*row 77"):
        lepski.fit(da.from_array(data, 100))
    assert lepski.fit(da.from_array(data, 100), nan_policy="omit", progress=True).omitted == 1


@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.parametrize("pieces", [None, 3, 50])
def test_a_spike_too_light_for_the_probe_keeps_its_height(dimension, pieces):
    data = np.random.default_rng(0).normal(size=(1_000_000, dimension))
    data[::300] = 0.5 + 1e-3 * data[::300]
    expected = stats.norm.pdf(data, 0.5, 1e-3).prod(axis=1).mean()
    fitted = lepski.fit(chunks(data, pieces) if pieces else data, bandwidth=1e-3, kernel="gaussian")
    assert fitted.pdf(np.full((1, dimension), 0.5)) == pytest.approx(expected, rel=0.02)


def test_hundreds_of_narrow_peaks_keep_their_mass_in_sorted_chunks():
    rng, centres = np.random.default_rng(0), np.arange(200)
    data = np.sort(rng.choice(centres, 300_000) + rng.normal(0, 0.02, 300_000))
    fitted = lepski.fit(chunks(data, 20), bandwidth=0.01, kernel="gaussian")
    expected = 2 * stats.norm.cdf(0.02, 0, np.hypot(0.02, 0.01)) - 1
    held = fitted.probability(centres - 0.02, centres + 0.02).sum()
    assert held == pytest.approx(expected, abs=0.003)


def test_hundreds_of_tight_clusters_keep_their_heights():
    rng = np.random.default_rng(0)
    centres = rng.random((300, 2))
    data = np.tile(centres, (2000, 1)) + 1e-3 * rng.normal(size=(600_000, 2))
    heights = lepski.fit(data, rule="global").pdf(centres)
    assert np.median(heights) == pytest.approx(stats.norm(0, 1e-3).pdf(0) ** 2 / 300, rel=0.1)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_marginal_of_a_thin_ridge_shows_no_cells(axis):
    along, across = np.random.default_rng(0).normal(size=(2, 300_000))
    marginal = lepski.fit(np.c_[along, along + 1e-3 * across]).marginal(axis)
    np.testing.assert_allclose(marginal.derivative(GRID), -GRID * stats.norm.pdf(GRID), atol=0.01)
