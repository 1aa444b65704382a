"""Signals and images on a grid."""

import numpy as np
import pytest
from scipy import ndimage

import lepski


def noisy(signal, sd, seed=0):
    return signal + np.random.default_rng(seed).normal(scale=sd, size=signal.shape)


def steps(n=2048):
    t = np.linspace(0, 1, n)
    return 1.0 * (t > 0.2) - 2.0 * (t > 0.55) + 1.5 * (t > 0.8)


def disc(n=96):
    x, y = np.meshgrid(*2 * [np.linspace(-1, 1, n)])
    return 1.0 * (np.hypot(x, y) < 0.6)


def error(found, signal):
    return np.mean((found.values - signal) ** 2)


@pytest.mark.parametrize("shape", [(101,), (30, 17), (9, 12, 7)])
@pytest.mark.parametrize("rule", ["global", "pointwise"])
def test_one_candidate_is_a_plain_filter(shape, rule):
    values, widths = noisy(np.zeros(shape), 1), [2.0, 3.0, 2.5][: len(shape)]
    found = lepski.denoise(values, rule=rule, kernel="gaussian", candidates=[[h] for h in widths])
    expected = ndimage.gaussian_filter(values, widths, mode="reflect", truncate=8)
    np.testing.assert_allclose(found.values, expected, atol=1e-8)
    np.testing.assert_array_equal(
        found.local_bandwidths, np.broadcast_to(widths, (*shape, len(shape)))
    )


def test_each_cell_holds_the_estimate_at_its_own_bandwidth():
    values = noisy(disc(32), 0.2)
    found = lepski.denoise(values, rule="pointwise", kernel="gaussian", candidates=[2, 3, 5])
    used = np.unique(found.local_bandwidths.reshape(-1, 2), axis=0)
    assert len(used) > 2
    for widths in used:
        cells = (found.local_bandwidths == widths).all(axis=-1)
        expected = ndimage.gaussian_filter(values, widths, mode="reflect", truncate=8)
        np.testing.assert_allclose(found.values[cells], expected[cells], atol=1e-8)


@pytest.mark.parametrize("signal", [steps(), disc(), np.sin(np.linspace(0, 20, 3000))])
def test_global_rule_is_near_the_best_bandwidth(signal):
    values = noisy(signal, 0.3)
    fixed = (
        lepski.denoise(values, rule="global", candidates=[h]) for h in np.geomspace(0.5, 99, 25)
    )
    best = min(error(found, signal) for found in fixed)
    assert error(lepski.denoise(values, rule="global"), signal) < 1.4 * best


@pytest.mark.parametrize("signal", [steps(), disc()])
def test_pointwise_rule_beats_the_global_one_at_edges(signal):
    values = noisy(signal, 0.2)
    local = lepski.denoise(values, rule="pointwise")
    assert error(local, signal) < 0.85 * error(lepski.denoise(values, rule="global"), signal)
    assert local.sd == pytest.approx(0.2, rel=0.1)


def test_stripes_are_smoothed_along_their_length():
    across, along = lepski.denoise(
        noisy(np.tile(np.sin(np.arange(80) / 2), (80, 1)).T, 0.5)
    ).bandwidth
    assert along > 5 * across


def test_units_and_threads_do_not_matter():
    values = noisy(disc(40), 0.3)
    moved = lepski.denoise(1e-9 * values + 1e-7, rule="pointwise", threads=2).values
    np.testing.assert_allclose(
        (moved - 1e-7) * 1e9, lepski.denoise(values, rule="pointwise", threads=1).values, atol=1e-8
    )


@pytest.mark.parametrize("signal", [steps(), np.zeros((8, 8))])
def test_values_without_noise_come_back(signal):
    found = lepski.denoise(signal)
    np.testing.assert_array_equal(found.values, signal)
    assert not found.bandwidth.any()


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (1.0, {}, "1 to 3 dimensions"),
        (np.zeros((4, 4, 4, 4)), {}, "1 to 3 dimensions"),
        (np.zeros((9, 9, 3)), {}, "at least 4"),
        ([0, 1, np.nan, 3], {}, "index 2"),
        (np.zeros(9), {"sd": -1}, "sd"),
        (np.zeros(9), {"rule": "auto"}, "rule"),
        (np.zeros(9), {"candidates": [0, 1]}, "positive"),
        (np.zeros((9, 9)), {"candidates": [[1], [1, 2]], "isotropic": True}, "as many"),
    ],
)
def test_refusals(values, options, message):
    with pytest.raises(ValueError, match=message):
        lepski.denoise(values, **options)
