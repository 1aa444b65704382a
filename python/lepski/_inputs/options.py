"""Reads the options of `fit` into the core's form. The core checks their values."""

import math
import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_like_series

from lepski import _core
from lepski._inputs.labels import Layout
from lepski._inputs.units import Unit
from lepski._inputs.values import columns_of, read
from lepski._warnings import LepskiWarning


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
    if int(threads) > 1 and not _core.has_threads():
        message = (
            f"threads={threads} has no effect: lepski was built without OpenMP, and runs on one "
            "thread. Install OpenMP (libomp), and then lepski again"
        )
        warnings.warn(message, LepskiWarning, stacklevel=3)
    return min(int(threads), 2**20)


def _by_column(option: Any, data: Layout, default: Any = None) -> Any:
    """A list for a mapping, a table or a labelled series; anything else as it is."""
    if option is None or isinstance(option, float | int | tuple | list):
        return option
    if is_pandas_like_series(option) and any(label in (data.names or ()) for label in option.index):
        return data.listed(option, default)
    columns = columns_of(option)
    if columns is None:
        return option
    named = {str(key) if str(key) in (data.names or ()) else key: entry for key, entry in columns}
    return data.listed(named, default)


def _as_list(values: object, units: tuple[Unit, ...], argument: str) -> list[float]:
    array = np.atleast_1d(read(values, argument).in_units(units, argument))
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{argument} must be one or more numbers; got shape {array.shape}")
    return [float(value) for value in array]


def as_bandwidth(bandwidth: object, data: Layout) -> list[float]:
    """One bandwidth, one for each axis, or none."""
    if isinstance(bandwidth, str):
        raise TypeError(
            f"bandwidth must be a number, or one for each column; got {bandwidth!r}. "
            "Leave it out to have it selected"
        )
    if bandwidth is None:
        return []
    return _as_list(_by_column(bandwidth, data), data.of_differences.units, "bandwidth")


def as_atoms(atoms: object, data: Layout) -> list[float]:
    """Values in the first column's unit. The core refuses them for several columns."""
    return [] if atoms is None else _as_list(atoms, data.units[:1], "atoms")


def _for_each_axis(entries: list[Any], data: Layout) -> list[tuple[Any, Unit]]:
    """Each entry with its column's unit. The core refuses a wrong count."""
    count = len(data.units) if len(entries) == 1 and len(set(data.units)) > 1 else len(entries)
    return [(entries[j % len(entries)], data.units[j % data.dimension]) for j in range(count)]


def _is_list(entry: object) -> bool:
    return np.iterable(entry) and not isinstance(entry, str)


def as_candidates(candidates: Any, data: Layout) -> list[list[float]]:
    """One list of bandwidths, one for each axis, or none."""
    if candidates is None:
        return []
    candidates = _by_column(candidates, data)
    by_axis = _is_list(candidates) and any(map(_is_list, candidates))
    lists = _for_each_axis(list(candidates) if by_axis else [candidates], data.of_differences)
    return [_as_list(entry, (unit,), "candidates") for entry, unit in lists]


def _as_end(end: object, unit: Unit, open_end: float) -> float:
    if end is None:
        return open_end
    value = read(end, "a bound").in_units([unit], "a bound")
    if value.ndim:
        raise TypeError(f"a bound must be a number; got {end!r:.60}")
    return float(value)


def _as_pair(pair: Any, unit: Unit) -> tuple[float, float]:
    if pair is None:
        return -math.inf, math.inf
    if not _is_list(pair) or len(ends := list(pair)) != 2:
        raise ValueError(
            "bounds must be (lower, upper), with None for an open end, or a list or mapping with "
            f"such a pair for each column; got {pair!r:.60}"
        )
    return _as_end(ends[0], unit, -math.inf), _as_end(ends[1], unit, math.inf)


def as_bounds(bounds: Any, periodic: Any, data: Layout) -> list[tuple[float, float, bool]]:
    """(lower, upper, periodic) for all axes or for each; empty without bounds."""
    bounds = _by_column(bounds, data)
    if _is_list(bounds) and len(bounds := list(bounds)) and all(end is None for end in bounds):
        bounds = None
    if bounds is None and periodic is False:
        return []
    by_axis = _is_list(bounds) and any(map(_is_list, bounds))
    pairs = [_as_pair(*entry) for entry in _for_each_axis(bounds if by_axis else [bounds], data)]
    flags = np.atleast_1d(_by_column(periodic, data, False))
    if flags.dtype != bool or flags.ndim != 1:
        raise TypeError(
            f"periodic must be True, False or one of them for each column; got {periodic!r:.60}. "
            "The period goes in bounds, as in bounds=(0, 360), periodic=True"
        )
    count = max(len(pairs), len(flags))
    if not {len(pairs), len(flags)} <= {1, count}:
        raise ValueError(f"bounds has {len(pairs)} pairs, but periodic has {len(flags)} entries")
    return [(*pairs[j % len(pairs)], bool(flags[j % len(flags)])) for j in range(count)]
