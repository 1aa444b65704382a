"""Kernels for the named rules."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lepski import _core

_TABLE_SIZE = 513


class Kernel:
    """A symmetric one-dimensional kernel K. In d dimensions the kernel is its product.

    Make one with a class method, or pass that method's name to `fit`. Where a method takes an
    `order` s, from 1 to 12, it builds the kernel of Lepski (2016), (3.29) on the base w::

        K(y) = sum over i = 1..s of C(s, i) (-1)^(i+1) w(y / i) / i

    Its moments below s vanish, and s = 1 is the base itself.

    Examples
    --------
    >>> kernel = lepski.Kernel.gaussian(order=4)
    >>> float(kernel.transform(0))
    1.0
    """

    def __init__(self, core: _core.Kernel) -> None:
        if not isinstance(core, _core.Kernel):
            raise TypeError("make a Kernel with a class method, such as Kernel.gaussian()")
        self._core = core

    @classmethod
    def exponential_power(cls, power: float = 6) -> Kernel:
        """The default: its transform is exp(-|t|^power), for a power from 2 to 32."""
        return cls(_core.Kernel.exponential_power(float(power)))

    @classmethod
    def gaussian(cls, order: int = 1) -> Kernel:
        """The standard normal density as the base."""
        return cls(_core.Kernel.gaussian(operator.index(order)))

    @classmethod
    def boxes(cls, count: int = 4, order: int = 1) -> Kernel:
        """The convolution of `count` equal boxes (2 to 16) as the base, on [-1, 1].

        Its transform falls as |t|^-count.
        """
        return cls(_core.Kernel.boxes(operator.index(count), operator.index(order)))

    @classmethod
    def epanechnikov(cls, order: int = 1) -> Kernel:
        """3 (1 - y²) / 4 on [-1, 1] as the base. It is too rough for derivatives and most noise."""
        return cls(_core.Kernel.epanechnikov(operator.index(order)))

    @classmethod
    def flat_top(cls) -> Kernel:
        """(cos y - cos 2y) / (π y²), whose transform is 1 on [-1, 1] and 0 past 2."""
        return cls(_core.Kernel.flat_top())

    @classmethod
    def custom(
        cls, function: Callable[[NDArray[np.float64]], ArrayLike], support: float, order: int = 1
    ) -> Kernel:
        """Your own base, tabulated at 513 points so that a fit can be saved.

        Parameters
        ----------
        function : callable
            Takes an array of positions. It must be symmetric and continuous, and is scaled to
            integral 1.
        support : float
            The function is zero, or negligible, outside [-support, support].
        order : int
        """
        if not 0 < support < np.inf:
            raise ValueError(f"support must be positive and finite; got {support}")
        positions = np.linspace(0, support, _TABLE_SIZE)
        values, mirrored = (np.array(function(s * positions), dtype=float) for s in (1, -1))
        if values.shape != positions.shape or not np.isfinite(values).all():
            raise ValueError("function must return one finite value for each position it is given")
        peak = np.abs(values).max()
        if not np.allclose(values, mirrored, rtol=0, atol=1e-9 * peak):
            raise ValueError("function must be symmetric, but it differs at y and -y")
        if abs(values[-1]) > 1e-3 * peak:
            raise ValueError(
                f"function must fall to zero by support={support}, but is {values[-1]:.3g} there: "
                "widen the support, or use a continuous kernel"
            )
        return cls(_core.Kernel.tabulated(values.tolist(), support, operator.index(order)))

    def __call__(self, y: ArrayLike, derivative: int = 0) -> Any:
        """K(y), or its derivative of that order."""
        positions = np.asarray(y, dtype=float)
        values = self._core.derivative(positions, operator.index(derivative))
        return values.reshape(positions.shape)[()]

    def transform(self, t: ArrayLike) -> Any:
        """The Fourier transform ``F[K](t)``, which is real."""
        frequencies = np.asarray(t, dtype=float)
        return self._core.transform(frequencies).reshape(frequencies.shape)[()]

    def norm(self, p: float) -> float:
        """The L_p norm, for p from 1 to infinity."""
        return self._core.norm(float(p))

    def cutoff(self, tolerance: float = 1e-12) -> float:
        """A frequency past which the transform stays below `tolerance`."""
        return self._core.cutoff(_checked_tolerance(tolerance))

    def reach(self, tolerance: float = 1e-12) -> float:
        """A distance past which the kernel stays below about `tolerance` times K(0)."""
        return self._core.reach(_checked_tolerance(tolerance))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._core.equals(other._core)

    def __hash__(self) -> int:
        return hash(self._core.name())

    def __repr__(self) -> str:
        return f"Kernel.{self._core.name()}"


def _checked_tolerance(tolerance: float) -> float:
    if not 0 < tolerance < 1:
        raise ValueError(f"tolerance must lie between 0 and 1; got {tolerance}")
    return tolerance


_NAMED: dict[str, Callable[[], Kernel]] = {
    "exponential_power": Kernel.exponential_power,
    "gaussian": Kernel.gaussian,
    "boxes": Kernel.boxes,
    "epanechnikov": Kernel.epanechnikov,
    "flat_top": Kernel.flat_top,
}


def as_kernel(kernel: Kernel | str | None) -> _core.Kernel | None:
    """The core's form of a `kernel=` argument."""
    if kernel is None:
        return None
    if isinstance(kernel, str):
        if kernel not in _NAMED:
            raise ValueError(f"kernel must be a Kernel or one of {list(_NAMED)}; got {kernel!r}")
        kernel = _NAMED[kernel]()
    if not isinstance(kernel, Kernel):
        raise TypeError(
            f"kernel must be a Kernel or its name; got {type(kernel).__name__}. "
            "Wrap your own function in lepski.Kernel.custom(function, support)"
        )
    return kernel._core
