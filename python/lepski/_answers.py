"""The small records that a Density's queries return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._queries import as_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from ._law import Law
    from ._queries import Floats, Names

# The p-value below which a noise check fails.
_SIGNIFICANCE = 0.01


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

    points: Floats
    shares: Floats


@dataclass(frozen=True, eq=False)
class Region:
    """A highest-density region: the atoms, and wherever the density is at least `threshold`.

    Attributes
    ----------
    level : float
        The probability asked for. The region holds more only if atoms or a flat top force it to.
    threshold : float
        The density on its border, which is the level to give a contour plot.
    intervals : ndarray of shape (k, 2), or None
        In one dimension, the ends of its pieces, in order.
    """

    level: float
    threshold: float
    intervals: Floats | None
    _density: Law = field(repr=False)

    def contains(self, x: ArrayLike) -> Any:
        """Whether each point lies in the region."""
        density = self._density
        points, shape = as_points(x, density.dimension, density.names)
        rows = points.reshape(-1, density.dimension)
        inside = density.logpdf(rows) >= np.log(self.threshold)
        for atom in density.atoms.points:
            inside |= (rows == atom).all(axis=1)
        return inside.reshape(shape)[()]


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


@dataclass(frozen=True, eq=False, repr=False)
class NoiseCheck:
    """Whether the fit, with the noise put back on it, reproduces the rows.

    Attributes
    ----------
    statistic : float
        The worst chi-square over the axes and several bin widths, as a normal score.
    pvalue : float
        Conservative, since the fit was made from the same rows.
    curves : tuple of NoiseCurve
        One for each axis.
    names : tuple of str, or None
    """

    statistic: float
    pvalue: float
    curves: tuple[NoiseCurve, ...]
    names: Names

    @property
    def consistent(self) -> bool:
        """False when the rows contradict the noise model, at the 1% level."""
        return self.pvalue >= _SIGNIFICANCE

    def plot(self, *, ax: Axes | None = None) -> Any:
        """Draw the rows' histogram and what the fit expects of it."""
        from . import _plots

        return _plots.plot_noise_check(self, ax=ax)

    def __repr__(self) -> str:
        verdict = "consistent with" if self.consistent else "contradicted by"
        return (
            f"NoiseCheck(the noise model is {verdict} the rows: "
            f"statistic={self.statistic:.2f}, pvalue={self.pvalue:.2g})"
        )
