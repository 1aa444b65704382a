"""The laws of scipy.stats as noise: in closed form where the core has one, else tabulated."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.interpolate import CubicSpline

from lepski import _core

_Law = _core.Noise

# Each takes the shape parameters, and gives the law at location 0 and scale 1.
_CLOSED_FORMS: dict[type, Callable[..., _core.Noise]] = {
    type(stats.norm): lambda: _Law.normal([1]),
    type(stats.laplace): lambda: _Law.laplace([1]),
    type(stats.cauchy): lambda: _Law.cauchy([1]),
    type(stats.uniform): lambda: _Law.uniform([0.5]).shifted([0.5]),
    type(stats.expon): lambda: _Law.gamma([1], [1]),
    type(stats.gamma): lambda a: _Law.gamma([a], [1]),
    type(stats.erlang): lambda a: _Law.gamma([a], [1]),
    type(stats.chi2): lambda df: _Law.gamma([df / 2], [2]),
    type(stats.exponnorm): lambda k: _Law.normal([1]) + _Law.gamma([1], [k]),
    type(stats.laplace_asymmetric): lambda k: _Law.gamma([1], [1 / k]) + _Law.gamma([1], [-k]),
}

# For each circular law, one period of it, and the angle from which SciPy wraps its draws.
_CIRCULAR: dict[str, tuple[Any, float]] = {
    "vonmises": (stats.vonmises_line, -np.pi),
    "wrapcauchy": (stats.wrapcauchy, 0.0),
}
_TURN = 2 * np.pi

_BARS = 8192
_TAIL = 1e-13
_MOST_ATOMS = 100_000

# A spline through so many values of a smooth density gives its distribution function to _TOLERANCE.
_NODES = 769
_TOLERANCE = 1e-6

_Function = Callable[[Any], Any]


class _Univariate(NamedTuple):
    """One law, in the same terms for SciPy's two generations of classes."""

    density: _Function  # The pmf of a discrete law.
    cdf: _Function
    sf: _Function
    quartiles: NDArray[np.float64]
    support: NDArray[np.float64]


def _reach(law: _Univariate, tail: Callable[[Any, int], Any]) -> NDArray[np.float64]:
    """Two ends past which the mass, as `tail(distance, side)` puts it, is negligible."""
    low, centre, high = law.quartiles
    distances = (high - low) * 2.0 ** np.arange(64)
    ends = []
    for side in -1, 1:
        heavy = np.flatnonzero(tail(distances[:-1], side) > _TAIL)
        ends.append(centre + side * distances[heavy.max(initial=-1) + 1])
    return np.asarray(np.clip(ends, *law.support))


def _smooth_bars(law: _Univariate, ends: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """Edges about the median, and masses, from a spline of the density; None if it does not fit.

    Many smooth laws find their cdf by quadrature, which is slow, and wrong far into the tails.
    """
    low, centre, high = law.quartiles
    first, last = np.arcsinh((ends - centre) / (high - low))
    nodes, steps = np.linspace(first, last, _NODES), np.linspace(first, last, _BARS + 1)
    inside = np.clip(centre + (high - low) * np.sinh(nodes), *ends)
    heights = law.density(inside) * (high - low) * np.cosh(nodes)
    if not np.isfinite(heights).all():
        return None
    fine, coarse = (CubicSpline(nodes[::k], heights[::k]).antiderivative()(steps) for k in (1, 2))
    if max(abs(fine - coarse).max(), abs(fine[-1] - 1)) > _TOLERANCE:
        return None
    return (high - low) * np.sinh(steps), np.diff(fine).clip(0)


def _exact_bars(law: _Univariate, ends: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Edges about the median, and masses, from the cdf. It copes with poles, jumps and kinks."""
    low, centre, high = law.quartiles
    width = high - low
    if law.cdf(ends[:1])[0] + law.sf(ends[1:])[0] > _TOLERANCE:  # A far part was stepped over.
        ends = _reach(law, lambda r, side: (law.sf if side > 0 else law.cdf)(centre + side * r))
    # The bars widen in the tails, and narrow towards the ends, where a density may be unbounded.
    first, last = np.arcsinh((ends - centre) / width)
    edges = centre + width * np.sinh(np.linspace(first, last, _BARS + 1))
    near = np.geomspace(1e-12, 0.05, _BARS // 16) * width
    edges = np.unique(np.clip(np.r_[edges, ends[0] + near, ends[1] - near], *ends))
    lower, upper = edges[edges < centre], edges[edges > centre]
    masses = np.r_[np.diff(law.cdf(np.r_[lower, centre])), -np.diff(law.sf(np.r_[centre, upper]))]
    return np.r_[lower, centre, upper] - centre, masses.clip(0)


def _continuous(law: _Univariate, wrap_from: float | None = None) -> _core.Noise:
    """Tabulate the transform of a fine histogram, wrapped into one turn if it has a start."""
    centre = law.quartiles[1]
    ends = _reach(law, lambda r, side: r * law.density(centre + side * r))
    edges, masses = _smooth_bars(law, ends) or _exact_bars(law, ends)
    if wrap_from is not None:
        start = wrap_from - centre
        cumulative, turns = np.r_[0, masses.cumsum()], np.arange(-1, 2) - start // _TURN - 1
        wrapped = np.union1d(start + (edges - start) % _TURN, [start, start + _TURN])
        shares = np.interp(wrapped[:, None] + _TURN * turns, edges, cumulative).sum(axis=1)
        edges, masses = wrapped, np.diff(shares)
    transform = partial(_core.histogram_transform, edges, masses / masses.sum())
    return _Law.tabulated(transform, 1).shifted([centre])


def _on_points(points: NDArray[Any], masses: NDArray[Any]) -> _core.Noise:
    points, masses = points[masses > _TAIL], masses[masses > _TAIL]
    if len(points) == 1:
        return _Law().shifted(points)
    return _Law.tabulated(partial(_core.fourier_sum, points, masses / masses.sum()), 1)


def _on_integers(law: _Univariate) -> _core.Noise:
    first = max(law.quartiles[1] - _MOST_ATOMS // 2, law.support[0])
    points = np.arange(first, min(first + _MOST_ATOMS, law.support[1] + 1))
    masses = law.density(points)
    if masses.sum() < 1 - _TOLERANCE:
        raise ValueError(
            f"noise is a discrete law that spreads over more than {_MOST_ATOMS:,} values: "
            "give a continuous law of the same shape"
        )
    return _on_points(points, masses)


def _circular(name: str, shape: float, loc: float, scale: float) -> _core.Noise:
    """One period of the law, wrapped as SciPy's draws are unless the period exceeds 2π."""
    family, start = _CIRCULAR[name]
    law = family(shape, loc, scale)
    ends = law.ppf([0.25, 0.5, 0.75]), np.array(law.support())
    return _continuous(_Univariate(law.pdf, law.cdf, law.sf, *ends), start if scale <= 1 else None)


def _tabulated(law: Any, functions: tuple[_Function, ...], *, discrete: bool) -> list[_core.Noise]:
    """One law for each column, from SciPy's density, cdf, sf and quantile function."""
    *values, quantile = functions
    quartiles = quantile(np.array([[0.25], [0.5], [0.75]])).T
    supports = np.broadcast_to(
        np.column_stack(np.broadcast_arrays(*law.support())), (len(quartiles), 2)
    )

    def column(function: _Function, j: int) -> _Function:
        return lambda x: function(x[:, None])[:, j]

    laws = []
    for j, ends in enumerate(zip(quartiles, supports, strict=True)):
        density, cdf, sf = (column(function, j) for function in values)
        laws.append(
            (_on_integers if discrete else _continuous)(_Univariate(density, cdf, sf, *ends))
        )
    return laws


def _check_parameters(law: Any, name: str) -> None:
    support = np.array(np.broadcast_arrays(*law.support()), dtype=float)
    if support.ndim > 2 or support[0].size > 32:
        raise ValueError(
            f"the parameters of a scipy.stats law must be numbers, or one for each column; got "
            f"shape {support.shape[1:]}. For an error bar on each row use lepski.Normal(sd=...)"
        )
    if np.isnan(support).any():
        raise ValueError(f"noise is {name} with invalid parameters")


def _frozen(law: Any) -> list[_core.Noise]:
    """The laws of an `rv_continuous` or an `rv_discrete`."""
    family = law.dist
    shapes = (family.shapes or "").replace(",", " ").split()
    given = dict(zip([*shapes, "loc", "scale"], law.args, strict=False)) | law.kwds
    loc, scale = given.pop("loc", 0.0), given.pop("scale", 1.0)
    columns = np.broadcast(loc, scale, *(given[name] for name in shapes))
    if closed_form := _CLOSED_FORMS.get(type(family)):
        return [closed_form(*shape).mapped([b]).shifted([a]) for a, b, *shape in columns]
    if family.name in _CIRCULAR:
        return [_circular(family.name, shape, a, b) for a, b, shape in columns]
    # The standard law is tabulated, since a discrete one finds no mass at (k + loc) - loc.
    standard = family(**given)
    if hasattr(family, "xk"):
        laws = [_on_points(family.xk, family.pk)]
    else:
        discrete = isinstance(family, stats.rv_discrete)
        density = standard.pmf if discrete else standard.pdf
        laws = _tabulated(
            standard, (density, standard.cdf, standard.sf, standard.ppf), discrete=discrete
        )
    moves = np.broadcast(loc, scale, np.arange(len(laws)))
    return [laws[j].mapped([b]).shifted([a]) for a, b, j in moves]


def _random_variable(law: Any) -> list[_core.Noise]:
    """The laws of a class such as `scipy.stats.Normal`, or of one built from such."""
    kinds = {kind.__name__ for kind in type(law).__mro__}
    if kinds & {"Normal", "Uniform"}:
        unit = _Law.normal([1]) if "Normal" in kinds else _Law.uniform([3**0.5])
        moves = np.broadcast(law.mean(), law.standard_deviation())
        return [unit.mapped([sd]).shifted([mean]) for mean, sd in moves]
    discrete = "DiscreteDistribution" in kinds
    functions = (law.pmf if discrete else law.pdf, law.cdf, law.ccdf, law.icdf)
    return _tabulated(law, functions, discrete=discrete)


def from_scipy(law: Any) -> tuple[_core.Noise, str]:
    """The law and its name. Parameters that are arrays give one law for each column."""
    if type(law).__name__ == "multivariate_normal_frozen":
        return _Law.correlated_normal(law.cov).shifted(law.mean), "scipy.stats.multivariate_normal"
    if isinstance(law, stats.rv_continuous | stats.rv_discrete) and not law.shapes:
        law = law()
    frozen = isinstance(getattr(law, "dist", None), stats.rv_continuous | stats.rv_discrete)
    if not frozen and not hasattr(law, "icdf"):
        raise TypeError(
            "noise from scipy.stats must be a frozen univariate law, such as scipy.stats.t(5) or "
            f"scipy.stats.Normal(), or a frozen multivariate_normal; got {type(law).__name__}. "
            "Give any other law as lepski.CharacteristicFunction or lepski.NoiseSample"
        )
    name = f"scipy.stats.{law.dist.name if frozen else type(law).__name__}"
    with np.errstate(all="ignore"):
        _check_parameters(law, name)
        return _Law.stacked(_frozen(law) if frozen else _random_variable(law)), name
