"""Calibrate the majorants of the named rules (cpp/src/estimators/rules/constants.hpp).

    python benchmarks/calibration/named_rules.py global --vary deviation=0.5,1,1.5
    python benchmarks/calibration/named_rules.py pointwise --p 4 --vary local_growth=0.1,0.3
    python benchmarks/calibration/named_rules.py blowups

Each setting is scored on random mixtures by its squared L_p error over that of the best fixed
bandwidth in hindsight. `blowups` refits a few laws under normal noise thousands of times.
"""

from __future__ import annotations

import argparse
import itertools
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import lepski
from lepski import _core

Floats = NDArray[np.float64]
Setting = dict[str, float]

SHAPES = [stats.norm(), stats.norm(), stats.gamma(4, -2, 0.5), stats.t(5), stats.laplace(0, 0.7)]
NOISES = ["none", "none", "laplace", "normal", "partial"]
GRID_POINTS = {1: 1024, 2: 128, 3: 40}


class Mixture:
    """One to four components, each a product of skewed, heavy-tailed, peaked or normal laws."""

    def __init__(self, rng: np.random.Generator, dimension: int) -> None:
        count = rng.integers(1, 5)
        self.shares = rng.dirichlet(np.full(count, 2.0))
        self.centres = rng.uniform(-2, 2, size=(count, dimension))
        narrowest = {1: 0.08, 2: 0.25, 3: 0.5}[dimension]
        self.widths = np.exp(rng.uniform(math.log(narrowest), 0, size=(count, dimension)))
        self.shapes = rng.integers(len(SHAPES), size=(count, dimension))
        low, high = (self.centres - 5 * self.widths).min(0), (self.centres + 5 * self.widths).max(0)
        self.axes = list(np.linspace(low, high, GRID_POINTS[dimension]).T)

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """Rows from the mixture."""
        parts = [
            np.column_stack([SHAPES[s].rvs(rows, random_state=rng) for s in shapes]) * width
            + centre
            for rows, shapes, width, centre in zip(
                rng.multinomial(size, self.shares),
                self.shapes,
                self.widths,
                self.centres,
                strict=True,
            )
        ]
        return np.concatenate(parts)

    def on_grid(self) -> Floats:
        """The density on the product of `axes`."""
        total = np.zeros([len(axis) for axis in self.axes])
        for k, share in enumerate(self.shares):
            factors = [
                SHAPES[self.shapes[k, j]].pdf((axis - self.centres[k, j]) / self.widths[k, j])
                for j, axis in enumerate(self.axes)
            ]
            total += share * math.prod(np.ix_(*factors)) / self.widths[k].prod()
        return total


@dataclass
class Case:
    """A sample, the noise that it carries, and the truth."""

    rows: Floats | lepski.Summary
    options: dict[str, Any]
    axes: list[Floats]
    truth: Floats
    order: list[int]
    p: float
    cells: Floats | float = 1.0

    def error(self, fit: lepski.Density, setting: Setting) -> float:
        """The squared L_p error of `fit`'s rule under other constants."""
        values = lepski.Density(_core.refit(fit._core, self.order, setting)).pdf_grid(*self.axes)
        return float(np.sum(self.cells * np.abs(values - self.truth) ** self.p) ** (2 / self.p))

    def least_error(self) -> float:
        """The error of the best fixed bandwidth, by a scan and two finer ones along each axis."""

        def error_at(bandwidth: Floats) -> float:
            try:
                return self.error(lepski.fit(self.rows, bandwidth=bandwidth, **self.options), {})
            except ValueError:  # The noise outruns so narrow a kernel.
                return math.inf

        start = lepski.fit(self.rows, rule="global", p=self.p, **self.options)
        best = lepski.Density(_core.refit(start._core, self.order, {})).bandwidth
        scans = [(1.2, 12 if len(best) == 1 else 4), (1.1, 1), (1.05, 1)]
        for (ratio, steps), axis in itertools.product(scans, np.eye(len(best))):
            trials = best * ratio ** np.outer(np.arange(-steps, steps + 1), axis)
            errors = [error_at(trial) for trial in trials]
            best = trials[np.argmin(errors)]
        return min(errors)


def add_noise(rng: np.random.Generator, rows: Floats, kind: str, sd: float) -> dict[str, Any]:
    """Add noise to `rows` in place, and return the options that describe it."""
    if kind == "none":
        return {}
    if kind == "normal":
        rows += rng.normal(0, sd, rows.shape)
        return {"noise": lepski.Normal(sd=sd)}
    alpha = 1.0 if kind == "laplace" else rng.uniform(0.2, 0.9)
    noisy = rng.random((len(rows), 1)) < alpha
    rows += noisy * rng.laplace(0, sd / math.sqrt(2), rows.shape)
    return {"noise": lepski.Laplace(sd=sd), "alpha": alpha}


def cases(arguments: argparse.Namespace) -> Iterator[Case]:
    """Random laws, with 50 to 300,000 rows and noise of 0.1 to 0.7 of the narrowest spread."""
    rng = np.random.default_rng(arguments.seed)
    for index in range(arguments.cases):
        law = Mixture(rng, arguments.dimension)
        rows = law.draw(rng, int(math.exp(rng.uniform(math.log(50), math.log(300_000)))))
        sd = rng.uniform(0.1, 0.7) * rows.std(0).min()
        options = add_noise(rng, rows, NOISES[index % len(NOISES)], sd) | {"threads": 1}
        truth, order = law.on_grid(), [0] * arguments.dimension
        if arguments.slope:
            truth, order[0] = np.gradient(truth, law.axes[0], axis=0), 1
        yield Case(rows, options, law.axes, truth, order, arguments.p)


def compare(arguments: argparse.Namespace, settings: list[Setting]) -> None:
    """Print each setting's errors over the best in hindsight."""
    ratios = []
    for case in cases(arguments):
        options = {"rule": arguments.study, "p": case.p, "family": arguments.family} | case.options
        fit, least = lepski.fit(case.rows, **options), case.least_error()
        ratios.append([case.error(fit, setting) / least for setting in settings])
    print("geometric mean  median     90%     99%   worst")
    for setting, column in zip(settings, np.transpose(ratios), strict=True):
        quantiles = "".join(f"{q:8.2f}" for q in np.quantile(column, [0.5, 0.9, 0.99, 1]))
        print(f"{stats.gmean(column):14.3f}{quantiles}  {setting or 'as shipped'}")


def count_blowups(arguments: argparse.Namespace, settings: list[Setting]) -> None:
    """Print, for fixed laws under normal noise, the worst error over the median."""
    rng = np.random.default_rng(arguments.seed)
    designs = list(itertools.product((100, 1000, 5000), (0.3, 0.7)))
    ratios = []
    for size, share in designs:
        law = Mixture(rng, arguments.dimension)
        truth, sd, errors = law.on_grid(), share * law.draw(rng, 10_000).std(0).min(), []
        for rows in rng.permutation(law.draw(rng, size * arguments.cases)).reshape(
            arguments.cases, size, -1
        ):
            options = add_noise(rng, rows, "normal", sd)
            case = Case(rows, options, law.axes, truth, [], arguments.p)
            fit = lepski.fit(rows, rule=arguments.rule, p=case.p, threads=1, **options)
            errors.append([case.error(fit, setting) for setting in settings])
        ratios.append(errors / np.median(errors, axis=0))
    for setting, column in zip(settings, np.concatenate(ratios).T, strict=True):
        print(
            f"{(column >= 20).sum()} of {len(column)} fits have 20 times the median error; "
            f"the worst has {column.max():.1f}  {setting or 'as shipped'}"
        )


def main() -> None:
    """Run the study that the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=["global", "pointwise", "plugin", "blowups"])
    parser.add_argument(
        "--vary", nargs="*", default=[], metavar="NAME=A,B", help="constants to try"
    )
    parser.add_argument(
        "--cases", type=int, default=500, help="for blowups, fits of each of 6 laws"
    )
    parser.add_argument("--dimension", type=int, choices=[1, 2, 3], default=1)
    parser.add_argument("--p", type=float, default=2)
    parser.add_argument("--family", choices=["join", "convolution"])
    parser.add_argument("--slope", action="store_true", help="estimate the first derivative")
    parser.add_argument("--rule", default="global", help="for blowups")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    varied = dict(item.split("=") for item in arguments.vary)
    grid = itertools.product(*(map(float, values.split(",")) for values in varied.values()))
    settings = [dict(zip(varied, values, strict=True)) for values in grid]
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    (count_blowups if arguments.study == "blowups" else compare)(arguments, settings)


if __name__ == "__main__":
    main()
