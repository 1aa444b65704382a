"""Saved fits: a zip archive of one JSON document and one block of numbers.

docs/file-format.md describes it. Nothing in a file is ever executed, and the core checks what was
read before any query uses it.
"""

from __future__ import annotations

import json
import math
import os
import stat
import uuid
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from lepski._inputs.queries import Floats

FORMAT = "lepski"
VERSION = 1

_DOCUMENT = "fit.json"
_NUMBERS = "numbers.f64"
_MAX_BYTES = {_DOCUMENT: 2**26, _NUMBERS: 2**32}
_LITTLE_DOUBLE = np.dtype("<f8")


def check_version(version: object) -> None:
    """Refuse a state that this release cannot read."""
    if type(version) is not int or version < 1:
        raise ValueError(f"the fit is damaged: its format version is {version!r:.40}")
    if version > VERSION:
        raise ValueError(
            f"the fit has format version {version}, and this lepski reads up to version "
            f"{VERSION}: upgrade lepski"
        )


def _is_sum_over_rows(estimate: dict[str, Any], rows: int) -> bool:
    """Components that share a shape at several centres are kernels, at rows or at their images."""
    fields = [estimate["density"], *(term["latent"] for term in estimate["transformed"])]
    direct = estimate["raw"] is not None and estimate["raw"]["direct"] is not None
    return direct or any(_lists_rows(field, rows) for field in fields)


def _lists_rows(field: dict[str, Any], rows: int) -> bool:
    centres = (group["centres"].reshape(-1, field["dimension"]) for group in field["blobs"])
    kernels = sum(len(points) for points in centres if (points != points[:1]).any())
    return kernels > (rows / 2 if field["patches"] else 0)


def without_rows(state: dict[str, Any]) -> dict[str, Any]:
    """`state` with no sample. Refuses an estimate that would still list the rows."""
    if _is_sum_over_rows(state["estimate"], state["n"]):
        raise ValueError(
            "this estimate is a sum of kernels at the rows, so its file would show them: pass "
            "rows=True if whoever gets the file may see the data"
        )
    return {key: part for key, part in state.items() if key != "batches"} | {"sample": {}}


def _without_arrays(node: Any, arrays: list[Floats]) -> Any:
    """`node` in strict JSON's terms. Its arrays move to `arrays`, and leave their lengths."""
    if isinstance(node, np.ndarray):
        arrays.append(node)
        return {"$array": node.size}
    if isinstance(node, dict):
        return {key: _without_arrays(value, arrays) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_without_arrays(entry, arrays) for entry in node]
    if isinstance(node, float) and not math.isfinite(node):
        return {"$float": repr(node)}
    return node


def _with_arrays(document: bytes, numbers: Floats) -> Any:
    """The inverse of `_without_arrays`. Arrays are taken in order, so none can be reused."""
    used = 0

    def restore(node: dict[str, Any]) -> Any:
        nonlocal used
        if "$float" in node:
            return float(node["$float"])
        if "$array" not in node:
            return node
        length = node["$array"]
        if type(length) is not int or not 0 <= length <= numbers.size - used:
            raise ValueError("an array runs past the end of the numbers")
        used += length
        return numbers[used - length : used]

    state = json.loads(document, object_hook=restore)
    if used != numbers.size:
        raise ValueError("some numbers belong to no array")
    return state


def write(path: str | os.PathLike[str], state: dict[str, Any]) -> None:
    """Write beside `path` and then rename, so that a failure leaves any earlier file whole."""
    arrays: list[Floats] = []
    document = json.dumps({"format": FORMAT, **_without_arrays(state, arrays)}).encode()
    contents = {
        _DOCUMENT: document,
        _NUMBERS: np.concatenate(arrays, dtype=_LITTLE_DOUBLE).tobytes(),
    }
    if any(len(content) > _MAX_BYTES[name] for name, content in contents.items()):
        raise ValueError("the fit is too large to save: the limit is 4 GiB of numbers")
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"path must name a regular file; got {os.fspath(path)!r}")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot save to {os.fspath(path)!r}: its folder does not exist")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                # The fit may hold the rows, so a private file must stay private.
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            with zipfile.ZipFile(file, "w") as archive:
                for name, content in contents.items():
                    archive.writestr(zipfile.ZipInfo(name), content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _member(archive: zipfile.ZipFile, name: str, file_size: int) -> bytes:
    info = archive.getinfo(name)
    # With no compression, a small file cannot ask for much memory.
    if (
        info.compress_type != zipfile.ZIP_STORED
        or max(info.file_size, info.compress_size) > file_size
    ):
        raise ValueError(f"{name} is compressed, or claims to be larger than the file")
    if info.file_size > _MAX_BYTES[name]:
        raise ValueError(f"{name} is larger than the limit of {_MAX_BYTES[name]:,} bytes")
    return archive.read(name)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The state that `write` saved. Raises ValueError for anything else."""
    status = Path(path).stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a regular file")
    if status.st_size > sum(_MAX_BYTES.values()) + 2**16:
        raise ValueError(
            f"it has {status.st_size:,} bytes, past the limit of 4 GiB for a saved fit"
        )
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                document = _member(archive, _DOCUMENT, status.st_size)
                header = json.loads(document)
                if header["format"] != FORMAT:
                    raise ValueError("it is in another format")
                if header["version"] != VERSION:
                    return {"version": header["version"]}
                numbers = np.frombuffer(_member(archive, _NUMBERS, status.st_size), _LITTLE_DOUBLE)
            return dict(_with_arrays(document, numbers.astype(np.float64, copy=False)))
        except (
            zipfile.BadZipFile,
            ArithmeticError,
            EOFError,
            KeyError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise ValueError(
                f"it is truncated, damaged or not a saved fit ({error!s:.100})"
            ) from None
