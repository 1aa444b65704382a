"""The result of a fit."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from lepski import _core
from lepski._inputs.labels import Layout
from lepski._inputs.queries import read_only
from lepski._inputs.units import PLAIN, restored_unit
from lepski._noise_check import NoiseCheck
from lepski._results import describe, html, storage
from lepski._results.answers import NoiseCurve
from lepski._results.fitted import Fitted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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
        return NoiseCheck(statistic, pvalue, curves, self.names)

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
        self, data: Any = None, *, ax: Axes | None = None, level: float | None = 0.95, **style: Any
    ) -> Any:
        """Draw the curve and its band over the data, or contours in two dimensions.

        Parameters
        ----------
        data : rows, None or False
            None draws the fit's own rows, and False none.
        ax : matplotlib.axes.Axes, optional
        level : float or None
            Of the confidence band. None leaves it out.
        **style
            Passed on to the line.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from lepski import _plots

        return _plots.plot_density(self, data, ax=ax, level=level, **style)

    def plot_corner(self, data: Any = None, *, figure: Figure | None = None) -> Any:
        """Draw every marginal of one axis and of two, and return the figure."""
        from lepski import _plots

        return _plots.plot_corner(self, data, figure=figure)

    def plot_bandwidth(self, *, ax: Any = None) -> Any:
        """Draw the local bandwidth. It takes and returns one Axes for each column."""
        from lepski import _plots

        return _plots.plot_bandwidth(self, ax=ax)

    def plot_selection(self, *, ax: Any = None) -> Any:
        """Draw the selection criterion against the candidates, on one Axes for each column."""
        from lepski import _plots

        return _plots.plot_selection(self.selection, self.names, ax=ax)

    def __repr__(self) -> str:
        return describe.text(self)

    def _repr_html_(self) -> str:
        return html.table(describe.title(self), describe.rows(self), self.flags.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._state(),)

    def _state(self) -> dict[str, Any]:
        parts = dict(zip(_PARTS, _core.state_of(self._core), strict=True))
        return {
            "version": storage.VERSION,
            "n": self.n,
            "omitted": self._omitted,
            "units": [list(unit) for unit in self._layout.units],
            "conditional": self._conditional,
            **parts,
        }


_PARTS = ("sample", "options", "estimate")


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
