"""Summarises data that come in pieces: iterators, arrays too large to copy, and Dask."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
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

# The weights and the counts that were given, by keyword.
_ByRow = dict[str, Any]


def comes_in_chunks(data: object, *, omit: bool, progress: bool) -> bool:
    """Whether `data` is to be summarised piece by piece."""
    if isinstance(data, np.ndarray):
        large = data.size > _CHUNK_VALUES and data.ndim in {1, 2}
        return large and (omit or progress or not is_read_in_place(data))
    return isinstance(data, Iterator) or is_dask(data)


def _summarise_partition(index: int, chunk: Any, by_row: _ByRow, nan_policy: str) -> Summary:
    # Dask already runs a task on each core.
    try:
        return Summary(chunk, **by_row, nan_policy=nan_policy, threads=1)
    except ValueError as error:
        raise ValueError(f"in partition {index}: {error}") from None


def _merged(first: Summary, *others: Summary) -> Summary:
    total = Summary().merge(first)  # A task must leave its inputs as they are.
    for other in others:
        total.merge(other)
    return total


def _with_chunks(chunks: Iterable[Any], by_row: _ByRow) -> Iterator[tuple[Any, _ByRow]]:
    """Pairs each chunk with its part of each entry. A column's name serves every chunk."""
    parts = {key: given for key, given in by_row.items() if not isinstance(given, str)}
    for chunk, *own in zip(chunks, *parts.values(), strict=True):
        yield chunk, by_row | dict(zip(parts, own, strict=True))


def _frame_partitions(data: Any, by_row: _ByRow) -> Iterator[tuple[Any, _ByRow]]:
    names = {}
    for key, given in by_row.items():
        names[key] = given if isinstance(given, str) else f"<{key}>"
        if isinstance(given, str):
            continue
        # Computed apart, the two could be shuffled differently, or be cut into other partitions.
        frame = data.to_frame() if data.ndim == 1 else data
        if not (is_dask(given) or is_pandas_series(given)) or given.ndim != 1:
            raise ValueError(f"{key} must be a column's name, or a series with the frame's index")
        data = frame.assign(**{names[key]: given})
    return _with_chunks(data.to_delayed(), names)


def _blocks_like(data: Any, key: str, given: Any) -> Any:
    if isinstance(given, str):
        return given
    if np.isfinite(data.shape[0]):
        given = require("dask.array", extra="dask").asanyarray(given)
        if given.shape != data.shape[:1]:
            raise ValueError(f"{key} must have shape {data.shape[:1]}; got {given.shape}")
        given = given.rechunk(data.chunks[:1])
    if not is_dask(given) or given.npartitions != data.npartitions:
        raise ValueError(f"{key} must be a Dask array with the same chunks as the data")
    return given.to_delayed()


def _array_partitions(data: Any, by_row: _ByRow) -> Iterator[tuple[Any, _ByRow]]:
    if data.ndim == 2:
        data = data.rechunk({1: -1})
    blocks = {key: _blocks_like(data, key, given) for key, given in by_row.items()}
    return _with_chunks(np.ravel(data.to_delayed()), blocks)


def _summarise_dask(data: Any, by_row: _ByRow, nan_policy: str, progress: bool) -> Summary:
    delayed = require("dask", extra="dask").delayed
    partitions = _array_partitions if hasattr(data, "rechunk") else _frame_partitions
    tasks = [
        delayed(_summarise_partition)(index, *pair, nan_policy)
        for index, pair in enumerate(partitions(data, by_row))
    ]
    while len(tasks) > 1:
        tasks = [delayed(_merged)(*tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
    with require("tqdm.dask", extra="progress").TqdmCallback() if progress else nullcontext():
        summary: Summary = tasks[0].compute()
    return summary


def _pieces(data: Any, by_row: _ByRow) -> Iterator[tuple[Any, _ByRow]]:
    parts = {key: given for key, given in by_row.items() if not isinstance(given, str)}
    if isinstance(data, np.ndarray):
        step = max(1, _CHUNK_VALUES // data[0].size)
        cuts = range(step, len(data), step)
        for key, given in parts.items():
            if len(values := np.asanyarray(given)) != len(data):
                raise ValueError(f"{key} has {len(values)} entries for {len(data)} rows")
            parts[key] = iter(np.split(values, cuts))
        data = np.split(data, cuts)
    for key, given in parts.items():
        if not isinstance(given, Iterator):
            raise TypeError(
                f"with chunks, {key} must be a column's name or an iterator of their {key}"
            )
    return _with_chunks(data, by_row | parts)


def summarise_chunks(
    data: Any, by_row: _ByRow, *, nan_policy: str, threads: int | None, progress: bool
) -> Summary:
    """Reduce anything for which `comes_in_chunks` holds."""
    if is_dask(data):
        return _summarise_dask(data, by_row, nan_policy, progress)
    summary = Summary()
    total = len(data) if isinstance(data, np.ndarray) else None
    tqdm = require("tqdm.auto", extra="progress").tqdm if progress else None
    with tqdm(total=total, unit=" rows", unit_scale=True) if tqdm else nullcontext() as bar:
        for index, (chunk, own) in enumerate(_pieces(data, by_row)):
            try:
                summary.add(chunk, **own, nan_policy=nan_policy, threads=threads)
            except ValueError as error:
                raise ValueError(
                    f"in chunk {index}, after {summary.rows:,} rows: {error}"
                ) from None
            if bar is not None:
                bar.update(summary.rows + summary.omitted - bar.n)
    return summary
