"""Random laws for calibration that no small mixture holds: polygons, ripples, swayed products."""

import numpy as np
from cases import Case
from family import Turned, log_uniform, placed, rough_shape, smooth_shape
from scipy import stats

from laws import Mixture, Product


class Swayed:
    """A product law whose last axis is moved and stretched by a smooth function of its first."""

    def __init__(self, rng, axes):
        self.law = Product(*axes)
        self.sway, self.turns = rng.uniform(0, 1.2), rng.uniform(0.5, 2.5)
        self.stretch = rng.choice([0, rng.uniform(0.2, 0.7)])

    def frame(self, first):
        return self.sway * np.sin(self.turns * first), np.exp(self.stretch * np.tanh(first))

    def pdf(self, x):
        shift, scale = self.frame(x[:, 0])
        return self.law.pdf(np.c_[x[:, :-1], (x[:, -1] - shift) / scale]) / scale

    def rvs(self, size, random_state):
        x = self.law.rvs(size=size, random_state=random_state)
        shift, scale = self.frame(x[:, 0])
        return np.c_[x[:, :-1], shift + scale * x[:, -1]]


class Rippled:
    """A law times 1 + depth cos(phase), where the phase runs at a rate that may drift."""

    def __init__(self, rng, law):
        self.law, self.depth = law, rng.uniform(0.2, 1)
        self.rate, self.drift = log_uniform(rng, 3, 25), rng.choice([0, rng.uniform(-0.15, 0.15)])
        grid = np.linspace(-40, 40, 400_001)
        self.mass = np.trapezoid(law.pdf(grid) * self.factor(grid), grid)

    def factor(self, x):
        return 1 + self.depth * np.cos(self.rate * x * (1 + self.drift * x))

    def pdf(self, x):
        return self.law.pdf(x) * self.factor(x) / self.mass

    def rvs(self, size, random_state):
        x = self.law.rvs(size=4 * size + 100, random_state=random_state)
        x = random_state.permutation(x[2 * random_state.random(len(x)) < self.factor(x)])
        return x[:size]


class Broken:
    """A polygon through random heights, with a jump at some of its corners."""

    def __init__(self, rng, jumps=True):
        corners = np.cumsum(rng.gamma(3, size=rng.integers(3, 9)))
        self.places = np.repeat(6 * (corners - corners[0]) / np.ptp(corners) - 3, 2)
        self.heights = np.repeat(rng.gamma(2, size=len(corners)), 2)
        self.heights[1::2] = np.where(
            rng.random(len(corners)) < 0.3 * jumps,
            rng.gamma(2, size=len(corners)),
            self.heights[::2],
        )
        self.heights[[0, -1]] = 0
        self.heights[[1, -2]] *= rng.random(2) < 0.4 * jumps
        self.heights[2:4] += 0.1
        self.heights /= np.trapezoid(self.heights, self.places)

    def pdf(self, x):
        return np.interp(x, self.places, self.heights)

    def rvs(self, size, random_state):
        grid = np.linspace(-3, 3, 200_001)
        below = np.cumsum(self.pdf(grid))
        return np.interp(random_state.random(size) * below[-1], below, grid)


def piece(rng, least, most, median=0.0):
    shape = rough_shape(rng) if rng.random() < 0.7 else smooth_shape(rng)
    return placed(shape, median, log_uniform(rng, least, most))


def line_law(rng, continuous=False):
    kind = rng.random()
    if kind < (0.4 if continuous else 0.2):
        return Rippled(rng, placed(smooth_shape(rng), 0, rng.uniform(0.6, 1.2)))
    if continuous or kind < 0.65:
        return Broken(rng, jumps=not continuous)
    count = rng.integers(2, 5)
    return Mixture(
        *[(rng.gamma(4), piece(rng, 0.25, 1, rng.uniform(-1.5, 1.5))) for _ in range(count)]
    )


def space_law(rng, dim):
    def part(offset):
        axes = [piece(rng, 0.5, 1) for _ in range(dim - 1)] + [piece(rng, 0.15, 0.7)]
        turn = stats.special_ortho_group.rvs(dim, random_state=rng)
        return Turned(Swayed(rng, axes), turn if rng.random() < 0.6 else np.eye(dim), offset)

    return Mixture(
        *[(rng.gamma(4), part(rng.uniform(-1, 1, dim))) for _ in range(rng.integers(1, 3))]
    )


def irregular_cases(job, count, seed):
    rng = np.random.default_rng([seed, *job.encode(), 1])
    dim, slope = int(job[-1]), job == "slope1"
    for index in range(count):
        law = line_law(rng, slope) if dim == 1 else space_law(rng, dim)
        n = int(log_uniform(rng, 200, 1e5) if dim == 1 else log_uniform(rng, 400, 5e4))
        noise = {}
        if job.startswith("deconv"):
            noise = {"noise": str(rng.choice(["normal", "laplace"])), "sd": 0.35, "alpha": 1.0}
        points, repeats = {1: (8192, 2), 2: (200, 1), 3: (56, 1)}[dim]
        yield Case(job, f"{seed}-{index}", law, n, repeats, points, dim, slope=slope, **noise)
