"""Which stretch of an axis to draw, and at which points."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lepski._inputs.queries import Floats
    from lepski._results.fitted import Fitted

_SHARES = (np.arange(1000) + 0.5) / 1000


class Rows(NamedTuple):
    """Observed points of shape (m, d), with weights that add up to 1."""

    points: Floats
    weights: Floats

    def columns(self, *axes: int) -> Rows:
        """The same rows on some of their axes."""
        return Rows(self.points[:, axes], self.weights)


class View(NamedTuple):
    """A stretch of one axis, with the fit's law along that axis."""

    law: Fitted
    lower: float
    upper: float
    quantiles: Floats

    def nodes(self, count: int) -> Floats:
        """Even steps inside the bounds, plus quantiles, which resolve a narrow peak."""
        floor, ceiling = (-np.inf, np.inf) if self.law.periodic[0] else self.law.bounds[0]
        lower, upper = np.clip([self.lower, self.upper], floor, ceiling)
        dense = self.quantiles[:: max(1, 2 * len(self.quantiles) // count)]
        inside = dense[(dense > lower) & (dense < upper)]
        return np.union1d(np.linspace(lower, upper, count), inside)

    def hidden_share(self) -> float:
        """How much of the mass lies out of view."""
        if self.law.periodic[0]:
            return 0.0
        return float(self.law.cdf(np.nextafter(self.lower, -np.inf)) + self.law.sf(self.upper))


def bulk(quantiles: Floats) -> list[float]:
    """All of a light tail, but not so much of a heavy one that the peak becomes a spike."""
    if not quantiles.size:
        return []
    low, high = np.quantile(quantiles, [0.05, 0.95])
    reach = 0.6 * (high - low)
    near = quantiles[(quantiles >= low - reach) & (quantiles <= high + reach)]
    return [near.min(), near.max()]


def view_of(
    density: Fitted, axis: int, rows: Rows | None, limits: tuple[float, float] | None = None
) -> View:
    """The view along `axis`: `limits` if there are any, and else the bulk of the fit and rows."""
    law = density if density.dimension == 1 else density.marginal(axis)
    quantiles = np.setdiff1d(law.ppf(_SHARES), law.atoms.points)
    if limits is None and law.periodic[0]:
        limits = law.bounds[0]
    if limits is not None:
        return View(law, min(limits), max(limits), quantiles)

    ends = bulk(quantiles) + list(law.atoms.points)
    if rows is not None:
        values = rows.points[:, axis]
        ends += bulk(np.quantile(values, _SHARES, weights=rows.weights, method="inverted_cdf"))
    margin = 0.04 * (max(ends) - min(ends)) or 0.5
    return View(law, min(ends) - margin, max(ends) + margin, quantiles)


def fixed_limits(ax: Axes, axis: int) -> tuple[float, float] | None:
    """The limits that the caller has set on the horizontal (0) or the vertical (1) axis."""
    if axis == 0:
        return None if ax.get_autoscalex_on() else ax.get_xlim()
    return None if ax.get_autoscaley_on() else ax.get_ylim()
