"""A C++ program built against the installed library gives the numbers that Python gives."""

import os
import subprocess

import numpy as np
import pytest

import lepski

PROGRAM = os.environ.get("LEPSKI_CONSUMER")


@pytest.mark.skipif(not PROGRAM, reason="set LEPSKI_CONSUMER to fit_column, from cpp/examples")
@pytest.mark.parametrize(("rows", "sd"), [(500, None), (500, 0.5), (200_000, None), (200_000, 0.5)])
def test_same_numbers(rows, sd):
    rng = np.random.default_rng(0)
    data = rng.gamma(4, size=rows) + rng.normal(0, sd or 0, rows)
    command = [PROGRAM, str(sd)] if sd else [PROGRAM]
    printed = subprocess.check_output(command, input="\n".join(map(str, data)), text=True)
    points, heights = np.loadtxt(printed.splitlines(), unpack=True)

    density = lepski.fit(data, noise=lepski.Normal(sd=sd) if sd else None)
    np.testing.assert_allclose(points, density.ppf(np.arange(1, 100) / 100), rtol=1e-7)
    np.testing.assert_allclose(heights, density.pdf(points), rtol=1e-7)
