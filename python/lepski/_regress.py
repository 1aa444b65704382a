"""Regression on covariates that are measured with noise."""

from __future__ import annotations

import copy
import warnings
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lepski import _core
from lepski._fit import fit
from lepski._inputs.options import as_number, as_threads
from lepski._inputs.rows import as_rows, complete_rows, omits_missing
from lepski._noises.base import as_noise
from lepski._results.answers import Interval
from lepski._warnings import LepskiWarning

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from lepski._density import Density

_MOST_BINS, _LEAST_ROWS_PER_BIN = 20, 25


class Curve:
    """The mean of an outcome at each true value of its covariates, as `regress` returns it.

    Points are given as to a `Density`. Beyond the rows, the curve or its log-odds goes on straight.

    Attributes
    ----------
    covariates : Density
        The law of the true covariates.
    """

    def __init__(
        self, core: _core.Curve, covariates: Density, outcome: str, bins: NDArray[Any], threads: int
    ) -> None:
        self.covariates = covariates
        self._core, self._outcome, self._bins, self._threads = core, outcome, bins, threads

    @property
    def binary(self) -> bool:
        """Whether every outcome was 0 or 1, so that the curve is a probability."""
        return self._core.logistic

    def predict(self, x: Any) -> Any:
        """The mean outcome where the true covariates are `x`."""
        points, shape = self.covariates._points(x)
        return self._core.predict(points, self._threads).reshape(shape)[()]

    def confidence_interval(self, x: Any, level: float = 0.95) -> Interval:
        """An interval for `predict` at each point singly.

        It covers at this level on average over the rows, and less at a sharp peak or corner. It
        takes the noise's law as known.
        """
        points, shape = self.covariates._points(x)
        ends = self._core.confidence_interval(points, as_number(level, "level"), self._threads)
        return Interval(*(end.reshape(shape)[()] for end in ends))

    def plot(self, *, ax: Axes | None = None, level: float | None = 0.95, **style: Any) -> Any:
        """Draw the curve and its band, or its contours where two covariates have their rows.

        With one covariate, dots show the mean outcome against the measured value. A second one with
        a few levels gets a curve for each.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
        level : float or None
            Of the band. None leaves it out.
        **style
            Passed on to the line, or to ``contourf``.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from lepski import _plots

        plain = copy.copy(self)
        plain.covariates = self.covariates._in_numbers()
        band = partial(plain.confidence_interval, level=level) if level is not None else None
        outcome = _plots.Outcome(self._outcome, plain.predict, band, self._bins)
        return _plots.plot_outcome(self.covariates, outcome, ax, style)

    def __repr__(self) -> str:
        names = ", ".join(self.covariates.names or ["x"])
        kind = "probability" if self.binary else "mean"
        return f"<Curve of the {kind} of {self._outcome} given the true {names}>"


def regress(
    x: Any,
    y: Any,
    noise: Any = None,
    *,
    alpha: float = 1.0,
    bounds: Any = None,
    nan_policy: Literal["raise", "omit"] = "raise",
    threads: int | None = None,
) -> Curve:
    """Estimate the mean of `y` given the true value of `x`, which is measured with noise.

    The noise must say nothing of the outcome. The curve needs no shape and no tuning.

    Parameters
    ----------
    x : array_like or table
        Shape (n,) or (n, d), for one or two covariates.
    y : array_like or str
        One outcome for each row, or the name of their column in `x`. If all are 0 or 1, or
        booleans, the curve is a probability.
    noise, alpha, bounds, threads
        As in `fit`, for the covariates.
    nan_policy : {"raise", "omit"}
        ``"omit"`` leaves out the rows whose covariates, error bars or outcome are not finite.

    Returns
    -------
    Curve

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=5000)
    >>> y = 2 * x + rng.normal(size=5000)
    >>> curve = lepski.regress(x + rng.normal(0, 0.5, 5000), y, lepski.Normal(sd=0.5))
    >>> curve.predict([-1, 1]).round()
    array([-2.,  2.])
    """
    if y is None:
        raise TypeError("y must hold an outcome for each row, or name a column of x; got None")
    noise = as_noise(noise)
    table, (outcomes,) = as_rows(x, noise._row_labels, y=y)
    rows, layout = table.values, table.layout
    if layout.dimension > 2:
        raise ValueError(f"regress takes one or two covariates; got {layout.dimension}")
    resolved = noise._matched(layout)._resolve(len(rows), layout.dimension)
    if not omits_missing(nan_policy) and (finite := complete_rows(outcomes)) is not None:
        raise ValueError(
            f"y is not finite in row {finite.argmin()}: drop such rows, or pass nan_policy='omit'"
        )
    covariates = fit(
        table, noise, alpha=alpha, bounds=bounds, nan_policy=nan_policy, threads=threads
    )
    outcomes = np.asarray(outcomes, dtype=float)
    kept = complete_rows(rows, outcomes, resolved.own.values if resolved.own else None)
    if kept is not None:
        rows = np.where(kept[:, None], rows, np.nan)
        outcomes = np.where(kept, outcomes, np.nan)
    truths = _core.Posterior(covariates._core, rows, resolved.for_each_row(alpha))
    if doubt := truths.doubt():
        warnings.warn(doubt, LepskiWarning, stacklevel=2)
    core = _core.regress(truths, outcomes)
    name = y if isinstance(y, str) else getattr(y, "name", None)
    name = name if name and isinstance(name, str) else "y"
    return Curve(core, covariates, name, _binned(rows[:, 0], outcomes), as_threads(threads))


def _binned(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """The means of `x` and of `y` in bins of about equal counts, with shape (2, bins)."""
    x, y = x[~np.isnan(y)], y[~np.isnan(y)]
    count = int(np.clip(len(x) // _LEAST_ROWS_PER_BIN, 2, _MOST_BINS))
    edges = np.quantile(x[:: 1 + len(x) // 10_000], np.arange(1, count) / count)
    bins = np.searchsorted(edges, x)
    rows = np.bincount(bins)
    return np.array([np.bincount(bins, values)[rows > 0] / rows[rows > 0] for values in (x, y)])
