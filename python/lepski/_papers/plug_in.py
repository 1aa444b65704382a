"""Select in one problem, and estimate in another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from lepski._fit import fit
from lepski._inputs.rows import as_table
from lepski._inputs.units import typed_columns
from lepski._inputs.values import columns_of

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class PlugIn(Generic[Value]):
    """What `plug_in` returns.

    Attributes
    ----------
    value : object
        What `estimate` returned on the second half of the rows.
    choice : object
        What `select` returned on the first half.
    """

    value: Value
    choice: Any


def plug_in(
    data: Any,
    estimate: Callable[[NDArray[Any], Any], Value],
    select: Callable[[NDArray[Any]], Any] | None = None,
    *,
    random_state: int | np.random.Generator = 0,
) -> PlugIn[Value]:
    """Select on one half of the rows, and estimate another target on the other half.

    This is the general scheme of Lepski (2016), Section 3. Its theorems need independent halves,
    so the rows are split at random, and their order does not matter. Proposition 1 bounds the risk
    if problem B's bias and stochastic error are at most multiples of A's, which is yours to check.

    Parameters
    ----------
    data : array_like or table
        Shape (n,) or (n, d). Both functions get arrays with as many dimensions.
    estimate : callable
        Problem B: ``estimate(rows, choice)``, on the other n - n // 2 rows.
    select : callable, optional
        Problem A: ``select(rows)`` makes the choice on n // 2 rows, by `fit` or `select` for
        instance. By default it is the bandwidth vector of ``fit(rows, rule="global")``.
    random_state : int or numpy.random.Generator
        Seeds the split.

    Returns
    -------
    PlugIn

    Examples
    --------
    >>> data = np.random.default_rng(0).normal(size=4000)
    >>> peak = lepski.plug_in(data, lambda rows, h: lepski.fit(rows, bandwidth=h).pdf(0))
    >>> round(float(peak.value), 1)
    0.4
    """
    if not callable(estimate) or not (select is None or callable(select)):
        raise TypeError("estimate and select must be functions of the rows")
    table = as_table(data)
    values = table.values
    if len(values) < 2 or values.shape[1] == 0:
        raise ValueError(f"data must have at least 2 rows to be split; got shape {values.shape}")
    rows = np.random.default_rng(random_state).permutation(values[np.lexsort(values.T)])
    rows = typed_columns(rows, table.units)
    is_line = columns_of(data) is None and np.ndim(data) == 1
    first, second = np.split(rows[:, 0] if is_line else rows, [len(rows) // 2])
    choice = fit(first, rule="global").bandwidth if select is None else select(first)
    return PlugIn(estimate(second, choice), choice)
