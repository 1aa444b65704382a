"""Awkward inputs across every engine. Those that `fit` refuses are in test_inputs.py."""

import multiprocessing
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import lepski

ENGINES = {
    "default": ("auto", 1),
    "default in 2-D": ("auto", 2),
    "default in 5-D": ("auto", 5),
    "global": ("global", 1),
    "global in 5-D": ("global", 5),
    "pointwise": ("pointwise", 2),
    "plugin": ("plugin", 1),
}
every_engine = pytest.mark.parametrize(("rule", "dimension"), ENGINES.values(), ids=list(ENGINES))
every_rule = pytest.mark.parametrize("rule", ["auto", "global", "pointwise", "plugin"])


def normal(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def fitted_values(rule, dimension):
    rows = normal((40_000 if dimension < 3 else 400, dimension))
    return lepski.fit(rows, rule=rule, threads=2).pdf(rows[:50])


@every_engine
def test_far_missing_and_empty_queries(rule, dimension):
    f = lepski.fit(normal((500, dimension)), rule=rule)
    far = np.outer([10, 100, 1e4], np.ones(dimension))
    logs = f.logpdf(far)
    assert np.isfinite(logs).all()
    assert (np.diff(logs) < 0).all()
    points = np.outer([0.3, np.nan, 1e300, -np.inf], np.ones(dimension))
    np.testing.assert_allclose(f.pdf(points), [f.pdf(points[:1])[0], np.nan, 0, 0], rtol=1e-9)
    assert f.pdf(points[:0]).shape == (0,)


@every_engine
def test_forks_and_threads_give_the_same_numbers(rule, dimension):
    expected = fitted_values(rule, dimension)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked = pool.apply_async(fitted_values, (rule, dimension)).get(timeout=60)
    with ThreadPoolExecutor(3) as pool:
        threaded = list(pool.map(fitted_values, [rule] * 3, [dimension] * 3))
    for values in (forked, *threaded):
        np.testing.assert_allclose(values, expected, rtol=1e-6)


@every_rule
def test_preferred_digits_make_no_spikes(rule, read_data):
    f = lepski.fit(read_data("framingham_sbp.csv")["SBP21"], rule=rule)
    tens = np.arange(110.0, 160, 10)
    assert (f.pdf(tens) < 1.25 * (f.pdf(tens - 3) + f.pdf(tens + 3)) / 2).all()


@every_rule
def test_tail_shares_follow_heavy_tailed_losses(rule, read_data):
    losses = read_data("danish_fire.csv")["dat"]
    f = lepski.fit(losses, rule=rule)
    limits = np.array([3, 10, 30])
    np.testing.assert_allclose(f.sf(limits), [np.mean(losses > x) for x in limits], rtol=0.2)
    assert f.probability() == pytest.approx(1)


@every_rule
def test_a_jump_at_a_bound(rule):
    f = lepski.fit(np.random.default_rng(0).exponential(size=10_000), bounds=(0, None), rule=rule)
    assert f.pdf(0) == pytest.approx(1, abs=0.15)
    assert (f.pdf(-1e-9), f.cdf(0), f.sf(0)) == pytest.approx((0, 0, 1))


@every_rule
def test_angles_have_one_mode_across_the_seam(rule):
    turn = 2 * np.pi
    f = lepski.fit(0.3 * normal(2000) % turn, bounds=(0, turn), periodic=True, rule=rule)
    assert np.cos(f.modes(min_share=0.02)) == pytest.approx([1], abs=0.01)
    assert f.pdf(1e-9) == pytest.approx(f.pdf(turn - 1e-9), rel=1e-6)


@pytest.mark.parametrize("rule", ["auto", "global"])
def test_twelve_columns(rule):
    points = normal((200, 12), 1)
    scores = lepski.fit(normal((2000, 12)), rule=rule).logpdf(points)
    assert scores.mean() > stats.norm.logpdf(points).sum(axis=1).mean() - 2


def test_a_noise_far_narrower_than_the_gaps_between_values_leaves_intervals():
    rows = (normal((40_000, 2)) > 0) + 1e-4 * normal((40_000, 2), 1)
    lower, upper = lepski.fit(rows, lepski.Normal(sd=1e-4)).marginal(1).quantile_interval(0.25)
    assert -1e-3 < lower <= upper < 1e-3


def test_intervals_where_half_the_rows_lie_in_a_plane():
    rows = normal((2000, 3))
    rows[:, 2] = np.exp(3 * rows[:, 2])
    rows[::2, 1] = 0
    f = lepski.fit(rows, bounds=[(lowest, None) for lowest in rows.min(axis=0)])
    lower, upper = f.pdf_interval(rows[:20])
    assert np.all((lower <= f.pdf(rows[:20])) & (f.pdf(rows[:20]) <= upper) & (upper < np.inf))


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_a_wild_outlier_leaves_the_median_alone(dimension):
    rows = normal((500, dimension))
    rows[0, 0] = 1e60
    np.testing.assert_allclose(lepski.fit(rows).median(), 0, atol=0.2)


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        (stats.norm(1e200, 0.1), "no digits"),
        (stats.norm(1e20, 0.1), "no digits"),
        (lepski.Normal(sd=1e300), "too large to be true"),
        (lepski.Cauchy(scale=1e3), "too large to be true"),
    ],
)
def test_noise_on_another_scale_is_refused(noise, message):
    with pytest.raises(ValueError, match=message):
        lepski.fit(normal(500), noise)


def test_limits_are_refused_and_many_queries_answered_in_little_memory(tmp_path):
    script = """
        import resource
        import numpy as np, pytest, lepski

        rows = np.random.default_rng(0).normal(size=(10**6, 2))
        f, line = lepski.fit(rows, threads=1), np.linspace(1, 2, 10**5)
        with open("huge.lepski", "wb") as file:
            file.truncate(5 << 30)
        with open("/proc/self/statm") as file:
            cap = int(file.read().split()[0]) * resource.getpagesize() + (200 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

        assert np.isfinite(f.logpdf(rows)).all()
        for message, call in [
            ("limit of 128", lambda: lepski.fit(np.broadcast_to(1.0, (10**6, 10**4)))),
            ("limit of 128", lambda: lepski.fit(np.broadcast_to(1, (10**6, 10**4)))),
            ("limit of 128", lambda: lepski.Summary(np.broadcast_to(1.0, (10**6, 10**4)))),
            ("candidates", lambda: lepski.fit(rows, candidates=line)),
            ("candidates", lambda: lepski.fit(rows, candidates=line[:100])),
            ("2.30", lambda: f.pdf_grid(line, line)),
            ("2.30", lambda: f.rvs(10**10)),
            ("2.30", lambda: f.rvs((2**40, 2**40))),
            ("order", lambda: f.moment(9)),
            ("order", lambda: f.derivative([0, 0], (500, 0))),
            ("GiB", lambda: lepski.load("huge.lepski")),
        ]:
            with pytest.raises(ValueError, match=message):
                call()
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=tmp_path, check=True)
