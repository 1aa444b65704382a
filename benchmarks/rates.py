"""Measure the named rules' rates of convergence on densities of known smoothness.

    python benchmarks/rates.py [--plot docs/images/rates.png] [--largest 7]

Prints the figures of docs/rates.md. Every fit uses the default kernel and candidates.

The density is Laplace's, with smoothness 3/2 in L_2; for the derivative, that of a sum of two such
variables, with 7/2; and in 2-D their product. The spikes are normal, with 2% or 10% of the mass in
a cusp 1 - |5x|^(1/4), whose smoothness in L_r is 1/4 + 1/r. A fixed bandwidth is held to that in
L_p, while the pointwise theorem may use that in L_1.

A slope is that of a least-squares line through the mean log error. Its standard error leaves out
the line's curvature, so even the best fixed bandwidth misses the exponent by up to 0.023. On the
tall spike at p = 6 little can be gained: over half of that bandwidth's loss lies within 0.01 of the
tip, to which it was tuned in hindsight.
"""

from __future__ import annotations

import argparse
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from calibration.named_rules import Case, Floats
from scipy import stats

import lepski
from lepski import rates

Generator = np.random.Generator

REPEATS = {3: 40, 4: 20, 5: 10, 6: 5, 7: 3}  # By the power of ten in n.
RULES = ["global", "pointwise", "plugin"]
BEST = "best fixed"
NOISE_SCALE = 0.5
SPIKE_WIDTH, SPIKE_POWER = 0.2, 0.25


def laplace(rng: Generator, size: int) -> Floats:
    """Its transform falls as |t|^-2, so its smoothness in L_2 is 3/2."""
    return rng.standard_exponential(size) - rng.standard_exponential(size)


def two_laplaces(rng: Generator, size: int) -> Floats:
    """Smoothness 7/2. The density is (1 + |x|) exp(-|x|) / 4."""
    return laplace(rng, size) + laplace(rng, size)


def stretched(end: float, finest: float, count: int) -> Floats:
    """A grid on [-end, end] that is finest at 0, where every density here is roughest."""
    return finest * np.sinh(np.linspace(-1, 1, count) * math.asinh(end / finest))


@dataclass
class Setting:
    """A problem, and the rates that the theorems give for it."""

    name: str
    draw: Callable[[Generator, int], Floats]
    axes: list[Floats]
    truth: Floats
    theorem: dict[str, rates.Rate]
    options: dict[str, Any] = field(default_factory=dict)
    order: list[int] = field(default_factory=list)
    p: float = 2

    def errors(self, rng: Generator, size: int) -> dict[str, float]:
        """The L_p error of each rule, and of the best fixed bandwidth, on one sample."""
        summary = lepski.Summary()
        summary.add(self.draw(rng, size))
        cells = math.prod(np.ix_(*map(np.gradient, self.axes)))
        case = Case(summary, self.options, self.axes, self.truth, self.order, self.p, cells)
        fits = {rule: lepski.fit(summary, rule=rule, p=self.p, **self.options) for rule in RULES}
        squared = {rule: case.error(fit, {}) for rule, fit in fits.items()}
        return {rule: math.sqrt(e) for rule, e in (squared | {BEST: case.least_error()}).items()}


def spiky(name: str, share: float, p: float) -> Setting:
    """A normal law and a cusp 1 - |x|^(1/4), whose smoothness in L_r is 1/4 + 1/r."""

    def draw(rng: Generator, size: int) -> Floats:
        count = rng.binomial(size, share)
        cusp = rng.uniform(-1, 1, count) * rng.random(count) ** (1 / (1 + SPIKE_POWER))
        return np.concatenate([SPIKE_WIDTH * cusp, rng.standard_normal(size - count)])

    x = stretched(6, 1e-4, 20_001)
    cusp = np.maximum(1 - np.abs(x / SPIKE_WIDTH) ** SPIKE_POWER, 0) * (1 + 1 / SPIKE_POWER) / 2
    truth = share * cusp / SPIKE_WIDTH + (1 - share) * stats.norm.pdf(x)
    theorem = dict.fromkeys(RULES, rates.global_rule(SPIKE_POWER + 1 / p, p=p))
    theorem["pointwise"] = rates.pointwise_rule(SPIKE_POWER + 1, r=1, p=p, isotropic=True)
    return Setting(f"{name}, p = {p}", draw, [x], truth, theorem, p=p)


def settings() -> list[Setting]:
    """The problems."""
    x, plane = stretched(16, 1, 3001), stretched(14, 0.7, 251)
    peak = np.exp(-np.abs(x)) / 2
    noise = lepski.Laplace(scale=NOISE_SCALE)

    def noisy(alpha: float) -> Setting:
        def draw(rng: Generator, size: int) -> Floats:
            rows, count = laplace(rng, size), rng.binomial(size, alpha)
            rows[:count] += NOISE_SCALE * laplace(rng, count)
            return rows

        theorem = dict.fromkeys(RULES, rates.plugin_rule(1.5, alpha=alpha, mu=2))
        theorem["pointwise"] = rates.pointwise_rule(1.5, mu=2 if alpha == 1 else 0)
        options = {"noise": noise, "alpha": alpha}
        return Setting(f"Laplace noise, α = {alpha}", draw, [x], peak, theorem, options)

    def both(rate: rates.Rate, pointwise: rates.Rate | None = None) -> dict[str, rates.Rate]:
        return dict.fromkeys(RULES, rate) | {"pointwise": pointwise or rate}

    falling = np.exp(-np.abs(plane))
    return [
        Setting(
            "No noise", laplace, [x], peak, both(rates.global_rule(1.5), rates.pointwise_rule(1.5))
        ),
        noisy(0.3),
        noisy(1),
        Setting(
            "First derivative",
            two_laplaces,
            [x],
            -x * peak / 2,
            both(rates.derivative(3.5, 1)),
            order=[1],
        ),
        Setting(
            "Anisotropic, 2-D",
            lambda rng, size: np.column_stack([laplace(rng, size), two_laplaces(rng, size)]),
            [plane, plane],
            np.outer(falling / 2, (1 + np.abs(plane)) * falling / 4),
            both(rates.global_rule([1.5, 3.5]), rates.pointwise_rule([1.5, 3.5])),
        ),
        spiky("Low spike", 0.02, 4),
        spiky("Tall spike", 0.1, 4),
        spiky("Tall spike", 0.1, 6),
    ]


def slope(errors: dict[int, Floats]) -> tuple[float, float]:
    """The exponent of 1/n in a least-squares line through the log errors, with its standard error.

    The error comes from the scatter between samples at each n.
    """
    sizes = np.log(list(errors))
    weights = (sizes - sizes.mean()) / np.sum((sizes - sizes.mean()) ** 2)
    means = [np.log(values).mean() for values in errors.values()]
    variances = [np.log(values).var(ddof=1) / len(values) for values in errors.values()]
    return -float(weights @ means), math.sqrt(weights**2 @ variances)


Results = dict[str, dict[int, Floats]]  # By rule, and then by n.


def measure(setting: Setting, largest: int) -> Results:
    """Every rule's errors at each n."""
    rng = np.random.default_rng(0)
    results: Results = {rule: {} for rule in [*RULES, BEST]}
    for power in range(3, largest + 1):
        runs = [setting.errors(rng, 10**power) for _ in range(REPEATS[power])]
        for rule, by_size in results.items():
            by_size[10**power] = np.array([run[rule] for run in runs])
    return results


def print_tables(study: list[tuple[Setting, Results]]) -> None:
    """The slopes, and the median errors over that of the best fixed bandwidth."""
    print("| setting | theorem | " + " | ".join([BEST, *RULES]) + " |\n" + "| --- " * 6 + "|")
    for setting, results in study:
        exponents = dict.fromkeys(f"{float(setting.theorem[rule].exponent):.3f}" for rule in RULES)
        slopes = ["{:.3f} ± {:.3f}".format(*slope(results[rule])) for rule in [BEST, *RULES]]
        print(f"| {setting.name} | {', pointwise '.join(exponents)} | {' | '.join(slopes)} |")
    print("\n| setting | " + " | ".join(RULES) + " |\n" + "| --- " * 4 + "|")
    for setting, results in study:
        entries = []
        for rule in RULES:
            ratios = [results[rule][size] / best for size, best in results[BEST].items()]
            entries.append(f"{np.median(np.concatenate(ratios)):.2f} ({np.median(ratios[-1]):.2f})")
        print(f"| {setting.name} | {' | '.join(entries)} |")


def plot(study: list[tuple[Setting, Results]], path: str) -> None:
    """Error against n, with the theorem's slope through the best fixed bandwidth's last point."""
    figure, panels = plt.subplots(2, 4, figsize=(13, 6.4), sharex=True, layout="constrained")
    for panel, (setting, results) in zip(panels.flat, study, strict=True):
        sizes = np.array(list(results[BEST]), dtype=float)
        for rule, by_size in results.items():
            style = (
                {"color": "black", "linewidth": 1}
                if rule == BEST
                else {"marker": "o", "markersize": 4}
            )
            panel.loglog(sizes, [stats.gmean(e) for e in by_size.values()], label=rule, **style)
        last = stats.gmean(results[BEST][int(sizes[-1])])
        line = last * (sizes[-1] / sizes) ** float(setting.theorem["global"].exponent)
        panel.loglog(sizes, line, ":", color="grey", label="theorem's slope")
        panel.set_title(setting.name)
    panels[0, 0].legend(frameon=False)
    figure.supxlabel("rows")
    figure.supylabel("$L_p$ error")
    figure.savefig(path, dpi=90)


def main() -> None:
    """Run the study."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--plot", help="where to save the picture")
    parser.add_argument(
        "--largest", type=int, choices=range(4, 8), default=7, help="log10 of the largest n"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    study = [(setting, measure(setting, arguments.largest)) for setting in settings()]
    print_tables(study)
    if arguments.plot:
        plot(study, arguments.plot)


if __name__ == "__main__":
    main()
