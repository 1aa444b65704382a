"""The rate calculator against exact values and against itself."""

from fractions import Fraction as F
from math import inf, log

import numpy as np
import pytest

from lepski import rates


@pytest.mark.parametrize(
    ("beta", "r", "mu", "p", "bounded", "general"),
    [
        (2, 2, 0, 2, ("dense", F(2, 5)), None),
        (2, 2, 2, 2, ("dense", F(2, 9)), None),
        (2, inf, 0, 2, ("tail", F(1, 3)), None),
        (2, 2, 2, 1.5, ("tail", F(4, 27)), None),
        (2, 2, 1, 1, ("tail", 0), None),
        (2, 2, 0, 4, ("dense", F(2, 5)), None),
        (2, 2, 0, 10, ("sparse 1", F(2, 5)), None),
        (2, 2, 1, 8, ("sparse 1", F(13, 48)), None),
        (0.5, 1.5, 1, 4, ("sparse 2", F(1, 16)), ("sparse 1", F(1, 32))),
        (0.5, 1.5, 1, 8, ("sparse 2", F(1, 32)), ("sparse 2", 0)),
        ((1, 2), (2, 2), (1, 2), 2, ("dense", F(2, 15)), None),
        ((1, 2), (2, 4), (1, 2), 8, ("sparse 1", F(3, 32)), None),
        ((0.25, 2), (1.5, 8), (1, 1), 4, ("sparse 2", F(4, 131)), ("sparse 2", F(1, 50))),
    ],
)
def test_zones_and_exponents(beta, r, mu, p, bounded, general):
    for is_bounded, expected in [(True, bounded), (False, general or bounded)]:
        rate = rates.pointwise_rule(beta, r=r, mu=mu, p=p, bounded=is_bounded)
        assert (rate.zone, rate.exponent) == expected
        assert rate.consistent == (expected[1] > 0)


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ({"r": inf}, 1),
        ({"r": inf, "isotropic": True}, 0),
        ({"r": 2}, 1),
        ({"r": 2, "isotropic": True}, F(1, 2)),
        ({"r": 2, "p": 3}, 0),
        ({"r": 2, "p": F(14, 3)}, F(3, 14)),
        ({"r": 2, "p": 8}, 0),
    ],
)
def test_logarithmic_factor(arguments, extra):
    rate = rates.pointwise_rule([2, 2, 2], **arguments)
    assert rate.log_power - rate.exponent == extra


def test_the_rule_is_optimal_in_the_sparse_zone():
    rate = rates.pointwise_rule(2, r=2, mu=1, p=8)
    assert rate.log_power == rate.minimax_log_power == rate.exponent
    assert rate(1e4) == pytest.approx((log(1e4) / 1e4) ** (13 / 48))


def test_exponent_is_continuous_in_the_loss():
    rng = np.random.default_rng(0)
    for _ in range(10):
        beta, r, mu = rng.uniform([0.2, 1, 0], [3, 5, 2], (2, 3)).T
        losses = [F(k, 20) for k in range(20, 240)]
        exponents = [float(rates.pointwise_rule(beta, r=r, mu=mu, p=p).exponent) for p in losses]
        assert np.abs(np.diff(exponents)).max() < 0.03


def test_conditions_of_the_theorems():
    assert not rates.pointwise_rule([1, 2], isotropic=True).attained
    assert not rates.pointwise_rule([2, 2], r=1).attained
    assert rates.pointwise_rule([2, 2], r=1, isotropic=True).attained
    assert not rates.pointwise_rule(2, bounded=False).attained
    assert rates.pointwise_rule(2, mu=2, bounded=False).attained


@pytest.mark.parametrize("p", [1, 1.5, 2, 7])
def test_the_two_papers_agree_where_they_meet(p):
    one, other = rates.global_rule([1, 3], p=p), rates.pointwise_rule([1, 3], p=p)
    assert (one.zone, one.exponent) == (other.zone, other.exponent)
    assert one.log_power == 0


def test_plugin_cases():
    assert rates.plugin_rule([1, 2], alpha=0.3, mu=2, p=4) == rates.global_rule([1, 2], p=4)
    assert rates.plugin_rule([1, 2], alpha=0.9, mu=2) == rates.global_rule([1, 2])
    assert rates.plugin_rule(3, mu=2) == rates.Rate("dense", F(3, 11))
    assert not rates.plugin_rule(2, alpha=0.5, p=4).attained
    assert not rates.plugin_rule([2, 2], mu=2).attained


def test_derivatives():
    assert rates.derivative(3, 1).exponent == F(2, 7)
    assert rates.derivative(3, 1, p=1.5).exponent == F(1, 5)
    assert rates.derivative((2, 4), (1, 1)) == rates.Rate("dense", F(1, 11))
    assert not rates.derivative((2, 4), (1, 0)).attained
    assert not rates.derivative(1, 2).consistent


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rates.global_rule(0), "beta"),
        (lambda: rates.global_rule([]), "lengths"),
        (lambda: rates.global_rule(2, p=inf), "p must"),
        (lambda: rates.pointwise_rule(2, r=0.5), "r must"),
        (lambda: rates.pointwise_rule(2, mu=inf), "mu must"),
        (lambda: rates.pointwise_rule([1, 2], mu=[1, 2, 3]), "lengths"),
        (lambda: rates.plugin_rule(2), "alpha=0"),
        (lambda: rates.derivative(2, 0.5), "order"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
