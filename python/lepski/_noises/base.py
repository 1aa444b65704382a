"""What every description of noise shares, and how descriptions combine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lepski import _core
from lepski._inputs.labels import Layout, error_order
from lepski._inputs.units import converted
from lepski._inputs.values import read


@dataclass(frozen=True)
class ErrorBars:
    """Standard deviations of shape (n, d), or covariances of shape (n, d, d), of a named law."""

    law: str
    values: NDArray[Any]

    def covariances(self) -> NDArray[Any]:
        """Shape (n, d, d)."""
        if self.values.ndim == 3:
            return self.values
        return np.asarray(self.values[:, :, None] ** 2 * np.eye(self.values.shape[1]))

    def __add__(self, other: ErrorBars) -> ErrorBars:
        apart = self.values.ndim == other.values.ndim == 2 and not np.any(
            (self.values > 0) & (other.values > 0)
        )
        if self.law != other.law or not (self.law == "normal" or apart):
            raise ValueError(
                f"cannot combine {self.law} and {other.law} noise that both differ from row to "
                "row: describe them as one law, or use Normal for both"
            )
        if self.values.ndim == other.values.ndim == 2:
            signs = np.where((self.values < 0) | (other.values < 0), -1, 1)  # For the core's check.
            return ErrorBars(self.law, signs * np.hypot(self.values, other.values))
        return ErrorBars(self.law, self.covariances() + other.covariances())


@dataclass(frozen=True)
class Labelled:
    """Row i carries ``laws[values[i]]``."""

    laws: Sequence[_core.Noise]
    values: NDArray[Any]


@dataclass(frozen=True)
class Resolved:
    """A noise laid out for data of one shape: what all rows share, plus what is each row's own."""

    shared: _core.Noise = field(default_factory=_core.Noise)
    own: ErrorBars | Labelled | None = None

    def __add__(self, other: Resolved) -> Resolved:
        shared = self.shared + other.shared
        if self.own is None or other.own is None:
            return Resolved(shared, self.own or other.own)
        if isinstance(self.own, ErrorBars) and isinstance(other.own, ErrorBars):
            return Resolved(shared, self.own + other.own)
        raise ValueError(
            "noise from replicates cannot be combined with other noise that differs from row to "
            "row. For several variables give replicates one table of shape (n, readings, d)"
        )

    def carried(self, share: float, own: _core.Noise | None = None) -> _core.Noise:
        """The shared law, plus `own` if that is given, as this share of the rows carry it."""
        law = (own or _core.Noise()) + self.shared
        law.alpha = share
        return law

    def for_each_row(self, share: float) -> tuple[list[_core.Noise], Any, Any, str]:
        """Laws, their labels, error bars and the bars' law, with no rows grouped."""
        if isinstance(self.own, Labelled):
            return (
                [self.carried(share, law) for law in self.own.laws],
                self.own.values,
                [],
                "normal",
            )
        bars = self.own or ErrorBars("normal", np.empty(0))
        return [self.carried(share)], [], bars.values, bars.law

    def on_axis(self, axis: int, dimension: int) -> Resolved:
        """A one-dimensional noise, put on one axis among several."""
        direction = np.eye(dimension)[axis]
        own = self.own
        if isinstance(own, Labelled):
            own = replace(own, laws=[law.mapped(direction) for law in own.laws])
        elif own is not None:
            spread = direction if own.values.ndim == 2 else np.diag(direction)
            own = replace(own, values=np.where(spread > 0, own.values, 0.0))
        return Resolved(self.shared.mapped(direction), own)


class Noise(ABC):
    """The base of every description of noise.

    ``a + b`` is the sum of independent noises, and ``a + 3.0`` moves a noise by a constant.
    """

    __array_ufunc__ = None  # NumPy's scalars then leave the sum to __radd__.
    _row_labels: Any = None  # Those of the data, where the noise knows them and the data do not.

    def _matched(self, data: Layout) -> Noise:
        """The same noise with no labels or units: in the order and the units of `data`."""
        return self

    @abstractmethod
    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        """Lay a matched noise out for data of this shape. `rows` is None for a summary."""

    def __add__(self, other: object) -> Noise:
        constant = isinstance(other, Real | timedelta) or getattr(other, "isscalar", False)
        return _Sum((self, _Shift(other) if constant else as_noise(other)))

    __radd__ = __add__


@dataclass(frozen=True, repr=False)
class _Shift(Noise):
    amount: Any

    def _matched(self, data: Layout) -> Noise:
        return _Shift(read(self.amount, "a shift").matched(data.of_differences, "a shift"))

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        return Resolved(_core.Noise().shifted(np.broadcast_to(self.amount, dimension)))

    def __repr__(self) -> str:
        return str(self.amount)


@dataclass(frozen=True, repr=False)
class _Sum(Noise):
    parts: tuple[Noise, ...]

    @property
    def _row_labels(self) -> Any:
        return next((part._row_labels for part in self.parts if part._row_labels is not None), None)

    def _matched(self, data: Layout) -> Noise:
        return _Sum(tuple(part._matched(data) for part in self.parts))

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        return sum((part._resolve(rows, dimension) for part in self.parts), Resolved())

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.parts)) or "None"


@dataclass(frozen=True, repr=False)
class _ByAxis(Noise):
    axes: tuple[Noise, ...] | Mapping[Any, Noise]

    def _matched(self, data: Layout) -> Noise:
        laws = data.listed(self.axes, _Sum(())) if isinstance(self.axes, Mapping) else self.axes
        if len(laws) != data.dimension:
            raise ValueError(
                f"noise lists {len(laws)} laws, but the data have {data.dimension} column(s): give "
                "one for each, with None for an exact column"
            )
        return _ByAxis(tuple(law._matched(data.columns([j])) for j, law in enumerate(laws)))

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        parts = (law._resolve(rows, 1).on_axis(j, dimension) for j, law in enumerate(self.axes))
        return sum(parts, Resolved())

    def __repr__(self) -> str:
        return repr(self.axes if isinstance(self.axes, Mapping) else list(self.axes))


class Prepared(Noise):
    """A law that the core has already built. One of a single axis serves each axis alike."""

    def __init__(self, law: _core.Noise, description: str) -> None:
        self._law = law
        self._description = description

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        if len(self._law.offset) == 1:
            return Resolved(_core.Noise.stacked([self._law] * dimension))
        if len(self._law.offset) != dimension:
            raise ValueError(
                f"noise is {self!r}, on {len(self._law.offset)} axes, but the data have "
                f"{dimension} column(s)"
            )
        return Resolved(self._law)

    def __repr__(self) -> str:
        return self._description


class Measured(Prepared):
    """A law that was estimated from a table, whose names and units are matched to the data's."""

    _layout: Layout | None = None
    _source = "control"

    def _matched(self, data: Layout) -> Noise:
        if self._layout is None:
            return self
        names, units, _ = self._layout
        single = self._layout.dimension == 1
        order = error_order(names, data.names, self._source, strict=not single)
        if order is None and not single and self._layout.dimension != data.dimension:
            return self  # _resolve refuses it.
        order = order or [j % len(units) for j in range(data.dimension)]
        factors = [
            converted(np.ones(()), units[j], unit, self._source)
            for j, unit in zip(order, data.of_differences.units, strict=True)
        ]
        law = _core.Noise.stacked([self._law] * data.dimension) if single else self._law
        matrix = np.diag(factors) if single else np.diag(factors) @ np.eye(len(units))[order]
        return Prepared(law.mapped(matrix), self._description)


class _EarlierFit(Measured):
    _source = "the fit given as noise"

    def __init__(self, fit: Any) -> None:
        self._layout = fit._layout
        super().__init__(fit._core.as_noise(), f"<a fit of {fit.n} rows>")


def as_noise(noise: object) -> Noise:
    """Whatever `fit` takes as ``noise=``."""
    if isinstance(noise, Noise):
        return noise
    if noise is None:
        return _Sum(())
    if isinstance(noise, list | tuple):
        return _ByAxis(tuple(map(as_noise, noise)))
    if isinstance(noise, Mapping):
        return _ByAxis({axis: as_noise(law) for axis, law in noise.items()})
    if isinstance(getattr(noise, "_core", None), _core.Density):
        return _EarlierFit(noise)
    if any(kind.__module__.startswith("scipy.stats") for kind in type(noise).__mro__):
        from lepski._noises.scipy_laws import from_scipy  # SciPy is slow to load.

        return Prepared(*from_scipy(noise))
    if callable(noise):
        cure = "wrap a characteristic function as lepski.CharacteristicFunction(function)"
    elif isinstance(noise, Real):
        cure = f"for a standard deviation write lepski.Normal(sd={noise})"
    else:
        cure = "write lepski.Normal(sd=...) for error bars, or lepski.NoiseSample(...) for draws"
    raise TypeError(
        "noise must be a law such as lepski.Normal(sd=1), a frozen scipy.stats law, a fit, a list "
        f"or mapping with one for each column, or None; got {type(noise).__name__}: {cure}"
    )
