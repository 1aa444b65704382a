"""Check the default fit in the ways that squared error misses.

    python benchmarks/accuracy/checks.py [blow_ups] [one_mode] [held_out] [redrawn]

`held_out` reads the CSV files in the folder that LEPSKI_DATA names.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from cases import LINE
from family import random_cases
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity

import lepski

SD = 0.45
NOISES = {
    "none": (None, 1.0),
    "normal": (stats.norm(0, SD), 1.0),
    "Laplace": (stats.laplace(0, SD / 2**0.5), 1.0),
    "gamma": (stats.gamma(2, 0, SD / 2**0.5), 1.0),
    "uniform": (stats.uniform(-SD * 3**0.5, SD * 12**0.5), 1.0),
    "Cauchy": (stats.cauchy(0, 0.2), 1.0),
    "normal, half the rows": (stats.norm(0, 1), 0.5),
}
COLUMNS = {
    "cps1988_wages": [["wage"], ["wage", "experience"], ["wage", "education", "experience"]],
    "danish_fire": [["dat"]],
    "fiji_quakes": [["depth"], ["lat", "long"], ["lat", "long", "depth"]],
    "flowcal_ecoli_gfp": [["FL1"], ["FSC", "SSC"], ["FSC", "SSC", "FL1"]],
    "fp6dfgs_3d": [["logsigma"], ["logIe_J", "logsigma", "logRe_J"]],
    "framingham_sbp": [["SBP21"], ["SBP11", "SBP21"]],
    "gama_mass_size": [["logmstar"], ["logmstar", "logrekpc"]],
    "hidalgo_stamps": [["thickness_mm"]],
    "nhanes_bp": [["BPSys1"], ["BPSys1", "BPDia1"]],
    "old_faithful": [["eruptions"], ["eruptions", "waiting"]],
    "selfreport_height_weight": [["wr"], ["hr", "wr"]],
}


def blow_ups(fits=3000, n=1000):
    """The largest integrated squared error over the median, for each noise and three laws."""
    grid = np.linspace(-5, 5, 512)
    for name, (noise, alpha) in NOISES.items():
        worst = {}
        for law in ("gaussian", "bimodal", "gamma5"):
            rng, truth, errors = np.random.default_rng(0), LINE[law].pdf(grid), []
            for _ in range(fits):
                rows = LINE[law].rvs(size=n, random_state=rng)
                if noise:
                    rows += noise.rvs(n, random_state=rng) * (rng.random(n) < alpha)
                fit = lepski.fit(rows, noise, alpha=alpha) if noise else lepski.fit(rows)
                errors.append(np.sum((fit.pdf(grid) - truth) ** 2))
            ratios = np.array(errors) / np.median(errors)
            worst[law] = f"{ratios.max():.1f} ({np.sum(ratios >= 20)} past 20)"
        print(name, worst, flush=True)


def one_mode(fits=400):
    """The share of normal samples whose fit has one mode."""
    rng = np.random.default_rng(0)
    for n in (50, 200, 1000, 10_000, 100_000):
        single = [len(lepski.fit(rng.normal(size=n)).modes()) == 1 for _ in range(fits)]
        print(f"n = {n}: {np.mean(single):.1%}", flush=True)


def jittered(values, rng):
    """Each value moved uniformly within the column's usual gap between distinct values."""
    gaps = [np.median(np.diff(np.unique(column))) for column in values.T]
    return values + gaps * rng.uniform(-0.5, 0.5, values.shape)


def held_out(most_rows=4000):
    """Mean held-out log-likelihood over that of SciPy and of cross-validated scikit-learn."""
    for name, choices in COLUMNS.items():
        table = pd.read_csv(Path(os.environ["LEPSKI_DATA"]) / f"{name}.csv")
        for columns in choices:
            rng = np.random.default_rng(0)
            rows = jittered(table[columns].dropna().to_numpy(float), rng)
            rows = rng.permutation(rows)[:most_rows]
            rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
            gains = []
            for _ in range(max(2, 4000 // len(rows))):
                train, test = np.array_split(rng.permutation(rows), 2)
                bandwidths = {"bandwidth": np.geomspace(0.02, 1, 10)}
                searched = GridSearchCV(KernelDensity(), bandwidths, cv=3).fit(train)
                peers = stats.gaussian_kde(train.T).logpdf(test.T), searched.score_samples(test)
                gains.append(lepski.fit(train).logpdf(test).mean() - np.mean(peers, axis=1))
            print(name, *columns, np.mean(gains, axis=0).round(3), flush=True)


def redrawn(count=60):
    """The global rule's error over the default's, on the calibration's family with another seed."""
    for job in ("kde1", "slope1", "deconv1", "partial1", "kde2", "deconv2", "kde3"):
        ratios = []
        for case in random_cases(job, count, seed=2):
            law = lepski.Laplace if case.noise == "laplace" else lepski.Normal
            noise = {} if case.noise == "none" else {"noise": law(sd=case.sd), "alpha": case.alpha}
            errors = []
            for rule in ("global", "auto"):
                fits = [lepski.fit(rows, rule=rule, **noise) for rows in case.samples()]
                slopes = (fit.derivative(case.mesh(), 1) for fit in fits)
                errors.append(
                    case.mise(slopes if case.slope else [f.pdf_grid(*case.axes()) for f in fits])
                )
            ratios.append(errors[0] / errors[1])
        capped = np.exp(np.mean(np.log(np.clip(ratios, 1 / 5, 5))))
        print(f"{job}: {capped:.2f}x, worst {min(ratios):.2f}x", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", lepski.LepskiWarning)
    for check in (blow_ups, one_mode, held_out, redrawn):
        if check.__name__ in (sys.argv[1:] or [check.__name__]):
            check()
