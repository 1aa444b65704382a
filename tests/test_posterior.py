"""Each row's posterior, against closed forms and against sums over a fine grid."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lepski
from fields import Handmade, blobs, limits, patch
from laws import HandmadeLaw, Map, censored, column, logarithm, normal, steps

CENTRES, WEIGHTS, SCALES = np.array([-1.5, 1.0]), np.array([0.4, 0.6]), np.array([0.3, 0.8])
ROWS = np.array([-3.0, -1.2, -0.3, 0.4, 2.5])


def two_humps(atom=0.0):
    made = Handmade(1, blobs=[blobs(CENTRES, WEIGHTS * (1 - atom), SCALES, 1.0)])
    return HandmadeLaw([], plain=made, atoms={(0.0,): atom} if atom else {}).density()


def on_grid(prior, likelihood, edges):
    """The posterior masses of the cells, their places, and the evidence. Atoms lie on edges."""
    atoms, shares = prior.column_atoms[0]
    masses = np.diff(prior.cdf(edges))
    masses[np.searchsorted(edges, atoms) - 1] -= shares
    places = np.concatenate([(edges[1:] + edges[:-1]) / 2, atoms])
    joint = np.concatenate([masses, shares]) * likelihood(places)
    return joint / joint.sum(), places, joint.sum()


def assert_matches_grid(prior, noise, pdf, rows=ROWS, tolerance=2e-3):
    edges = np.arange(-12_000, 40_001) / 1000
    found = prior.posterior(rows, noise)
    for i, z in enumerate(rows):
        masses, x, evidence = on_grid(prior, lambda x, z=z: pdf(z - x), edges)
        mean = masses @ x
        sd = np.sqrt(masses @ (x - mean) ** 2)
        assert found.mean()[i] == pytest.approx(mean, abs=tolerance * sd)
        assert found.std()[i] == pytest.approx(sd, rel=tolerance)
        assert found.log_evidence[i] == pytest.approx(np.log(evidence), abs=tolerance)
        assert found.cdf(0.25)[i] == pytest.approx(masses[x <= 0.25].sum(), abs=tolerance)
        quantile = found.ppf(0.2)[i]
        assert masses[x < quantile - 2e-3].sum() < 0.2 + tolerance
        assert masses[x < quantile + 2e-3].sum() > 0.2 - tolerance


def normal_and_laplace(y):
    """The density of N(0, 1/4) plus a Laplace variable of scale 1/2."""
    return (stats.exponnorm.pdf(y, 1, scale=0.5) + stats.exponnorm.pdf(-y, 1, scale=0.5)) / 2


@pytest.mark.parametrize("atom", [0.0, 0.5])
@pytest.mark.parametrize(
    "law",
    [
        stats.norm(0.2, 0.7),
        stats.laplace(0, 0.5),
        stats.cauchy(0, 0.4),
        stats.uniform(-1, 1.5),
        stats.gamma(2, scale=0.5),
        stats.t(3, 0, 0.5),
        stats.gumbel_r(0, 0.8),
    ],
    ids=lambda law: law.dist.name,
)
def test_every_kind_of_noise(law, atom):
    assert_matches_grid(two_humps(atom), law, law.pdf, tolerance=4e-3)


def test_a_sum_of_noises():
    noise = lepski.Normal(sd=0.5) + lepski.Laplace(scale=0.5)
    assert_matches_grid(two_humps(), noise, normal_and_laplace)
    own = lepski.Normal(sd=np.full(len(ROWS), 0.5)) + lepski.Laplace(scale=0.5)
    assert_matches_grid(two_humps(), own, normal_and_laplace, tolerance=0.01)


@pytest.mark.parametrize("shape", [0.05, 0.5])
def test_noise_with_a_pole(shape):
    prior, law = two_humps(), stats.gamma(shape)
    x = ROWS[:, None] - law.ppf((np.arange(20_000) + 0.5) / 20_000)
    heights = prior.pdf(x)
    found = prior.posterior(ROWS, law)
    assert found.log_evidence == pytest.approx(np.log(heights.mean(axis=1)), abs=3e-3)
    assert found.mean() == pytest.approx((heights * x).sum(1) / heights.sum(1), abs=3e-3)


def test_noise_from_a_control_sample():
    law = stats.gamma(4, scale=0.3)
    noise = lepski.NoiseSample(law.rvs(50_000, random_state=0))
    assert_matches_grid(two_humps(), noise, law.pdf, ROWS[1:], tolerance=0.05)


def test_discrete_noise():
    counts = np.arange(15)
    x = ROWS[1:, None] - counts
    joint = two_humps().pdf(x) * stats.poisson.pmf(counts, 2)
    found = two_humps().posterior(ROWS[1:], stats.poisson(2))
    assert found.mean() == pytest.approx((joint * x).sum(1) / joint.sum(1), abs=0.03)


PRIORS = {
    "lognormal": lambda: HandmadeLaw([([logarithm()], normal([0], 1))]),
    "censored": lambda: HandmadeLaw([([censored()], normal([0], 1))], columns=[column([0])]),
    "discrete": lambda: HandmadeLaw(
        [([steps([0, 1, 3], [-0.5, 1])], normal([0], 1))], columns=[column([0, 1, 3], 1, True)]
    ),
    "bounded": lambda: HandmadeLaw(
        [],
        plain=Handmade(1, patches=[patch(np.full(30, 0.5), [-1], [[0.2]], [limits(0, 2)])]),
        bounds=[limits(0, 2)],
    ),
    "faint spike": lambda: HandmadeLaw(
        [], plain=Handmade(1, blobs=[blobs([0, 2.3], [0.99, 0.01], [1, 1e-4], 1.0)])
    ),
}


@pytest.mark.parametrize("name", PRIORS)
def test_every_kind_of_prior(name):
    law = stats.norm(0, 0.6)
    assert_matches_grid(PRIORS[name]().density(), law, law.pdf, ROWS[1:], tolerance=4e-3)


@pytest.mark.parametrize("rule", ["auto", "global"])
def test_the_noise_defaults_to_the_fit(rule):
    rng = np.random.default_rng(0)
    noisy = rng.gamma(3, size=3000) + rng.laplace(0, 0.5, 3000)
    fit = lepski.fit(noisy, lepski.Laplace(scale=0.5), rule=rule)
    assert_matches_grid(fit, None, stats.laplace(0, 0.5).pdf, noisy[:3])


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (1.7e9, 60), (0, 1e-30)])
def test_each_row_has_its_own_error_bar_however_small_large_or_far(shift, unit):
    prior = HandmadeLaw([], plain=normal([shift], unit**2)).density()
    z = np.array([0.5, 0.5, 0.5, 0.5, 1e9, 300, -40])
    sd = np.array([1e-12, 0.013, 0.77, 1e6, 1e9, 1, 0.1])
    found = prior.posterior(shift + unit * z, lepski.Normal(sd=unit * sd))
    assert (found.mean() - shift) / unit == pytest.approx(z / (1 + sd**2), abs=1e-4)
    assert found.std() / unit == pytest.approx(sd / np.hypot(1, sd), rel=1e-3)
    evidence = stats.norm.logpdf(z, 0, np.hypot(1, sd)) - np.log(unit)
    assert found.log_evidence == pytest.approx(evidence, abs=1e-3)


def test_exact_and_unobserved_rows():
    prior = two_humps(0.3)
    sd = [0, 0, np.nan, np.inf]
    found = prior.posterior([0.7, 0.0, np.nan, 5.0], lepski.Normal(sd=sd))
    assert found.mean()[:2].tolist() == [0.7, 0.0]
    assert found.std()[:2].tolist() == [0, 0]
    assert found.log_evidence == pytest.approx([prior.logpdf(0.7), np.log(0.3), 0, 0], abs=1e-3)
    assert found.mean()[2:] == pytest.approx(prior.mean(), abs=1e-3)
    assert found.ppf(0.9)[2:] == pytest.approx(prior.ppf(0.9), abs=1e-3)


def test_a_share_of_noisy_rows():
    prior, noise = two_humps(0.3), lepski.Normal(sd=1)
    noisy, found = prior.posterior(ROWS, noise), prior.posterior(ROWS, noise, alpha=0.4)
    clean, blurred = 0.6 * prior.pdf(ROWS), 0.4 * np.exp(noisy.log_evidence)
    assert np.exp(found.log_evidence) == pytest.approx(clean + blurred, rel=1e-3)
    mean = (clean * ROWS + blurred * noisy.mean()) / (clean + blurred)
    assert found.mean() == pytest.approx(mean, abs=1e-3)
    assert prior.posterior(0.0, noise, alpha=0.4).std() == 0  # Only a clean row hits the atom.


def test_an_atom_counts_against_both_signs():
    found = two_humps(0.5).posterior(ROWS, lepski.Normal(sd=1))
    below, above = found.cdf(-1e-9), found.sf(0)
    assert found.false_sign_rate() == pytest.approx(1 - np.maximum(below, above), abs=1e-6)
    assert found.false_sign_rate()[2] > 0.5
    assert found.median()[2] == 0


def test_replicates_with_more_readings_are_trusted_more():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(4000, 1)) + rng.normal(size=(4000, 4))
    table[::2, 1:] = np.nan
    means, noise = lepski.replicates(table)
    spread = lepski.fit(means, noise).posterior(means, noise).std()
    assert np.median(spread[::2]) == pytest.approx(0.5**0.5, rel=0.06)
    assert np.median(spread[1::2]) == pytest.approx(0.2**0.5, rel=0.06)


def test_an_angle_is_followed_across_the_seam():
    bounds = [limits(0, 2 * np.pi, True)]
    made = Handmade(1, blobs=[blobs([0.1], [1], [0.3], 1.0)], bounds=bounds)
    found = HandmadeLaw([], plain=made, bounds=bounds).density()
    turns = 2 * np.pi * np.array([0, 1, -7])
    assert found.posterior(turns - 0.5, lepski.Normal(sd=0.3)).mean() == pytest.approx(
        turns - 0.2, abs=1e-3
    )


@pytest.mark.parametrize("noise", ["shared", "bars", "uniform", "narrow", "partial"])
def test_many_rows_get_the_answers_of_few(noise):
    rng = np.random.default_rng(0)
    prior, size = two_humps(0.3), 40_000
    sd = np.exp(rng.normal(-1, 0.7, size))
    z = prior.rvs(size, rng) + (0.003 if noise == "narrow" else 0.3) * rng.uniform(-1, 1, size)
    z[:2], sd[2] = (np.nan, 0.0), 0.0

    def answers(rows):
        law = {"bars": lepski.Normal(sd=sd[rows]), "uniform": lepski.Uniform(half_width=0.3)}.get(
            noise, lepski.Normal(sd=0.002 if noise == "narrow" else 0.5)
        )
        p = prior.posterior(z[rows], law, alpha=0.5 if noise == "partial" else 1)
        return np.array([p.mean(), p.std(), p.ppf(0.1), p.log_evidence, p.sf(0.0)])

    few = np.hstack([answers(slice(start, start + 15)) for start in range(0, 300, 15)])
    errors = abs(answers(slice(None))[:, :300] - few)
    assert (errors[:3] <= 3e-3 * few[1] + 1e-12).all()
    assert errors[3:].max() < 3e-3


def test_draws_follow_the_posterior():
    found = two_humps(0.3).posterior(ROWS, lepski.Laplace(sd=1))
    draws = found.rvs(20_000, random_state=1)
    assert np.array_equal(draws, found.rvs(20_000, random_state=1))
    assert np.mean(draws <= 0, axis=0) == pytest.approx(found.cdf(0), abs=0.012)
    assert draws.mean(axis=0) == pytest.approx(found.mean(), abs=0.03)
    assert abs(np.corrcoef(draws.T)[0, 1]) < 0.03


def test_arguments_broadcast_against_the_rows():
    found = two_humps().posterior(ROWS, lepski.Normal(sd=1))
    lower, upper = found.interval(0.8)
    assert found.ppf([[0.1], [0.9]]) == pytest.approx(np.array([lower, upper]))
    assert found.cdf(upper) == pytest.approx(0.9)
    assert np.isnan([found.ppf(1.5), found.cdf(np.nan)]).all()
    assert (found.rvs().shape, found.rvs((2, 3)).shape) == ((5,), (2, 3, 5))
    assert np.ndim(two_humps().posterior(1.0, lepski.Normal(sd=1)).mean()) == 0
    assert two_humps().posterior([], lepski.Normal(sd=1)).ppf(0.5).shape == (0,)


def correlated(dimension, correlation):
    lags = np.subtract.outer(range(dimension), range(dimension))
    return correlation ** abs(lags)


def normal_posterior(cov, noise, z):
    """The mean, covariance and log-evidence under a centred normal prior."""
    seen = ~np.isnan(z)
    total = (cov + noise)[np.ix_(seen, seen)]
    gain = cov[:, seen] @ np.linalg.inv(total)
    return (
        gain @ z[seen],
        cov - gain @ cov[seen],
        stats.multivariate_normal.logpdf(z[seen], cov=total),
    )


@pytest.mark.parametrize(("dimension", "correlation"), [(2, 0.99), (3, -0.7), (8, 0.9), (20, 0.8)])
def test_noisy_exact_and_missing_cells_together(dimension, correlation):
    rng = np.random.default_rng(dimension)
    cov = correlated(dimension, correlation)
    sd = rng.choice([0, 0.05, 0.5, 2, np.inf], (12, dimension))
    sd[:, 0] = np.minimum(sd[:, 0], 1)
    bars = np.where(sd == np.inf, 0, sd)
    z = rng.multivariate_normal(np.zeros(dimension), cov, 12) + rng.normal(0, bars)
    prior = HandmadeLaw([], plain=normal(np.zeros(dimension), cov)).density()
    found = prior.posterior(z, lepski.Normal(sd=sd))
    z[sd == np.inf] = np.nan
    assert np.array_equal(prior.posterior(z, lepski.Normal(sd=bars)).mean(), found.mean())
    assert np.array_equal(found.mean()[sd == 0], z[sd == 0])
    upper = found.ppf(0.9)
    for i, row in enumerate(z):
        mean, spread, evidence = normal_posterior(cov, np.diag(bars[i] ** 2), row)
        deviation = np.sqrt(abs(spread.diagonal()))
        assert (abs(found.mean()[i] - mean) < 0.15 * deviation + 1e-6).all()
        assert (abs(found.cov()[i] - spread) < 0.2 * np.outer(deviation, deviation) + 1e-6).all()
        assert (abs(upper[i] - mean - 1.2816 * deviation) < 0.3 * deviation + 1e-6).all()
        assert found.log_evidence[i] == pytest.approx(evidence, abs=0.1)


@pytest.mark.parametrize("correlation", [-0.95, 1.0])
@pytest.mark.parametrize("form", ["shared", "own", "table"])
def test_correlated_noise(form, correlation):
    cov, noise = correlated(2, 0.6), 0.5 * correlated(2, correlation)
    z = np.array([[1.0, -0.5], [0.2, 2.0], [np.nan, 1.0]])
    if form == "table":
        noise = noise + 0.05 * np.eye(2)
        law = lepski.CharacteristicFunction(lambda t: np.exp(-0.5 * (t @ noise * t).sum(1)), 2)
    else:
        law = lepski.Normal(cov=noise if form == "shared" else np.tile(noise, (3, 1, 1)))
    found = HandmadeLaw([], plain=normal([0, 0], cov)).density().posterior(z, law)
    for i, row in enumerate(z):
        mean, spread, evidence = normal_posterior(cov, noise, row)
        assert found.mean()[i] == pytest.approx(mean, abs=0.03)
        assert found.cov()[i] == pytest.approx(spread, abs=0.04)
        assert found.log_evidence[i] == pytest.approx(evidence, abs=0.04)


def test_atoms_on_points_lines_and_levels():
    """Against draws of the prior, weighted by the likelihood."""
    latent = normal([0, 0, 0], correlated(3, 0.7), 0.8)
    maps = [Map(), censored(0.0), steps([0, 1], [0.3])]
    columns = [column(), column([0]), column([0, 1], 1, True)]
    law = HandmadeLaw([(maps, latent)], atoms={(0.0, 0.0, 0.0): 0.2}, columns=columns)
    prior = law.density()
    x = prior.rvs(400_000, random_state=0)
    z = np.array([[0.5, 0.3, np.nan], [0.2, np.nan, 1], [-0.3, 0, 0], [1, -0.2, 0], [np.nan] * 3])
    sd = np.array([[0.5, 0.5, 0], [0.5, 0, 0], [0.5, 0, 0], [0.3, 0.4, 0], [0, 0, 0]])
    found = prior.posterior(z, lepski.Normal(sd=sd))
    for i, (row, bars) in enumerate(zip(z, sd, strict=True)):
        noisy = np.exp(-0.5 * ((x - row) / np.where(bars > 0, bars, 1)) ** 2)
        weights = np.where(np.isnan(row), 1, np.where(bars > 0, noisy, x == row)).prod(axis=1)
        assert found.mean()[i] == pytest.approx(np.average(x, 0, weights), abs=0.025)
        assert found.cdf(0)[i] == pytest.approx(np.average(x <= 0, 0, weights), abs=0.025)


def test_many_discrete_cells_fill_in_a_continuous_one():
    maps = [Map(), *[steps([0, 2], [0.0])] * 5]
    columns = [column(), *[column([0, 2], 2, True)] * 5]
    prior = HandmadeLaw(
        [(maps, normal(np.zeros(6), correlated(6, 0.7)))], columns=columns
    ).density()
    x = prior.rvs(200_000, random_state=0)
    z = np.array([[np.nan, 2, 2, 2, 2, 2], [np.nan, 0, 0, 2, 2, 2], [np.nan, np.nan, 2, 0, 0, 0]])
    found = prior.posterior(z, lepski.Normal(sd=0))
    for i, row in enumerate(z):
        alike = ((x == row) | np.isnan(row)).all(axis=1)
        assert found.mean()[i] == pytest.approx(x[alike].mean(axis=0), abs=0.12)
        density = alike.mean() / 2 ** np.isfinite(row).sum()
        assert found.log_evidence[i] == pytest.approx(np.log(density), abs=0.15)


def test_a_share_of_noisy_rows_in_the_plane():
    cov, z = correlated(2, 0.6), np.array([1.0, -0.5])
    mean, _, evidence = normal_posterior(cov, np.eye(2), z)
    clean, noisy = 0.7 * stats.multivariate_normal.pdf(z, cov=cov), 0.3 * np.exp(evidence)
    prior = HandmadeLaw([], plain=normal([0, 0], cov)).density()
    found = prior.posterior(z, lepski.Normal(sd=1), alpha=0.3)
    assert found.mean() == pytest.approx((clean * z + noisy * mean) / (clean + noisy), abs=0.02)
    assert np.mean(found.rvs(2000, 0)[:, 0] == 1) == pytest.approx(
        clean / (clean + noisy), abs=0.04
    )


def test_missing_cells_of_a_table_are_filled_in_by_name():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    fit = lepski.fit(pd.DataFrame({"x": x, "y": x**2 + rng.normal(0, 0.3, 4000)}))
    found = fit.posterior(pd.DataFrame({"y": [np.nan, 2.0], "note": "text", "x": [1.5, np.nan]}))
    assert found.mean()[0] == pytest.approx([1.5, 2.25], abs=0.1)
    assert found.sf({"y": 0, "x": 0})[1] == pytest.approx([0.5, 1], abs=0.1)
    assert abs(found.rvs(200, 0)[:, 1, 0]).mean() == pytest.approx(2**0.5, abs=0.1)


def test_error_bars_follow_the_index():
    rows, sd = pd.Series([1.0, 1.0], ["a", "b"]), pd.Series([2.0, 0.0], ["b", "a"])
    assert (two_humps().posterior(rows, lepski.Normal(sd=sd)).std() > 0).tolist() == [False, True]


def test_dates_are_answered_in_dates():
    rng = np.random.default_rng(0)
    start, hour = np.datetime64("2024-03-01T00:00:00"), np.timedelta64(3600, "s")
    fit = lepski.fit(start + rng.normal(0, 2**0.5, 100_000) * hour, lepski.Normal(sd=hour))
    found = fit.posterior([start + 2 * hour])
    assert (found.mean() - start) / hour == pytest.approx([1], abs=0.1)
    assert found.std() / hour == pytest.approx([0.5**0.5], abs=0.05)
    assert found.sf(start + hour) == pytest.approx([0.5], abs=0.05)


def test_an_impossible_row_gets_nan_and_a_warning():
    found = PRIORS["bounded"]().density().posterior([1.0, 5.0], lepski.Uniform(half_width=1))
    with pytest.warns(lepski.LepskiWarning, match="1 row.* such as row 1"):
        assert np.isnan(found.mean()).tolist() == [False, True]
    assert found.log_evidence[1] == -np.inf


@pytest.mark.parametrize(
    ("rows", "noise", "alpha", "message"),
    [
        ([1.0], None, None, "needs the noise.*keeps no rows"),
        ([1.0, np.inf], lepski.Normal(sd=1), None, "inf in row 1.*NaN"),
        ([1.0, 2.0], lepski.Normal(sd=[1, np.nan]), None, "sd has nan in row 1"),
        ([1.0, 2.0], lepski.Normal(sd=[1, 1, 1]), None, r"shape \(2, 1\) for each row"),
        ([1.0], lepski.Normal(sd=1), 1.5, "alpha is the share"),
    ],
)
def test_bad_input_names_its_cause(rows, noise, alpha, message):
    with pytest.raises(ValueError, match=message):
        two_humps().posterior(rows, noise, alpha=alpha)


def test_bad_questions_name_their_cause():
    rng = np.random.default_rng(0)
    z, noise = rng.normal(0, 3, 500), lepski.Normal(sd=rng.uniform(0.1, 2, 500))
    fit = lepski.fit(z, noise)
    with pytest.raises(ValueError, match="each row of the fit had its own"):
        fit.posterior(z)
    with pytest.raises(ValueError, match=r"give them the shape \(2, 1\)"):
        fit.posterior(z, noise).ppf([0.1, 0.9])
    with pytest.raises(ValueError, match="level must lie"):
        fit.posterior(z, noise).interval(95)
    space = HandmadeLaw([], plain=normal(np.zeros(4), np.eye(4))).density()
    with pytest.raises(ValueError, match="in row 0, the noise's cov must be"):
        space.posterior(np.zeros((1, 4)), lepski.Normal(cov=[correlated(4, 1.5)]))
    tied = lepski.Normal(cov=correlated(4, 0.5)) + lepski.Laplace(sd=1)
    with pytest.raises(ValueError, match="ties 4 columns"):
        space.posterior(np.zeros(4), tied).mean()


def test_a_faint_far_tail_leaves_the_quantiles_exact(rng):
    true = np.r_[1.0, rng.lognormal(11, 0.6, 3000)]
    rows = true * rng.normal(1, 0.2, 3001)
    noise = lepski.Normal(sd=0.2 * abs(rows))
    posterior = lepski.fit(rows, noise).posterior(rows, noise)
    for share in (0.05, 0.25, 0.5, 0.75):
        assert posterior.cdf(posterior.ppf(share))[0] == pytest.approx(share, abs=0.005)
