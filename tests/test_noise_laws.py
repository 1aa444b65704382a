"""Noise laws against their formulas, and through a fit."""

import pickle

import numpy as np
import pytest
from scipy import special, stats

import lepski
from lepski._inputs.labels import Layout
from lepski._inputs.units import PLAIN
from lepski._noises.base import as_noise

T = np.array([-7.0, -1.3, 0.0, 1e-3, 0.4, 1.0, 2.5, 6.0, 20.0])
GRID = np.linspace(-4, 4, 161)


def core(noise, dimension=1):
    layout = Layout(None, (PLAIN,) * dimension)
    return as_noise(noise)._matched(layout)._resolve(1000, dimension).shared


def laplace(t, scale):
    return 1 / (1 + (scale * t) ** 2)


@pytest.mark.parametrize(
    ("noise", "expected"),
    [
        (lepski.Normal(sd=0.5), np.exp(-(T**2) / 8)),
        (lepski.Normal(cov=0.25, mean=3), np.exp(3j * T - T**2 / 8)),
        (lepski.Laplace(scale=0.5), laplace(T, 0.5)),
        (lepski.Laplace(sd=np.sqrt(2)), laplace(T, 1)),
        (lepski.Uniform(half_width=2), np.sinc(2 * T / np.pi)),
        (lepski.Uniform(sd=1), np.sinc(np.sqrt(3) * T / np.pi)),
        (lepski.Cauchy(scale=0.3), np.exp(-0.3 * abs(T))),
        (lepski.Gamma(shape=2.5, scale=0.5), (1 - 0.5j * T) ** -2.5),
        (
            lepski.Laplace(scale=1) + stats.expon() + 2,
            laplace(T, 1) / (1 - 1j * T) * np.exp(2j * T),
        ),
        (stats.norm(1, 2), np.exp(1j * T - 2 * T**2)),
        (stats.norm, np.exp(-(T**2) / 2)),
        (stats.uniform(1, 2), np.exp(2j * T) * np.sinc(T / np.pi)),
        (stats.gamma(a=3, scale=2), (1 - 2j * T) ** -3),
        (stats.chi2(5), (1 - 2j * T) ** -2.5),
        (stats.exponnorm(2), np.exp(-(T**2) / 2) / (1 - 2j * T)),
        (stats.laplace_asymmetric(2), 1 / (1 - 0.5j * T) / (1 + 2j * T)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_closed_forms(noise, expected):
    np.testing.assert_allclose(core(noise).transform(T), expected, atol=1e-11)


@pytest.mark.parametrize(
    ("noise", "formula"),
    [
        (stats.logistic(1000, 0.5), lambda t: np.exp(1000j * t) / np.sinc(0.5j * t)),
        (stats.t(3), lambda t: (1 + np.sqrt(3) * abs(t)) * np.exp(-np.sqrt(3) * abs(t))),
        (stats.t(1), lambda t: np.exp(-abs(t))),
        (stats.gengamma(0.5, 1), lambda t: (1 - 1j * t) ** -0.5),
        (stats.arcsine(), lambda t: np.exp(0.5j * t) * special.j0(t / 2)),
        (stats.poisson(2), lambda t: np.exp(2 * np.expm1(1j * t))),
    ],
    ids=["logistic", "t3", "t1", "unbounded", "arcsine", "poisson"],
)
def test_scipy_laws_without_a_closed_form_are_tabulated(noise, formula):
    law = core(noise)
    np.testing.assert_allclose(law.transform(T), formula(T), atol=2e-5)
    variance = noise.var() if np.isfinite(noise.var()) else np.inf
    assert law.covariance()[0] == pytest.approx(variance, rel=2e-3)


def test_a_law_with_no_mean_is_placed_by_its_bulk():
    def levy(t):
        return np.exp(-np.sqrt(-2j * t))

    for noise in stats.levy(), lepski.CharacteristicFunction(levy):
        np.testing.assert_allclose(core(noise).transform(T), levy(T), atol=3e-4)
        assert core(noise).width()[0] < stats.levy.ppf(0.9)


@pytest.mark.parametrize("unit", [1e-12, 1.0, 1e12])
def test_a_callable_is_tabulated_in_any_units(unit):
    def formula(t):
        return np.exp(1e4j * unit * t) * np.sin(unit * t) / (unit * t) / (1 - 1j * unit * t)

    law = core(lepski.CharacteristicFunction(formula))
    frequencies = T[T != 0] / unit
    np.testing.assert_allclose(law.transform(frequencies), formula(frequencies), atol=1e-6)
    assert law.offset[0] == pytest.approx(10_001 * unit)
    assert law.width()[0] == pytest.approx(np.sqrt(4 / 3) * unit, rel=1e-4)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_callable_of_several_axes(dimension):
    scales = np.array([1e-3, 1, 50])[:dimension]
    cov = (0.9 + 0.1 * np.eye(dimension)) * np.outer(scales, scales)

    def formula(t):
        return np.exp(1j * t @ scales) / (1 + np.einsum("ij,jk,ik->i", t, cov, t) / 2)

    law = core(lepski.CharacteristicFunction(formula, dimension), dimension)
    frequencies = 3 * np.random.default_rng(0).normal(size=(700, dimension)) / scales
    np.testing.assert_allclose(law.transform(frequencies), formula(frequencies), atol=3e-4)
    np.testing.assert_allclose(law.covariance(), cov.ravel(), rtol=1e-4)


def test_laws_on_several_axes():
    t = np.random.default_rng(0).normal(size=(600, 3))
    mixed = core([lepski.Laplace(scale=2), None, stats.expon()], 3)
    np.testing.assert_allclose(mixed.transform(t), laplace(t[:, 0], 2) / (1 - 1j * t[:, 2]))
    np.testing.assert_allclose(core(stats.laplace(), 3).transform(t), laplace(t, 1).prod(axis=1))
    by_column = core(stats.laplace(0, [1, 2, 3]), 3)
    np.testing.assert_allclose(by_column.transform(t), laplace(t * [1, 2, 3], 1).prod(axis=1))
    singular = np.array([[1, 2, 0], [2, 4, 0], [0, 0, 0.0]])
    expected = np.exp(1j * t.sum(axis=1) - (t[:, 0] + 2 * t[:, 1]) ** 2 / 2)
    frozen = stats.multivariate_normal([1, 1, 1], singular, allow_singular=True)
    np.testing.assert_allclose(core(frozen, 3).transform(t), expected)


def test_a_tabulated_law_fits_like_its_closed_form_and_outlives_its_callable():
    rng = np.random.default_rng(1)
    data = rng.normal(size=2000) + rng.gamma(2, 0.3, 2000)
    closed = lepski.fit(data, lepski.Gamma(shape=2, scale=0.3), bandwidth=0.4)
    law = lepski.CharacteristicFunction(lambda t: (1 - 0.3j * t) ** -2)
    tabulated = lepski.fit(data, pickle.loads(pickle.dumps(law)), bandwidth=0.4)
    np.testing.assert_allclose(tabulated.pdf(GRID), closed.pdf(GRID), atol=2e-3)
    restored = pickle.loads(pickle.dumps(tabulated))
    np.testing.assert_array_equal(restored.derivative(GRID, 1), tabulated.derivative(GRID, 1))


@pytest.mark.parametrize(
    ("noise", "error", "message"),
    [
        (0.5, TypeError, r"lepski.Normal\(sd=0.5\)"),
        (np.ones(50), TypeError, "NoiseSample"),
        (np.cos, TypeError, "CharacteristicFunction"),
        (object(), TypeError, "got object"),
        (stats.gamma, TypeError, "frozen"),
        (stats.dirichlet([1, 2]), TypeError, "frozen"),
        (stats.norm(0, -1), ValueError, "invalid"),
        (stats.norm(0, np.ones(50)), ValueError, "error bar"),
        ([lepski.Normal(sd=0.1)], ValueError, "1 laws, but the data have 2"),
        (lepski.Normal(sd=[1, 2, 3]), ValueError, r"got shape \(3,\)"),
        (lepski.Normal(sd=np.ones(50)), ValueError, r"\(50, 2\) for each row"),
        (lepski.Normal(sd=np.nan), ValueError, "sd must be finite"),
        (lepski.Normal(cov=[[1, 2], [2, 1]]), ValueError, "semi-definite"),
        (lepski.Normal(cov=[[1, 0.5], [0, 1]]), ValueError, "symmetric"),
        (lepski.Normal(cov=[[-1, 0], [0, 1]]), ValueError, "semi-definite"),
        (lepski.Gamma(shape=0, scale=1), ValueError, "positive shape"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_not_a_noise_is_refused(noise, error, message):
    with pytest.raises(error, match=message):
        lepski.fit(np.random.default_rng(0).normal(size=(50, 2)), noise)


def test_parameters_are_checked_when_a_law_is_made():
    with pytest.raises(TypeError, match="exactly one of sd= and scale="):
        lepski.Laplace(sd=1, scale=1)
    with pytest.raises(TypeError, match="positional"):
        lepski.Normal(1)
    with pytest.raises(ValueError, match=r"sd must not be negative; got -1\.0 in entry 2"):
        lepski.Normal(sd=[1, 1, -1])
    for function in (stats.norm.pdf, np.ones_like, lambda t: 1 + t * t, lambda t: t[:3]):
        with pytest.raises(ValueError, match="characteristic function"):
            lepski.CharacteristicFunction(function)
