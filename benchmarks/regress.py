"""`regress` against the deconvolution Nadaraya-Watson estimator, and its speed.

    python benchmarks/regress.py [accuracy | random | plane | speed] [--runs 20]

prints the tables of docs/regress.md. The peer gets the bandwidth that was best for each sample.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from scipy import special, stats
from timing import best_times, duration, print_header, print_row

import lepski

NOISE_SD, OUTCOME_SD = 0.5, 0.3

# The logistic curve gets a yes/no outcome.
CURVES = {
    "straight": lambda x: 1 + 0.8 * x,
    "wavy": lambda x: np.sin(2 * x),
    "peaked": lambda x: 2 * np.exp(-2 * x**2),
    "hinged": lambda x: 1.5 * np.maximum(x, 0),
    "logistic": lambda x: special.expit(2 * x - 0.5),
}
SURFACES = {
    "plane": lambda x: x[..., 0] - 0.5 * x[..., 1],
    "additive": lambda x: np.sin(1.5 * x[..., 0]) + 0.3 * x[..., 1] ** 2,
    "hill": lambda x: 2 * np.exp(-0.5 * (x**2).sum(axis=-1)),
    "logistic": lambda x: special.expit(1.5 * x[..., 0] + x[..., 1] - 0.5 * x.prod(axis=-1)),
}

# Each has about the mean 0 and the variance 1.
COVARIATES = (
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: (rng.gamma(4, size=n) - 4) / 2,
    lambda rng, n: rng.choice([-0.8, 0.8], n) + rng.normal(0, 0.6, n),
    lambda rng, n: rng.uniform(-1.73, 1.73, n),
)
RESIDUALS = (
    lambda rng, x: rng.normal(size=len(x)),
    lambda rng, x: rng.exponential(size=len(x)) - 1,
    lambda rng, x: rng.normal(size=len(x)) * np.exp(0.4 * x),
)


def random_curve(kind, rng):
    """One of the five kinds, at a random place, width and height."""
    place, width, height = rng.uniform(-0.7, 0.7), rng.uniform(0.7, 1.6), rng.uniform(0.6, 1.5)
    height = 1 if kind == "logistic" else height * rng.choice([-1, 1])
    return lambda x: height * CURVES[kind]((x - place) / width)


def nadaraya_watson(z, y, points, transform):
    """Fan and Truong's (1993) estimates, with the kernel (1 - t^2)^3, at each of 40 bandwidths."""
    t = (np.arange(250) + 0.5) / 250 * 16
    waves = np.exp(1j * np.outer(t, z))
    kernels = np.maximum(1 - np.outer(np.geomspace(1 / 16, 1, 40), t) ** 2, 0) ** 3 / transform(t)
    back = np.exp(-1j * np.outer(t, points))
    return ((kernels * (waves @ y)) @ back).real / ((kernels * waves.sum(axis=1)) @ back).real


def scores(rng, x, y, curve, laplace, sd):
    """Squared errors, and the band's cover, over the middle 95% of the true covariate."""
    if laplace:
        z, noise = x + rng.laplace(0, sd / 2**0.5, len(x)), lepski.Laplace(sd=sd)
    else:
        z, noise = x + rng.normal(0, sd, len(x)), lepski.Normal(sd=sd)
    points = np.quantile(x, np.linspace(0.025, 0.975, 96))
    truth, found = curve(points), lepski.regress(z, y, noise)
    peers = nadaraya_watson(
        z,
        y,
        points,
        lambda t: 1 / (1 + (sd * t) ** 2 / 2) if laplace else np.exp(-((sd * t) ** 2) / 2),
    )
    lower, upper = found.confidence_interval(points)
    peer = np.min(np.mean((peers - truth) ** 2, axis=1))
    own = np.mean((found.predict(points) - truth) ** 2)
    return peer, own, np.mean((lower <= truth) & (truth <= upper)), np.mean(upper - lower)


def fixed_case(kind, rng):
    x = rng.normal(size=2000)
    mean = CURVES[kind](x)
    y = rng.random(2000) < mean if kind == "logistic" else rng.normal(mean, OUTCOME_SD)
    return scores(rng, x, y, CURVES[kind], False, NOISE_SD)


def random_case(kind, rng):
    rows = int(np.exp(rng.uniform(np.log(500), np.log(8000))))
    x, curve = COVARIATES[rng.integers(4)](rng, rows), random_curve(kind, rng)
    residuals = rng.uniform(0.15, 0.6) * RESIDUALS[rng.integers(3)](rng, x)
    y = rng.random(rows) < curve(x) if kind == "logistic" else curve(x) + residuals
    return scores(rng, x, y, curve, rng.random() < 0.5, rng.uniform(0.3, 0.7))


def compare(title, case, runs, seed):
    print_header(
        title, "curve", "Nadaraya-Watson", "lepski", "ratio", "cover of the 95% band", "its width"
    )
    ratios = []
    for k, kind in enumerate(CURVES):
        found = [case(kind, np.random.default_rng([seed, k, run])) for run in range(runs)]
        peer, own, cover, width = np.mean(found, axis=0)
        ratios.append(peer / own)
        print_row(
            kind, f"{peer:.4f}", f"{own:.4f}", f"{peer / own:.1f}", f"{cover:.0%}", f"{width:.2f}"
        )
    print_row("geometric mean", "", "", f"{stats.gmean(ratios):.1f}", "", "")


def plane(runs, seed):
    print_header(
        "Two covariates with the correlation 0.5, 2000 rows",
        *("surface", "ignoring the noise", "lepski", "cover of the 95% band"),
    )
    for kind, surface in SURFACES.items():
        found = []
        for run in range(runs):
            rng = np.random.default_rng([seed, run])
            x = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 2000)
            z, truth = x + rng.normal(0, NOISE_SD, x.shape), surface(x)
            y = rng.random(2000) < truth if kind == "logistic" else rng.normal(truth, OUTCOME_SD)
            curves = lepski.regress(z, y), lepski.regress(z, y, lepski.Normal(sd=NOISE_SD))
            lower, upper = curves[1].confidence_interval(x)
            errors = [np.mean((curve.predict(x) - truth) ** 2) for curve in curves]
            found.append([*errors, np.mean((lower <= truth) & (truth <= upper))])
        naive, own, cover = np.mean(found, axis=0)
        print_row(kind, f"{naive:.4f}", f"{own:.4f}", f"{cover:.0%}")


def speed():
    print_header("CPU time on one thread", "rows", "covariates", "continuous", "yes or no")
    for rows, dimension in (200, 1), (2000, 1), (1_000_000, 1), (2000, 2), (1_000_000, 2):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(rows, dimension))
        z, y = x + rng.normal(0, NOISE_SD, x.shape), rng.normal(np.sin(x).sum(axis=1), OUTCOME_SD)
        run = partial(lepski.regress, z, noise=lepski.Normal(sd=NOISE_SD), threads=1)
        times = best_times({0: partial(run, y), 1: partial(run, y > 0.5)}, 0.2, time.process_time)
        print_row(f"{rows:,}", dimension, *map(duration, times.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=["accuracy", "random", "plane", "speed"])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    tables = {
        "accuracy": partial(compare, "Five curves", fixed_case, given.runs, given.seed),
        "random": partial(compare, "Random settings", random_case, given.runs, given.seed),
        "plane": partial(plane, max(given.runs // 4, 1), given.seed),
        "speed": speed,
    }
    for name in [given.table] if given.table else tables:
        tables[name]()
