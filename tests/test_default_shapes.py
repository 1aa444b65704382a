"""The default fit on the shapes that break other estimators."""

import numpy as np
import pytest
from scipy import stats

import lepski

GRID = np.linspace(-5, 5, 1001)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def squared_error(fit, law, grid=GRID):
    return np.trapezoid((fit.pdf(grid) - law.pdf(grid)) ** 2, grid)


@pytest.mark.parametrize("noise", [None, stats.norm(0, 0.4), stats.laplace(0, 0.3)])
def test_beats_the_global_rule_on_skewed_and_heavy_laws(rng, noise):
    ratios = []
    for law in (
        stats.gumbel_r(0, 0.7),
        stats.t(4, 0, 0.6),
        stats.skewnorm(4),
        stats.logistic(0, 0.5),
    ):
        for _ in range(5):
            rows = law.rvs(3000, random_state=rng) + (
                noise.rvs(3000, random_state=rng) if noise else 0
            )
            plain, default = lepski.fit(rows, noise, rule="global"), lepski.fit(rows, noise)
            ratios.append(squared_error(plain, law) / squared_error(default, law))
    assert stats.gmean(ratios) > 1.3


def test_comparisons_correct_a_shape_that_no_small_mixture_has(rng):
    rows = rng.normal(size=400_000)
    rows = rows[rng.random(rows.size) < 0.5 + 0.15 * np.cos(25 * rows)]
    truth = stats.norm.pdf(GRID) * (1 + 0.3 * np.cos(25 * GRID))
    assert np.max(np.abs(lepski.fit(rows).pdf(GRID) - truth)) < 0.025


@pytest.mark.parametrize("n", [50, 1000])
def test_normal_samples_have_one_mode(rng, n):
    assert np.mean([len(lepski.fit(rng.normal(size=n)).modes()) == 1 for _ in range(200)]) >= 0.95


def test_no_fit_blows_up_under_normal_noise(rng):
    noise, law = lepski.Normal(sd=0.45), stats.norm()
    fits = (lepski.fit(rng.normal(0, np.hypot(1, 0.45), 1000), noise) for _ in range(500))
    errors = [squared_error(fit, law, GRID[::10]) for fit in fits]
    assert max(errors) < 20 * np.median(errors)


@pytest.mark.parametrize("n", [2000, 200_000])
def test_cauchy_peak_and_tails(rng, n):
    rows = rng.standard_cauchy(n)
    fit = lepski.fit(rows)
    assert fit.pdf(0) == pytest.approx(1 / np.pi, abs=1.5 / np.sqrt(n))
    for level in (3, 30, 300):
        share = np.mean(rows > level)
        assert fit.sf(level) == pytest.approx(share, abs=2 * np.sqrt((share + 1 / n) / n))


def test_far_cluster_leaves_the_core_alone(rng):
    core, far = rng.normal(size=(5000, 2)), 1e4 + rng.normal(size=(100, 2))
    both = lepski.fit(np.concatenate([core, far]))
    np.testing.assert_allclose(both.pdf(core), lepski.fit(core).pdf(core) * 5000 / 5100, atol=2e-4)
    assert both.probability([9990] * 2, [10_010] * 2) == pytest.approx(100 / 5100, rel=0.01)


@pytest.mark.parametrize("n", [3000, 300_000])
def test_clusters_of_very_different_widths(rng, n):
    laws = [stats.norm(0, 1e-4), stats.norm(5, 1), stats.norm(1e5, 300)]
    fit = lepski.fit(np.concatenate([law.rvs(n // 3, random_state=rng) for law in laws]))
    for law in laws:
        assert 3 * fit.pdf(law.mean()) == pytest.approx(law.pdf(law.mean()), rel=0.1)


@pytest.mark.parametrize(
    ("dimension", "count", "width"), [(1, 30, 1e-4), (1, 200, 1e-5), (2, 60, 1e-3)]
)
def test_many_tight_clusters(rng, dimension, count, width):
    centres = rng.random((count, dimension))
    rows = centres[np.arange(16_000) % count] + width * rng.normal(size=(16_000, dimension))
    peak = (np.sqrt(2 * np.pi) * width) ** -dimension / count
    assert np.median(lepski.fit(rows).pdf(centres)) == pytest.approx(peak, rel=0.25)


def test_a_light_spike_is_kept(rng):
    rows = np.r_[rng.normal(0.5, 1e-3, 80), rng.normal(size=15_920)]
    peak = 0.005 * stats.norm.pdf(0) / 1e-3 + stats.norm.pdf(0.5)
    assert lepski.fit(rows).pdf(0.5) == pytest.approx(peak, rel=0.35)


@pytest.mark.parametrize(("bend", "slope", "width"), [(0, 2, 1e-4), (1, 0, 0.05)])
def test_thin_ridges(rng, bend, slope, width):
    x, across = rng.normal(size=(2, 6000))
    rows = np.column_stack([x, bend * x**2 + slope * x + width * across])
    truth = stats.norm.logpdf(x) + stats.norm.logpdf(across) - np.log(width)
    assert np.mean(truth[3000:] - lepski.fit(rows[:3000]).logpdf(rows[3000:])) < 0.1


@pytest.mark.parametrize("n", [100, 10_000, 1_000_000])
def test_rounded_values_give_one_mode(rng, n):
    fit = lepski.fit(2 * np.round(rng.normal(120, 15, n) / 2))
    assert fit.rounding == pytest.approx([2])
    assert len(fit.modes()) == 1


def test_preferred_digits_give_no_spikes(rng):
    exact = rng.normal(120, 15, 20_000)
    rows = np.where(rng.random(exact.size) < 0.3, 10 * np.round(exact / 10), np.round(exact))
    grid = np.linspace(70, 170, 501)
    assert np.max(np.abs(lepski.fit(rows).pdf(grid) - stats.norm(120, 15).pdf(grid))) < 0.001


def test_copies_of_rows_are_no_evidence_of_peaks(rng):
    assert len(lepski.fit(np.repeat(rng.normal(size=300), rng.geometric(0.6, 300))).modes()) == 1


@pytest.mark.parametrize("n", [2000, 200_000])
def test_an_atom_leaves_the_curve_alone(rng, n):
    zero = rng.random(n) < 0.7
    fit = lepski.fit(np.where(zero, 0, rng.gamma(3, size=n)))
    assert fit.atoms.shares == pytest.approx([zero.mean()])
    grid = np.linspace(0, 12, 200)
    assert np.max(np.abs(fit.pdf(grid) - 0.3 * stats.gamma(3).pdf(grid))) < 0.015


def test_two_values_give_two_modes_at_most(rng):
    modes = lepski.fit(rng.integers(2, size=1000)).modes()
    assert 1 <= len(modes) <= 2
    assert np.all(np.abs(modes - 0.5) < 0.7)


@pytest.mark.parametrize("n", [1000, 100_000])
def test_jumps_are_found_without_being_told(rng, n):
    fit = lepski.fit(rng.exponential(size=n))
    assert fit.edges[0] == pytest.approx((0, np.inf), abs=10 / n)
    assert fit.pdf([-0.1, 0.02]) == pytest.approx([0, 0.98], abs=0.1)
    square = lepski.fit(rng.random((n, 2)))
    assert square.pdf([[0.03, 0.5], [0.97, 0.97], [0.5, 1.1]]) == pytest.approx([1, 1, 0], abs=0.3)


def test_smooth_laws_have_no_edges(rng):
    samples = [rng.gamma(4, size=500) for _ in range(50)]
    assert np.mean([np.isfinite(lepski.fit(rows).edges).any() for rows in samples]) < 0.05


@pytest.mark.parametrize("sd", [0, 0.3])
def test_bounds(rng, sd):
    rows = rng.exponential(size=10_000) + sd * rng.normal(size=10_000)
    fit = lepski.fit(rows, lepski.Normal(sd=sd) if sd else None, bounds=(0, None))
    assert fit.pdf([-1e-9, 0]) == pytest.approx([0, 1], abs=0.08)
    assert fit.sf(0) == pytest.approx(1)
    assert fit.derivative(1, 1) == pytest.approx(-np.exp(-1), abs=0.06)


@pytest.mark.parametrize("spread", [0.3, 1.5])
def test_angles_are_continuous_round_the_circle(rng, spread):
    turn = 2 * np.pi
    fit = lepski.fit(rng.normal(0, spread, 3000) % turn, bounds=(0, turn), periodic=True)
    grid = np.linspace(-1, turn + 1, 4000)
    truth = sum(stats.norm(k * turn, spread).pdf(grid) for k in range(-2, 4))
    assert np.max(np.abs(fit.pdf(grid) - truth)) < 0.08 * truth.max()
    assert np.max(np.abs(np.diff(fit.pdf(grid)))) < 0.006 * truth.max()
    assert len(fit.modes()) == 1


def test_rows_with_vast_error_bars_do_no_harm(rng):
    sd = 10 ** rng.uniform(-3, 4, 6000)
    law = stats.gamma(4, -2, 0.5)
    fit = lepski.fit(
        law.rvs(6000, random_state=rng) + sd * rng.normal(size=6000), lepski.Normal(sd=sd)
    )
    assert squared_error(fit, law) < 1e-3
    assert fit.var() == pytest.approx(1, abs=0.15)


def test_error_bars_in_proportion_to_the_values(rng):
    exact = 10 ** rng.uniform(0, 4, 20_000)
    fit = lepski.fit(exact * rng.normal(1, 0.05, exact.size), lepski.Normal(sd=0.05 * exact))
    assert fit.cdf([10, 100, 1000]) == pytest.approx([0.25, 0.5, 0.75], abs=0.03)


def test_cauchy_noise_leaves_no_tail_in_the_fit(rng):
    fit = lepski.fit(rng.normal(size=5000) + 0.3 * rng.standard_cauchy(5000), stats.cauchy(0, 0.3))
    assert squared_error(fit, stats.norm()) < 1e-3
    assert fit.sf(6) < 1e-3


def test_local_bandwidth_shrinks_at_a_spike(rng):
    rows = np.r_[rng.normal(size=8000), rng.normal(1.5, 0.05, 2000)]
    at_spike, elsewhere = lepski.fit(rows).bandwidth_at([1.5, -1]).ravel()
    assert at_spike < 0.03 < 0.1 < elsewhere


def test_framingham_usual_pressure(read_data):
    table = read_data("framingham_sbp.csv")
    fit = lepski.fit((table.SBP21 + table.SBP22) / 2, lepski.Normal(sd=83.69**0.5))
    assert fit.mean() == pytest.approx(130, abs=1)
    assert fit.var() == pytest.approx(312, abs=15)
    assert len(fit.modes()) == 1
    # No sharper than a normal peak with a standard deviation of 5 mmHg. The stated error is
    # too large at low pressures, which steepens that flank. The visits' own errors give over 7.
    pdf = fit.pdf(np.arange(60, 260))
    assert np.max(np.abs(np.diff(pdf, 2))) < pdf.max() / 5**2
    visits = table.to_numpy().reshape(-1, 2, 2).mean(axis=2)
    pdf = lepski.fit(*lepski.replicates(visits)).pdf(np.arange(60, 260))
    assert np.max(np.abs(np.diff(pdf, 2))) < pdf.max() / 7**2


@pytest.mark.parametrize("column", ["SBP11", "SBP12", "SBP21", "SBP22"])
def test_framingham_digit_preference(read_data, column):
    values = read_data("framingham_sbp.csv")[column]
    fit = lepski.fit(values)
    assert np.sum(fit.modes() < 170) == 1
    assert fit.cdf(141) == pytest.approx(np.mean(values < 141), abs=0.04)


def test_danish_claims(read_data):
    claims = read_data("danish_fire.csv").dat
    fit = lepski.fit(claims)
    assert fit.median() == pytest.approx(1.78, abs=0.06)
    for level in (5, 20, 100):
        count = np.sum(claims > level)
        allowed = min(0.3 * count, np.sqrt(count))
        assert fit.sf(level) * len(claims) == pytest.approx(count, abs=allowed)


@pytest.mark.parametrize("columns", [1, 2, 5])
@pytest.mark.parametrize("wild", [[9.97e36, -1e30, 3e35], [-1e30] * 5, [1e60, -2e60, -3e59]])
def test_fill_values_leave_the_rest_alone(wild, columns):
    law = stats.lognorm(1)
    rows, held = law.rvs((2, 2000, columns), random_state=np.random.default_rng(0))
    rows[: len(wild), 0] = wild
    fitted = lepski.fit(rows)
    assert fitted.logpdf(held).mean() > law.logpdf(held).sum(1).mean() - 0.08
    assert np.isfinite(fitted.logpdf(np.full((1, columns), -0.5))).all()


def test_a_new_record_in_a_long_tail_is_no_impossibility():
    law = stats.lognorm(1)
    rows = law.rvs(2000, random_state=0)
    records = rows.max() * np.array([1.3, 2, 4])
    assert (lepski.fit(rows).logpdf(records) > law.logpdf(records) - 10).all()


def test_the_floor_leaves_the_deviation_alone():
    samples = np.random.default_rng(0).gamma(0.4, size=(5, 3000))
    assert np.median([lepski.fit(rows).std() / rows.std() for rows in samples]) < 1.04
