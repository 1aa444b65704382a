#!/usr/bin/env python3
"""Fail if the installed `lepski` has lost accuracy on any job: python floors.py

A gain is a stored error over ours, as a geometric mean over a job's cases. No case's ratio is
capped, since a cap would hide a loss where we are far ahead.
"""

import sys

import score
import untuned
from cases import cases

# Each floor is 3% under the gain measured when it was set. Raise it when the estimator improves.
FLOORS = {
    # job: over the best peer of each tuned case, over the baseline on the untuned laws
    "kde1": (3.15, 1.08),
    "kde2": (3.27, 1.13),
    "kde3": (8.42, 1.02),
    "slope1": (17.07, 1.19),
    "deconv1": (5.31, 1.01),
    "partial1": (28.49, 1.13),
    "deconv2": (19.03, 0.98),
}


def losses():
    for job, floors in FLOORS.items():
        gains = score.score(cases(), score.STORED, job), 1 / untuned.score(job)
        for family, gain, floor in zip(("tuned", "untuned"), gains, floors, strict=True):
            if not gain >= floor:  # so that NaN fails
                yield f"{job}, {family} laws: the gain {gain:.3f} is under its floor of {floor}"


if __name__ == "__main__":
    sys.exit("\n".join(losses()) or 0)
