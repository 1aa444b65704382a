"""The arguments that say how a fit is drawn. Each is used, or refused."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.lines import Line2D

from lepski._inputs.queries import as_floats

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from lepski._inputs.labels import Layout

# What every artist of a fit takes, where a line alone takes its width, dashes and markers.
_COMMON = ("zorder", "rasterized", "visible", "clip_on")
_OUTLINE = ("color", "alpha", "linewidth", "linestyle", "path_effects", *_COMMON)


class Look(NamedTuple):
    """How to draw one fit."""

    line: dict[str, Any]  # Properties of a Line2D, under their full names, with a colour.
    levels: tuple[float, ...]  # Descending, so the outermost region comes first.
    fill: bool
    strength: float  # The opacity of the innermost region.
    backing: float = 0.0  # That of the background, laid under the regions so that hues stay pure.

    @property
    def common(self) -> dict[str, Any]:
        """Properties for any artist."""
        return {key: self.line[key] for key in _COMMON if key in self.line}

    @property
    def outline(self) -> dict[str, Any]:
        """Properties for the border of a region."""
        return {"linewidth": 1.0} | {key: self.line[key] for key in _OUTLINE if key in self.line}

    @property
    def ink(self) -> tuple[float, float, float]:
        """The fit's colour, dark enough for text on its own shades."""
        red, green, blue, _ = self.tint(1)
        return 0.6 * red, 0.6 * green, 0.6 * blue

    def tint(self, opacity: float) -> tuple[float, float, float, float]:
        """The fit's colour, seen through."""
        red, green, blue, alpha = to_rgba(self.line["color"], self.line.get("alpha"))
        return red, green, blue, alpha * opacity

    def shade(self, depth: int) -> tuple[float, float, float, float]:
        """The colour of the region `depth` levels in from the outermost."""
        *color, alpha = self.tint(self.strength * ((depth + 1) / len(self.levels)) ** 1.4)
        under = self.backing * self.tint(1)[3] * (1 - alpha)
        if not (self.fill and alpha + under):
            return self.tint(0)
        mixed = alpha * np.array(color) + under * np.array(to_rgb(rcParams["axes.facecolor"]))
        red, green, blue = (mixed / (alpha + under)).clip(0, 1)
        return red, green, blue, alpha + under


def as_levels(levels: Any) -> tuple[float, ...]:
    """Shares of the mass, in descending order."""
    shares = np.unique(as_floats(levels, "levels"))[::-1]
    if not ((shares > 0) & (shares < 1)).all():
        raise ValueError(
            f"levels must be shares of the mass between 0 and 1, such as (0.68, 0.95); got {levels}"
        )
    return tuple(shares.tolist())


def as_line_style(style: Mapping[str, Any]) -> dict[str, Any]:
    """Properties under their full names, checked before anything is drawn."""
    full = normalize_kwargs(dict(style), Line2D)
    refuse_unused((key for key in full if not hasattr(Line2D, f"set_{key}")), "a line")
    Line2D([], [], **full)
    return {key: value for key, value in full.items() if value is not None}


def check_outline_style(style: Mapping[str, Any]) -> None:
    """Contours take only some of a line's properties."""
    refuse_unused(style.keys() - {"label", *_OUTLINE}, "contours")


def refuse_unused(keys: Iterable[str], picture: str) -> None:
    """Raises TypeError if there are any."""
    if names := sorted(keys):
        raise TypeError(f"{', '.join(f'{name}=' for name in names)} does not apply to {picture}")


def as_log_columns(log: Any, layout: Layout, shown: Sequence[int]) -> set[int]:
    """The columns that go on logarithmic axes. Truth values stand for those `shown`."""
    listed = np.atleast_1d(np.asarray(log, dtype=object)).tolist()
    if all(isinstance(entry, bool | np.bool_) for entry in listed):
        if len(listed) not in (0, 1, len(shown)):
            raise ValueError(f"log must have one truth value for each column; got {log}")
        columns = {j for k, j in enumerate(shown) if listed and listed[k % len(listed)]}
    else:
        columns = {layout.position(column) for column in listed}
    if any(layout.units[j].kind == "date" for j in columns):
        raise ValueError("log cannot hold a column of dates; list the other columns")
    return columns
