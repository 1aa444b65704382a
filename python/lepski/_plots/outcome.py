"""`Curve.plot`: the mean of an outcome against its true covariates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lepski._plots.panels import PLAIN, add_legend, column_names, panels
from lepski._plots.ruler import ruler_for

if TYPE_CHECKING:
    from collections.abc import Callable

    from matplotlib.axes import Axes

    from lepski._inputs.queries import Floats
    from lepski._results.answers import Interval
    from lepski._results.fitted import Fitted

_SHOWN = 0.99  # The share of the true covariates over which the curve is drawn.
_POINTS = 200


class Outcome(NamedTuple):
    """A curve, in plain numbers."""

    name: str
    predict: Callable[[Floats], Floats]
    band: Callable[[Floats], Interval] | None
    bins: Floats  # Means of the first covariate as measured, and of the outcome.


def plot_outcome(
    covariates: Fitted, outcome: Outcome, ax: Axes | None, style: dict[str, Any]
) -> Axes:
    """`Curve.plot`."""
    (ax,) = panels(ax, 1)
    plain = covariates._in_numbers()
    names = column_names(covariates.names, covariates.dimension)
    lines, rulers = [], []
    for j, axis in enumerate([ax.xaxis, ax.yaxis][: covariates.dimension]):
        ruler = ruler_for(covariates.marginal(j), axis)
        ends = plain.marginal(j).ppf([(1 - _SHOWN) / 2, (1 + _SHOWN) / 2])
        lines.append(np.linspace(ends[0], ends[1], _POINTS))
        rulers.append(ruler)
        ruler.mark_dates(axis)
        axis.set_label_text(("true " + ruler.titled(names[j])), **PLAIN)
    places = [ruler.coordinates(line) for ruler, line in zip(rulers, lines, strict=True)]
    if covariates.dimension == 2:
        points = np.stack(np.meshgrid(*lines), axis=-1)
        heights = outcome.predict(points)
        if not any(covariates.discrete):
            heights = np.where(plain.region(_SHOWN).contains(points), heights, np.nan)
        style.setdefault("levels", 12)
        filled = ax.contourf(*places, heights, **style)
        ax.figure.colorbar(filled, ax=ax).set_label(f"mean of {outcome.name}", **PLAIN)
        return ax
    (line,) = ax.plot(places[0], outcome.predict(lines[0]), **style)
    if outcome.band is not None:
        ax.fill_between(
            places[0], *outcome.band(lines[0]), color=line.get_color(), alpha=0.25, lw=0
        )
    measured, means = outcome.bins
    label = None if ax.get_legend() else "means against the measured value"
    ax.plot(rulers[0].coordinates(measured), means, "o", color="0.45", ms=4, label=label)
    ax.set_ylabel(f"mean of {outcome.name}", **PLAIN)
    add_legend(ax)
    return ax
