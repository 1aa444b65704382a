"""Axes and their labels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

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


def percent(share: float) -> str:
    """A share, to as many digits as it needs."""
    return f"{100 * share:.3g}%"


def add_legend(ax: Axes) -> None:
    """A legend of whatever is labelled."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(edgecolor="none", fontsize="small")
