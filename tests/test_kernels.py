"""Kernels: their values, transforms and norms agree, and rough ones are refused."""

import math
import pickle

import numpy as np
import pytest

import lepski
from lepski import Kernel

KERNELS = [
    Kernel.exponential_power(),
    Kernel.exponential_power(4),
    Kernel.gaussian(),
    Kernel.gaussian(4),
    Kernel.boxes(5),
    Kernel.boxes(6, 3),
    Kernel.epanechnikov(2),
    Kernel.custom(lambda y: np.cos(np.pi * y / 4) ** 6, 2),
]


def grid(kernel):
    return np.linspace(-1, 1, 2001) * kernel.reach(1e-12), kernel.reach(1e-12) / 1e3


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_values_transform_and_norms_agree(kernel):
    y, step = grid(kernel)
    values = kernel(y)
    t = np.array([0, 0.01, 0.5, 1, 3])
    np.testing.assert_allclose(
        np.cos(np.outer(t, y)) @ values * step, kernel.transform(t), atol=1e-5
    )
    for p in (1, 2, 5):
        assert kernel.norm(p) == pytest.approx(
            (np.sum(np.abs(values) ** p) * step) ** (1 / p), 1e-3
        )
    assert kernel.norm(np.inf) == pytest.approx(np.abs(values).max(), 1e-4)
    assert np.abs(kernel.transform(kernel.cutoff(1e-3) * np.linspace(1, 4, 200))).max() <= 1.001e-3
    assert np.abs(kernel(kernel.reach(1e-4) * np.linspace(1, 2, 200))).max() <= 1.001e-4 * kernel(0)
    assert pickle.loads(pickle.dumps(kernel)) == kernel


@pytest.mark.parametrize("kernel", [*KERNELS, Kernel.flat_top()], ids=str)
@pytest.mark.parametrize("order", [1, 2])
def test_derivatives_are_slopes(kernel, order):
    y = np.array([-6.1, -0.73, 0.05, 0.41, 1.3, 2.9])
    slopes = (kernel(y + 1e-5, order - 1) - kernel(y - 1e-5, order - 1)) / 2e-5
    np.testing.assert_allclose(kernel(y, order), slopes, atol=1e-5)


@pytest.mark.parametrize("order", [2, 4, 6])
def test_order_construction(order):
    kernel = Kernel.gaussian(order)
    y, step = grid(kernel)
    moments = [np.sum(y**k * kernel(y)) * step for k in range(order + 1)]
    np.testing.assert_allclose(moments[:order], np.eye(order)[0], atol=1e-5)
    base_moment = math.prod(range(1, order, 2))
    assert moments[order] == pytest.approx(-math.factorial(order) * base_moment, 1e-5)


def test_flat_top():
    kernel = Kernel.flat_top()
    assert kernel(0) == pytest.approx(3 / (2 * np.pi))
    assert kernel(2.5) == pytest.approx((np.cos(2.5) - np.cos(5)) / (np.pi * 2.5**2))
    assert kernel.norm(1) == pytest.approx(1 / 3 + 2 * np.sqrt(3) / np.pi, 1e-4)
    assert kernel.norm(2) ** 2 == pytest.approx(4 / (3 * np.pi), 1e-4)


def test_rough_kernels_are_refused():
    rows = np.random.default_rng(0).normal(size=300)
    laplace, normal = lepski.Laplace(scale=0.2), lepski.Normal(sd=0.2)
    biweight = Kernel.custom(lambda y: (1 - y**2) ** 2, 1)
    for kernel in ("epanechnikov", Kernel.boxes(3), biweight):
        with pytest.raises(ValueError, match=r"too rough.*\|t\|\^-3 to undo noise"):
            lepski.fit(rows, laplace, rule="global", kernel=kernel)
    with pytest.raises(ValueError, match="faster than any power"):
        lepski.fit(rows, normal, rule="global", kernel=Kernel.boxes(8))
    with pytest.raises(ValueError, match="derivative of order 1"):
        lepski.fit(rows, bandwidth=1, kernel="epanechnikov").derivative(0.0)
    for kernel, alpha in [(Kernel.boxes(4), 1), ("epanechnikov", 0.4)]:
        fit = lepski.fit(rows, laplace, alpha=alpha, rule="global", kernel=kernel)
        assert fit.pdf(0) == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Kernel.gaussian(0), "order must be from 1 to 12"),
        (lambda: Kernel.boxes(1), "from 2 to 16"),
        (lambda: Kernel.exponential_power(np.nan), "power must be"),
        (lambda: Kernel.custom(lambda y: (1 - y**2) * (1 + y), 1), "symmetric"),
        (lambda: Kernel.custom(np.ones_like, 1), "fall to zero"),
        (lambda: Kernel.custom(lambda y: y**2 - 1, 1), "integral must be positive"),
        (lambda: lepski.fit([1, 2, 4], bandwidth=1, kernel="cosine"), "one of"),
    ],
)
def test_bad_kernels_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
