"""The rows to fit, with their weights."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lepski._inputs.dependence import numbered
from lepski._inputs.values import Table, columns_of, read, read_columns


def as_table(data: object, argument: str = "data") -> Table:
    """`data` as points of shape (n, d), with a unit for each column."""
    return _as_points(read(data, argument), data, argument)


def _as_points(table: Table, data: object, argument: str) -> Table:
    if table.is_mapping and table.values.ndim == 1:
        raise TypeError(f"{argument} must map each name to a column of real numbers, not to one")
    if table.values.ndim == 1 and table.names is None:
        name = getattr(data, "name", None)
        table = table.in_one_unit(argument)
        names = (name,) if name and isinstance(name, str) else None
        return Table(table.values[:, None], table.units, names, table.index)
    if table.values.ndim != 2:
        raise ValueError(
            f"{argument} must have shape (n,) or (n, d), with a point in each row; "
            f"got shape {table.values.shape}"
            + ". For (chains, draws, d) pass chain=True"
            * (argument == "data" and table.values.ndim == 3)
        )
    units = table.units * table.values.shape[1] if len(table.units) == 1 else table.units
    return Table(table.values, units, table.names, table.index)


def as_rows(
    data: object, index: Any = None, **by_row: object
) -> tuple[Table, list[NDArray[Any] | None]]:
    """`data` as a table, and for each keyword one number for each row, or None.

    A keyword that is a string names the column of `data` that holds them, which is then not part
    of the table. The core checks their values. `index` labels rows that have no labels.
    """
    named = {argument: name for argument, name in by_row.items() if isinstance(name, str)}
    if named:
        columns = columns_of(data) or []
        by_name = {str(label): column for label, column in columns}
        for argument, name in named.items():
            if name not in by_name:
                known = f"the columns are {list(by_name)}" if by_name else "they have no names"
                raise ValueError(f"{argument}={name!r} is not a column of the data: {known}")
            by_row[argument] = by_name[name]
        rest = [column for column in columns if str(column[0]) not in named.values()]
        table = _as_points(read_columns(rest, "data"), None, "data")
    else:
        table = as_table(data)
    if table.index is None and index is not None and len(index) == len(table.values):
        table = replace(table, index=index)
    return table, [_one_for_each_row(table, *entry) for entry in by_row.items()]


def _one_for_each_row(table: Table, argument: str, given: object) -> NDArray[Any] | None:
    if given is None:
        return None
    if argument == "clusters":
        given = numbered(given)
    column, rows = read(given, argument).in_one_unit(argument), len(table.values)
    values = column.on_rows(table.index, argument).values
    if column.units[0].kind == "date":
        raise TypeError(f"{argument} must hold real numbers; got dates")
    if values.shape not in {(rows,), (rows, 1)}:
        raise ValueError(
            f"{argument} must have shape ({rows},), one for each row; got shape {values.shape}"
        )
    return values.reshape(rows)


def omits_missing(nan_policy: object) -> bool:
    """Whether `nan_policy` asks for incomplete rows to be dropped."""
    if nan_policy == "partial":
        raise ValueError(
            "nan_policy='partial' is only for fit, with all the rows in one array or table: here "
            "it must be 'raise' or 'omit'"
        )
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
