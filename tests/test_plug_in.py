"""The general plug-in scheme."""

import numpy as np
import pytest

import lepski


def integral_of_square(rows, bandwidth):
    """The mean of K_h(X_i - X_j) over pairs of distinct rows."""
    n, kernel = len(rows), lepski.Kernel.exponential_power()
    with_own = lepski.fit(rows, bandwidth=bandwidth, kernel=kernel).pdf(rows).mean()
    return (n * with_own - np.prod(kernel(0) / bandwidth)) / (n - 1)


@pytest.mark.parametrize("d", [1, 2])
def test_integral_of_the_squared_density(d):
    rows = np.random.default_rng(0).normal(size=(20_000, d))
    found = lepski.plug_in(rows, integral_of_square)
    assert found.value == pytest.approx((4 * np.pi) ** (-d / 2), rel=0.02)
    assert found.choice.shape == (d,)


def test_the_worked_example_is_the_u_statistic():
    rows, kernel = np.random.default_rng(0).normal(size=60), lepski.Kernel.exponential_power()
    pairs = (rows[:, None] - rows)[~np.eye(60, dtype=bool)]
    expected = kernel(pairs / 0.4).mean() / 0.4
    assert integral_of_square(rows, np.array([0.4])) == pytest.approx(expected, rel=1e-3)


def test_halves_are_disjoint_and_ignore_the_order():
    rows = np.arange(1001.0)
    found, again = (
        lepski.plug_in(r, lambda half, _: half, select=np.copy) for r in (rows, rows[::-1])
    )
    assert len(found.choice) == 500
    np.testing.assert_array_equal(np.sort(np.r_[found.choice, found.value]), rows)
    np.testing.assert_array_equal(found.value, again.value)
    assert abs(found.choice.mean() - found.value.mean()) < 60


def test_refusals():
    with pytest.raises(ValueError, match="at least 2 rows"):
        lepski.plug_in([1.0], integral_of_square)
    with pytest.raises(TypeError, match="functions"):
        lepski.plug_in([1.0, 2.0], "square")
