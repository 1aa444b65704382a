"""Coverage of the confidence intervals, and the verdicts of the noise check, by simulation.

    python benchmarks/interval_coverage.py [--runs 400] [--match laplace]

prints the tables of docs/uncertainty.md. Every law is a normal mixture, so the truth is exact.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, stats

import lepski

LEVEL = 0.95
SHARES = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95])

# Weights, means and standard deviations. Each has a standard deviation near 1.
LAWS = {
    "normal": ([1.0], [0.0], [1.0]),
    "bimodal": ([0.5, 0.5], [-0.83, 0.83], [0.55, 0.55]),
    "skewed": ([0.5, 0.35, 0.15], [-0.5, 0.2, 1.3], [0.5, 0.75, 1.2]),
}


@dataclass
class Mixture:
    """Independent axes, each with the same normal mixture."""

    name: str
    dimension: int

    def __post_init__(self) -> None:
        self.weights, self.means, self.sds = map(np.array, LAWS[self.name])
        self.quantiles = np.array(
            [optimize.brentq(lambda x, q=q: self.cdf(np.array(x)) - q, -9, 9) for q in SHARES]
        )

    def pdf(self, x: Any) -> Any:
        return stats.norm.pdf(x[..., None], self.means, self.sds) @ self.weights

    def cdf(self, x: Any) -> Any:
        return stats.norm.cdf(x[..., None], self.means, self.sds) @ self.weights

    def draw(self, rng: np.random.Generator, n: int) -> Any:
        part = rng.choice(len(self.weights), (n, self.dimension), p=self.weights)
        return rng.normal(self.means[part], self.sds[part])

    def probes(self) -> Any:
        """Points that pair the quantiles differently on each axis, with the centre among them."""
        orders = [range(7), [2, 4, 1, 3, 5, 2, 4], [4, 2, 5, 3, 1, 4, 2]]
        return np.stack([self.quantiles[list(order)] for order in orders[: self.dimension]], 1)


Study = Callable[[np.random.Generator, Any], lepski.Density]


def fit(data: Any, noise: Any = None, **options: Any) -> lepski.Density:
    return lepski.fit(data, noise, threads=1, **options)


def weighted(rng: np.random.Generator, x: Any) -> lepski.Density:
    """A survey that keeps high values more often, and weights them down."""
    chance = 0.2 + 0.8 * stats.norm.cdf(x[:, 0])
    kept = rng.random(len(x)) < chance
    return fit(x[kept], weights=1 / chance[kept])


def error_bars(rng: np.random.Generator, x: Any) -> lepski.Density:
    sd = 0.4 * np.exp(0.5 * rng.normal(size=(len(x), 1))) * np.ones_like(x)
    return fit(x + rng.normal(0, sd), lepski.Normal(sd=sd))


def control(rng: np.random.Generator, x: Any) -> lepski.Density:
    noise = lepski.NoiseSample(rng.gamma(3, 0.25, (len(x) // 4, x.shape[1])))
    return fit(x + rng.gamma(3, 0.25, x.shape), noise)


def replicates(rng: np.random.Generator, x: Any) -> lepski.Density:
    return fit(*lepski.replicates(x + rng.normal(0, 0.6, (len(x), 2))))


def partial(rng: np.random.Generator, x: Any) -> lepski.Density:
    noised = rng.random((len(x), 1)) < 0.5
    return fit(x + noised * rng.normal(0, 1, x.shape), lepski.Normal(sd=1), alpha=0.5)


STUDIES: dict[str, Study] = {
    "none": lambda _, x: fit(x),
    "weights": weighted,
    "laplace": lambda rng, x: fit(x + rng.laplace(0, 0.35, x.shape), lepski.Laplace(scale=0.35)),
    "normal": lambda rng, x: fit(x + rng.normal(0, 0.45, x.shape), lepski.Normal(sd=0.45)),
    "partial": partial,
    "error bars": error_bars,
    "control": control,
    "replicates": replicates,
}
CASES = [
    *((1, study, n) for study in STUDIES for n in (300, 10_000)),
    *((2, study, 2000) for study in ("none", "weights", "laplace", "normal")),
    *((3, study, 5000) for study in ("none", "laplace", "normal")),
]


def covered(interval: Any, truth: Any) -> Any:
    return (interval.lower <= truth) & (truth <= interval.upper)


def trial(law: Mixture, f: lepski.Density) -> list[Any]:
    """Whether each density, probability and quantile was covered; a width; and a false alarm."""
    x = law.probes()
    truth = law.pdf(x).prod(axis=1)
    band = f.pdf_interval(x, LEVEL)
    return [
        covered(band, truth),
        covered(f.probability_interval(upper=x, level=LEVEL), law.cdf(x).prod(axis=1)),
        covered(f.marginal(0).quantile_interval(SHARES, LEVEL), law.quantiles),
        (band.upper - band.lower)[3] / (2 * truth[3]),
        not f.check_noise().consistent,
    ]


def coverage_row(dimension: int, study: str, n: int, runs: int) -> str:
    """The mean coverage over laws and points, and in brackets that of the worst pair of them."""
    rates = []
    for name in LAWS:
        law, rng = Mixture(name, dimension), np.random.default_rng([dimension, n, len(name)])
        trials = [trial(law, STUDIES[study](rng, law.draw(rng, n))) for _ in range(runs)]
        rates.append([np.mean(column, axis=0) for column in zip(*trials, strict=True)])
    *coverages, width, alarms = (100 * np.array(column) for column in zip(*rates, strict=True))
    cells = " | ".join(f"{rate.mean():.1f} ({rate.min():.0f})" for rate in coverages)
    return f"| {dimension} | {study} | {n:,} | {cells} | {width.mean():.0f} | {alarms.mean():.1f} |"


def wrong_noise_rows(runs: int) -> None:
    """Two narrow clusters under Laplace noise of standard deviation 0.5, fitted with other laws."""
    claims = {
        "Laplace, sd 0.5 (right)": lepski.Laplace(sd=0.5),
        "Laplace, sd 0.25": lepski.Laplace(sd=0.25),
        "Laplace, sd 0.75": lepski.Laplace(sd=0.75),
        "normal, sd 0.5": lepski.Normal(sd=0.5),
        "uniform, sd 0.5": stats.uniform(-0.866, 1.732),
    }
    rng = np.random.default_rng(0)
    for label, noise in claims.items():
        rates = []
        for n in (1000, 10_000):
            signal = rng.choice([-1.0, 1.0], (runs, n)) + rng.normal(0, 0.15, (runs, n))
            rows = signal + rng.laplace(0, 0.5 / np.sqrt(2), signal.shape)
            rates.append(np.mean([not fit(z, noise).check_noise().consistent for z in rows]))
        print(f"| {label} | {100 * rates[0]:.0f} | {100 * rates[1]:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400, help="for each law; fewer past one axis")
    parser.add_argument("--match", default="", help="only cases such as '2 laplace' or 'wrong'")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    print("| axes | noise | rows | density | probability | quantile | half-width | false alarms |")
    for dimension, study, n in CASES:
        if arguments.match in f"{dimension} {study} {n}":
            print(coverage_row(dimension, study, n, arguments.runs // dimension), flush=True)
    if arguments.match in "wrong":
        print("| noise claimed | rejected at 1,000 rows | at 10,000 |")
        wrong_noise_rows(arguments.runs // 4)


if __name__ == "__main__":
    main()
