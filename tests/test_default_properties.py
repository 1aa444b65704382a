"""Laws that every default fit obeys, on seeded random samples of many shapes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lepski

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.lognormal(0, 0.7, size),
    "heavy": lambda rng, size: rng.standard_t(1.5, size),
    "flat": lambda rng, size: rng.random(size),
    "clusters": lambda rng, size: (
        rng.normal(size=size) / 3 + 2 * rng.integers(3, size=(size[0], 1))
    ),
    "tilted": lambda rng, size: np.cumsum(rng.gamma(4, size=size), axis=1),
    "rounded": lambda rng, size: np.round(rng.normal(0, 4, size)),
}


@st.composite
def samples(draw, dimensions=(1, 1, 2, 2, 3)):
    """Rows, and the standard deviation of the Laplace noise in them (0 for none)."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.sampled_from([30, 300, 2000])), draw(st.sampled_from(dimensions))
    rows = SHAPES[draw(st.sampled_from(sorted(SHAPES)))](rng, size)
    sd = draw(st.sampled_from([0.0, 0.0, 0.15]))
    return rows + rng.laplace(0, sd / 2**0.5, size), sd


def fitted(rows, sd, **options):
    return lepski.fit(rows, lepski.Laplace(sd=sd) if np.any(sd) else None, **options)


def assert_close(found, expected, tolerance):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.max(expected))


@given(samples())
def test_is_a_proper_density(sample):
    rows, _ = sample
    fit = fitted(*sample)
    everywhere = np.full(rows.shape[1], np.inf)
    assert fit.probability(-everywhere, everywhere) == pytest.approx(1, abs=1e-6)
    queries = np.concatenate([rows, 1.3 * rows, 1e3 * rows])
    assert np.all(fit.pdf(queries) >= 0)
    assert np.all(np.isfinite(fit.pdf(queries)))
    assert np.all(np.isfinite(fit.logpdf(queries)))
    assert np.all(fit.bandwidth_at(queries) > 0)


@given(samples())
def test_ignores_the_order_of_rows(sample):
    rows, sd = sample
    shuffled = np.random.default_rng(0).permutation(rows)
    assert_close(fitted(shuffled, sd).pdf(rows), fitted(rows, sd).pdf(rows), 1e-6)


@given(samples(), st.sampled_from([1e-12, 0.37, 1e12]), st.sampled_from([0.0, 30.0]))
def test_follows_shifts_and_scales(sample, scale, shift):
    rows, sd = sample
    scales = scale * np.array([1.0, 1e3, 1e-3])[: rows.shape[1]]
    moved = (rows + shift) * scales
    found = fitted(moved, sd * scales).pdf(moved) * scales.prod()
    assert_close(found, fitted(rows, sd).pdf(rows), 1e-6)


@given(samples(dimensions=(2, 2, 3)))
def test_follows_swaps_of_axes(sample):
    rows, sd = sample
    assert_close(fitted(rows[:, ::-1], sd).pdf(rows[:, ::-1]), fitted(rows, sd).pdf(rows), 1e-6)


@given(samples())
def test_is_the_same_on_any_thread_count(sample):
    rows, _ = sample
    alone, shared = (fitted(*sample, threads=count).pdf(rows) for count in (1, 3))
    assert_close(shared, alone, 1e-9)


@given(samples(dimensions=(1,)))
def test_cdf_rises_from_0_to_1(sample):
    rows, _ = sample
    points = np.sort(np.r_[-np.inf, rows[:, 0], np.linspace(-20, 20, 2001), np.inf])
    cdf = fitted(*sample).cdf(points)
    assert np.all(np.diff(cdf) >= -1e-15)
    assert cdf[[0, -1]] == pytest.approx([0, 1])


@given(samples())
def test_is_saved_without_loss(tmp_path_factory, sample):
    rows, _ = sample
    fit, path = fitted(*sample), tmp_path_factory.getbasetemp() / "default.lepski"
    fit.save(path)
    np.testing.assert_array_equal(lepski.load(path).logpdf(rows), fit.logpdf(rows))


@given(samples())
def test_keeps_the_moments_of_clean_rows(sample):
    rows, _sd = sample
    fit, root = fitted(rows, 0), np.sqrt(len(rows))
    squares = (rows - rows.mean(axis=0)) ** 2
    assert np.all(np.abs(fit.mean() - rows.mean(axis=0)) < rows.std(axis=0) / root)
    assert np.all(np.abs(fit.var() - squares.mean(axis=0)) < 2 * squares.std(axis=0) / root)
