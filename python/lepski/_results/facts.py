"""What a fit found, and how it was made: the read-only attributes of a Density."""

from __future__ import annotations

import math
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lepski._inputs.labels import Layout
from lepski._inputs.queries import as_points, read_only
from lepski._inputs.units import PLAIN, Unit, typed_columns
from lepski._results.answers import Atoms
from lepski._results.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import NDArray

    from lepski import _core
    from lepski._inputs.labels import Names
    from lepski._inputs.queries import Floats

_RULES = ("auto", "global", "pointwise", "plugin")
_DEPENDENCE = (None, "chain", "clusters", "apparent chain")


class Facts:
    """The base of `Density`, which adds the queries."""

    __slots__ = ("__weakref__", "_conditional", "_core", "_dimension", "_layout", "_n", "_omitted")

    def __init__(
        self,
        core: _core.Density,
        layout: Layout | None = None,
        omitted: int = 0,
        n: int | None = None,
        conditional: bool = False,
    ) -> None:
        self._core = core
        self._dimension = core.dimension
        names, units, _ = layout or Layout(None, (PLAIN,) * core.dimension)
        self._layout = Layout(names, units)
        self._conditional = conditional
        self._omitted = int(omitted)
        self._n = n

    @property
    def dimension(self) -> int:
        """The number of axes."""
        return self._dimension

    @property
    def names(self) -> Names:
        """The data's column names, or None."""
        return self._layout.names

    @property
    def units(self) -> tuple[str | None, ...]:
        """The unit of each axis, in which `pdf`, `var`, `cov` and `moment` are given.

        It is a column's astropy unit, ``"s"`` for dates and durations, and otherwise None.
        """
        return tuple((u.name or None) if u.kind == "number" else "s" for u in self._layout.units)

    @property
    def n(self) -> int:
        """How many rows were fitted."""
        return self._core.rows if self._n is None else self._n

    @property
    def omitted(self) -> int:
        """How many more rows ``nan_policy="omit"`` dropped."""
        return self._omitted

    @property
    def dependence(self) -> str | None:
        """What the intervals allow for: "chain", "clusters", "apparent chain" or None."""
        return _DEPENDENCE[self._core.dependence()]

    @property
    def effective_rows(self) -> float:
        """How many independent rows of equal weight would give a mean as precisely.

        It allows for weights, repeated rows, chains and clusters, in the worst column, but not for
        noise. It needs the rows.
        """
        return self._core.effective_rows()

    @property
    def rule(self) -> str:
        """The rule that chose the smoothing."""
        return _RULES[self._core.method()[0]]

    @property
    def bandwidth(self) -> NDArray[Any]:
        """One bandwidth for each axis, or each row of `rotation`, in the data's units.

        Where a column was fitted on another scale, it is the one at the median.
        """
        return read_only(self._as_differences(self._core.bandwidth()))

    def bandwidth_at(self, x: Any) -> NDArray[Any]:
        """The bandwidth vector used at each point, with shape (..., d)."""
        points, shape = self._points(x)
        return self._as_differences(
            self._core.bandwidth_at(points).reshape(*shape, self._dimension)
        )

    @property
    def rotation(self) -> Floats | None:
        """Row j is the unit vector that bandwidth j acts along. None for the data's own axes."""
        values = self._core.rotation()
        return read_only(values.reshape(self._dimension, -1)) if values.size else None

    @property
    def selection(self) -> Selection:
        """The candidate bandwidths and their criterion."""
        return Selection._from_core(self._core.selection())

    def selection_at(self, x: Any) -> Selection:
        """The table behind the bandwidth at one point.

        It differs from `selection` where the pointwise rule runs afresh at each query: with
        ``constants="theory"``, and past three dimensions.
        """
        return Selection._from_core(self._core.selection_at(self._points(x)[0]))

    @property
    def atoms(self) -> Atoms:
        """Points that hold mass by themselves. `cdf` jumps at them."""
        points, shares = self._core.atoms()
        return Atoms(read_only(self._as_rows(points)), read_only(shares))

    @property
    def column_atoms(self) -> tuple[Atoms, ...]:
        """For each column, the values that hold mass of their own: the `atoms` of its marginal."""
        found = (self._core.column_atoms(axis) for axis in range(self._dimension))
        return tuple(
            Atoms(read_only(typed_columns(values, (unit,))), read_only(shares))
            for (values, shares), unit in zip(found, self._layout.units, strict=True)
        )

    @property
    def discrete(self) -> tuple[bool, ...]:
        """Whether each column takes only the values in its `column_atoms`."""
        return tuple(self._core.discrete()) or (False,) * self._dimension

    @property
    def rounding(self) -> NDArray[Any]:
        """The step to which each axis was found to be rounded, or 0."""
        steps = self._core.rounding()
        return read_only(self._as_differences(steps if steps.size else np.zeros(self._dimension)))

    @property
    def bounds(self) -> tuple[tuple[Any, Any], ...]:
        """The (lower, upper) that was given for each axis, with infinity for an open end."""
        return self._ranges(self._core.bounds())

    @property
    def periodic(self) -> tuple[bool, ...]:
        """Whether each axis wraps around at its bounds."""
        return tuple(axis[2] for axis in self._core.bounds()) or (False,) * self._dimension

    @property
    def edges(self) -> tuple[tuple[Any, Any], ...]:
        """Where the density was found to end in a jump on each axis, or else infinity."""
        return self._ranges(self._core.edges())

    @property
    def flags(self) -> Mapping[str, str]:
        """The message of each `LepskiWarning` that the fit gave, under a stable name."""
        return MappingProxyType(dict(self._core.notices()))

    def _ranges(self, axes: list[tuple[float, float, bool]]) -> tuple[tuple[Any, Any], ...]:
        def typed(end: float, unit: Unit) -> Any:
            return (
                end if unit.kind == "number" or math.isinf(end) else unit.typed(np.array(end))[()]
            )

        ranges = [axis[:2] for axis in axes] or [(-math.inf, math.inf)] * self._dimension
        pairs = zip(ranges, self._layout.units, strict=True)
        return tuple((typed(lower, unit), typed(upper, unit)) for (lower, upper), unit in pairs)

    def _points(self, x: Any, argument: str = "x") -> tuple[Floats, tuple[int, ...]]:
        return as_points(x, self._layout, argument)

    def _typed(self, values: Floats) -> NDArray[Any]:
        """Values with dates and durations in their own type. Several axes lie along the last."""
        return typed_columns(values, self._layout.units)

    def _as_differences(self, values: Floats) -> NDArray[Any]:
        return typed_columns(values, self._layout.of_differences.units) if values.size else values

    def _as_rows(self, values: Floats) -> NDArray[Any]:
        """Points as users see them: with no second axis in one dimension."""
        return self._typed(values.reshape(-1 if self._dimension == 1 else (-1, self._dimension)))

    def _in_numbers(self) -> Self:
        """The same fit with no units, whose queries take and give only floats."""
        layout = self._layout._replace(units=(PLAIN,) * self._dimension)
        return type(self)(self._core, layout, self._omitted, self._n, self._conditional)

    def _rows(self) -> tuple[Floats, Floats] | None:
        """The summarised rows as observed, and their weights; None if the fit has none."""
        points, weights = self._core.points()
        return (points.reshape(-1, self._dimension), weights) if weights.size else None
