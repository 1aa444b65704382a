"""The rows, drawn behind a fit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from lepski._plots.view import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection
    from matplotlib.patches import StepPatch

    from lepski._inputs.queries import Floats
    from lepski._plots.curve import Curve
    from lepski._plots.view import View
    from lepski._results.fitted import Fitted

_MOST_DOTS = 3000
# Not "observed": a fit to rows with gaps keeps them with a draw in each gap.
_BEHIND: dict[str, Any] = {"label": "rows", "zorder": 0.5}


def rows_to_draw(density: Fitted, data: object) -> Rows:
    """The fit's own rows for True, and for None if it has them; none for False; else `data`."""
    if data is None or isinstance(data, bool):
        own = None if data is False else density._rows()
        if own is None and data:
            raise ValueError("this fit keeps no rows: pass them as data, or save it with rows=True")
        return Rows(*own or (np.empty((0, density.dimension)), np.empty(0)), density.n)
    points, shape = density._points(data, "data")
    if len(shape) != 1:
        raise ValueError(
            f"data must have the fit's {density.dimension} column(s); got shape {points.shape}"
        )
    return Rows(points.reshape(-1, density.dimension), np.ones(shape), shape[0])


def _bin_edges(view: View, rows: Rows) -> Floats:
    """Even on the page, but for the rounding."""
    ruler, (low, high), (step,) = view.ruler, view.ends, view.law.rounding
    count = int(np.clip(3.5 * np.cbrt(rows.size), 10, 90))
    width = (high - low) / count
    # No bar should straddle a bound, an edge, or an atom that is a floor or a cap.
    outermost = np.isin(view.values, [rows.points.min(), rows.points.max()])
    ends = np.array([*view.law.bounds[0], *view.law.edges[0], *view.values[outermost]])
    jumps = ruler.positions(ends[ruler.shows(ends)])
    anchor = jumps[0] if len(jumps) else low
    origin = rows.points[rows.weights.argmax(), 0] - step / 2
    if view.law.periodic[0] and ruler.scale == "linear":
        width, step = np.ptp(ruler.positions(view.law.bounds[0])) / count, 0
    elif step > 0 and ruler.scale == "linear":
        # Every bin takes as many rounded values, or the bars would form a comb.
        width = step * ruler.factor * max(1, round(width / ruler.factor / step))
        anchor = ruler.positions(origin)
    first, last = (view.ends - anchor) / width
    places = anchor + width * np.arange(np.floor(first + 1e-9), np.ceil(last - 1e-9) + 1)
    for jump in jumps[(jumps > places[0]) & (jumps < places[-1])]:
        places[abs(places - jump).argmin()] = jump
    edges = ruler.at(places)
    if step > 0:
        edges = np.unique(origin + step * np.round((edges - origin) / step))
    elif 10 * len(values := np.unique(rows.points)) < rows.size:
        # Under uneven rounding, an edge lies halfway between two values.
        after = np.searchsorted(values, edges[inner := (edges > values[0]) & (edges < values[-1])])
        edges[inner] = (values[after - 1] + values[after]) / 2
        edges = np.unique(edges)
    return np.asarray(edges[ruler.shows(edges)])


def draw_histogram(ax: Axes, curve: Curve, rows: Rows, gain: float = 1.0) -> StepPatch:
    """Bars on the curve's scale. An atom's share of the rows is left to its own mark."""
    view, values, weights = curve.view, rows.points[:, 0], rows.weights
    if view.discrete:
        edges = view.ruler.at(view.slots(0.85).ravel())
        widths = np.ones(len(edges) - 1)
        nearest = np.searchsorted((view.values[1:] + view.values[:-1]) / 2, values)
        values = np.where(
            (values >= edges[0]) & (values <= edges[-1]), view.values[nearest], values
        )
    else:
        edges = _bin_edges(view, rows)
        widths = np.diff((view.ruler.positions if curve.by_area else view.ruler.coordinates)(edges))
        weights = weights.copy()
        for value, share in zip(view.values, view.shares, strict=True):
            tied = values == value
            weights[tied] *= 1 - share / max(weights[tied].sum(), share)
    if view.law.periodic[0] and not view.discrete:
        values = edges[0] + (values - edges[0]) % np.ptp(view.law.bounds[0])
    heights = gain * np.histogram(values, edges, weights=weights)[0] / widths
    return ax.stairs(heights, view.ruler.coordinates(edges), fill=True, color="0.86", **_BEHIND)


def _jittered(view: View, values: Floats, rng: np.random.Generator) -> Floats:
    """Coordinates. Those of a discrete column are spread, or they would lie on one another."""
    if view.discrete:
        reach = 0.15 * view.room
        values = view.ruler.at(
            view.ruler.positions(values) + rng.uniform(-reach, reach, len(values))
        )
    return view.ruler.coordinates(values)


def draw_dots(ax: Axes, across: View, up: View, rows: Rows) -> PathCollection:
    """The rows, or a draw from them by weight when they are too many."""
    points, rng = rows.points, np.random.default_rng(0)
    if len(points) > _MOST_DOTS:
        points = rng.choice(points, _MOST_DOTS, p=rows.weights)
    points = points[across.ruler.shows(points[:, 0]) & up.ruler.shows(points[:, 1])]
    x, y = _jittered(across, points[:, 0], rng), _jittered(up, points[:, 1], rng)
    # Dots cover about the same share of a small panel as of a large one. Areas are in points².
    panel = ax.bbox.width * ax.bbox.height * (72 / ax.figure.dpi) ** 2
    size = np.clip(0.08 * panel / max(len(points), 1), 0.3, 12)
    return ax.scatter(x, y, s=size, color="0.35", alpha=0.45, linewidths=0, **_BEHIND)
