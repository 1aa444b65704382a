"""Draw gallery.png: default fits beside the densities that their samples came from."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import lepski

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks" / "accuracy"))
from cases import cases

SHOWN = [
    ("kde1", "skewed-bimodal/none/5000"),
    ("kde1", "claw/none/5000"),
    ("kde1", "smooth-comb/none/5000"),
    ("kde1", "cauchy/none/500"),
    ("kde1", "exponential/none/500"),
    ("kde1", "uniform/none/5000"),
    ("deconv1", "lognormal/normal/3000"),
    ("deconv1", "two-gammas/laplace/3000"),
    ("deconv1", "kurtotic/normal/3000"),
    ("kde2", "ring/none/1000"),
    ("kde2", "three-scales/none/1000"),
    ("deconv2", "banana/laplace/3000"),
]


def draw(ax, case):
    rows = next(case.samples())
    law = {"normal": lepski.Normal, "laplace": lepski.Laplace}.get(case.noise)
    fit = lepski.fit(rows, law and law(sd=case.sd))
    axes, truth = case.axes(), case.truth()
    if case.dim == 1:
        edges = np.linspace(-4, 4, 81)
        ax.stairs(
            np.histogram(rows, edges)[0] * 10 / len(rows),
            edges,
            fill=True,
            color="0.88",
            label="rows",
        )
        ax.plot(axes[0], truth, "k", lw=2, label="truth")
        ax.plot(axes[0], fit.pdf_grid(*axes), "C1", lw=1.2, label="fit")
    else:
        levels = truth.max() * np.array([0.05, 0.25, 0.6])
        ax.plot(*rows[:1000].T, ".", color="0.8", ms=2, zorder=0)
        ax.contour(*axes, truth.reshape(case.points, -1).T, levels, colors="k", linewidths=2)
        ax.contour(*axes, fit.pdf_grid(*axes).T, levels, colors="C1", linewidths=1.2)
        ax.set_ylim(-4, 4)
    noise = f", {case.noise} noise" if law else ""
    ax.set(xlim=(-4, 4), yticks=[], title=f"{case.law_name}, n = {case.n:,}{noise}")


if __name__ == "__main__":
    by_name = {(case.job, case.name): case for case in cases()}
    figure, panels = plt.subplots(4, 3, figsize=(12, 11), layout="constrained")
    for panel, key in zip(panels.flat, SHOWN, strict=True):
        draw(panel, by_name[key])
    panels[0, 0].legend(frameon=False)
    figure.savefig(Path(__file__).with_name("gallery.png"), dpi=80)
