"""The result of a fit."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from lepski import _core
from lepski._inputs.queries import read_only
from lepski._noise_check import NoiseCheck
from lepski._results import describe, html, storage
from lepski._results.answers import NoiseCurve
from lepski._results.fitted import Fitted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Density(Fitted):
    """A fitted density, as `fit` and `load` return it. It is immutable and thread-safe.

    Points are numbers in one dimension, and otherwise have shape (..., d). A data frame or a
    mapping is matched to the fitted columns by name. An answer has one entry for each point: NaN
    for a NaN, and a scalar for a single point.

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
        return NoiseCheck(statistic, pvalue, curves, self._names)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole fit to a file that `load` reads. A failure leaves any old file intact.

        The file holds the summarised rows, which for a small sample are the rows themselves.
        """
        storage.write(path, self._state())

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

        return _plots.plot_selection(self.selection, self._names, ax=ax)

    def __repr__(self) -> str:
        return describe.text(self)

    def _repr_html_(self) -> str:
        return html.table(describe.title(self), describe.rows(self), self.flags.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._state(),)

    def _state(self) -> dict[str, Any]:
        parts = dict(zip(_PARTS, _core.state_of(self._core), strict=True))
        return {"version": storage.VERSION, "n": self.n, "omitted": self._omitted, **parts}


_PARTS = ("sample", "options", "estimate")


def _restored(state: dict[str, Any]) -> Density:
    storage.check_version(state.get("version"))
    n, omitted = state.get("n"), state.get("omitted")
    if type(n) is not int or type(omitted) is not int or min(n, omitted) < 0:
        raise ValueError("the fit is damaged: invalid row counts")
    core = _core.restored(*(state.get(part) for part in _PARTS))
    return Density(core, core.names(), omitted, n)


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
