"""The observed rows, drawn behind a fit."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from lepski._plots.panels import DATA_GREY
from lepski._plots.view import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lepski._inputs.queries import Floats
    from lepski._plots.view import View
    from lepski._results.fitted import Fitted

_MOST_DOTS = 3000


def rows_to_draw(density: Fitted, data: object) -> Rows | None:
    """The fit's own rows for None or True, none for False, and else the finite rows of `data`."""
    if data is None or isinstance(data, bool):
        own = None if data is False else density._rows()
        return None if own is None else Rows(own[0], own[1] / own[1].sum())
    points, shape = density._points(data, "data")
    if len(shape) != 1:
        raise ValueError(
            f"data must have the fit's {density.dimension} column(s); got shape {points.shape}"
        )
    points = points.reshape(-1, density.dimension)
    points = points[np.isfinite(points).all(axis=1)]
    return Rows(points, np.full(len(points), 1 / len(points))) if len(points) else None


def _bin_edges(view: View, rows: Rows, step: float) -> Floats:
    count = int(np.clip(3.5 / np.cbrt(rows.weights @ rows.weights), 10, 90))
    width = (view.upper - view.lower) / count
    ends = (*view.law.bounds[0], *view.law.edges[0], view.lower)
    anchor = next(end for end in ends if np.isfinite(end))  # No bar should straddle a jump.
    if view.law.periodic[0]:
        width = np.ptp(view.law.bounds[0]) / count
    elif step > 0:  # Every bin takes as many rounded values, or the bars would form a comb.
        width = step * max(1, round(width / step))
        anchor = rows.points[rows.weights.argmax(), 0] - step / 2
    first, last = (np.array([view.lower, view.upper]) - anchor) / width
    edges: Floats = anchor + width * np.arange(np.floor(first + 1e-9), np.ceil(last - 1e-9) + 1)
    return edges


def draw_histogram(ax: Axes, view: View, rows: Rows, step: float) -> None:
    """Bars on the scale of a density. Rows at an atom are left to the atom's own mark."""
    values = rows.points[:, 0]
    edges = _bin_edges(view, rows, step)
    weights = np.where(np.isin(values, view.law.atoms.points), 0.0, rows.weights)
    if view.law.periodic[0]:
        values = edges[0] + (values - edges[0]) % np.ptp(view.law.bounds[0])
    heights = np.histogram(values, edges, weights=weights)[0] / np.diff(edges)
    ax.stairs(heights, edges, fill=True, color=DATA_GREY, alpha=0.7, label="observed", zorder=0.5)


def draw_dots(ax: Axes, across: View, up: View, rows: Rows) -> None:
    """The rows in view, or a draw from them by weight when they are too many."""
    points = rows.points
    if len(points) > _MOST_DOTS:
        points = np.random.default_rng(0).choice(points, _MOST_DOTS, p=rows.weights)
    seen = (points >= [across.lower, up.lower]) & (points <= [across.upper, up.upper])
    x, y = points[seen.all(axis=1)].T
    # Dots cover about the same share of a small panel as of a large one. Areas are in points².
    panel = ax.bbox.width * ax.bbox.height * (72 / ax.figure.dpi) ** 2
    size = np.clip(0.08 * panel / len(points), 0.3, 12)
    ax.scatter(x, y, s=size, color="0.35", alpha=0.45, linewidths=0, label="observed", zorder=0.5)
