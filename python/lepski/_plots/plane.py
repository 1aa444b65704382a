"""The part of a fit to two columns that is spread over the plane: contours, or a heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from numpy.lib.stride_tricks import sliding_window_view

from lepski._plots.view import ceiling, thresholds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import QuadMesh

    from lepski._inputs.queries import Floats
    from lepski._plots.look import Look
    from lepski._plots.view import Cells, View
    from lepski._results.fitted import Fitted

_FEWEST_NODES, _MOST_NODES = 80, 320


class Plane(NamedTuple):
    """The density per unit of the page, on cells that cover all of the mass. Rows run across."""

    across: View
    up: View
    x: Cells
    y: Cells
    heights: Floats

    def areas(self) -> Floats:
        return np.outer(self.y.widths, self.x.widths)

    def borders(self, levels: tuple[float, ...]) -> Floats:
        """The heights of the contours that enclose these shares."""
        return thresholds(self.heights, self.heights * self.areas(), levels)


def plane_of(law: Fitted, across: View, up: View, count: int = _FEWEST_NODES) -> Plane:
    """The grid has `count` steps across the view."""
    x, y = across.cells(count), up.cells(count)
    heights = law.pdf_grid(x.centres, y.centres).T.clip(0) * np.outer(y.gains, x.gains)
    return Plane(across, up, x, y, heights)


def _refined(law: Fitted, plane: Plane, levels: tuple[float, ...]) -> Plane:
    """A finer plane if it holds a thin ridge. It is exact only near the regions of these levels."""
    across, up = plane.across, plane.up
    # A region that covers a share s of the view may be a ridge, about s of the view thick.
    core = plane.areas()[plane.heights >= plane.borders((0.5,))].sum()
    needed = min(2.5 * np.ptp(across.ends) * np.ptp(up.ends) / core, _MOST_NODES)
    if needed <= 1.2 * _FEWEST_NODES:
        return plane
    x, y = across.cells(int(needed)), up.cells(int(needed))
    coarse = np.ix_(
        *(
            np.searchsorted(old.edges[1:-1], new.centres)
            for old, new in ((plane.y, y), (plane.x, x))
        )
    )
    # The ridge may pass between the coarse nodes for a few cells on end.
    high = np.pad(plane.heights >= plane.borders((1 - (1 - max(levels)) / 100,)), 2)
    j, i = np.nonzero(sliding_window_view(high, (5, 5)).max(axis=(2, 3))[coarse])
    heights = plane.heights[coarse]
    heights[j, i] = law.pdf(np.c_[x.centres[i], y.centres[j]]).clip(0) * y.gains[j] * x.gains[i]
    return Plane(across, up, x, y, heights)


def _visible(view: View, cells: Cells, heights: Floats) -> tuple[Floats, Floats]:
    """The centres of the cells and their rows of `heights`, with those too thin to see joined.

    A sliver along an edge can be dense and yet hold next to nothing. Its outline would be a streak.
    """
    borders, thinnest = view.ruler.positions(cells.edges), np.ptp(view.ends) / (_MOST_NODES + 1)
    kept = [0]
    for k in np.flatnonzero(borders[:-1] <= borders[-1] - thinnest).tolist():
        if borders[k] - borders[kept[-1]] >= thinnest:
            kept.append(k)
    widths = np.add.reduceat(cells.widths, kept)
    centres = view.ruler.at(borders[kept] + widths / 2)
    centres[[0, -1]] = cells.edges[[0, -1]]  # So that contours meet a bound.
    means = np.add.reduceat(heights * cells.widths[:, None], kept) / widths[:, None]
    return view.ruler.coordinates(centres), means


def draw_contours(ax: Axes, law: Fitted, across: View, up: View, look: Look) -> None:
    """Each region's border, and the bands between them."""
    if not look.levels:
        return
    plane = plane_of(law, across, up)
    if not (plane.heights.any() and min(plane.heights.shape) > 1):
        return
    plane = _refined(law, plane, look.levels)
    x, heights = _visible(across, plane.x, plane.heights.T)
    grid = x, *_visible(up, plane.y, heights.T)
    borders, first = np.unique(plane.borders(look.levels)[::-1], return_index=True)
    if look.fill:
        colors = [look.shade(len(look.levels) - 1 - k) for k in first]
        ax.contourf(*grid, [*borders, np.inf], colors=colors, antialiased=True).set(**look.common)
    outline = look.outline
    color = outline.pop("color")
    for border in borders:
        ax.contour(*grid, [border], colors=[color]).set(**outline)


def draw_heat_map(
    ax: Axes, plane: Plane, look: Look, style: dict[str, Any]
) -> tuple[QuadMesh, bool]:
    """The map, and whether a spike rises past its colours.

    They go with the density's square root, on which its sampling error is the same everywhere.
    """
    across, up, x, y, heights = plane
    seen = np.ix_(up.holds(y.centres), across.holds(x.centres))
    peak = heights[seen].max(initial=0)
    if "norm" not in style:
        top = ceiling(heights[seen], plane.areas()[seen]) if peak > 0 else 1
        style = dict(style)
        style["norm"] = PowerNorm(0.5, style.pop("vmin", 0), style.pop("vmax", top))
    *color, alpha = look.tint(1)
    if "cmap" not in style:
        ramp = [(0, look.tint(0)), (0.65, look.tint(1)), (1, (*np.multiply(0.3, color), alpha))]
        style = {"cmap": LinearSegmentedColormap.from_list("", ramp), **style}
    elif "alpha" in look.line:
        style = {"alpha": alpha, **style}
    edges = across.ruler.coordinates(x.edges), up.ruler.coordinates(y.edges)
    mesh = ax.pcolormesh(
        *edges, heights, **{"rasterized": True, "zorder": 0.4, **look.common, **style}
    )
    return mesh, bool(peak > mesh.get_clim()[1])
