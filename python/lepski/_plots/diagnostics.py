"""Pictures of how a fit was reached, and of whether its noise model holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import LogNorm

from lepski._plots.panels import (
    DATA_GREY,
    PLAIN,
    add_legend,
    column_names,
    label_plainly,
    one_or_all,
    panels,
)
from lepski._plots.ruler import density_title, ruler_for, ruler_of
from lepski._plots.view import bulk, fixed_limits, view_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

    from lepski._inputs.labels import Layout
    from lepski._inputs.queries import Floats
    from lepski._inputs.units import Unit
    from lepski._plots.ruler import Ruler
    from lepski._results.answers import NoiseCurve
    from lepski._results.fitted import Fitted
    from lepski._results.selection import Selection


def _nodes(density: Fitted, j: int, axes: list[Axes], count: int) -> tuple[Ruler, Floats]:
    """Where to draw column j, which lies along the same axis of every panel."""
    line, along = density.marginal(j), [(ax.xaxis, ax.yaxis)[j] for ax in axes]
    view = view_of(line, ruler_for(line, along[0]), None, fixed_limits(axes[0], j))
    for axis in along:
        view.ruler.mark_dates(axis)
    nodes = view.nodes(count)
    return view.ruler, nodes[view.holds(nodes)]


def _bandwidth_curve(density: Fitted, ax: Axes) -> None:
    ruler, x = _nodes(density, 0, [ax], 400)
    law = density._in_numbers()
    local, heights = ruler.factor * law.bandwidth_at(x)[:, 0], law.pdf(x).clip(0)
    x, overall = ruler.coordinates(x), ruler.factor * law.bandwidth[0]
    outline = 0.5 * heights / (heights.max() or 1)
    frame = ax.get_xaxis_transform()
    ax.fill_between(x, outline, transform=frame, color=DATA_GREY, lw=0, label="shape of the fit")
    ax.plot(x, local, label="local bandwidth")
    ax.axhline(overall, color="0.3", ls="--", lw=1, label="overall bandwidth")
    ax.set_ylim(0, 1.3 * max(local[np.isfinite(local)].max(initial=0), overall))
    ax.set_xlabel(ruler.titled(column_names(density.names, 1)[0]), **PLAIN)
    ax.set_ylabel(ruler.of_differences.titled("bandwidth"), **PLAIN)
    add_legend(ax)


def _direction(density: Fitted, j: int, ruler: Ruler) -> tuple[float, str]:
    """The factor from bandwidth j to the numbers shown, and their title."""
    if density.rotation is not None:
        return 1, f"bandwidth along rotated axis {j}"
    name = column_names(density.names, density.dimension)[j]
    return ruler.factor, f"bandwidth along {ruler.of_differences.titled(name)}"


def _bandwidth_maps(density: Fitted, axes: list[Axes]) -> None:
    names = column_names(density.names, 2)
    rulers, (x, y) = zip(*(_nodes(density, j, axes, 100) for j in range(2)), strict=True)
    law = density._in_numbers()
    local = law.bandwidth_at(np.stack(np.meshgrid(x, y), axis=-1))
    heights, border = law.pdf_grid(x, y).T, law.region(0.9).threshold
    x, y = rulers[0].coordinates(x), rulers[1].coordinates(y)
    for j, ax in enumerate(axes):
        factor, title = _direction(density, j, rulers[j])
        mesh = ax.pcolormesh(x, y, factor * local[..., j], norm=LogNorm(), rasterized=True)
        ax.contour(x, y, heights, [border], colors="C3", linewidths=0.8)
        bar = ax.figure.colorbar(mesh, ax=ax)
        bar.set_label(title, **PLAIN)
        label_plainly(bar.ax.yaxis)
        ax.set_xlabel(rulers[0].titled(names[0]), **PLAIN)
        ax.set_ylabel(rulers[1].titled(names[1]), **PLAIN)


def plot_bandwidth(density: Fitted, *, ax: Axes | Sequence[Axes] | None = None) -> Any:
    """`Density.plot_bandwidth`."""
    if density.dimension > 2:
        raise ValueError(
            f"plot_bandwidth draws one or two dimensions, and this fit has {density.dimension}: "
            "read bandwidth_at(points) instead"
        )
    axes = panels(ax, density.dimension)
    if density.dimension == 1:
        _bandwidth_curve(density, axes[0])
    else:
        _bandwidth_maps(density, axes)
    return one_or_all(axes)


def _criterion_profile(ax: Axes, selection: Selection, places: Any) -> None:
    """For each place on one axis, the best candidate that has it."""
    by_criterion = np.argsort(selection.criterion, kind="stable")
    x, first = np.unique(places[by_criterion], return_index=True)
    best = by_criterion[first]
    least = selection.criterion[selection.chosen]
    if least > 0:
        # Under noise the penalty spans dozens of decades, and only those near the minimum matter.
        near = np.convolve(selection.criterion[best] < 1e3 * least, [1, 1, 1])[1:-1] > 0
        x, best = x[near], best[near]
        ax.set_yscale("log")
        ax.set_ylim(least / 10, min(1e3 * least, 3 * selection.criterion[best].max()))
    ax.plot(x, selection.criterion[best], ".-", color="k", label="criterion", zorder=3)
    ax.plot(x, selection.comparison[best], "--", label="comparison (bias)")
    ax.plot(x, selection.penalty[best], ":", label="penalty (sampling error)")
    ax.axvline(places[selection.chosen], color="C3", lw=1, label="chosen")


def plot_selection(density: Fitted, *, ax: Axes | Sequence[Axes] | None = None) -> Any:
    """`Density.plot_selection`: the criterion's profile along each axis of the bandwidth."""
    selection = density.selection
    if not len(selection):
        raise ValueError("there is no criterion to draw: this fit compared no candidates")
    axes = panels(ax, density.dimension)
    for j, (panel, unit) in enumerate(zip(axes, density._layout.units, strict=True)):
        places = selection.candidates[:, j]
        ruler = ruler_of(unit.of_differences, places[[selection.chosen]], panel.xaxis)
        factor, title = _direction(density, j, ruler)
        panel.set_xscale("log")
        _criterion_profile(panel, selection, factor * places)
        panel.set_xlabel(title, **PLAIN)
        label_plainly(panel.xaxis)
    axes[0].set_ylabel("criterion")
    add_legend(axes[0])
    return one_or_all(axes)


def _draw_check(ax: Axes, curve: NoiseCurve, name: str, unit: Unit) -> None:
    # The bins hold equal counts, so their edges are quantiles.
    ruler = ruler_of(unit, np.quantile(curve.edges, [0.05, 0.95]), ax.xaxis)
    ruler.mark_dates(ax.xaxis)
    edges = ruler.coordinates(curve.edges)
    observed, expected, error = np.divide(curve[1:], ruler.factor)
    band: dict[str, Any] = {"color": "C0", "alpha": 0.25, "label": "± 2 standard errors"}
    ax.stairs(expected, edges, baseline=None, color="C0", label="fit plus noise")
    ax.stairs(
        expected + 2 * error, edges, baseline=(expected - 2 * error).clip(0), fill=True, **band
    )
    ax.plot(ruler.coordinates(curve.x), observed, "k.", markersize=4, label="observed")
    ax.set_xlabel(ruler.titled(name), **PLAIN)
    ax.set_ylabel(density_title([ruler], by_area=False), **PLAIN)
    ax.margins(y=0.2)
    if fixed_limits(ax, 0) is None:
        low, high = bulk(edges)
        ax.set_xlim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def plot_noise_check(
    curves: Sequence[NoiseCurve],
    layout: Layout,
    pvalue: float,
    consistent: bool,
    *,
    ax: Axes | Sequence[Axes] | None = None,
) -> Any:
    """`NoiseCheck.plot`: the rows' histogram on each axis, against what the fit predicts."""
    axes, names = panels(ax, len(curves)), column_names(layout.names, len(curves))
    for column in zip(axes, curves, names, layout.units, strict=True):
        _draw_check(*column)
    verdict = "consistent with the data" if consistent else "not consistent with the data"
    axes[0].set_title(f"{verdict} (p = {pvalue:.2g})", fontsize="medium")
    add_legend(axes[0])
    return one_or_all(axes)
