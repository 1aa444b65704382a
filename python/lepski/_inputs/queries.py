"""Turns what users ask about into the flat arrays that the core takes."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lepski._inputs.arrays import as_numbers

Floats: TypeAlias = NDArray[np.float64]
Names: TypeAlias = tuple[str, ...] | None
Axis: TypeAlias = int | str

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def as_floats(values: ArrayLike, argument: str) -> Floats:
    """Masked and null entries become NaN."""
    if values is None:
        raise TypeError(f"{argument} must hold real numbers; got None")
    return as_numbers(values, argument).astype(np.float64, copy=False)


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
        f"{argument} must have shape (..., {dimension}) for this density; got {shape}.{hint}"
    )


def _as_corner(corner: Any, open_end: float, dimension: int, names: Names, argument: str) -> Any:
    """Points, in which None or an axis that a mapping leaves out stands for `open_end`."""
    if corner is None:
        corner = [open_end] * dimension if dimension > 1 else open_end
    elif isinstance(corner, Mapping):
        sides = [np.array(open_end)] * dimension
        for axis, side in corner.items():
            sides[axis_index(axis, dimension, names)] = as_floats(side, argument)
        return np.stack(np.broadcast_arrays(*sides), axis=-1)
    elif isinstance(corner, list | tuple):
        corner = [open_end if side is None else side for side in corner]
    points, shape = as_points(corner, dimension, names, argument)
    return points.reshape(*shape, dimension)


def as_boxes(
    lower: Any, upper: Any, dimension: int, names: Names
) -> tuple[Floats, Floats, tuple[int, ...]]:
    """The boxes' two corners, and the shape of one answer for each."""
    first = _as_corner(lower, -np.inf, dimension, names, "lower")
    second = _as_corner(upper, np.inf, dimension, names, "upper")
    first, second = np.broadcast_arrays(first, second)
    return first, second, first.shape[:-1]


def as_shape(size: int | Sequence[int] | None) -> tuple[int, ...]:
    """The shape of a batch of draws."""
    counts = np.atleast_1d(() if size is None else size)
    if counts.size and (counts.dtype.kind not in "iu" or counts.ndim > 1):
        raise TypeError(f"size must be an integer or a tuple of integers; got {size!r}")
    if np.any(counts < 0):
        raise ValueError(f"size must not be negative; got {size!r}")
    return tuple(map(int, counts))


def as_seed(random_state: Any) -> int:
    """A seed for the core's generator. It advances a generator that is passed in."""
    if not isinstance(random_state, np.random.RandomState):
        random_state = np.random.default_rng(random_state)
    return int.from_bytes(random_state.bytes(8), "little")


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
        raise TypeError(f"order must be made of integers; got {order!r}")
    if values.shape != (dimension,) or not np.all((values >= 0) & (values < 2**16)):
        example = (1,) + (0,) * (dimension - 1)
        raise ValueError(
            f"order must give a small non-negative integer for each axis, such as {example}; "
            f"got {order!r}"
        )
    return [int(value) for value in values]
