"""The result of a fit."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _describe, _html
from ._answers import Interval, NoiseCheck, NoiseCurve
from ._law import Law
from ._queries import as_boxes, as_floats, as_order, axis_index, read_only

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike

    from ._queries import Axis, Floats


class Density(Law):
    """A fitted density, as `fit` and `load` return it. It is immutable and thread-safe.

    Points are numbers in one dimension, and otherwise have shape (..., d). A data frame or a
    mapping is matched to the fitted columns by name. An answer has one entry for each point: NaN
    for a NaN, and a scalar for a single point.

    A named rule's `pdf` may dip below zero. Everything that needs a proper law (`logpdf`, `cdf`,
    `rvs`, the moments, marginals and regions) then uses its projection onto densities.
    """

    __slots__ = ()

    def derivative(self, x: ArrayLike, order: int | Sequence[int] = 1) -> Any:
        """A derivative of the density, with the smoothing selected for that derivative.

        It is therefore not the slope of `pdf`. The first call for each order makes a new fit.

        Parameters
        ----------
        x : points
        order : int, or one int for each axis
            ``(1, 0)`` is the first partial derivative along the first of two axes.
        """
        points, shape = self._points(x)
        return self._core.derivative(points, as_order(order, self._dimension)).reshape(shape)[()]

    def marginal(self, axes: Axis | Iterable[Axis]) -> Density:
        """The density of some of the axes, given by index or by name, in that order."""
        listed = [axes] if isinstance(axes, str) or not isinstance(axes, Iterable) else axes
        kept = [axis_index(axis, self._dimension, self._names) for axis in listed]
        return self._derived(self._core.marginal(kept), kept)

    def conditional(self, given: Mapping[Any, float]) -> Density:
        """The density of the other axes, given values on some, such as ``{"age": 50}``.

        It keeps no rows, so it has no `derivative`, no intervals and no noise check.
        """
        if not isinstance(given, Mapping):
            raise TypeError(f"given must map axes to values, such as {{0: 1.5}}; got {given!r:.60}")
        fixed = [axis_index(axis, self._dimension, self._names) for axis in given]
        core = self._core.conditional(fixed, as_floats(list(given.values()), "given"))
        return self._derived(core, [axis for axis in range(self._dimension) if axis not in fixed])

    def interval(self, x: ArrayLike, level: float = 0.95) -> Interval:
        """A confidence interval for the density at each point, in one to three dimensions.

        It comes from an undersmoothed linear estimate, and is widened to contain `pdf`. It holds
        at each point singly, not at all at once. For a set that holds a share of the mass, as
        SciPy's method of this name gives, use `ppf` or `region`.
        """
        points, shape = self._points(x)
        return _shaped(self._core.interval(points, level), shape)

    def probability_interval(
        self, lower: Any = None, upper: Any = None, level: float = 0.95
    ) -> Interval:
        """A confidence interval for `probability` of the same boxes.

        Under noise, a box may cut at most three axes.
        """
        first, second, shape = as_boxes(lower, upper, self._dimension, self._names)
        return _shaped(self._core.probability_interval(first, second, level), shape)

    def quantile_interval(self, q: ArrayLike, level: float = 0.95) -> Interval:
        """A confidence interval for `ppf`. An end is open where too few rows lie beyond it."""
        shares = as_floats(q, "q")
        return _shaped(self._core.quantile_interval(shares, level), shares.shape)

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
        from . import _storage

        _storage.write(path, self._state())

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
        from . import _plots

        return _plots.plot_density(self, data, ax=ax, level=level, **style)

    def plot_corner(self, data: Any = None, *, figure: Figure | None = None) -> Any:
        """Draw every marginal of one axis and of two, and return the figure."""
        from . import _plots

        return _plots.plot_corner(self, data, figure=figure)

    def plot_bandwidth(self, *, ax: Any = None) -> Any:
        """Draw the local bandwidth. It takes and returns one Axes for each column."""
        from . import _plots

        return _plots.plot_bandwidth(self, ax=ax)

    def plot_selection(self, *, ax: Any = None) -> Any:
        """Draw the selection criterion against the candidates, on one Axes for each column."""
        from . import _plots

        return _plots.plot_selection(self.selection, self._names, ax=ax)

    def __repr__(self) -> str:
        return _describe.text(self)

    def _repr_html_(self) -> str:
        return _html.table(_describe.title(self), _describe.rows(self), self.flags.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._state(),)

    def _derived(self, core: _core.Density, axes: list[int]) -> Density:
        names = self._names and [self._names[axis] for axis in axes]
        return Density(core, names, self._omitted, self.n)

    def _state(self) -> dict[str, Any]:
        from ._storage import VERSION

        parts = dict(zip(_PARTS, _core.state_of(self._core), strict=True))
        return {"version": VERSION, "n": self.n, "omitted": self._omitted, **parts}


_PARTS = ("sample", "options", "estimate")


def _shaped(ends: tuple[Floats, Floats], shape: tuple[int, ...]) -> Interval:
    return Interval(ends[0].reshape(shape)[()], ends[1].reshape(shape)[()])


def _restored(state: dict[str, Any]) -> Density:
    from ._storage import check_version

    check_version(state.get("version"))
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
    from . import _storage

    try:
        return _restored(_storage.read(path))
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)!r}: {error}") from None
