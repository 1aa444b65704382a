"""Draws plots.png, the picture in plots.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import lepski

rng = np.random.default_rng(0)
true = np.concatenate([rng.normal(0, 1, 2000), rng.normal(4, 0.6, 1000)])
readings = pd.Series(true + rng.laplace(0, 0.5, 3000), name="reading")
noisy = lepski.fit(readings, lepski.Laplace(scale=0.5))
frame = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["mass", "size", "age"])
frame["size"] += frame["mass"] ** 2

figure = plt.figure(figsize=(13, 8), layout="constrained")
places = figure.subfigures(2, 3).ravel()
noisy.plot(ax=places[0].subplots())
lepski.fit(frame[["mass", "size"]]).plot(ax=places[1].subplots())
lepski.fit(frame).plot_corner(figure=places[2])
claw = np.concatenate([rng.normal(0, 1, 15_000), rng.normal(1, 0.05, 5000)])
lepski.fit(claw, rule="pointwise").plot_bandwidth(ax=places[3].subplots())
noisy.plot_selection(ax=places[4].subplots())
noisy.check_noise().plot(ax=places[5].subplots())
titles = "plot", "plot, two columns", "plot_corner", "plot_bandwidth", "plot_selection"
for place, title in zip(places, (*titles, "check_noise().plot"), strict=True):
    place.suptitle(f"{title}()" if "," not in title else title.replace(",", "(),"), weight="bold")
figure.savefig(Path(__file__).with_name("plots.png"), dpi=90)
