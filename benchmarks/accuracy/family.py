"""A large random family of laws, on which the constants are calibrated."""

import numpy as np
from cases import Case
from scipy import stats

from laws import Mixture, Product, Ring


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_shape(rng):
    """A family and its shape parameters: symmetric, skewed, heavy-tailed or bounded."""
    shapes = [
        (stats.norm, ()),
        (stats.norm, ()),
        (stats.gamma, (log_uniform(rng, 3, 20),)),
        (stats.lognorm, (rng.uniform(0.2, 0.8),)),
        (stats.t, (log_uniform(rng, 2.5, 12),)),
        (stats.beta, (rng.uniform(2.5, 7), rng.uniform(2.5, 9))),
        (stats.skewnorm, (rng.uniform(-6, 6),)),
        (stats.weibull_min, (rng.uniform(2.2, 6),)),
        (stats.logistic, ()),
        (stats.gumbel_l, ()),
        (stats.exponnorm, (rng.uniform(0.7, 3),)),
        (stats.gennorm, (rng.uniform(2.5, 5),)),
        (stats.johnsonsu, (rng.uniform(-1, 1), rng.uniform(1.2, 2.5))),
    ]
    return shapes[rng.integers(len(shapes))]


def rough_shape(rng):
    """Cusps, kinks, jumps and very heavy tails."""
    shapes = [
        (stats.laplace_asymmetric, (log_uniform(rng, 0.5, 2),)),
        (stats.triang, (rng.uniform(0.1, 0.9),)),
        (stats.expon, ()),
        (stats.uniform, ()),
        (stats.halfnorm, ()),
        (stats.gamma, (rng.uniform(1.5, 2.5),)),
        (stats.t, (rng.uniform(1, 2),)),
        (stats.lognorm, (rng.uniform(0.8, 1.3),)),
        (stats.lomax, (rng.uniform(1.5, 5),)),
        (stats.semicircular, ()),
    ]
    return shapes[rng.integers(len(shapes))]


def placed(shape, median, spread):
    """The law with this median, and the interquartile range of a normal law of this spread."""
    family, parameters = shape
    low, middle, high = family.ppf([0.25, 0.5, 0.75], *parameters)
    scale = 1.349 * spread / (high - low)
    return family(*parameters, loc=median - scale * middle, scale=scale)


def line_law(rng, rough):
    kind = rng.random()
    if rough and kind < 0.45:
        return placed(rough_shape(rng), 0, rng.uniform(0.4, 0.9))
    if not rough and kind < 0.5:
        return placed(smooth_shape(rng), 0, rng.uniform(0.5, 1))
    count = rng.integers(3, 9) if rough else rng.choice([2, 2, 2, 3])
    normal = rng.random() < 0.35
    parts = []
    for _ in range(count):
        pick = rough_shape if rough and rng.random() < 0.12 else smooth_shape
        spread = log_uniform(rng, 0.04, 0.9) if rough else log_uniform(rng, 0.2, 0.9)
        law = placed((stats.norm, ()) if normal else pick(rng), rng.uniform(-2, 2) * 0.9, spread)
        parts.append((rng.gamma(3) * spread**0.6, law))
    return Mixture(*parts)


class Turned:
    """A law rotated about the origin and then moved."""

    def __init__(self, law, rotation, offset):
        self.law, self.rotation, self.offset = law, rotation, offset

    def pdf(self, x):
        return self.law.pdf((x - self.offset) @ self.rotation)

    def rvs(self, size, random_state):
        return self.law.rvs(size=size, random_state=random_state) @ self.rotation.T + self.offset


def cluster(rng, dim, least, offset):
    normal = rng.random() < 0.5
    shapes = [(stats.norm, ()) if normal else smooth_shape(rng) for _ in range(dim)]
    size = log_uniform(rng, least, 0.9)
    axes = [placed(shape, 0, size * log_uniform(rng, 0.45, 1.1)) for shape in shapes]
    law = Product(*axes, bend=0 if normal else rng.choice([0, rng.uniform(-0.5, 0.5)]))
    return size, Turned(law, stats.special_ortho_group.rvs(dim, random_state=rng), offset)


def space_law(rng, dim):
    kind = rng.random()
    if kind < 0.12 and dim == 2:
        shape = rng.uniform(15, 70)
        return Ring(stats.gamma(shape, 0, rng.uniform(1.3, 2.3) / shape))
    if kind < 0.4:
        axes = [line_law(rng, rough=dim == 2 and rng.random() < 0.25) for _ in range(dim)]
        bend, shear = (
            rng.choice([0, 0, rng.uniform(-0.4, 0.4)]),
            rng.choice([0, rng.normal(0, 0.5)]),
        )
        return Product(*axes, bend=bend, shear=shear)
    if kind < 0.55:
        return cluster(rng, dim, 0.7, np.zeros(dim))[1]
    least = 0.2 if dim == 2 else 0.4
    found = [
        cluster(rng, dim, least, rng.uniform(-1.7, 1.7, dim)) for _ in range(rng.integers(2, 6))
    ]
    return Mixture(*[(rng.gamma(3) * size, law) for size, law in found])


def random_cases(job, count, seed, repeats=2):
    """Cases of one of the jobs in `cases.py`, with n from 50 to a million."""
    rng = np.random.default_rng([seed, *job.encode()])
    dim = int(job[-1])
    for index in range(count):
        rough = rng.random() < {"kde1": 0.45, "slope1": 0}.get(job, 0.12)
        law = line_law(rng, rough) if dim == 1 else space_law(rng, dim)
        smallest, usual = (50, 300) if dim == 1 else (150, 700)
        wide = rng.random() < 0.2
        n = int(log_uniform(rng, smallest, 1e6) if wide else log_uniform(rng, usual, 1e5))
        noise = {}
        if job.startswith(("deconv", "partial")):
            draws = law.rvs(size=2000, random_state=rng)
            spread = float(np.min(np.diff(np.quantile(draws, [0.1, 0.9], axis=0), axis=0))) / 2.56
            partial = job.startswith("partial")
            noise = {
                "noise": str(rng.choice(["normal", "laplace"])),
                "sd": spread
                * (log_uniform(rng, 0.4, 1.5) if partial else log_uniform(rng, 0.15, 1)),
                "alpha": rng.uniform(0.2, 0.85) if partial else 1.0,
            }
        points = {1: 2048, 2: 128, 3: 40}[dim]
        name = f"{seed}-{index}"
        yield Case(job, name, law, n, repeats, points, dim, slope=job == "slope1", **noise)
