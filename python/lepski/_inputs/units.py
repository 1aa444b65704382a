"""What a column's numbers stand for, and the conversions into and out of them."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

_TICKS_PER_SECOND = {"us": 10**6, "ns": 10**9}


class Unit(NamedTuple):
    """Dates are held as seconds since 1970, in UTC if they have a time zone; durations as seconds.

    Whole seconds are then exact, so the core sees the step to which times were rounded.

    Attributes
    ----------
    kind : {"number", "date", "duration"}
    name : str
        A number's astropy unit or a date's time zone, if it has one; a duration's resolution.
    """

    kind: Literal["number", "date", "duration"] = "number"
    name: str = ""

    @property
    def of_differences(self) -> Unit:
        """The unit of an error or a bandwidth in such a column."""
        return Unit("duration", "us") if self.kind == "date" else self

    def typed(self, numbers: NDArray[Any]) -> NDArray[Any]:
        """Dates and durations in their own type, with NaT for what is not finite or is too far."""
        if self.kind == "number":
            return numbers
        if self.kind == "duration":
            return _as_ticks(numbers, "timedelta64", self.name)
        dates = _as_ticks(numbers, "datetime64", "us")
        if not self.name:
            return dates
        zone = _time_zone(self.name)  # NumPy's dates have none, so these are Python's.
        local = (
            date.replace(tzinfo=UTC).astimezone(zone) if isinstance(date, datetime) else None
            for date in dates.ravel().tolist()
        )
        return np.fromiter(local, object, dates.size).reshape(dates.shape)

    def __str__(self) -> str:
        if self.kind == "number":
            return f"numbers in {self.name}" if self.name else "plain numbers"
        if self.kind == "date":
            return f"dates in the time zone {self.name}" if self.name else "dates with no time zone"
        return "durations"


PLAIN = Unit()


def restored_unit(saved: object) -> Unit:
    """The unit that was saved as a list."""
    match saved:
        case ["number" | "date" as kind, str(name)] | ["duration" as kind, "us" | "ns" as name]:
            return Unit(kind, name)
    raise ValueError(f"the fit is damaged: it has the unit {saved!r:.60}")


def _as_ticks(seconds: NDArray[Any], dtype: str, resolution: str) -> NDArray[Any]:
    ticks = np.rint(np.clip(seconds, -1e19, 1e19, dtype=float) * _TICKS_PER_SECOND[resolution])
    not_a_time = np.iinfo(np.int64).min
    ticks = np.where(abs(ticks) < 2.0**63, ticks, not_a_time)
    return ticks.astype(np.int64).view(f"{dtype}[{resolution}]")


def _time_zone(name: str) -> tzinfo | None:
    """The zone of that name or offset. Any other gives UTC, in which the instants are the same."""
    if (offset := name.removeprefix("UTC")).startswith(("+", "-")):
        return datetime.strptime(offset, "%z").tzinfo
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC


def from_times(times: NDArray[Any], zone: str = "") -> tuple[NDArray[np.float64], Unit]:
    """NumPy's dates or durations as seconds. NaT becomes NaN."""
    if times.dtype.kind == "M":
        unit, spans = Unit("date", zone), times - np.datetime64(0, "s")
    else:
        unit, spans = Unit("duration", "ns" if times.dtype == "m8[ns]" else "us"), times
    # Whole seconds are taken apart, since a count of nanoseconds has more digits than a float.
    whole = spans.astype("m8[s]")
    second = np.timedelta64(1, "s")
    return np.asarray(whole / second + (spans - whole) / second), unit


def converted(values: NDArray[Any], given: Unit, wanted: Unit, argument: str) -> NDArray[Any]:
    """`values` in the unit `wanted`. Plain numbers are taken to be in a number's unit already."""
    if given == wanted or given.kind == wanted.kind == "duration":
        return values
    if given.kind == wanted.kind == "date" and given.name and wanted.name:
        return values
    if given == PLAIN:
        # Gaps and open ends have no unit, and neither has a duration of zero.
        unitless = ~np.isfinite(values) | ((values == 0) & (wanted.kind == "duration"))
        if wanted.kind == "number" or unitless.all():
            return values
    elif "date" not in (given.kind, wanted.kind) and wanted != PLAIN:
        from astropy import units  # One of the two came from it.

        source, target = (
            _parsed("s" if unit.kind == "duration" else unit.name) for unit in (given, wanted)
        )
        # A logarithmic unit is converted by a shift, which would be wrong for an error bar.
        linear = isinstance(source, units.UnitBase) and isinstance(target, units.UnitBase)
        if linear and source.is_equivalent(target):
            return np.asarray(values * source.to(target))
    raise TypeError(f"{argument} must hold {wanted}; got {given}")


def square_root(unit: Unit) -> Unit:
    """The unit of a standard deviation, given the astropy unit of a variance."""
    return Unit("number", (_parsed(unit.name) ** 0.5).to_string())


def _parsed(name: str) -> Any:
    """The astropy unit of that name. One that it does not know converts to no other."""
    from astropy import units

    with units.imperial.enable():
        return units.Unit(name, parse_strict="silent")


def typed_columns(numbers: NDArray[Any], units: Sequence[Unit]) -> NDArray[Any]:
    """`Unit.typed` with a unit for each entry of the last axis. Unlike types give objects."""
    if len(set(units)) == 1 or all(unit.kind == "number" for unit in units):
        return units[0].typed(numbers)
    result = np.empty(numbers.shape, object)
    for j, unit in enumerate(units):
        column = unit.typed(numbers[..., j])
        result[..., j] = np.fromiter(column.flat, object, column.size).reshape(column.shape)
    return result
