"""What an Axes remembers of the fits drawn on it, so that the next joins them cleanly."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patches import StepPatch

from lepski._plots.panels import PLAIN, column_names, percent

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection

    from lepski._plots.look import Look
    from lepski._plots.view import View


class Layer(Artist):
    """One fit on an Axes. It draws nothing; as an artist, it goes when the Axes is cleared."""

    def __init__(self, ax: Axes, views: list[View], look: Look, *, asked_for_rows: bool) -> None:
        super().__init__()
        ax.add_artist(self)
        self._before = ax.dataLim.frozen()
        self.set_in_layout(False)
        self.views, self.look, self.asked_for_rows = views, look, asked_for_rows
        self.rows: StepPatch | PathCollection | None = None
        self.titles = ["", ""]

    def frame(self, ax: Axes, y: Sequence[float]) -> None:
        """Widens the data limits by the view and `y` alone, since the artists run on past them."""
        x = self.views[0].limits
        ax.dataLim.set(self._before)
        ax.update_datalim(np.transpose([x, y]))
        self.sticky_edges.x[:] = x
        self.sticky_edges.y[:] = y if len(self.views) == 2 else [0]
        ax.autoscale_view(tight=False)


def layers_on(ax: Axes) -> list[Layer]:
    """In the order of drawing."""
    return [artist for artist in ax.artists if isinstance(artist, Layer)]


def tell_rows_apart(ax: Axes) -> None:
    """Several sets of rows take their fits' colours. Bars, which would hide the curves, go."""
    drawn = [(layer, layer.rows) for layer in layers_on(ax) if layer.rows is not None]
    for layer, rows in drawn if len(drawn) > 1 else ():
        rows.set_label("_rows")
        if not isinstance(rows, StepPatch):
            rows.set_facecolor(layer.look.tint(1))
        elif layer.asked_for_rows:
            rows.set(fill=False, edgecolor=layer.look.tint(0.7), linewidth=0.7)
        else:
            rows.set_visible(False)


def _title(ax: Axes, layers: list[Layer], axis: int) -> str:
    """The columns' names, and a word on any mass that is out of view."""
    views = [layer.views[axis] for layer in layers]
    names = dict.fromkeys(view.law.names[0] for view in views if view.law.names)
    title = views[0].ruler.titled(
        ", ".join(names) or column_names(None, len(layers[0].views))[axis]
    )
    limits = ax.get_ylim() if axis else ax.get_xlim()
    hidden = max(view.share_outside(limits) for view in views)
    if hidden < 0.01:
        return title
    share = "up to " * (len(views) > 1) + percent(hidden, 2)
    return f"{title}  ({share} of the mass is out of view)"


def write_titles(ax: Axes, heights: str | None) -> None:
    """Labels the two axes, unless the caller has."""
    layers = layers_on(ax)
    layers = [layer for layer in layers if len(layer.views) == len(layers[-1].views)]
    for j, axis in enumerate([ax.xaxis, ax.yaxis]):
        if axis.get_label_text() in ("", *(layer.titles[j] for layer in layers)):
            layers[-1].titles[j] = heights if j and heights else _title(ax, layers, j)
            axis.set_label_text(layers[-1].titles[j], **PLAIN)
