"""Three real samples that scikit-learn ships, each fitted by lepski and by SciPy with no tuning.

Two are measurements of cell nuclei in 569 breast biopsies (the Wisconsin data). One is skewed, and
the other is seen only after Laplace noise was added for privacy. The third is a sample of the
pixels of a photograph.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import gaussian_kde, wasserstein_distance
from sklearn.datasets import load_breast_cancer, load_sample_image

import lepski


def compare(ax, values, rows, noise=None):
    """Draws both fits of `rows` over all true `values`, and returns their distances from those."""
    ours, theirs = lepski.fit(rows, noise), gaussian_kde(rows)
    ours.plot(values, ax=ax, level=None, label="lepski", lw=2)
    x = np.linspace(*ax.get_xlim(), 400)
    ax.plot(x, theirs(x), "--", color="C1", label="SciPy's gaussian_kde")
    draws = ours.rvs(100_000, random_state=0), theirs.resample(100_000, seed=0)[0]
    return [wasserstein_distance(sample, values) for sample in draws]


def main(seed=0):
    rng = np.random.default_rng(seed)
    radius, area_error = load_breast_cancer().data[:, [0, 13]].T
    brightness = load_sample_image("china.jpg").mean(axis=2).ravel()
    released = radius + rng.laplace(scale=2, size=len(radius))
    cases = [
        ("A long tail", "standard error of nuclear area", area_error, area_error, None),
        ("Edges and peaks", "brightness", brightness, rng.choice(brightness, 5000), None),
        ("Seen through noise", "nuclear radius", radius, released, lepski.Laplace(scale=2)),
    ]

    figure, axes = plt.subplots(1, 3, figsize=(11, 3.3), layout="constrained")
    print(f"{'Wasserstein distance':22}lepski  SciPy")
    distances = []
    for ax, (title, name, *case) in zip(axes, cases, strict=True):
        ours, theirs = compare(ax, *case)
        print(f"{title:22}{ours:6.2f} {theirs:6.2f}")
        distances.append((ours, theirs))
        ax.set(title=title, xlabel=name, yticks=[])
        ax.get_legend().remove()
    handles, labels = axes[0].get_legend_handles_labels()
    axes[0].legend(handles, ["true values", *labels[1:]], frameon=False)
    figure.savefig("quickstart.png", dpi=100)
    print("The picture is in quickstart.png")
    return distances


if __name__ == "__main__":
    main()
