"""CPU seconds of `lepski.corner` beside getdist's `triangle_plot`, each saved as a PNG."""

import io
import time

import matplotlib.pyplot as plt
import numpy as np
from getdist import MCSamples, chains, plots

import lepski

NAMES = list("abcdef")
BOUNDS = {"c": (0, None), "f": (0, 1)}


def draws(rng, width):
    """A curved degeneracy, a column cut at zero, and one that only its prior bounds."""
    z = width * rng.normal(size=(20_000, 6))
    z[:, 1] = 0.3 * z[:, 1] + z[:, 0] + 0.1 * z[:, 0] ** 2
    z[:, 2] = abs(z[:, 2])
    z[:, 3] += z[:, 2]
    z[:, 5] = rng.random(len(z))
    return z


def triangle_plot(samples):
    plotter = plots.get_subplot_plotter(subplot_size=1.6)
    sets = [MCSamples(samples=rows, names=NAMES, ranges=BOUNDS) for rows in samples]
    plotter.triangle_plot(sets, filled=True)
    plotter.fig.savefig(io.BytesIO())


def fits_of(samples):
    tables = (dict(zip(NAMES, rows.T, strict=True)) for rows in samples)
    return [lepski.fit(table, bounds=BOUNDS, threads=1) for table in tables]


def timed(name, work):
    start = time.process_time()
    result = work()
    print(f"{name:14} {time.process_time() - start:.2f}")
    return result


if __name__ == "__main__":
    chains.print_load_details = False
    plt.switch_backend("Agg")
    rng = np.random.default_rng(0)
    samples = [draws(rng, 1.8), draws(rng, 1.0)]
    for _ in range(2):  # The first round also loads fonts and modules.
        timed("triangle_plot", lambda: triangle_plot(samples))
        fits = timed("fit", lambda: fits_of(samples))
        timed("corner", lambda fits=fits: lepski.corner(fits).savefig(io.BytesIO()))
