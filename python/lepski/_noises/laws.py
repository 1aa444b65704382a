"""Noise laws that are given by a formula."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lepski import _core
from lepski._inputs.labels import Layout, column_order, error_order
from lepski._inputs.units import PLAIN, converted, square_root
from lepski._inputs.values import Table, read
from lepski._noises.base import ErrorBars, Noise, Prepared, Resolved

# The scale that the core takes for each law, over the law's standard deviation.
_SCALE_PER_SD = {"normal": 1.0, "laplace": math.sqrt(0.5), "uniform": math.sqrt(3.0)}


class _Formula(Noise):
    """A law with named parameters, which it copies."""

    _given: Mapping[str, Table] = MappingProxyType({})  # With their labels and units.

    def __init__(self, **parameters: Any) -> None:
        tables = {
            name: read(value, name) for name, value in parameters.items() if value is not None
        }
        self._parameters = {name: table.values.astype(float) for name, table in tables.items()}
        self._given = {
            name: replace(table, values=self._parameters[name]) for name, table in tables.items()
        }
        for name in self._parameters.keys() & {"sd", "scale", "half_width", "shape"}:
            values = self._parameters[name]
            if (negative := (values < 0) & np.isfinite(values)).any():
                place = f" in entry {np.argwhere(negative)[0][0]}" if values.ndim else ""
                raise ValueError(f"{name} must not be negative; got {values[negative][0]}{place}")

    def _matched(self, data: Layout) -> Noise:
        matched = copy.copy(self)
        matched._given, matched._parameters = {}, dict(self._parameters)
        errors = data.of_differences
        for name, table in self._given.items():
            if name == "cov":
                matched._parameters[name] = _matched_covariance(table, errors)
            else:
                plain = errors._replace(units=(PLAIN,) * data.dimension)
                matched._parameters[name] = table.matched(
                    plain if name == "shape" else errors, name
                )
        return matched

    def _needs_one_of(self, first: str, second: str) -> None:
        if (first in self._parameters) == (second in self._parameters):
            raise TypeError(f"{type(self).__name__} takes exactly one of {first}= and {second}=")

    def _by_axis(self, name: str, dimension: int) -> list[float]:
        values = self._parameters[name]
        if values.shape not in {(), (1,), (dimension,)}:
            raise ValueError(
                f"{name} must be a number or have shape ({dimension},), one for each column; "
                f"got shape {values.shape}"
            )
        if not np.isfinite(values).all():
            raise ValueError(f"{name} must be finite; got {values}")
        return [float(values.flat[j % values.size]) for j in range(dimension)]

    def _symmetric(self, law: str, scale: str, rows: int | None, dimension: int) -> Resolved:
        """A law given by ``sd`` or by the parameter `scale`, for all rows or for each."""
        name = "sd" if "sd" in self._parameters else scale
        values = self._parameters[name]
        if values.shape in {(), (1,), (dimension,)}:
            factor = _SCALE_PER_SD[law] if name == "sd" else 1.0
            scales = [factor * value for value in self._by_axis(name, dimension)]
            return Resolved(getattr(_core.Noise, law)(scales))
        if dimension == 1 and values.ndim == 1:
            values = values[:, None]
        _check_by_row(name, values, (rows, dimension), f"a number, or have shape ({dimension},)")
        return Resolved(own=ErrorBars(law, values if name == "sd" else values / _SCALE_PER_SD[law]))

    def __repr__(self) -> str:
        shown = (
            f"{name}={value.tolist() if value.size <= 9 else f'<shape {value.shape}>'}"
            for name, value in self._parameters.items()
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _matched_covariance(cov: Table, errors: Layout) -> NDArray[Any]:
    """A frame's rows are matched too. Plain numbers are in the squares of the columns' units."""
    values = cov.values
    if cov.names is not None and values.shape == (len(cov.names),) * 2:
        if cov.index is not None and set(rows := list(map(str, cov.index))) == set(cov.names):
            values = values[column_order(rows, cov.names, "cov")]
        if (order := error_order(cov.names, errors.names, "cov", strict=True)) is not None:
            values = values[np.ix_(order, order)]
    if set(cov.units) == {PLAIN}:
        return values
    if len(set(cov.units)) > 1 or cov.units[0].kind != "number":
        raise TypeError("cov must have one unit, or be plain numbers in the data's units")
    root = square_root(cov.units[0])
    factors = [converted(np.ones(()), root, unit, "the root of cov") for unit in errors.units]
    return np.asarray(values * np.outer(factors, factors))


def _check_by_row(
    name: str, values: NDArray[Any], shape: tuple[int | None, ...], shared: str
) -> None:
    if values.shape == shape:
        return
    if shape[0] is None:
        other = "(errors for each row need the rows in memory, not chunks or a summary)"
    else:
        other = f"for all rows, or have shape {shape} for each row"
    raise ValueError(f"{name} must be {shared} {other}; got shape {values.shape}")


class Normal(_Formula):
    """Normal noise. Give exactly one of `sd` and `cov`.

    Parameters
    ----------
    sd : array_like, optional
        The standard deviation: a number, one for each column, or an array shaped like the data,
        with an error bar for each value. Zero means exact.
    cov : array_like, optional
        The covariance: shape (d, d), or (n, d, d) for a matrix for each row. It may be singular.
    mean : array_like, optional
        A number, or one for each column. Zero by default.
    """

    def __init__(
        self,
        *,
        sd: Any = None,
        cov: Any = None,
        mean: Any = None,
    ) -> None:
        super().__init__(sd=sd, cov=cov, mean=mean)
        self._needs_one_of("sd", "cov")

    def _centred(self, rows: int | None, dimension: int) -> Resolved:
        if "sd" in self._parameters:
            return self._symmetric("normal", "sd", rows, dimension)
        cov = np.atleast_2d(self._parameters["cov"])
        if cov.shape == (dimension, dimension):
            return Resolved(_core.Noise.correlated_normal(cov))
        _check_by_row("cov", cov, (rows, dimension, dimension), f"of shape {(dimension,) * 2}")
        return Resolved(own=ErrorBars("normal", cov))

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        centred = self._centred(rows, dimension)
        if "mean" not in self._parameters:
            return centred
        return centred + Resolved(_core.Noise().shifted(self._by_axis("mean", dimension)))


class Laplace(_Formula):
    """Laplace noise, independent on each axis. Give exactly one of `sd` and `scale`.

    Parameters
    ----------
    sd : array_like, optional
        The standard deviation: a number, one for each column, or an array shaped like the data.
    scale : array_like, optional
        The b of the density exp(-|y| / b) / 2b, which is sd / √2, in the same shapes.
    """

    def __init__(self, *, sd: Any = None, scale: Any = None) -> None:
        super().__init__(sd=sd, scale=scale)
        self._needs_one_of("sd", "scale")

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        return self._symmetric("laplace", "scale", rows, dimension)


class Uniform(_Formula):
    """Uniform noise about zero, independent on each axis. Give one of `half_width` and `sd`.

    Parameters
    ----------
    half_width : array_like, optional
        The noise lies between minus and plus this: a number, one for each column, or an array
        shaped like the data.
    sd : array_like, optional
        The standard deviation, which is half_width / √3, in the same shapes.
    """

    def __init__(self, *, half_width: Any = None, sd: Any = None) -> None:
        super().__init__(half_width=half_width, sd=sd)
        self._needs_one_of("half_width", "sd")

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        return self._symmetric("uniform", "half_width", rows, dimension)


class Gamma(_Formula):
    """Gamma noise, independent on each axis. It is positive, with mean shape × scale.

    Parameters
    ----------
    shape, scale : array_like
        A number, or one for each column. A shape of 1 gives exponential noise.
    """

    def __init__(self, *, shape: Any, scale: Any) -> None:
        super().__init__(shape=shape, scale=scale)

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        shape, scale = self._by_axis("shape", dimension), self._by_axis("scale", dimension)
        return Resolved(_core.Noise.gamma(shape, scale))


class Cauchy(_Formula):
    """Cauchy noise about zero, independent on each axis.

    Parameters
    ----------
    scale : array_like
        Half the interquartile range: a number, or one for each column.
    """

    def __init__(self, *, scale: Any) -> None:
        super().__init__(scale=scale)

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        return Resolved(_core.Noise.cauchy(self._by_axis("scale", dimension)))


class CharacteristicFunction(Prepared):
    """Noise of any law, given by its characteristic function E exp(+i t·Y).

    The function is tabulated here and never called again, so a saved fit holds no code.

    Parameters
    ----------
    function : callable
        Takes frequencies of shape (m,), or (m, dimension) past one dimension, and returns m real or
        complex values.
    dimension : int
        From 1 to 3. A one-dimensional law acts on each column independently.
    """

    def __init__(self, function: Callable[[NDArray[Any]], ArrayLike], dimension: int = 1) -> None:
        def flat(frequencies: NDArray[np.float64]) -> ArrayLike:
            return function(frequencies if dimension == 1 else frequencies.reshape(-1, dimension))

        # The search for the law's scale tries frequencies at which formulas overflow.
        with np.errstate(all="ignore"):
            law = _core.Noise.tabulated(flat, max(dimension, 0))
        super().__init__(law, f"CharacteristicFunction({getattr(function, '__name__', '...')})")
