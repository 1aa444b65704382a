"""The entry point."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lepski import _core
from lepski._density import Density
from lepski._inputs.chunks import comes_in_chunks, summarise_chunks
from lepski._inputs.dependence import as_clusters, end_to_end
from lepski._inputs.kernel import Kernel, as_kernel
from lepski._inputs.options import (
    as_atoms,
    as_bandwidth,
    as_bounds,
    as_candidates,
    as_number,
    as_threads,
)
from lepski._inputs.rows import as_rows, complete_rows
from lepski._inputs.summary import Summary
from lepski._noises.base import ErrorBars, Labelled, Resolved, as_noise
from lepski._warnings import LepskiWarning


def fit(
    data: Any,
    noise: Any = None,
    *,
    alpha: float = 1.0,
    rule: Literal["auto", "global", "pointwise", "plugin"] = "auto",
    p: float = 2,
    constants: Literal["calibrated", "theory"] = "calibrated",
    bandwidth: Any = None,
    kernel: Kernel | str | None = None,
    candidates: Any = None,
    isotropic: bool = False,
    family: Literal["join", "convolution"] | None = None,
    majorant_scale: float = 1.0,
    weights: Any = None,
    counts: Any = None,
    chain: bool = False,
    clusters: Any = None,
    bounds: Any = None,
    periodic: bool | Sequence[bool] | Mapping[Any, bool] = False,
    atoms: Any = None,
    nan_policy: Literal["raise", "omit", "partial"] = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Density:
    """Estimate the density of X from rows Z = X + εY, where Y is noise and P(ε = 1) = alpha.

    Parameters
    ----------
    data : array_like, table, Summary, iterator of chunks, or Dask array or frame
        Shape (n,) or (n, d), with a point in each row, d at most 128 and n above d. Columns
        hold numbers, dates or durations. Every other argument is matched to the data's labels, and
        converted to their units.
    noise : Noise, scipy.stats law, Density, or list or mapping of them, optional
        The law of Y. An earlier fit brings its own uncertainty. A list has one for each column,
        with None for an exact column. A mapping has one for each noisy column.
    alpha : float
        The share of rows that carry the noise. Which rows do is not known.
    rule : {"auto", "global", "pointwise", "plugin"}
        ``"auto"`` is the most accurate, and always a proper density. ``"global"`` selects one
        bandwidth vector by Lepski's L_p rule, ``"pointwise"`` one for each point by the
        Lepski–Willer rule, and ``"plugin"`` selects on one half of the rows as if there were no
        noise and estimates on the other. These three return the papers' estimate, which may dip
        below zero.
    p : float
        The index of the L_p loss of a named rule, at least 1.
    constants : {"calibrated", "theory"}
        ``"theory"`` runs a named rule with the papers' grids, kernels and constants, literally.
    bandwidth : float or array_like, optional
        Fixes the h of ``F[K](th)``, in the data's units: one value, or one for each column.
    kernel : Kernel or str, optional
        The kernel of a named rule or a fixed bandwidth.
    candidates : array_like or sequence of array_like, optional
        The bandwidths to search: one list, or one for each column. ``"auto"`` then means
        ``"global"``.
    isotropic : bool
        Search only bandwidths that grow together: entry k of every axis's candidates.
    family : {"join", "convolution"}, optional
        The auxiliary estimators through which a named rule compares two bandwidths.
    majorant_scale : float
        Multiplies the majorants of ``constants="theory"``.
    weights : array_like or str, optional
        One for each row, not negative; or the name of their column, which is then not fitted. Only
        their ratios matter: selection uses the effective number of rows, (Σw)² / Σw².
    counts : array_like or str, optional
        How many rows each row stands for, as in a frequency table or a histogram; or the name of
        their column. The fit is that of the repeated rows. The default rule also reads whole
        `weights` as counts, where the rows are distinct and evenly spaced.
    chain : bool
        The rows are successive draws, as from MCMC, so smoothing and intervals allow for their
        dependence. `data` may then have shape (chains, draws, d). Without it, rows whose order
        plainly shows a chain get the wider intervals, but the same curve.
    clusters : array_like or str, optional
        A label for each row, or the name of their column. Rows that share one are dependent, as
        in a school or a survey's sampling unit.
    bounds : (lower, upper) or list or mapping of them, optional
        The support of X: for all columns, for each, or as in ``{"mass": (0, None)}``. None is an
        open end, or an open column. Noisy rows may lie outside.
    periodic : bool, or sequence or mapping of them
        Which columns wrap round, with their `bounds` one period apart.
    atoms : float or array_like, optional
        Values of one noisy column that may hold mass of their own, such as ``[0]`` for null
        effects. The result's ``atoms`` give their shares. Without noise, ties show them unasked.
    nan_policy : {"raise", "omit", "partial"}
        ``"omit"`` drops and counts the rows whose values, weight or error bar are not finite.
        ``"partial"`` uses the cells that each row has, and is right if the gaps depend only on
        those. An infinite error bar marks a gap too, under ``"raise"`` as well.
    threads : int, optional
        All by default. The result does not depend on it beyond rounding.
    progress : bool
        Show a bar while chunks, or a very large array, are read. Needs tqdm.

    Returns
    -------
    Density

    Raises
    ------
    ValueError, TypeError
        For input that admits no estimate. The message names the cause and the cure.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noisy = rng.gamma(5, size=2000) + rng.laplace(size=2000)
    >>> density = lepski.fit(noisy, lepski.Laplace(scale=1))
    >>> round(density.mean())
    5
    """
    share = as_number(alpha, "alpha")
    if nan_policy not in ("raise", "omit", "partial"):
        raise ValueError(f"nan_policy must be 'raise', 'omit' or 'partial'; got {nan_policy!r}")
    omit, partial = nan_policy == "omit", nan_policy == "partial"
    if noise is not None:
        noise = as_noise(noise)
    if not isinstance(chain, bool | np.bool_):
        raise TypeError(
            f"chain must be True or False; got {chain!r:.60}. Give several chains as data of shape "
            "(chains, draws, d), or end to end"
        )
    given = {"weights": weights, "counts": counts, "clusters": clusters}
    if chain:
        data, given = end_to_end(data, given)
    by_row = {key: value for key, value in given.items() if value is not None}
    whole = partial and isinstance(data, np.ndarray)
    in_chunks = not whole and comes_in_chunks(data, omit=omit, progress=progress)
    if chain or clusters is not None:
        if isinstance(data, Summary) or (in_chunks and not hasattr(data, "flags")):
            raise ValueError(
                f"{'chain' if chain else 'clusters'} needs the rows as one array or table: a "
                "Summary and chunks keep neither their order nor their labels"
            )
    elif in_chunks and not _needs_rows(data, by_row, noise):
        data = summarise_chunks(
            data, by_row, nan_policy=nan_policy, threads=threads, progress=progress
        )
    elif isinstance(data, Summary) and by_row:
        raise ValueError(f"{min(by_row)} cannot be put on a Summary: give them to Summary.add")

    if isinstance(data, Summary):
        summary, layout, omitted = data._snapshot()
        _core.check_shape(summary.rows, summary.dimension)
        rows = None
    else:
        table, columns = as_rows(data, noise and noise._row_labels, **given)
        _core.check_shape(*table.values.shape)
        layout, rows = table.layout, len(table.values)
    options = _core.Options(
        rule,
        as_number(p, "p"),
        constants,
        as_bandwidth(bandwidth, layout),
        as_kernel(kernel),
        as_candidates(candidates, layout),
        bool(isotropic),
        family,
        as_number(majorant_scale, "majorant_scale"),
        as_bounds(bounds, periodic, layout),
        as_threads(threads),
    )
    options.names = list(layout.names or ())
    options.atoms = as_atoms(atoms, layout)
    resolved = (
        _NO_NOISE if noise is None else noise._matched(layout)._resolve(rows, layout.dimension)
    )
    if isinstance(data, Summary):
        fitted = _core.fit_summary(summary, resolved.carried(share), options)
    elif partial or (not omit and _has_infinite_bars(table.values, resolved)):
        weights, counts, clusters = columns
        errors = resolved.for_each_row(share)
        fitted = _core.fit_partial(
            table.values, weights, counts, errors, options, bool(chain), as_clusters(clusters)
        )
        omitted = int((np.isnan(table.values) | _infinite_bars(resolved)).all(axis=1).sum())
    else:
        fitted, omitted = _fit_rows(
            table.values, columns, resolved, share, options, omit=omit, chain=bool(chain)
        )
    for _, message in fitted.notices():
        warnings.warn(message, LepskiWarning, stacklevel=2)
    return Density(fitted, layout, omitted)


_NO_NOISE = Resolved()


def _needs_rows(data: Any, by_row: dict[str, Any], noise: Any) -> bool:
    """Whether `data` is an array whose rows each have a noise of their own."""
    if noise is None or not hasattr(data, "flags"):
        return False
    named = {key: value for key, value in by_row.items() if isinstance(value, str)}
    layout = as_rows(data[:1], **named)[0].layout
    return noise._matched(layout)._resolve(len(data), layout.dimension).own is not None


def _infinite_bars(noise: Resolved) -> NDArray[np.bool_]:
    """Marks the cells that their error bars leave unobserved."""
    if not isinstance(noise.own, ErrorBars):
        return np.array(False)
    bars = noise.own.values
    return np.asarray((bars if bars.ndim == 2 else np.diagonal(bars, 0, 1, 2)) == np.inf)


def _has_infinite_bars(values: NDArray[Any], noise: Resolved) -> bool:
    """Whether some error bars are infinite, and those account for every NaN."""
    infinite = _infinite_bars(noise)
    return bool(infinite.any() and not (np.isnan(values) & ~infinite).any())


def _fit_rows(
    values: NDArray[Any],
    columns: list[NDArray[Any] | None],
    noise: Resolved,
    share: float,
    options: _core.Options,
    *,
    omit: bool,
    chain: bool,
) -> tuple[_core.Density, int]:
    """The fit, and how many rows were dropped. `columns` are the weights, counts and clusters."""
    own, given = noise.own, len(values)
    kept = complete_rows(values, *columns, own.values if own else None) if omit else None
    if kept is not None:
        values = values[kept]
        columns = [a if a is None else a[kept] for a in columns]
        own = replace(own, values=own.values[kept]) if own else None
        _core.check_shape(*values.shape)
    weights, counts, clusters = columns
    dependence = chain, as_clusters(clusters)
    if own is None:
        fitted = _core.fit(values, weights, counts, noise.carried(share), options, *dependence)
    else:
        own = _grouped(values, own, options.threads) if isinstance(own, ErrorBars) else own
        laws = [noise.carried(share, law) for law in own.laws]
        fitted = _core.fit_labelled(values, weights, counts, laws, own.values, options, *dependence)
    return fitted, given - len(values)


def _grouped(values: NDArray[Any], bars: ErrorBars, threads: int) -> Labelled:
    if bars.values.ndim == 3:
        return Labelled(*_core.group_covariances(values, bars.values, threads))
    return Labelled(*_core.group_error_bars(values, bars.values, bars.law, threads))
