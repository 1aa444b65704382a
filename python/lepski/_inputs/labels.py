"""Matches columns by their names, and rows by their index."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lepski._inputs.units import Unit

Names: TypeAlias = tuple[str, ...] | None
Axis: TypeAlias = int | str


class Layout(NamedTuple):
    """The data's labels and units, to which every other argument is matched."""

    names: Names
    units: tuple[Unit, ...]
    row_labels: Any = None

    @property
    def dimension(self) -> int:
        """The number of columns."""
        return len(self.units)

    @property
    def of_differences(self) -> Layout:
        """The layout of errors and bandwidths."""
        return self._replace(units=tuple(unit.of_differences for unit in self.units))

    def columns(self, axes: Sequence[int]) -> Layout:
        """The layout of some of the columns."""
        names = self.names and tuple(self.names[j] for j in axes)
        return Layout(names, tuple(self.units[j] for j in axes), self.row_labels)

    def position(self, axis: Axis) -> int:
        """Where a column stands that is given by name or by position."""
        if isinstance(axis, str):
            if self.names is None or axis not in self.names:
                known = (
                    f"the columns are {self.names}"
                    if self.names
                    else "the data had no column names"
                )
                raise ValueError(f"there is no column {axis!r}; {known}")
            return self.names.index(axis)
        index = operator.index(axis)
        if not -self.dimension <= index < self.dimension:
            raise ValueError(f"axis {index} is out of range for {self.dimension} dimensions")
        return index % self.dimension

    def listed(self, by_axis: Any, default: Any = None) -> list[Any]:
        """The entry of a mapping for each column, and `default` for those that it leaves out."""
        entries = [default] * self.dimension
        for axis, entry in by_axis.items():
            entries[self.position(axis)] = entry
        return entries


def column_order(labels: Sequence[str], names: Sequence[str], argument: str) -> list[int]:
    """Where each of `names` stands among `labels`."""
    if list(labels) == list(names):  # Even if a name repeats.
        return list(range(len(names)))
    if missing := [name for name in names if name not in labels]:
        raise ValueError(
            f"{argument} lacks the columns {missing}; it has {list(labels)}. "
            "Pass an array to match columns by position."
        )
    return [labels.index(name) for name in names]


def error_order(labels: Names, names: Names, argument: str, *, strict: bool) -> list[int] | None:
    """`column_order` for the labels of errors, which may add to the names, as x_err and y_err do.

    It is None where columns go by position: if either side has no labels, if each has one, or,
    unless `strict`, if no label is a name.
    """
    if labels is None or names is None or len(labels) == len(names) == 1:
        return None
    if len(labels) == len(names) and set(labels) != set(names):
        for label in labels:
            for start in (k for k in range(len(label)) if label.startswith(names[0], k)):
                prefix, suffix = label[:start], label[start + len(names[0]) :]
                if set(wanted := [prefix + name + suffix for name in names]) == set(labels):
                    return column_order(labels, wanted, argument)
    if not strict and set(labels).isdisjoint(names):
        return None
    return column_order(labels, names, argument)


def row_order(given: Any, wanted: Any, argument: str) -> NDArray[np.intp] | None:
    """Where each label of the pandas index `wanted` stands in `given`; None for its own place."""
    if given is None or wanted is None or given.equals(wanted):
        return None
    order: NDArray[np.intp] | None = given.get_indexer(wanted) if given.is_unique else None
    if order is not None and (order >= 0).all():
        return order
    fault = "repeats labels" if order is None else f"lacks the label {wanted[order.argmin()]}"
    raise ValueError(
        f"the index of {argument} is not that of the data, and {fault}. "
        "Pass an array to match rows by position."
    )
