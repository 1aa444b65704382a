"""`Density.plot`: one fit on one Axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator, MaxNLocator

from lepski._plots.curve import curve_of, draw_curve, name_peak
from lepski._plots.lines import draw_lines_and_points
from lepski._plots.look import (
    Look,
    as_levels,
    as_line_style,
    as_log_columns,
    check_outline_style,
    refuse_unused,
)
from lepski._plots.overlay import Layer, layers_on, tell_rows_apart, write_titles
from lepski._plots.panels import add_legend, label_plainly, panels, percent
from lepski._plots.plane import draw_contours, draw_heat_map, plane_of
from lepski._plots.rows import draw_dots, draw_histogram, rows_to_draw
from lepski._plots.ruler import density_title, ruler_for
from lepski._plots.view import fixed_limits, view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lepski._plots.view import Rows, View
    from lepski._results.fitted import Fitted

_REGIONS = (0.5, 0.8, 0.95)
_MAP_STYLE = {"cmap", "norm", "vmin", "vmax"}


def _name_regions(ax: Axes, look: Look) -> None:
    """Empty patches, which stand for the regions in a legend."""
    for depth, share in enumerate(look.levels if look.fill else ()):
        ax.fill([], [], color=look.shade(depth), lw=0, label=f"{percent(share)} region")


def _plot_column(
    ax: Axes, layer: Layer, rows: Rows | None, level: float | None, explained: bool
) -> str:
    """Returns the title of the heights."""
    (view,), look, log = layer.views, layer.look, ax.get_yscale() == "log"
    curve = curve_of(view, log_heights=log, cut=fixed_limits(ax, 0) is not None)
    band = f"{percent(level)} interval" if explained and level else None
    seen, tallest = view.holds(curve.x), 0.0
    if rows is not None:
        layer.rows = draw_histogram(ax, curve, rows)
        tallest = layer.rows.get_data()[0].max(initial=0)
    upper = draw_curve(ax, curve, look, len(layers_on(ax)) - 1, level, band)
    if explained:
        _name_regions(ax, look)
    heights = curve.heights[seen]
    top = curve.top
    if top >= heights.max(initial=0):  # A band or a bar may rise past the curve, but not far.
        top = min(max(tallest, upper.max(initial=0)), 1.6 * top) or 1
    bottom = (
        max(heights[heights > 0].min(initial=top), 1e-8 * top) if log else heights.min(initial=0)
    )
    layer.frame(ax, [bottom, top])
    name_peak(ax, curve, look)
    return "probability" if view.discrete else density_title([view.ruler], curve.by_area)


def _plot_pair(
    ax: Axes,
    law: Fitted,
    layer: Layer,
    rows: Rows | None,
    heat: dict[str, Any] | None,
    explained: bool,
) -> None:
    (across, up), look = layer.views, layer.look
    table, spread = across.discrete and up.discrete, not (across.discrete or up.discrete)
    if rows is not None and (layer.asked_for_rows or not table):
        layer.rows = draw_dots(ax, across, up, rows)
    if heat is not None:
        plane = plane_of(law, across, up, 240)
        mesh, clipped = draw_heat_map(ax, plane, look, heat)
        bar = ax.figure.colorbar(mesh, ax=ax, extend="max" if clipped else "neither")
        if "norm" not in heat:
            bar.set_ticks(MaxNLocator(5, steps=[1, 2, 5, 10]))
        bar.set_label(density_title([across.ruler, up.ruler]), parse_math=False)
    if spread:
        draw_contours(ax, law, across, up, look)
    if heat is None or look.levels or spread:
        draw_lines_and_points(ax, law, across, up, look)
    layer.frame(ax, up.limits)
    if explained:
        _name_regions(ax, look)


def _views(ax: Axes, density: Fitted, rows: Rows, earlier: list[Layer]) -> list[View]:
    views = []
    for j, axis in enumerate([ax.xaxis, ax.yaxis][: density.dimension]):
        line = density.marginal(j)
        ruler = ruler_for(line, axis)
        if shared := [layer.views[j].ruler for layer in earlier if len(layer.views) > j]:
            ruler = shared[0]._replace(scale=ruler.scale, transform=ruler.transform)
            ruler = ruler.for_unit(line._layout.units[0], "a fit on these axes")
        view = view_of(
            line, ruler, rows.columns(j), fixed_limits(ax, j), paired=density.dimension > 1
        )
        views.append(view)
        ruler.mark_dates(axis)
        if view.has_whole_levels and type(locator := axis.get_major_locator()) is AutoLocator:
            locator.set_params(integer=True, steps=[1, 2, 5, 10])
    return views


def _refuse_conflicts(
    single: bool,
    level: Any,
    levels: tuple[float, ...],
    fill: bool | None,
    heatmap: bool,
    style: dict[str, Any],
) -> None:
    """Raises TypeError for an argument that the picture would not use."""
    if np.ndim(level) > 0 or not (single or level in ("auto", None)):
        raise TypeError(
            f"level= is the confidence of a curve's band; for regions, pass levels={level}"
        )
    if single:
        refuse_unused(["heatmap"] * heatmap, "a fit to one column")
        if levels and fill is False:
            raise TypeError("levels= shades the curve of one column, which fill=False forbids")
    else:
        check_outline_style(style)
        if not levels:
            unused = style.keys() & {"linewidth", "linestyle"} | ({"fill"} if fill else set())
            refuse_unused(unused, "a picture with no levels")


def plot_density(
    density: Fitted,
    data: object,
    *,
    ax: Axes | None,
    level: float | Literal["auto"] | None,
    levels: Any,
    fill: bool | None,
    heatmap: bool,
    log: Any,
    style: dict[str, Any],
) -> Axes:
    """`Density.plot`."""
    if density.dimension > 2:
        raise ValueError(
            f"plot draws one or two dimensions, and this fit has {density.dimension}: "
            "use plot_corner(), or marginal(axes).plot()"
        )
    single = density.dimension == 1
    style = normalize_kwargs(style, Line2D)
    heat = {key: style.pop(key) for key in _MAP_STYLE & style.keys()} if heatmap else None
    style = as_line_style(style)
    levels = as_levels((() if single or heatmap else _REGIONS) if levels is None else levels)
    _refuse_conflicts(single, level, levels, fill, heatmap, style)
    if level == "auto":
        level = 0.95 if density._rows() is not None and not (levels or fill) else None
    logarithmic = as_log_columns(log, density._layout, range(density.dimension))
    rows = rows_to_draw(density, False if heatmap and data is None else data)

    (ax,) = panels(ax, 1)
    earlier = layers_on(ax)
    if earlier and density.names and not single:
        drawn = [(view.law.names or [None])[0] for view in earlier[0].views]
        if drawn == list(density.names[::-1]) != list(density.names):
            density, rows = density.marginal([1, 0]), rows._replace(points=rows.points[:, ::-1])
            logarithmic = {1 - j for j in logarithmic}
    for j in logarithmic:
        (ax.set_xscale, ax.set_yscale)[j]("log")
    views = _views(ax, density, rows, earlier)

    # An empty line takes the next colour of the cycle, and stands for contours in a legend.
    explained = not earlier and "label" not in style
    if not explained or single:
        style.setdefault("label", f"fit {len(earlier) + 1}" if earlier else "fit")
    (key,) = ax.plot([], [], **style)
    style["color"] = key.get_color()
    if single:
        key.remove()
    fill = bool(levels) and not heatmap if fill is None else fill
    layer = Layer(ax, views, Look(style, levels, fill, 0.55), asked_for_rows=data is not None)
    shown, title = rows.columns(*range(density.dimension)), None
    if single:
        title = _plot_column(ax, layer, shown, level, explained)
    else:
        _plot_pair(ax, density._in_numbers(), layer, shown, heat, explained)
    tell_rows_apart(ax)
    for j in logarithmic:
        label_plainly((ax.xaxis, ax.yaxis)[j])
    write_titles(ax, title)
    # A table of discs leaves no corner free.
    add_legend(ax, beside=not (single or heatmap) and all(view.discrete for view in views))
    return ax
