"""Laws built by hand from latent fields and transforms, and slow references for them."""

from dataclasses import dataclass, field

import numpy as np
from scipy import stats

import lepski
from fields import Handmade, blobs, gauss_rule, hump, limits, patch
from lepski import _core

FAR = 1e6


@dataclass
class Map:
    """A monotone rational quadratic spline, as Durkan and others (2019) write it."""

    knots: np.ndarray = field(default_factory=lambda: np.empty(0))
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    slopes: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __call__(self, x):
        """z and dz/dx, from above at a jump."""
        x = np.asarray(x, dtype=float)
        if not len(self.knots):
            return x, np.ones_like(x)
        after = np.searchsorted(self.knots, x, side="right")
        k = np.clip(after - 1, 0, len(self.knots) - 2)
        width, rise = np.diff(self.knots)[k], np.diff(self.values)[k]
        first, second = self.slopes[k], self.slopes[k + 1]
        with np.errstate(all="ignore"):
            s, t = rise / width, (x - self.knots[k]) / width
            divisor = s + (first + second - 2 * s) * t * (1 - t)
            z = self.values[k] + rise * (s * t**2 + first * t * (1 - t)) / divisor
            slope = s**2 * (second * t**2 + 2 * s * t * (1 - t) + first * (1 - t) ** 2) / divisor**2
        z, slope = np.where(rise == 0, self.values[k], z), np.where(rise == 0, 0, slope)
        end = np.where(after == 0, 0, -1)
        beyond = (after == 0) | (after == len(self.knots))
        line = self.values[end] + self.slopes[end] * (x - self.knots[end])
        return np.where(beyond, line, z), np.where(beyond, self.slopes[end], slope)

    def span(self, x):
        """The latent ends of the jump at x."""
        return self.values[self.knots == x][[0, -1]]


def logarithm(count=200, reach=9.0):
    z = np.linspace(-reach, reach, count)
    return Map(np.exp(z), z, np.exp(-z))


def asinh(scale=1.0, count=120):
    z = np.linspace(-9, 9, count)
    return Map(scale * np.sinh(z), z, 1 / (scale * np.cosh(z)))


def censored(at=-0.5):
    """x = max(z - at, 0)."""
    return Map(np.array([0.0, 0.0]), np.array([-FAR, at]), np.ones(2))


def steps(levels, cuts):
    """x is levels[k] where z lies between cuts k - 1 and k."""
    values = np.repeat([-FAR, *cuts, FAR], 2)[1:-1]
    return Map(np.repeat(np.array(levels, dtype=float), 2), values, np.ones(len(values)))


def scores(law, knots):
    """The normal scores of a law with a `cdf`, `sf` and `pdf`."""
    below = law.cdf(knots)
    z = np.where(below < 0.5, stats.norm.ppf(below), stats.norm.isf(law.sf(knots)))
    return Map(
        knots, np.maximum.accumulate(z), np.maximum(law.pdf(knots) / stats.norm.pdf(z), 1e-200)
    )


@dataclass
class Comb:
    """Normal peaks of one width."""

    centres: np.ndarray
    weights: np.ndarray
    width: float

    def cdf(self, x):
        return stats.norm.cdf(x[:, None], self.centres, self.width) @ self.weights

    def sf(self, x):
        return stats.norm.sf(x[:, None], self.centres, self.width) @ self.weights

    def pdf(self, x):
        return stats.norm.pdf(x[:, None], self.centres, self.width) @ self.weights


def column(values=(), width=0.01, discrete=False):
    return {"values": np.array(values, dtype=float), "width": float(width), "discrete": discrete}


def normal(mean, cov, mass=1.0):
    """A latent field of one normal density."""
    cov = np.atleast_2d(cov)
    return Handmade(len(cov), blobs=[blobs([mean], [mass], [1.0], np.linalg.cholesky(cov))])


def student(centres, cov, degrees):
    """A latent field of Student densities with equal weights, as it is saved."""
    mixture = {
        "degrees": float(degrees),
        "weights": np.full(len(centres), 1 / len(centres)),
        "centres": np.ravel(centres).astype(float),
        "factors": np.tile(np.linalg.cholesky(cov).ravel(), len(centres)),
    }
    return {"dimension": len(cov), "mixtures": [mixture]}


def spline(shape, steps, mass=1.0):
    """A latent field of one patch, centred on zero."""
    steps = np.atleast_2d(np.array(steps, dtype=float))
    origin = -(np.array(shape) - 1) / 2 @ steps
    made = Handmade(len(shape), patches=[patch(hump(shape), origin, steps)])
    return made.normalised(made.uncut_mass() / mass)


def _saved(made):
    if isinstance(made, dict):
        return made
    return {key: getattr(made, key) for key in ("dimension", "patches", "blobs", "bounds")}


@dataclass
class HandmadeLaw:
    terms: list  # Pairs of a list of maps and a latent field.
    plain: Handmade | None = None
    atoms: dict = field(default_factory=dict)
    columns: list = field(default_factory=list)
    bounds: list = field(default_factory=list)

    @property
    def dimension(self):
        return self.plain.dimension if self.plain else len(self.terms[0][0])

    def reference(self, x, jumps=()):
        """The density of the terms, or on the axes in `jumps` their mass at these values."""
        points = np.array(x, dtype=float).reshape(-1, self.dimension)
        total = self.plain.reference(points) if self.plain and not jumps else np.zeros(len(points))
        for maps, latent in self.terms:
            if not jumps:
                z, slopes = zip(*(m(x) for m, x in zip(maps, points.T, strict=True)), strict=True)
                total += latent.reference(np.transpose(z)) * np.prod(slopes, axis=0)
                continue
            for i, point in enumerate(points):
                if any((maps[j].knots == point[j]).sum() < 2 for j in jumps):
                    continue
                rules = [
                    gauss_rule(np.linspace(*maps[j].span(x).clip(-8, 8), 1 + 48 // len(jumps) ** 2))
                    if j in jumps
                    else maps[j]([x])
                    for j, x in enumerate(point)
                ]
                z, weights = (np.meshgrid(*part) for part in zip(*rules, strict=True))
                total[i] += latent.reference(np.stack(z, -1)) @ np.prod(weights, axis=0).ravel()
        return total

    def estimate(self):
        plain = self.plain or Handmade(self.dimension)
        return {
            "density": _saved(plain) | {"bounds": self.bounds},
            "transformed": [
                {"transforms": [dict(vars(m)) for m in maps], "latent": _saved(latent)}
                for maps, latent in self.terms
            ],
            "atoms": [
                {"point": np.array(point, dtype=float, ndmin=1), "share": share}
                for point, share in self.atoms.items()
            ],
            "columns": self.columns,
        }

    def density(self):
        return lepski.Density(_core.restored({}, {"bounds": self.bounds}, self.estimate()))

    def fitted(self, count, bandwidth):
        """As if it had been fitted to its own draws."""
        rows = self.density().rvs(count, random_state=0)
        sample = _core.state_of(lepski.fit(rows, bandwidth=bandwidth)._core)[0]
        estimate = self.estimate() | {"bandwidth": np.array(bandwidth, dtype=float, ndmin=1)}
        return lepski.Density(_core.restored(sample, {"bounds": self.bounds}, estimate))


TILTED = [[0.25, 0.2], [-0.08, 0.1]]
COUNTS = steps([0, 1, 2, 4], [-0.4, 0.3, 1.2])
LEVELS = column([0, 1, 2, 4], 1, discrete=True)


def correlated(dimension, correlation):
    return np.eye(dimension) * (1 - correlation) + correlation


def line():
    terms = [([logarithm()], spline([41], [[0.2]], 0.5)), ([asinh()], normal([0.5], 0.8, 0.3))]
    return HandmadeLaw(terms, normal([1.0], 2.0, 0.1), {2.0: 0.1}, [column([2.0])])


def plane():
    terms = [
        ([logarithm(), asinh()], spline([41, 31], TILTED, 0.5)),
        ([Map(), asinh(2.0)], spline([31, 35], np.diag([0.3, 0.2]), 0.3)),
    ]
    return HandmadeLaw(terms, normal([1, 0], np.diag([2.0, 3.0]), 0.2))


def zeros():
    """The first column has zeros, and one point on that line is an atom."""
    terms = [
        ([censored(), asinh()], spline([41, 31], TILTED, 0.6)),
        ([censored(0.2), Map()], normal([0, 1], correlated(2, 0.7), 0.3)),
    ]
    columns = [column([0], 0.02), column([], 0.05)]
    return HandmadeLaw(terms, None, {(0.0, 1.5): 0.1}, columns, [limits(0), limits()])


def counts():
    """The first column is discrete."""
    terms = [
        ([COUNTS, asinh()], spline([41, 31], TILTED, 0.6)),
        ([COUNTS, Map()], normal([0, 1], correlated(2, 0.9), 0.4)),
    ]
    return HandmadeLaw(terms, columns=[LEVELS, column()])


def table(dimension=3, correlation=0.5):
    """Every column is discrete."""
    latent = normal(np.zeros(dimension), correlated(dimension, correlation))
    return HandmadeLaw([([COUNTS] * dimension, latent)], columns=[LEVELS] * dimension)


def poisson():
    levels = np.arange(15.0)
    shares = stats.poisson.pmf(levels, 3.5) + 0.1 * (levels == 10)
    floor = normal([4], 40.0, 1e-9)
    atoms = dict(zip(levels, (1 - 1e-9) * shares / shares.sum(), strict=True))
    return HandmadeLaw([], floor, atoms, [column(levels, 1, discrete=True)])
