"""The small records that a Density's queries return."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from lepski._inputs.queries import Floats


class Interval(NamedTuple):
    """Confidence limits, each shaped like the answer that they surround."""

    lower: Any
    upper: Any


class Atoms(NamedTuple):
    """Points that hold a share of the mass by themselves.

    Attributes
    ----------
    points : ndarray of shape (k,) in one dimension, else (k, d)
    shares : ndarray of shape (k,)
    """

    points: Any
    shares: Floats


class NoiseCurve(NamedTuple):
    """The rows on one axis against the fit with its noise, as densities over bins of equal counts.

    Attributes
    ----------
    edges : ndarray of shape (k + 1,)
        The outer bins end at the outermost rows, and also hold whatever is expected beyond them.
    observed, expected : ndarray of shape (k,)
    error : ndarray of shape (k,)
        The standard error of `observed`.
    """

    edges: Floats
    observed: Floats
    expected: Floats
    error: Floats

    @property
    def x(self) -> Floats:
        """The centre of each bin."""
        return (self.edges[:-1] + self.edges[1:]) / 2
