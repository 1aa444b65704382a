from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .density import Density, Selection
from .rules import Kernel

__all__ = ["denoise", "fit_series"]

_Floats: TypeAlias = NDArray[np.float64]

def fit_series(
    data: NDArray[Any],
    weights: ArrayLike | None,
    box: Sequence[tuple[float, float]],
    fourier: bool,
    tapered: bool,
    terms: Sequence[Sequence[int]],
    threads: int,
    /,
) -> Density: ...
def denoise(
    values: ArrayLike,
    pointwise: bool,
    sd: float | None,
    kernel: Kernel | None,
    candidates: Sequence[Sequence[float]],
    isotropic: bool,
    threads: int,
    /,
) -> tuple[_Floats, float, _Floats, Selection, _Floats]: ...
