#!/usr/bin/env python3
"""Score the installed `lepski` on laws that it is never tuned on: python untuned.py [-v] [JOB ...]

A ratio is our mean integrated squared error over another's on the same samples, so below 1 we win.
A job's figure is the geometric mean over its cases. The others' errors are read from untuned.csv:
those of lepski 0.1.0, which is the baseline, and those of the peers. untuned_peers.py writes them.
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from cases import Case
from scipy.stats import gmean, qmc
from score import errors, peer_errors
from untuned_laws import KINKED, PLANE, SINGULAR, SMOOTH, SPACE

STORED = Path(__file__).with_name("untuned.csv")
BASELINE = "lepski-0.1.0"
BOX = 4.0  # errors are integrated over [-BOX, BOX] on every axis


@functools.cache
def nodes(dim, count):
    """Sobol' points. A regular grid in two or three dimensions would alias with straight edges."""
    points = BOX * (2 * (qmc.Sobol(dim, scramble=False).random(count) + 0.5 / count) - 1)
    return points[:, 0] if dim == 1 else points


class UntunedCase(Case):
    """A case whose error is integrated over `points` quasi-random nodes in all."""

    def mesh(self):
        return nodes(self.dim, self.points)

    def mise(self, estimates):
        return float(np.mean((np.array(estimates) - self.truth()) ** 2) * (2 * BOX) ** self.dim)


def cases():
    for name, law in (SMOOTH | KINKED | SINGULAR).items():
        for n, repeats in ((300, 8), (3_000, 6), (100_000, 3)):
            yield UntunedCase("kde1", name, law, n, repeats, 2**15)
        for n in (1_000, 30_000):
            for noise in ("laplace", "normal"):
                yield UntunedCase("deconv1", name, law, n, 3, 2**13, 1, noise, 0.4, 1.0)
            yield UntunedCase("partial1", name, law, n, 3, 2**13, 1, "normal", 1.0, 0.5)
    for name, law in (SMOOTH | KINKED).items():
        for n in (3_000, 100_000):
            yield UntunedCase("slope1", name, law, n, 4, 2**13, slope=True)
    for name, law in PLANE.items():
        for n, repeats in ((500, 3), (5_000, 2), (50_000, 1)):
            yield UntunedCase("kde2", name, law, n, repeats, 2**16, 2)
        for n in (2_000, 30_000):
            yield UntunedCase("deconv2", name, law, n, 1, 2**16, 2, "laplace", 0.3, 1.0)
    for name, law in SPACE.items():
        for n in (2_000, 20_000):
            yield UntunedCase("kde3", name, law, n, 1, 2**17, 3)


JOBS = ("kde1", "kde2", "kde3", "slope1", "deconv1", "partial1", "deconv2")


def ratio(ours, theirs):
    """Over the cases that the other finished."""
    return float(gmean([ours[name] / error for name, error in theirs.items()]))


def score(job, verbose=False):
    """Print one job's line; return the ratio to the baseline."""
    peers = peer_errors(STORED, job)
    baseline = peers.pop(BASELINE)
    ours = errors(cases(), job)
    best = {name: min(theirs.get(name, np.inf) for theirs in peers.values()) for name in ours}
    if verbose:
        for name, error in ours.items():
            print(
                f"  {name:32} ours {error:.3e}  over baseline {error / baseline[name]:5.2f}"
                f"  over best peer {error / best[name]:5.2f}"
            )
    to_baseline = ratio(ours, baseline)
    to_peer, peer = max((ratio(ours, theirs), peer) for peer, theirs in peers.items())
    worst = max(ours, key=lambda name: ours[name] / best[name])
    print(
        f"{job}: error {to_baseline:.3f}x {BASELINE}; {to_peer:.2f}x {peer} (strongest peer);"
        f" {ratio(ours, best):.2f}x the best peer of each case;"
        f" worst case {worst} {ours[worst] / best[worst]:.2f}x"
    )
    return to_baseline


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-v", "--verbose", action="store_true", help="print every case")
    parser.add_argument("jobs", nargs="*", default=JOBS, help=", ".join(JOBS))
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"no such job: {', '.join(unknown)}")
    for job in arguments.jobs:
        score(job, arguments.verbose)
