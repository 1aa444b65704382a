"""Axes and their labels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.legend_handler import HandlerPathCollection
from matplotlib.ticker import (
    LogFormatterSciNotation,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    StrMethodFormatter,
)

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from lepski._inputs.queries import Floats

# Column names are the user's text: "cost ($) per $1" is not mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
DATA_GREY = "0.8"


def panels(ax: Axes | Sequence[Axes] | None, count: int) -> list[Axes]:
    """The caller's axes, or a new figure's, in rows of at most four."""
    if ax is not None:
        given = list(np.ravel(np.asarray(ax, dtype=object)))
        if len(given) != count:
            raise ValueError(f"ax must hold {count} axes for this picture; got {len(given)}")
        return given
    columns, rows = min(count, 4), (count + 3) // 4
    size = None if count == 1 else (4.2 * columns, 3.6 * rows)
    figure = plt.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(rows, columns, j + 1) for j in range(count)]


def one_or_all(axes: list[Axes]) -> Any:
    """What `matplotlib.pyplot.subplots` would return for these axes."""
    return axes[0] if len(axes) == 1 else np.array(axes)


def column_names(names: Sequence[str] | None, dimension: int) -> Sequence[str]:
    """The columns' names, or stand-ins."""
    return names or (["x"] if dimension == 1 else [f"x{j}" for j in range(dimension)])


def percent(share: float, digits: int = 3) -> str:
    """A share, to as many of these digits as it needs."""
    return f"{float(f'{100 * share:.{digits}g}'):g}%"


def atoms_label(shares: Floats) -> str:
    """Many light atoms may hold much of the mass together."""
    return "atom" if len(shares) == 1 else f"atoms, {percent(shares.sum(), 2)} in all"


def label_plainly(axis: Axis, most: int = 8) -> None:
    """Over a decade or two, a logarithmic axis's own labels collide or vanish."""
    decades = np.ptp(np.log10(axis.get_view_interval()))
    if decades < 0.9:
        axis.set_major_locator(MaxNLocator(min(most, 5) - 1, steps=[1, 2, 5, 10]))
    else:
        steps = next((s for s in [(1, 2, 5), (1, 3)] if len(s) * decades < most - 0.5), (1,))
        axis.set_major_locator(LogLocator(subs=steps, numticks=most))
    axis.set_major_formatter(
        StrMethodFormatter("{x:g}") if decades < 4 else LogFormatterSciNotation()
    )
    axis.set_minor_formatter(NullFormatter())


def add_legend(ax: Axes, beside: bool = False) -> None:
    """A legend of whatever is labelled."""
    if ax.get_legend_handles_labels()[0]:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if beside else {}
        ax.legend(
            edgecolor="none",
            fontsize="small",
            handlelength=1.4,
            handletextpad=0.5,
            labelspacing=0.25,
            handler_map={PathCollection: HandlerPathCollection(sizes=[16])},  # Not a disc's size.
            **place,
        )
