"""Recover a distribution from a privacy-protected release of it.

The radii of cell nuclei in 569 breast biopsies (the Wisconsin data that scikit-learn ships) are
released with Laplace noise added. From the release alone, lepski recovers their distribution.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import wasserstein_distance
from sklearn.datasets import load_breast_cancer

import lepski


def main(seed=0):
    clean = load_breast_cancer().data[:, 0]
    released = clean + np.random.default_rng(seed).laplace(scale=2.0, size=len(clean))

    recovered = lepski.fit(released, noise=lepski.Laplace(scale=2.0))
    naive = lepski.fit(released)

    shares = (np.arange(1000) + 0.5) / 1000
    ours, theirs = (wasserstein_distance(f.ppf(shares), clean) for f in (recovered, naive))
    print(recovered)
    print("\nEarth mover's distance to the clean data")
    print(f"  ignoring the noise  {theirs:.2f}")
    print(f"  removing the noise  {ours:.2f}  ({theirs / ours:.1f} times closer)")

    figure, ax = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    ax.hist(clean, 24, density=True, color="0.85", label="clean values, never seen by the fit")
    naive.plot(False, ax=ax, level=None, label="noisy release, as it is", color="C1", ls="--")
    recovered.plot(False, ax=ax, level=None, label="recovered from the release", color="C0")
    ax.set_xlabel("mean radius of nuclei")
    figure.savefig("quickstart.png", dpi=110)
    print("\nThe picture is in quickstart.png")
    return theirs / ours


if __name__ == "__main__":
    main()
