"""Derivatives, marginals, conditionals and confidence intervals of a fit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from lepski._inputs.queries import as_boxes, as_floats, as_order, as_values
from lepski._results.answers import Interval
from lepski._results.law import Law

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

    from lepski import _core
    from lepski._inputs.labels import Axis
    from lepski._inputs.queries import Floats


class Fitted(Law):
    """Every numerical query of `Density`. The plots draw one of these."""

    __slots__ = ()

    def derivative(self, x: Any, order: int | Sequence[int] = 1) -> Any:
        """A derivative of the density, with the smoothing selected for that derivative.

        It is therefore not the slope of `pdf`. The first call for each order makes a new fit.

        Parameters
        ----------
        x : points
        order : int, or one int for each axis
            ``(1, 0)`` is the first partial derivative along the first of two axes.
        """
        points, shape = self._points(x)
        return self._core.derivative(points, as_order(order, self._dimension)).reshape(shape)[()]

    def marginal(self, axes: Axis | Iterable[Axis]) -> Self:
        """The density of some of the axes, given by index or by name, in that order.

        Of a default fit to more than three columns, up to three are fitted afresh from the rows.
        """
        listed = [axes] if isinstance(axes, str) or not isinstance(axes, Iterable) else axes
        kept = [self._layout.position(axis) for axis in listed]
        return self._derived(self._core.marginal(kept), kept, self._conditional)

    def conditional(self, given: Mapping[Any, Any]) -> Self:
        """The density of the other axes, given values on some, such as ``{"age": 50}``.

        It keeps no rows, so it has no `derivative`, no intervals and no noise check.
        """
        if not isinstance(given, Mapping):
            raise TypeError(f"given must map axes to values, such as {{0: 1.5}}; got {given!r:.60}")
        fixed = [self._layout.position(axis) for axis in given]
        values = [
            as_values(value, self._layout.columns([axis]), "given")
            for axis, value in zip(fixed, given.values(), strict=True)
        ]
        core = self._core.conditional(fixed, as_floats(values, "given"))
        free = [axis for axis in range(self._dimension) if axis not in fixed]
        return self._derived(core, free, conditional=True)

    def pdf_interval(self, x: Any, level: float = 0.95) -> Interval:
        """A confidence interval for the density at each point, in one to three dimensions.

        It contains `pdf`, and allows for sampling error and for what the noise and the smoothing
        hide. It holds at each point singly, not at all at once. For a set that holds a share of
        the mass, use `ppf` or `region`.
        """
        points, shape = self._points(x)
        return _shaped(self._core.pdf_interval(points, level), shape)

    def probability_interval(
        self, lower: Any = None, upper: Any = None, level: float = 0.95
    ) -> Interval:
        """A confidence interval for `probability` of the same boxes.

        Under noise, a box may cut at most three axes.
        """
        first, second, shape = as_boxes(lower, upper, self._layout)
        return _shaped(self._core.probability_interval(first, second, level), shape)

    def quantile_interval(self, q: ArrayLike, level: float = 0.95) -> Interval:
        """A confidence interval for `ppf`. An end is open where too few rows lie beyond it."""
        shares = as_floats(q, "q")
        lower, upper = self._core.quantile_interval(shares, level)
        return _shaped((self._typed(lower), self._typed(upper)), shares.shape)

    def _derived(self, core: _core.Density, axes: list[int], conditional: bool) -> Self:
        return type(self)(core, self._layout.columns(axes), self._omitted, self.n, conditional)


def _shaped(ends: tuple[Floats, Floats], shape: tuple[int, ...]) -> Interval:
    return Interval(ends[0].reshape(shape)[()], ends[1].reshape(shape)[()])
