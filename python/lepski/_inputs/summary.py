"""Rows reduced chunk by chunk."""

from __future__ import annotations

import threading
from typing import Any

from numpy.typing import ArrayLike

from lepski import _core
from lepski._inputs.labels import Layout
from lepski._inputs.options import as_threads
from lepski._inputs.rows import as_rows, complete_rows, omits_missing
from lepski._inputs.units import PLAIN, Unit


class Summary:
    """A small stand-in for any number of rows, which `fit` takes in place of them.

    Its size is bounded; past three dimensions it keeps a random sample of the rows. Chunks may come
    in any order, sorted included. A summary pickles, and ``a + b`` merges two into a new one.

    Parameters
    ----------
    data : array_like or table, optional
        A first chunk.
    weights, counts, nan_policy, threads
        As for `add`.

    Attributes
    ----------
    names : tuple of str or None
        The columns' names, if the chunks had any.
    omitted : int
        How many incomplete rows were dropped.
    """

    def __init__(
        self,
        data: Any = None,
        *,
        weights: ArrayLike | str | None = None,
        counts: ArrayLike | str | None = None,
        nan_policy: str = "raise",
        threads: int | None = None,
    ) -> None:
        self._rows = _core.Summary()
        self._lock = threading.Lock()  # The core works without the GIL.
        self.names: tuple[str, ...] | None = None
        self.omitted = 0
        self._units: tuple[Unit, ...] = ()
        if data is not None:
            self.add(data, weights=weights, counts=counts, nan_policy=nan_policy, threads=threads)

    @property
    def rows(self) -> int:
        """How many rows it stands for. Those of zero weight do not count."""
        return self._rows.rows

    def add(
        self,
        data: Any,
        *,
        weights: ArrayLike | str | None = None,
        counts: ArrayLike | str | None = None,
        nan_policy: str = "raise",
        threads: int | None = None,
    ) -> Summary:
        """Take in a chunk, and return this summary. After an error it is unchanged.

        Parameters
        ----------
        data : array_like or table
            Shape (n,) or (n, d). It is converted to the units of the first chunk.
        weights : array_like or str, optional
            One for each row, on the same scale in every chunk; or the name of their column.
        counts : array_like or str, optional
            How many rows each row stands for; or the name of their column.
        nan_policy : {"raise", "omit"}
            What to do with rows that are not finite.
        threads : int, optional
            All by default.
        """
        table, by_row = as_rows(data, weights=weights, counts=counts)
        given = len(table.values)
        kept = complete_rows(table.values, *by_row) if omits_missing(nan_policy) else None
        with self._lock:
            names = self._agreed(table.names)
            units = self._units if self.rows else table.units
            values = table.in_units(units, "the chunk")
            if kept is not None:
                values, by_row = values[kept], [a if a is None else a[kept] for a in by_row]
            self._rows.add(values, by_row[0], by_row[1], names or (), as_threads(threads))
            self.names, self._units = names, units
            self.omitted += given - len(values)
        return self

    def merge(self, other: Summary) -> Summary:
        """Take in the rows of `other`, and return this summary."""
        if not isinstance(other, Summary):
            raise TypeError(f"merge takes a Summary; got {type(other).__name__}. Use add for rows")
        rows, layout, omitted = other._snapshot()
        with self._lock:
            names = self._agreed(layout.names)
            for own, theirs in zip(self._units * (self.rows > 0), layout.units, strict=False):
                if own != theirs and not own.kind == theirs.kind == "duration":
                    raise ValueError(f"a summary of {own} cannot take in one of {theirs}")
            units = self._units if self.rows else layout.units
            self._rows.merge(rows)
            self.names, self._units = names, units
            self.omitted += omitted
        return self

    def _snapshot(self) -> tuple[_core.Summary, Layout, int]:
        """A copy of the rows so far, their layout, and the number omitted."""
        with self._lock:
            layout = Layout(self.names, self._units if self.rows else ())
            return self._rows.copy(), layout, self.omitted

    def _agreed(self, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names and self.names and names != self.names:
            raise ValueError(f"the columns are {names}, but earlier chunks had {self.names}")
        return self.names or names

    def __add__(self, other: Summary) -> Summary:
        return Summary().merge(self).merge(other)

    def __getstate__(self) -> tuple[Any, ...]:
        rows, layout, omitted = self._snapshot()
        return rows, layout.names, omitted, *map(tuple, layout.units)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._rows, self.names, self.omitted, *units = state
        self._units = tuple(Unit(*unit) for unit in units) or (PLAIN,) * self._rows.dimension
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        rows = self._rows
        if rows.rows == 0:
            return "<Summary of no rows>"
        return f"<Summary of {rows.rows:,} rows in {rows.dimension}-D, as {rows.size:,} points>"
