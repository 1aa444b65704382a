"""What ties mean to the default fit: copies, rounding, heaps, levels and atoms."""

import numpy as np
import pytest
from scipy import stats

from lepski import Normal, fit
from lepski.sklearn import LepskiDensity


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def metropolis(rng, steps, columns):
    """A random-walk chain on a standard normal law."""
    chain, here = np.empty((steps, columns)), np.zeros(columns)
    for i, step in enumerate(rng.normal(0, 2.4 / columns**0.5, (steps, columns))):
        there = here + step
        if np.log(rng.random()) < (here @ here - there @ there) / 2:
            here = there
        chain[i] = here
    return chain


@pytest.mark.parametrize(("steps", "columns"), [(20_000, 1), (20_000, 2), (150_000, 1)])
def test_a_chain_has_no_false_modes_in_any_order(rng, steps, columns):
    assert len(fit(rng.permutation(metropolis(rng, steps, columns))).modes()) <= 2


def test_resampled_rows_have_no_false_modes(rng):
    x = rng.normal(0, 2, 3000)
    weights = np.exp(-3 * x**2 / 8)
    assert len(fit(rng.choice(x, 10_000, p=weights / weights.sum())).modes()) <= 2


def test_real_peaks_among_rounded_values_are_kept(rng):
    x = (rng.choice([0.3, 0.5, 0.7, 1, 1.5], 50_000) + rng.exponential(0.04, 50_000)).round(2)
    share = np.mean((x > 0.695) & (x < 0.755))
    assert fit(x).probability(0.695, 0.755) == pytest.approx(share, abs=0.01)


def test_uneven_rounding_is_smoothed_after_a_logarithm(rng):
    x = rng.lognormal(0.5, 0.9, 6000)
    x = np.where(rng.random(6000) < 0.3, x.round(1), x.round(2))
    assert len(fit(np.log10(x[x > 0])).modes()) <= 3


def test_a_grid_that_was_converted_and_rounded_again_is_still_rounding(rng):
    celsius = ((rng.normal(55, 15, 20_000).round() - 32) / 1.8).round(1)
    f, x = fit(celsius), np.linspace(-5, 30, 200)
    assert len(f.atoms.shares) == 0
    assert f.pdf(x) == pytest.approx(stats.norm.pdf(x, 23 / 1.8, 15 / 1.8), abs=0.002)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_floating_point_residue_hides_no_step(rng, kind):
    before = rng.normal(1000, 30, 5000).round(1)
    f = fit((before + rng.normal(size=5000)).round(1).astype(kind) - before.astype(kind))
    assert f.rounding == pytest.approx([0.1], rel=1e-2)
    assert f.pdf([0, 0.05]) == pytest.approx([0.4, 0.4], abs=0.04)


def test_residue_is_merged_where_few_values_repeat(rng):
    before = rng.gamma(1, 20, 5000).round(2)
    after = (before + rng.gamma(1, 25, 5000)).round(2)
    f = fit((after.astype(np.float32) - before.astype(np.float32)).astype(float))
    assert f.rounding == pytest.approx([0.01], rel=1e-2)


def test_a_fine_step_does_not_inflate_an_atom(rng):
    x = rng.gamma(2, 1000, 3000) * (rng.random(3000) < 0.7)
    assert fit(x.round()).logpdf(0) == pytest.approx(fit(x).logpdf(0), abs=0.1)


def test_heaps_in_a_small_sample_are_no_atoms(rng):
    x = rng.normal(3700, 450, 150)
    x = np.where(rng.random(150) < 0.6, 50 * np.round(x / 50), 25 * np.round(x / 25))
    assert len(fit(x).atoms.shares) == 0


@pytest.mark.parametrize("bounds", [None, (0, 6)])
def test_small_counts_keep_their_shares(rng, bounds):
    x = rng.choice(7, 6000, p=[0.015, 0.727, 0.136, 0.038, 0.017, 0.043, 0.024])
    f, shares = fit(x, bounds=bounds), np.bincount(x) / 6000
    assert f.discrete == (True,)
    assert np.diff(f.cdf(np.arange(-0.5, 7))) == pytest.approx(shares, abs=1e-6)
    assert f.pdf(np.arange(7)) == pytest.approx(shares, abs=1e-6)
    assert set(f.rvs(1000, random_state=0)) <= set(range(7))


def test_years_of_schooling_are_discrete(rng):
    shares = np.array([1, 1, 1, 2, 2, 2, 4, 3, 9, 6, 7, 8, 110, 20, 30, 12, 40, 8, 16])
    assert fit(rng.choice(19, 5000, p=shares / shares.sum())).discrete == (True,)


def test_long_tailed_counts_on_a_bound_beside_another_column(rng):
    x = np.c_[rng.negative_binomial(0.5, 0.02, 100_000), rng.normal(size=100_000)]
    zeros = fit(x, bounds=[(0, None), None]).probability(upper=[0.5, np.inf])
    assert zeros == pytest.approx(np.mean(x[:, 0] == 0), abs=0.005)


def test_a_yes_or_no_column_parts_its_groups(rng):
    group = rng.random(5000) < 0.3
    f = fit(np.c_[group, rng.normal(3 * group, 1 + group)])
    given = [f.conditional({0: level}) for level in (0, 1)]
    assert [law.mean() for law in given] == pytest.approx([0, 3], abs=0.12)
    assert [law.std() for law in given] == pytest.approx([1, 2], abs=0.12)


@pytest.mark.parametrize("n", [5000, 100_000])
@pytest.mark.parametrize("other", ["levels", "normal", "zeros"])
def test_zeros_are_mass_on_a_line(rng, n, other):
    amount = rng.gamma(2, size=n) * (rng.random(n) < 0.6)
    second = {
        "levels": rng.integers(0, 2, n),
        "normal": rng.normal(amount),
        "zeros": rng.gamma(3, size=n) * (rng.random(n) < 0.5),
    }[other]
    f = fit(np.c_[amount, second])
    draws = f.rvs(20_000, random_state=0)[:, 0]
    assert np.mean(draws == 0) == pytest.approx(np.mean(amount == 0), abs=0.012)
    assert draws.min() >= 0
    assert f.marginal(0).cdf(0) == pytest.approx(np.mean(amount == 0), abs=0.003)
    assert f.mean() == pytest.approx([amount.mean(), second.mean()], abs=3 / n**0.5)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_the_commonest_value_is_no_anomaly(rng, unit):
    x = unit * (rng.gamma(9, size=3000) * (rng.random(3000) < 0.3))[:, None]
    scores = LepskiDensity().fit(x).score_samples(x)
    assert scores[x[:, 0] > 0].max() < scores[x[:, 0] == 0].min()


def test_a_frequency_table_is_its_rows(rng):
    x = rng.normal(50, 10, 8000).round()
    values, counts = np.unique(x, return_counts=True)
    assert fit(values, counts=counts).pdf(values) == pytest.approx(fit(x).pdf(values), rel=1e-6)


def test_a_shift_is_no_noise(rng):
    x = stats.gamma(2).rvs(500, random_state=rng)
    assert fit(x, Normal(sd=0) + 1).pdf(x - 1) == pytest.approx(fit(x).pdf(x), rel=1e-6)


@pytest.mark.parametrize("mean", [0.5, 3, 8])
def test_counts_are_whole(rng, mean):
    x = rng.poisson(mean, 10_000)
    assert fit(x).cdf(np.arange(6)) == pytest.approx([np.mean(x <= k) for k in range(6)], abs=1e-6)


def test_codes_with_wild_counts_keep_their_shares(rng):
    codes = np.sort(rng.choice(400, 50, replace=False))
    rows = rng.choice(codes, 4000, p=rng.dirichlet(np.full(50, 0.3)))
    between = codes + 0.5
    np.testing.assert_allclose(
        fit(rows).cdf(between), np.mean(rows[:, None] < between, axis=0), atol=0.04
    )


def test_a_cap_with_a_row_past_it_is_an_atom(rng):
    rows = np.r_[np.minimum(rng.normal(4.5, 2, 2000), 6).round(2), 6.5]
    assert fit(rows).probability(5.999, 6.001) == pytest.approx(np.mean(rows == 6), abs=0.02)


def test_residue_beside_an_atom_is_part_of_it(rng):
    rows = np.r_[rng.normal(0, 3000, 550), np.zeros(40), rng.normal(0, 1e-12, 60)]
    f = fit(rows)
    np.testing.assert_allclose(f.atoms.shares, [100 / 650])
    assert f.pdf(1e-12) < 1e-3


@pytest.mark.parametrize("bounds", [None, (0, 1)])
def test_a_handful_of_yes_and_no(bounds):
    f = fit([0, 0, 1, 1, 1, 1, 1], bounds=bounds)
    np.testing.assert_allclose(f.cdf([0.2, 0.8]), 2 / 7)


def test_a_column_of_nothing_but_heavy_ties_is_discrete(rng):
    years = 1970 + np.cumsum(rng.choice([1, 2, 4], 30))
    rows = np.c_[rng.choice(years, 30_000), rng.normal(size=30_000)]
    assert set(fit(rows).rvs(2000, random_state=0)[:, 0]) == set(years)


def test_a_rate_shared_within_towns_makes_no_slivers(rng):
    town = rng.integers(0, 80, 600)
    rows = np.c_[rng.normal(size=80)[town], rng.normal(size=80)[town] + 0.5 * rng.normal(size=600)]
    assert len(fit(rows).modes()) <= 2


def test_the_line_through_a_point_atom_keeps_its_other_rows(rng):
    rate = rng.lognormal(1, 2, 4000)
    rows = rng.poisson(rate[:, None], (4000, 2))
    f, zero = fit(rows), rows[:, 0] == 0
    assert f.marginal(0).cdf(0) == pytest.approx(zero.mean(), abs=0.01)
    assert f.conditional({0: 0}).sf(0.5) == pytest.approx(np.mean(rows[zero, 1] > 0), abs=0.06)


def test_a_common_value_off_the_grid_stays_where_it_is(rng):
    rows = np.where(rng.random(7000) < 0.07, 0.25, np.ceil(rng.lognormal(1.3, 1.2, 7000)))
    f = fit(rows)
    assert f.probability(0.2, 0.3) == pytest.approx(0.07, abs=0.01)
    assert f.cdf(0) < 1e-3


@pytest.mark.parametrize("flags", [1, 3])
def test_a_column_may_be_constant_once_the_point_atoms_are_out(rng, flags):
    bought = rng.random(1000) < 0.2
    others = [bought & (rng.random(1000) < 0.5) for _ in range(flags - 1)]
    table = np.column_stack([bought, bought * rng.gamma(2, size=1000), *others])
    f = fit(table)
    draws = f.rvs(20_000, random_state=0)
    assert np.array_equal(draws[:, 0] == 1, draws[:, 1] > 0)
    assert draws.mean(axis=0) == pytest.approx(table.mean(axis=0), abs=0.02)
    assert np.isfinite(f.logpdf(table)).all()
    assert (f.bandwidth > 0).all()


def test_rare_patterns_of_flags_may_all_share_a_level(rng):
    patterns = [[0, 0, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [0, 1, 0, 1], [1, 0, 0, 1], [1, 1, 1, 0]]
    table = np.repeat(patterns, [200, 100, 50, 30, 3, 2], axis=0)
    f = fit(table)
    assert f.pdf(patterns[:4]) == pytest.approx(np.array([200, 100, 50, 30]) / 385)
    assert np.isin(f.rvs(5000, random_state=0), [0, 1]).all()


def test_heaps_whose_cells_reach_past_every_exact_value():
    rng = np.random.default_rng(1082)
    rows = rng.gamma(2, 3, 320)
    rows = np.r_[np.zeros(80), np.where(rng.random(320) < 0.75, rows.round(), rows)]
    assert fit(rows).mean() == pytest.approx(rows.mean(), abs=0.1)


def test_a_sparse_table_of_levels_expects_new_combinations(rng):
    table = rng.integers(0, 8, (2400, 3))
    f = fit(table[:400])
    assert f.logpdf(table[400:]).mean() == pytest.approx(-np.log(8**3), abs=0.1)
    assert f.region(0.95).contains(table[400:]).mean() > 0.9
    assert np.isin(f.rvs(2000, random_state=0), range(8)).all()


def test_a_third_column_leaves_a_flag_tied_to_its_threshold(rng):
    votes, other = rng.normal(size=(2, 20_000))
    draws = fit(np.c_[votes, votes > 0, other]).rvs(20_000, random_state=0)
    assert np.mean((draws[:, 0] > 0) != (draws[:, 1] == 1)) < 0.015


def table_of_classes(rng):
    """Within each class of rows, a column is constant, a count, or rounded in its own way."""
    size, classes = rng.choice([25, 60, 150, 400]), rng.integers(2, 5)
    members = rng.choice(classes, size, p=rng.dirichlet(np.full(classes, 0.5)))
    table = np.zeros((size, rng.choice([2, 2, 3, 3, 4, 6])))
    for column in table.T:
        counted = rng.random() < 0.55
        for rows in members == np.arange(classes)[:, None]:
            if rng.random() < 0.55:
                column[rows] = rng.integers(3)
            elif counted:
                column[rows] = rng.binomial(rng.integers(1, 6), rng.uniform(0.02, 0.6), rows.sum())
            else:
                column[rows] = rng.gamma(2, 3, rows.sum()).round(rng.choice([0, 1, 9]))
    return table


@pytest.mark.parametrize("seed", range(10))
def test_tables_of_structural_ties_give_a_finite_law(seed):
    rng, fitted = np.random.default_rng(seed), 0
    while fitted < 20:
        table = table_of_classes(rng)
        if np.linalg.matrix_rank(table - table.mean(axis=0)) < table.shape[1]:
            continue
        f, fitted = fit(table), fitted + 1
        answers = f.pdf(table[:5]), f.logpdf(table[:5]), f.rvs(200, random_state=0)
        assert all(np.isfinite(answer).all() for answer in answers)
        assert (f.bandwidth > 0).all()


@pytest.mark.parametrize("others", [1, 3])
def test_a_flag_stays_tied_to_its_amount_beside_other_columns(rng, others):
    smokes = rng.random(1000) < 0.85
    table = np.c_[smokes, smokes * rng.lognormal(size=1000), rng.normal(size=(1000, others))]
    table[:, -1] += smokes
    f = fit(table)
    draws = f.rvs(20_000, random_state=0)
    assert np.array_equal(draws[:, 0] == 1, draws[:, 1] > 0)
    assert draws.mean(axis=0) == pytest.approx(table.mean(axis=0), abs=0.06)
    assert f.conditional({0: 0}).mean()[-1] == pytest.approx(table[~smokes, -1].mean(), abs=0.1)
    assert f.discrete == (True, *[False] * (1 + others))


def test_a_few_counts_put_no_mass_below_zero():
    f = fit([0] * 15 + [1] * 3 + [3] * 2)
    assert f.cdf([-1e-9, 0]) == pytest.approx([0, 0.75], abs=1e-6)


def test_a_quantile_is_exactly_a_level():
    levels = [0.018, 0.019, 0.02, 0.021, 0.022]
    assert fit(np.repeat(levels, [8, 64, 61, 21, 2])).ppf([0.1, 0.5, 0.9]).tolist() == levels[1:4]


def test_levels_stay_discrete_however_little_their_rows_are_worth(rng):
    classes = np.repeat([1, 2, 3, 4], [300, 280, 700, 900])
    assert fit(classes, clusters=np.arange(len(classes)) // 200).discrete == (True,)
    assert fit(classes[::30], weights=rng.lognormal(0, 2, 73)).discrete == (True,)


def test_a_rare_flag_stays_tied_to_its_threshold(rng):
    amount = rng.lognormal(size=2000)
    cut = np.sort(amount)[-15]
    draws = fit(np.c_[amount, amount >= cut, rng.gamma(3, size=2000)]).rvs(100_000, random_state=0)
    assert np.mean(draws[draws[:, 1] == 1, 0] < 0.9 * cut) < 0.1
