"""Scores the grid-free engine, to calibrate cpp/src/estimators/direct/constants.hpp.

Change one constant, rebuild and run this again. It prints:

named    each rule's L_p error over that of the best multiple of the global choice, in hindsight
default  held-out log-likelihood a row, less scipy.stats.gaussian_kde's and less that of
         scikit-learn's KernelDensity, cross-validated on standardised columns

Real data sets are read from the folder in LEPSKI_DATA, if it is set.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity

import lepski

Floats = NDArray[np.float64]

LAWS = ("tilted", "clusters", "curved", "heavy", "skewed", "uniform", "ring")
REAL = {
    "fiji_quakes.csv": ["lat", "long", "depth", "mag", "stations"],
    "framingham_sbp.csv": ["SBP11", "SBP12", "SBP21", "SBP22"],
    "nhanes_bp.csv": ["Age", "BPSys1", "BPSys2", "BPSys3", "BPDia1", "BPDia2", "BPDia3"],
    "selfreport_height_weight.csv": ["age", "hm", "wm", "hr", "wr"],
    "gama_mass_size.csv": ["logmstar", "logrekpc", "logmstar_err", "logrekpc_err"],
    "fp6dfgs_3d.csv": [
        "logIe_J",
        "logsigma",
        "logRe_J",
        "logIe_J_err",
        "logsigma_err",
        "logRe_J_err",
    ],
}


class Mixture:
    """A random mixture of normal laws with independent axes."""

    def __init__(self, d: int, components: int, rng: np.random.Generator) -> None:
        self.means = 1.2 * rng.normal(size=(components, d))
        self.sds = np.exp(
            0.25 * (rng.normal(size=(components, d)) + rng.normal(size=(components, 1)))
        )

    def draw(self, n: int, rng: np.random.Generator, widen: float = 1) -> Floats:
        """Return n rows, from components that are wider by this factor."""
        label = rng.integers(len(self.means), size=n)
        return np.asarray(rng.normal(self.means[label], widen * self.sds[label]))

    def pdf(self, x: Floats, widen: float = 1) -> Floats:
        """Return the density of such rows."""
        return np.asarray(
            stats.norm.pdf(x[:, None], self.means, widen * self.sds).prod(-1).mean(-1)
        )


def named_ratios(seed: int, rule: str, p: float) -> float:
    """Return one random problem's error over the best in hindsight."""
    rng = np.random.default_rng(seed)
    d, n = (4, 6, 10)[seed % 3], (300, 2000)[seed % 2]
    law = Mixture(d, int(rng.integers(1, 6)), rng)
    widen = 1.2 if p < 2 else 1
    rows, x = law.draw(n, rng), law.draw(2000, rng, widen)
    truth, proposal = law.pdf(x), law.pdf(x, widen)

    def error(fitted: lepski.Density) -> float:
        return float(np.mean(np.abs(fitted.pdf(x) - truth) ** p / proposal) ** (1 / p))

    fitted = lepski.fit(rows, rule=rule, p=p, threads=1)  # type: ignore[arg-type]
    multiples = np.geomspace(0.5, 1.6, 11)
    fixed = (lepski.fit(rows, bandwidth=k * fitted.bandwidth, threads=1) for k in multiples)
    return error(fitted) / min(map(error, fixed))


def draw(law: str, n: int, d: int) -> Floats:
    """Return n rows of one of LAWS."""
    rng = np.random.default_rng(n + d)
    z, label = rng.normal(size=(n, d)), rng.integers(4, size=(n, 1))
    rows = {
        "tilted": z @ rng.normal(size=(d, d)),
        "clusters": 3 * rng.normal(size=(4, d))[label[:, 0]] + z * (0.3 + 0.3 * label),
        "curved": z + np.roll(z, 1, axis=1) ** 2 * (np.arange(d) % 2),
        "heavy": z / np.sqrt(rng.chisquare(3, size=(n, 1)) / 3),
        "skewed": rng.gamma(2, size=(n, d)),
        "uniform": rng.random((n, d)),
        "ring": 0.1 * z
        + np.cos(
            rng.uniform(0, 2 * np.pi, (n, 1)) * (1 + np.arange(d) // 2) + np.arange(d) * np.pi / 2
        ),
    }
    return np.asarray(rows[law])


def problems(sizes: list[tuple[int, int]]) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield a name, rows to fit and rows held out. Real values are jittered over their step."""
    for n, d in sizes:
        for law in LAWS:
            rows = draw(law, n + 1000, d)
            yield f"{law} ({n}, {d})", rows[:n], rows[n:]
    for name, columns in REAL.items() if "LEPSKI_DATA" in os.environ else ():
        rng = np.random.default_rng(0)
        rows = pd.read_csv(Path(os.environ["LEPSKI_DATA"], name))[columns].dropna().to_numpy(float)
        steps = [np.median(np.diff(np.unique(column))) for column in rows.T]
        rows = rng.permutation(rows + steps * rng.uniform(-0.5, 0.5, rows.shape))
        n = len(rows) - min(len(rows) // 4, 1000)
        yield f"{name} ({n}, {len(columns)})", rows[:n], rows[n:]


def peer_scores(rows: Floats, held: Floats) -> tuple[float, float]:
    """Return the held-out scores of SciPy and of scikit-learn."""
    scale = rows.std(axis=0)
    everything = np.arange(len(rows))
    scored = np.array_split(everything[:1000], 5)
    split = [(np.delete(everything, fold), fold) for fold in scored]
    # One leaf makes the sum exact: the tree's bounds lose the density far from the rows.
    model = KernelDensity(leaf_size=len(rows))
    search = GridSearchCV(model, {"bandwidth": np.geomspace(0.05, 1, 12)}, cv=split).fit(
        rows / scale
    )
    tuned = search.score(held / scale) / len(held) - np.log(scale).sum()
    return stats.gaussian_kde(rows.T).logpdf(held.T).mean(), tuned


def main() -> None:
    """Print one of the two tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["named", "default"])
    if parser.parse_args().table == "named":
        for rule, p in [
            ("global", 1),
            ("global", 2),
            ("global", 4),
            ("pointwise", 2),
            ("plugin", 2),
        ]:
            ratios = [named_ratios(seed, rule, p) for seed in range(100, 124)]
            print(f"{rule:10} p = {p}  median {np.median(ratios):.2f}  worst {max(ratios):.2f}")
        return
    for name, rows, held in problems([(5000, 6), (2000, 12)]):
        ours = lepski.fit(rows, threads=1).logpdf(held).mean()
        print(f"{name:42}", *(f"{ours - peer:+6.2f}" for peer in peer_scores(rows, held)))


if __name__ == "__main__":
    main()
