"""Which of many estimated effects have a sign that can be trusted, and how large are they?

The largest estimates are the luckiest, so they overstate their effects. The law of all effects
says by how much, and how often a sign is wrong.

    python effect_sizes.py [effects.csv]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import lepski


def simulate(genes=10_000):
    """Most effects are small, and each estimate has its own standard error."""
    rng = np.random.default_rng(0)
    effect = rng.normal(0, np.where(rng.random(genes) < 0.15, 1.5, 0.3))
    se = rng.uniform(0.2, 1.2, genes)
    return pd.DataFrame({"estimate": rng.normal(effect, se), "se": se, "effect": effect})


def main(path=None):
    table = pd.read_csv(path) if path else simulate()
    noise = lepski.Normal(sd=table["se"])
    effects = lepski.fit(table["estimate"], noise).posterior(table["estimate"], noise)
    table = table.assign(shrunk=effects.mean(), false_sign_rate=effects.false_sign_rate())

    # The longest list in which 5% of the signs are expected to be wrong.
    ranked = table.sort_values("false_sign_rate")
    listed = ranked[ranked["false_sign_rate"].expanding().mean() <= 0.05]
    raw, shrunk = listed[["estimate", "shrunk"]].abs().mean()
    print(f"{len(listed)} of {len(table)} effects are listed, with 5% of their signs wrong")
    print(f"Their mean size is {shrunk:.2f}, where the estimates say {raw:.2f}")

    _, ax = plt.subplots()
    dots = ax.scatter(table["estimate"], table["shrunk"], c=table["se"], s=3)
    ax.set(xlabel="estimate", ylabel="posterior mean")
    ax.figure.colorbar(dots, label="standard error")
    ax.figure.savefig("effect_sizes.png")
    return table, listed


if __name__ == "__main__":
    main(*sys.argv[1:])
