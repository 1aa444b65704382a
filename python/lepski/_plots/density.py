"""The fit itself: a curve with its band, contours, and the corner plot made of both."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np

from lepski._plots.panels import PLAIN, add_legend, column_names, panels, percent
from lepski._plots.rows import draw_dots, draw_histogram, rows_to_draw
from lepski._plots.view import fixed_limits, view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from lepski._plots.view import Rows, View
    from lepski._results.fitted import Fitted

_REGIONS = (0.95, 0.8, 0.5)
_LEAST_LABELLED_ATOM = 0.05


def _draw_atoms(ax: Axes, view: View, color: Any) -> None:
    """A mass has no height on a density's scale, so each stem rises by its share of the frame."""
    points, shares = view.law.atoms.points, view.law.atoms.shares
    seen = (points >= view.lower) & (points <= view.upper)
    points, shares = points[seen], shares[seen]
    if not len(points):
        return
    frame, tops = ax.get_xaxis_transform(), 0.92 * shares
    ax.vlines(points, 0, tops, transform=frame, color=color)
    ax.plot(points, tops, "o", markersize=4, transform=frame, color=color, label="atom")
    for j in np.flatnonzero(shares >= _LEAST_LABELLED_ATOM):
        ax.text(points[j], tops[j], f"  {percent(shares[j])}", transform=frame, **PLAIN)


def _draw_curve(ax: Axes, view: View, level: float | None, style: dict[str, Any]) -> None:
    x = view.nodes(400)
    heights = view.law.pdf(x)
    (line,) = ax.plot(x, heights, **{"label": "fit", **style})
    line.sticky_edges.y.append(0)
    if level is not None and view.law._rows() is not None:
        lower, upper = view.law.pdf_interval(x, level)
        if ax.get_yscale() == "log":  # A limit of zero, to rounding, would stretch the axis.
            lower = np.maximum(lower, heights[heights > 0].min(initial=upper.max()) / 10)
        # Named curves are being overlaid, and one entry in the legend is enough for each.
        label = None if "label" in style else f"{percent(level)} interval"
        ax.fill_between(x, lower, upper, color=line.get_color(), alpha=0.25, lw=0, label=label)
    _draw_atoms(ax, view, line.get_color())


def _draw_contours(ax: Axes, law: Fitted, across: View, up: View, style: dict[str, Any]) -> None:
    x, y = across.nodes(160), up.nodes(160)
    heights = law.pdf_grid(x, y).T
    # An empty line takes the next colour of the cycle, and stands for the contours in a legend.
    (line,) = ax.plot([], [], **{"linewidth": 1.0, **style})
    color = line.get_color()
    for depth, share in enumerate(_REGIONS, start=1):
        threshold = law.region(share).threshold
        if not 0 < threshold < heights.max():
            continue  # Atoms alone hold this share, or the region is out of view.
        ax.contourf(x, y, heights, [threshold, np.inf], colors=[color], alpha=0.18)
        border = ax.contour(x, y, heights, [threshold], colors=[color])
        border.set(linewidth=line.get_linewidth(), linestyle=line.get_linestyle())
        if "label" not in style:
            label = f"{percent(share)} of the mass"
            ax.fill([], [], color=color, alpha=1 - 0.82**depth, label=label)
    if len(law.atoms.shares):
        (x, y), sizes = law.atoms.points.T, 20 + 200 * law.atoms.shares
        ax.scatter(x, y, s=sizes, color=color, edgecolors="k", label="atom")


def plot_density(
    density: Fitted,
    data: object = None,
    *,
    ax: Axes | None = None,
    level: float | None = 0.95,
    **style: Any,
) -> Axes:
    """`Density.plot`."""
    if density.dimension > 2:
        raise ValueError(
            f"plot draws one or two dimensions, and this fit has {density.dimension}: "
            "use plot_corner(), or marginal(axes).plot()"
        )
    rows, density = rows_to_draw(density, data), density._in_numbers()
    (ax,) = panels(ax, 1)
    views = [view_of(density, j, rows, fixed_limits(ax, j)) for j in range(density.dimension)]
    if density.dimension == 1:
        if rows is not None:
            draw_histogram(ax, views[0], rows, density.rounding[0])
        _draw_curve(ax, views[0], level, style)
    else:
        if rows is not None:
            draw_dots(ax, views[0], views[1], rows)
        _draw_contours(ax, density, views[0], views[1], style)

    labels = [*column_names(density.names, density.dimension), "density"]
    for j, view in enumerate(views):
        if (hidden := view.hidden_share()) >= 0.01:
            labels[j] += f"  ({100 * hidden:.2g}% of the mass is out of view)"
    ax.set_xlabel(labels[0], **PLAIN)
    ax.set_ylabel(labels[1], **PLAIN)
    add_legend(ax)
    return ax


def _draw_panel(
    ax: Axes, density: Fitted, views: list[View], rows: Rows | None, across: int, up: int
) -> None:
    if across == up:
        if rows is not None:
            draw_histogram(ax, views[up], rows.columns(up), density.rounding[up])
        _draw_curve(ax, views[up], None, {})
        ax.set_yticks([])
    else:
        if rows is not None:
            draw_dots(ax, views[across], views[up], rows.columns(across, up))
        _draw_contours(ax, density.marginal([across, up]), views[across], views[up], {})
        ax.set_ylim(views[up].lower, views[up].upper)
    ax.set_xlim(views[across].lower, views[across].upper)
    ax.locator_params(nbins=4)


def plot_corner(density: Fitted, data: object = None, *, figure: Figure | None = None) -> Figure:
    """`Density.plot_corner`."""
    size = density.dimension
    rows, density = rows_to_draw(density, data), density._in_numbers()
    names = column_names(density.names, size)
    views = [view_of(density, j, rows) for j in range(size)]
    if figure is None:
        inches = min(1.2 + 2.1 * size, 20)
        figure = plt.figure(figsize=(inches, inches), layout="constrained")
    places = figure.add_gridspec(size, size)
    for up, across in np.argwhere(np.tri(size)).tolist():
        ax = figure.add_subplot(places[up, across])
        _draw_panel(ax, density, views, rows, across, up)
        ax.tick_params(labelbottom=up == size - 1, labelleft=across == 0)
        if up == size - 1:
            ax.set_xlabel(names[across], **PLAIN)
        if across == 0 and up > 0:
            ax.set_ylabel(names[up], **PLAIN)
        if (up, across) == (1, 0):
            spare = figure.add_subplot(places[0, -1])
            spare.set_axis_off()
            entries = ax.get_legend_handles_labels()
            spare.legend(*entries, frameon=False, fontsize="small").set_in_layout(False)
    return figure
