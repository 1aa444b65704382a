"""Scores the named rules past three columns, for cpp/src/estimators/direct/constants.hpp.

Change one constant, rebuild and run this again. It prints each rule's L_p error over that of the
best multiple of the global choice, in hindsight.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import lepski

Floats = NDArray[np.float64]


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


def main() -> None:
    """Print the table."""
    for rule, p in ("global", 1), ("global", 2), ("global", 4), ("pointwise", 2), ("plugin", 2):
        ratios = [named_ratios(seed, rule, p) for seed in range(100, 124)]
        print(f"{rule:10} p = {p}  median {np.median(ratios):.2f}  worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
