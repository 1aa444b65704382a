"""Pickles of earlier releases."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lepski

RELEASED = Path(__file__).parent / "saved" / "0.1.0.pickle"
POINTS = np.array([-1.0, 0.3, 1.5])


@pytest.fixture(scope="module")
def released():
    with pytest.MonkeyPatch.context() as patch:
        # scikit-learn warns of any pickle that another of its own versions wrote.
        patch.setattr("sklearn.base.BaseEstimator.__setstate__", lambda s, d: vars(s).update(d))
        return pickle.loads(RELEASED.read_bytes())


def test_released_fits_give_the_same_answers(released):
    assert_allclose(released["density"].pdf(POINTS), released["pdf"], rtol=1e-12)
    assert_allclose(np.exp(released["estimator"].score_samples(POINTS[:, None])), released["pdf"])
    assert np.isfinite(released["density"].pdf_interval(POINTS)).all()
    assert [type(answer).__name__ for answer in released["answers"]] == [
        *("Atoms", "Interval", "Region", "NoiseCheck", "Selection", "Denoised", "PlugIn")
    ]
    assert released["answers"][2].contains([0, 9]).tolist() == [True, False]


def test_released_inputs_can_be_fitted(released):
    rows = released["rows"]
    for noise, pdf in released["noises"]:
        assert_allclose(lepski.fit(rows, noise, bandwidth=0.5).pdf(POINTS), pdf, rtol=1e-3)
    assert released["kernel"] == lepski.Kernel.gaussian(order=2)
    summary = released["summary"].add(rows + 0.1)
    right = lepski.fit(np.r_[rows, rows + 0.1], bandwidth=0.5).pdf(POINTS)
    assert_allclose(lepski.fit(summary, bandwidth=0.5).pdf(POINTS), right)


def test_a_released_pickle_opens_before_lepski_is_imported():
    code = "import pickle; assert pickle.loads(b'clepski._noise_laws\\nNormal\\n.')(sd=1)"
    subprocess.run([sys.executable, "-c", code], check=True)
