"""Confidence intervals and the noise check. benchmarks/interval_coverage.py is the long study."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

import lepski
from laws import counts
from lepski import _core

X = np.array([-1.5, -0.5, 0.0, 0.7, 1.3])


def covered(interval, truth):
    return (interval.lower <= truth) & (truth <= interval.upper)


def simulate(study, rng, shape):
    x = rng.normal(size=shape)
    if study == "weights":
        return lepski.fit(1.5 * x, weights=stats.norm.pdf(1.5 * x) / stats.norm.pdf(x))
    if study == "skewed noise":
        return lepski.fit(x + rng.gamma(2, 0.3, shape), stats.gamma(2, scale=0.3))
    if study == "error bars":
        sd = rng.choice([0.0, 0.3, 1.0], shape)
        return lepski.fit(x + rng.normal(0, sd), lepski.Normal(sd=sd))
    if study == "small control":
        return lepski.fit(x + rng.normal(3, 0.5, shape), lepski.NoiseSample(rng.normal(3, 0.5, 60)))
    return lepski.fit(x)


@pytest.mark.parametrize(
    "study", ["clean", "weights", "skewed noise", "error bars", "small control"]
)
def test_intervals_cover_the_truth_and_are_not_idle(study):
    rng = np.random.default_rng(0)
    hits, widths = [], []
    for _ in range(100):
        f = simulate(study, rng, 1000)
        band, shares = f.pdf_interval(X), f.probability_interval(upper=X)
        quantiles = f.quantile_interval(stats.norm.cdf(X[::2]))
        hits.append(
            [
                covered(band, stats.norm.pdf(X)).mean(),
                covered(shares, stats.norm.cdf(X)).mean(),
                covered(quantiles, X[::2]).mean(),
            ]
        )
        widths.append([np.ptp(interval, axis=0).mean() for interval in (band, shares, quantiles)])
        assert covered(band, f.pdf(X)).all()
        assert covered(shares, f.cdf(X)).all()
    assert np.all(np.mean(hits, axis=0) > 0.92)
    assert np.all(np.mean(widths, axis=0) < [0.25, 0.15, 0.6])


@pytest.mark.parametrize(
    ("draw", "sd", "box", "truth", "widest"),
    [
        (lambda r: r.normal(size=5000), 1.5, (-1, 1), 0.6827, 0.7),
        (lambda r: r.normal(r.choice([-0.9, 0.9], 3000), 0.44), 1.5, (-0.5, 0.5), 0.181, 0.64),
        (lambda r: r.normal(0, 2, 10_000) * (r.random(10_000) < 0.1), 1, (1, np.inf), 0.0309, 0.5),
    ],
    ids=["normal", "bimodal", "nine in ten are zero"],
)
def test_probabilities_under_strong_noise(draw, sd, box, truth, widest):
    rng = np.random.default_rng(11)
    fits = (lepski.fit(rng.normal(draw(rng), sd), lepski.Normal(sd=sd)) for _ in range(25))
    lower, upper = np.transpose([f.probability_interval(*box) for f in fits])
    assert np.mean((lower <= truth) & (truth <= upper)) >= 0.92
    assert np.mean(upper - lower) < widest


def test_the_band_allows_for_modes_that_the_noise_hides():
    rng = np.random.default_rng(12)
    rows = rng.normal(rng.choice([-0.83, 0.83], 3000), np.hypot(0.55, 2))
    truth = stats.norm.pdf(X[:, None], [-0.83, 0.83], 0.55).mean(axis=1)
    assert covered(lepski.fit(rows, lepski.Normal(sd=2)).pdf_interval(X), truth).all()


@pytest.mark.parametrize("sd", [0, 0.5])
def test_the_band_is_as_smooth_as_the_fit(sd):
    rng = np.random.default_rng(13)
    x = np.linspace(-2, 2, 201)
    peaks = []
    for _ in range(10):
        f = lepski.fit(rng.normal(0, np.hypot(1, sd), 2000), lepski.Normal(sd=sd) if sd else None)
        peaks += [len(signal.find_peaks(limit)[0]) for limit in f.pdf_interval(x)]
    assert np.mean(peaks) < 1.2


def test_the_band_of_an_oversmoothed_fit_reaches_the_truth():
    f = lepski.fit(np.random.default_rng(14).normal(size=20_000), bandwidth=1.5)
    band = f.pdf_interval(X, 0.999)
    assert f.pdf(0) < 0.37
    assert covered(band, stats.norm.pdf(X)).all()
    assert covered(band, f.pdf(X)).all()


def test_an_atom_does_not_widen_the_band():
    rng = np.random.default_rng(15)
    f = lepski.fit(np.r_[np.zeros(2000), rng.normal(size=2000)])
    band = f.pdf_interval([-0.2, 0, 0.2], 0.99)
    assert covered(band, stats.norm.pdf([-0.2, 0, 0.2]) / 2).all()
    assert np.ptp(band, axis=0) == pytest.approx(np.ptp(band, axis=0)[0], rel=0.15)


@pytest.mark.parametrize("share", [0, 0.6])
def test_an_atoms_share_is_covered_under_noise(rng, share):
    hits, widths = [], []
    for _ in range(15):
        effects = rng.normal(2, 1.5, 3000) * (rng.random(3000) >= share)
        f = lepski.fit(rng.normal(effects, 1), lepski.Normal(sd=1), atoms=[0])
        found = f.atom_interval(0)
        hits.append(covered(found, share))
        widths.append(np.ptp(found))
        if share:
            assert_allclose(f.probability_interval(-1e-9, 0), found, atol=0.01)
    assert np.mean(hits) >= 0.9
    assert np.mean(widths) < 0.25 + share / 4


def test_an_atom_far_from_every_row_holds_nothing(rng):
    rows = rng.normal(rng.normal(0, 3, 1000) * (rng.random(1000) < 0.5))
    near, both, far = (lepski.fit(rows, lepski.Normal(sd=1), atoms=a) for a in (0, [0, 1e30], 1e30))
    assert_allclose(both.atoms.shares, near.atoms.shares)
    assert len(far.atoms.shares) == 0
    assert_allclose(near.atom_interval(-1e30), [0, 1.92 / 1000], atol=1e-5)


def test_an_exact_atom_is_counted(rng):
    f = lepski.fit(np.r_[np.zeros(300), rng.exponential(size=700)])
    expected = stats.binomtest(300, 1000).proportion_ci(method="wilson")
    assert_allclose(f.atom_interval(0), expected, atol=1e-6)
    assert f.atom_interval([1.0, np.nan]).upper == pytest.approx(
        [0.0038, np.nan], abs=1e-4, nan_ok=True
    )
    with pytest.raises(ValueError, match="atom_interval needs one dimension"):
        lepski.fit(rng.normal(size=(50, 2)), bandwidth=1).atom_interval([0, 0])


@pytest.mark.parametrize("study", ["growing", "two instruments"])
def test_intervals_cover_where_error_bars_depend_on_the_value(rng, study):
    hits = []
    for _ in range(15):
        x = rng.normal(size=5000)
        high = stats.norm.cdf(x)
        sd = 0.1 + 0.75 * high if study == "growing" else 0.2 + 0.5 * (rng.random(5000) < high)
        sd *= rng.lognormal(0, 0.2, 5000)
        f = lepski.fit(rng.normal(x, sd), lepski.Normal(sd=sd))
        shares = f.probability_interval(upper=X)
        assert np.ptp(shares, axis=0).mean() < 0.1
        hits.append(
            [covered(f.pdf_interval(X), stats.norm.pdf(X)), covered(shares, stats.norm.cdf(X))]
        )
    assert np.mean(hits, axis=(0, 2)).min() >= 0.9


def test_tiny_noise_gives_about_the_counted_interval():
    rows = np.random.default_rng(16).gamma(3, size=4000)
    exact, noisy = (
        np.array(lepski.fit(rows, noise).probability_interval(upper=[1, 3, 6]))
        for noise in (None, lepski.Normal(sd=0.01))
    )
    assert_allclose(noisy, exact, atol=0.004)


@pytest.mark.parametrize("dimension", [2, 3])
def test_boxes_under_correlated_noise(dimension):
    rng = np.random.default_rng(1)
    cov = 0.1 * np.eye(dimension) + 0.1
    rows = rng.multivariate_normal(np.zeros(dimension), np.eye(dimension) + cov, 20_000)
    f = lepski.fit(rows, lepski.Normal(cov=cov), rule="global")
    interval = f.probability_interval([-1] * dimension, [1] * dimension, level=0.999)
    assert covered(interval, (stats.norm.cdf(1) - stats.norm.cdf(-1)) ** dimension)
    assert interval.lower > (abs(rows) < 1).all(axis=1).mean()
    assert covered(f.pdf_interval(np.zeros(dimension), 0.999), stats.norm.pdf(0) ** dimension)


def test_without_noise_a_probability_gets_wilsons_interval():
    rows = np.random.default_rng(2).normal(size=(400, 5))
    count = int(((rows[:, 1] > 0.2) & (rows[:, 4] <= 1)).sum())
    expected = stats.binomtest(count, 400).proportion_ci(0.999, method="wilson")
    found = lepski.fit(rows).probability_interval({1: 0.2}, {4: 1}, level=0.999)
    assert_allclose(found, expected, rtol=1e-8)


def test_a_quantile_beyond_the_rows_has_an_open_end():
    f = lepski.fit(np.random.default_rng(3).normal(size=100))
    lower, upper = f.quantile_interval([0.001, 0.999])
    assert (lower[0], upper[1]) == (-np.inf, np.inf)
    assert np.isfinite([lower[1], upper[0]]).all()


def test_rounded_rows_get_an_interval_for_both_their_meanings():
    rng = np.random.default_rng(10)
    f = lepski.fit(2 * np.round(rng.normal(60.2, 7.5, 50_000)))
    interval = f.probability_interval(upper=120, level=0.999)
    assert covered(interval, stats.norm.cdf([120, 121], 120.4, 15)).all()
    assert interval.lower < f.cdf(120) - 0.003


def test_floating_point_residue_raises_no_false_alarm():
    rng = np.random.default_rng(0)
    sd = rng.uniform(1.5, 3, 1100)
    first = (4 + rng.normal(0, 3, 1100) + sd * rng.normal(size=1100)).round()
    second = rng.integers(2000, 7000, 1100) / 100
    differences = (first + second) - second
    assert len(np.unique(differences)) > len(np.unique(first))
    f = lepski.fit(differences, lepski.Normal(sd=sd))
    assert f.rounding == pytest.approx([1])
    assert f.check_noise().consistent


def test_bounds_atoms_and_seams():
    rng = np.random.default_rng(4)
    f = lepski.fit(np.r_[np.zeros(2000), rng.exponential(size=2000)], bounds=(0, None))
    assert f.pdf_interval(-1) == (0, 0)
    assert covered(f.pdf_interval([0.01, 1], 0.999), 0.5 * np.exp([-0.01, -1])).all()
    assert covered(f.probability_interval(upper=0), 0.5)
    angles = (rng.normal(0, 30, 3000) + rng.normal(0, 15, 3000)) % 360
    f = lepski.fit(angles, lepski.Normal(sd=15), bounds=(0, 360), periodic=True)
    arc = f.probability_interval(330, 30, level=0.999)
    assert covered(arc, 0.6827)
    assert arc.upper - arc.lower < 0.12
    assert f.check_noise().consistent


def test_the_band_thins_along_a_heavy_tail():
    f = lepski.fit(np.random.default_rng(5).standard_cauchy(2000))
    x = np.array([0, 10, 100, 1000])
    band = f.pdf_interval(x, 0.99)
    assert covered(band, stats.cauchy.pdf(x)).all()
    assert band.upper[-1] < 1e-4 * band.upper[0]


def test_heavy_tails_under_noise_leave_the_core_resolved():
    rng = np.random.default_rng(19)
    f = lepski.fit(rng.normal(rng.standard_cauchy(50_000), 0.5), lepski.Normal(sd=0.5))
    x = np.array([-30, -1, 0, 2])
    shares = f.probability_interval(upper=x, level=0.999)
    assert covered(shares, stats.cauchy.cdf(x)).all()
    assert np.ptp(shares, axis=0).max() < 0.04
    assert covered(f.pdf_interval(x, 0.999), stats.cauchy.pdf(x)).all()


def test_the_band_does_not_follow_preferred_digits():
    rng = np.random.default_rng(20)
    rows = rng.normal(120, 15, 20_000)
    f = lepski.fit(np.where(rng.random(20_000) < 0.4, rows.round(-1), rows.round()))
    x = np.arange(100, 141, 5)
    ratios = f.pdf_interval(x) / stats.norm.pdf(x, 120, 15)
    assert_allclose(ratios, 1, atol=0.25)
    assert abs(np.diff(ratios, 2)).max() < 0.03


def test_the_band_does_not_follow_heaps_beside_an_atom():
    rng = np.random.default_rng(20)
    wages = rng.gamma(4, 150, 20_000)
    steps = rng.choice([0.01, 25, 50, 100], 20_000, p=[0.4, 0.3, 0.2, 0.1])
    f = lepski.fit(np.r_[steps * np.round(wages / steps), np.full(2000, 1500)])
    x = np.arange(200, 1000, 10)
    ratios = 1.1 * np.array(f.pdf_interval(x)) / stats.gamma.pdf(x, 4, scale=150)
    assert_allclose(ratios, 1, atol=0.3)
    assert abs(np.diff(ratios, 2)).max() < 0.02


def test_a_pole_leaves_the_rest_of_the_band_smooth():
    x, law = np.linspace(0.2, 0.8, 200), stats.beta(0.15, 1)
    ratios = lepski.fit(law.rvs(3000, random_state=0)).pdf_interval(x) / law.pdf(x)
    assert_allclose(ratios, 1, atol=0.6)
    assert abs(np.diff(ratios, 2)).max() < 0.01


def test_a_box_may_end_on_a_level_of_a_discrete_column():
    law = counts()
    exact = law.density()
    rows = exact.rvs(5000, random_state=0)
    rows[:, 1] += np.random.default_rng(21).normal(0, 0.2, 5000)
    noisy = lepski.fit(rows, [None, lepski.Normal(sd=0.2)], bandwidth=0.3)
    f = lepski.Density(_core.restored(_core.state_of(noisy._core)[0], {}, law.estimate()))
    corners = np.array([[0, 0], [1, 0.5], [2, 1], [4, 0]])
    shares = f.probability_interval(upper=corners, level=0.999)
    assert_allclose(shares, [exact.cdf(corners)] * 2, atol=0.05)


@pytest.mark.parametrize("shape", [(1000,), (1000, 2)])
def test_copies_of_a_row_are_not_new_evidence(shape):
    rows = np.random.default_rng(22).normal(size=shape)
    once, often = (
        [np.ptp(f.pdf_interval(0 * rows[0])), np.ptp(f.probability_interval(0 * rows[0]))]
        for f in (lepski.fit(rows), lepski.fit(np.repeat(rows, 20, axis=0)))
    )
    assert_allclose(often, once, rtol=0.1)


def test_merged_cells_leave_no_comb_in_a_marginal():
    f = lepski.fit(np.random.default_rng(6).normal(size=(300_000, 3)), rule="global").marginal(1)
    x = np.linspace(-2, 2, 101)
    assert covered(f.probability_interval(upper=x, level=0.999), stats.norm.cdf(x)).all()
    assert np.ptp(f.pdf_interval(x), axis=0).max() < 0.02
    assert np.ptp(f.probability_interval(0)) == pytest.approx(1.96 / np.sqrt(300_000), rel=0.1)
    assert_allclose(f.derivative(x), -x * stats.norm.pdf(x), atol=0.02)


def test_intervals_refuse_more_than_three_axes():
    f = lepski.fit(np.random.default_rng(7).normal(size=(200, 4)), lepski.Normal(sd=0.1))
    with pytest.raises(ValueError, match="take a marginal"):
        f.pdf_interval(np.zeros(4))
    with pytest.raises(ValueError, match="at most 3"):
        f.probability_interval(np.zeros(4))
    assert covered(f.probability_interval({2: 0}, level=0.999), 0.5)


@pytest.fixture(scope="module")
def clusters():
    rng = np.random.default_rng(8)
    return rng.choice([-1.0, 1.0], 5000) + rng.normal(0, 0.15, 5000) + rng.laplace(0, 0.35, 5000)


def test_the_noise_check_accepts_the_true_law(clusters):
    check = lepski.fit(clusters, lepski.Laplace(scale=0.35)).check_noise()
    (curve,) = check.curves
    assert check.consistent
    assert_allclose(curve.observed, np.histogram(clusters, curve.edges, density=True)[0])
    assert curve.expected @ np.diff(curve.edges) == pytest.approx(1)


@pytest.mark.parametrize("noise", [lepski.Laplace(scale=0.55), lepski.Normal(sd=0.5)])
def test_the_noise_check_rejects_a_wrong_law(clusters, noise):
    with pytest.warns(lepski.LepskiWarning, match="No law of the true values"):
        check = lepski.fit(clusters, noise).check_noise()
    assert not check.consistent
    assert "contradicted" in repr(check)


def test_the_noise_check_allows_for_the_error_of_a_control():
    rng = np.random.default_rng(17)
    for control, noise in rng.lognormal(5.5, 1, (12, 2, 10_000)):
        f = lepski.fit(rng.gamma(2, 140, 10_000) + noise, lepski.NoiseSample(control))
        assert f.check_noise().consistent


def test_the_noise_check_does_not_blame_the_noise_for_smoothing():
    rng = np.random.default_rng(18)
    rows = rng.exponential(size=(100_000, 2))
    assert lepski.fit(rng.normal(rows, 0.1), lepski.Normal(sd=0.1)).check_noise().consistent
    assert lepski.fit(rows[:, 0], bandwidth=1.0).check_noise().pvalue == 1


def test_the_noise_check_convolves_as_a_simulation_does():
    rng = np.random.default_rng(9)

    def noised(x):
        return x + (rng.random(x.size) < 0.6) * rng.gamma(2, 0.5, x.size)

    f = lepski.fit(noised(rng.normal(size=2000)), stats.gamma(2, scale=0.5), alpha=0.6)
    (curve,) = f.check_noise().curves
    draws = noised(f.rvs(400_000, rng))
    below = [(draws <= edge).mean() for edge in curve.edges[1:-1]]
    assert_allclose(np.cumsum(curve.expected * np.diff(curve.edges))[:-1], below, atol=3e-3)


def test_the_share_of_a_recorded_value_has_wilsons_interval(rng):
    amounts = rng.exponential(10, 1000).round(1) * (rng.random(1000) < 0.7)
    for rows in [rng.poisson(1, 1000), amounts]:
        expected = stats.binomtest(np.sum(rows == 0), 1000).proportion_ci(method="wilson")
        assert_allclose(lepski.fit(rows).atom_interval(0), expected, atol=1e-4)


def test_levels_under_discrete_noise_are_covered(rng):
    shares, covered = stats.poisson(2).pmf([0, 1, 2]), []
    for _ in range(30):
        f = lepski.fit(rng.poisson(2, 3000) + rng.poisson(1, 3000), stats.poisson(1))
        lower, upper = f.atom_interval([0, 1, 2])
        assert np.all(upper - lower < 0.2)
        covered.append((lower < shares) & (shares < upper))
    assert np.mean(covered) > 0.92


def test_an_atom_is_not_spread_over_a_rounding_cell(rng):
    flags = rng.random(5000) < 0.3
    for column in (flags * 1.0, flags * np.round(rng.lognormal(3, 0.5, 5000))):
        f = lepski.fit(column)
        exact = stats.binomtest(np.sum(column == 0), 5000).proportion_ci(method="wilson")
        assert_allclose(f.probability_interval(upper=0), exact, atol=1e-3)
        assert_allclose(f.quantile_interval(0.5), 0)


@pytest.mark.parametrize("share", [0.02, 0.2])
def test_percentage_bars_leave_a_skewed_columns_intervals_useful(rng, share):
    law = stats.lognorm(1.5)
    points = law.ppf([0.05, 0.25, 0.5, 0.75, 0.97])
    hits = []
    for x in law.rvs((12, 3000), random_state=rng):
        z = x * rng.normal(1, share, 3000)
        f = lepski.fit(z, lepski.Normal(sd=share * abs(z)))
        band, shares = f.pdf_interval(points), f.probability_interval(upper=points)
        assert np.median(np.ptp(band, axis=0) / law.pdf(points)) < 0.5
        assert np.ptp(shares, axis=0).max() < 0.06
        for (lower, upper), truth in ((band, law.pdf(points)), (shares, law.cdf(points))):
            hits.append((lower <= truth) & (truth <= upper))
    assert np.mean(hits) > 0.9


def test_bars_that_level_off_keep_the_coverage_of_a_spike(rng):
    hits = []
    for _ in range(20):
        x = rng.normal(0, np.where(rng.random(10_000) < 0.3, 0.25, 1.18))
        bars = (0.1 + 0.75 * stats.norm.cdf(x)) * rng.lognormal(0, 0.2, x.size)
        f = lepski.fit(rng.normal(x, bars), lepski.Normal(sd=bars))
        lower, upper = f.probability_interval(upper=0.37)
        hits.append(lower <= stats.norm.cdf(0.37, 0, [0.25, 1.18]) @ [0.3, 0.7] <= upper)
    assert np.mean(hits) >= 0.8


@pytest.mark.parametrize("columns", [1, 2])
def test_exact_zeros_do_not_widen_the_band_of_the_noisy_rows(rng, columns):
    law = stats.lognorm(1)
    x = law.rvs((3000, columns), random_state=rng)
    x[:900, 0] = 0
    points = np.tile(law.ppf([[0.25], [0.5], [0.75]]), columns)
    truth = 0.7 * law.pdf(points).prod(axis=1)
    lower, upper = lepski.fit(rng.normal(x, 0.05 * x), lepski.Normal(sd=0.05 * x)).pdf_interval(
        points
    )
    assert np.all((lower < truth) & (truth < upper))
    assert np.all(upper - lower < columns * truth)
