"""Weighted orthogonal series estimates."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lepski import _core
from lepski._density import Density
from lepski._inputs.options import as_bounds, as_threads
from lepski._inputs.rows import as_rows


def fit_series(
    data: Any,
    bounds: Any,
    *,
    basis: Literal["cosine", "fourier"] = "cosine",
    taper: bool = True,
    terms: int | Sequence[int] | Sequence[Sequence[int]] | None = None,
    weights: Any = None,
    threads: int | None = None,
) -> Density:
    """Estimate a density on a box by a weighted orthogonal series: Lepski (2016), Example 3.

    The number of terms N on each axis is selected by the global L2 rule, and a pair's auxiliary
    estimator has the product of the pair's weights.

    Parameters
    ----------
    data : array_like or table
        Shape (n,) or (n, d), with d at most 3 and no noise.
    bounds : (lower, upper) or list or mapping of them
        The box, for all columns or for each. It must hold every row.
    basis : {"cosine", "fourier"}
        With an axis rescaled to [0, 1], term k is cos(πku), or the cosine and sine of 2πku. The
        Fourier basis makes every axis periodic.
    taper : bool
        Weights are 1 up to term N. They then fall linearly to 0 at 2N + 1, or without a taper are
        0 at once, which is the projection estimator.
    terms : int, sequence of int, or one sequence for each column, optional
        The values of N to search. The highest term is at most 4,096, 128 or 24, by dimension.
    weights : array_like or str, optional
        One for each row, or the name of their column.
    threads : int, optional
        All by default.

    Returns
    -------
    Density
        Its `pdf` is the series, which may dip below zero. Its `bandwidth` is one over the
        frequency of term N + 1/2, and its `derivative` is a kernel estimate on the same box.

    Examples
    --------
    >>> data = np.random.default_rng(0).beta(2, 5, size=2000)
    >>> round(float(lepski.fit_series(data, (0, 1)).pdf(0.2)))
    2
    """
    if basis not in ("cosine", "fourier"):
        raise ValueError(f"basis must be 'cosine' or 'fourier'; got {basis!r}")
    table, (masses,) = as_rows(data, weights=weights)
    box = [(lower, upper) for lower, upper, _ in as_bounds(bounds, False, table.layout)]
    lists = _as_terms(terms)
    dimension = table.layout.dimension
    fitted = _core.fit_series(
        table.values,
        masses,
        box * dimension if len(box) == 1 else box,
        basis == "fourier",
        bool(taper),
        lists * dimension if len(lists) == 1 else lists,
        as_threads(threads),
    )
    return Density(fitted, table.layout)


def _as_terms(terms: Any) -> list[list[int]]:
    if terms is None:
        return []
    by_axis = np.iterable(terms) and any(np.iterable(entry) for entry in terms)
    lists = [np.ravel(entry) for entry in (terms if by_axis else [terms])]
    if not all(counts.dtype.kind in "iu" and (counts >= 0).all() for counts in lists):
        raise ValueError(f"terms must hold integers that are not negative; got {terms!r:.60}")
    return [counts.tolist() for counts in lists]
