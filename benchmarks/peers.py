"""Other automatic estimators, each asked for a fit and its values on a grid.

Each function prepares the data in the layout that its package likes best, and returns the call
to be timed.
"""

import logging

import arviz
import getdist
import numpy as np
import pygmmis
from fastkde import fastKDE
from kde_diffusion import kde1d, kde2d
from KDEpy import FFTKDE
from timing import GRID_POINTS

getdist.chains.print_load_details = False
logging.disable(logging.WARNING)  # getdist warns at each call on heavy tails.


def columns(data):
    return list(np.ascontiguousarray(data.T))


def diffusion(data):
    estimate = {1: kde1d, 2: kde2d}[data.shape[1]]
    values = columns(data)
    return lambda: estimate(*values, n=GRID_POINTS[data.shape[1]])


def kdepy(data):
    return lambda: FFTKDE(bw="ISJ").fit(data).evaluate(GRID_POINTS[1])


def getdist_density(data):
    names = ["x", "y"][: data.shape[1]]
    settings = {"fine_bins": GRID_POINTS[1], "fine_bins_2D": GRID_POINTS[2]}

    def call():
        samples = getdist.MCSamples(samples=data, names=names, settings=settings)
        return samples.get1DDensity(*names) if len(names) == 1 else samples.get2DDensity(*names)

    return call


def arviz_adaptive(data):
    return lambda: arviz.kde(data[:, 0], adaptive=True, grid_len=GRID_POINTS[1])


def fastkde(data):
    values = columns(data)
    points = GRID_POINTS[data.shape[1]] + 1  # It takes only 2^k + 1 points.
    return lambda: fastKDE.pdf(*values, num_points=points, use_xarray=False)


def extreme_deconvolution(data, covariance, components):
    """One EM run with the number of components given; pygmmis uses every core for it."""

    def call():
        mixture = pygmmis.GMM(K=components, D=data.shape[1])
        return pygmmis.fit(mixture, data, covar=covariance, rng=np.random.RandomState(0))

    return call


PEERS = {
    "KDE-diffusion": diffusion,
    "KDEpy": kdepy,
    "getdist": getdist_density,
    "arviz": arviz_adaptive,
    "fastKDE": fastkde,
}
BY_DIMENSION = {
    1: ("KDE-diffusion", "KDEpy", "getdist"),
    2: ("KDE-diffusion", "getdist"),
    3: ("fastKDE",),
}
