"""How bright is a reporter in each cell, less the cell's own glow?

A control tube with no reporter is a sample of that autofluorescence: skewed, and far from zero.

    python cytometry.py [flowcal_ecoli_gfp.csv]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import lepski

CONTROL = "no_gfp_control"


def simulate(cells=10_000):
    """The file's form: each cell's tube, and its channel on a logarithmic amplifier."""
    rng = np.random.default_rng(0)
    reporter = {CONTROL: 0, "low": rng.gamma(4, 3, cells), "high": rng.gamma(4, 15, cells)}
    light = pd.DataFrame({tube: x + rng.lognormal(2.4, 0.5, cells) for tube, x in reporter.items()})
    return (256 * np.log10(light)).round().melt(var_name="sample", value_name="FL1")


def main(path=None):
    table = pd.read_csv(path) if path else simulate()
    # Light adds on the linear scale, so the noise is removed there.
    tubes = dict(iter((10 ** (table["FL1"] / 256)).groupby(table["sample"], sort=False)))
    glow = lepski.NoiseSample(tubes.pop(CONTROL))
    fits = {tube: lepski.fit(light, glow, bounds=(0, None)) for tube, light in tubes.items()}

    figure, _ = plt.subplots(1, len(fits), figsize=(11, 3.5), layout="constrained")
    for ax, (tube, reporter) in zip(figure.axes, fits.items(), strict=True):
        low, median, high = reporter.ppf([0.1, 0.5, 0.9])
        print(
            f"{tube}: median {tubes[tube].median():.1f} as observed, {median:.1f} from the "
            f"reporter; 80% of cells between {low:.1f} and {high:.1f}"
        )
        reporter.plot(ax=ax).set_title(tube)
    figure.savefig("cytometry.png")
    return fits


if __name__ == "__main__":
    main(*sys.argv[1:])
