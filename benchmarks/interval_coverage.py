"""Coverage of the confidence intervals, and the verdicts of the noise check, by simulation.

    python benchmarks/interval_coverage.py [--runs 36] [--match laplace]

prints every cell, and the tables of docs/coverage.md. The truth is exact.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import optimize, stats

import lepski

LEVEL = 0.95
SHARES = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95])


class Law:
    """A mixture of SciPy's laws, on each of several independent axes."""

    def __init__(self, weights: list[float], parts: Any, lower: float | None = None) -> None:
        self.weights, self.parts, self.lower = np.array(weights), parts, lower
        self.quantiles = np.array(
            [optimize.brentq(lambda x, q=q: self.cdf(np.array(x)) - q, -9, 9) for q in SHARES]
        )

    def pdf(self, x: Any) -> Any:
        return self.parts.pdf(x[..., None]) @ self.weights

    def cdf(self, x: Any) -> Any:
        return self.parts.cdf(x[..., None]) @ self.weights

    def draw(self, rng: np.random.Generator, n: int, dimension: int) -> Any:
        values = self.parts.rvs((n, dimension, len(self.weights)), random_state=rng)
        part = rng.choice(len(self.weights), (n, dimension, 1), p=self.weights)
        return np.take_along_axis(values, part, 2)[..., 0]

    def probes(self, dimension: int) -> Any:
        """Points that pair the quantiles differently on each axis, with the centre among them."""
        orders = [range(7), [2, 4, 1, 3, 5, 2, 4], [4, 2, 5, 3, 1, 4, 2]]
        return np.stack([self.quantiles[list(order)] for order in orders[:dimension]], 1)


# Each has a standard deviation near 1.
LAWS = {
    "normal": Law([1.0], stats.norm()),
    "bimodal": Law([0.5, 0.5], stats.norm([-0.83, 0.83], 0.55)),
    "skewed": Law([0.5, 0.35, 0.15], stats.norm([-0.5, 0.2, 1.3], [0.5, 0.75, 1.2])),
    "spiked": Law([0.7, 0.3], stats.norm(0, [1.18, 0.25])),
    "bounded": Law([1.0], stats.expon(), lower=0),
}

# From the true values and the noise's standard deviation, the arguments of `fit`.
Study = Callable[[np.random.Generator, Any, float], dict[str, Any]]


def fit(data: Any, noise: Any = None, **options: Any) -> lepski.Density:
    return lepski.fit(data, noise, threads=1, **options)


def weighted(rng: np.random.Generator, x: Any, _: float) -> dict[str, Any]:
    """A survey that keeps high values more often, and weights them down."""
    chance = 0.2 + 0.8 * stats.norm.cdf(x[:, 0])
    kept = rng.random(len(x)) < chance
    return {"data": x[kept], "weights": 1 / chance[kept]}


def normal(rng: np.random.Generator, x: Any, sd: Any) -> dict[str, Any]:
    return {"data": rng.normal(x, sd), "noise": lepski.Normal(sd=sd)}


def laplace(rng: np.random.Generator, x: Any, sd: float) -> dict[str, Any]:
    return {"data": rng.laplace(x, sd / np.sqrt(2)), "noise": lepski.Laplace(sd=sd)}


def error_bars(rng: np.random.Generator, x: Any, sd: float) -> dict[str, Any]:
    return normal(rng, x, sd * rng.lognormal(-0.25, 0.5, (len(x), 1)) * np.ones_like(x))


def growing_bars(rng: np.random.Generator, x: Any, sd: float) -> dict[str, Any]:
    """Error bars that grow with the true value, and scatter about that."""
    return normal(rng, x, sd * (0.2 + 1.5 * stats.norm.cdf(x)) * rng.lognormal(0, 0.2, (len(x), 1)))


def two_instruments(rng: np.random.Generator, x: Any, sd: float) -> dict[str, Any]:
    """The precise one is seldom used on high values."""
    coarse = rng.random(x.shape) < 0.1 + 0.8 * stats.norm.cdf(x[:, :1])
    return normal(rng, x, sd * np.where(coarse, 1.35, 0.4))


def control(rng: np.random.Generator, x: Any, sd: float) -> dict[str, Any]:
    noise = lepski.NoiseSample(rng.gamma(4, sd / 2, (len(x) // 4, x.shape[1])))
    return {"data": x + rng.gamma(4, sd / 2, x.shape), "noise": noise}


def replicates(rng: np.random.Generator, x: Any, sd: float) -> dict[str, Any]:
    means, noise = lepski.replicates(x + rng.normal(0, sd * np.sqrt(2), (len(x), 2)))
    return {"data": means, "noise": noise}


def partial(rng: np.random.Generator, x: Any, sd: float) -> dict[str, Any]:
    noised = rng.random((len(x), 1)) < 0.5
    return {"data": rng.normal(x, sd * noised), "noise": lepski.Normal(sd=sd), "alpha": 0.5}


STUDIES: dict[str, Study] = {
    "none": lambda _, x, __: {"data": x},
    "weights": weighted,
    "normal": normal,
    "laplace": laplace,
    "error bars": error_bars,
    "growing bars": growing_bars,
    "two instruments": two_instruments,
    "control": control,
    "replicates": replicates,
    "partial": partial,
}


def cases() -> Iterator[tuple[int, str, float, int]]:
    """Axes, the kind of noise, its standard deviation, and rows."""
    for study in STUDIES:
        for sd in {"none": [0], "weights": [0], "partial": [1]}.get(study, [0.5, 1, 2]):
            yield from ((1, study, sd, n) for n in (300, 10_000))
    for dimension, n in (2, 2000), (3, 5000):
        yield dimension, "none", 0, n
        yield from ((dimension, "normal", sd, n) for sd in (0.5, 2))
        yield dimension, "laplace", 1, n
    yield 2, "error bars", 0.5, 2000
    yield 2, "growing bars", 0.5, 2000


def covered(interval: Any, truth: Any) -> Any:
    return (interval.lower <= truth) & (truth <= interval.upper)


def trial(law: Law, f: lepski.Density) -> list[Any]:
    """Whether each density, probability and quantile was covered; two widths; a false alarm."""
    x = law.probes(f.dimension)
    truth = law.pdf(x).prod(axis=1)
    band, shares = f.pdf_interval(x, LEVEL), f.probability_interval(upper=x, level=LEVEL)
    return [
        covered(band, truth),
        covered(shares, law.cdf(x).prod(axis=1)),
        covered(f.marginal(0).quantile_interval(SHARES, LEVEL), law.quantiles),
        np.ptp(band, axis=0).sum() / (2 * truth.sum()),
        np.ptp(shares, axis=0).mean() / 2,
        not f.check_noise().consistent,
    ]


def cell(dimension: int, study: str, sd: float, n: int, runs: int) -> list[Any]:
    """The mean of each result of `trial` for each law, as a percentage."""
    rates = []
    for index, law in enumerate(LAWS.values()):
        rng = np.random.default_rng([dimension, n, index, len(study), int(10 * sd)])
        bounds = None if law.lower is None else [(law.lower, None)] * dimension
        samples = (STUDIES[study](rng, law.draw(rng, n, dimension), sd) for _ in range(runs))
        trials = [trial(law, fit(**sample, bounds=bounds)) for sample in samples]
        rates.append([np.mean(column, axis=0) for column in zip(*trials, strict=True)])
    return [100 * np.array(column) for column in zip(*rates, strict=True)]


def summary(cells: list[list[Any]]) -> str:
    """The lowest mean coverage of a cell, with that of the worst point; mean widths and alarms."""
    columns = [np.array(column) for column in zip(*cells, strict=True)]
    texts = [f"{rate.mean(axis=(1, 2)).min():.0f} ({rate.min():.0f})" for rate in columns[:3]]
    texts += [f"{columns[3].mean():.0f}", *(f"{rate.mean():.1f}" for rate in columns[4:])]
    return " | ".join(texts)


def coverage_tables(runs: int, match: str) -> None:
    print("| axes | noise | sd | rows | density | probability | quantile | half-widths | alarms |")
    groups: dict[tuple[int, float, int], list[list[Any]]] = {}
    for dimension, study, sd, n in cases():
        if match in f"{dimension} {study} {sd} {n}":
            found = cell(dimension, study, sd, n, runs // dimension**2)
            groups.setdefault((dimension, sd, n), []).append(found)
            print(f"| {dimension} | {study} | {sd} | {n:,} | {summary([found])} |", flush=True)
    print("| axes | sd | rows | cells | density | probability | quantile | half-widths | alarms |")
    for (dimension, sd, n), cells in sorted(groups.items()):
        print(f"| {dimension} | {sd} | {n:,} | {len(cells)} | {summary(cells)} |")


def bootstrap_rows(runs: int) -> None:
    """The mean, the deviation and the upper 15% point of the skewed law, from 1,000 rows."""
    law, rng = LAWS["skewed"], np.random.default_rng(0)
    mean = law.parts.mean() @ law.weights
    truth = np.array([mean, np.sqrt(law.parts.moment(2) @ law.weights - mean**2), law.quantiles[5]])
    for study in ("none", "weights", "normal", "error bars", "control", "replicates"):
        fits = (fit(**STUDIES[study](rng, law.draw(rng, 1000, 1), 0.5)) for _ in range(runs))
        found = (
            f.bootstrap(
                lambda f: [f.mean(), f.std(), f.ppf(SHARES[5])], resamples=20, random_state=rng
            )
            for f in fits
        )
        rates = np.mean([covered(interval, truth) for interval in found], axis=0)
        print(f"| {study} | {' | '.join(f'{100 * rate:.0f}' for rate in rates)} |", flush=True)


def atom_rows(runs: int) -> None:
    """An atom at zero with 60% of the mass, under N(0, 1) noise."""
    rest = {
        "N(0, 3²)": stats.norm(0, 3),
        "N(0, 1)": stats.norm(),
        "Laplace(1.5)": stats.laplace(0, 1.5),
        "N(3, 1)": stats.norm(3),
    }
    rng = np.random.default_rng(0)
    for label, law in rest.items():
        texts = []
        for n in (500, 10_000):
            rows = rng.normal(law.rvs((runs, n), rng) * (rng.random((runs, n)) > 0.6))
            found = [fit(z, lepski.Normal(sd=1), atoms=[0]).atom_interval(0, LEVEL) for z in rows]
            rate = np.mean([covered(interval, 0.6) for interval in found])
            texts.append(f"{100 * rate:.0f} | {np.ptp(found, axis=1).mean():.2f}")
        print(f"| {label} | {' | '.join(texts)} |", flush=True)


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
    parser.add_argument("--runs", type=int, default=36, help="for each law; fewer past one axis")
    parser.add_argument("--match", default="", help="only cases such as '2 laplace' or 'wrong'")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    coverage_tables(arguments.runs, arguments.match)
    if arguments.match in "bootstrap":
        print("| bootstrap, noise | mean | deviation | quantile |")
        bootstrap_rows(2 * arguments.runs)
    if arguments.match in "atoms":
        print("| beside the atom | coverage, 500 rows | width | coverage, 10,000 rows | width |")
        atom_rows(arguments.runs)
    if arguments.match in "wrong":
        print("| noise claimed | rejected at 1,000 rows | at 10,000 |")
        wrong_noise_rows(arguments.runs // 4)


if __name__ == "__main__":
    main()
