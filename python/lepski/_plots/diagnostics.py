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
from lepski._plots.ruler import ruler_for
from lepski._plots.view import bulk, fixed_limits, view_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

    from lepski._inputs.queries import Floats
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


def _bandwidth_maps(density: Fitted, axes: list[Axes]) -> None:
    names = column_names(density.names, 2)
    rulers, (x, y) = zip(*(_nodes(density, j, axes, 100) for j in range(2)), strict=True)
    law = density._in_numbers()
    local = law.bandwidth_at(np.stack(np.meshgrid(x, y), axis=-1))
    heights, border = law.pdf_grid(x, y).T, law.region(0.9).threshold
    x, y = rulers[0].coordinates(x), rulers[1].coordinates(y)
    for j, ax in enumerate(axes):
        factor, along = rulers[j].factor, rulers[j].of_differences.titled(names[j])
        if density.rotation is not None:
            factor, along = 1, f"rotated axis {j}"
        mesh = ax.pcolormesh(x, y, factor * local[..., j], norm=LogNorm(), rasterized=True)
        ax.contour(x, y, heights, [border], colors="C3", linewidths=0.8)
        bar = ax.figure.colorbar(mesh, ax=ax)
        bar.set_label(f"bandwidth along {along}", **PLAIN)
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


def plot_selection(
    selection: Selection,
    names: Sequence[str] | None = None,
    *,
    ax: Axes | Sequence[Axes] | None = None,
) -> Any:
    """`Density.plot_selection`: the criterion's profile along each axis of the bandwidth."""
    if not len(selection):
        raise ValueError("there is no criterion to draw: this fit compared no candidates")
    dimension = selection.candidates.shape[1]
    axes = panels(ax, max(dimension, 1))
    for j, name in enumerate(column_names(names, dimension)):
        axes[j].set_xscale("log")
        _criterion_profile(axes[j], selection, selection.candidates[:, j])
        axes[j].set_xlabel(f"bandwidth along {name}", **PLAIN)
        label_plainly(axes[j].xaxis)
    if dimension == 0:
        _criterion_profile(axes[0], selection, np.arange(len(selection)))
        axes[0].set_xlabel("candidate")
    axes[0].set_ylabel("criterion")
    add_legend(axes[0])
    return one_or_all(axes)


def plot_noise_check(
    curves: Sequence[NoiseCurve],
    names: Sequence[str] | None,
    pvalue: float,
    consistent: bool,
    *,
    ax: Axes | Sequence[Axes] | None = None,
) -> Any:
    """`NoiseCheck.plot`: the rows' histogram on each axis, against what the fit predicts."""
    count = len(curves)
    axes = panels(ax, count)
    for panel, curve, name in zip(axes, curves, column_names(names, count), strict=True):
        lower, upper = (curve.expected - 2 * curve.error).clip(0), curve.expected + 2 * curve.error
        band: dict[str, Any] = {"color": "C0", "alpha": 0.25, "label": "± 2 standard errors"}
        panel.stairs(curve.expected, curve.edges, baseline=None, color="C0", label="fit plus noise")
        panel.stairs(upper, curve.edges, baseline=lower, fill=True, **band)
        panel.plot(curve.x, curve.observed, "k.", markersize=4, label="observed")
        panel.set_xlabel(name, **PLAIN)
        panel.margins(y=0.2)
        if fixed_limits(panel, 0) is None:
            low, high = bulk(curve.edges)  # The bins hold equal counts, so these are quantiles.
            panel.set_xlim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    verdict = "consistent with the data" if consistent else "not consistent with the data"
    axes[0].set_title(f"{verdict} (p = {pvalue:.2g})", fontsize="medium")
    axes[0].set_ylabel("density")
    add_legend(axes[0])
    return one_or_all(axes)
