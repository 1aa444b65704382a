"""Frozen scipy.stats laws as noise: in closed form where the core has one, else tabulated."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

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

_BARS = 8192
_TAIL = 1e-13
_MOST_ATOMS = 100_000


def _continuous(law: Any) -> _core.Noise:
    """Tabulate the transform of a histogram whose bars have their exact masses."""
    low, centre, high = law.ppf([0.25, 0.5, 0.75])
    width = high - low
    support = law.support()
    distances = width * 2.0 ** np.arange(32)
    below = min(np.count_nonzero(law.cdf(centre - distances) > _TAIL), 31)
    above = min(np.count_nonzero(law.sf(centre + distances) > _TAIL), 31)
    ends = np.clip([centre - distances[below], centre + distances[above]], *support)
    # The bars widen in the tails, and narrow towards the ends, where a density may be unbounded.
    first, last = np.arcsinh((ends - centre) / width)
    edges = centre + width * np.sinh(np.linspace(first, last, _BARS + 1))
    near = np.geomspace(1e-12, 0.05, _BARS // 16) * width
    edges = np.unique(np.clip(np.r_[edges, ends[0] + near, ends[1] - near], *ends))
    lower, upper = edges[edges < centre], edges[edges > centre]
    masses = np.r_[np.diff(law.cdf(np.r_[lower, centre])), -np.diff(law.sf(np.r_[centre, upper]))]
    offsets = np.r_[lower, centre, upper] - centre
    transform = partial(_core.histogram_transform, offsets, masses / masses.sum())
    return _Law.tabulated(transform, 1).shifted([centre])


def _discrete(law: Any) -> _core.Noise:
    points: NDArray[Any]
    if hasattr(law.dist, "xk"):
        points = law.dist.xk + (law.support()[0] - law.dist.xk[0])
    else:
        centre = law.median()
        points = centre + np.arange(-_MOST_ATOMS // 2, _MOST_ATOMS // 2)
    masses = law.pmf(points)
    if masses.sum() < 1 - 1e-6:
        raise ValueError(
            f"noise is a discrete law that spreads over more than {_MOST_ATOMS:,} values: "
            "give a continuous law of the same shape"
        )
    points, masses = points[masses > _TAIL], masses[masses > _TAIL]
    if len(points) == 1:
        return _Law().shifted(points)
    return _Law.tabulated(partial(_core.fourier_sum, points, masses / masses.sum()), 1)


def _univariate(law: Any, parameters: dict[str, float], shapes: list[str]) -> _core.Noise:
    if np.isnan(law.support()).any():
        raise ValueError(f"noise is scipy.stats.{law.dist.name} with invalid {parameters}")
    if closed_form := _CLOSED_FORMS.get(type(law.dist)):
        standard = closed_form(*(parameters[name] for name in shapes))
        return standard.mapped([parameters.get("scale", 1)]).shifted([parameters.get("loc", 0)])
    with np.errstate(all="ignore"):
        return _discrete(law) if isinstance(law.dist, stats.rv_discrete) else _continuous(law)


def from_scipy(law: Any) -> tuple[_core.Noise, str]:
    """The law and its name. Parameters that are arrays give one law for each column."""
    if type(law).__name__ == "multivariate_normal_frozen":
        return _Law.correlated_normal(law.cov).shifted(law.mean), "scipy.stats.multivariate_normal"
    if isinstance(law, stats.rv_continuous | stats.rv_discrete) and not law.shapes:
        law = law()
    if not isinstance(getattr(law, "dist", None), stats.rv_continuous | stats.rv_discrete):
        raise TypeError(
            "noise from scipy.stats must be a frozen univariate law, such as scipy.stats.t(5), or "
            f"a frozen multivariate_normal; got {type(law).__name__}. Give any other law as "
            "lepski.CharacteristicFunction or lepski.NoiseSample"
        )
    shapes = (law.dist.shapes or "").replace(",", " ").split()
    given = dict(zip([*shapes, "loc", "scale"], law.args, strict=False)) | law.kwds
    columns = np.broadcast(0.0, *given.values())
    if columns.ndim > 1 or columns.size > 32:
        raise ValueError(
            f"the parameters of a scipy.stats law must be numbers, or one for each column; got "
            f"shape {columns.shape}. For an error bar on each row use lepski.Normal(sd=...)"
        )
    laws = []
    for values in columns:
        parameters = dict(zip(given, np.atleast_1d(values)[1:].tolist(), strict=True))
        single = law.dist(**parameters) if columns.ndim else law
        laws.append(_univariate(single, parameters, shapes))
    return _Law.stacked(laws), f"scipy.stats.{law.dist.name}"
