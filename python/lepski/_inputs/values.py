"""Reads any container of values as floats, with its labels and units. It is never modified."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pyarrow, is_pandas_like_dataframe, is_pandas_like_series
from numpy.typing import NDArray

from lepski._inputs.labels import Layout, Names, error_order, row_order
from lepski._inputs.units import PLAIN, Unit, converted, from_times

_READ_IN_PLACE = (np.dtype(np.float64), np.dtype(np.float32))
_NUMBERS = frozenset({float, int, bool, np.float64, np.float32, np.int64, np.int32, type(None)})
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(slots=True)
class Table:
    """Values of any shape, with whatever their container said of them.

    Attributes
    ----------
    values : ndarray of float32 or float64
        NaN stands for whatever was masked or null.
    units : tuple of Unit
        One for all values, or one for each entry of the last axis.
    names : tuple of str, or None
        The labels along the last axis.
    index : pandas.Index or None
        The labels along the first axis.
    is_mapping : bool
        Whether the columns came in no order that could stand in for their names.
    """

    values: NDArray[Any]
    units: tuple[Unit, ...] = (PLAIN,)
    names: Names = None
    index: Any = None
    is_mapping: bool = False

    @property
    def layout(self) -> Layout:
        """For points, which have a unit for each column."""
        return Layout(self.names, self.units, self.index)

    def matched(self, data: Layout, argument: str) -> NDArray[Any]:
        """Values for all of the data, for each column or for each cell, in its order and units."""
        table = self
        if self.values.ndim == 1 and _labels_columns(self.index, data):
            table = replace(self, names=_as_names(list(self.index)), index=None)
        if table.is_mapping and table.names and not data.names:
            raise ValueError(f"{argument} names its columns, but the data have no column names")
        order = error_order(table.names, data.names, argument, strict=table.is_mapping)
        table = table if order is None else table.columns(order)
        return table.on_rows(data.row_labels, argument).in_units(data.units, argument)

    def in_units(self, units: Sequence[Unit], argument: str) -> NDArray[Any]:
        """The values, given one unit for all of them or one for each entry of the last axis."""
        if self.units == units:
            return self.values
        if len(set(self.units)) == len(set(units)) == 1:
            return converted(self.values, self.units[0], units[0], argument)
        count = max(len(self.units), len(units))
        fits = self.values.shape in {(), (1,)} or self.values.shape[-1] == count
        if not fits or len(units) not in {1, count}:
            return self.values  # The caller's check of the shape gives the better message.
        values = np.array(np.broadcast_to(self.values, (*self.values.shape[:-1], count)), float)
        for j in range(count):
            given, wanted = self.units[j % len(self.units)], units[j % len(units)]
            values[..., j] = converted(values[..., j], given, wanted, f"entry {j} of {argument}")
        return values

    def columns(self, order: Sequence[int]) -> Table:
        """These entries of the last axis."""
        units = tuple(self.units[j % len(self.units)] for j in order)
        names = self.names and tuple(self.names[j] for j in order)
        return Table(self.values[..., order], units, names, self.index)

    def on_rows(self, index: Any, argument: str) -> Table:
        """The rows that belong to the labels of `index`. Without labels they go by position."""
        order = row_order(self.index, index, argument)
        return self if order is None else replace(self, values=self.values[order], index=index)

    def in_one_unit(self, argument: str) -> Table:
        """The same values, all in the first unit among them."""
        if len(self.units) == 1:
            return self
        unit = _first_unit(self.units)
        return replace(self, values=self.in_units([unit], argument), units=(unit,))


def is_read_in_place(array: NDArray[Any]) -> bool:
    """Whether the core can view `array` without a copy."""
    return array.dtype in _READ_IN_PLACE and array.flags.aligned


def is_dask(data: object) -> bool:
    """Whether `data` is a Dask array, series or frame."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "to_delayed")


def columns_of(data: Any) -> list[tuple[Any, Any]] | None:
    """The label and the content of each column of a table; None for anything else."""
    if isinstance(data, np.ndarray | np.void):
        return [(name, data[name]) for name in data.dtype.names or ()] or None
    if isinstance(data, float | int | list | tuple):
        return None
    if is_dask(data):
        return columns_of(data.compute()) if hasattr(data, "columns") else None
    if isinstance(data, Mapping) or is_pandas_like_dataframe(data):
        return list(data.items())  # Unlike narwhals, this allows a label to repeat.
    if hasattr(data, "colnames"):  # astropy
        return [(name, data[name]) for name in data.colnames]
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "column_names"):
        data = get_pyarrow().table(data)  # narwhals takes Arrow's tables, but not its batches.
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    return [(column.name, column.to_native()) for column in frame.iter_columns()]


def read(values: Any, argument: str) -> Table:
    """`values` in their own shape. A table's columns lie along the last axis."""
    if type(values) is np.ndarray and is_read_in_place(values):
        return Table(values)
    if isinstance(values, Table):
        return values
    if type(values) in _NUMBERS:
        return Table(np.array(values, dtype=float))
    if isinstance(values, list | tuple):
        return _read_sequence(values, argument)
    if is_pandas_like_series(values) and isinstance(values.dtype, np.dtype):
        plain = _read_array(values.to_numpy(), argument)  # narwhals takes longer than a small fit.
        return Table(plain.values, plain.units, None, values.index)
    if is_dask(values):
        return read(values.compute(), argument)
    if is_pandas_like_dataframe(values) and all(
        isinstance(kind, np.dtype) and kind.kind == "f" for kind in values.dtypes
    ):
        whole = read(values.to_numpy(), argument)  # Often a view, where columns would be copied.
        return Table(whole.values, whole.units, _as_names(values.columns.tolist()), values.index)
    if (columns := columns_of(values)) is not None:
        return replace(read_columns(columns, argument), is_mapping=isinstance(values, Mapping))
    if (arrow := get_pyarrow()) and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return _read_array(values, argument)
    zone = getattr(series.dtype, "time_zone", None) or ""
    table = _read_array(series.to_numpy(), argument, zone)
    return replace(table, index=values.index if is_pandas_like_series(values) else None)


def read_columns(columns: Sequence[tuple[Any, Any]], argument: str) -> Table:
    """What `columns_of` gave. Series are aligned with the first, and the rest broadcast."""
    if not columns:
        return Table(np.empty((0, 0)))
    places = [f"column {label!r} of {argument}" for label, _ in columns]
    parts = [read(column, place) for (_, column), place in zip(columns, places, strict=True)]
    index = next((part.index for part in parts if part.index is not None), None)
    parts = [p.in_one_unit(at).on_rows(index, at) for p, at in zip(parts, places, strict=True)]
    try:
        arrays = np.broadcast_arrays(*(part.values for part in parts))
    except ValueError:
        shapes = {label: part.values.shape for (label, _), part in zip(columns, parts, strict=True)}
        raise ValueError(f"the columns of {argument} differ in shape: {shapes}") from None
    units = tuple(part.units[0] for part in parts)
    names = _as_names([label for label, _ in columns])
    return Table(np.moveaxis(np.stack(arrays), 0, -1), units, names, index)


def as_numbers(values: object, argument: str) -> NDArray[Any]:
    """`values` as float32 or float64, where their units do not matter but dates make no sense."""
    table = read(values, argument)
    if any(unit.kind == "date" for unit in table.units):
        raise TypeError(f"{argument} must hold real numbers; got dates")
    return table.values


def _labels_columns(index: Any, data: Layout) -> bool:
    """Whether a series with this index has a value for each column, as ``frame.std()`` has."""
    if index is None or index.equals(data.row_labels):
        return False
    return len(index) == data.dimension or all(name in index for name in data.names or [None])


def _as_names(labels: list[Any]) -> Names:
    return None if labels == list(range(len(labels))) else tuple(map(str, labels))


def _first_unit(units: Sequence[Unit]) -> Unit:
    return next((unit for unit in units if unit != PLAIN), PLAIN)


def _read_array(values: Any, argument: str, zone: str = "") -> Table:
    if hasattr(values, "jd1"):  # astropy's Time and TimeDelta
        if hasattr(values, "sec"):
            return replace(_read_array(values.sec, argument), units=(Unit("duration", "us"),))
        return _read_array(values.utc.datetime64, argument)
    array = np.asarray(values)
    masked = isinstance(values, np.ma.MaskedArray) or hasattr(values, "unmasked")
    gaps = np.broadcast_to(values.mask, array.shape) if masked else None
    if array.dtype.kind in "OUT":
        if array.ndim == 0 and gaps is None:
            number, unit = _read_scalar(array.item(), argument)
            return Table(np.array(number), (unit,))
        entries = array if gaps is None else np.where(gaps, None, array)  # type: ignore[call-overload]
        return read(entries.tolist(), argument) if array.size else Table(np.empty(array.shape))
    if array.dtype.kind in "mM":
        numbers, unit = from_times(array, zone)
    elif array.dtype.kind in "fiub":
        single = array.dtype.char == "f"
        numbers = array if is_read_in_place(array) else array.astype("f4" if single else "f8")
        name = getattr(getattr(values, "unit", None), "to_string", str)()  # astropy's
        unit = Unit("number", name)
    else:
        raise TypeError(
            f"{argument} must hold real numbers, dates or durations; got {array.dtype.name}. "
            "Convert it or leave it out"
        )
    return Table(numbers if gaps is None else np.where(gaps, np.nan, numbers), (unit,))


def _holds_only_numbers(entries: Sequence[Any]) -> bool:
    kinds = set(map(type, entries))
    if kinds and kinds <= {list, tuple}:
        return _holds_only_numbers(list(chain.from_iterable(entries)))
    return kinds <= _NUMBERS


def _read_sequence(entries: Sequence[Any], argument: str) -> Table:
    """NumPy's own conversion would drop the entries' masks and units."""
    ragged = f"{argument} must be rectangular, with rows of one length"
    if _holds_only_numbers(entries):
        try:
            return Table(np.array(entries, dtype=float))
        except ValueError:
            raise ValueError(ragged) from None
    if all(entry is None or isinstance(entry, str | float | date | timedelta) for entry in entries):
        numbers, units = zip(*(_read_scalar(entry, argument) for entry in entries), strict=True)
        return Table(np.array(numbers), units)  # The same as below, several times faster.
    parts = [read(entry, argument) for entry in entries]
    if len({part.values.shape for part in parts}) > 1:
        raise ValueError(ragged)
    if len({part.names for part in parts}) > 1:
        raise ValueError(f"the rows of {argument} must have the same labels, in the same order")
    if parts[0].values.ndim == 0:
        return Table(np.array([part.values for part in parts]), tuple(p.units[0] for p in parts))
    count = max(len(part.units) for part in parts)
    units = tuple(_first_unit([p.units[j % len(p.units)] for p in parts]) for j in range(count))
    return Table(np.stack([p.in_units(units, argument) for p in parts]), units, parts[0].names)


def _read_scalar(entry: Any, argument: str) -> tuple[float, Unit]:
    if entry is None or type(entry).__name__ in {"NAType", "NaTType"}:  # Without importing pandas.
        return np.nan, PLAIN
    if isinstance(entry, str) and _ISO_DATE.match(entry):
        try:
            entry = datetime.fromisoformat(entry)
        except ValueError as error:
            raise ValueError(f"{argument} has the invalid date {entry!r:.60}: {error}") from None
    entry = getattr(entry, "start_time", entry)  # pandas' Period, which is read as a day is.
    if isinstance(entry, datetime):
        if entry.tzinfo is None:
            return entry.replace(tzinfo=UTC).timestamp(), Unit("date")
        return entry.timestamp(), Unit("date", str(entry.tzinfo))
    if isinstance(entry, date):
        return (entry - date(1970, 1, 1)).total_seconds(), Unit("date")
    if isinstance(entry, time):
        entry = datetime.combine(date.min, entry, None) - datetime.min
    if isinstance(entry, timedelta):
        return entry / timedelta(seconds=1), Unit("duration", "us")  # Keeps pandas' nanoseconds.
    if isinstance(entry, str | bytes) or not hasattr(entry, "__float__"):
        raise TypeError(
            f"{argument} must hold real numbers, dates or durations; got {entry!r:.60}. "
            "Convert it or leave it out"
        )
    return float(entry), PLAIN
