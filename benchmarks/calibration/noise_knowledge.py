"""What it costs to know the noise only through data, and what error bars on each row gain.

Prints ratios of mean integrated squared errors over seeded samples. Run it after changing
cpp/src/noise_estimation/constants.hpp:

    python benchmarks/calibration/noise_knowledge.py [--runs 20] [--rule auto]
"""

import argparse
import warnings

import numpy as np
from scipy import stats

import lepski

# Each has a standard deviation near 0.5. The signal's is 1.2.
SYMMETRIC = {
    "normal": stats.norm(0, 0.5),
    "laplace": stats.laplace(0, 0.35),
    "uniform": stats.uniform(-0.85, 1.7),
    "t3": stats.t(3, 0, 0.3),
}
SKEWED = {"gamma": stats.gamma(2, 0, 0.35), "lognormal": stats.lognorm(0.6, 50, 0.6)}
CASES = [(1, 300), (1, 3000), (1, 30_000), (2, 3000), (3, 3000)]


class Signal:
    """Two normal clusters on the diagonal, and a grid on which to score a fit."""

    def __init__(self, dimension):
        self.dimension = dimension
        self.axis = np.linspace(-5, 5, [512, 96, 40][dimension - 1])
        mesh = np.stack(np.meshgrid(*[self.axis] * dimension, indexing="ij"))
        left, right = stats.norm(-1, 0.7).pdf(mesh), stats.norm(1, 0.5).pdf(mesh)
        self.truth = 0.5 * (left.prod(axis=0) + right.prod(axis=0))

    def draw(self, rng, rows):
        right = rng.random((rows, 1)) < 0.5
        unit = rng.normal(size=(rows, self.dimension))
        return np.where(right, 1 + 0.5 * unit, 0.7 * unit - 1)

    def error(self, data, noise, rule):
        fit = lepski.fit(data, noise, rule=rule, threads=1)
        return np.mean((fit.pdf_grid(*[self.axis] * self.dimension) - self.truth) ** 2)


def control(signal, law, rng, rows):
    data, draws = law.rvs((2, rows, signal.dimension), random_state=rng)
    return signal.draw(rng, rows) + data, lepski.NoiseSample(draws), law


def replicates(signal, law, rng, rows):
    errors = np.sqrt(2) * law.rvs((rows, 2, signal.dimension), random_state=rng)
    means, noise = lepski.replicates(signal.draw(rng, rows)[:, None] + errors)
    half = law.dist(*law.args[:-2], law.args[-2] / np.sqrt(2), law.args[-1] / np.sqrt(2))
    return means, noise, lepski.Normal(sd=0) + half + half


def error_bars(signal, spread, rng, rows):
    sd = 0.4 * np.exp(spread * rng.normal(size=(rows, signal.dimension)) - spread**2 / 2)
    data = signal.draw(rng, rows) + sd * rng.normal(size=sd.shape)
    return data, lepski.Normal(sd=sd), lepski.Normal(sd=np.sqrt(np.mean(sd**2, axis=0)))


def report(title, simulate, settings, runs, rule):
    print(f"\n{title:<40}" + "".join(f"{f'{d}-D {rows}':>11}" for d, rows in CASES))
    for name, setting in settings.items():
        print(f"  {name:<38}", end="")
        for dimension, rows in CASES:
            signal, errors = Signal(dimension), []
            for seed in range(max(8, runs // dimension)):
                data, *noises = simulate(signal, setting, np.random.default_rng(seed), rows)
                errors.append([signal.error(data, noise, rule) for noise in noises])
            print(f"{np.divide(*np.mean(errors, axis=0)):11.2f}", end="", flush=True)
        print()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--rule", default="auto")
    how = vars(parser.parse_args())
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    report("control sample / true law", control, SYMMETRIC | SKEWED, **how)
    report("two readings / true law", replicates, SYMMETRIC, **how)
    spreads = {f"sd of log error bar {spread}": spread for spread in (0.3, 0.8)}
    report("error bar for each row / pooled", error_bars, spreads, **how)


if __name__ == "__main__":
    main()
