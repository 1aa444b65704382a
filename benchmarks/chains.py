"""Dependent rows: the error and the coverage on Markov chains, and the coverage on survey clusters.

    python benchmarks/chains.py [--runs 20] [--match sticky]

prints the tables of docs/coverage.md. It needs getdist. The truth is exact.
"""

import argparse
import logging
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from interval_coverage import LAWS, SHARES, Law, covered, fit
from scipy import stats

import lepski

DRAWS = 10_000
GRID = np.linspace(-4, 5, 300)

# The deviation of a random-walk proposal: far too short, about the best, and far too long.
STEPS = {"slow": 0.3, "tuned": 2.4, "sticky": 15.0}
CHAIN_LAWS = {name: law for name, law in LAWS.items() if law.lower is None}


def metropolis(rng: np.random.Generator, law: Law, step: float, chains: int) -> Any:
    """Shape (chains, DRAWS). Each starts from the law itself, and so needs no burn-in."""
    centres, widths = np.atleast_1d(law.parts.mean()), np.atleast_1d(law.parts.std())

    def density(x: Any) -> Any:
        return np.exp(-0.5 * ((x[:, None] - centres) / widths) ** 2) @ (law.weights / widths)

    here, draws = law.draw(rng, chains, 1)[:, 0], np.empty((chains, DRAWS))
    for i in range(DRAWS):
        there = rng.normal(here, step)
        here = draws[:, i] = np.where(
            rng.random(chains) * density(here) < density(there), there, here
        )
    return draws


def by_getdist(draws: Any) -> Any:
    import getdist

    getdist.chains.print_load_details = False
    curve = getdist.MCSamples(samples=draws[:, None], names=["x"]).get1DDensity("x")
    curve.normalize(in_place=True)
    return np.where((curve.x[0] < GRID) & (curve.x[-1] > GRID), curve.Prob(GRID), 0)


def by_numpy(draws: Any) -> Any:
    """A normal kernel at Silverman's bandwidth."""
    width = 1.06 * draws.std() * len(draws) ** -0.2
    counts, edges = np.histogram(draws, 512)
    distances = (GRID[:, None] - (edges[1:] + edges[:-1]) / 2) / width
    return np.exp(-0.5 * distances**2) @ counts / (len(draws) * width * np.sqrt(2 * np.pi))


def by_true_family(draws: Any, law: Law) -> Any:
    """EM for the right number of normal curves, from the truth: what knowing the shape is worth."""
    weights, centres, widths = law.weights, law.parts.mean(), law.parts.std()
    counts, edges = np.histogram(draws, 256)
    x = (edges[1:] + edges[:-1])[:, None] / 2
    for _ in range(200):
        rows = weights / widths * np.exp(-0.5 * ((x - centres) / widths) ** 2)
        rows *= counts[:, None] / rows.sum(axis=1, keepdims=True)
        totals = rows.sum(axis=0)
        weights, centres = totals / len(draws), (rows * x).sum(axis=0) / totals
        widths = np.sqrt((rows * (x - centres) ** 2).sum(axis=0) / totals + 1e-4)
    return stats.norm.pdf(GRID[:, None], centres, widths) @ weights


def coverage(f: lepski.Density, law: Law) -> list[float]:
    """Of the density, the probabilities and the quantiles, on average over seven points."""
    x = law.quantiles
    return [
        covered(f.pdf_interval(x), law.pdf(x)).mean(),
        covered(f.probability_interval(upper=x), SHARES).mean(),
        covered(f.quantile_interval(SHARES), x).mean(),
    ]


def as_independent(rows: Any, law: Law, weights: Any = None) -> float:
    """The coverage of the textbook interval for each probability, by Kish's number of rows."""
    weights = np.ones(len(rows)) if weights is None else weights
    shares = weights @ (rows[:, None] <= law.quantiles) / weights.sum()
    errors = np.sqrt(shares * (1 - shares) * (weights**2).sum()) / weights.sum()
    return float(np.mean(np.abs(shares - SHARES) <= 1.96 * errors))


def percentages(rates: Any) -> str:
    return " | ".join(f"{100 * rate:.0f}" for rate in np.mean(rates, axis=0))


def chain_row(kind: str, name: str, runs: int) -> str:
    law = CHAIN_LAWS[name]
    errors, rates = [], []
    for draws in metropolis(np.random.default_rng([len(kind), len(name)]), law, STEPS[kind], runs):
        told, untold = fit(draws, chain=True), fit(draws)
        curves = [by_getdist(draws), told.pdf(GRID), untold.pdf(GRID), by_numpy(draws)]
        errors.append(np.mean((law.pdf(GRID) - [*curves, by_true_family(draws, law)]) ** 2, axis=1))
        rates.append([*coverage(told, law), coverage(untold, law)[1], as_independent(draws, law)])
    peer, *others = np.mean(errors, axis=0)
    ratios = " | ".join(f"{error / peer:.2f}" for error in others)
    return f"| {kind} | {name} | {ratios} | {percentages(rates)} |"


def survey(rng: np.random.Generator, law: Law, sizes: Any, correlation: float) -> tuple[Any, Any]:
    """Rows of the law, whose normal scores have this correlation within a cluster; and labels."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    shared = rng.normal(0, correlation**0.5, len(sizes))[labels]
    scores = rng.normal(shared, (1 - correlation) ** 0.5)
    fine = np.linspace(-7, 9, 4001)
    return np.interp(stats.norm.cdf(scores), law.cdf(fine), fine), labels


# From a generator, the sizes of 30 clusters; their correlation; and the noise's deviation.
SURVEYS: dict[str, tuple[Callable[[np.random.Generator], Any], float, float]] = {
    "equal, 0.05": (lambda _: np.full(30, 50), 0.05, 0),
    "equal, 0.3": (lambda _: np.full(30, 50), 0.3, 0),
    "unequal, 0.3": (lambda rng: 2 + rng.exponential(48, 30).astype(int), 0.3, 0),
    "equal, 0.3, noise 0.5": (lambda _: np.full(30, 50), 0.3, 0.5),
}


def survey_row(name: str, runs: int) -> str:
    sizes, correlation, sd = SURVEYS[name]
    rng, rates = np.random.default_rng(len(name)), []
    for law in LAWS.values():
        for _ in range(runs):
            x, labels = survey(rng, law, sizes(rng), correlation)
            noise, bounds = lepski.Normal(sd=sd) if sd else None, (law.lower, None)
            f = fit(rng.normal(x, sd), noise, clusters=labels, bounds=bounds)
            rates.append([*coverage(f, law), as_independent(x, law)])
    return f"| {name} | {percentages(rates)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="for each law")
    parser.add_argument("--match", default="", help="only cases such as 'sticky' or 'unequal'")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    logging.disable(logging.WARNING)  # getdist's, for each chain.
    print("| chain | law | error over getdist's: told | untold | NumPy | true family ", end="")
    print("| coverage: density | probability | quantile | untold | NumPy |")
    for kind in STEPS:
        for name in CHAIN_LAWS:
            if arguments.match in f"{kind} {name}":
                print(chain_row(kind, name, arguments.runs), flush=True)
    print("| clusters | coverage: density | probability | quantile | NumPy |")
    for name in SURVEYS:
        if arguments.match in name:
            print(survey_row(name, arguments.runs), flush=True)


if __name__ == "__main__":
    main()
