"""Laws whose shapes lie outside the families that the default fit starts from.

No constant of the estimator may be calibrated on them, and they take nothing from `laws.py` or
`family.py`. Each is a formula on the line, or a change of variables of such laws, so its density is
exact. Nearly all of each law's mass lies within 4 of the origin on every axis.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.integrate import quad
from scipy.special import expit


@dataclass(frozen=True)
class Law:
    pdf: Callable  # of points shaped (n,) on the line, and (n, d) otherwise
    rvs: Callable  # of (size, random_state)


def formula(shape, low=-6.0, high=6.0, breaks=None):
    """The law proportional to a bounded `shape` on [low, high], drawn by rejection."""
    mass = quad(shape, low, high, points=breaks, limit=500)[0]
    ceiling = 1.05 * shape(np.linspace(low, high, 20_001)).max()

    def rvs(size, random_state):
        kept = np.empty(0)
        while len(kept) < size:
            x = random_state.uniform(low, high, size)
            kept = np.append(kept, x[random_state.uniform(0, ceiling, size) < shape(x)])
        return kept[:size]

    return Law(lambda x: shape(np.clip(x, low, high)) * ((low <= x) & (x <= high)) / mass, rvs)


def polyline(knots, heights):
    """Straight pieces between the knots. A knot given twice is a jump."""
    return formula(lambda x: np.interp(x, knots, heights), knots[0], knots[-1], knots)


def warp(law, power, centre):
    """The law of centre + sign(X) |X|^power, which has a pole of order 1 - 1/power at `centre`."""

    def pdf(y):
        distance = np.abs(y - centre)
        root = distance ** (1 / power)
        return law.pdf(np.sign(y - centre) * root) * root / (power * distance)

    def rvs(size, random_state):
        x = law.rvs(size, random_state)
        return centre + np.sign(x) * np.abs(x) ** power

    return Law(pdf, rvs)


def extend(law, error, location=lambda *x: 0.0, scale=lambda *x: 1.0):
    """One more coordinate: location(x) + scale(x) * error, where x follows `law`."""

    def pdf(points):
        *x, y = points.T
        given = law.pdf(x[0] if len(x) == 1 else points[:, :-1])
        width = np.where(given > 0, scale(*x), 1.0)
        return given * error.pdf((y - location(*x)) / width) / width

    def rvs(size, random_state):
        x = np.atleast_2d(law.rvs(size, random_state).T)
        return np.column_stack([*x, location(*x) + scale(*x) * error.rvs(size, random_state)])

    return Law(pdf, rvs)


def turn(law, angle, twist=0.0, axes=(0, 1)):
    """A rotation in the plane of two axes by angle + twist * radius, which keeps volume."""

    def rotate(points, sign):
        z = points[:, axes[0]] + 1j * points[:, axes[1]]
        z = z * np.exp(sign * 1j * (angle + twist * np.abs(z)))
        rotated = points.copy()
        rotated[:, axes] = np.column_stack([z.real, z.imag])
        return rotated

    return Law(
        lambda points: law.pdf(rotate(points, -1)),
        lambda size, random_state: rotate(law.rvs(size, random_state), 1),
    )


def isotropic(radius, dim):
    """A uniform direction in two or three dimensions, at a distance that follows `radius`."""

    def pdf(points):
        r = np.linalg.norm(points, axis=1)
        return radius.pdf(r) / {2: 2 * np.pi * r, 3: 4 * np.pi * r**2}[dim]

    def rvs(size, random_state):
        z = random_state.standard_normal((size, dim))
        return z * (radius.rvs(size, random_state) / np.linalg.norm(z, axis=1))[:, None]

    return Law(pdf, rvs)


FLAT = polyline([-1, 1], [1, 1])
WIDE = polyline([-2.3, 2.3], [1, 1])
BELL = formula(lambda x: np.cos(np.pi * x / 6) ** 4, -3, 3)  # of standard deviation 0.85

SMOOTH = {
    "double-well": formula(lambda x: np.exp(0.4 * x - 0.6 * (x**2 - 1.5) ** 2)),
    "ripple": formula(lambda x: (1 + 0.5 * np.sin(4 * x)) * np.exp(-(x**4) / 16)),
    "mesa": formula(lambda x: expit(9 * (x + 2)) * expit(3 * (1.5 - x))),
    "fringes": formula(lambda x: np.sinc(x / 1.3) ** 2, -3.9, 3.9),
    "chirp": formula(lambda x: (1.3 + np.sin((x + 3) ** 2 / 1.5)) * (9 - x**2) ** 2, -3, 3),
}
KINKED = {
    "sierra": polyline([-3, -1.9, -0.8, 0.1, 0.6, 2.9], [0, 3, 1, 5, 2, 0]),
    "arches": formula(lambda x: np.abs(np.sin(1.5 * x)) * (np.pi - x), -2 * np.pi / 3, np.pi, [0]),
}
SINGULAR = {
    "stairs": polyline([-2.6, -1.1, -1.1, 0.3, 0.3, 0.9, 0.9, 2.7], [1, 1, 4, 4, 7, 7, 2, 2]),
    "sawtooth": polyline([-2.7, -0.9, -0.9, 0.7, 0.7, 2.2], [0, 3, 0.5, 4, 1, 2]),
    "notch": formula(
        lambda x: BELL.pdf(x / 1.2) * (1 - 0.8 * (abs(x - 0.6) < 0.3)), -4, 4, [0.3, 0.9]
    ),
    "cusp": formula(lambda x: 1 - np.sqrt(np.abs(x - 0.2) / 3), -2.8, 3.2, [0.2]),
    # Poles of order 1/4, so that the density's square is integrable.
    "inner-pole": warp(BELL, 4 / 3, 0.3),
    "edge-pole": warp(polyline([0, 1.5, 2.4, 3.5], [2, 1, 2, 0]), 4 / 3, -2.4),
}
PLANE = {
    "spiral": turn(extend(WIDE, BELL, scale=lambda x: 0.35), 0.0, twist=1.8),
    "annulus": isotropic(polyline([1.4, 2.6], [1.4, 2.6]), 2),
    "target": isotropic(formula(lambda r: r * (1.1 + np.cos(5 * r)) * (9 - r**2), 0, 3), 2),
    "funnel": extend(BELL, BELL, scale=lambda x: 0.45 * np.exp(0.7 * x)),
    "wave": extend(WIDE, BELL, lambda x: 1.3 * np.sin(2.2 * x), lambda x: 0.45),
    "slanted-box": turn(extend(WIDE, FLAT), 0.5),
    "wedge": turn(extend(polyline([-2.5, 2], [0, 1]), FLAT, scale=lambda x: 1 + 0.4 * x), 2.0),
    "slanted-stairs": turn(extend(SINGULAR["stairs"], BELL), 0.9),
    "soft-swirl": turn(extend(SMOOTH["double-well"], BELL), 0.3, twist=0.4),
}
SPACE = {
    "helix": extend(
        extend(WIDE, BELL, lambda t: 1.6 * np.cos(2 * t), lambda t: 0.5),
        BELL,
        lambda t, x: 1.6 * np.sin(2 * t),
        lambda t, x: 0.5,
    ),
    "shell": isotropic(polyline([1.5, 2.2, 2.9], [0, 1, 0]), 3),
    "horn": extend(
        extend(BELL, BELL, scale=lambda t: 0.7 * np.exp(0.4 * t)),
        BELL,
        scale=lambda t, x: 0.7 * np.exp(0.4 * t),
    ),
    "slanted-brick": turn(turn(extend(extend(WIDE, FLAT), WIDE), 0.5), 0.7, axes=(1, 2)),
    "soft-sheet": extend(PLANE["soft-swirl"], BELL, lambda x, y: np.sin(x) * np.cos(y)),
}
