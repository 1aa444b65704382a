"""Each row's posterior against the Bayes rule and the nonparametric MLE, and its speed.

    python benchmarks/posterior.py [accuracy | speed] [--runs 20]

prints the tables of docs/posterior.md.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from scipy import stats
from timing import best_times, draw, duration, print_header, print_row

import lepski

ROWS = 2000
LEVEL = 0.9

# Each prior is a list of weights and laws. A number is a point mass. The noise is N(0, 1).
PRIORS = {
    "normal": [(1, stats.norm(0, 1.5))],
    "bimodal": [(0.5, stats.norm(-2, 0.7)), (0.5, stats.norm(2, 0.7))],
    "skewed": [(1, stats.gamma(2))],
    "heavy tails": [(1, stats.t(3))],
    "uniform": [(1, stats.uniform(-3, 6))],
    "spike and slab": [(0.8, 0.0), (0.2, stats.norm(0, 3))],
    "two points": [(0.9, 0.0), (0.1, 3.0)],
}


def sample(prior, rng):
    counts = rng.multinomial(ROWS, [weight for weight, _ in prior])
    parts = (
        np.full(count, law) if np.isscalar(law) else law.rvs(count, random_state=rng)
        for count, (_, law) in zip(counts, prior, strict=True)
    )
    return np.concatenate(list(parts))


def bayes_rule(prior, x, z):
    """The posterior mean under the true prior, and how often its intervals hold the true values.

    Both are by the midpoint rule about each point of a grid.
    """
    grid = np.arange(np.floor(z.min()) - 8, z.max() + 8, 0.02)
    masses = np.zeros(len(grid))
    for weight, law in prior:
        if np.isscalar(law):
            masses[np.argmin(abs(grid - law))] += weight
        else:
            masses += weight * (law.cdf(grid + 0.01) - law.cdf(grid - 0.01))
    table = likelihood(z, grid)
    below = np.cumsum(table * masses, axis=1) / (table @ masses)[:, None]
    lower, upper = (grid[(below < q).sum(axis=1)] for q in ((1 - LEVEL) / 2, (1 + LEVEL) / 2))
    return posterior_mean(table, grid, masses), np.mean((lower - 0.01 < x) & (x < upper + 0.01))


def likelihood(z, grid):
    return np.exp(-0.5 * np.minimum((z[:, None] - grid) ** 2, 600))


def posterior_mean(table, grid, masses):
    return table @ (masses * grid) / (table @ masses)


def npmle(z, steps=1000):
    """Kiefer and Wolfowitz's maximum likelihood prior, by EM on a grid near the rows."""
    grid = np.unique(np.round(z * 10)) / 10
    table, masses = likelihood(z, grid), np.full(len(grid), 1 / len(grid))
    for _ in range(steps):
        masses = np.maximum(masses * (1 / (table @ masses) @ table) / len(z), 1e-100)
    return posterior_mean(table, grid, masses)


def accuracy(runs):
    print_header(
        f"Excess squared error over the Bayes rule, {ROWS} rows",
        *("prior", "nonparametric MLE", "lepski", "ratio", f"cover of {LEVEL:.0%} intervals"),
        "the true prior's",
    )
    noise, ratios = lepski.Normal(sd=1), []
    for name, prior in PRIORS.items():
        scores = []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            x = sample(prior, rng)
            z = x + rng.normal(size=ROWS)
            (best, ideal), found = bayes_rule(prior, x, z), lepski.fit(z, noise).posterior(z)
            lower, upper = found.interval(LEVEL)
            excess = [np.mean((mean - best) ** 2) for mean in (npmle(z), found.mean())]
            scores.append([*excess, np.mean((lower <= x) & (x <= upper)), ideal])
        peer, own, *covers = np.mean(scores, axis=0)
        ratios.append(peer / own)
        print_row(
            name,
            f"{peer:.4f}",
            f"{own:.4f}",
            f"{peer / own:.2f}",
            *(f"{cover:.1%}" for cover in covers),
        )
    print_row("geometric mean", "", "", f"{stats.gmean(ratios):.2f}", "", "")


def speed():
    print_header("CPU time on one thread", "rows", "columns", "noise", "fit", "mean", "interval")
    cases = [(n, 1, own) for n in (1000, 1_000_000) for own in (False, True)]
    for rows, dimension, own in [*cases, (1000, 2, True), (20_000, 2, True), (1000, 8, True)]:
        rng = np.random.default_rng(0)
        sd = rng.uniform(0.2, 0.8, (rows, dimension)) if own else 0.5
        z = draw("mixture", rows, dimension) + sd * rng.normal(size=(rows, dimension))
        noise = lepski.Normal(sd=sd)
        fit = partial(lepski.fit, z, noise, threads=1)
        posterior = partial(fit().posterior, z, noise)
        calls = {
            "fit": fit,
            "mean": lambda posterior=posterior: posterior().mean(),
            "interval": lambda posterior=posterior: posterior().interval(),
        }
        times = best_times(calls, 0.3, time.process_time).values()
        print_row(f"{rows:,}", dimension, "error bars" if own else "shared", *map(duration, times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=["accuracy", "speed"])
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    if arguments.table != "speed":
        accuracy(arguments.runs)
    if arguments.table != "accuracy":
        speed()
