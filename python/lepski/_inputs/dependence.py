"""Chains of draws, and the labels of clusters."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_like_series

from lepski._inputs.values import Table, read


def end_to_end(data: Any, by_row: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """An array of shape (chains, draws, d) as rows, and likewise what was given for each draw."""
    if not isinstance(data, list | tuple) and len(getattr(data, "shape", ())) != 3:
        return data, by_row
    table = read(data, "data")
    if table.values.ndim != 3:
        return table, by_row
    chains, draws, columns = table.values.shape
    rows = replace(table, values=table.values.reshape(chains * draws, columns), index=None)
    return rows, {
        argument: np.ravel(given) if np.shape(given) == (chains, draws) else given
        for argument, given in by_row.items()
    }


def numbered(labels: Any) -> Table:
    """A number for each label, whatever the order of the rows, and NaN for a missing one."""
    index = labels.index if is_pandas_like_series(labels) else None
    series = nw.from_native(labels, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        values, missing = series.to_numpy(), series.is_null().to_numpy()
    else:
        values, missing = np.asarray(labels), np.ma.getmaskarray(labels)
    if values.dtype.kind == "O":
        values = np.where(missing, np.array(None), values)
        missing = np.equal(values, None)  # type: ignore[call-overload]
    missing = missing | (values != values)
    _, numbers = np.unique(
        values.astype(str) if values.dtype.kind == "O" else values, return_inverse=True
    )
    return Table(np.where(missing, np.nan, numbers.reshape(values.shape)), index=index)


def as_clusters(numbers: Any) -> Any:
    """What `numbered` gave, as the core takes it."""
    if numbers is None:
        return None
    if (missing := np.isnan(numbers)).any():
        raise ValueError(
            f"clusters has no label in row {missing.argmax()}: drop such rows, or pass "
            "nan_policy='omit'"
        )
    return numbers.astype(np.int64)
