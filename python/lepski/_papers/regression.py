"""Signals and images on a regular grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lepski import _core
from lepski._inputs.kernel import as_kernel
from lepski._inputs.labels import Layout
from lepski._inputs.options import as_candidates, as_number, as_threads
from lepski._inputs.queries import read_only
from lepski._inputs.units import PLAIN
from lepski._inputs.values import read
from lepski._results.selection import Selection


@dataclass(frozen=True, eq=False)
class Denoised:
    """What `denoise` returns. Bandwidths are in cells.

    Attributes
    ----------
    values : ndarray
        The estimate, in the shape of the input.
    sd : float
        The noise's standard deviation, as given or as estimated.
    bandwidth : ndarray of shape (d,)
        The global rule's choice. It is zero if there was no noise to remove.
    local_bandwidths : ndarray of shape values.shape + (d,)
        The bandwidth vector used at each cell.
    selection : Selection
        The global rule's table, in units of the noise's variance.
    """

    values: NDArray[np.float64] = field(repr=False)
    sd: float
    bandwidth: NDArray[np.float64]
    local_bandwidths: NDArray[np.float64] = field(repr=False)
    selection: Selection = field(repr=False)


def denoise(
    values: ArrayLike,
    sd: float | None = None,
    *,
    rule: Literal["global", "pointwise"] = "global",
    kernel: Any = None,
    candidates: ArrayLike | Sequence[ArrayLike] | None = None,
    isotropic: bool = False,
    threads: int | None = None,
) -> Denoised:
    """Estimate a function from noisy values on a regular grid.

    This is an extension: Lepski (2016) remarks that its families carry over to regression and to
    white noise, but gives no estimator or majorant for them.

    Parameters
    ----------
    values : array_like
        A signal, an image or a volume, with independent noise of one variance in every cell.
        It is continued by reflection, and has at most 2²⁵, 2²⁴ or 2²³ cells, by dimension.
    sd : float, optional
        The noise's standard deviation. By default it is estimated from second differences,
        which fails if it is correlated. White noise of level ε in cells of volume v has ε / √v.
    rule : {"global", "pointwise"}
        One bandwidth vector for the whole grid, or one for each cell. The pointwise rule is much
        better at edges and spikes, and worse where the function is smooth throughout. It holds an
        estimate for each candidate, up to 2²⁸ values, so on a large grid it is isotropic.
    kernel : Kernel, optional
        By default ``Kernel.exponential_power(3)``.
    candidates : array_like or sequence of array_like, optional
        The bandwidths to search, in cells: one list, or one for each axis.
    isotropic : bool
        Search only bandwidths that grow together on every axis.
    threads : int, optional
        All by default.

    Returns
    -------
    Denoised

    Examples
    --------
    >>> signal = np.sign(np.sin(np.linspace(0, 9, 2000)))
    >>> noisy = signal + np.random.default_rng(0).normal(scale=0.5, size=2000)
    >>> round(lepski.denoise(noisy).sd, 1)
    0.5
    """
    if rule not in ("global", "pointwise"):
        raise ValueError(f"rule must be 'global' or 'pointwise'; got {rule!r}")
    table = read(values, "values").in_one_unit("values")
    grid, (unit,) = table.values, table.units
    if unit.kind != "number":
        raise TypeError(f"values must hold real numbers; got {unit}")
    if hasattr(sd, "unit"):
        sd = float(read(sd, "sd").in_units([unit], "sd"))
    lists = as_candidates(candidates, Layout(None, (PLAIN,)))
    estimate, noise, bandwidth, selection, local = _core.denoise(
        grid,
        rule == "pointwise",
        None if sd is None else as_number(sd, "sd"),
        as_kernel(kernel),
        lists * grid.ndim if len(lists) == 1 else lists,
        bool(isotropic),
        as_threads(threads),
    )
    shape = (*grid.shape, grid.ndim)
    return Denoised(
        read_only(estimate.reshape(grid.shape)),
        noise,
        read_only(bandwidth),
        np.broadcast_to(local.reshape(shape) if local.size else bandwidth, shape),
        Selection._from_core(selection),
    )
