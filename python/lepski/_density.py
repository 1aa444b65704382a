"""The result of a fit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._queries import as_floats, as_order, as_points, read_only
from ._selection import Selection

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

    from . import _core
    from ._queries import Floats


class Density:
    """A fitted density. Make one with `lepski.fit`."""

    def __init__(
        self, core: _core.Density, names: Sequence[str] | None = None, omitted: int = 0
    ) -> None:
        self._core = core
        self.dimension = core.dimension
        self.names = tuple(names) if names else None
        self.omitted = omitted

    def pdf(self, x: ArrayLike) -> Any:
        """The density at each point."""
        points, shape = as_points(x, self.dimension, self.names)
        return self._core.pdf(points).reshape(shape)[()]

    def pdf_grid(self, *axes: ArrayLike) -> Floats:
        """The density on the product of the axes."""
        lines = [as_floats(axis, "axes") for axis in axes]
        return self._core.pdf_grid(lines).reshape([line.size for line in lines])

    def logpdf(self, x: ArrayLike) -> Any:
        """The logarithm of the density."""
        points, shape = as_points(x, self.dimension, self.names)
        return self._core.logpdf(points).reshape(shape)[()]

    def derivative(self, x: ArrayLike, order: int | Sequence[int] = 1) -> Any:
        """A partial derivative, with its own smoothing."""
        points, shape = as_points(x, self.dimension, self.names)
        return self._core.derivative(points, as_order(order, self.dimension)).reshape(shape)[()]

    def bandwidth_at(self, x: ArrayLike) -> Floats:
        """The bandwidth vector used at each point."""
        points, shape = as_points(x, self.dimension, self.names)
        return self._core.bandwidth_at(points).reshape(*shape, self.dimension)

    @property
    def bandwidth(self) -> Floats:
        """One bandwidth for each axis."""
        return read_only(self._core.bandwidth())

    @property
    def selection(self) -> Selection:
        """The candidates and their criterion."""
        return Selection._from_core(self._core.selection())

    @property
    def flags(self) -> dict[str, str]:
        """The message of each warning that the fit gave."""
        return dict(self._core.notices())
