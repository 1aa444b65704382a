"""`lepski.corner`: every marginal of one column and of two, for one fit or several."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lepski._inputs.labels import Layout
from lepski._inputs.queries import as_values
from lepski._plots.curve import curve_of, draw_curve
from lepski._plots.lines import draw_lines_and_points
from lepski._plots.look import Look, as_levels, as_line_style, as_log_columns
from lepski._plots.panels import column_names
from lepski._plots.plane import draw_contours
from lepski._plots.rows import draw_dots, draw_histogram, rows_to_draw
from lepski._plots.ruler import ruler_for
from lepski._plots.triangle import Triangle
from lepski._plots.view import view_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    from lepski._inputs.queries import Floats
    from lepski._plots.ruler import Ruler
    from lepski._plots.view import Rows, View
    from lepski._results.fitted import Fitted

_TRUTH: dict[str, Any] = {"color": "0.15", "linewidth": 0.8, "linestyle": "--", "zorder": 3}


class _Member(NamedTuple):
    """One of the fits. `axes` and `views` are keyed by the picture's columns that it has."""

    law: Fitted
    look: Look
    rows: Rows
    axes: dict[int, int]
    views: dict[int, View]


def _matched(fits: Sequence[Fitted]) -> tuple[Layout, list[dict[int, int]]]:
    """The picture's columns, and where each fit has them: by name if all have names."""
    if len(fits) > 1 and all(fit.names and len(set(fit.names)) == fit.dimension for fit in fits):
        names = tuple(dict.fromkeys(name for fit in fits for name in fit.names or ()))
        places = [{names.index(name): j for j, name in enumerate(fit.names or ())} for fit in fits]
        first = [
            next((fit, own[k]) for fit, own in zip(fits, places, strict=True) if k in own)
            for k in range(len(names))
        ]
        layout = Layout(names, tuple(fit._layout.units[j] for fit, j in first))
    elif len(sizes := {fit.dimension for fit in fits}) > 1:
        raise ValueError(f"fits with no column names must be equally wide; got {sorted(sizes)}")
    else:
        layout = next((fit for fit in fits if fit.names), fits[0])._layout
        places = [{j: j for j in range(layout.dimension)}] * len(fits)
    layout = layout._replace(names=tuple(column_names(layout.names, layout.dimension)))
    return layout, places


def _by_column(given: Any, layout: Layout, shown: list[int], argument: str) -> dict[int, Any]:
    """The entries that are not None, from a mapping or from one for each column shown."""
    if given is None:
        return {}
    if isinstance(given, Mapping) or hasattr(given, "items"):
        entries = {layout.position(key): value for key, value in given.items()}
    elif isinstance(given, str) or not hasattr(given, "__len__") or len(given) != len(shown):
        raise ValueError(
            f"{argument} must be a mapping, or have an entry for each of the {len(shown)} columns; "
            f"got {given!r:.60}"
        )
    else:
        entries = dict(zip(shown, given, strict=True))
    return {column: entry for column, entry in entries.items() if entry is not None}


def _as_limits(pair: Any, column: Layout) -> Floats:
    """Two numbers, with NaN for None."""
    if not hasattr(pair, "__len__") or len(pair) != 2 or pair[0] == pair[1] is not None:
        raise ValueError(f"limits must give a column two different ends, or None; got {pair!r:.60}")
    return np.array([as_values(np.nan if end is None else end, column, "limits") for end in pair])


def _widened(ends: Sequence[float], ruler: Ruler, marks: Floats) -> Floats:
    """The coordinates `ends`, moved out if need be to show true values that the fits miss."""
    span, places = ruler.positions(ruler.numbers(ends)), ruler.positions(marks)
    margin = 0.05 * np.ptp(np.append(span, places))
    low = (places[places < span[0]] - margin).min(initial=span[0])
    high = (places[places > span[1]] + margin).max(initial=span[1])
    return ruler.coordinates(ruler.at([low, high]))


def _for_each_fit(key: str, value: Any, count: int) -> Any:
    """A sequence gives each fit its own value, unless it is one colour or one dash pattern."""
    if key.endswith("color"):
        single = is_color_like(value)
    else:
        pattern = key in ("linestyle", "dashes") and isinstance(value, list | tuple)
        single = pattern and any(isinstance(entry, Real) for entry in value)
    if single or not isinstance(value, list | tuple | np.ndarray):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{key} must have one entry for each of the {count} fits; got {value}")
    return value


def _looks(count: int, levels: Any, style: dict[str, Any]) -> list[Look]:
    if "label" in style:
        raise TypeError("label= does not apply to corner: legend= names fits, and labels= columns")
    style = normalize_kwargs(style, Line2D)
    style = {key: _for_each_fit(key, value, count) for key, value in style.items()}
    looks = []
    for k in range(count):
        own = {key: values[k] for key, values in style.items()}
        fill = bool(own.pop("fill"))
        line = {"color": f"C{k}", **as_line_style(own)}
        looks.append(Look(line, as_levels(levels), fill, 0.85, 0.85 * (k > 0)))
    return looks


def _draw_diagonal(ax: Axes, members: list[_Member], column: int, shaded: bool) -> None:
    """Each curve rises to the same height, so that a narrow one does not flatten a broad one."""
    top = 1.08
    for rank, member in enumerate(members):
        if column in member.axes:
            curve = curve_of(member.views[column])
            gain = 1 / (curve.top or 1)
            if (rows := member.rows.columns(member.axes[column])) is not None:
                bars = draw_histogram(ax, curve, rows, gain).get_data()[0]
                top = np.clip(1.04 * bars.max(initial=0), top, 1.6)
            look = member.look._replace(fill=member.look.fill and shaded, strength=0.45, backing=0)
            draw_curve(ax, curve.scaled(gain), look, rank)
    ax.set_ylim(0, top)


def _draw_pair(ax: Axes, member: _Member, across: int, up: int) -> None:
    if not {across, up} <= member.axes.keys():
        return
    axes, views = (member.axes[across], member.axes[up]), (member.views[across], member.views[up])
    law, look = member.law.marginal(axes)._in_numbers(), member.look
    rows = member.rows.columns(*axes)
    if rows is not None and not all(view.discrete for view in views):
        draw_dots(ax, *views, rows)
        look = look._replace(strength=0.55)
    if not any(view.discrete for view in views):
        draw_contours(ax, law, *views, look)
    draw_lines_and_points(ax, law, *views, look)


def _set_up_column(
    triangle: Triangle, k: int, column: int, members: list[_Member], limits: Floats, name: str
) -> tuple[View, list[float]]:
    """Gives each fit its view. Returns the first, and coordinates that span them all.

    Parameters
    ----------
    limits
        In the first fit's numbers, with NaN for an end that is left to the fits.
    """
    views: list[View] = []
    for member in (member for member in members if column in member.axes):
        axis = member.axes[column]
        line = member.law.marginal(axis)
        first = views[0].ruler if views else ruler_for(line, triangle.outer_axes(k)[0])
        ruler = first.for_unit(line._layout.units[0], f"every fit's column {name!r}")
        if not (first.shows(limits) | np.isnan(limits)).all():
            raise ValueError(f"the limits of {name!r} must be finite, and positive if logarithmic")
        views.append(
            view_of(
                line,
                ruler,
                member.rows.columns(axis),
                first.coordinates(limits),
                paired=member.law.dimension > 1,
            )
        )
        member.views[column] = views[-1]
    ends = np.array([view.limits for view in views])
    return views[0], np.where(
        np.isnan(limits), [ends.min(), ends.max()], first.coordinates(limits)
    ).tolist()


def _mark_truths(triangle: Triangle, k: int, places: Floats) -> None:
    for (up, across), ax in triangle.panels.items():
        for place in places:
            if across == k:
                ax.axvline(place, **_TRUTH)
            elif up == k:
                ax.axhline(place, **_TRUTH)


def _key(look: Look, as_line: bool) -> Artist:
    """What stands for a fit in the legend."""
    if as_line or not (look.fill and look.levels):
        return Line2D([], [], **look.line)
    outline = {key: value for key, value in look.outline.items() if key.startswith("line")}
    return Patch(facecolor=look.shade(len(look.levels) - 1), edgecolor=look.tint(1), **outline)


def plot_corner(
    fits: Sequence[Fitted],
    *,
    columns: Any,
    labels: Any,
    levels: Any,
    truths: Any,
    legend: Sequence[str] | None,
    limits: Any,
    log: Any,
    data: object,
    figure: FigureBase | None,
    style: dict[str, Any],
) -> Any:
    """`lepski.corner`."""
    layout, places = _matched(fits)
    names, every = layout.names or (), list(range(layout.dimension))
    listed = [columns] if isinstance(columns, str | int) else columns
    shown = every if columns is None else [layout.position(column) for column in listed]
    if not shown or len(set(shown)) < len(shown):
        raise ValueError(f"columns must name at least one column, and none twice; got {columns}")
    legend = [legend] if isinstance(legend, str) else legend
    if legend is not None and len(legend) != len(fits):
        raise ValueError(f"legend must name each of the {len(fits)} fits; got {legend}")
    labels = _by_column(labels, layout, shown, "labels")
    truths = {
        j: as_values(truth, layout.columns([j]), "truths").ravel()
        for j, truth in _by_column(truths, layout, shown, "truths").items()
    }
    limits = {
        j: _as_limits(pair, layout.columns([j]))
        for j, pair in _by_column(limits, layout, shown, "limits").items()
    }
    logarithmic, looks = as_log_columns(log, layout, shown), _looks(len(fits), levels, style)
    members = [
        _Member(fit, look, rows_to_draw(fit, False if k else data), axes, {})
        for k, (fit, look, axes) in enumerate(zip(fits, looks, places, strict=True))
    ]

    triangle = Triangle(figure, len(shown))
    for k, j in enumerate(shown):
        if j in logarithmic:
            triangle.set_logarithmic(k)
        fixed = limits.get(j, np.full(2, np.nan))
        view, ends = _set_up_column(triangle, k, j, members, fixed, names[j])
        marks = truths.get(j, np.empty(0))
        marks = marks[view.ruler.shows(marks)]
        _mark_truths(triangle, k, view.ruler.coordinates(marks))
        ends = np.where(np.isnan(fixed), _widened(ends, view.ruler, marks), ends).tolist()
        label = str(labels.get(j, view.ruler.titled(names[j])))
        triangle.set_column(k, view, ends, label, plain=j not in labels)
    triangle.arrange()
    for (up, across), ax in triangle.panels.items():
        if up == across:
            _draw_diagonal(ax, members, shown[up], shaded=len(fits) == 1 or len(shown) == 1)
        for member in members if across < up else ():
            _draw_pair(ax, member, shown[across], shown[up])
    if legend is not None:
        triangle.add_legend([_key(look, len(shown) == 1) for look in looks], legend)
    elif len(looks) > 1:
        keys = [_key(look, len(shown) == 1) for look in looks]
        triangle.add_legend(keys, [f"fit {k + 1}" for k in range(len(keys))])
    elif looks[0].fill and looks[0].levels and len(shown) > 1:
        (look,) = looks
        keys = [Patch(color=look.shade(depth), lw=0) for depth in range(len(look.levels))]
        sign = "\\%" if plt.rcParams["text.usetex"] else "%"
        triangle.add_legend(keys[::-1], [f"{100 * share:.4g}{sign}" for share in look.levels[::-1]])
    return triangle.figure
