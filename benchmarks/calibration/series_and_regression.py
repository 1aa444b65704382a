"""Scores series and regression, to calibrate their constants.hpp in cpp/src/estimators.

Change one constant, rebuild and run this again. Each figure is a squared error over that of the
best fixed number of terms, or the best fixed bandwidth, in hindsight. Those have at most 56 terms,
and one bandwidth for both axes of an image, so a selected estimate can beat them.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import lepski

Floats = NDArray[np.float64]


def series_ratio(seed: int) -> float:
    """Return the ratio for one random mixture of beta laws."""
    rng = np.random.default_rng(seed)
    a, b = np.exp(rng.uniform(0, 3.5, (2, rng.integers(1, 4))))
    label = rng.integers(len(a), size=int(10 ** rng.uniform(2, 4)))
    rows, x = rng.beta(a[label], b[label]), np.linspace(0.001, 0.999, 300)
    truth = stats.beta.pdf(x[:, None], a, b).mean(axis=1)
    basis: Literal["cosine", "fourier"] = "cosine" if seed % 2 else "fourier"
    fits = (
        lepski.fit_series(rows, (0, 1), basis=basis, taper=seed % 4 > 1, terms=terms)
        for terms in (None, *range(20), *range(20, 60, 4))
    )
    errors = [float(np.sum((fitted.pdf(x) - truth) ** 2)) for fitted in fits]
    return errors[0] / min(errors[1:])


def signals() -> Iterator[Floats]:
    """Yield smooth, stepped, spiky and chirping signals and images, of unit variance."""
    t = np.linspace(0, 1, 2048)
    x, y = np.meshgrid(*2 * [np.linspace(-1, 1, 96)])
    radius = np.hypot(x, y)
    for signal in (
        np.sin(12 * t),
        np.floor(5 * t**2) % 2 + (t > 0.3),
        np.sum(np.exp(-np.abs(t[:, None] - [0.2, 0.5, 0.55, 0.8]) / [0.005, 0.02, 0.003, 0.01]), 1),
        np.sqrt(t * (1 - t)) * np.sin(6.6 / (t + 0.05)),
        np.sin(4 * x) * np.cos(3 * y + x),
        1.0 * (radius < 0.6),
        1.0 * (np.abs(x) < 0.5) * (np.abs(y) < 0.3) + (y > 0.6),
        np.exp(-radius / 0.1) + 0.2 * np.sin(3 * x),
    ):
        yield signal / signal.std()


def regression_problems() -> Iterator[tuple[Floats, Floats, float]]:
    """Yield a signal, its noisy values and the best fixed bandwidth's error."""
    rng = np.random.default_rng(0)
    for signal in signals():
        for sd in (0.15, 0.7):
            values = rng.normal(signal, sd)
            fixed = (
                lepski.denoise(values, rule="global", candidates=[h])
                for h in np.geomspace(0.2, 150, 40)
            )
            yield signal, values, min(np.mean((found.values - signal) ** 2) for found in fixed)


def summary(ratios: list[float]) -> str:
    """Return their geometric mean and their extremes."""
    return f"mean {stats.gmean(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}"


def main() -> None:
    """Print the scores."""
    print("series:", summary([series_ratio(seed) for seed in range(200)]))
    cases = list(regression_problems())
    for rule in ("global", "pointwise"):
        ratios = [
            np.mean((lepski.denoise(values, rule=rule).values - signal) ** 2) / best
            for signal, values, best in cases
        ]
        print(f"regression, {rule}:", summary(ratios))


if __name__ == "__main__":
    main()
