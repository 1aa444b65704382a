"""Orthogonal series against direct sums of their basis functions."""

import itertools

import numpy as np
import pytest
from scipy import stats

import lepski


def basis_values(u, basis, top):
    """The orthonormal basis on [0, 1] at each u, and the term that each function belongs to."""
    k = np.arange(top + 1)
    scale = np.where(k > 0, np.sqrt(2), 1)
    if basis == "cosine":
        return scale * np.cos(np.pi * np.outer(u, k)), k
    angles = 2 * np.pi * np.outer(u, k)
    return np.hstack([scale * np.cos(angles), (scale * np.sin(angles))[:, 1:]]), np.r_[k, k[1:]]


def taper_weights(k, terms, taper):
    return np.clip(2 - k / (terms + 0.5), 0, 1) if taper else (k <= terms).astype(float)


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize(("basis", "taper"), list(itertools.product(["cosine", "fourier"], [0, 1])))
def test_estimate_is_the_weighted_series(d, basis, taper):
    rng = np.random.default_rng(d)
    u, x = rng.beta(2, 5, (300, d)), np.vstack([rng.random((20, d)), np.zeros(d), np.ones(d)])
    terms, expected = [4, 2, 3][:d], 1.0
    for j in range(d):
        (at_rows, k), (at_x, _) = (basis_values(v[:, j], basis, 9) for v in (u, x))
        expected = expected * ((at_x * taper_weights(k, terms[j], taper)) @ at_rows.T) / 4
    expected = expected.mean(axis=1)
    fitted = lepski.fit_series(
        4 * u - 1, (-1, 3), basis=basis, taper=taper, terms=[[count] for count in terms]
    )
    found = np.ravel(fitted.pdf(4 * x - 1))
    np.testing.assert_allclose(found, expected, atol=[2e-5, 1e-4, 1e-3][d - 1] * expected.max())


@pytest.mark.parametrize(("basis", "taper"), list(itertools.product(["cosine", "fourier"], [0, 1])))
def test_comparisons_use_products_of_weights(basis, taper):
    u = np.random.default_rng(0).beta(8, 20, 50_000)
    terms = [12, 6, 3, 1]
    values, k = basis_values(u, basis, 25)
    squares = values.mean(axis=0) ** 2
    weights = [taper_weights(k, count, taper) for count in terms]
    distances = np.array([[((h * eta - eta) ** 2) @ squares for eta in weights] for h in weights])
    table = lepski.fit_series(u, (0, 1), basis=basis, taper=taper, terms=terms).selection
    # The cosine series is compared over the box and its mirror image, at half the height.
    found = table.comparison * (2 if basis == "cosine" else 1)
    np.testing.assert_allclose(found, distances.max(axis=1), atol=0.01)
    assert found[-1] > 0.1


@pytest.mark.parametrize("basis", ["cosine", "fourier"])
def test_selection_is_near_the_best_in_hindsight(basis):
    law, x, ratios = stats.beta(6, 14), np.linspace(0, 1, 200), []
    for seed in range(8):
        u = law.rvs(2000, random_state=seed)
        errors = [
            np.sum(
                (lepski.fit_series(u, (0, 1), basis=basis, terms=terms).pdf(x) - law.pdf(x)) ** 2
            )
            for terms in (None, *range(1, 14))
        ]
        ratios.append(errors[0] / min(errors))
    assert np.median(ratios) < 1.5


def test_a_uniform_axis_gets_no_terms():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.beta(5, 5, 5000), rng.random(5000)])
    fitted = lepski.fit_series(rows, (0, 1))
    assert np.ptp(fitted.pdf([[0.5, 0.1], [0.5, 0.5], [0.5, 0.9]])) < 1e-9
    assert fitted.pdf([0.5, 1.5]) == 0
    assert fitted.mean() == pytest.approx([0.5, 0.5], abs=0.02)


def test_weights():
    u = np.random.default_rng(0).random(20_000)
    assert lepski.fit_series(u, (0, 1), weights=u).pdf([0.25, 0.75]) == pytest.approx(
        [0.5, 1.5], abs=0.1
    )


@pytest.mark.parametrize(
    ("data", "bounds", "options", "message"),
    [
        ([0.1, 2], (0, 1), {}, "outside its bounds"),
        ([0.1, 0.2], (0, None), {}, "finite"),
        ([0.1, 0.2], None, {}, "bounds"),
        ([0.1, np.nan], (0, 1), {}, "row 1"),
        ([0.1], (0, 1), {}, "at least 2"),
        ([], (0, 1), {}, "at least 2"),
        (np.eye(5)[:, :4], (0, 1), {}, "3 columns"),
        ([0.1, 0.2], (0, 1), {"basis": "haar"}, "basis"),
        ([0.1, 0.2], (0, 1), {"terms": 1.5}, "integers"),
        ([0.1, 0.2], (0, 1), {"terms": 10**9}, "none above"),
    ],
)
def test_refusals(data, bounds, options, message):
    with pytest.raises(ValueError, match=message):
        lepski.fit_series(data, bounds, **options)
