"""What every test shares: the real data sets, and quick, repeatable property tests."""

import os
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")

settings.register_profile(
    "quick",
    max_examples=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def data_path():
    """`data_path("old_faithful.csv")` is that file in $LEPSKI_DATA. Skips if that is unset."""

    def find(name):
        if not os.environ.get("LEPSKI_DATA"):
            pytest.skip("set LEPSKI_DATA to the folder of real data sets (docs/examples.md)")
        return (Path(os.environ["LEPSKI_DATA"]) / name).with_suffix(".csv")

    return find


@pytest.fixture(scope="session")
def read_data(data_path):
    """`read_data("old_faithful.csv")` is that file as a pandas frame, with NaN in its gaps."""
    return lambda name: pd.read_csv(data_path(name))
