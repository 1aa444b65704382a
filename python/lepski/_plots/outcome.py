"""`Curve.plot`: the mean of an outcome against its true covariates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lepski._plots.panels import PLAIN, add_legend, column_names, panels
from lepski._plots.ruler import ruler_for

if TYPE_CHECKING:
    from collections.abc import Callable

    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from lepski._inputs.queries import Floats
    from lepski._plots.ruler import Ruler
    from lepski._results.answers import Interval
    from lepski._results.fitted import Fitted

_SHOWN = 0.99  # The share of the true covariates over which the curve is drawn.
_POINTS = 200
_MOST_GROUPS = 6


class Outcome(NamedTuple):
    """A curve, in plain numbers."""

    name: str
    predict: Callable[[Floats], Floats]
    band: Callable[[Floats], Interval] | None
    bins: Floats  # Means of the first covariate as measured, and of the outcome.


def _lay_out(covariates: Fitted, column: int, axis: Axis) -> tuple[Floats, Ruler]:
    """Labels the axis, and returns the numbers to draw along it."""
    line = covariates.marginal(column)
    ruler = ruler_for(line, axis)
    ruler.mark_dates(axis)
    name = column_names(covariates.names, covariates.dimension)[column]
    axis.set_label_text("true " + ruler.titled(name), **PLAIN)
    lower, upper = line._in_numbers().ppf([(1 - _SHOWN) / 2, (1 + _SHOWN) / 2])
    return np.linspace(lower, upper, _POINTS), ruler


def _draw_line(ax: Axes, places: Floats, points: Floats, outcome: Outcome, **style: Any) -> None:
    (line,) = ax.plot(places, outcome.predict(points), **style)
    if outcome.band is not None:
        ax.fill_between(places, *outcome.band(points), color=line.get_color(), alpha=0.25, lw=0)
    ax.set_ylabel(f"mean of {outcome.name}", **PLAIN)


def _draw_groups(ax: Axes, covariates: Fitted, column: int, outcome: Outcome, **style: Any) -> None:
    """A line for each level of this column."""
    numbers, ruler = _lay_out(covariates, 1 - column, ax.xaxis)
    for level in covariates._in_numbers().column_atoms[column].points:
        points = np.insert(numbers[:, None], column, level, axis=1)
        _draw_line(
            ax, ruler.coordinates(numbers), points, outcome, **{"label": f"{level:g}"} | style
        )
    legend = ax.legend(title=column_names(covariates.names, 2)[column], edgecolor="none")
    legend.get_title().set(**PLAIN)


def _draw_surface(ax: Axes, covariates: Fitted, outcome: Outcome, **style: Any) -> None:
    (across, first), (up, second) = (
        _lay_out(covariates, 0, ax.xaxis),
        _lay_out(covariates, 1, ax.yaxis),
    )
    points = np.stack(np.meshgrid(across, up), axis=-1)
    heights = outcome.predict(points)
    if not any(covariates.discrete):
        heights[~covariates._in_numbers().region(_SHOWN).contains(points)] = np.nan
    style.setdefault("levels", 12)
    filled = ax.contourf(first.coordinates(across), second.coordinates(up), heights, **style)
    ax.figure.colorbar(filled, ax=ax).set_label(f"mean of {outcome.name}", **PLAIN)


def plot_outcome(
    covariates: Fitted, outcome: Outcome, ax: Axes | None, style: dict[str, Any]
) -> Axes:
    """`Curve.plot`."""
    (ax,) = panels(ax, 1)
    if covariates.dimension == 1:
        numbers, ruler = _lay_out(covariates, 0, ax.xaxis)
        _draw_line(ax, ruler.coordinates(numbers), numbers, outcome, **style)
        measured, means = outcome.bins
        label = None if ax.get_legend() else "means against the measured value"
        ax.plot(ruler.coordinates(measured), means, "o", color="0.45", ms=4, label=label)
        add_legend(ax)
        return ax
    levels = np.where(covariates.discrete, [len(a.shares) for a in covariates.column_atoms], np.inf)
    if levels.min() <= _MOST_GROUPS:
        _draw_groups(ax, covariates, int(levels.argmin()), outcome, **style)
    else:
        _draw_surface(ax, covariates, outcome, **style)
    return ax
