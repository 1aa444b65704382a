"""The abstract selection rule, for estimators of the user's own."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lepski import _core
from lepski._results.selection import Selection

Candidate = TypeVar("Candidate")
Value = TypeVar("Value")


def select(
    candidates: Iterable[Candidate],
    *,
    estimator: Callable[[Candidate], Value],
    auxiliary: Callable[[Candidate, Candidate], Value],
    loss: Callable[[Value, Value], float],
    majorant: Callable[[Candidate], float] | ArrayLike,
) -> Selection:
    """Choose among your own estimators by the (Ψ, ℓ) rule of Lepski (2016), Section 2.

    The rule minimises over h::

        max over η of [loss(auxiliary(h, η), estimator(η)) - 2 majorant(η)]₊ + 2 majorant(h)

    Parameters
    ----------
    candidates : iterable
        Bandwidths, or any other objects that index the estimators.
    estimator : callable
        The estimate for one candidate. It is called once for each, and only one is kept at a time.
    auxiliary : callable
        The estimate for a pair of candidates. The oracle inequality needs it to be symmetric in
        them, as the estimate at the larger of two bandwidths is.
    loss : callable
        The distance between two estimates. It should be a semi-metric.
    majorant : callable or array_like
        Ψ: a bound on each estimate's sampling error in that loss.

    Returns
    -------
    Selection
        `chosen` is the position of the choice among the candidates. If they are positive numbers
        or vectors, the table lists them and ties go to the largest volume. Otherwise ties go to
        the least majorant.

    Examples
    --------
    >>> signal = np.r_[np.zeros(8), np.ones(8)]
    >>> table = lepski.select(
    ...     [2, 4, 8, 16],
    ...     estimator=lambda h: signal[:h].mean(),
    ...     auxiliary=lambda h, eta: signal[: max(h, eta)].mean(),
    ...     loss=lambda a, b: abs(a - b),
    ...     majorant=lambda h: 0.1 / h**0.5,
    ... )
    >>> table.chosen
    2
    """
    items = list(candidates)
    if not items:
        raise ValueError("candidates is empty: give at least one")
    given = [majorant(item) for item in items] if callable(majorant) else majorant
    majorants = np.asarray(given, dtype=float)
    if majorants.shape != (len(items),):
        raise ValueError(
            f"majorant must give one number for each of the {len(items)} candidates; "
            f"got shape {majorants.shape}"
        )
    held: dict[int, Value] = {}

    def distance(h: int, eta: int) -> float:
        if eta not in held:
            held.clear()
            held[eta] = estimator(items[eta])
        return float(loss(auxiliary(items[h], items[eta]), held[eta]))

    return Selection._from_core(_core.select_abstract(distance, majorants, _as_bandwidths(items)))


def _as_bandwidths(items: list[Any]) -> NDArray[np.float64]:
    """The candidates as rows of positive numbers; empty if they are something else."""
    try:
        table = np.asarray(items)
    except ValueError:
        return np.empty(0)
    usable = table.dtype.kind in "iuf" and table.ndim <= 2 and (table > 0).all()
    return table.astype(float) if usable else np.empty(0)
