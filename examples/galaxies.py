"""How tight is a scaling relation of galaxies, once each one's measurement error is taken out?

python galaxies.py [gama_mass_size.csv | fp6dfgs_3d.csv]
"""

import sys

import numpy as np
import pandas as pd

import lepski

MASS_AND_SIZE = ["logmstar", "logrekpc"]
PLANE = ["logIe_J", "logsigma", "logRe_J"]


def simulate(galaxies=2000):
    """GAMA's form, with a slope of 0.4 and an intrinsic scatter of 0.1."""
    rng = np.random.default_rng(0)
    along, across = rng.normal(0, 0.5, galaxies), rng.normal(0, 0.1 / 1.16, galaxies)
    true = np.column_stack([10.4 + along - 0.4 * across, 0.4 + 0.4 * along + across])
    errors = rng.uniform([0.05, 0.01], [0.2, 0.15], true.shape)
    columns = ["logmstar", "logrekpc", "logmstar_err", "logrekpc_err"]
    table = pd.DataFrame(np.hstack([rng.normal(true, errors), errors]), columns=columns)
    return table.assign(weights=1.0)


def relation(covariance):
    """The slopes of the plane of least scatter, and the scatter along the last axis."""
    variances, directions = np.linalg.eigh(covariance)
    normal = directions[:, 0]
    return -normal[:-1] / normal[-1], np.sqrt(variances[0]) / abs(normal[-1])


def main(path=None):
    table = pd.read_csv(path) if path else simulate()
    names = PLANE if table.columns.isin(PLANE).any() else MASS_AND_SIZE
    errors = table[[f"{name}_err" for name in names]].to_numpy()
    correlation = np.eye(len(names))
    if names == PLANE:  # 6dF: brightness and radius come from one fit to the image.
        correlation[0, 2] = correlation[2, 0] = -0.95

    noise = lepski.Normal(cov=errors[:, :, None] * correlation * errors[:, None, :])
    galaxies = lepski.fit(table[names], noise, weights=table["weights"])

    slopes, scatter = relation(galaxies.cov())
    _, observed = relation(np.cov(table[names].T, aweights=table["weights"]))
    print(f"{names[-1]} against {' and '.join(names[:-1])}: slope {slopes.round(3)}")
    print(f"Scatter: {observed:.3f} as observed, {scatter:.3f} intrinsic")
    if path and names == MASS_AND_SIZE:
        print("Published for GAMA: slope 0.382, intrinsic scatter 0.145")

    galaxies.plot_corner().savefig("galaxies.png")
    return slopes, scatter, observed


if __name__ == "__main__":
    main(*sys.argv[1:])
