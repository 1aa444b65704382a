"""Writes the saved fits of the current format version, from simulated data, with their answers.

Run it for each new version or new group of fits. Files that exist stay as they are, to prove that
they still load.
"""

import json
from pathlib import Path

import numpy as np

import lepski
from lepski._results.storage import VERSION

FOLDER = Path(__file__).parent


def fits():
    """Splines, normal kernels, point atoms and direct sums, which are saved with their rows."""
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


def transformed_fits():
    """Transforms, Student mixtures and column atoms, which are saved without their rows."""
    rng = np.random.default_rng(2)
    claims = np.where(rng.random(80) < 0.3, 0, rng.lognormal(0, 2, 80))
    table = np.c_[claims[:40], rng.standard_t(3, (40, 2)), rng.integers(0, 2, 40)]
    return {"scales": lepski.fit(claims), "forest": lepski.fit(table)}


def law_answers(density):
    """On the atoms at 0 and 1, and off them."""
    points = np.outer([0.0, 1.0], np.ones(density.dimension))
    shares = [share for atoms in density.column_atoms for share in atoms.shares]
    heights = [*density.pdf(points), *np.exp(density.logpdf(points))]
    return [*heights, *np.ravel(density.mean()), *shares]


def write(index, make, answer, *, rows):
    if (FOLDER / index).exists():
        return
    recorded = {}
    for name, fit in make().items():
        path = FOLDER / f"version{VERSION}_{name}.lepski"
        fit.save(path, rows=rows)
        recorded[name] = answer(lepski.load(path))
    (FOLDER / index).write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    write(f"version{VERSION}.json", fits, answers, rows=True)
    write(f"version{VERSION}_transformed.json", transformed_fits, law_answers, rows=False)
