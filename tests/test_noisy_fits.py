"""The default fit where one noise and one smooth law do not describe the rows."""

import pickle
import warnings

import numpy as np
import pytest
from scipy import stats

import lepski
from lepski import NoiseSample, Normal, fit

approx = pytest.approx


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def distance(density, truth):
    """Kolmogorov's, from the true values."""
    at = np.quantile(truth, np.linspace(0.01, 0.99, 99))
    return abs(density.cdf(at) - np.mean(truth[:, None] <= at, axis=0)).max()


@pytest.mark.parametrize("bars_from", ["true", "noisy"])
def test_error_bars_that_grow_with_the_value(rng, bars_from):
    x = rng.lognormal(size=10_000)
    z = x * rng.normal(1, 0.2, 10_000)
    f = fit(z, Normal(sd=0.2 * abs(x if bars_from == "true" else z)))
    assert f.median() == approx(np.median(x), abs=0.03)
    assert len(f.modes()) <= 2


@pytest.mark.parametrize(("size", "share"), [(3000, 0.03), (3000, 0.1), (30_000, 0.2)])
def test_relative_errors_leave_no_ripples_about_zero(rng, size, share):
    x = rng.normal(1, 1, size)
    f = fit(x * rng.normal(1, share, size), Normal(sd=share * abs(x)))
    grid = np.linspace(-1, 3, 400)
    assert f.pdf(grid) == approx(stats.norm(1).pdf(grid), abs=0.035)


def test_large_relative_errors_are_taken_off(rng):
    x = rng.lognormal(size=10_000)
    z = x * rng.normal(1, 0.5, 10_000)
    assert distance(fit(z, Normal(sd=0.5 * x)), x) < 0.3 * distance(fit(z), x)


def test_counts_with_root_n_error_bars(rng):
    x = rng.gamma(8, 5, 10_000)
    z = rng.poisson(x)
    assert distance(fit(z, Normal(sd=np.sqrt(z))), x) < 0.015


def test_groups_with_unlike_laws_keep_their_shares(rng):
    noisy = rng.random(6000) < 0.5
    x, sd = rng.normal(3 * noisy, 0.7), np.where(noisy, 1, 0.05)
    f = fit(rng.normal(x, sd), Normal(sd=sd))
    assert distance(f, x) < 0.025
    at = np.linspace(-2, 5, 29)
    assert f.derivative(at, 1) == approx((f.pdf(at + 1e-4) - f.pdf(at - 1e-4)) / 2e-4, abs=0.05)


def test_relative_errors_in_two_columns(rng):
    x = rng.lognormal(0, 0.6, (4000, 2))
    f = fit(x * rng.normal(1, 0.3, x.shape), Normal(sd=0.3 * x))
    assert max(distance(f.marginal(j), x[:, j]) for j in range(2)) < 0.025


@pytest.mark.parametrize("poor", [5, 1e6])
def test_a_poor_column_does_not_cost_a_row_its_good_one(rng, poor):
    x = rng.normal(size=(4000, 2))
    sd = np.c_[np.zeros(4000), np.where(x[:, 0] > 0, poor, 0.1)]
    f = fit(rng.normal(x, sd), Normal(sd=sd))
    assert f.probability(lower=[0, -np.inf]) == approx(0.5, abs=0.03)
    assert f.std()[1] == approx(1, abs=0.4)


def test_exact_rows_on_an_atom(rng):
    x, sd = rng.gamma(4, size=2000) * (rng.random(2000) < 0.6), 1.0 * (rng.random(2000) < 0.5)
    f = fit(rng.normal(x, sd), Normal(sd=sd))
    assert f.atoms.points == approx([0])
    assert f.atoms.shares == approx([0.4], abs=0.03)


def test_zeros_with_no_relative_error(rng):
    x = rng.lognormal(size=3000) * (rng.random(3000) < 0.7)
    f = fit(x * rng.normal(1, 0.2, 3000), Normal(sd=0.2 * x))
    assert f.atoms.shares == approx([np.mean(x == 0)])
    assert distance(f, x) < 0.02


def test_mass_on_a_true_bound():
    rng = np.random.default_rng(1)
    x = rng.lognormal(6, 0.5, 10_000) * (rng.random(10_000) < 0.1)
    control, y = rng.lognormal(4.7, 0.5, (2, 10_000))
    f = fit(x + y, NoiseSample(control), bounds=(0, None))
    assert f.mean() == approx(x.mean(), abs=2.5)
    assert f.sf(100) == approx(np.mean(x > 100), abs=0.008)


def test_a_density_at_its_bound_is_no_atom(rng):
    for n in 100, 1000, 10_000, 100_000:
        z = rng.exponential(size=n) + rng.normal(0, 0.7, n)
        assert len(fit(z, Normal(sd=0.7), bounds=(0, None)).atoms.shares) == 0


@pytest.mark.parametrize("null", [0, 0.5, 0.9, 1])
def test_a_declared_atom_gets_its_share(rng, null):
    x = rng.normal(0, 2, 10_000) * (rng.random(10_000) >= null)
    f = pickle.loads(pickle.dumps(fit(rng.normal(x), Normal(sd=1), atoms=[0])))
    assert f.atoms.shares.sum() == approx(null, abs=0.05)
    assert f.cdf(np.inf) == approx(1)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        (2, {"atoms": [0]}, "one column"),
        (1, {"atoms": [np.nan]}, "finite"),
        (1, {"atoms": [-9], "bounds": (-8, 8)}, "within the bounds"),
        (1, {"atoms": [0], "rule": "global"}, "default rule"),
        (1, {"atoms": [0], "bounds": (0, 1), "periodic": True}, "periodic"),
    ],
)
def test_bad_atoms_are_refused(rng, columns, options, cause):
    with pytest.raises(ValueError, match=cause):
        fit(rng.normal(size=(100, columns)), Normal(sd=0.1), **options)


def test_ratings_under_discrete_noise(rng):
    shares, law = [0.1, 0.4, 0.05, 0.15, 0.3], stats.dlaplace(1)
    f = fit(rng.choice(5, 200_000, p=shares) + law.rvs(200_000, random_state=rng), law)
    assert np.diff(f.cdf(np.arange(-1, 5))) == approx(shares, abs=0.012)


def test_a_yes_or_no_outcome():
    rng = np.random.default_rng(1)
    x = rng.normal(size=1615)
    y = rng.random(1615) < 1 / (1 + np.exp(2.7 - 0.7 * x))
    f = fit(np.c_[rng.normal(x, 0.6), y], [Normal(sd=0.6), None])
    assert f.conditional({0: -1.5}).mean() == approx(0.023, abs=0.02)
    assert f.mean()[1] == approx(y.mean())


def test_a_zero_inflated_column_beside_noisy_ones(rng):
    spent = rng.gamma(3, size=3000) * (rng.random(3000) < 0.6)
    x = rng.normal(2.0 * (spent > 0), size=(2, 3000))
    rows = np.c_[rng.normal(x[0], 0.5), spent, rng.normal(x[1], 0.5)]
    f = pickle.loads(pickle.dumps(fit(rows, [Normal(sd=0.5), None, Normal(sd=0.5)])))
    assert f.marginal(1).atoms.shares == approx([np.mean(spent == 0)])
    assert f.conditional({1: 0}).mean() == approx([0, 0], abs=0.1)
    assert f.conditional({1: 0}).std() == approx([1, 1], abs=0.1)


def test_studies_of_one_effect(rng):
    with pytest.warns(lepski.LepskiWarning, match="explains all the spread"):
        fits = [
            fit(rng.normal(-0.25, sd), Normal(sd=sd)) for sd in rng.lognormal(-1, 0.7, (60, 15))
        ]
    assert np.median([f.std() for f in fits]) < 0.1
    assert np.mean(["no_spread" in f.flags for f in fits]) > 0.6


def test_noise_with_a_long_tail(rng):
    law = stats.lognorm(2, scale=0.1)
    for _ in range(6):
        f = fit(rng.normal(size=5000) + law.rvs(5000, random_state=rng), law)
        assert f.ppf([0.159, 0.841]) == approx([-1, 1], abs=0.12)


@pytest.mark.parametrize("debris", [5e3, 1e4, 1e5])
def test_a_control_with_debris(rng, debris):
    control, y = rng.lognormal(5.5, 0.8, (2, 10_000))
    control[:20] = rng.uniform(debris, 2 * debris, 20)
    f = fit(rng.gamma(2, 140, 10_000) + y, NoiseSample(control))
    assert f.median() == approx(235, abs=20)


@pytest.mark.parametrize("seed", range(30))
def test_awkward_error_bars_give_a_law_in_any_order_of_the_rows(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([12, 40, 400]), rng.choice([1, 1, 2])
    x = rng.lognormal(0, rng.choice([0.3, 2]), shape) * (rng.random(shape) < rng.choice([0.6, 1]))
    sd = rng.choice([0.05, 0.5]) * x ** rng.choice([0.5, 1]) * (rng.random(shape) < 0.8)
    z, bounds = rng.normal(x, sd).round(rng.choice([1, 12])), (0, None) if seed % 2 else None
    with warnings.catch_warnings(action="ignore", category=lepski.LepskiWarning):
        f, g = (fit(z[::k], Normal(sd=sd[::k]), bounds=bounds) for k in (1, -1))
    f = pickle.loads(pickle.dumps(f))
    assert f.probability(upper=np.full(shape[1], np.inf)) == approx(1)
    assert f.mean() == approx(g.mean(), rel=1e-4)


@pytest.mark.parametrize("law", [stats.uniform(0, 3), stats.expon(), stats.halfnorm()])
@pytest.mark.parametrize(("sd", "alpha"), [(0.2, 1), (1, 0.5)])
def test_a_jump_is_found_under_noise(rng, law, sd, alpha):
    noise = rng.normal(0, sd, 20_000) * (rng.random(20_000) < alpha)
    f = fit(law.rvs(20_000, random_state=rng) + noise, Normal(sd=sd), alpha=alpha)
    assert f.pdf([-0.1, 0.1]) == approx(law.pdf([-0.1, 0.1]), abs=0.08 * law.pdf(0))


def test_detail_past_the_first_zero_of_uniform_noise():
    rng = np.random.default_rng(3)
    x = rng.integers(0, 14, 10**6) * 0.8 + rng.normal(0, 0.22, 10**6)
    f = fit(x + rng.uniform(-0.6, 0.6, 10**6), lepski.Uniform(half_width=0.6))
    assert f.pdf([4, 4.4]) == approx([0.130, 0.050], abs=0.008)


def test_replicates_whose_error_grows_with_the_level(rng):
    x = rng.gamma(5, 0.3, 5000)
    f = fit(*lepski.replicates(x[:, None] * rng.gamma(2, 0.5, (5000, 2))))
    assert f.median() == approx(np.median(x), abs=0.08)
    assert f.ppf(0.95) == approx(np.quantile(x, 0.95), abs=0.25)
    assert len(f.modes()) == 1


def diary(rng, subjects, days=2):
    """The long-run means, and the readings, of a food that is eaten on a fifth of the days."""
    chance = rng.beta(1, 4, (subjects, 1))
    table = rng.gamma(2, 0.3, (subjects, days)) * (rng.random((subjects, days)) < chance)
    return 0.6 * chance[:, 0], table


def replicates_with_zeros(table):
    with pytest.warns(lepski.LepskiWarning, match="zero every time"):
        return lepski.replicates(table)


def test_a_few_wild_readings_leave_the_intervals_useful(rng):
    table = rng.lognormal(3, 0.4, (600, 1)) * rng.gamma(16, 1 / 16, (600, 2))
    table[:4, 1] *= 15
    lower, upper = fit(*lepski.replicates(table)).quantile_interval(0.5)
    assert 0.75 < lower / np.exp(3) < 1 < upper / np.exp(3) < 1.25


@pytest.mark.parametrize(("rows", "columns"), [(10_000_000, 1), (1_000_000, 2)])
def test_a_summary_of_many_rows_raises_no_false_alarm(rng, rows, columns):
    x = rng.normal(size=(rows, columns))
    x[:, 1:] = 0.5 * (x[:, 1:] + x[:, :1] ** 2)
    x[:, 0] = np.exp(0.5 * x[:, 0])
    z = rng.normal(x, 0.45)
    assert fit(z, Normal(sd=0.45)).check_noise().consistent
    assert not fit(z, Normal(sd=0.6), rule="global").check_noise().consistent


def test_a_long_tail_puts_no_mass_where_the_rows_forbid_it():
    rng = np.random.default_rng(10)
    z = stats.lognorm(2).rvs(10**6, random_state=rng) + rng.normal(0, 0.3, 10**6)
    assert fit(z, Normal(sd=0.3)).cdf(-0.4) < 3e-4


def test_the_check_accepts_a_pole_on_a_bound(rng):
    z = rng.normal(rng.gamma(0.5, size=10**6), 0.3)
    assert fit(z, Normal(sd=0.3), bounds=(0, None)).check_noise().consistent


def test_replicates_with_days_of_zero(rng):
    x, table = diary(rng, 20_000)
    f = pickle.loads(pickle.dumps(fit(*replicates_with_zeros(table))))
    assert [f.mean(), f.std()] == approx([0.12, 0.098], rel=0.12)
    assert f.cdf(-0.01) < 0.001
    assert distance(f, x) < 0.1  # That of the means is 0.66.
    assert not f.flags


def test_days_of_zero_whose_chance_says_nothing_of_the_amount(rng):
    chance, amount = rng.beta(2, 3, (5000, 1)), rng.lognormal(0, 0.45, (5000, 1))
    table = amount * rng.lognormal(-0.18, 0.6, (5000, 4)) * (rng.random((5000, 4)) < chance)
    table[rng.random(table.shape) < 0.2] = np.nan
    f = fit(*replicates_with_zeros(table), nan_policy="omit")
    assert distance(f, (chance * amount)[:, 0]) < 0.05


def test_replicates_by_level_follow_weights_units_and_bounds(rng):
    high = rng.random(4000) < 0.4
    x = rng.lognormal(1.2 * high, 0.2)
    table = x[:, None] * rng.gamma(8, 1 / 8, (4000, 3))
    f = fit(*lepski.replicates(table))
    assert f.modes() == approx([0.96, 3.2], rel=0.07)
    assert f.derivative(0.8, 1) == approx((f.pdf(0.801) - f.pdf(0.799)) / 0.002, rel=0.2)
    assert fit(*lepski.replicates(1e6 * table[::-1])).ppf(0.7) == approx(1e6 * f.ppf(0.7), rel=1e-3)
    weighted = fit(*lepski.replicates(table), weights=np.where(high, 6, 1), bounds=(0.5, 6))
    assert weighted.cdf([0.5, 1.8, 6]) == approx([0, 0.2, 1], abs=0.02)


def test_subjects_who_never_read_more_than_zero(rng):
    x = rng.lognormal(0, 0.4, 4000) * (rng.random(4000) < 0.7)
    table = x[:, None] * rng.gamma(4, 1 / 4, (4000, 7)) * (rng.random((4000, 7)) < 0.8) / 0.8
    assert fit(*replicates_with_zeros(table), atoms=[0]).atoms.shares == approx([0.3], abs=0.03)


@pytest.mark.parametrize("seed", range(40))
def test_awkward_amounts_give_a_law_with_their_mean(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([40, 300]), rng.choice([2, 5, 40])
    level = rng.lognormal(0, rng.choice([0, 0.5, 1.5]), (shape[0], 1))
    table = level * rng.lognormal(0, rng.choice([0, 0.2, 1]), shape)
    table *= rng.random(shape) < rng.beta(*rng.choice([0.3, 3], 2), (shape[0], 1))
    table = table.round(rng.choice([0, 12]))
    with warnings.catch_warnings(action="ignore", category=lepski.LepskiWarning):
        f = fit(*lepski.replicates(table))
    assert f.mean() == approx(table.mean(), rel=0.1)
    assert 0 <= f.check_noise().pvalue <= 1


@pytest.mark.parametrize("bars_from", ["true", "noisy"])
def test_the_check_accepts_error_bars_that_grow_with_the_value(rng, bars_from):
    for x in rng.lognormal(size=(10, 3000)):
        z = x * rng.normal(1, 0.4, 3000)
        assert (
            fit(z, Normal(sd=0.4 * abs(x if bars_from == "true" else z))).check_noise().pvalue
            > 0.01
        )


def test_the_check_accepts_replicates_by_level(rng):
    assert fit(*replicates_with_zeros(diary(rng, 5000)[1])).check_noise().pvalue > 0.01


def test_overstated_error_bars_that_grow_with_the_value_are_flagged(rng):
    x = rng.normal(3 * rng.integers(0, 2, 5000), 0.1)
    sd = 0.3 * np.exp(0.3 * x + rng.normal(0, 0.2, 5000))
    assert not fit(rng.normal(x, sd), Normal(sd=sd)).flags
    with pytest.warns(lepski.LepskiWarning, match="No law"):
        fit(rng.normal(x, sd / 2.5), Normal(sd=sd))


def test_exact_rows_on_a_point_of_two_columns(rng):
    x = rng.gamma(4, size=(4000, 2)) * (rng.random((4000, 1)) < 0.6)
    sd = np.ones(2) * (rng.random((4000, 1)) < 0.5)
    with pytest.warns(lepski.LepskiWarning, match="draws as peaks"):
        f = fit(rng.normal(x, sd), Normal(sd=sd))
    assert f.probability([-0.5, -0.5], [0.5, 0.5]) == approx(0.4, abs=0.04)


def test_zeros_with_no_relative_error_in_two_columns(rng):
    x = rng.lognormal(0, 0.5, (4000, 2)) * (rng.random((4000, 2)) < 0.6)
    f = fit(x * rng.normal(1, 0.2, x.shape), Normal(sd=0.2 * x))
    assert f.marginal(0).atoms.shares == approx([np.mean(x[:, 0] == 0)], abs=0.005)


def test_relative_errors_in_five_columns(rng):
    x = rng.lognormal(0, 0.6, (1500, 5)) * rng.lognormal(0, 0.4, (1500, 1))
    f = fit(x * rng.normal(1, 0.4, x.shape), Normal(sd=0.4 * x))
    assert f.mean() == approx(x.mean(axis=0), rel=0.05)
    assert distance(f.marginal(0), x[:, 0]) < 0.04


def test_groups_with_unlike_laws_keep_their_shares_in_four_columns(rng):
    poor = rng.random((3000, 1)) < 0.5
    x, sd = rng.normal(2 * poor, 0.7, (3000, 4)), np.where(poor, 3, 0.1) * np.ones(4)
    assert fit(rng.normal(x, sd), Normal(sd=sd)).mean() == approx(x.mean(axis=0), abs=0.12)


def test_replicates_tell_their_deviation_and_reliability(rng):
    table = rng.normal(rng.normal(size=(5000, 1, 2)), [0.5, 1], (5000, 3, 2))
    table[rng.random((5000, 3)) < 0.3] = np.nan
    noise = lepski.replicates(table)[1]
    assert noise.sd == approx([0.5, 1], rel=0.03)
    assert noise.reliability == approx([0.8, 0.5], abs=0.03)
    assert lepski.replicates(table[..., 0])[1].sd == approx(noise.sd[0])


def test_noise_that_no_law_explains_is_flagged(rng):
    z = rng.normal(3 * rng.integers(0, 2, 5000), 0.4)
    assert not fit(z, Normal(sd=0.35)).flags
    with pytest.warns(lepski.LepskiWarning, match="too wide"):
        assert "noise_misfit" in fit(z, Normal(sd=0.7)).flags
    with pytest.warns(lepski.LepskiWarning, match="bounds leave out"):
        fit(rng.normal(1, 1, 5000), Normal(sd=0.3), bounds=(0, None))


def test_many_rows_with_widely_spread_error_bars_share_one_law(rng):
    bars = 0.4 * rng.lognormal(0, 0.7, (400_000, 2))
    f = fit(rng.normal(rng.normal(size=bars.shape), bars), Normal(sd=bars))
    points = rng.normal(size=(500, 2))
    truth = stats.norm.pdf(points).prod(axis=1)
    assert np.mean(abs(f.pdf(points) / truth - 1)) < 0.03


def test_two_instruments_on_a_bounded_law_raise_no_alarm():
    rng = np.random.default_rng(0)
    x = rng.random(10_000)
    bars = np.where(rng.random(x.size) < 0.1 + 0.8 * x, 0.2, 0.06)
    assert fit(rng.normal(x, bars), Normal(sd=bars), bounds=(0, 1)).check_noise().consistent


def test_a_common_value_is_weighted_by_precision(rng):
    schools = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])
    bars = rng.uniform(1, 2, 100)
    for z, sd in [schools, (0.9 * bars * rng.normal(size=100), bars)]:
        with pytest.warns(lepski.LepskiWarning, match="explains all the spread"):
            f = fit(z, Normal(sd=sd))
        error = np.sum(sd**-2.0) ** -0.5
        assert f.mean() == approx(np.average(z, weights=sd**-2.0), abs=0.05 * error)
        assert f.std() == approx(error, rel=1e-3)


def test_impossible_noise_is_flagged_in_many_columns(rng):
    rows = rng.gamma(2, size=(800, 5))
    with pytest.warns(lepski.LepskiWarning, match="No law of the true values"):
        assert "noise_misfit" in fit(rows, Normal(sd=1.02 * rows.std(0))).flags
    assert not fit(rows + rng.normal(0, 0.7, rows.shape), Normal(sd=0.7)).flags


@pytest.mark.parametrize("sd", [0.5, 2])
def test_mass_on_a_bound_is_found_beside_a_falling_density(rng, sd):
    for _ in range(4):
        x = rng.exponential(10, 5000) * (rng.random(5000) > 0.26)
        f = fit(rng.normal(x, sd), Normal(sd=sd), bounds=(0, None))
        assert f.atoms.shares == approx([0.26], abs=0.05)


@pytest.mark.parametrize("sd", [0.5, 2, 4])
def test_a_density_that_is_highest_at_its_bound_has_no_atom(rng, sd):
    f = fit(rng.normal(rng.exponential(size=5000), sd), Normal(sd=sd), bounds=(0, None))
    assert f.atoms.shares.size == 0


def test_the_entropy_of_atoms_is_shannons(rng):
    assert fit(rng.normal(size=2000), Normal(sd=1), atoms=[0]).entropy() == approx(0, abs=1e-6)
    f = fit(rng.normal(rng.poisson(2, 3000), 0.3), Normal(sd=0.3), atoms=range(10))
    assert f.entropy() == approx(stats.poisson(2).entropy(), abs=0.05)


@pytest.mark.parametrize(("rows", "strays"), [(600, 1), (600, 5), (5000, 5)])
@pytest.mark.parametrize("kind", ["normal", "control", "pair"])
def test_a_few_far_rows_keep_their_mass_and_leave_the_bulk_alone(rng, kind, rows, strays):
    truth = rng.uniform(-1.7, 1.7, (rows, 2 if kind == "pair" else 1))
    truth[:strays, 0] = 18 if kind == "pair" else 40
    readings = truth + rng.normal(0, 0.5, truth.shape)
    noise = NoiseSample(rng.normal(0, 0.5, rows)) if kind == "control" else Normal(sd=0.5)
    whole, bulk = fit(readings, noise).marginal(0), fit(readings[strays:], noise).marginal(0)
    assert whole.sf(6) == approx(strays / rows, rel=0.1)
    assert whole.probability(-1, 1) == approx(bulk.probability(-1, 1), abs=0.02)


@pytest.mark.parametrize(("rows", "columns"), [(20, 1), (30, 4), (200, 4)])
def test_one_wild_row_among_few_keeps_its_mass(rows, columns):
    for seed in range(10 if columns == 1 else 2):
        rng = np.random.default_rng(seed)
        truth = rng.normal(size=(rows, columns))
        truth[0, 0] = 100
        f = fit(rng.normal(truth, 0.3), Normal(sd=0.3))
        draws = f.rvs(50_000, random_state=0).reshape(-1, columns)[:, 0]
        assert np.mean(draws > 50) == approx(1 / rows, rel=0.25)
        assert np.mean(np.abs(draws) < 4) > 0.97 - 1 / rows
