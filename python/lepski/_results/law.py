"""A Density as a probability law, with the names and conventions of scipy.stats."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lepski._inputs.queries import as_boxes, as_floats, as_seed, as_shape, as_values, read_only
from lepski._results.facts import Facts

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import ArrayLike, NDArray

    from lepski._inputs.queries import Floats


@dataclass(frozen=True, eq=False)
class Region:
    """A highest-density region: the atoms, and wherever `logpdf` reaches log(`threshold`).

    If every column is discrete, it is the likeliest values alone.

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
    intervals: NDArray[Any] | None
    _density: Law = field(repr=False)

    def contains(self, x: Any) -> Any:
        """Whether each point lies in the region."""
        points, shape = self._density._points(x)
        density = self._density._in_numbers()
        rows = points.reshape(-1, density.dimension)
        inside = density.logpdf(rows) >= np.log(self.threshold)
        for atom in () if all(density.discrete) else density.atoms.points:
            inside |= (rows == atom).all(axis=1)
        return inside.reshape(shape)[()]


class Law(Facts):
    """The queries of `Density` that need only the fitted function."""

    __slots__ = ()

    def pdf(self, x: Any) -> Any:
        """The density at each point.

        A named rule's estimate is returned as it is, so it may dip below zero. With atoms, it
        integrates to 1 less their share. A `discrete` column is read as its nearest value, with
        that value's probability over the column's step: for counts, ``pdf(k)`` is P(X = k).
        """
        return self._at_points(self._core.pdf, x)

    def pdf_grid(self, *axes: Any) -> Floats:
        """`pdf` on the product of one array for each axis, which is faster than at its points.

        Entry ``[i, j]`` belongs to ``(axes[0][i], axes[1][j])``, so transpose the result for
        Matplotlib's ``contour``. The arrays need not be evenly spaced or sorted.
        """
        layouts = (self._layout.columns([j % self._dimension]) for j in range(len(axes)))
        lines = [as_values(*pair, "axes") for pair in zip(axes, layouts, strict=True)]
        for line in lines:
            if line.ndim > 1:
                raise ValueError(
                    f"each axis of a grid must be one-dimensional; got shape {line.shape}. "
                    "Pass the axes themselves, not a meshgrid"
                )
        values = self._core.pdf_grid(lines)
        return values if len(lines) == 1 else values.reshape([line.size for line in lines])

    def logpdf(self, x: Any) -> Any:
        """The logarithm of the density. It is finite at every finite point inside the bounds.

        Exactly on an atom, the atom's mass is first added to `pdf`, spread over the column's step
        or else a hundredth of its spread. So a common value scores high, in any units.
        """
        return self._at_points(self._core.logpdf, x)

    def cdf(self, x: Any) -> Any:
        """The probability of being at most `x` on every axis."""
        return self._at_points(self._core.cdf, x)

    def sf(self, x: Any) -> Any:
        """The probability of exceeding `x` on every axis. It keeps its digits far into the tail."""
        return self._at_points(self._core.sf, x)

    def probability(self, lower: Any = None, upper: Any = None) -> Any:
        """The probability of the box ``lower < X <= upper``.

        Parameters
        ----------
        lower, upper : points, mappings from axes to values, or None
            They broadcast against each other. None, or an axis that a mapping leaves out, is an
            open end. On a periodic axis the arc runs up from `lower`, and wraps round if need be.
        """
        first, second, shape = as_boxes(lower, upper, self._layout)
        return self._core.probability(first, second).reshape(shape)[()]

    def ppf(self, q: ArrayLike) -> Any:
        """The quantiles of a one-dimensional density: the inverse of `cdf`. NaN outside [0, 1]."""
        shares = as_floats(q, "q")
        return self._typed(self._core.ppf(shares).reshape(shares.shape))[()]

    def rvs(self, size: int | Sequence[int] | None = None, random_state: Any = None) -> Any:
        """Random draws, of shape `size` in one dimension and ``(*size, d)`` in more.

        Parameters
        ----------
        size : int, tuple of int, or None
            None gives one point.
        random_state : int, numpy.random.Generator, numpy.random.RandomState or None
            None takes fresh entropy. NumPy's global state is never used.
        """
        shape = as_shape(size)
        draws = self._core.rvs(min(math.prod(shape), 2**63), as_seed(random_state))
        shape = shape if self._dimension == 1 else (*shape, self._dimension)
        return self._typed(draws.reshape(shape))[()]

    def mean(self) -> Any:
        """The mean: a number in one dimension, and otherwise one for each axis."""
        return self._per_axis(self._typed(self._core.mean()))

    def cov(self) -> Floats:
        """The covariance matrix, of shape (d, d)."""
        return self._core.cov().reshape(self._dimension, self._dimension)

    def var(self) -> Any:
        """The variance on each axis."""
        return self._per_axis(self._core.var())

    def std(self) -> Any:
        """The standard deviation on each axis."""
        return self._per_axis(self._as_differences(np.sqrt(self._core.var())))

    def median(self) -> Any:
        """The median on each axis."""
        lines = (self._core.marginal([axis]) for axis in range(self._dimension))
        medians = np.concatenate([line.ppf(np.array([0.5])) for line in lines])
        return self._per_axis(self._typed(medians))

    def moment(self, order: int, *, central: bool = False) -> Any:
        """The moment of an order from 0 to 8 on each axis, about zero or about the mean."""
        if not 0 <= operator.index(order) <= 8:
            raise ValueError(f"order must be from 0 to 8; got {order}")
        lines = (self._core.marginal([axis]) for axis in range(self._dimension))
        values = [line.moment(order, line.mean()[0] if central else 0.0) for line in lines]
        return self._per_axis(np.array(values))

    def expect(self, function: Callable[[NDArray[Any]], ArrayLike]) -> Any:
        """The mean of ``function(X)``.

        Parameters
        ----------
        function : callable
            It is called once, with k points of shape (k,) in one dimension and (k, d) in more, and
            returns an array whose first axis has length k. The points are a quadrature rule in one
            dimension and fixed draws in more. For an indicator, `probability` is more accurate.
        """
        points, weights = self._core.quadrature()
        values = np.asarray(function(self._as_rows(points)))
        if values.shape[:1] != weights.shape:
            raise ValueError(
                f"function must return one value for each of the {len(weights)} points that it is "
                f"given; got shape {values.shape}"
            )
        return np.tensordot(weights, values, axes=1)[()]

    def entropy(self) -> float:
        """In nats: the mean of minus the log of the density, or at an atom of its mass.

        So it is the differential entropy of a continuous law, and Shannon's of a discrete one.
        """
        return self._core.entropy()

    def modes(self, *, min_share: float = 1e-3) -> NDArray[Any]:
        """The peaks of `pdf`, highest first: shape (k,) in one dimension, and (k, d) in more.

        Parameters
        ----------
        min_share : float
            Leave out a peak whose basin holds less of the mass than this. Atoms are never modes,
            but on a discrete column a mode is a value likelier than its neighbours.
        """
        return self._as_rows(self._core.modes(min_share))

    def region(self, level: float = 0.95) -> Region:
        """The highest-density region: the smallest set with probability `level`."""
        threshold, ends = self._core.region(level)
        intervals = read_only(self._typed(np.stack(ends, axis=1))) if self._dimension == 1 else None
        return Region(level, threshold, intervals, self)

    def _at_points(self, query: Callable[[Floats], Floats], x: Any) -> Any:
        points, shape = self._points(x)
        return query(points).reshape(shape)[()]

    def _per_axis(self, values: NDArray[Any]) -> Any:
        return values[0] if self._dimension == 1 else values
