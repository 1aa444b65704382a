"""Recover a distribution of ages from a release in which only some rows were given noise.

Ages lie between 20 and 80. The 60% of people who asked for privacy had Laplace noise of scale 12
added, and the release does not say who they are. The file's column `age` is read.

    python private_release.py [release.csv]
"""

import sys

import numpy as np
import pandas as pd

import lepski

BOUNDS, SHARE_NOISED, SCALE = (20, 80), 0.6, 12.0


def release(ages):
    rng = np.random.default_rng(1)
    noised = rng.random(len(ages)) < SHARE_NOISED
    return pd.Series(ages + noised * rng.laplace(scale=SCALE, size=len(ages)), name="age")


def simulate(people=10_000):
    return release(20 + 60 * np.random.default_rng(0).beta(1, 2, people))


def main(path=None):
    released = pd.read_csv(path)["age"] if path else simulate()
    ages = lepski.fit(released, lepski.Laplace(scale=SCALE), alpha=SHARE_NOISED, bounds=BOUNDS)

    lower, upper = ages.probability_interval(65, 80)
    print(f"{1 - released.between(*BOUNDS).mean():.1%} of the released ages are impossible")
    print(f"Aged over 65: {(released > 65).mean():.1%} as released, {ages.sf(65):.1%} recovered")
    print(f"  (95% interval {lower:.1%} to {upper:.1%})")
    print(ages.check_noise())

    ages.plot().figure.savefig("private_release.png")
    return ages


if __name__ == "__main__":
    main(*sys.argv[1:])
