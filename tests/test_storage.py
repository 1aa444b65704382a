"""Saving, loading and pickling: lossless, and safe against damaged files."""

import contextlib
import copy
import json
import os
import pickle
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import laws
import lepski
from lepski._density import _restored
from saved import remake

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def fits():
    rng = np.random.default_rng(0)
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"größe": rng.normal(size=300), "angle": rng.vonmises(3, 2, 300)})
    frame.iloc[0, 0] = np.nan
    named = lepski.fit(
        frame, bounds=[None, (-np.pi, np.pi)], periodic=[False, True], nan_policy="omit"
    )
    control = lepski.NoiseSample(rng.gamma(2, 0.2, 200))
    return remake.fits() | {
        "named": named,
        "marginal": named.marginal("angle"),
        "conditional": named.conditional({"angle": 3.0}),
        "control": lepski.fit(rng.normal(size=200), control, weights=rng.random(200)),
        "kernel": lepski.fit(rng.normal(size=200), rule="global", kernel=lepski.Kernel.gaussian(4)),
    }


@pytest.fixture
def saved(fits, tmp_path):
    path = tmp_path / "fit.lepski"
    fits["atoms"].save(path)
    return path


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        document, numbers = json.loads(archive.read("fit.json")), archive.read("numbers.f64")
    change(document)
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("fit.json", json.dumps(document))
        archive.writestr("numbers.f64", numbers)


def everything(f):
    x = np.full(f.dimension, 0.4)
    found = [repr(f), f.names, f.pdf(x), f.logpdf(x), f.cdf(x), f.rvs(2, 0), f.bandwidth_at(x)]
    if f._rows() is not None:
        found += [f.derivative(x, [1] + [0] * (f.dimension - 1)), f.marginal(0).pdf_interval(0.4)]
    return found


def test_files_and_pickles_are_lossless(fits, tmp_path):
    for f in fits.values():
        f.save(tmp_path / "fit", rows=True)
        for again in (lepski.load(str(tmp_path / "fit")), pickle.loads(pickle.dumps(f))):
            assert_equal(again._state(), f._state())
            assert_equal(everything(again), everything(f))


def law_of(f):
    x = np.full(f.dimension, 0.4)
    found = [f.n, f.names, f.pdf(x), f.logpdf(x), f.cdf(x), f.rvs(2, 0), f.mean(), f.modes()]
    return [
        *found,
        f.region().threshold,
        f.marginal(0).ppf(0.3),
        f.bandwidth_at(x),
        repr(f).splitlines()[0],
    ]


def test_a_file_without_rows_answers_every_query_of_the_law(fits, tmp_path):
    for name in fits.keys() - {"direct"}:
        fits[name].save(tmp_path / "fit")
        assert_equal(law_of(lepski.load(tmp_path / "fit")), law_of(fits[name]))


def test_queries_that_need_the_rows_name_the_cure(saved):
    f = lepski.load(saved)
    for query in f.derivative, f.pdf_interval, f.probability_interval, f.quantile_interval:
        with pytest.raises(ValueError, match="rows=True"):
            query(0.5)
    with pytest.raises(ValueError, match="rows=True"):
        f.check_noise()
    assert f.plot().lines


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_no_row_can_be_read_from_a_file_unless_it_is_asked_for(dimension, tmp_path):
    rows = np.random.default_rng(0).normal(size=(400, dimension))
    f, path = lepski.fit(rows, lepski.Normal(sd=0.1)), tmp_path / "fit"

    def share_in_file(fit, **options):
        fit.save(path, **options)
        content = path.read_bytes()
        return np.mean([value.tobytes() in content for value in rows[:, 0]])

    assert share_in_file(f) == share_in_file(f.marginal(0)) == 0
    assert share_in_file(f, rows=True) == 1


@pytest.mark.parametrize("options", [{"rule": "global"}, {"rule": "pointwise"}, {"bandwidth": 1}])
def test_a_sum_over_the_rows_is_saved_only_on_request(options, tmp_path):
    f = lepski.fit(np.random.default_rng(0).normal(size=(80, 4)), **options)
    for part in f, f.marginal(0), f.conditional({0: 0.0}):
        with pytest.raises(ValueError, match="rows=True"):
            part.save(tmp_path / "fit")
        assert not any(tmp_path.iterdir())
    f.save(tmp_path / "fit", rows=True)
    assert lepski.load(tmp_path / "fit").pdf([0] * 4) == f.pdf([0] * 4)


def test_a_pickle_loads_in_a_new_process(fits):
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).pdf(1.0).hex())"
    run = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(fits["atoms"]),
        capture_output=True,
        check=True,
    )
    assert float.fromhex(run.stdout.decode()) == fits["atoms"].pdf(1.0)


def test_version_1_files_still_load():
    recorded = json.loads((SAVED / "version1.json").read_text())
    assert len(recorded) == 4
    for name, expected in recorded.items():
        f = lepski.load(SAVED / f"version1_{name}.lepski")
        assert_allclose(remake.answers(f), expected, rtol=1e-6)
        assert f.cdf(np.full(f.dimension, np.inf)) == pytest.approx(1)


def test_files_with_transforms_mixtures_and_column_atoms_still_load():
    recorded = json.loads((SAVED / "version1_transformed.json").read_text())
    loaded = {name: lepski.load(SAVED / f"version1_{name}.lepski") for name in ("scales", "forest")}
    # The record of the height on two columns' atoms holds a cubature's error of 7e-4. This value is
    # a Monte Carlo integral of the saved mixtures, good to 5e-5.
    recorded["forest"][2] = 0.31477
    for name, f in loaded.items():
        # A height on atoms is a numerical integral.
        assert_allclose(remake.law_answers(f), recorded[name], rtol=4e-4)
    assert loaded["forest"].discrete == (False, False, False, True)


def test_truncated_and_corrupt_files_are_refused(saved):
    whole = saved.read_bytes()
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for content in (b"", whole[:100], whole[:middle], whole[:-1], flipped, pickle.dumps([1])):
        saved.write_bytes(content)
        with pytest.raises(
            ValueError, match=r"cannot load .*truncated, damaged or not a saved fit"
        ):
            lepski.load(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda doc: doc.update(version=2), "version 2.*upgrade lepski"),
        (lambda doc: doc["options"].update(novelty=1), "a newer lepski"),
        (lambda doc: doc.update(format="other"), "another format"),
        (lambda doc: doc["options"].update(rule=9), "invalid options"),
        (lambda doc: doc["options"].update(bandwidth={"$array": 10**15}), "past the end"),
        (lambda doc: doc["estimate"]["atoms"][0].update(share=0.9), "total mass"),
        (
            lambda doc: doc["estimate"]["density"]["patches"][0]["lattice"].update(shape=[9, 1, 1]),
            "coefficients",
        ),
    ],
)
def test_altered_files_say_what_is_wrong(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=message):
        lepski.load(saved)


def test_compressed_and_oversized_files_are_refused_unread(saved):
    rewrite(saved, lambda _: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed"):
        lepski.load(saved)
    os.truncate(saved, 2**33)
    with pytest.raises(ValueError, match="past the limit"):
        lepski.load(saved)
    saved.unlink()


def test_a_failed_save_leaves_the_old_file(fits, saved, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        fits["plane"].save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_again_keeps_a_private_file_private(fits, saved):
    saved.chmod(0o600)
    fits["plane"].save(saved)
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert lepski.load(saved).dimension == 2


AWKWARD = [0.0, -1.0, 1e-300, 1e-30, 1e30, 1e300, -1e300, np.inf, np.nan]


def places(node):
    """Every (container, key) in a state."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damaged(state, rng):
    state = copy.deepcopy(state)
    spots = list(places(state))
    node, key = spots[rng.integers(len(spots))]
    value = node[key]
    if rng.random() < 0.1:
        del node[key]
    elif isinstance(value, np.ndarray) and value.size and rng.random() < 0.7:
        value[rng.integers(value.size)] = rng.choice(AWKWARD)
    elif isinstance(value, np.ndarray):
        node[key] = np.resize(value, rng.integers(value.size + 3))
    elif isinstance(value, float):
        node[key] = float(rng.choice(AWKWARD))
    elif isinstance(value, list):
        node[key] = value * int(rng.integers(3))
    else:
        node[key] = [0, 1, 2, 3, -1, 2**31 - 1, 2**63, None, "x", {}][rng.integers(10)]
    return state


def use(f):
    """Any query may refuse, but none may crash or hang."""
    x = np.full(f.dimension, 0.4)
    queries = [f.pdf, f.logpdf, f.cdf, f.bandwidth_at, f.pdf_interval, f.probability_interval]
    calls = [lambda query=query: query(x) for query in queries]
    calls += [f.cov, f.rvs, f.median, f.modes, f.check_noise, f.__repr__, f.marginal(0).region]
    calls += [lambda: f.conditional({0: 0.4}).rvs(), lambda: f.derivative(x, [1] * f.dimension)]
    calls += [f.entropy, lambda: f.conditional({0: 0.0}).modes(), lambda: f.logpdf(0 * x)]
    calls += [lambda: f.atom_interval(0)] * (f.dependence is not None)
    for call in calls:
        with contextlib.suppress(ValueError), np.errstate(all="ignore"):
            call()


def test_damaged_states_are_refused_or_harmless(fits):
    """Set LEPSKI_FUZZ to a larger count for a longer run."""
    rng = np.random.default_rng(0)
    handmade = [laws.line().fitted(200, 0.3), laws.poisson().density()]
    handmade += [make().fitted(200, [0.3, 0.3]) for make in (laws.zeros, laws.counts)]
    rows, labels = rng.normal(size=200), np.arange(200) % 3
    handmade += [lepski.fit(rows, lepski.Normal(sd=0.3), clusters=labels, atoms=[0])]
    states = [f._state() for f in [*fits.values(), *handmade]]
    count = int(os.environ.get("LEPSKI_FUZZ", "180"))
    refused = 0
    for trial in range(count):
        try:
            use(_restored(damaged(states[trial % len(states)], rng)))
        except ValueError:
            refused += 1
    assert count / 3 < refused < count
