"""Pickles one object of each kind with the installed release, from simulated data, with answers.

Run it once for each release. The files of earlier releases stay, to prove that they still open.
"""

import pickle
from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy import stats

import lepski
from lepski.sklearn import LepskiDensity

POINTS = np.array([-1.0, 0.3, 1.5])


def objects():
    rng = np.random.default_rng(1)
    x = rng.normal(size=60)
    density = lepski.fit(x, lepski.Laplace(sd=0.2))
    means, errors = lepski.replicates(x[:, None] + rng.normal(0, 0.2, (60, 2)))
    noises = [
        lepski.Normal(sd=0.1) + 0.5 + lepski.Uniform(sd=0.1) + stats.laplace(scale=0.1),
        lepski.Cauchy(scale=0.02) + [lepski.Gamma(shape=2, scale=0.1)],  # noqa: RUF005
        lepski.NoiseSample(rng.normal(0, 0.2, 50)),
        lepski.CharacteristicFunction(lambda t: np.exp(-(t**2) / 50)),
        errors,
    ]
    return {
        "rows": means,
        "noises": [
            (noise, lepski.fit(means, noise, bandwidth=0.5).pdf(POINTS)) for noise in noises
        ],
        "density": density,
        "pdf": density.pdf(POINTS),
        "summary": lepski.Summary(means),
        "kernel": lepski.Kernel.gaussian(order=2),
        "estimator": LepskiDensity(noise=lepski.Laplace(sd=0.2)).fit(x[:, None]),
        "answers": [
            *(density.atoms, density.pdf_interval(0), density.region(), density.check_noise()),
            *(density.selection, lepski.denoise(x), lepski.PlugIn(1, 2)),
        ],
    }


if __name__ == "__main__":
    Path(__file__).with_name(f"{version('lepski')}.pickle").write_bytes(pickle.dumps(objects()))
