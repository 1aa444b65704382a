"""Draws plots.png and corner.png, the pictures in plots.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import lepski

HERE = Path(__file__).parent
rng = np.random.default_rng(0)

true = np.concatenate([rng.normal(0, 1, 2000), rng.normal(4, 0.6, 1000)])
readings = pd.Series(true + rng.laplace(0, 0.5, 3000), name="reading")
noisy = lepski.fit(readings, lepski.Laplace(scale=0.5))
mass = rng.normal(size=2000)
pair = lepski.fit({"mass": mass, "size": mass**2 + rng.normal(size=2000)})
income = np.concatenate([rng.lognormal(7, 0.8, 1500), rng.lognormal(10.5, 0.7, 3500)])
children = rng.poisson(1.4, 5000).clip(0, 5)
age = rng.gamma(30, 1 + children / 10)
hours = np.where(rng.random(5000) < 0.3, 0, rng.gamma(9, age / 10))
claw = np.concatenate([rng.normal(0, 1, 15_000), rng.normal(1, 0.05, 5000)])

pictures = {
    "plot()": noisy.plot,
    "plot(), two columns": pair.plot,
    "plot(heatmap=True)": lambda ax: pair.plot(ax=ax, heatmap=True),
    "plot(log=True, levels=(0.5, 0.9))": lambda ax: lepski.fit({"income": income}).plot(
        False, ax=ax, log=True, levels=(0.5, 0.9)
    ),
    "plot(), a discrete column": lepski.fit({"children": children, "age": age}).plot,
    "plot(), mass on a line": lepski.fit({"hours": hours, "age": age}).plot,
    "plot_bandwidth()": lepski.fit(claw).plot_bandwidth,
    "plot_selection()": noisy.plot_selection,
    "check_noise().plot()": noisy.check_noise().plot,
}
figure = plt.figure(figsize=(13, 10.5), layout="constrained")
for place, (title, draw) in zip(figure.subfigures(3, 3).flat, pictures.items(), strict=True):
    draw(ax=place.subplots())
    place.suptitle(title, weight="bold")
figure.savefig(HERE / "plots.png", dpi=85)


def posterior(width):
    """Draws like a cosmologist's: a curved degeneracy, and a mass that cannot be negative."""
    z = width * rng.normal(size=(4, 20_000))
    neutrinos = 0.09 * abs(z[2])
    matter = 0.305 + 0.012 * z[0] + 0.1 * neutrinos
    hubble = 67.5 * (matter / 0.31) ** -0.35 + 0.3 * z[1]
    clustering = 0.81 * (matter / 0.31) ** -0.5 + 0.01 * z[3]
    columns = {"matter": matter, "hubble": hubble, "neutrinos": neutrinos, "sigma": clustering}
    return lepski.fit(columns, bounds={"neutrinos": (0, None)})


lepski.corner(
    [posterior(1.8), posterior(1.0)],
    labels=[r"$\Omega_m$", "$H_0$", r"$\Sigma m_\nu$", r"$\sigma_8$"],
    truths=[0.311, 67.4, 0.06, 0.81],
    legend=["one survey", "both surveys"],
).savefig(HERE / "corner.png", dpi=90)
