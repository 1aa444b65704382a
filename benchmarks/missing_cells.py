"""Scores fits of tables with gaps, on simulated laws and one thread.

The first column is complete. Where it is above its median, each other cell is missing with chance
0.7 (0.3 past three columns), and elsewhere with a seventh of that. Each entry is the loss in
held-out nats a row against the default fit of the same rows without gaps.
"""

import time

import numpy as np
from many_columns import draw
from scipy import stats

import lepski

ROWS = 2000


def with_gaps(rows, rng):
    most = 0.7 if rows.shape[1] <= 3 else 0.3
    chance = np.where(rows[:, 0] > np.median(rows[:, 0]), most, most / 7)
    gaps = rng.random(rows.shape) < chance[:, None]
    gaps[:, 0] = False
    return np.where(gaps, np.nan, rows)


def normal_em(rows, steps=60):
    """The normal law of greatest likelihood (Dempster, Laird and Rubin 1977)."""
    patterns, labels = np.unique(np.isnan(rows), axis=0, return_inverse=True)
    mean, covariance = np.nanmean(rows, axis=0), np.diag(np.nanvar(rows, axis=0))
    for _ in range(steps):
        filled, spread = rows.copy(), np.zeros_like(covariance)
        for label, gaps in enumerate(patterns):
            own, seen = np.flatnonzero(labels == label), ~gaps
            slopes = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[np.ix_(seen, gaps)])
            filled[np.ix_(own, gaps)] = mean[gaps] + (rows[own][:, seen] - mean[seen]) @ slopes
            rest = covariance[np.ix_(gaps, gaps)] - covariance[np.ix_(gaps, seen)] @ slopes
            spread[np.ix_(gaps, gaps)] += len(own) * rest
        mean, covariance = filled.mean(axis=0), np.cov(filled.T, bias=True) + spread / len(rows)
    return stats.multivariate_normal(mean, covariance)


def timed_fit(rows, **options):
    start = time.process_time()
    return lepski.fit(rows, threads=1, **options), time.process_time() - start


def main():
    print("| law | columns | partial | omit | normal EM | time over no gaps |")
    print("| --- " * 6 + "|")
    for law in "normal", "clusters", "curved", "skewed":
        for columns in 2, 8:
            rng = np.random.default_rng(0)
            rows, held = np.split(draw(law, ROWS + 5000, columns, rng), [ROWS])
            gapped = with_gaps(rows, rng)
            whole, whole_time = timed_fit(rows)
            partial, partial_time = timed_fit(gapped, nan_policy="partial")
            fits = partial, lepski.fit(gapped, nan_policy="omit", threads=1), normal_em(gapped)
            losses = (np.mean(whole.logpdf(held) - fit.logpdf(held)) for fit in fits)
            print(f"| {law} | {columns} |", *(f"{loss:.3f} |" for loss in losses), end=" ")
            print(f"{partial_time / whole_time:.1f} |", flush=True)


if __name__ == "__main__":
    main()
