"""Reads the options of `fit` into the core's form. The core checks their values."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from lepski._inputs.arrays import as_numbers


def as_number(value: object, argument: str) -> float:
    """`value` as a float, or a TypeError that names `argument`."""
    if not isinstance(value, float | int | Real):
        raise TypeError(f"{argument} must be a number; got {value!r:.60}")
    return float(value)


def as_threads(threads: object) -> int:
    """The core's thread count, in which 0 stands for all."""
    if threads is None:
        return 0
    if not isinstance(threads, int | Integral):
        raise TypeError(f"threads must be an integer, or None for all; got {threads!r:.60}")
    if int(threads) < 1:
        raise ValueError(f"threads must be at least 1, or None for all; got {threads}")
    return min(int(threads), 2**20)


def _as_list(values: object, argument: str) -> list[float]:
    array = np.atleast_1d(as_numbers(values, argument))
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{argument} must be one or more numbers; got shape {array.shape}")
    return [float(value) for value in array]


def as_bandwidth(bandwidth: object) -> list[float]:
    """One bandwidth, one for each axis, or none."""
    if isinstance(bandwidth, str):
        raise TypeError(
            f"bandwidth must be a number, or one for each column; got {bandwidth!r}. "
            "Leave it out to have it selected"
        )
    return [] if bandwidth is None else _as_list(bandwidth, "bandwidth")


def as_candidates(candidates: Any) -> list[list[float]]:
    """One list of bandwidths, one for each axis, or none."""
    if candidates is None:
        return []
    if np.iterable(candidates) and any(np.iterable(entry) for entry in candidates):
        return [_as_list(entry, "candidates") for entry in candidates]
    return [_as_list(candidates, "candidates")]


def _as_pair(pair: Any) -> tuple[float, float]:
    if pair is None:
        return -math.inf, math.inf
    if not np.iterable(pair) or len(ends := list(pair)) != 2:
        raise ValueError(
            "bounds must be (lower, upper), with None for an open end, or a list with such a pair "
            f"for each column; got {pair!r:.60}"
        )
    lower = -math.inf if ends[0] is None else as_number(ends[0], "a bound")
    return lower, math.inf if ends[1] is None else as_number(ends[1], "a bound")


def as_bounds(bounds: Any, periodic: Any) -> list[tuple[float, float, bool]]:
    """(lower, upper, periodic) for all axes or for each; empty without bounds."""
    if bounds is None and periodic is False:
        return []
    by_axis = np.iterable(bounds) and any(np.iterable(entry) for entry in bounds)
    pairs = [_as_pair(pair) for pair in (bounds if by_axis else [bounds])]
    flags = np.atleast_1d(periodic)
    if flags.dtype != bool or flags.ndim != 1:
        raise TypeError(
            f"periodic must be True, False or one of them for each column; got {periodic!r:.60}. "
            "The period goes in bounds, as in bounds=(0, 360), periodic=True"
        )
    count = max(len(pairs), len(flags))
    if not {len(pairs), len(flags)} <= {1, count}:
        raise ValueError(f"bounds has {len(pairs)} pairs, but periodic has {len(flags)} entries")
    return [(*pairs[j % len(pairs)], bool(flags[j % len(flags)])) for j in range(count)]
