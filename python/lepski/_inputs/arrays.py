"""Turns arrays, lists and data frames into what the core reads. Inputs are never modified."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_READ_IN_PLACE = (np.dtype(np.float64), np.dtype(np.float32))


class Table(NamedTuple):
    """Rows of float32 or float64, of shape (n, d), and the columns' names if they have any."""

    values: NDArray[Any]
    names: tuple[str, ...] | None


def is_read_in_place(array: NDArray[Any]) -> bool:
    """Whether the core can view `array` without a copy."""
    return array.dtype in _READ_IN_PLACE and array.flags.aligned


def _from_objects(array: NDArray[Any], argument: str) -> NDArray[np.float64]:
    def number(entry: Any) -> float:
        if entry is None or type(entry).__name__ == "NAType":  # pandas.NA, without importing it.
            return np.nan
        if isinstance(entry, str | bytes) or not hasattr(entry, "__float__"):
            raise TypeError(f"{argument} must hold real numbers; got {entry!r:.60}")
        return float(entry)

    return np.fromiter(map(number, array.flat), np.float64, array.size).reshape(array.shape)


def as_numbers(values: object, argument: str) -> NDArray[Any]:
    """`values` as float32 or float64, with NaN for whatever is masked or null."""
    if type(values) is not np.ndarray and isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, as_numbers(values.data, argument))
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{argument} must be rectangular, with rows of one length") from error
    if is_read_in_place(array):
        return array
    if array.dtype.kind == "O":
        return _from_objects(array, argument)
    if array.dtype.kind not in "fiub":
        raise TypeError(
            f"{argument} must hold real numbers; got {array.dtype.name}. Convert it or leave it out"
        )
    return array.astype(np.float32 if array.dtype.char == "f" else np.float64)


def _from_frame(frame: Any) -> Table:
    labels = list(frame.columns)
    names = None if labels == list(range(len(labels))) else tuple(map(str, labels))
    if not labels or all(isinstance(kind, np.dtype) and kind.kind == "f" for kind in frame.dtypes):
        return Table(as_numbers(frame, "data"), names)
    # A frame's own conversion would turn dates into numbers, and nullable columns into objects.
    series = [pair[1] for pair in frame.items()] if hasattr(frame, "items") else list(frame)
    columns = [
        as_numbers(column, f"column {label!r}")
        for label, column in zip(labels, series, strict=True)
    ]
    return Table(np.stack(columns).T, names)


def as_table(data: object, argument: str = "data") -> Table:
    """`data` as rows of points."""
    if type(data) is not np.ndarray and hasattr(data, "columns") and hasattr(data, "dtypes"):
        return _from_frame(data)
    values = as_numbers(data, argument)
    if values.ndim == 2:
        return Table(values, None)
    if values.ndim != 1:
        raise ValueError(
            f"{argument} must have shape (n,) or (n, d), with a point in each row; "
            f"got shape {values.shape}"
        )
    name = getattr(data, "name", None)
    return Table(values[:, None], (name,) if name and isinstance(name, str) else None)


def as_weights(weights: object, rows: int) -> NDArray[Any] | None:
    """One weight for each of `rows`. The core checks their values."""
    if weights is None:
        return None
    values = as_numbers(weights, "weights")
    if values.shape not in {(rows,), (rows, 1)}:
        raise ValueError(
            f"weights must have shape ({rows},), one for each row; got shape {values.shape}"
        )
    return values.reshape(rows)


def omits_missing(nan_policy: object) -> bool:
    """Whether `nan_policy` asks for incomplete rows to be dropped."""
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise' or 'omit'; got {nan_policy!r}")
    return nan_policy == "omit"


def complete_rows(*arrays: NDArray[Any] | None) -> NDArray[np.bool_] | None:
    """Marks the rows that are finite in every array; None if all are."""
    complete = None
    for array in arrays:
        if array is None or (finite := np.isfinite(array)).all():
            continue
        rows = finite.reshape(len(array), -1).all(axis=1)
        complete = rows if complete is None else complete & rows
    return complete
