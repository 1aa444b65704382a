"""lepski shares a process with threads, forks and other libraries. Each case gets its own."""

import os
import subprocess
import sys
import textwrap

import pytest

import lepski

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it uses libgomp or /proc")


def run(code):
    head = "import numpy as np, lepski\nx = np.random.default_rng(0).normal(size=200_000)\n"
    command = [sys.executable, "-c", head + textwrap.dedent(code)]
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "work", ["lepski.fit(x[:2000])", "lepski.fit(np.broadcast_to(x[:2], (10**12, 2)))"]
)
def test_the_interpreter_exits_with_a_daemon_thread_inside(work):
    run(f"""
        import threading, time
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        def loop():
            while True:
                {work}
        threading.Thread(target=loop, daemon=True).start()
        time.sleep(0.1)
        np.slow_exit = SlowExit()
    """)


@linux_only
def test_a_fork_after_another_library_used_openmp():
    run("""
        import ctypes, multiprocessing
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
        child = multiprocessing.get_context("fork").Process(target=lepski.fit, args=[x.repeat(5)])
        child.start()
        child.join(60)
        code = child.exitcode
        child.kill()
        assert code == 0
    """)


def test_every_pickle_protocol():
    run("""
        import pickle
        rows = x[:99]
        inputs = lepski.Summary(rows), lepski.NoiseSample(rows / 9), lepski.Kernel.flat_top()
        def fit(summary, noise, kernel):
            return lepski.fit(summary, noise, kernel=kernel, bandwidth=0.5)
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            again, fitted = pickle.loads(pickle.dumps((inputs, fit(*inputs)), protocol))
            assert fit(*again).pdf(0) == fitted.pdf(0)
    """)


@linux_only
def test_one_thread_means_one():
    run("""
        import os, pickle
        from scipy import stats
        before = os.listdir("/proc/self/task")
        sd, table = 0.1 + 0.05 * abs(x[::-1]), np.c_[x, x + x[::-1] / 9]
        for noise in (
            *(lepski.Normal(sd=sd), lepski.Normal(cov=sd[:, None, None] ** 2)),
            *(stats.t(5, scale=0.2), stats.poisson(0.1), lepski.NoiseSample(x / 9)),
        ):
            lepski.fit(x, noise, threads=1)
        f = lepski.fit(*lepski.replicates(table), threads=1)
        pickle.loads(pickle.dumps(f)).pdf_interval(x[:999])
        lepski.fit(iter([table, table]), threads=1).logpdf(table)
        assert os.listdir("/proc/self/task") == before
    """)


def test_a_build_without_openmp_says_so(monkeypatch):
    monkeypatch.setattr(lepski._core, "has_threads", lambda: False)
    rows = [0.1, 0.5, 0.6, 1.3, 2.0]
    lepski.Summary(rows)
    lepski.Summary(rows, threads=1)
    with pytest.warns(lepski.LepskiWarning, match="threads=2 has no effect.*without OpenMP"):
        lepski.Summary(rows, threads=2)
