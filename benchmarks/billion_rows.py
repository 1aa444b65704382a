"""Fits a billion noisy rows that are made a chunk at a time, and reports the peak memory.

python benchmarks/billion_rows.py [--rows 1e9] [--dimension 1] [--threads 1]
"""

import argparse
import resource
import sys
import time

import numpy as np

import lepski

CHUNK_ROWS = 2**22
NOISE_SCALE = 0.25


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def noisy_chunk(rng, shape):
    """Standard normal rows plus Laplace noise, which is a difference of exponentials."""
    chunk = rng.standard_exponential(shape, np.float32)
    chunk -= rng.standard_exponential(shape, np.float32)
    chunk *= NOISE_SCALE
    chunk += rng.standard_normal(shape, np.float32)
    return chunk


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=lambda text: int(float(text)), default=10**9)
    parser.add_argument("--dimension", type=int, default=1, choices=[1, 2, 3])
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()

    rng, summary, seconds = np.random.default_rng(0), lepski.Summary(), 0.0
    axes = [np.linspace(-4, 4, 65)] * given.dimension
    truth = np.prod(np.meshgrid(*np.exp(-np.square(axes) / 2) / np.sqrt(2 * np.pi)), axis=0)
    print(
        f"{'rows':>14} {'ns a row':>9} {'fit, ms':>8} {'peak MB':>8} {'largest error / peak':>21}"
    )
    for goal in (given.rows // 100, given.rows // 10, given.rows):
        while summary.rows < goal:
            chunk = noisy_chunk(rng, (min(CHUNK_ROWS, goal - summary.rows), given.dimension))
            start = time.perf_counter()
            summary.add(chunk, threads=given.threads)
            seconds += time.perf_counter() - start
        start = time.perf_counter()
        density = lepski.fit(summary, lepski.Laplace(scale=NOISE_SCALE), threads=given.threads)
        fitting = time.perf_counter() - start
        error = abs(density.pdf_grid(*axes) - truth).max() / truth.max()
        print(
            f"{goal:14,} {1e9 * seconds / goal:9.2f} {1e3 * fitting:8.0f} "
            f"{peak_megabytes():8.0f} {error:21.1e}"
        )
    print(summary)


if __name__ == "__main__":
    main()
