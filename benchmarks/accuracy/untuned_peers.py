#!/usr/bin/env python3
"""Rewrite the errors that untuned.csv stores: python untuned_peers.py [NAME ...]

With no name, every peer is run, at its default settings. None of them takes noise into account, and
their slopes are differences of their densities. The name lepski-0.1.0 rewrites the baseline, and
needs that release to be the one installed.
"""

import sys
import warnings

import arviz
import getdist
import numpy as np
import pandas as pd
from fastkde import fastKDE
from kde_diffusion import kde1d, kde2d
from KDEpy import FFTKDE
from scipy.interpolate import interpn
from scipy.ndimage import zoom
from scipy.stats import gaussian_kde
from score import estimate
from untuned import BASELINE, BOX, STORED, cases

getdist.chains.print_load_details = False

# Each peer takes a sample's columns, and returns a grid's axes and the density on it.


def scipy_kde(*columns):
    # The direct sum is slow and its result smooth, so a coarse grid is refined by cubic splines.
    coarse, factor = {1: (257, 8), 2: (65, 8), 3: (33, 4)}[len(columns)]
    grid = np.array(np.meshgrid(*[np.linspace(-BOX, BOX, coarse)] * len(columns), indexing="ij"))
    values = gaussian_kde(columns)(grid.reshape(len(columns), -1)).reshape(grid.shape[1:])
    return [np.linspace(-BOX, BOX, coarse * factor)] * len(columns), zoom(values, factor)


def kdepy(x):
    axis, values = FFTKDE(bw="ISJ").fit(x).evaluate()
    return [axis], values


def diffusion(*columns):
    if len(columns) == 1:
        values, axis, _ = kde1d(*columns)
        axes = [axis]
    else:
        values, axes, _ = kde2d(*columns)
    return [axis + (axis[1] - axis[0]) / 2 for axis in axes], values  # It gives bins' left edges.


def fastkde(*columns):
    points = {1: None, 2: None, 3: 65}[len(columns)]  # Its default grid is too slow in 3-D.
    values, axes = fastKDE.pdf(*columns, num_points=points, use_xarray=False)
    return [axes] if len(columns) == 1 else axes, np.asarray(values).T


def getdist_density(*columns):
    names = ["x", "y"][: len(columns)]
    samples = getdist.MCSamples(samples=np.column_stack(columns), names=names)
    density = samples.get1DDensity("x") if len(names) == 1 else samples.get2DDensity(*names)
    density.normalize()
    return [getattr(density, name) for name in names], density.P.T


def arviz_kde(x):
    axis, values = arviz.kde(x)
    return [axis], values


PEERS = {  # with the most columns that each takes
    "scipy": (scipy_kde, 3),
    "KDEpy-ISJ": (kdepy, 1),
    "KDE-diffusion": (diffusion, 2),
    "fastKDE": (fastkde, 3),
    "getdist": (getdist_density, 2),
    "arviz": (arviz_kde, 1),
}


def peer_estimate(peer, case, sample):
    axes, values = peer(*np.ascontiguousarray(np.atleast_2d(sample.T)))
    if case.slope:
        values = np.gradient(values, axes[0])
    return interpn(axes, values, case.mesh(), bounds_error=False, fill_value=0.0)


def records(name):
    """One record for each case; a sample on which a peer finds no bandwidth is left out."""
    for case in cases():
        estimates = []
        for sample in case.samples():
            if name == BASELINE:
                estimates.append(estimate(case, sample))
            elif case.dim <= PEERS[name][1]:
                try:
                    estimates.append(peer_estimate(PEERS[name][0], case, sample))
                except ValueError as error:
                    print(f"{name} failed on {case.job} {case.name}: {error}")
        if estimates:
            yield {"job": case.job, "case": case.name, "peer": name, "mise": case.mise(estimates)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or PEERS:
        fresh, stored = pd.DataFrame(records(name)), pd.read_csv(STORED)
        table = pd.concat([stored[stored.peer != name], fresh]).astype({"mise": float})
        table = table.sort_values(["job", "peer"], kind="stable")
        table.to_csv(STORED, index=False, float_format="%.5g")
