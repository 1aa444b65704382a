"""Each example gives the right answer, on its simulated data and on the real files."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def example(name, function="main"):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))[function]


def test_quickstart():
    assert all(theirs > 1.5 * ours for ours, theirs in example("quickstart")())
    assert plt.imread("quickstart.png").std() > 0


@pytest.mark.parametrize(
    "name",
    ["anomalies", "blood_pressure", "cytometry", "galaxies", "private_release", "risk_curve"],
)
def test_a_misspelt_column_stops_an_example(name):
    table = pd.DataFrame(example(name, "simulate")())
    for column in table:
        table.rename(columns={column: f"{column} "}).to_csv("table.csv", index=False)
        with pytest.raises((KeyError, ValueError), match=f"{column}|not a column"):
            example(name)("table.csv")


def test_blood_pressure_simulated():
    usual = example("blood_pressure")()
    truth = 0.25 * stats.norm.sf(140, 135, 14) + 0.75 * stats.norm.sf(140, 118, 10)
    lower, upper = usual.probability_interval(140, np.inf)
    assert lower < truth < upper < lower + 0.05
    assert usual.sf(140) == pytest.approx(truth, abs=0.012)  # One reading gives 0.05 more.


def test_blood_pressure_framingham(data_path, read_data):
    usual = example("blood_pressure")(data_path("framingham_sbp"))
    readings = read_data("framingham_sbp").to_numpy()
    visits = readings.reshape(-1, 2, 2).mean(axis=2)
    assert usual.mean() == pytest.approx(readings.mean(), abs=0.5)
    assert usual.var() == pytest.approx(np.cov(visits.T)[0, 1], rel=0.07)
    assert usual.sf(140) == pytest.approx(np.mean(readings.mean(axis=1) > 140), abs=0.03)


def test_blood_pressure_nhanes(data_path, read_data):
    usual = example("blood_pressure")(data_path("nhanes_bp"))
    table = read_data("nhanes_bp").dropna(subset=["BPSys1", "BPSys2", "BPSys3"], how="all")
    means, weights = table.filter(like="BPSys").mean(axis=1), table["WTMEC2YR"]
    assert usual.mean() == pytest.approx(np.average(means, weights=weights), abs=0.5)
    assert usual.sf(140) == pytest.approx(np.average(means > 140, weights=weights), abs=0.01)


def test_galaxies_simulated():
    slopes, scatter, observed = example("galaxies")()
    assert slopes == pytest.approx([0.4], abs=0.02)
    assert scatter == pytest.approx(0.1, abs=0.01)
    assert observed > 0.13


def test_galaxies_gama_agree_with_the_published_fit(data_path):
    slopes, scatter, _ = example("galaxies")(data_path("gama_mass_size"))
    assert slopes == pytest.approx([0.382], abs=0.025)
    assert scatter == pytest.approx(0.145, abs=0.005)


def test_galaxies_6df(data_path):
    _, scatter, observed = example("galaxies")(data_path("fp6dfgs_3d"))
    # Taking the mean error covariance from the rows' covariance leaves a scatter of 0.065.
    assert 0.05 < scatter < 0.09
    assert observed == pytest.approx(0.132, abs=0.001)


def test_cytometry_simulated():
    fits = example("cytometry")()
    shares = [0.1, 0.5, 0.9]
    for tube, scale in {"low": 3, "high": 15}.items():
        truth = stats.gamma.ppf(shares, 4, scale=scale)
        assert fits[tube].ppf(shares) == pytest.approx(truth, abs=1.5)


def test_cytometry_ecoli(data_path, read_data):
    fits = example("cytometry")(data_path("flowcal_ecoli_gfp"))
    cells = read_data("flowcal_ecoli_gfp")
    means = (10 ** (cells["FL1"] / 256)).groupby(cells["sample"]).mean()
    for tube, reporter in fits.items():
        assert reporter.cdf(-1e-9) == 0
        assert reporter.mean() == pytest.approx(means[tube] - means["no_gfp_control"], 0.03, 1)
    assert fits["dapg_0"].median() < 5 < 45 < fits["dapg_15.3"].median() < 60


def test_private_release_simulated():
    ages = example("private_release")()
    years = np.arange(20, 81)
    assert ages.cdf(years) == pytest.approx(stats.beta.cdf(years, 1, 2, 20, 60), abs=0.02)
    assert ages.check_noise().consistent


def test_private_release_of_real_ages(read_data):
    true = read_data("nhanes_bp")["Age"].to_numpy()
    example("private_release", "release")(true).to_csv("release.csv", index=False)
    ages = example("private_release")("release.csv")
    for age in (25.5, 45.5, 65.5):
        assert ages.cdf(age) == pytest.approx(np.mean(true < age), abs=0.02)


def test_anomalies_simulated():
    assert set(example("anomalies")().index[:10]) >= set(range(5))


def test_anomalies_fiji(read_data):
    quakes = read_data("fiji_quakes")
    # Deep, between the two planes of activity: ordinary on each axis alone.
    quakes.loc[0, ["lat", "long", "depth"]] = -27, 173, 450
    quakes.to_csv("quakes.csv", index=False)
    assert 0 in example("anomalies")("quakes.csv").index[:5]


def test_effect_sizes():
    table, listed = example("effect_sizes")()
    errors = table[["shrunk", "estimate"]].sub(table["effect"], axis=0).pow(2).mean()
    assert errors["shrunk"] < 0.4 * errors["estimate"]
    assert len(listed) > 1000
    assert np.mean(listed["shrunk"] * listed["effect"] < 0) == pytest.approx(0.05, abs=0.02)
    assert listed["shrunk"].abs().mean() == pytest.approx(listed["effect"].abs().mean(), rel=0.05)


def test_risk_curve():
    risk, diluted = example("risk_curve")()
    pressures = np.array([110, 135, 160])
    truth = example("risk_curve", "true_risk")(pressures)
    lower, upper = risk.confidence_interval(pressures)
    assert ((lower < truth) & (truth < upper) & (upper < lower + 0.1)).all()
    assert risk.predict(160) == pytest.approx(truth[2], abs=0.03)
    assert diluted.predict(160) < lower[2]


def test_two_chains():
    shifts = example("two_chains")()
    assert shifts["offset"].lower < 0 < shifts["offset"].upper
    assert 0 < shifts["slope"].lower < 0.5 < shifts["slope"].upper
    # Independent draws would give a width of 0.07.
    assert 0.2 < np.ptp(shifts["offset"]) < 0.6
    assert plt.imread("two_chains.png").std() > 0
