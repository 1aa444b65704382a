"""What the speed benchmarks share: inputs, a stopwatch and Markdown tables."""

import math
import time

import numpy as np

GRID_POINTS = {1: 1024, 2: 256, 3: 64}
LAWS = ("mixture", "normal", "curved", "heavy")


def draw(law, rows, dimension, seed=0):
    """A (rows, dimension) sample, filled in blocks so that drawing it takes no extra memory."""
    rng = np.random.default_rng(seed)
    data = np.empty((rows, dimension))
    for start in range(0, rows, 1 << 16):
        block = data[start : start + (1 << 16)]
        rng.standard_normal(out=block)
        if law == "mixture":  # 0.7 N(0, I) + 0.3 N(2, I/4)
            narrow = rng.random(len(block)) < 0.3
            block[narrow] = 2.0 + 0.5 * block[narrow]
        elif law == "curved":  # lognormal on the first axis, and a parabola on the others
            block[:, 1:] = 0.5 * (block[:, 1:] + block[:, :1] ** 2) - 2.0
            block[:, 0] = np.exp(0.5 * block[:, 0])
        elif law == "heavy":  # multivariate Cauchy
            block /= np.abs(rng.standard_normal((len(block), 1)))
    return data


def grid(dimension):
    return [np.linspace(-5.0, 5.0, GRID_POINTS[dimension])] * dimension


def best_times(calls, budget=1.0, clock=time.perf_counter):
    """The shortest time of each call, in seconds.

    Calls take turns, in three rounds, so that a slow spell of the machine falls on all alike.
    Each is repeated until it has used `budget` seconds; one that takes over five times that runs
    once.
    """
    best = dict.fromkeys(calls, math.inf)
    for _ in range(3):
        for name, call in calls.items():
            if 5 * budget < best[name] < math.inf:
                continue
            deadline = clock() + budget / 3
            while (start := clock()) < deadline:
                call()
                best[name] = min(best[name], clock() - start)
    return best


def duration(seconds):
    if seconds >= 0.9995:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))
