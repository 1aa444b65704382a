"""Minimax rates of convergence: smoothness, noise and loss in, exponent and logarithm out.

Every rate is that of the risk ``(E ||estimate - target||_p^p)^(1/p)``. Arithmetic is exact, so
that a case on the border of two zones is recognised. A float stands for the nearest fraction with
a denominator of at most a million.

The exponents and most powers of the logarithm in `pointwise_rule` are reconstructed; the page on
the papers says which, and how they were checked.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from typing import Literal

__all__ = ["Rate", "derivative", "global_rule", "plugin_rule", "pointwise_rule"]

Number = float | Fraction
PerAxis = Number | Iterable[Number]
Zone = Literal["tail", "dense", "sparse 1", "sparse 2"]

_ZERO = Fraction(0)


@dataclass(frozen=True)
class Rate:
    """The rate ``(ln n)^log_power / n^exponent``.

    Attributes
    ----------
    zone : {"tail", "dense", "sparse 1", "sparse 2"}
        Which formula gives the exponent.
    exponent : Fraction
        The minimax exponent, or 0 where no estimator is uniformly consistent.
    log_power : Fraction
        The power of ``ln n`` in the rule's upper bound.
    minimax_log_power : Fraction
        The power of ``ln n`` in the lower bound, which no estimator can beat.
    attained : bool
        Whether a theorem says that the rule reaches this rate.
    """

    zone: Zone
    exponent: Fraction
    log_power: Fraction = _ZERO
    minimax_log_power: Fraction = _ZERO
    attained: bool = True

    @property
    def consistent(self) -> bool:
        """Whether the lower bound leaves room for a uniformly consistent estimator."""
        return self.exponent > 0

    def __call__(self, n: float) -> float:
        """Return the rate at ``n`` rows, without its constant."""
        if not n > 1:
            raise ValueError(f"n must exceed 1; got {n!r}.")
        return math.pow(math.log(n), self.log_power) / math.pow(n, self.exponent)


def pointwise_rule(
    beta: PerAxis,
    *,
    r: PerAxis | None = None,
    mu: PerAxis = 0,
    p: Number = 2,
    bounded: bool = True,
    isotropic: bool = False,
) -> Rate:
    """Return the rate on a Nikol'skii class: Lepski-Willer (1.11), (1.17) and Theorems 1 to 4.

    Parameters
    ----------
    beta : number or one for each axis
        Smoothness.
    r : number or one for each axis, optional
        The norm that smoothness is measured in, from 1 to infinity. The default is ``p``.
    mu : number or one for each axis
        The noise's transform falls as ``|t|^-mu``: 2 for Laplace noise, the shape for gamma noise.
        Use 0 without noise, and whenever some rows are clean (``alpha < 1``).
    p : number
        The index of the loss.
    bounded : bool
        Whether the class holds only densities below a common bound.
    isotropic : bool
        Whether the rule searches only the diagonal of its lattice.

    Examples
    --------
    >>> pointwise_rule(2, mu=2).exponent
    Fraction(2, 9)
    """
    loss = _loss(p)
    betas, norms, mus = _per_axis(beta=beta, r=loss if r is None else r, mu=mu)
    shape = _Class(_smoothness(betas), [_inverse_norm(x) for x in norms], _decay(mus))
    zone, exponent = shape.zone_and_exponent(loss, bounded=bounded)
    if exponent <= 0:
        return Rate(zone, _ZERO, attained=False)

    free_axes = 0 if isotropic else len(betas) - 1
    kappa = shape.kappa(loss)
    if kappa > loss:
        extra = free_axes
    elif kappa == loss:
        extra = max(1, free_axes)
    else:
        extra = int(kappa == 0)
    return Rate(
        zone,
        exponent,
        log_power=exponent + extra / loss,
        minimax_log_power=exponent if kappa <= 0 else _ZERO,
        attained=shape.is_covered(loss, bounded=bounded, isotropic=isotropic),
    )


def global_rule(beta: PerAxis, *, p: Number = 2) -> Rate:
    """Return the noise-free rate when smoothness is measured in L_p: Lepski (2016), 3.4.3.

    Examples
    --------
    >>> global_rule([2, 2]).exponent
    Fraction(1, 3)
    """
    return derivative(beta, 0, p=p)


def plugin_rule(beta: PerAxis, *, alpha: float = 1.0, mu: PerAxis = 0, p: Number = 2) -> Rate:
    """Return the rate of deconvolution by plug-in: Lepski (2016), Theorem 6 and Assertion 1.

    ``mu`` is as in `pointwise_rule`, and counts only when ``alpha`` is 1. Outside the paper's three
    cases the result is the minimax exponent, with ``attained`` false.

    Examples
    --------
    >>> plugin_rule(2, alpha=0.3, mu=2).exponent
    Fraction(2, 5)
    """
    if not 0 <= alpha <= 1:
        raise ValueError(f"alpha must lie in [0, 1]; got {alpha!r}.")
    betas, mus = _per_axis(beta=beta, mu=mu)
    if not any(_decay(mus)) and alpha == 1:
        raise ValueError("mu must be positive when alpha is 1. Without noise, pass alpha=0.")
    minimax = pointwise_rule(betas, mu=mus if alpha == 1 else 0, p=p)
    covered = alpha < 0.5 or (p == 2 and (alpha < 1 or len(betas) == 1))
    return Rate(minimax.zone, minimax.exponent, attained=covered and minimax.consistent)


def derivative(beta: PerAxis, order: PerAxis, *, p: Number = 2) -> Rate:
    """Return the noise-free rate for a partial derivative: Lepski (2016), Proposition 2.

    ``attained`` is Theorem 7's claim for the plug-in rule: it needs the same order on every axis,
    or the same smoothness on every axis together with the isotropic grid.

    Examples
    --------
    >>> derivative(3, 1).exponent
    Fraction(2, 7)
    """
    loss = _loss(p)
    betas, orders = _per_axis(beta=beta, order=order)
    smoothness = _smoothness(betas)
    if not all(a >= 0 and float(a).is_integer() for a in orders):
        raise ValueError(f"order must hold non-negative integers; got {orders}.")
    gamma = 1 - 1 / min(loss, Fraction(2))
    used = sum(int(a) / b for a, b in zip(orders, smoothness, strict=True))
    exponent = max(_ZERO, (1 - used) * gamma / (1 + gamma * sum(1 / b for b in smoothness)))
    covered = len(set(orders)) == 1 or len(set(smoothness)) == 1
    return Rate("tail" if loss < 2 else "dense", exponent, attained=covered and exponent > 0)


@dataclass(frozen=True)
class _Class:
    """A Nikol'skii class under noise, in reciprocals so that an infinite r is safe."""

    beta: list[Fraction]
    inverse_r: list[Fraction]
    mu: list[Fraction]

    def sums(self, *, noisy: bool) -> tuple[Fraction, Fraction]:
        """Return 1/beta(alpha) and 1/omega(alpha)."""
        terms = [(2 * m * noisy + 1) / b for b, m in zip(self.beta, self.mu, strict=True)]
        weighted = (term * s for term, s in zip(terms, self.inverse_r, strict=True))
        return sum(terms, _ZERO), sum(weighted, _ZERO)

    def kappa(self, p: Fraction) -> Fraction:
        """Return kappa_alpha(p) / omega(alpha)."""
        b, w = self.sums(noisy=True)
        return 2 + b - p * w

    def tau(self, inverse_index: Fraction) -> Fraction:
        b, w = self.sums(noisy=False)
        return 1 - w + b * inverse_index

    def zone_and_exponent(self, p: Fraction, *, bounded: bool) -> tuple[Zone, Fraction]:
        b, w = self.sums(noisy=True)
        if self.kappa(p) > p:
            return "tail", (1 - 1 / p) / (1 - w + b)
        if self.kappa(p) > 0:
            return "dense", 1 / (2 + b)
        inverse_top = _ZERO if bounded else min(1 / p, *self.inverse_r)
        if self.tau(inverse_top) > 0:
            clean_b, _ = self.sums(noisy=False)
            return "sparse 1", self.tau(1 / p) / ((2 + b) * self.tau(_ZERO) + w * clean_b)
        if inverse_top == 1 / p:
            return "sparse 2", _ZERO
        return "sparse 2", (1 / p - inverse_top) / (w - (2 + b) * inverse_top)

    def is_covered(self, p: Fraction, *, bounded: bool, isotropic: bool) -> bool:
        """Check the conditions of Theorem 3 (bounded) or Theorem 4."""
        if isotropic and len(set(zip(self.beta, self.inverse_r, strict=True))) > 1:
            return False
        norms_above_one = max(self.inverse_r) < 1
        if bounded:
            return norms_above_one or isotropic or len(self.beta) == 1
        return norms_above_one and p * min(self.mu) > 1


def _exact(value: Number) -> Fraction:
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return Fraction(float(value)).limit_denominator(10**6) or Fraction(float(value))


def _per_axis(**arguments: PerAxis) -> list[list[Number]]:
    lists = {k: list(v) if isinstance(v, Iterable) else [v] for k, v in arguments.items()}
    lengths = {name: len(values) for name, values in lists.items()}
    dimension = max(1, *lengths.values())
    if not set(lengths.values()) <= {1, dimension}:
        raise ValueError(f"Give one value, or one for each axis; got the lengths {lengths}.")
    return [values * (dimension // len(values)) for values in lists.values()]


def _loss(p: Number) -> Fraction:
    if not 1 <= p < math.inf:
        raise ValueError(f"p must be finite and at least 1; got {p!r}.")
    return _exact(p)


def _smoothness(betas: list[Number]) -> list[Fraction]:
    if not all(0 < beta < math.inf for beta in betas):
        raise ValueError(f"beta must be positive and finite; got {betas}.")
    return [_exact(beta) for beta in betas]


def _inverse_norm(r: Number) -> Fraction:
    if not r >= 1:
        raise ValueError(f"r must be at least 1, or infinite; got {r!r}.")
    return _ZERO if r == math.inf else 1 / _exact(r)


def _decay(mus: list[Number]) -> list[Fraction]:
    if not all(0 <= mu < math.inf for mu in mus):
        raise ValueError(
            f"mu must be non-negative and finite; got {mus}. Normal noise has no polynomial rate."
        )
    return [_exact(mu) for mu in mus]
