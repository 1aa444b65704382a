"""The part of a fit to two columns that lies on lines, as violins, or at points, as discs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from lepski._plots.panels import PLAIN, atoms_label, percent
from lepski._plots.view import DISC_DIAMETER, HEAVY_ATOM, PROFILE_HEIGHT, thresholds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lepski._inputs.queries import Floats
    from lepski._plots.look import Look
    from lepski._plots.view import View
    from lepski._results.fitted import Fitted


class Line(NamedTuple):
    """A value of one column that holds mass, and the law of the other column given it."""

    value: float
    share: float
    law: Fitted


def _lines_of(law: Fitted, axis: int, view: View) -> list[Line]:
    """Those in view that are drawn in full: the levels, or the heavy atoms."""
    drawn = (view.discrete | (view.shares >= HEAVY_ATOM)) & (view.shares > 0)
    drawn &= view.holds(view.values)
    pairs = zip(view.values[drawn], view.shares[drawn], strict=True)
    return [Line(value, share, law.conditional({axis: value})) for value, share in pairs]


def _mark_light_lines(ax: Axes, axis: int, view: View, look: Look) -> None:
    """Ticks on the frame: the profiles of heaped values would hide all else."""
    light = view.shares < HEAVY_ATOM
    if view.discrete or not light.any():
        return
    places = view.ruler.coordinates(view.values[light]), np.full(light.sum(), 0.02)
    ax.plot(
        *(places[::-1] if axis else places),
        "_" if axis else "|",
        transform=ax.get_yaxis_transform() if axis else ax.get_xaxis_transform(),
        color=look.tint(1),
        label=atoms_label(view.shares[light]),
        **look.common,
    )


def _runs(inside: Any) -> Any:
    """The start and the stop of each run of true values."""
    return np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)


def _sides(ax: Axes) -> Floats:
    """The width and the height, in points."""
    return np.asarray(np.array(ax.bbox.size) * 72 / ax.figure.dpi)


def _outline_widths(breadths: Any, look: Look) -> Floats:
    """Thinner round a small shape, or the outline would give it more ink than its mass."""
    return np.asarray(np.minimum(0.7 * look.outline["linewidth"], 0.05 + np.divide(breadths, 3)))


def _draw_violins(
    ax: Axes, lines: list[Line], axis: int, view: View, along: View, look: Look
) -> None:
    """A violin's area is its line's share of the mass. Each is shaded by its own regions.

    Beside contours, only the half that faces away from them is drawn.
    """
    cells = along.cells(120)
    profiles = [line.share * line.law.pdf(cells.centres).clip(0) * cells.gains for line in lines]
    stacked = np.array(profiles)[:, along.holds(cells.centres)]
    if not stacked.any():
        return
    widest = PROFILE_HEIGHT * float(np.ptp(view.ends))
    if view.discrete:  # A heavy level among close ones overlaps them rather than vanish.
        widest = max(0.45 * view.room, 0.5 * widest * max(line.share for line in lines) ** 0.5)
    # The scale leaves out the tip of a spike, which is cut off at the full width.
    masses = stacked * cells.widths[along.holds(cells.centres)]
    scale = widest / min(stacked.max(), 3 * thresholds(stacked, masses, [0.5])[0])
    shapes, shades, outlines, breadths = [], [], [], []
    for line, profile in zip(lines, profiles, strict=True):
        if not profile.any():
            continue
        half = np.minimum(scale * profile, widest)
        place = view.ruler.positions(line.value)
        facing = [-1, 1] if view.discrete else [0, 1 if place > view.ends.mean() else -1]
        sides = view.ruler.at(place + np.outer(facing, half))
        sides = view.ruler.coordinates(sides)
        course = np.broadcast_to(along.ruler.coordinates(cells.centres), sides.shape)
        points = np.stack([sides, course] if axis == 0 else [course, sides], axis=-1)
        *borders, end = thresholds(profile, profile * cells.widths, [*look.levels, 0.995])
        depths = (profile[:, None] >= borders).sum(axis=1)
        for depth in range(len(look.levels)):
            for start, stop in _runs(depths == depth + 1):
                shapes.append(_ring(points[:, start : stop + 1]))
                shades.append(look.shade(depth))
        for start, stop in _runs(profile >= end):
            outlines.append(_ring(points[:, start : stop + 1]))
            breadths.append(2 * half.max() / np.ptp(view.ends) * _sides(ax)[axis])
        if not view.discrete:
            _write_share(ax, view, line, axis, look)
    bands = PolyCollection(
        shapes, facecolors=shades, linewidths=0, antialiaseds=False, **look.common
    )
    ax.add_collection(bands, False)
    outline = {**look.outline, "linewidth": _outline_widths(breadths, look)}
    ax.add_collection(LineCollection(outlines, **outline), False)


def _write_share(ax: Axes, view: View, line: Line, axis: int, look: Look) -> None:
    """At the far end of the line, on the side of its profile."""
    side = 1 if view.ruler.positions(line.value) > view.ends.mean() else -1
    place, step = (float(view.ruler.coordinates(line.value)), 0.97), (2 * side, 0)
    ax.annotate(
        percent(line.share, 2),
        place[::-1] if axis else place,
        step[::-1] if axis else step,
        ax.get_yaxis_transform() if axis else ax.get_xaxis_transform(),
        "offset points",
        rotation=0 if axis else 90,
        ha="left" if side > 0 and not axis else "right",
        va="bottom" if side > 0 and axis else "top",
        color=look.ink,
        fontsize="x-small",
        **PLAIN,
    ).set_in_layout(False)


def _ring(sides: Floats) -> Floats:
    return np.concatenate([sides[0], sides[1, ::-1], sides[0, :1]])


def _draw_discs(
    ax: Axes, masses: dict[tuple[float, ...], float], views: tuple[View, View], look: Look
) -> None:
    """A disc's area is its point's share of the mass. Heavy ones lie behind, and may overlap."""
    heaviest_first = sorted(masses, key=masses.__getitem__, reverse=True)
    points, shares = np.array(heaviest_first), np.array([masses[p] for p in heaviest_first])
    x, y = (view.ruler.coordinates(points[:, j]) for j, view in enumerate(views))
    sides = _sides(ax)
    diameter = DISC_DIAMETER * sides.min() * shares.max() ** 0.5
    colors, label = [look.tint(look.fill * look.strength)], "atom"
    if all(view.discrete for view in views):  # A table fills the room that it has.
        rooms = 0.9 * sides * [view.room / np.ptp(view.ends) for view in views]
        diameter, label = max(diameter, min(*rooms, 0.25 * sides.min())), ""
        if look.levels:
            depths = (shares[:, None] >= thresholds(shares, shares, look.levels)).sum(axis=1)
            colors = [look.shade(depth - 1) for depth in depths]
    sizes = diameter**2 * shares / shares.max()
    widths = _outline_widths(sizes**0.5, look)
    style: dict[str, Any] = {"edgecolors": [look.tint(1)], "linewidths": widths, "zorder": 2}
    ax.scatter(x, y, sizes, facecolors=colors, label=label, **style | look.common)


def draw_lines_and_points(ax: Axes, law: Fitted, across: View, up: View, look: Look) -> None:
    """Whatever has no density in the plane."""
    masses = {tuple(point): share for point, share in zip(*law.atoms, strict=True)}
    for axis, (view, along) in enumerate([(across, up), (up, across)]):
        _mark_light_lines(ax, axis, view, look)
        lines = _lines_of(law, axis, view)
        if lines and not along.discrete:
            _draw_violins(ax, lines, axis, view, along, look)
        for line in lines:
            for value, share in zip(*line.law.atoms, strict=True):
                point = (line.value, value) if axis == 0 else (value, line.value)
                masses[point] = line.share * share
    if masses:
        _draw_discs(ax, masses, (across, up), look)
