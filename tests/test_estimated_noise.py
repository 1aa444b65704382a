"""Control samples, replicates, and errors that differ from row to row."""

import numpy as np
import pytest
from scipy import stats

import lepski
from lepski import _core

T = np.linspace(0.1, 12, 60)
GRID = np.linspace(-5, 5, 201)
TRUTH = (stats.norm(-1, 0.7).pdf(GRID) + stats.norm(1, 0.5).pdf(GRID)) / 2


def signal(rng, rows):
    return np.where(rng.random(rows) < 0.5, rng.normal(-1, 0.7, rows), rng.normal(1, 0.5, rows))


def error(data, noise, rule="global"):
    return np.mean((lepski.fit(data, noise, rule=rule).pdf(GRID) - TRUTH) ** 2)


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        (stats.norm(), np.exp(-(T**2) / 2)),
        (stats.laplace(), 1 / (1 + T**2)),
        (stats.gamma(2), (1 - 1j * T) ** -2),
        (stats.cauchy(), np.exp(-T)),
        (stats.uniform(-2, 4), np.sinc(2 * T / np.pi)),
    ],
    ids=["normal", "laplace", "gamma", "cauchy", "uniform"],
)
def test_a_control_sample_beats_its_own_empirical_transform(law, expected):
    raw = shrunk = 0.0
    for seed in range(5):
        control = law.rvs(2000, random_state=seed)
        raw += np.mean(abs(np.exp(1j * np.outer(T, control)).mean(axis=1) - expected) ** 2)
        shrunk += np.mean(abs(lepski.NoiseSample(control)._law.transform(T) - expected) ** 2)
    assert shrunk < 0.6 * raw


def test_a_control_sample_keeps_its_moments_and_states_its_error():
    control = 1e6 + np.random.default_rng(0).lognormal(0, 0.7, 3000)
    law = lepski.NoiseSample(control)._law
    assert law.offset[0] == pytest.approx(control.mean(), abs=1e-6)
    assert -2 * np.log(abs(law.transform([0.02])[0])) / 0.02**2 == pytest.approx(
        control.var(), 0.01
    )
    expected = (1 - abs(law.transform(T)) ** 2) / 3000
    np.testing.assert_allclose(law.transform_variance(T), expected, rtol=1e-6)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_control_sample_keeps_the_dependence_between_its_axes(dimension):
    rng = np.random.default_rng(0)
    factor = np.tril(np.ones((dimension, dimension))) * [[1e-3], [1], [40]][:dimension]
    elliptical = rng.normal(size=(20_000, dimension)) * rng.exponential(size=(20_000, 1)) ** 0.5
    law = lepski.NoiseSample(elliptical @ factor.T)._law
    standard = 1.5 * rng.normal(size=(500, dimension))
    expected = 1 / (1 + (standard**2).sum(axis=1) / 2)
    misfit = law.transform(standard @ np.linalg.inv(factor)) - expected
    assert np.sqrt(np.mean(abs(misfit) ** 2)) < 0.012  # Independent axes would give 0.04 or more.


def test_one_wild_draw_does_not_set_a_control_variance():
    control = np.r_[np.random.default_rng(0).normal(size=3000), 60]
    law = lepski.NoiseSample(control)._law
    assert law.width()[0] == pytest.approx(1, abs=0.05)
    assert law.covariance()[0] == np.inf


def test_a_constant_column_of_a_control_is_an_exact_shift():
    control = np.c_[np.full(100, 3.0), np.random.default_rng(0).normal(size=100)]
    law = lepski.NoiseSample(control)._law
    assert (law.offset[0], law.width()[0]) == (3.0, 0.0)


@pytest.mark.parametrize("readings", [1, 2, 3, 4])
def test_replicates_give_the_law_of_each_count(readings):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(8000, 1)) + rng.laplace(size=(8000, 4))
    table[np.arange(4) > np.arange(8000)[:, None] % 4] = np.nan
    means, noise = lepski.replicates(table)
    np.testing.assert_allclose(means, np.nanmean(table, axis=1))
    law = noise._own.laws[noise._own.values[readings - 1]]
    np.testing.assert_allclose(law.transform(T), (1 + (T / readings) ** 2) ** -readings, atol=0.03)


def test_replicates_never_give_a_root_the_wrong_sign():
    rng = np.random.default_rng(0)
    table = rng.uniform(-1, 1, size=(20_000, 2))
    table[0, 1] = np.nan
    single = lepski.replicates(table)[1]._own.laws[0].transform(T).real
    assert (single * np.sinc(T / np.pi) > -0.002).all()
    np.testing.assert_allclose(single[T < 2.5], np.sinc(T[T < 2.5] / np.pi), atol=0.02)


def test_replicates_in_three_dimensions_and_with_many_readings():
    rng = np.random.default_rng(0)
    cov = np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 4]])
    table = 5 * rng.normal(size=(600, 1, 3)) + rng.multivariate_normal([0, 0, 0], cov, (600, 60))
    counts = np.arange(600) % 60 + 1
    table[np.arange(60) >= counts[:, None]] = np.nan
    means, noise = lepski.replicates(table)
    assert means.shape == (600, 3)
    assert len(noise._own.laws) < 25
    stated = np.array([law.covariance() for law in noise._own.laws])[noise._own.values]
    np.testing.assert_allclose((stated * counts[:, None]).mean(axis=0), cov.ravel(), atol=0.12)


def test_a_subject_without_readings_stays_in_step_with_its_weight():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 1)) + 0.5 * rng.normal(size=(300, 3))
    table[7], table[:100, 2] = np.nan, np.nan
    means, noise = lepski.replicates(table)
    with pytest.raises(ValueError, match="NaN in row 7"):
        lepski.fit(means, noise)
    assert lepski.fit(means, noise, weights=np.ones(300), nan_policy="omit").omitted == 1
    with pytest.raises(ValueError, match="pass those means whole"):
        lepski.fit(means[10:], noise)


@pytest.mark.parametrize(
    ("make", "values", "message"),
    [
        (lepski.NoiseSample, np.arange(5), "at least 10"),
        (lepski.NoiseSample, np.r_[np.arange(20), np.nan], "NaN in row 20"),
        (lepski.NoiseSample, np.eye(20), "1 to 3 columns"),
        (lepski.replicates, np.arange(20), "subjects, readings"),
        (lepski.replicates, np.ones((20, 1)), "two or more columns"),
        (lepski.replicates, np.ones((2, 50)), "Rows are subjects"),
        (lepski.replicates, np.r_[np.eye(20), [[np.inf] * 20]], "infinity in row 20"),
    ],
)
def test_refusals(make, values, message):
    with pytest.raises(ValueError, match=message):
        make(values)


@pytest.mark.parametrize("rule", ["auto", "global"])
def test_estimated_noise_costs_little(rule):
    errors = []
    for seed in range(24):
        rng = np.random.default_rng(seed)
        table = signal(rng, 2000)[:, None] + rng.laplace(0, 0.5, (2000, 2))
        means, noise = lepski.replicates(table)
        control = lepski.NoiseSample(rng.laplace(0, 0.5, (2000, 2)).mean(axis=1))
        known = lepski.Laplace(scale=0.25) + lepski.Laplace(scale=0.25)
        errors.append([error(means, law, rule) for law in (noise, control, known)])
    *estimated, exact = np.mean(errors, axis=0)
    assert max(estimated) < 1.5 * exact


@pytest.mark.parametrize("rule", ["auto", "global"])
def test_error_bars_beat_a_pooled_error(rule):
    own = pooled = 0.0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        sd = 10 ** rng.uniform(-4, 0.3, 2000) * (rng.random(2000) < 0.9)
        data = signal(rng, 2000) + sd * rng.normal(size=2000)
        own += error(data, lepski.Normal(sd=sd), rule)
        pooled += error(data, lepski.Normal(sd=np.sqrt(np.mean(sd**2))), rule)
    assert own < 0.5 * pooled


def test_grouped_error_bars_match_the_row_by_row_formula():
    rng = np.random.default_rng(0)
    sd = 10 ** rng.uniform(-2, 1, 1500)
    data = signal(rng, 1500) + sd * rng.normal(size=1500)
    t = np.linspace(-6, 6, 1201)
    transforms = np.exp(-0.5 * np.outer(sd, t) ** 2)
    pooled = (np.exp(1j * np.outer(data, t)) * transforms).sum(axis=0) / (transforms**2).sum(axis=0)
    spectrum = pooled * np.exp(-((0.3 * t) ** 6))
    expected = (np.exp(-1j * np.outer(GRID, t)) @ spectrum).real * 0.01 / (2 * np.pi)
    fitted = lepski.fit(data, lepski.Normal(sd=sd), bandwidth=0.3)
    np.testing.assert_allclose(fitted.pdf(GRID), expected, atol=4e-3)


@pytest.mark.parametrize("rows", [500, 60_000])
def test_groups_are_few_and_keep_the_total_covariance(rows):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(rows, 2))
    factors = rng.normal(size=(rows, 2, 2)) * 10 ** rng.uniform(-6, 2, (rows, 1, 1))
    cov = factors @ factors.transpose(0, 2, 1)
    laws, labels = _core.group_covariances(data, cov, 0)
    assert len(laws) <= 32
    stated = np.array([law.covariance() for law in laws])[labels]
    np.testing.assert_allclose(stated.sum(axis=0), cov.sum(axis=0).ravel(), rtol=1e-8)


def test_groups_do_not_depend_on_row_order_or_units():
    rng = np.random.default_rng(0)
    data, sd = rng.normal(size=(3000, 2)), rng.lognormal(-1, 1, (3000, 2))
    order, units = rng.permutation(3000), np.array([1e-9, 1e6])
    labels = _core.group_error_bars(data, sd, "normal", 0)[1]
    moved = _core.group_error_bars(data[order] * units, sd[order] * units, "normal", 0)[1]
    np.testing.assert_array_equal(moved, labels[order])


def test_every_way_to_give_error_bars_agrees():
    rng = np.random.default_rng(0)
    sd = rng.choice([0.0, 0.2, 0.5], 800)
    data = rng.normal(size=(800, 2)) + np.c_[sd * rng.normal(size=800), np.zeros(800)]
    both = np.c_[sd, np.zeros(800)]
    first, *others = (
        lepski.fit(data, noise, bandwidth=0.5).pdf(data[:50])
        for noise in (
            lepski.Normal(sd=both),
            lepski.Normal(cov=both[:, :, None] ** 2 * np.eye(2)),
            [lepski.Normal(sd=sd), None],
            lepski.Normal(sd=0.6 * both) + lepski.Normal(sd=0.8 * both),
        )
    )
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-9)


@pytest.mark.parametrize("law", [lepski.Normal, lepski.Laplace, lepski.Uniform])
def test_equal_error_bars_are_the_shared_law(law):
    data = np.random.default_rng(0).normal(size=500)
    by_row, shared = (lepski.fit(data, law(sd=sd), bandwidth=0.5) for sd in ([0.3] * 500, 0.3))
    np.testing.assert_allclose(by_row.pdf(GRID), shared.pdf(GRID), atol=1e-9)


def test_a_bad_covariance_is_named_by_its_row():
    cov = np.tile(0.01 * np.eye(3), (50, 1, 1))
    cov[17] = 0.01 * np.array([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])
    with pytest.raises(ValueError, match="row 17"):
        lepski.fit(np.random.default_rng(0).normal(size=(50, 3)), lepski.Normal(cov=cov))
