"""Which stretch of an axis to draw, at which points, and how high."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from lepski._inputs.queries import Floats
    from lepski._plots.ruler import Ruler
    from lepski._results.fitted import Fitted

_SHARES = (np.arange(1000) + 0.5) / 1000
_ROUND_A_JUMP = np.array([-0.004, -1e-9, 1e-9, 0.004])  # Nodes, in widths of the view.
_MARGIN = 0.04  # Of the view's width.
HEAVY_ATOM = 0.05  # From this share up, an atom is always in view, and labelled.
PROFILE_HEIGHT = 0.08  # Of mass on a line, as a share of the view.
# The diameter of a disc that holds all of the mass, as a share of the view. Chosen by eye: a disc
# of 1% is then 5 points wide on a default figure.
DISC_DIAMETER = 0.2


class Rows(NamedTuple):
    """Observed points of shape (m, d), with weights. Merged, they stand for `size` rows."""

    points: Floats
    weights: Floats
    size: int

    def columns(self, *axes: int) -> Rows | None:
        """The rows that are complete on some axes, if any are, with weights that add up to 1."""
        points = self.points[:, axes]
        kept = np.isfinite(points).all(axis=1) & (self.weights > 0)
        weights = self.weights[kept]
        return Rows(points[kept], weights / weights.sum(), self.size) if kept.any() else None


class Cells(NamedTuple):
    """A partition of an axis, in the fit's numbers."""

    edges: Floats
    centres: Floats
    widths: Floats  # On the page.
    gains: Floats  # From `pdf` at a centre to the cell's density on the page.


class View(NamedTuple):
    """A stretch of one axis, with the fit's law along it. Everything is in the fit's numbers."""

    law: Fitted
    ruler: Ruler
    lower: float
    upper: float
    quantiles: Floats  # At equal shares of the part of the law that has a density, or of all.
    values: Floats  # Those that hold mass of their own,
    shares: Floats  # and how much.
    discrete: bool

    @property
    def limits(self) -> list[float]:
        """The view's two ends, as coordinates."""
        return list(self.ruler.coordinates([self.lower, self.upper]))

    @property
    def ends(self) -> Floats:
        """The view's two ends, as positions."""
        return self.ruler.positions([self.lower, self.upper])

    @property
    def has_whole_levels(self) -> bool:
        """Whether a tick between two whole numbers would mark nothing."""
        return self.discrete and not (self.ruler.coordinates(self.values) % 1).any()

    @property
    def room(self) -> float:
        """The distance on the page between levels in view. A close pair among many may overlap."""
        gaps = np.diff(self.ruler.positions(self.values[self.holds(self.values)]))
        return float(max(gaps.min(), np.median(gaps) / 2) if len(gaps) else np.ptp(self.ends) / 2)

    def holds(self, numbers: Floats) -> Any:
        """Whether each number is in view."""
        return (numbers >= self.lower) & (numbers <= self.upper)

    def nodes(self, count: int) -> Floats:
        """Even steps across the view, plus quantiles, which resolve a narrow peak.

        A few lie beyond the view, so that nothing is cut short if another fit widens it.
        """
        low, high = self.ends
        inner = self.ruler.at(np.linspace(low, high, count))
        inner[[0, -1]] = self.lower, self.upper
        beyond = (high - low) * np.geomspace(0.02, 3, count // 16)
        with np.errstate(over="ignore"):
            outer = self.ruler.at(np.concatenate([low - beyond, high + beyond]))
        # Chebyshev's spacing, which is finest in the tails and at a bound.
        ranks = (1 - np.cos(np.linspace(0, np.pi, count // 2))) / 2 * (len(self.quantiles) - 1)
        dense = self.quantiles[ranks.round().astype(int)] if len(self.quantiles) else []
        jumps = np.add.outer(self.law.edges[0], np.ptp(inner) * _ROUND_A_JUMP)
        nodes = np.concatenate([inner, outer, dense, jumps.ravel()])
        support = (self.lower, self.upper) if self.law.periodic[0] else self.law.bounds[0]
        nodes = np.unique(nodes.clip(*support))
        return np.asarray(nodes[self.ruler.shows(nodes)])

    def slots(self, share: float) -> Floats:
        """Two positions round each level, which span this share of the room that it has."""
        middles = self.ruler.positions(self.values)
        gaps = np.diff(middles) if len(middles) > 1 else np.ones(1)
        sides = np.pad(gaps, 1, "edge")[: len(middles) + 1]
        rooms = np.minimum(np.minimum(sides[1:], sides[:-1]), np.median(gaps))
        return np.asarray(middles[:, None] + np.outer(rooms, [-share / 2, share / 2]))

    def cells(self, count: int) -> Cells:
        """The intervals between `nodes`. Levels have one each, and the gaps between are empty."""
        ruler = self.ruler
        if not self.discrete:
            borders = np.unique(ruler.positions(self.nodes(count)))
            centres, lengths = ruler.at(_middles(borders)), np.diff(ruler.at(borders))
        else:
            step = self.shares.max() / self.law.pdf(self.values).max()
            borders = self.slots(0.999).ravel()
            centres, lengths = self.values.repeat(2)[:-1], np.resize([step, 0], len(borders) - 1)
        return Cells(ruler.at(borders), centres, np.diff(borders), lengths / np.diff(borders))

    def share_outside(self, limits: Sequence[float]) -> float:
        """How much of the mass lies outside these coordinates."""
        if self.law.periodic[0]:
            return 0.0
        lower, upper = np.sort(self.ruler.numbers(limits))
        return float(self.law.cdf(np.nextafter(lower, -np.inf)) + self.law.sf(upper))


def _middles(values: Floats) -> Floats:
    return (values[1:] + values[:-1]) / 2


def bulk(quantiles: Floats, least_reach: float = 0) -> list[float]:
    """All of a light tail, but not so much of a heavy one that the peak becomes a spike."""
    if not quantiles.size:
        return []
    low, high = np.quantile(quantiles, [0.05, 0.95])
    reach = max(0.6 * (high - low), least_reach)
    near = quantiles[(quantiles >= low - reach) & (quantiles <= high + reach)]
    return [near.min(), near.max()]


def _spread_quantiles(law: Fitted, values: Floats, shares: Floats) -> Floats:
    """The quantiles of a law without its atoms."""
    if shares.sum() > 1 - 1e-9:
        return np.empty(0)
    wanted, passed = _SHARES * (1 - shares.sum()), np.append(0, shares.cumsum())
    return np.asarray(
        law.ppf(wanted + passed[np.searchsorted(law.cdf(values) - passed[1:], wanted)])
    )


def _natural_limits(view: View, rows: Rows | None, paired: bool) -> Floats:
    """The bulk of the fit and of the rows, and a margin that stops at the law's bounds."""
    ruler, values = view.ruler, view.values
    samples = [view.quantiles]
    if len(values) and not view.discrete:  # Light atoms may hold much of the mass together.
        samples.append(view.law.ppf(_SHARES))
    if rows is not None:
        spread = np.isin(rows.points[:, 0], values, invert=True) | view.discrete
        if spread.any():
            points, weights = rows.points[spread, 0], rows.weights[spread]
            samples.append(np.quantile(points, _SHARES, weights=weights, method="inverted_cdf"))
    marks = list(ruler.positions(values[view.shares >= HEAVY_ATOM]))
    gap = np.median(np.diff(ruler.positions(values))) if view.discrete and len(values) > 1 else 0
    shown = (ruler.positions(sample[ruler.shows(sample)]) for sample in samples)
    ends = marks + [end for sample in shown for end in bulk(sample, 5 * gap)]
    if not ends:
        raise ValueError(f"the fit has no mass that a {ruler.scale} axis can show")
    low, high = min(ends), max(ends)
    margin = max(_MARGIN * (high - low), 0.6 * gap) or 0.5
    if paired and not view.discrete:
        reach = PROFILE_HEIGHT * (high - low)
        low, high = min([low, *np.subtract(marks, reach)]), max([high, *np.add(marks, reach)])
    limits = ruler.at([low - margin, high + margin])
    if paired and view.discrete and marks:  # Room for the discs of heavy levels.
        radii = 0.6 * DISC_DIAMETER * (high - low) * view.shares[view.shares >= HEAVY_ATOM] ** 0.5
        limits = ruler.at([min(low - margin, *marks - radii), max(high + margin, *marks + radii)])
    for side, bound in enumerate(view.law.bounds[0]):
        # A mark on the frame would be half hidden, and noisy rows may lie past a bound.
        end = (low, high)[side]
        between = min(ruler.at(end), limits[side]) <= bound <= max(ruler.at(end), limits[side])
        if between and end not in marks and not view.discrete and ruler.shows(np.array(bound)):
            limits[side] = bound
    return limits


def view_of(
    line: Fitted,
    ruler: Ruler,
    rows: Rows | None,
    limits: ArrayLike | None = None,
    *,
    paired: bool = False,
) -> View:
    """The view of a fit to one column: of its bulk, but for `limits` that are not NaN.

    A column that is `paired` with another leaves room for the profile of mass on a line.
    """
    law = line._in_numbers()
    (values, shares), discrete = law.column_atoms[0], law.discrete[0]
    quantiles = law.ppf(_SHARES) if discrete else _spread_quantiles(law, values, shares)
    shown = ruler.shows(values)
    quantiles = quantiles[ruler.shows(quantiles)]
    view = View(law, ruler, *law.bounds[0], quantiles, values[shown], shares[shown], discrete)
    ends = ruler.numbers([np.nan] * 2 if limits is None else limits)
    if np.isnan(ends).any():
        whole = law.periodic[0] and ruler.shows(np.array(view.lower))
        ends = np.where(
            np.isnan(ends), law.bounds[0] if whole else _natural_limits(view, rows, paired), ends
        )
    lower, upper = np.sort(ends)
    return view._replace(lower=lower, upper=upper)


def fixed_limits(ax: Axes, axis: int) -> tuple[float, float] | None:
    """The limits that the caller has set on the horizontal (0) or the vertical (1) axis."""
    if axis == 0:
        return None if ax.get_autoscalex_on() else ax.get_xlim()
    return None if ax.get_autoscaley_on() else ax.get_ylim()


def thresholds(heights: Floats, weights: Floats, levels: Sequence[float]) -> Floats:
    """The heights above which each level's share of the weight lies.

    With masses for weights, they bound the highest-density regions (Hyndman, 1996).
    """
    order = np.argsort(heights, axis=None)[::-1]
    above = weights.ravel()[order].cumsum()
    found = heights.ravel()[order[np.searchsorted(above, np.multiply(levels, above[-1]))]]
    return np.asarray(found * (1 - 1e-9))  # Rounding must not shred a flat top.


def ceiling(heights: Floats, sizes: Floats) -> float:
    """The greatest height to show, given the cells in view: the peak, unless that is a spike.

    A spike towers over both the rest of the view and a tenth of the mass. Of the two, the first
    spares a heavy tail's one peak, and the second a law that is nothing but narrow peaks.
    """
    (broad,) = thresholds(heights, sizes, [0.03 / heights.ndim**2])
    (low,) = thresholds(heights, heights * sizes, [0.9])
    cut, peak = max(2 * broad, 5 * low), heights.max()
    return float(cut if peak > 3 * cut else peak)
