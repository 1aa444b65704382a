"""Writes the saved fits of the current format version, from simulated data, with their answers.

Run it once for each new version. The files of earlier versions stay, to prove that they still load.
"""

import json
from pathlib import Path

import numpy as np

import lepski
from lepski._results.storage import VERSION

FOLDER = Path(__file__).parent


def fits():
    """Between them they use every kind of piece that a file can hold."""
    rng = np.random.default_rng(1)
    zeros = np.r_[np.zeros(60), rng.gamma(3, size=140)]
    noise = lepski.Normal(sd=rng.choice([0.1, 0.3], (150, 1)) * np.ones(2))
    return {
        "atoms": lepski.fit(zeros, bounds=(0, None)),
        "plane": lepski.fit(rng.normal(size=(150, 2)) @ [[1, 0.9], [0, 0.4]], noise),
        "pointwise": lepski.fit(rng.normal(size=200), lepski.Laplace(sd=0.3), rule="pointwise"),
        "direct": lepski.fit(rng.normal(size=(80, 4)), rule="global"),
    }


def answers(density):
    """What the file itself settles, so that no later change to a rule can move it."""
    points = np.outer([0.2, 1.0, 2.5], np.ones(density.dimension))
    return [*density.pdf(points), *density.bandwidth, density.n, *density.atoms.shares]


if __name__ == "__main__":
    recorded = {}
    for name, fit in fits().items():
        fit.save(FOLDER / f"version{VERSION}_{name}.lepski", rows=True)
        recorded[name] = answers(fit)
    (FOLDER / f"version{VERSION}.json").write_text(json.dumps(recorded, indent=1) + "\n")
