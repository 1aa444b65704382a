"""Rows reduced chunk by chunk."""

from __future__ import annotations

import threading
from typing import Any

from numpy.typing import ArrayLike

from lepski import _core
from lepski._inputs.arrays import as_table, as_weights, complete_rows, omits_missing
from lepski._inputs.options import as_threads


class Summary:
    """A small stand-in for any number of rows, which `fit` takes in place of them.

    In one to three dimensions its size is bounded; past three it keeps every row. Chunks may come
    in any order, sorted included. A summary pickles, and ``a + b`` merges two into a new one.

    Parameters
    ----------
    data : array_like or data frame, optional
        A first chunk.
    weights, nan_policy, threads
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
        data: ArrayLike | None = None,
        *,
        weights: ArrayLike | None = None,
        nan_policy: str = "raise",
        threads: int | None = None,
    ) -> None:
        self._rows = _core.Summary()
        self._lock = threading.Lock()  # The core works without the GIL.
        self.names: tuple[str, ...] | None = None
        self.omitted = 0
        if data is not None:
            self.add(data, weights=weights, nan_policy=nan_policy, threads=threads)

    @property
    def rows(self) -> int:
        """How many rows it stands for. Those of zero weight do not count."""
        return self._rows.rows

    def add(
        self,
        data: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        nan_policy: str = "raise",
        threads: int | None = None,
    ) -> Summary:
        """Take in a chunk, and return this summary. After an error it is unchanged.

        Parameters
        ----------
        data : array_like or data frame
            Shape (n,) or (n, d).
        weights : array_like, optional
            One for each row, on the same scale in every chunk.
        nan_policy : {"raise", "omit"}
            What to do with rows that are not finite.
        threads : int, optional
            All by default.
        """
        values, names = as_table(data)
        given = len(values)
        masses = as_weights(weights, given)
        if omits_missing(nan_policy) and (complete := complete_rows(values, masses)) is not None:
            values, masses = values[complete], None if masses is None else masses[complete]
        with self._lock:
            names = self._agreed(names)
            self._rows.add(values, masses, names or (), as_threads(threads))
            self.names = names
            self.omitted += given - len(values)
        return self

    def merge(self, other: Summary) -> Summary:
        """Take in the rows of `other`, and return this summary."""
        if not isinstance(other, Summary):
            raise TypeError(f"merge takes a Summary; got {type(other).__name__}. Use add for rows")
        rows, names, omitted = other.__getstate__()
        with self._lock:
            names = self._agreed(names)
            self._rows.merge(rows)
            self.names = names
            self.omitted += omitted
        return self

    def _agreed(self, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names and self.names and names != self.names:
            raise ValueError(f"the columns are {names}, but earlier chunks had {self.names}")
        return self.names or names

    def __add__(self, other: Summary) -> Summary:
        return Summary().merge(self).merge(other)

    def __getstate__(self) -> tuple[_core.Summary, tuple[str, ...] | None, int]:
        with self._lock:
            return self._rows.copy(), self.names, self.omitted

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._rows, self.names, self.omitted = state
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        rows = self._rows
        if rows.rows == 0:
            return "<Summary of no rows>"
        return f"<Summary of {rows.rows:,} rows in {rows.dimension}-D, as {rows.size:,} points>"
