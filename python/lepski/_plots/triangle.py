"""The frame of a corner plot: its panels, their ticks and labels, and the margins round them."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from matplotlib.transforms import blended_transform_factory

from lepski._plots.panels import PLAIN, label_plainly

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure, FigureBase, SubFigure

    from lepski._plots.view import View

_DIGIT = 0.64  # Its width in ems.
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _length(text: str) -> int:
    """In digits, with none for the commands of a power of ten."""
    return len(re.sub(r"\\[a-z]+|[${}^]", "", text))


def _label_width(axis: Axis) -> float:
    """That of the longest tick label, in ems."""
    texts = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    return _DIGIT * max(map(_length, texts), default=0)


def _crowded(axis: Axis, panel: float) -> bool:
    """Whether level labels would meet one another or the next panel's. Widths are in ems."""
    on_page = axis.get_transform().transform
    ends, places = on_page(axis.get_view_interval()), on_page(axis.get_majorticklocs())
    gap = panel * np.diff(places).min(initial=np.ptp(ends)) / np.ptp(ends)
    return bool(_label_width(axis) > min(gap - 0.8, 0.3 * panel))


def _points(font_size: str | float) -> float:
    return FontProperties(size=font_size).get_size_in_points()


class _InnerTicks(MaxNLocator):
    """Leaves out ticks near the ends, whose labels would meet the next panel's. A bound stays."""

    thinned = False  # Whether to keep only every other tick, where that leaves two.

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        shares = (ticks - vmin) / (vmax - vmin)
        ticks = ticks[(abs(shares) < 1e-9) | ((shares > 0.04) & (shares < 0.93))]
        if not self.thinned or len(ticks) < 3:
            return ticks
        odd = round(ticks[0] / (ticks[1] - ticks[0])) % 2  # Even multiples are the rounder.
        return ticks[odd * (len(ticks) > 3) :: 2]


class Triangle:
    """`panels[up, across]` for across ≤ up. The axes that show one column are shared."""

    def __init__(self, figure: FigureBase | None, size: int) -> None:
        self._own = None if figure else plt.figure(layout="none")
        self.figure = cast("Figure | SubFigure", figure or self._own)
        self._size = size
        self._tick_size = 0.85 * _points(plt.rcParams["xtick.labelsize"])
        self._label_size = (1.15 if self._own else 1) * _points(plt.rcParams["axes.labelsize"])
        self._places = self.figure.add_gridspec(size, size, wspace=0.05, hspace=0.05)
        self.panels: dict[tuple[int, int], Axes] = {}
        for up, across in np.argwhere(np.tri(size)).tolist():
            ax = self.panels[up, across] = self.figure.add_subplot(
                self._places[up, across],
                sharex=self.panels.get((across, across)),
                sharey=self.panels.get((up, 0)) if across < up else None,
            )
            ax.tick_params(which="both", direction="in", labelsize=self._tick_size)
            ax.tick_params(labelbottom=up == size - 1, labelleft=across == 0)
            if up == across:
                ax.set_yticks([])

    def outer_axes(self, k: int) -> list[Axis]:
        """The labelled axes of column k: at the bottom and, but for the first, at the left."""
        return [self.panels[self._size - 1, k].xaxis, self.panels[k, 0].yaxis][: 1 + (k > 0)]

    def set_logarithmic(self, k: int) -> None:
        for axis, name in zip(self.outer_axes(k), "xy", strict=False):
            axis.axes.set(**{f"{name}scale": "log"})

    def set_column(
        self, k: int, view: View, limits: Sequence[float], label: str, *, plain: bool
    ) -> None:
        """Limits, few enough ticks for a small panel, and a label that holds their power of ten."""
        ruler = view.ruler
        numbers = ruler.unit.kind != "date" and ruler.scale == "linear"
        power = math.floor(math.log10(max(map(abs, limits))))
        power *= numbers and not -3 <= power <= 4
        if power:
            label += (
                f"  (×10{str(power).translate(_SUPERSCRIPTS)})"
                if plain
                else (rf"  ($\times 10^{{{power}}}$)")
            )
        for axis, name in zip(self.outer_axes(k), "xy", strict=False):
            ruler.mark_dates(axis, 5)
            axis.axes.set(**{f"{name}lim": limits})
            if numbers:
                whole = view.has_whole_levels
                axis.set_major_locator(
                    _InnerTicks(5, steps=[1, 2, 5, 10], min_n_ticks=3 - whole, integer=whole)
                )
                formatter = ScalarFormatter(useOffset=False)
                formatter.set_powerlimits((power, power) if power else (-9, 9))
                axis.set_major_formatter(formatter)
                axis.get_offset_text().set_visible(False)
            elif ruler.scale == "log":
                label_plainly(axis, 5)
            axis.set_label_text(label, fontsize=self._label_size, **(PLAIN if plain else {}))

    def arrange(self) -> None:
        """Makes room for the labels by counting digits, since a layout engine is slow."""
        count, tick = self._size, self._tick_size / 72  # Lengths are in inches.
        side = min(max(1.5 * count, 2.4 + 1.05 * count), 24)
        panel = (side if self._own else 0.8 * self.figure.bbox.width / self.figure.dpi) / count
        bottom_axes = [self.outer_axes(k)[0] for k in range(count)]
        for axis in bottom_axes:
            locator = axis.get_major_locator()
            if isinstance(locator, _InnerTicks):
                locator.thinned = _crowded(axis, panel / tick)
        slanted = any(_crowded(axis, panel / tick) for axis in bottom_axes)
        for axis in bottom_axes if slanted else ():
            axis.set_tick_params(labelrotation=45)
        self.figure.align_labels(list(self.panels.values()))
        if self._own:
            across, pad = tick * max(map(_label_width, bottom_axes)), 0.15
            up = tick * max(
                (_label_width(self.outer_axes(k)[1]) for k in range(1, count)), default=0
            )
            left = pad + 1.8 * self._label_size / 72 + up
            bottom = left - up + ((across + tick) * math.sqrt(0.5) if slanted else tick)
            width, height = left + side + pad, bottom + side + pad
            self._own.set_size_inches(width, height)
            self._own.subplots_adjust(
                left / width, bottom / height, 1 - pad / width, 1 - pad / height
            )

    def add_legend(self, handles: Sequence[Artist], names: Sequence[str]) -> None:
        """In the empty triangle."""
        corner = self.panels[0, 0], self.panels[self._size - 1, self._size - 1]
        self.figure.legend(
            handles,
            names,
            loc="upper right",
            bbox_to_anchor=(1, 1),
            bbox_transform=blended_transform_factory(corner[1].transAxes, corner[0].transAxes),
            frameon=False,
            fontsize="large" if self._own and self._size > 2 else None,
        ).set_in_layout(False)
