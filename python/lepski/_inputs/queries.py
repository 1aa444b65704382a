"""Turns what users ask about into the flat arrays that the core takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from narwhals.dependencies import is_pandas_like_series
from numpy.typing import ArrayLike, NDArray

from lepski._inputs.labels import Layout, column_order
from lepski._inputs.values import as_numbers, columns_of, read, read_columns

Floats: TypeAlias = NDArray[np.float64]

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def as_floats(values: ArrayLike, argument: str) -> Floats:
    """Masked and null entries become NaN."""
    if values is None:
        raise TypeError(f"{argument} must hold real numbers; got None")
    return as_numbers(values, argument).astype(np.float64, copy=False)


def _in_units(values: Any, layout: Layout, argument: str) -> tuple[Floats, tuple[int, ...]]:
    """The values, and the shape that they came in."""
    if values is None:
        raise TypeError(f"{argument} must hold real numbers; got None")
    table = read(values, argument)
    return table.in_units(layout.units, argument).astype(np.float64, copy=False), table.values.shape


def as_values(values: Any, layout: Layout, argument: str) -> Floats:
    """Values of any shape on the one axis of `layout`, in its unit."""
    return _in_units(values, layout, argument)[0]


def _named_columns(x: Any, names: tuple[str, ...]) -> list[tuple[Any, Any]] | None:
    if len(names) > 1 and is_pandas_like_series(x) and any(str(key) in names for key in x.index):
        return list(x.items())  # One row of a frame.
    return columns_of(x)


def as_points(x: Any, layout: Layout, argument: str = "x") -> tuple[Floats, tuple[int, ...]]:
    """The points, and the shape of one answer for each."""
    dimension = layout.dimension
    if layout.names and (columns := _named_columns(x, layout.names)) is not None:
        order = column_order([str(label) for label, _ in columns], layout.names, argument)
        table = read_columns([columns[j] for j in order], argument)
        points = table.in_units(layout.units, argument).astype(np.float64, copy=False)
        return points, points.shape[:-1]
    if isinstance(x, Mapping) and list(x) != list(range(dimension)):
        raise TypeError(f"{argument} is a mapping, but the data had no column names: pass an array")
    points, shape = _in_units(x, layout, argument)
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


def _as_corner(corner: Any, open_end: float, layout: Layout, argument: str) -> Floats:
    """Points, in which None or an axis that a mapping leaves out stands for `open_end`."""
    if corner is None or isinstance(corner, Mapping):
        sides = [
            as_values(open_end if side is None else side, layout.columns([j]), argument)
            for j, side in enumerate(layout.listed(corner or {}))
        ]
        return np.stack(np.broadcast_arrays(*sides), axis=-1)
    if isinstance(corner, list | tuple):
        corner = [open_end if side is None else side for side in corner]
    points, shape = as_points(corner, layout, argument)
    return points.reshape(*shape, layout.dimension)


def as_boxes(lower: Any, upper: Any, layout: Layout) -> tuple[Floats, Floats, tuple[int, ...]]:
    """The boxes' two corners, and the shape of one answer for each."""
    first = _as_corner(lower, -np.inf, layout, "lower")
    second = _as_corner(upper, np.inf, layout, "upper")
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
