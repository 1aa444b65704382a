from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .density import Density
from .noise import Noise

__all__ = [
    "Options",
    "Summary",
    "check_shape",
    "fit",
    "fit_labelled",
    "fit_partial",
    "fit_summary",
    "has_threads",
]

_Floats: TypeAlias = NDArray[np.float64]

class Options:
    names: list[str]
    atoms: list[float]
    @property
    def threads(self) -> int: ...
    def __init__(
        self,
        rule: str,
        p: float,
        constants: str,
        bandwidth: Sequence[float],
        kernel: object,
        candidates: Sequence[Sequence[float]],
        isotropic: bool,
        family: str | None,
        majorant_scale: float,
        bounds: Sequence[tuple[float, float, bool]],
        threads: int,
        /,
    ) -> None: ...

class Summary:
    @property
    def rows(self) -> int: ...
    @property
    def dimension(self) -> int: ...
    @property
    def size(self) -> int: ...
    def add(
        self,
        data: NDArray[Any],
        weights: ArrayLike | None,
        counts: ArrayLike | None,
        names: Sequence[str],
        threads: int,
        /,
    ) -> None: ...
    def merge(self, other: Summary, /) -> None: ...
    def copy(self) -> Summary: ...
    def state(self) -> tuple[Any, ...]: ...

def check_shape(rows: int, dimension: int, /) -> None: ...
def fit(
    data: NDArray[Any],
    weights: ArrayLike | None,
    counts: ArrayLike | None,
    noise: Noise,
    options: Options,
    chain: bool,
    clusters: ArrayLike | None,
    /,
) -> Density: ...
def fit_labelled(
    data: NDArray[Any],
    weights: ArrayLike | None,
    counts: ArrayLike | None,
    laws: Sequence[Noise],
    labels: ArrayLike,
    options: Options,
    chain: bool,
    clusters: ArrayLike | None,
    /,
) -> Density: ...
def fit_partial(
    data: NDArray[Any],
    weights: ArrayLike | None,
    counts: ArrayLike | None,
    errors: tuple[Sequence[Noise], ArrayLike, ArrayLike, str],
    options: Options,
    chain: bool,
    clusters: ArrayLike | None,
    /,
) -> Density: ...
def fit_summary(summary: Summary, noise: Noise, options: Options, /) -> Density: ...
def has_threads() -> bool: ...
