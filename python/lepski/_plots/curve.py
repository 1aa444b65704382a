"""A fit to one column: a curve with its band and its atoms, or a discrete column's stems."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.transforms import ScaledTranslation

from lepski._plots.panels import PLAIN, atoms_label, percent
from lepski._plots.view import HEAVY_ATOM, ceiling, thresholds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lepski._inputs.queries import Floats
    from lepski._plots.look import Look
    from lepski._plots.view import View


class Curve(NamedTuple):
    """What is drawn of a column: a density, or the probabilities of its levels."""

    view: View
    x: Floats
    heights: Floats
    gains: Floats  # From the law's own values to `heights`.
    top: float  # The greatest height to show.
    by_area: bool  # Whether heights are per unit of the page, and not of the coordinate.

    def scaled(self, factor: float) -> Curve:
        """The same curve, `factor` times as high."""
        return self._replace(
            heights=self.heights * factor, gains=self.gains * factor, top=self.top * factor
        )

    def masses(self) -> Floats:
        """The mass that each node stands for."""
        if self.view.discrete:
            return self.view.shares
        return np.asarray((self.heights / self.gains).clip(0) * np.gradient(self.x))


def curve_of(view: View, log_heights: bool = False, cut: bool = False) -> Curve:
    """Area under the curve is mass, on any scale; but logarithmic heights are those of `pdf`.

    Parameters
    ----------
    cut : bool
        End the curve where the view does.
    """
    if view.discrete:
        top = view.shares[view.holds(view.values)].max(initial=0)
        return Curve(view, view.values, view.shares, np.ones(len(view.values)), top, False)
    x = view.nodes(400)
    x = x[view.holds(x)] if cut and view.holds(x).sum() > 1 else x
    gains = np.full(len(x), 1 / view.ruler.factor) if log_heights else view.ruler.stretch(x)
    heights = view.law.pdf(x) * gains
    seen = view.holds(x) & np.isfinite(heights)
    top = heights[seen].max(initial=0)
    if top > 0 and seen.sum() > 1 and not log_heights:
        top = ceiling(heights[seen].clip(0), np.gradient(view.ruler.positions(x[seen])))
    return Curve(view, x, heights, gains, top, not log_heights)


def _depths(curve: Curve, look: Look) -> Any:
    """How many of the regions hold each node."""
    borders = thresholds(curve.heights, curve.masses(), look.levels)
    return np.asarray((curve.heights[:, None] >= borders).sum(axis=1))


def _draw_atoms(ax: Axes, view: View, look: Look) -> None:
    """A mass has no height on a density's scale, so each stem rises by its share of the frame."""
    if not len(view.values):
        return
    x, tops = view.ruler.coordinates(view.values), 0.92 * view.shares
    common = {"transform": ax.get_xaxis_transform(), "color": look.tint(1), **look.common}
    ax.vlines(x, 0, tops, **common)
    ax.plot(x, tops, "o", markersize=4, label=atoms_label(view.shares), **common)
    for j in np.flatnonzero((view.shares >= HEAVY_ATOM) & view.holds(view.values)):
        _write_beside(ax, view, view.values[j], tops[j], percent(view.shares[j], 2), look)


def _write_beside(ax: Axes, view: View, x: float, height: float, text: str, look: Look) -> None:
    """On the side that has more room, at a share of the frame's height."""
    side = 1 if view.ruler.positions(x) < view.ends.mean() else -1
    ax.annotate(
        text,
        (float(view.ruler.coordinates(x)), height),
        (6 * side, 0),
        ax.get_xaxis_transform(),
        "offset points",
        ha="left" if side > 0 else "right",
        va="center",
        color=look.ink,
        fontsize="small",
        **PLAIN,
    ).set_in_layout(False)


def name_peak(ax: Axes, curve: Curve, look: Look) -> None:
    """Gives the height of a spike that leaves the frame."""
    heights = np.where(curve.view.holds(curve.x), curve.heights, 0)
    if heights.max(initial=0) > ax.get_ylim()[1] and ax.get_autoscaley_on():
        text = f"peak at {heights.max():.3g}"
        _write_beside(ax, curve.view, curve.x[heights.argmax()], 0.96, text, look)


def _draw_line(ax: Axes, curve: Curve, look: Look, level: float | None, band: str | None) -> Floats:
    view, heights = curve.view, curve.heights
    x, seen = view.ruler.coordinates(curve.x), view.holds(curve.x)
    upper = heights[seen]
    if level is not None:
        lower, upper = view.law.pdf_interval(curve.x[seen], level) * curve.gains[seen]
        if not curve.by_area:  # A limit of zero, to rounding, would run off a logarithmic axis.
            lower = np.maximum(lower, heights[heights > 0].min(initial=upper.max(initial=0)) / 10)
        ax.fill_between(
            x[seen], lower, upper, color=look.tint(0.25), lw=0, label=band, **look.common
        )
    if look.fill and look.levels:
        depths = _depths(curve, look)
        for depth in range(len(look.levels)):
            # Each band runs on to the first node of the next, so that no gap shows between them.
            inside = depths == depth + 1
            inside |= np.convolve(inside, [1, 1, 1], "same").astype(bool) & (depths > depth)
            ax.fill_between(x, heights, where=inside, color=look.shade(depth), lw=0, **look.common)
    elif look.fill:
        ax.fill_between(x, heights, color=look.tint(0.25), lw=0, **look.common)
    ax.plot(x, heights, **look.line)
    _draw_atoms(ax, view, look)
    return np.asarray(upper)


def _draw_stems(
    ax: Axes, curve: Curve, look: Look, level: float | None, band: str | None, rank: int
) -> Floats:
    view, heights = curve.view, curve.heights
    x, upper = view.ruler.coordinates(curve.x), heights
    room = ax.bbox.width * 72 / ax.figure.dpi / max(view.holds(curve.x).sum(), 1)  # In points.
    size = float(np.clip(0.5 * room, 1.5, 5))
    # Later fits stand to the right and the left of the first, in turn.
    shift = (rank + 1) // 2 * (-1) ** (rank + 1) * min(6, room / 3) / 72
    beside = ax.transData + ScaledTranslation(shift, 0, ax.figure.dpi_scale_trans)
    if level is not None:
        below = np.nextafter(curve.x, -np.inf)
        lower, upper = view.law.probability_interval(below, curve.x, level) * curve.gains
        bars: dict[str, Any] = {"color": look.tint(0.3), "lw": 1.8 * size, "label": band}
        ax.vlines(x, lower, upper, transform=beside, **bars, **look.common)
    if look.fill:
        shades = [look.tint(0), *map(look.shade, range(len(look.levels)))]
        colors = [shades[k] for k in _depths(curve, look)] if look.levels else [look.tint(0.25)]
        ax.vlines(x, 0, heights, colors, lw=0.7 * room, transform=beside, **look.common)
    ax.vlines(x, 0, heights, transform=beside, **look.outline)
    dots = {"marker": "o", "markersize": size, **look.line, "linestyle": "none"}
    ax.plot(x, heights, transform=beside, **dots)
    return np.asarray(upper[view.holds(curve.x)])


def draw_curve(
    ax: Axes,
    curve: Curve,
    look: Look,
    rank: int,
    level: float | None = None,
    band: str | None = None,
) -> Floats:
    """Draws the fit that comes `rank` after the first, and returns its tops in view, with the band.

    Parameters
    ----------
    level, band
        The confidence of the band, and its entry in a legend.
    """
    if curve.view.discrete:
        return _draw_stems(ax, curve, look, level, band, rank)
    return _draw_line(ax, curve, look, level, band)
