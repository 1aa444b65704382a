"""What the default must get right in many columns."""

import numpy as np
import pytest
from scipy import stats

import lepski

RNG = np.random.default_rng


def metropolis(rng, steps, columns):
    chain, here = np.empty((steps, columns)), np.zeros(columns)
    for i in range(steps):
        there = here + rng.normal(0, 2.4 / columns**0.5, columns)
        if np.log(rng.random()) < (here @ here - there @ there) / 2:
            here = there
        chain[i] = here
    return chain


@pytest.mark.parametrize("source", ["chain", "bootstrap"])
def test_regions_of_repeated_rows_hold_the_true_law(source):
    rng = RNG(0)
    if source == "chain":
        rows = metropolis(rng, 20_000, 5)
    else:
        rows = rng.normal(size=(2000, 5))[rng.integers(0, 2000, 2000)]
    inside = lepski.fit(rows).region(0.95).contains(rng.normal(size=(4000, 5)))
    assert inside.mean() == pytest.approx(0.95, abs=0.04)


def test_gross_outliers_score_lowest():
    rows = RNG(2).normal(size=(2000, 24))
    rows[:10] *= 6
    assert set(np.argsort(lepski.fit(rows).logpdf(rows))[:10]) == set(range(10))


def test_wild_rows_leave_the_rest_alone():
    rows, held = RNG(0).normal(size=(2, 1000, 5))
    rows[:3] *= 1e60
    assert lepski.fit(rows).logpdf(held).mean() > stats.norm.logpdf(held).sum(1).mean() - 0.1


def test_two_clusters_stay_apart_among_32_columns():
    rng = RNG(0)
    rows = rng.normal(size=(8000, 32))
    rows[:, 0] += 8 * (rng.random(8000) < 0.5)
    draws = lepski.fit(rows).rvs(20_000, random_state=0)
    assert np.mean(abs(draws[:, 0] - 4) < 1) < 0.006


def test_skewed_columns_keep_their_sign():
    rows = RNG(0).lognormal(0, 2, (5000, 16))
    assert np.mean(lepski.fit(rows).rvs(5000, random_state=0) < 0) < 0.01


def test_a_rising_density_holds_up_at_its_bound():
    rng = RNG(0)
    rows = np.c_[rng.random(6000) ** 0.5, rng.normal(size=(6000, 5))]
    fitted = lepski.fit(rows, bounds=[(0, 1)] + [None] * 5)
    assert fitted.marginal(0).pdf(1.0) == pytest.approx(2, abs=0.15)
    assert fitted.sf([0.95] + [-np.inf] * 5) == pytest.approx(1 - 0.95**2, abs=0.012)


def test_no_mass_leaks_past_a_bound():
    rows = RNG(0).normal(size=(400, 5))
    rows[:, 0] = abs(rows[:, 0])
    fitted = lepski.fit(rows, bounds=[(0, None)] + [None] * 4)
    assert fitted.cdf([0] + [np.inf] * 4) < 1e-5


def test_one_more_row_hardly_moves_the_scores():
    rows, held = RNG(1).gamma(3, size=(2, 520, 5))
    scores = [lepski.fit(rows[:n]).logpdf(held) for n in range(500, 520)]
    assert np.median(abs(np.diff(scores, axis=0))) < 0.04


@pytest.mark.parametrize(("n", "d"), [(3000, 30), (3000, 128)])
def test_a_normal_law_is_fitted_as_well_as_by_a_normal_law(n, d):
    rows, held = RNG(0).normal(size=(2, n, d)) @ (np.eye(d) + RNG(1).normal(size=(d, d)) / d)
    plain = stats.multivariate_normal(rows.mean(0), np.cov(rows.T)).logpdf(held).mean()
    assert lepski.fit(rows).logpdf(held).mean() > plain - 0.1


def test_a_normal_law_keeps_its_thin_directions():
    mixing = np.eye(30) / 2 + RNG(130).normal(size=(30, 30)) / 30**0.5
    rows, held = np.split(RNG(0).normal(size=(5000, 30)) @ mixing, [1000])
    plain = stats.multivariate_normal(rows.mean(0), np.cov(rows.T)).logpdf(held).mean()
    assert lepski.fit(rows).logpdf(held).mean() > plain - 0.06


def test_a_total_of_skewed_columns_stays_thin_and_faithful():
    rng = RNG(0)
    parts = rng.lognormal(size=(4000, 4))
    rows, held = np.split(np.c_[parts, parts.sum(1) + rng.normal(0, 1e-3, 4000)], [3000])
    fitted = lepski.fit(rows)
    truth = stats.lognorm(1).logpdf(held[:, :4]).sum(1).mean() - stats.norm(0, 1e-3).entropy()
    assert fitted.logpdf(held).mean() > truth - 2
    draws = fitted.rvs(50_000, random_state=0)
    assert stats.ks_2samp(draws, rows).statistic.max() < 0.03


@pytest.mark.parametrize("axes", [[3], [4, 1], [0, 2, 3]])
@pytest.mark.parametrize("sd", [0, 0.2])
def test_a_small_marginal_is_the_fit_of_its_columns(axes, sd):
    rows = RNG(0).gamma(3, size=(600, 5)).cumsum(axis=1)
    noise = lepski.Normal(sd=sd) if sd else None
    found = lepski.fit(rows, noise).marginal(axes).pdf(rows[:20, axes])
    np.testing.assert_allclose(found, lepski.fit(rows[:, axes], noise).pdf(rows[:20, axes]))


def test_noise_comes_off_sixty_columns():
    rows = RNG(0).normal(0, 1.25**0.5, (3000, 60))
    assert lepski.fit(rows, lepski.Normal(sd=0.5)).var().mean() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("law", ["laplace", "gamma", "uniform", "cauchy"])
def test_the_shape_of_the_noise_counts(law):
    """On one column, so that no more than its shape tells it from a normal law."""
    rng = RNG(0)
    rows, held = rng.normal(size=(2, 4000, 4)) * [0.5, 1, 1, 1]
    only = np.array([1.0, 0, 0, 0])
    noise, errors = {
        "laplace": (lepski.Laplace(sd=only), rng.laplace(0, 0.5**0.5, 4000)),
        "gamma": (lepski.Gamma(shape=1, scale=only), rng.exponential(size=4000)),
        "uniform": (lepski.Uniform(sd=only), rng.uniform(-1, 1, 4000) * 3**0.5),
        "cauchy": (lepski.Cauchy(scale=0.3 * only), 0.3 * rng.standard_cauchy(4000)),
    }[law]
    fitted = lepski.fit(rows + np.outer(errors, only), noise)
    truth = stats.norm.logpdf(held, scale=[0.5, 1, 1, 1]).sum(1).mean()
    assert fitted.logpdf(held).mean() > truth - 0.05


def test_a_noisy_periodic_column():
    rng = RNG(0)
    rows = rng.normal(size=(1000, 5))
    rows[:, 0] = (rows[:, 0] + rng.normal(0, 0.3, 1000)) % 8
    noise = lepski.Normal(sd=[0.3, 0, 0, 0, 0])
    fitted = lepski.fit(rows, noise, bounds=[(0, 8)] + [None] * 4, periodic=[True] + [False] * 4)
    assert fitted.marginal(0).pdf(0.0) == pytest.approx(0.4, abs=0.04)
    draws = fitted.rvs(20_000, random_state=0)[:, 0]
    assert np.mean(np.minimum(draws, 8 - draws) < 1) == pytest.approx(0.683, abs=0.04)


def test_exact_columns_beside_noisy_ones_keep_their_atoms_and_bounds():
    rng = RNG(0)
    flag = rng.integers(2, size=3000)
    amount = rng.exponential(size=3000) * (rng.random(3000) < 0.7)
    noisy = rng.normal(size=(3000, 2)) + np.outer(flag, [3, 0]) + rng.normal(0, 0.5, (3000, 2))
    fitted = lepski.fit(np.c_[flag, amount, noisy], lepski.Normal(sd=[0, 0, 0.5, 0.5]))
    draws = fitted.rvs(20_000, random_state=0)
    assert set(draws[:, 0]) == {0, 1}
    assert draws[:, 1].min() == 0
    assert np.mean(draws[:, 1] == 0) == pytest.approx(0.3, abs=0.03)
    assert draws[draws[:, 0] == 1, 2].std() == pytest.approx(1, abs=0.08)


def test_noisy_fits_ignore_order_units_and_threads():
    rng = RNG(0)
    rows = rng.gamma(2, size=(900, 4)).cumsum(axis=1)
    sd = rng.choice([0.1, 0.5], (900, 1)) * np.ones(4)
    rows += rng.laplace(size=rows.shape) * sd
    order, scale = rng.permutation(900), np.array([1e-3, 1, 10, 100])
    expected = lepski.fit(rows, lepski.Laplace(sd=sd), threads=1).pdf(rows[:30])
    moved = lepski.fit(rows[order] * scale + 5, lepski.Laplace(sd=sd[order] * scale), threads=2)
    np.testing.assert_allclose(moved.pdf(rows[:30] * scale + 5), expected, rtol=1e-5)


def on_a_circle(law, n, seed=0):
    """The first column has the period 8."""
    rng = RNG(seed)
    rows = rng.normal(size=(n, 4))
    if law == "flat":
        rows[:, 0] = rng.uniform(0, 8, n)
    rows[:, 1] += np.sin(rows[:, 0] * np.pi / 4)
    rows[:, 0] %= 8
    return rows


@pytest.mark.parametrize("sd", [0, 0.3])
@pytest.mark.parametrize("law", ["peaked", "flat"])
def test_the_joint_law_wraps_round_a_period(law, sd, tmp_path):
    rows, held = on_a_circle(law, 4000), on_a_circle(law, 200, 1)
    rows[:, 0] += RNG(2).normal(0, sd, len(rows))
    noise = lepski.Normal(sd=[sd, 0, 0, 0])
    lepski.fit(rows, noise, bounds={0: (0, 8)}, periodic={0: True}).save(tmp_path / "fit")
    fitted = lepski.load(tmp_path / "fit")
    start, end = (np.c_[np.full(200, x), held[:, 1:]] for x in (0, 8 - 1e-9))
    np.testing.assert_allclose(fitted.pdf(start), fitted.pdf(end), rtol=0.01)
    height = 1 / 8 if law == "flat" else stats.norm.pdf(0)
    truth = np.log(height) + stats.norm.logpdf(held[:, 1:]).sum(axis=1)
    assert np.median(abs(fitted.logpdf(start) - truth)) < 0.15

    draws = fitted.rvs(100_000, random_state=0)
    assert stats.ks_2samp(draws[:, 0], on_a_circle(law, 50_000, 3)[:, 0]).statistic < 0.03
    np.testing.assert_allclose(fitted.mean(), draws.mean(axis=0), atol=0.04)
    np.testing.assert_allclose(fitted.cov(), np.cov(draws.T), rtol=0.02, atol=0.04)
    inside = ((draws[:, 0] > 7) | (draws[:, 0] < 2)) & (draws[:, 1] > 0)
    box = [7, 0, -np.inf, -np.inf], [2, np.inf, np.inf, np.inf]
    assert fitted.probability(*box) == pytest.approx(inside.mean(), abs=0.005)
    assert fitted.marginal(0).cdf(3.0) == pytest.approx(np.mean(draws[:, 0] < 3), abs=0.005)
    assert 0 <= fitted.modes()[0, 0] < 8

    line = np.c_[np.linspace(0, 8, 400, endpoint=False), np.full((400, 3), 0.5)]
    along = fitted.conditional({1: 0.5, 2: 0.5, 3: 0.5}).pdf(line[:, 0])
    np.testing.assert_allclose(along, fitted.pdf(line) / (8 * fitted.pdf(line).mean()), rtol=0.01)
    across = fitted.conditional({0: 7.9}).pdf(held[:, 1:])
    joint = fitted.pdf(np.c_[np.full(200, 7.9), held[:, 1:]])
    np.testing.assert_allclose(across * fitted.marginal(0).pdf(7.9), joint, rtol=0.01)


@pytest.mark.parametrize("circles", [3, 4])
def test_several_periods_keep_their_mass_and_can_be_saved(circles, tmp_path):
    rows = RNG(0).normal(0, 0.2, (1000, 4)) % 1
    periodic = [j < circles for j in range(4)]
    lepski.fit(rows, bounds=(0, 1), periodic=periodic).save(tmp_path / "fit")
    points = stats.qmc.Sobol(4, seed=0).random(2**14)
    assert lepski.load(tmp_path / "fit").pdf(points).mean() == pytest.approx(1, abs=0.01)


def test_rare_flags_keep_their_dependence():
    rng = RNG(0)
    latent = rng.normal(size=(1500, 8))
    latent[:, :3] += 2.5 * rng.normal(size=(1500, 1))
    rows = np.c_[latent[:, :2] > 4, latent[:, 2:]]
    draws = lepski.fit(rows).rvs(50_000, random_state=0)
    assert np.corrcoef(rows.T)[0, 1] > 0.55
    np.testing.assert_allclose(np.corrcoef(draws.T), np.corrcoef(rows.T), atol=0.1)


def test_shares_with_zeros_keep_their_total():
    rng = RNG(0)
    spent = rng.gamma(2, size=(2000, 5)) * (rng.random((2000, 5)) > [0, 0, 0, 0.1, 0.2])
    rows, held = np.split((spent / spent.sum(1, keepdims=True)).round(4), [1500])
    assert lepski.fit(rows).region(0.9).contains(held).mean() == pytest.approx(0.9, abs=0.06)


def test_heavy_tails_do_not_inflate_the_moments():
    rng = RNG(0)
    rows = np.exp(1.5 * rng.normal(size=(400, 1)) + 0.05 * rng.standard_t(2, (400, 8)).clip(-9, 9))
    fitted = lepski.fit(rows)
    np.testing.assert_allclose(fitted.mean(), rows.mean(0), rtol=0.15)
    np.testing.assert_allclose(fitted.std(), rows.std(0), rtol=0.5)
    np.testing.assert_allclose(
        fitted.rvs(400_000, random_state=0).mean(0), fitted.mean(), rtol=0.03
    )
