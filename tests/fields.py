"""Densities built by hand from patches, blobs and atoms, and slow references for them."""

from dataclasses import dataclass, field

import numpy as np
from scipy import interpolate, stats

import lepski
from lepski import _core

OPEN = {"lower": -np.inf, "upper": np.inf, "periodic": False}
_SPLINE = interpolate.BSpline.basis_element(np.arange(-2.0, 3.0), extrapolate=False)


def limits(lower=-np.inf, upper=np.inf, periodic=False):
    return {"lower": float(lower), "upper": float(upper), "periodic": periodic}


def patch(coefficients, origin, steps, cuts=()):
    """`steps` has one lattice step to a row."""
    d = coefficients.ndim
    basis = np.eye(3)
    basis[:d, :d] = steps
    lattice = {
        "dimension": d,
        "shape": [*coefficients.shape, 1, 1][:3],
        "origin": [*map(float, origin), 0.0, 0.0][:3],
        "steps": basis.tolist(),
    }
    return {
        "lattice": lattice,
        "coefficients": coefficients.ravel().astype(float),
        "limits": [*cuts, OPEN, OPEN, OPEN][:3],
    }


def hump(shape, skew=0.3):
    """Smooth, lopsided coefficients that fade before the lattice ends."""
    axes = np.meshgrid(*(np.linspace(-5, 5, count) for count in shape), indexing="ij")
    return np.exp(-0.5 * sum(axis**2 for axis in axes)) * (1 + skew * np.tanh(sum(axes)))


def blobs(centres, weights, scales, factor):
    factor = np.atleast_2d(np.array(factor, dtype=float))
    return {
        "factor": {"size": len(factor), "values": factor.ravel()},
        "centres": np.array(centres, dtype=float).ravel(),
        "weights": np.array(weights, dtype=float),
        "scales": np.array(scales, dtype=float),
    }


def _patch_values(piece, points):
    d = points.shape[1]
    lattice = piece["lattice"]
    index = (points - lattice["origin"][:d]) @ np.linalg.inv(np.array(lattice["steps"])[:d, :d])
    values = piece["coefficients"].reshape(1, -1)
    for axis in range(d):
        count, cut = lattice["shape"][axis], piece["limits"][axis]
        gaps = index[:, axis, None] - np.arange(count)
        if cut["periodic"]:
            gaps = (gaps + count / 2) % count - count / 2
        inside = (points[:, axis] >= cut["lower"]) & (points[:, axis] <= cut["upper"])
        weights = np.nan_to_num(_SPLINE(gaps)) * inside[:, None]
        values = (weights[:, None, :] @ values.reshape(len(values), count, -1))[:, 0]
    return values[:, 0]


def _blob_values(piece, points, bounds):
    d = points.shape[1]
    factor = piece["factor"]["values"].reshape(d, d)
    shifts = [np.zeros(d)]
    for axis, cut in enumerate(bounds):
        if cut["periodic"]:
            period = np.eye(d)[axis] * (cut["upper"] - cut["lower"])
            shifts = [shift + turns * period for shift in shifts for turns in range(-15, 16)]
    total = np.zeros(len(points))
    members = zip(piece["centres"].reshape(-1, d), piece["weights"], piece["scales"], strict=True)
    for centre, weight, scale in members:
        law = stats.multivariate_normal(centre, scale**2 * factor @ factor.T)
        total += weight * sum(law.pdf(points + shift) for shift in shifts)
    return total


def gauss_rule(edges):
    """Nodes and weights that integrate over the panels between `edges`."""
    nodes, weights = np.polynomial.legendre.leggauss(6)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


@dataclass
class Handmade:
    """A field and its atoms, in the terms of a saved fit."""

    dimension: int
    patches: list = field(default_factory=list)
    blobs: list = field(default_factory=list)
    bounds: list = field(default_factory=list)
    atoms: dict = field(default_factory=dict)

    def reference(self, x):
        points = np.array(x, dtype=float).reshape(-1, self.dimension)
        inside = np.ones(len(points), dtype=bool)
        for axis, cut in enumerate(self.bounds):
            if cut["periodic"]:
                period = cut["upper"] - cut["lower"]
                points[:, axis] = cut["lower"] + (points[:, axis] - cut["lower"]) % period
            inside &= (points[:, axis] >= cut["lower"]) & (points[:, axis] <= cut["upper"])
        total = sum(_patch_values(piece, points) for piece in self.patches)
        total += sum(_blob_values(piece, points, self.bounds) for piece in self.blobs)
        return total * inside

    def normalised(self, mass):
        """Scales the pieces, whose mass is `mass`, to what the atoms leave."""
        factor = (1 - sum(self.atoms.values())) / mass
        for piece in self.patches:
            piece["coefficients"] = piece["coefficients"] * factor
        for piece in self.blobs:
            piece["weights"] = piece["weights"] * factor
        return self

    def uncut_mass(self):
        volumes = (abs(np.linalg.det(piece["lattice"]["steps"])) for piece in self.patches)
        sums = (piece["coefficients"].sum() for piece in self.patches)
        return np.dot(list(volumes), list(sums)) + sum(b["weights"].sum() for b in self.blobs)

    def density(self, *, signed=False):
        pieces = {key: getattr(self, key) for key in ("dimension", "patches", "blobs", "bounds")}
        atoms = [
            {"point": np.array(point, dtype=float, ndmin=1), "share": share}
            for point, share in self.atoms.items()
        ]
        estimate = {"density": pieces, "atoms": atoms}
        if signed:
            estimate = {"density": {"dimension": self.dimension}, "raw": {"field": pieces}}
        return lepski.Density(_core.restored({}, {"bounds": self.bounds}, estimate))
