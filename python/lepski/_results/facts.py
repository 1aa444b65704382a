"""What a fit found, and how it was made: the read-only attributes of a Density."""

from __future__ import annotations

import math
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from lepski._inputs.queries import as_points, read_only
from lepski._results.answers import Atoms
from lepski._results.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from numpy.typing import ArrayLike

    from lepski import _core
    from lepski._inputs.queries import Floats, Names

_RULES = ("auto", "global", "pointwise", "plugin")


class Facts:
    """The base of `Density`, which adds the queries."""

    __slots__ = ("__weakref__", "_core", "_dimension", "_n", "_names", "_omitted")

    def __init__(
        self,
        core: _core.Density,
        names: Sequence[str] | None = None,
        omitted: int = 0,
        n: int | None = None,
    ) -> None:
        self._core = core
        self._dimension = core.dimension
        self._names = tuple(names) if names else None
        self._omitted = int(omitted)
        self._n = n

    @property
    def dimension(self) -> int:
        """The number of axes."""
        return self._dimension

    @property
    def names(self) -> Names:
        """The data's column names, or None."""
        return self._names

    @property
    def n(self) -> int:
        """How many rows were fitted."""
        return self._core.rows if self._n is None else self._n

    @property
    def omitted(self) -> int:
        """How many more rows ``nan_policy="omit"`` dropped."""
        return self._omitted

    @property
    def rule(self) -> str:
        """The rule that chose the smoothing."""
        return _RULES[self._core.method()[0]]

    @property
    def bandwidth(self) -> Floats:
        """One bandwidth for each axis, or each row of `rotation`, in the data's units."""
        return read_only(self._core.bandwidth())

    def bandwidth_at(self, x: ArrayLike) -> Floats:
        """The bandwidth vector used at each point, with shape (..., d)."""
        points, shape = self._points(x)
        return self._core.bandwidth_at(points).reshape(*shape, self._dimension)

    @property
    def rotation(self) -> Floats | None:
        """Row j is the unit vector that bandwidth j acts along. None for the data's own axes."""
        values = self._core.rotation()
        return read_only(values.reshape(self._dimension, -1)) if values.size else None

    @property
    def selection(self) -> Selection:
        """The candidate bandwidths and their criterion."""
        return Selection._from_core(self._core.selection())

    def selection_at(self, x: ArrayLike) -> Selection:
        """The table behind the bandwidth at one point.

        It differs from `selection` where the pointwise rule runs afresh at each query: with
        ``constants="theory"``, and past three dimensions.
        """
        return Selection._from_core(self._core.selection_at(self._points(x)[0]))

    @property
    def atoms(self) -> Atoms:
        """Points that hold mass by themselves. `pdf` leaves them out, and `cdf` jumps at them."""
        atoms = self._core.atoms()
        points = np.array([point for point, _ in atoms], dtype=float)
        shares = np.array([share for _, share in atoms], dtype=float)
        return Atoms(read_only(self._as_rows(points)), read_only(shares))

    @property
    def rounding(self) -> Floats:
        """The step to which each axis was found to be rounded, or 0."""
        steps = self._core.rounding()
        return read_only(steps if steps.size else np.zeros(self._dimension))

    @property
    def bounds(self) -> tuple[tuple[float, float], ...]:
        """The (lower, upper) that was given for each axis, with infinity for an open end."""
        return self._ranges(self._core.bounds())

    @property
    def periodic(self) -> tuple[bool, ...]:
        """Whether each axis wraps around at its bounds."""
        return tuple(axis[2] for axis in self._core.bounds()) or (False,) * self._dimension

    @property
    def edges(self) -> tuple[tuple[float, float], ...]:
        """Where the density was found to end in a jump on each axis, or else infinity."""
        return self._ranges(self._core.edges())

    @property
    def flags(self) -> Mapping[str, str]:
        """The message of each `LepskiWarning` that the fit gave, under a stable name."""
        return MappingProxyType(dict(self._core.notices()))

    def _ranges(self, axes: list[tuple[float, float, bool]]) -> tuple[tuple[float, float], ...]:
        return tuple(axis[:2] for axis in axes) or ((-math.inf, math.inf),) * self._dimension

    def _points(self, x: Any) -> tuple[Floats, tuple[int, ...]]:
        return as_points(x, self._dimension, self._names)

    def _as_rows(self, values: Floats) -> Floats:
        """Points as users see them: plain numbers in one dimension."""
        return values.reshape(-1) if self._dimension == 1 else values.reshape(-1, self._dimension)

    def _rows(self) -> tuple[Floats, Floats] | None:
        """The summarised rows as observed, and their weights. A conditional has none."""
        points, weights = self._core.points()
        return (points.reshape(-1, self._dimension), weights) if weights.size else None
