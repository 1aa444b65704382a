"""Turns what users ask about into the flat arrays that the core takes."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Names: TypeAlias = tuple[str, ...] | None
Axis: TypeAlias = int | str

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def as_floats(values: ArrayLike, argument: str) -> Floats:
    """Masked entries become NaN."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO" or values is None:
            raise TypeError(array.dtype)
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{argument} must be a rectangular array of real numbers, "
            f"but got {type(values).__name__} ({error})"
        ) from None
    return (
        np.where(np.ma.getmaskarray(values), np.nan, array)
        if hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray)
        else array
    )


def _by_name(table: Any, labels: Iterable[Any], names: Sequence[str], argument: str) -> Floats:
    found = {str(label): label for label in labels}
    missing = [name for name in names if name not in found]
    if missing:
        raise ValueError(
            f"{argument} lacks the columns {missing}; it has {list(found)}. "
            "Pass an array to match columns by position."
        )
    columns = (as_floats(table[found[name]], argument) for name in names)
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def as_points(
    x: Any, dimension: int, names: Names, argument: str = "x"
) -> tuple[Floats, tuple[int, ...]]:
    """The points, and the shape of one answer for each."""
    if names is not None and type(x) is not np.ndarray:
        labels = x if isinstance(x, Mapping) else getattr(x, "columns", None)
        if labels is None and dimension > 1 and set(names) <= set(getattr(x, "keys", tuple)()):
            labels = names  # One row of a frame.
        if labels is not None:
            points = _by_name(x, labels, names, argument)
            return points, points.shape[:-1]
    points = as_floats(x, argument)
    shape = points.shape
    if dimension == 1:
        return points, shape[:1] if len(shape) == 2 and shape[1] == 1 else shape
    if shape[-1:] == (dimension,):
        return points, shape[:-1]
    if shape == (0,):
        return points, shape
    hint = " Rows are points: pass the transpose." if shape[:1] == (dimension,) else ""
    raise ValueError(
        f"{argument} must have shape (..., {dimension}) for this density, but got {shape}.{hint}"
    )


def axis_index(axis: Axis, dimension: int, names: Names) -> int:
    if isinstance(axis, str):
        if names is None or axis not in names:
            known = "the data had no column names" if names is None else f"the columns are {names}"
            raise ValueError(f"there is no column {axis!r}; {known}")
        return names.index(axis)
    index = operator.index(axis)
    if not -dimension <= index < dimension:
        raise ValueError(f"axis {index} is out of range for {dimension} dimensions")
    return index % dimension


def as_order(order: int | Sequence[int], dimension: int) -> list[int]:
    """How many times to differentiate along each axis."""
    values = np.atleast_1d(order)
    if values.dtype.kind not in "iu":
        raise TypeError(f"order must be made of integers, but got {order!r}")
    if values.shape != (dimension,) or not np.all((values >= 0) & (values < 2**16)):
        example = (1,) + (0,) * (dimension - 1)
        raise ValueError(
            f"order must give a small non-negative integer for each axis, such as {example}, "
            f"but got {order!r}"
        )
    return [int(value) for value in values]
