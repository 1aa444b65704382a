"""Rank earthquakes by how unusual their place is, in a scikit-learn pipeline.

python anomalies.py [fiji_quakes.csv]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lepski.sklearn import LepskiDensity

PLACE = ["long", "lat", "depth"]


def simulate(quakes=1000):
    """A curved, sinking slab. The first five rows lie off it, though within its range."""
    rng = np.random.default_rng(0)
    lat, depth = rng.normal(-22, 4, quakes), rng.gamma(4, 75, quakes)
    long = 186 - depth / 100 - (lat + 22) ** 2 / 30 + rng.normal(0, 0.25, quakes)
    long[:5], lat[:5], depth[:5] = [180, 181, 185, 186, 180], -22, [200, 150, 400, 350, 300]
    return pd.DataFrame({"lat": lat, "long": long, "depth": depth})


def main(path=None):
    quakes = pd.read_csv(path) if path else simulate()
    model = make_pipeline(make_column_transformer((StandardScaler(), PLACE)), LepskiDensity())

    # A row raises the density at its own place, so each is scored by a fit to the others.
    surprise = np.empty(len(quakes))
    for train, test in KFold(5, shuffle=True, random_state=0).split(quakes):
        surprise[test] = -model.fit(quakes.iloc[train]).score_samples(quakes.iloc[test])

    ranked = quakes.assign(surprise=surprise).sort_values("surprise", ascending=False)
    print(ranked.head(10).round(2))
    return ranked


if __name__ == "__main__":
    main(*sys.argv[1:])
