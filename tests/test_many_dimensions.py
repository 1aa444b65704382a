"""More than three columns: the named rules' direct sums, and the default's forests."""

import pickle

import numpy as np
import pytest
from scipy import stats

import lepski

RNG = np.random.default_rng


def normal_rows(n, d, seed=0):
    return RNG(seed).normal(size=(n, d))


def draw(law, n, d, rng):
    z = rng.normal(size=(n, d))
    if law == "tilted":
        return z @ RNG(1).normal(size=(d, d))
    if law == "clusters":
        label = rng.integers(4, size=n)
        return 3 * RNG(1).normal(size=(4, d))[label] + z * (0.3 + 0.3 * label[:, None])
    if law == "curved":
        return z + np.roll(z, 1, axis=1) ** 2 * (np.arange(d) % 2)
    if law == "heavy":
        return z / np.sqrt(rng.chisquare(3, size=(n, 1)) / 3)
    return rng.gamma(2, size=(n, d)) if law == "skewed" else rng.random((n, d))


def gaussian_sum(rows, x, h, order=None, weights=None):
    gaps = (x[:, None] - rows) / h
    terms = stats.norm.pdf(gaps) / h
    for j, times in enumerate(order or ()):
        terms[..., j] *= [1, -gaps[..., j] / h[j], (gaps[..., j] ** 2 - 1) / h[j] ** 2][times]
    return np.average(terms.prod(axis=-1), axis=1, weights=weights)


def test_fixed_bandwidth_with_weights_and_derivatives():
    rows, x, h = normal_rows(700, 5), normal_rows(100, 5, 1), np.linspace(0.4, 0.9, 5)
    weights = RNG(2).random(700)
    fitted = lepski.fit(rows, bandwidth=h, weights=weights)
    np.testing.assert_allclose(fitted.pdf(x), gaussian_sum(rows, x, h, None, weights), rtol=1e-9)
    expected = gaussian_sum(rows, x, h, (1, 0, 2, 0, 0), weights)
    found = fitted.derivative(x, (1, 0, 2, 0, 0))
    np.testing.assert_allclose(found, expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("kernel", ["exponential_power", "flat_top", "boxes", "epanechnikov"])
def test_any_kernel(kernel):
    rows, x = normal_rows(40, 4), normal_rows(8, 4, 1) / 2
    expected = (getattr(lepski.Kernel, kernel)()((x[:, None] - rows) / 2) / 2).prod(-1).mean(-1)
    found = lepski.fit(rows, bandwidth=2, kernel=kernel).pdf(x)
    np.testing.assert_allclose(found, expected, atol=2e-5 * expected.max())


def test_partial_normal_noise_is_a_series_of_normal_densities():
    rows, x, h = normal_rows(200, 4), normal_rows(20, 4, 1), np.full(4, 0.6)
    expected = sum(
        (-3 / 7) ** k / 0.7 * gaussian_sum(rows, x, np.sqrt(h**2 + k * 0.25)) for k in range(30)
    )
    fitted = lepski.fit(rows, lepski.Normal(sd=0.5), alpha=0.3, bandwidth=h, kernel="gaussian")
    np.testing.assert_allclose(fitted.pdf(x), expected, atol=1e-6 * expected.max())


@pytest.mark.parametrize(
    ("noise", "alpha", "sample"),
    [
        (lepski.Laplace(scale=0.3), 1, lambda rng, size: rng.laplace(0, 0.3, size)),
        (lepski.Laplace(scale=0.3), 0.9, lambda rng, size: rng.laplace(0, 0.3, size)),
        (lepski.Gamma(shape=2, scale=0.2), 1, lambda rng, size: rng.gamma(2, 0.2, size)),
        (lepski.Gamma(shape=2, scale=0.2), 0.3, lambda rng, size: rng.gamma(2, 0.2, size)),
    ],
)
def test_noise_is_undone_on_average(noise, alpha, sample):
    rng = RNG(0)
    rows = normal_rows(100_000, 4, 5)
    noisy = rows + sample(rng, rows.shape) * (rng.random((len(rows), 1)) < alpha)
    x, h = np.outer([-0.7, 0, 0.7], np.ones(4)), np.full(4, 0.8)
    expected = gaussian_sum(rows, x, h)
    found = lepski.fit(noisy, noise, alpha=alpha, bandwidth=h, kernel="gaussian").pdf(x)
    np.testing.assert_allclose(found, expected, rtol=0.015)
    assert not np.allclose(gaussian_sum(noisy, x, h), expected, rtol=0.05)


def test_correlated_normal_noise_turns_the_kernel():
    rows, x = normal_rows(300, 4), normal_rows(20, 4, 1)
    covariance = 0.04 * (np.eye(4) + 0.5)
    fitted = lepski.fit(rows, lepski.Normal(cov=covariance), bandwidth=0.8, kernel="gaussian")
    left = 0.64 * np.eye(4) - covariance
    gaps = x[:, None] - rows
    terms = stats.multivariate_normal(cov=left).pdf(gaps)
    np.testing.assert_allclose(fitted.pdf(x), terms.mean(axis=1), rtol=1e-4)
    slope = (-(gaps @ np.linalg.inv(left))[..., 1] * terms).mean(axis=1)
    np.testing.assert_allclose(fitted.derivative(x, (0, 1, 0, 0)), slope, atol=1e-7)
    turned = fitted.rotation @ covariance @ fitted.rotation.T
    np.testing.assert_allclose(turned, np.diag(np.diag(turned)), atol=1e-12)


def test_noise_that_no_product_can_undo_is_refused():
    with pytest.raises(ValueError, match="rule='auto'"):
        lepski.fit(normal_rows(200, 4), lepski.Gamma(shape=2, scale=0.1), alpha=0.8, rule="global")


@pytest.mark.parametrize("options", [{"bandwidth": 0.1}, {"candidates": [0.01, 0.5]}])
def test_a_bandwidth_that_the_noise_outruns_is_refused(options):
    with pytest.raises(ValueError, match="amplify"):
        lepski.fit(normal_rows(200, 4), lepski.Normal(sd=0.5), **options)


def test_precise_rows_count_for_more():
    rows, x = normal_rows(400, 4), normal_rows(10, 4, 1) / 2
    sd = np.repeat([0.0, 3.0], 200)[:, None] * np.ones(4)
    noisy = rows + sd * normal_rows(400, 4, 2)
    fitted = lepski.fit(noisy, lepski.Normal(sd=sd), bandwidth=0.7, kernel="exponential_power")
    precise = lepski.fit(rows[:200], bandwidth=0.7, kernel="exponential_power")
    np.testing.assert_allclose(fitted.pdf(x), precise.pdf(x), rtol=1e-6)


@pytest.mark.parametrize("periodic", [False, True])
def test_bounds_fold_the_kernel(periodic):
    rows, x, h = RNG(0).random((100, 4)), RNG(1).random((20, 4)), 0.3
    shifts = np.arange(-4, 5) * (1 if periodic else 2)
    copies = [sign * rows + shift for shift in shifts for sign in ([1] if periodic else [1, -1])]
    expected = sum(stats.norm.pdf(x[:, None] - copy, scale=h) for copy in copies).prod(-1).mean(-1)
    fitted = lepski.fit(rows, bandwidth=h, bounds=(0, 1), periodic=periodic)
    np.testing.assert_allclose(fitted.pdf(x), expected, rtol=1e-9)
    assert fitted.pdf(x[0] + 1) == pytest.approx(expected[0] if periodic else 0)


def error_on_normal_law(fitted, d, p=2):
    x = 1.1 * normal_rows(3000, d, 9)
    gap = fitted.pdf(x) - stats.norm.pdf(x).prod(axis=1)
    return np.mean(np.abs(gap) ** p / stats.norm.pdf(x, scale=1.1).prod(axis=1)) ** (1 / p)


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "global"},
        {"rule": "global", "p": 1},
        {"rule": "global", "p": 4},
        {"rule": "global", "family": "convolution"},
        {"rule": "global", "isotropic": True},
        {"rule": "global", "candidates": [0.1, 0.45, 2]},
        {"rule": "global", "candidates": np.geomspace(0.1, 2, 20)},
        {"rule": "pointwise"},
        {"rule": "plugin"},
    ],
)
def test_named_rules_are_near_the_best_bandwidth(options):
    rows, p = normal_rows(1000, 4), options.get("p", 2)
    best = min(error_on_normal_law(lepski.fit(rows, bandwidth=h), 4, p) for h in (0.35, 0.42, 0.5))
    error = error_on_normal_law(lepski.fit(rows, **options), 4, p)
    assert error < (1.5 if options["rule"] == "plugin" else 1.25) * best


def test_selection_under_noise_beats_ignoring_it():
    noisy = normal_rows(3000, 4) + RNG(1).laplace(0, 0.4, (3000, 4))
    aware = lepski.fit(noisy, lepski.Laplace(scale=0.4), rule="global")
    assert error_on_normal_law(aware, 4) < error_on_normal_law(lepski.fit(noisy, rule="global"), 4)


def test_a_derivative_selects_its_own_bandwidth():
    x = normal_rows(200, 4, 1)
    slope = -x[:, 0] * stats.norm.pdf(x).prod(axis=1)
    found = lepski.fit(normal_rows(2000, 4)).derivative(x, (1, 0, 0, 0))
    assert np.linalg.norm(found - slope) < 0.6 * np.linalg.norm(slope)


@pytest.mark.parametrize("law", ["tilted", "clusters", "curved", "heavy", "skewed", "uniform"])
def test_default_beats_scipy_on_held_out_rows(law):
    rng = RNG(0)
    rows, held = draw(law, 5000, 6, rng), draw(law, 500, 6, rng)
    assert lepski.fit(rows).logpdf(held).mean() > stats.gaussian_kde(rows.T).logpdf(held.T).mean()


def test_default_beats_scipy_on_earthquakes(read_data):
    rows = read_data("fiji_quakes.csv").to_numpy(float)
    rows = rows + RNG(0).uniform(-0.5, 0.5, rows.shape) * [0.01, 0.01, 1, 0.1, 1]
    rows, held = np.split(RNG(1).permutation(rows), [750])
    peer = stats.gaussian_kde(rows.T).logpdf(held.T).mean()
    assert lepski.fit(rows).logpdf(held).mean() > peer + 0.5


@pytest.mark.parametrize(("n", "d"), [(2000, 12), (300, 32), (6, 4)])
def test_default_keeps_the_moments(n, d):
    rows = draw("curved", n, d, RNG(0))
    fitted = lepski.fit(rows)
    assert np.isfinite(fitted.logpdf(np.vstack([rows[:3], np.full(d, 1e4)]))).all()
    np.testing.assert_allclose(fitted.mean(), rows.mean(axis=0), atol=1.5 / np.sqrt(n))
    np.testing.assert_allclose(fitted.var(), rows.var(axis=0), rtol=3 / np.sqrt(n))


@pytest.mark.parametrize("rule", ["auto", "global", "pointwise"])
def test_units_order_and_threads_do_not_matter(rule):
    rows = draw("curved", 600, 4, RNG(0))
    scale, shift = np.array([1e-6, 1, 30, 1e6]), np.array([0, -5, 1e3, 0])
    expected = lepski.fit(rows, rule=rule, threads=1).pdf(rows[:30])
    moved = lepski.fit(RNG(1).permutation(rows) * scale + shift, rule=rule, threads=2)
    np.testing.assert_allclose(moved.pdf(rows[:30] * scale + shift) * 30, expected, rtol=1e-5)


@pytest.mark.parametrize("kind", ["normal", "laplace", "some rows", "error bars"])
def test_default_removes_noise(kind):
    rng = RNG(0)
    rows, held = draw("clusters", 3000, 5, rng), draw("clusters", 500, 5, rng)
    sd = rng.uniform(0.1, 1, (3000, 1)) * np.ones(5) if kind == "error bars" else 0.6
    alpha = 0.5 if kind == "some rows" else 1
    errors = rng.laplace(0, 0.5**0.5, rows.shape) if kind == "laplace" else normal_rows(3000, 5, 3)
    noisy = rows + sd * errors * (rng.random((3000, 1)) < alpha)
    noise = (lepski.Laplace if kind == "laplace" else lepski.Normal)(sd=sd)
    aware, blind, clean = (
        fitted.logpdf(held).mean()
        for fitted in (lepski.fit(noisy, noise, alpha=alpha), lepski.fit(noisy), lepski.fit(rows))
    )
    assert clean - aware < 0.5 * (clean - blind)


def test_default_respects_bounds():
    rng = RNG(0)
    rows, held = rng.exponential(size=(2, 1500, 4))
    fitted = lepski.fit(rows, bounds=(0, None))
    assert fitted.pdf([-0.01, 1, 1, 1]) == 0
    assert fitted.logpdf(held).mean() > lepski.fit(rows).logpdf(held).mean()
    x = rng.exponential(1.5, size=(8000, 4))
    mass = np.mean(fitted.pdf(x) / stats.expon.pdf(x, scale=1.5).prod(axis=1))
    assert mass == pytest.approx(1, abs=0.03)


def test_default_follows_weights():
    rows = 2 * normal_rows(4000, 4)
    weights = stats.norm.pdf(rows[:, 0], loc=1) / stats.norm.pdf(rows[:, 0], scale=2)
    fitted = lepski.fit(rows, weights=weights)
    assert (fitted.mean()[0], fitted.var()[0]) == pytest.approx((1, 1), abs=0.1)


@pytest.mark.parametrize("distance", [1e4, 1e9])
def test_a_distant_cluster_leaves_the_core_alone(distance):
    rows = normal_rows(2100, 4)
    rows[2000:] += distance
    fitted = lepski.fit(rows)
    peak = (2 * np.pi) ** -2 / 21
    assert fitted.pdf(np.zeros(4)) == pytest.approx(20 * peak, rel=0.15)
    assert fitted.mean() == pytest.approx(rows.mean(axis=0), rel=0.05)


def test_rounded_columns_give_no_comb():
    rows = normal_rows(3000, 4)
    rows[:, 0] = np.round(rows[:, 0])
    fitted = lepski.fit(rows)
    assert fitted.pdf([0.5, 0, 0, 0]) > 0.7 * fitted.pdf([0, 0, 0, 0])


@pytest.mark.parametrize("others", [2, 300])
def test_an_atom_is_reported(others):
    rows = np.vstack([np.zeros((700, 4)), normal_rows(others, 4), np.tile(np.eye(4), (50, 1))])
    fitted = lepski.fit(rows)
    assert fitted.atoms.shares.sum() >= 700 / len(rows)
    assert 0 < fitted.pdf(np.full(4, 1e-9)) < 1


@pytest.mark.parametrize("periodic", [False, True])
def test_default_finds_a_uniform_law_between_bounds(periodic):
    rows, held = np.split(RNG(0).random((1200, 4)), [1000])
    assert lepski.fit(rows, bounds=(0, 1), periodic=periodic).logpdf(held).mean() > -0.04


@pytest.mark.parametrize(
    "options",
    [{}, {"rule": "pointwise"}, {"rule": "pointwise", "constants": "theory", "isotropic": True}],
)
@pytest.mark.filterwarnings("ignore::lepski.LepskiWarning")
def test_a_saved_fit_gives_the_same_values(options, tmp_path):
    rows = normal_rows(200, 4)
    fitted = lepski.fit(rows, lepski.Laplace(sd=0.2), **options)
    fitted.save(tmp_path / "fit", rows=True)
    np.testing.assert_array_equal(lepski.load(tmp_path / "fit").pdf(rows), fitted.pdf(rows))


def test_distant_bounds_cost_no_accuracy():
    rows, held = 30 + RNG(0).normal(size=(2, 1000, 5)).cumsum(axis=2)
    free, bounded = lepski.fit(rows), lepski.fit(rows, bounds=(0, None))
    np.testing.assert_allclose(bounded.logpdf(held), free.logpdf(held), atol=1e-6)
    np.testing.assert_allclose(bounded.var(), free.var(), rtol=1e-6)
    # Covariances come from 840,000 draws, so that one draw moves them by 2e-6.
    np.testing.assert_allclose(bounded.cov(), free.cov(), rtol=1e-5)
    assert bounded.pdf(held[0] - 40) == 0


def test_a_bound_on_one_column_leaves_the_others_correlated():
    rows, held = RNG(0).normal(size=(2, 1000, 5)).cumsum(axis=2)
    rows[:, 0], held[:, 0] = RNG(1).exponential(size=(2, 1000))
    fitted = lepski.fit(rows, bounds=[(0, None)] + [(None, None)] * 4)
    assert fitted.logpdf(held).mean() > lepski.fit(rows).logpdf(held).mean()
    np.testing.assert_allclose(fitted.cov()[1:, 1:], np.cov(rows[:, 1:].T), rtol=0.15)
    assert fitted.cdf(np.full(5, 1e3)) == pytest.approx(1, abs=1e-3)
    assert fitted.rvs(1000, random_state=0)[:, 0].min() >= 0


def test_one_dominant_weight_under_noise_does_not_overflow():
    rows, weights = normal_rows(40, 5), np.r_[300.0, 20.0, np.full(38, 0.1)]
    fitted = lepski.fit(rows, lepski.Normal(sd=0.3), rule="global", weights=weights)
    assert np.isfinite(fitted.selection.criterion).all()
    assert np.abs(fitted.pdf(rows)).max() < 100


def test_doubts_are_flagged_as_on_a_lattice():
    rows = normal_rows(300, 4)
    with pytest.warns(lepski.LepskiWarning, match="smallest"):
        lepski.fit(rows, rule="global", candidates=[3, 4, 5], isotropic=True)
    with pytest.warns(lepski.LepskiWarning, match="No theorem"):
        lepski.fit(rows, lepski.Laplace(sd=0.1), rule="plugin")


def test_chunks_of_many_columns_keep_one_bounded_sample_in_any_order():
    rows = normal_rows(120_000, 128).astype(np.float32)
    rows[:24_000] = 7
    weights = np.where(rows[:, 0] > 0, 3.0, 1.0)
    fits = []
    for order, pieces in (np.arange(len(rows)), 5), (np.argsort(rows[:, 1]), 7):
        summary = lepski.Summary()
        for chunk in np.array_split(order, pieces):
            summary += lepski.Summary(rows[chunk], weights=weights[chunk])
        assert len(pickle.dumps(summary)) < 90e6
        fits.append(lepski.fit(summary, bandwidth=0.1))
    np.testing.assert_allclose(fits[0].mean(), fits[1].mean(), atol=1e-12)
    np.testing.assert_allclose(fits[0].mean(), np.average(rows, 0, weights), atol=0.05)
