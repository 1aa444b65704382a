"""What share of people have a usual systolic pressure above 140 mmHg?

Readings scatter about a person's usual pressure, so counting readings overstates the share.
Repeated readings show by how much they scatter.

    python blood_pressure.py [framingham_sbp.csv | nhanes_bp.csv]
"""

import sys

import numpy as np
import pandas as pd

import lepski

SURVEY_READINGS = ["BPSys1", "BPSys2", "BPSys3"]
FIRST_VISIT, SECOND_VISIT = ["SBP11", "SBP12"], ["SBP21", "SBP22"]


def simulate(people=6000):
    """NHANES's form: three readings with gaps, and weights that undo an oversampling."""
    rng = np.random.default_rng(0)
    older = rng.random(people) < 0.5  # Half of the sample, but a quarter of the population.
    usual = np.where(older, rng.normal(135, 14, people), rng.normal(118, 10, people))
    readings = usual[:, None] + rng.normal(0, 10, (people, 3))
    readings[:, 1:][rng.random((people, 2)) < 0.3] = np.nan
    table = pd.DataFrame(readings, columns=SURVEY_READINGS)
    return table.assign(WTMEC2YR=np.where(older, 1.0, 3.0))


def main(path=None):
    table = pd.read_csv(path) if path else simulate()
    if table.columns.isin(FIRST_VISIT + SECOND_VISIT).any():
        # Two readings at one visit share that day's error, so visits are compared.
        visits = [table[visit].mean(axis=1) for visit in (FIRST_VISIT, SECOND_VISIT)]
        readings, weights = pd.concat(visits, axis=1), None
    else:
        readings, weights = table[SURVEY_READINGS], table["WTMEC2YR"]

    means, noise = lepski.replicates(readings)
    usual = lepski.fit(means, noise, weights=weights, nan_policy="omit")
    share, (lower, upper) = usual.sf(140), usual.probability_interval(140, np.inf)

    single = lepski.fit(readings.iloc[:, 0], weights=weights, nan_policy="omit")
    print(f"Usual pressure: mean {usual.mean():.1f}, standard deviation {usual.std():.1f} mmHg")
    print(f"Above 140 mmHg: {share:.1%} (95% interval {lower:.1%} to {upper:.1%})")
    print(f"From one occasion alone: {single.sf(140):.1%}")

    ax = usual.plot()
    ax.axvline(140, color="k", lw=0.8)
    ax.set_xlabel("systolic pressure (mmHg)")
    ax.figure.savefig("blood_pressure.png")
    return usual


if __name__ == "__main__":
    main(*sys.argv[1:])
