"""The linear estimates and the calibrated rules, by direct sums and double loops.

Nothing here is binned and nothing uses an FFT. Noise is independent across axes with alpha = 1, or
one-dimensional, so that M_h is a product.
"""

import itertools
import math

import numpy as np


def default_transform(t):
    return np.exp(-(np.abs(t) ** 6))


def no_noise(t):
    return np.ones_like(t)


def axis_kernel(
    offsets, bandwidths, *, transform=default_transform, end=1.8, noise=no_noise, order=0
):
    """The x-derivative of M(Z - x) at Z - x = `offsets`: Lepski (2016), (4.8), by quadrature.

    Several bandwidths give the convolution of their kernels. `noise` is 1 - alpha + alpha phi(t).
    """
    bandwidths = np.atleast_1d(bandwidths)
    step = 2 * np.pi / (np.abs(offsets).max() + 60 * bandwidths.max() + 20)
    t = np.arange(step / 2, end / bandwidths.max(), step)
    spectrum = (
        np.prod([transform(t * h) for h in bandwidths], axis=0) / noise(t) * (-1j * t) ** order
    )
    return (np.exp(1j * offsets[..., None] * t) @ spectrum).real * step / np.pi


def terms_at(rows, points, bandwidth, *, order=None, **kernel):
    """M_h(Z_i - x), with a row for each point and a column for each i."""
    order = order or [0] * rows.shape[1]
    factors = [
        axis_kernel(rows[:, j] - points[:, j, None], bandwidth[j], order=order[j], **kernel)
        for j in range(rows.shape[1])
    ]
    return np.prod(factors, axis=0)


def _summed(factors):
    letters = "abc"[: len(factors)]
    return np.einsum(",".join(f"{a}i" for a in letters) + "->" + letters, *factors, optimize=True)


class Family:
    """Every estimate, with its variance and its filter, on the product of `axes`."""

    def __init__(self, rows, axes, noise=no_noise):
        self.rows, self.axes, self.noise = rows, axes, noise
        self.size, self.dimension = rows.shape
        self.cell = math.prod(axis[1] - axis[0] for axis in axes)
        self._factors, self._estimates = {}, {}

    def _factor(self, j, bandwidths):
        if (j, bandwidths) not in self._factors:
            offsets = self.rows[:, j] - self.axes[j][:, None]
            self._factors[j, bandwidths] = axis_kernel(offsets, bandwidths, noise=self.noise)
        return self._factors[j, bandwidths]

    def estimate(self, *vectors):
        """The estimate whose kernel is the convolution of those of the bandwidth vectors."""
        key = tuple(sorted(vectors))
        if key not in self._estimates:
            factors = [
                self._factor(j, tuple(sorted(h))) for j, h in enumerate(zip(*key, strict=True))
            ]
            self._estimates[key] = _summed(factors) / self.size
        return self._estimates[key]

    def variance(self, h):
        return (
            _summed([self._factor(j, (h[j],)) ** 2 for j in range(self.dimension)]) / self.size**2
        )

    def peak(self, h):
        offsets = np.linspace(-3, 3, 301)
        return math.prod(np.abs(axis_kernel(offsets * b, b, noise=self.noise)).max() for b in h)

    def norm(self, values, p):
        return (np.sum(np.abs(values) ** p) * self.cell) ** (1 / p)

    def filter_integrals(self, first, second=None):
        """V and Q for the difference of two filters, each given as a list of bandwidth vectors."""
        t = np.arange(0.075, 6, 0.15)

        def weighted(vectors):
            factors = [
                np.prod([default_transform(t * b) for b in h], axis=0) / np.abs(self.noise(t))
                for h in zip(*vectors, strict=True)
            ]
            return math.prod(np.ix_(*factors))

        squares = (weighted(first) - (weighted(second) if second else 0)) ** 2
        cell = (0.15 / np.pi) ** self.dimension
        return squares.sum() * cell, (squares**2).sum() * cell


def lattice(candidates, isotropic=False):
    return list(zip(*candidates, strict=True) if isotropic else itertools.product(*candidates))


def join(h, eta):
    return tuple(map(max, h, eta))


def global_table(family, vectors, auxiliary, p, constants):
    """The comparison and the penalty of each candidate."""
    own = {h: family.filter_integrals([h]) for h in vectors}
    r = min(p, 2 * (p / 2) ** constants["tempering"])
    normal_norm = math.sqrt(2) * (math.gamma((r + 1) / 2) / math.sqrt(math.pi)) ** (1 / r)
    errors = {h: (normal_norm * family.norm(np.sqrt(family.variance(h)), p)) ** 2 for h in vectors}
    coarsest = min(q for _, q in own.values())
    spread = 2 * constants["roughness"]
    comparison = np.zeros(len(vectors))
    for (index, h), eta in itertools.product(enumerate(vectors), vectors):
        pair = [join(h, eta)] if auxiliary == "join" else [h, eta]
        if pair == [eta]:
            continue
        v, q = family.filter_integrals(pair, [eta])
        x = 1 + constants["growth"] * math.log(own[eta][1] / coarsest)
        x += constants["separation"] * max(math.log(own[eta][1] / own[pair[0]][1]), 0)
        threshold = (
            constants["variance"] * v
            + constants["deviation"] * math.sqrt(spread * q * x)
            + constants["bernstein"] * spread * x * q / v
        )
        distance = family.norm(family.estimate(*pair) - family.estimate(eta), p) ** 2
        comparison[index] = max(comparison[index], distance - threshold * errors[eta] / own[eta][0])
    return comparison, constants["penalty"] * np.array([errors[h] for h in vectors])


def pointwise_criteria(family, vectors, pilot, constants):
    """The criterion of each candidate at every point: Lepski-Willer (2.2), calibrated."""
    peaks = {h: family.peak(h) for h in vectors}
    energies = {h: family.filter_integrals([h])[0] for h in vectors}
    majorants = {}
    for h in vectors:
        level = constants["local_growth"] * math.log(energies[h] / energies[vectors[-1]])
        level += constants["local_beyond"] * max(math.log(energies[h] / energies[pilot]), 0)
        level += constants["local_base"]
        jump = constants["local_bernstein"] * level * peaks[h] / family.size
        majorants[h] = np.sqrt(level * family.variance(h)) + jump
    criteria = []
    for h in vectors:
        excesses = [
            np.abs(family.estimate(join(h, eta)) - family.estimate(eta))
            - majorants[join(h, eta)]
            - majorants[eta]
            for eta in vectors
        ]
        above = [majorants[eta] for eta in vectors if join(h, eta) == eta]
        criteria.append(
            np.maximum(np.max(excesses, axis=0), 0)
            + constants["local_penalty"] * np.max(above, axis=0)
        )
    return np.array(criteria)
