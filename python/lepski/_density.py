"""The result of a fit."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lepski import _core
from lepski._inputs.labels import Layout
from lepski._inputs.queries import read_only
from lepski._inputs.units import PLAIN, restored_unit
from lepski._noise_check import NoiseCheck
from lepski._results import describe, html, storage
from lepski._results.answers import NoiseCurve
from lepski._results.fitted import Fitted
from lepski._results.posterior import Posterior

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase
    from numpy.typing import ArrayLike

    from lepski._inputs.labels import Axis


class Density(Fitted):
    """A fitted density, as `fit` and `load` return it. It is immutable and thread-safe.

    Points are numbers in one dimension, and otherwise have shape (..., d). A table or a
    mapping is matched to the fitted columns by name. An answer has one entry for each point: NaN
    for a NaN, and a scalar for a single point. Dates and durations are asked about, and answered,
    in their own type.

    A named rule's `pdf` may dip below zero. Everything that needs a proper law (`logpdf`, `cdf`,
    `rvs`, the moments, marginals and regions) then uses its projection onto densities.
    """

    __slots__ = ()

    def posterior(self, data: Any, noise: Any = None, *, alpha: float | None = None) -> Posterior:
        """The law of each row's true value, with this density as the prior.

        Parameters
        ----------
        data : points
            The fitted rows, or new ones. NaN marks a cell that was not observed.
        noise : optional
            As in `fit`, but each error bar is used as it is, and an infinite one marks a cell that
            was not observed. By default it is the one law that all fitted rows shared, or none.
        alpha : float, optional
            The share of rows that carry the noise. By default it is the fit's, or 1 for a fit that
            keeps no rows.

        Examples
        --------
        >>> rng = np.random.default_rng(0)
        >>> density = lepski.fit(rng.normal(0, 2**0.5, size=20_000), lepski.Normal(sd=1))
        >>> density.posterior([2.0, -1.0]).mean().round(1)
        array([ 1. , -0.5])
        """
        return Posterior(self, data, noise, alpha)

    def check_noise(self) -> NoiseCheck:
        """Put the noise back on the fit, and compare the result with the rows on each axis.

        This shows noise that is too wide or of the wrong shape. Noise that is too narrow cannot
        show, since a wider signal explains the same rows.
        """
        statistic, pvalue, tables = self._core.check_noise()
        curves = tuple(
            NoiseCurve(read_only(edges), *(read_only(share / np.diff(edges)) for share in shares))
            for edges, *shares in tables
        )
        return NoiseCheck(statistic, pvalue, curves, self.names, self._layout.units)

    def save(self, path: str | os.PathLike[str], *, rows: bool = False) -> None:
        """Write the fit to a file that `load` reads. A failure leaves any old file intact.

        Parameters
        ----------
        path : str or path
        rows : bool
            Also write the summarised rows, which for a small sample are the rows themselves, and
            their noise. Intervals, derivatives and the noise check need them. Even without them,
            a curve shows where its atoms, its edges and its isolated rows lie.

        Raises
        ------
        ValueError
            If the estimate is a sum of kernels at the rows, unless `rows` is true.
        """
        state = self._state()
        if not rows:
            state = storage.without_rows(state)
            state["estimate"]["local_bandwidths"] = _core.local_bandwidths_of(self._core)
        storage.write(path, state)

    def plot(
        self,
        data: Any = None,
        *,
        ax: Axes | None = None,
        level: float | Literal["auto"] | None = "auto",
        levels: ArrayLike | None = None,
        fill: bool | None = None,
        heatmap: bool = False,
        log: bool | Axis | Sequence[Axis] = False,
        **style: Any,
    ) -> Any:
        """Draw the fit over the data: a curve and its band, or contours in two dimensions.

        Parameters
        ----------
        data : rows, None or False
            None draws the fit's own rows, except on a heat map, and False none. At most 3,000 dots
            are drawn, picked by weight. Overlaid fits have bars only if this is given.
        ax : matplotlib.axes.Axes, optional
            Its scales, and any limits and labels that were set, are kept.
        level : float, "auto" or None
            The confidence of a curve's band; None leaves it out. ``"auto"`` is 0.95 if the fit has
            its rows and the curve is not filled.
        levels : float or sequence of float, optional
            The shares of the mass that the highest-density regions hold. Contours have 0.5, 0.8
            and 0.95 by default, and curves and heat maps none.
        fill : bool, optional
            Whether to shade the regions, or a curve that has none.
        heatmap : bool
            Show the density of two columns as colour. It takes `cmap`, `norm`, `vmin` and `vmax`.
        log : bool, or columns
            Which columns go on logarithmic axes.
        **style
            Properties of matplotlib's lines, such as `color`, `lw`, `ls` and `label`.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        TypeError
            For an argument that does not apply to the picture.
        """
        from lepski import _plots

        return _plots.plot_density(
            self,
            data,
            ax=ax,
            level=level,
            levels=levels,
            fill=fill,
            heatmap=heatmap,
            log=log,
            style=style,
        )

    def plot_corner(self, data: Any = None, **options: Any) -> Any:
        """`lepski.corner` of this fit, over its rows unless `data` is False or other rows."""
        return corner(self, data=data, **options)

    def plot_bandwidth(self, *, ax: Any = None) -> Any:
        """Draw the local bandwidth. It takes and returns one Axes for each column.

        Two columns get a map each, on which a line encloses 90% of the mass.
        """
        from lepski import _plots

        return _plots.plot_bandwidth(self, ax=ax)

    def plot_selection(self, *, ax: Any = None) -> Any:
        """Draw the selection criterion against the candidates, on one Axes for each column."""
        from lepski import _plots

        return _plots.plot_selection(self, ax=ax)

    def __repr__(self) -> str:
        return describe.text(self)

    def _repr_html_(self) -> str:
        return html.table(describe.title(self), describe.rows(self), self.flags.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._state(),)

    def _state(self) -> dict[str, Any]:
        parts = dict(zip(_PARTS, _core.state_of(self._core), strict=True))
        if not parts["batches"]["samples"]:
            del parts["batches"]
        return {
            "version": storage.VERSION,
            "n": self.n,
            "omitted": self._omitted,
            "units": [list(unit) for unit in self._layout.units],
            "conditional": self._conditional,
            **parts,
        }


_PARTS = ("sample", "options", "estimate", "batches")


def _restored(state: dict[str, Any]) -> Density:
    storage.check_version(state.get("version"))
    n, omitted = state.get("n"), state.get("omitted")
    if type(n) is not int or type(omitted) is not int or min(n, omitted) < 0:
        raise ValueError("the fit is damaged: invalid row counts")
    core = _core.restored(*(state.get(part) for part in _PARTS))
    units = state.get("units", [list(PLAIN)] * core.dimension)
    if type(units) is not list or len(units) != core.dimension:
        raise ValueError("the fit is damaged: it needs one unit for each column")
    layout = Layout(tuple(core.names()) or None, tuple(map(restored_unit, units)))
    return Density(core, layout, omitted, n, bool(state.get("conditional", core.rows == 0)))


def load(path: str | os.PathLike[str]) -> Density:
    """Read a fit that `Density.save` wrote. No code in the file is run.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, too large, or from a newer release.
    """
    try:
        return _restored(storage.read(path))
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)!r}: {error}") from None


def corner(
    fits: Density | Sequence[Density],
    *,
    columns: Sequence[Axis] | None = None,
    labels: Sequence[str] | Mapping[Any, str] | None = None,
    levels: ArrayLike = (0.68, 0.95),
    truths: Any = None,
    legend: Sequence[str] | None = None,
    limits: Any = None,
    log: bool | Axis | Sequence[Axis] = False,
    fill: bool | list[bool] = True,
    data: Any = False,
    figure: FigureBase | None = None,
    **style: Any,
) -> Any:
    """Draw every marginal of one column and of two, for one fit or several.

    Fits are matched by column name, and each appears in the panels whose columns it has. `labels`,
    `truths` and `limits` have an entry or None for each column shown, or are mappings from columns.

    Parameters
    ----------
    fits : Density or sequence of them
        Later ones are drawn on top.
    columns : sequence of names or positions, optional
        Those to show, in order. All by default.
    labels : optional
        For the axes. Unlike column names, they may hold LaTeX, as may `legend`.
    levels : float or sequence of float
        The shares of the mass that the contours enclose.
    truths : optional
        Values to mark with dashed lines.
    legend : sequence of str, optional
        A name for each fit.
    limits : optional
        Pairs (lower, upper), in which None leaves an end to the fits.
    log : bool, or columns
        Which columns go on logarithmic axes.
    fill : bool, or a list with one for each fit
        Whether to shade the regions.
    data : rows, True or False
        Rows to draw behind the first fit. True draws its own.
    figure : matplotlib.figure.Figure or SubFigure, optional
    **style
        Properties of matplotlib's lines, such as `color`, `lw` and `ls`. A list gives each fit
        its own.

    Returns
    -------
    matplotlib.figure.Figure
        Its `axes` are the panels, row by row.
    """
    from lepski import _plots

    listed: list[Any] = list(fits) if isinstance(fits, list | tuple) else [fits]
    if not listed or not all(isinstance(fit, Density) for fit in listed):
        raise TypeError(f"fits must be a result of lepski.fit, or a list of them; got {fits!r:.60}")
    return _plots.plot_corner(
        listed,
        columns=columns,
        labels=labels,
        levels=levels,
        truths=truths,
        legend=legend,
        limits=limits,
        log=log,
        data=data,
        figure=figure,
        style={"fill": fill, **style},
    )
