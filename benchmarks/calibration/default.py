"""Calibrate the default estimator's constants on the random family of laws.

    python benchmarks/calibration/default.py JOB[,JOB...] COUNT [CONSTANT[=VALUE[,VALUE...]] ...]

A constant given one value is fixed at it. The others are searched in turn, over the listed values
or a step to either side. A case's loss is log(r + 0.1), and log r more if r > 1, where r is the
mean integrated squared error over that of rule="global". So gains past tenfold count for little,
and losing to the plain rule counts double.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np

import lepski
from lepski import _core

sys.path.insert(0, str(Path(__file__).parents[1] / "accuracy"))
from family import random_cases


class Trial:
    """One case, with its samples summarised once."""

    def __init__(self, case):
        self.case, self.truth, self.axes = case, case.truth(), case.axes()
        law = lepski.Laplace if case.noise == "laplace" else lepski.Normal
        noise = {} if case.noise == "none" else {"noise": law(sd=case.sd), "alpha": case.alpha}
        self.fits = [lepski.fit(sample, **noise)._core for sample in case.samples()]
        plain = (lepski.fit(sample, rule="global", **noise) for sample in case.samples())
        curves = (
            f.derivative(case.mesh(), 1) if case.slope else f.pdf_grid(*self.axes) for f in plain
        )
        self.reference = np.mean([np.sum((curve.ravel() - self.truth) ** 2) for curve in curves])

    def errors(self, constants):
        order = [1] if self.case.slope else []
        fits = (_core.refit(fit, constants, order) for fit in self.fits)
        return [np.sum((fit.pdf_grid(self.axes) - self.truth) ** 2) for fit in fits]


def losses(trials, constants):
    ratios = np.array([np.mean(trial.errors(constants)) / trial.reference for trial in trials])
    return np.log(ratios + 0.1) + np.maximum(np.log(ratios), 0)


def search(trials, constants, searched):
    jobs = np.array([trial.case.job for trial in trials])
    started = time.process_time()
    best = losses(trials, constants)
    print(f"{best.mean():.4f} at the start, in {time.process_time() - started:.1f} s", flush=True)
    for name, values in searched:
        here = constants[name]
        for value in values or (here / 1.5, here * 1.5):
            errors = losses(trials, {**constants, name: value})
            change = errors - best
            error = change.std() / np.sqrt(len(change))
            by_job = " ".join(f"{job} {change[jobs == job].mean():+.3f}" for job in np.unique(jobs))
            kept = change.mean() < -error
            print(
                f"{name} {value:.3g}: {change.mean():+.4f} ±{error:.4f}  {by_job}{' *' * int(kept)}"
            )
            if kept:
                best, constants[name] = errors, value
    print(f"{best.mean():.4f}", *(f"{name}={constants[name]:.3g}" for name, _ in searched))


def main(jobs, count, *settings):
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    constants, searched = _core.default_constants(), []
    for setting in settings:
        name, _, listed = setting.partition("=")
        values = [float(value) for value in listed.split(",") if value]
        if len(values) == 1 and not listed.endswith(","):
            constants[name] = values[0]
        else:
            searched.append((name, values))
    cases = [case for job in jobs.split(",") for case in random_cases(job, int(count), seed=1)]
    search([Trial(case) for case in cases], constants, searched)


if __name__ == "__main__":
    main(*sys.argv[1:])
