"""Do two MCMC runs agree on each parameter?

Successive draws are alike, so a chain knows less than its length suggests. Tests that take the
draws as independent find a difference between any two runs.

    python two_chains.py [first.csv second.csv]
"""

import sys

import numpy as np
import pandas as pd

import lepski


def simulate(seed, shift, draws=10_000):
    """Metropolis draws of a normal posterior, whose `slope` is moved by `shift`."""
    rng = np.random.default_rng(seed)
    precision = np.linalg.inv([[1, 0.6], [0.6, 1]])
    chain, here = np.empty((draws, 2)), np.zeros(2)
    for i in range(draws):
        there = here + rng.normal(0, 0.5, 2)
        if there @ precision @ there - here @ precision @ here < 2 * rng.exponential():
            here = there
        chain[i] = here
    return pd.DataFrame(chain + np.array([0, shift]), columns=["offset", "slope"])


def main(*paths):
    tables = map(pd.read_csv, paths) if paths else [simulate(2, 0), simulate(3, 0.5)]
    first, second = (lepski.fit(table, chain=True) for table in tables)
    print(f"The runs are worth {first.effective_rows:.0f} and {second.effective_rows:.0f} draws")

    shifts = {
        name: second.marginal(name).bootstrap(
            lambda new, old: new.median() - old.median(), others=first.marginal(name)
        )
        for name in first.names
    }
    for name, (lower, upper) in shifts.items():
        verdict = "agree" if lower < 0 < upper else "differ"
        print(f"{name}: the medians {verdict}, with a shift from {lower:.2f} to {upper:.2f}")

    lepski.corner([first, second], legend=["first", "second"]).savefig("two_chains.png")
    return shifts


if __name__ == "__main__":
    main(*sys.argv[1:])
