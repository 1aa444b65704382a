"""Summarises data that come in pieces: iterators, arrays too large to copy, and Dask."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import repeat
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_series

from lepski._extras import require
from lepski._inputs.summary import Summary
from lepski._inputs.values import is_dask, is_read_in_place

# An array with more values than this is never copied whole, and is read this many at a time.
_CHUNK_VALUES = 2**23

# How many summaries one Dask task merges.
_FAN_IN = 8

_WEIGHTS = "<weights>"


def comes_in_chunks(data: object, *, omit: bool, progress: bool) -> bool:
    """Whether `data` is to be summarised piece by piece."""
    if isinstance(data, np.ndarray):
        large = data.size > _CHUNK_VALUES and data.ndim in {1, 2}
        return large and (omit or progress or not is_read_in_place(data))
    return isinstance(data, Iterator) or is_dask(data)


def _summarise_partition(index: int, chunk: Any, weights: Any, nan_policy: str) -> Summary:
    # Dask already runs a task on each core.
    try:
        return Summary(chunk, weights=weights, nan_policy=nan_policy, threads=1)
    except ValueError as error:
        raise ValueError(f"in partition {index}: {error}") from None


def _merged(first: Summary, *others: Summary) -> Summary:
    total = Summary().merge(first)  # A task must leave its inputs as they are.
    for other in others:
        total.merge(other)
    return total


def _frame_partitions(data: Any, weights: Any) -> list[tuple[Any, Any]]:
    if weights is not None and not isinstance(weights, str):
        # Computed apart, the two could be shuffled differently, or be cut into other partitions.
        frame = data.to_frame() if data.ndim == 1 else data
        if not (is_dask(weights) or is_pandas_series(weights)) or weights.ndim != 1:
            raise ValueError("weights must be a column's name, or a series with the frame's index")
        data, weights = frame.assign(**{_WEIGHTS: weights}), _WEIGHTS
    return list(zip(data.to_delayed(), repeat(weights)))


def _array_partitions(data: Any, weights: Any) -> list[tuple[Any, Any]]:
    if data.ndim == 2:
        data = data.rechunk({1: -1})
    blocks = list(np.ravel(data.to_delayed()))
    if weights is None or isinstance(weights, str):
        return list(zip(blocks, repeat(weights)))
    if np.isfinite(data.shape[0]):
        weights = require("dask.array", extra="dask").asanyarray(weights)
        if weights.shape != data.shape[:1]:
            raise ValueError(f"weights must have shape {data.shape[:1]}; got {weights.shape}")
        weights = weights.rechunk(data.chunks[:1])
    if not is_dask(weights) or weights.npartitions != len(blocks):
        raise ValueError("weights must be a Dask array with the same chunks as the data")
    return list(zip(blocks, weights.to_delayed(), strict=True))


def _summarise_dask(data: Any, weights: Any, nan_policy: str, progress: bool) -> Summary:
    delayed = require("dask", extra="dask").delayed
    partitions = _array_partitions if hasattr(data, "rechunk") else _frame_partitions
    tasks = [
        delayed(_summarise_partition)(index, *pair, nan_policy)
        for index, pair in enumerate(partitions(data, weights))
    ]
    while len(tasks) > 1:
        tasks = [delayed(_merged)(*tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
    with require("tqdm.dask", extra="progress").TqdmCallback() if progress else nullcontext():
        summary: Summary = tasks[0].compute()
    return summary


def _pieces(data: Any, weights: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(data, np.ndarray):
        step = max(1, _CHUNK_VALUES // data[0].size)
        cuts = range(step, len(data), step)
        if weights is not None and not isinstance(weights, str):
            if len(weights := np.asanyarray(weights)) != len(data):
                raise ValueError(f"weights has {len(weights)} entries for {len(data)} rows")
            weights = iter(np.split(weights, cuts))
        data = np.split(data, cuts)
    if weights is None or isinstance(weights, str):
        return zip(data, repeat(weights))
    if not isinstance(weights, Iterator):
        raise TypeError(
            "with chunks, weights must be a column's name or an iterator of their weights"
        )
    return zip(data, weights, strict=True)


def summarise_chunks(
    data: Any, weights: Any, *, nan_policy: str, threads: int | None, progress: bool
) -> Summary:
    """Reduce anything for which `comes_in_chunks` holds."""
    if is_dask(data):
        return _summarise_dask(data, weights, nan_policy, progress)
    summary = Summary()
    total = len(data) if isinstance(data, np.ndarray) else None
    tqdm = require("tqdm.auto", extra="progress").tqdm if progress else None
    with tqdm(total=total, unit=" rows", unit_scale=True) if tqdm else nullcontext() as bar:
        for index, (chunk, masses) in enumerate(_pieces(data, weights)):
            try:
                summary.add(chunk, weights=masses, nan_policy=nan_policy, threads=threads)
            except ValueError as error:
                raise ValueError(
                    f"in chunk {index}, after {summary.rows:,} rows: {error}"
                ) from None
            if bar is not None:
                bar.update(summary.rows + summary.omitted - bar.n)
    return summary
