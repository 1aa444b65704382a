"""How a column's numbers are laid along an axis: its unit, and the axis's scale."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

from lepski._inputs.units import converted

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.transforms import Transform

    from lepski._inputs.queries import Floats
    from lepski._inputs.units import Unit
    from lepski._results.fitted import Fitted

_SECONDS_IN = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "day": 86400}
_DOMAINS = {"log": (0.0, np.inf), "functionlog": (0.0, np.inf), "logit": (0.0, 1.0)}


class Ruler(NamedTuple):
    """Maps a fit's *numbers* to matplotlib's data *coordinates*, and those to *positions*.

    Positions are proportional to distance on the page: on a logarithmic axis, they are logarithms.
    """

    unit: Unit
    symbol: str  # Of one step of the coordinate.
    factor: float
    offset: float
    scale: str
    transform: Transform

    @property
    def of_differences(self) -> Self:
        """The ruler of a bandwidth in such a column."""
        return self._replace(unit=self.unit.of_differences, offset=0.0)

    def coordinates(self, numbers: Any) -> Floats:
        return np.asarray(self.offset + self.factor * np.asarray(numbers, float))

    def numbers(self, coordinates: Any) -> Floats:
        return np.asarray((np.asarray(coordinates, float) - self.offset) / self.factor)

    def positions(self, numbers: Any) -> Floats:
        return _applied(self.transform, self.coordinates(numbers))

    def at(self, positions: Any) -> Floats:
        """The numbers at these positions."""
        return self.numbers(_applied(self.transform.inverted(), np.asarray(positions, float)))

    def stretch(self, numbers: Floats) -> Floats:
        """The Jacobian d(number)/d(position), which turns `pdf` into a density on the page."""
        if self.scale == "linear":
            return np.full(numbers.shape, 1 / self.factor)
        positions = self.positions(numbers)
        step = 1e-5 * np.maximum(1, abs(positions))
        return np.asarray((self.at(positions + step) - self.at(positions - step)) / (2 * step))

    def shows(self, numbers: Floats) -> Any:
        """Whether each number has a place on the scale, as zero has not on a logarithmic one."""
        low, high = _DOMAINS.get(self.scale, (-np.inf, np.inf))
        return (self.coordinates(numbers) > low) & (self.coordinates(numbers) < high)

    def for_unit(self, unit: Unit, argument: str) -> Self:
        """The same axis, for the numbers of another fit."""
        ratio = float(converted(np.array(1.0), unit, self.unit, argument))
        return self._replace(unit=unit, factor=self.factor * ratio)

    def titled(self, name: str) -> str:
        """A column's name with its unit."""
        if self.unit.kind == "date" or not self.symbol:
            return name
        return f"{name} ({'days' if self.symbol == 'day' else self.symbol})"

    def mark_dates(self, axis: Axis, most: int = 8) -> None:
        """Makes an axis of dates take dates, and label its ticks with them."""
        if self.unit.kind == "date" and not axis.have_units():
            zone = getattr(self.unit.typed(np.zeros(1))[0], "tzinfo", None)
            axis.axis_date(zone)
            locator = AutoDateLocator(zone, minticks=most // 2 - 1, maxticks=most)
            axis.set_major_locator(locator)
            axis.set_major_formatter(ConciseDateFormatter(locator, zone))


def _applied(transform: Transform, values: Floats) -> Floats:
    return np.asarray(transform.transform(values.ravel())).reshape(values.shape)


def ruler_for(line: Fitted, axis: Axis) -> Ruler:
    """The ruler of a fit to one column."""
    return ruler_of(line._layout.units[0], line._in_numbers().ppf([0.05, 0.95]), axis)


def ruler_of(unit: Unit, typical: Floats, axis: Axis) -> Ruler:
    """Durations are counted in a step that suits their `typical` numbers."""
    symbol, factor, offset = unit.name, 1.0, 0.0
    if unit.kind == "date":
        symbol, factor, offset = "day", 1 / _SECONDS_IN["day"], date2num(np.datetime64(0, "s"))
    elif unit.kind == "duration":
        reach = abs(typical).max()
        symbol = ["ns", *(name for name, size in _SECONDS_IN.items() if 3 * size <= reach)][-1]
        factor = 1 / _SECONDS_IN[symbol]
    return Ruler(unit, symbol, factor, float(offset), axis.get_scale(), axis.get_transform())


def _step_name(ruler: Ruler) -> str:
    """What one step along the page is called."""
    if ruler.scale == "linear":
        return ruler.symbol
    decimal = ruler.scale == "log" and getattr(ruler.transform, "base", None) == 10
    return "decade" if decimal else f"unit of the {ruler.scale} scale"


def density_title(rulers: list[Ruler], by_area: bool = True) -> str:
    """Says what a density is per, where that is not the plain number on the axis."""
    steps = [_step_name(ruler) if by_area else ruler.symbol for ruler in rulers]
    steps = [f"square {steps[0]}"] if len(steps) == 2 and steps[0] == steps[1] != "" else steps
    return " per ".join(["density", *filter(None, steps)])
