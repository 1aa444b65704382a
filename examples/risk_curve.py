"""How does the risk of an event rise with a person's usual systolic pressure?

Readings scatter about the usual pressure, which flattens any curve drawn against them. Two
readings for each person show by how much.

    python risk_curve.py [cohort.csv]
"""

import sys

import numpy as np
import pandas as pd

import lepski


def true_risk(pressure):
    return 1 / (1 + np.exp(2.5 - (pressure - 130) / 15))


def simulate(people=12_000):
    rng = np.random.default_rng(0)
    usual = 90 + rng.gamma(7, 6, people)
    first, second = rng.normal(usual, 14, (2, people))
    event = rng.random(people) < true_risk(usual)
    return pd.DataFrame({"first": first, "second": second, "event": event})


def main(path=None):
    table = pd.read_csv(path) if path else simulate()
    means, noise = lepski.replicates(table[["first", "second"]])
    risk = lepski.regress(means, table["event"], noise)
    diluted = lepski.regress(means, table["event"])

    for pressure in 110, 135, 160:
        lower, upper = risk.confidence_interval(pressure)
        print(
            f"At {pressure} mmHg: {risk.predict(pressure):.1%} (95% interval {lower:.1%} to "
            f"{upper:.1%}); by the readings alone {diluted.predict(pressure):.1%}"
        )

    ax = risk.plot()
    ax.set(xlabel="usual systolic pressure (mmHg)", ylabel="risk")
    ax.figure.savefig("risk_curve.png")
    return risk, diluted


if __name__ == "__main__":
    main(*sys.argv[1:])
