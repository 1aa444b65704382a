"""The named rules, with their default candidates, on ordinary and awkward data."""

import pickle

import numpy as np
import pytest
from scipy import stats

import lepski

RULES = {
    "global": {"rule": "global"},
    "l1": {"rule": "global", "p": 1},
    "l5": {"rule": "global", "p": 5},
    "pointwise": {"rule": "pointwise"},
    "plugin": {"rule": "plugin"},
}
every_rule = pytest.mark.parametrize("options", RULES.values(), ids=list(RULES))
LINE = np.linspace(-4, 4, 161)


def relative_error(values, truth):
    return np.linalg.norm(values - truth) / np.linalg.norm(truth)


def normal(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


@every_rule
@pytest.mark.parametrize("isotropic", [False, True])
def test_units_do_not_matter(options, isotropic):
    rows, points = normal((400, 2)), normal((20, 2), 1)
    scale, shift = np.array([1e-12, 1e9]), np.array([3e-12, -5e9])
    plain = lepski.fit(rows, lepski.Laplace(sd=0.3), alpha=0.4, isotropic=isotropic, **options)
    noise = lepski.Laplace(sd=0.3 * scale)
    moved = lepski.fit(rows * scale + shift, noise, alpha=0.4, isotropic=isotropic, **options)
    np.testing.assert_allclose(moved.bandwidth / scale, plain.bandwidth, rtol=1e-9)
    there = points * scale + shift
    np.testing.assert_allclose(moved.pdf(there) * scale.prod(), plain.pdf(points), atol=1e-9)
    slopes = moved.derivative(there, (2, 0)) * scale.prod() * scale[0] ** 2
    np.testing.assert_allclose(slopes, plain.derivative(points, (2, 0)), atol=1e-8)


@every_rule
def test_threads_do_not_matter(options):
    rows = normal((500, 2))
    one, two = (lepski.fit(rows, threads=threads, **options).pdf(rows) for threads in (1, 2))
    np.testing.assert_allclose(one, two, atol=1e-12)


@pytest.mark.parametrize("rule", ["global", "pointwise", "plugin"])
def test_three_dimensions(rule):
    scales = np.array([1, 10, 0.1])
    points = normal((200, 3), 1)
    fit = lepski.fit(normal((4000, 3)) * scales, rule=rule)
    assert relative_error(fit.pdf(points * scales), stats.norm.pdf(points).prod(1)) < 0.15


@every_rule
@pytest.mark.parametrize(
    ("noise", "law"),
    [
        (lepski.Normal(sd=0.5), stats.norm(0, 0.5)),
        (lepski.Laplace(scale=0.5), stats.laplace(0, 0.5)),
        (stats.gamma(2, 50, 0.4), stats.gamma(2, 50, 0.4)),
        (stats.uniform(-1, 2), stats.uniform(-1, 2)),
        (stats.cauchy(0, 0.3), stats.cauchy(0, 0.3)),
    ],
    ids=["normal", "laplace", "far gamma", "uniform", "cauchy"],
)
@pytest.mark.filterwarnings("ignore:No theorem covers")
def test_noise_is_removed(options, noise, law):
    rows = normal(20_000) + law.rvs(20_000, random_state=1)
    assert relative_error(lepski.fit(rows, noise, **options).pdf(LINE), stats.norm.pdf(LINE)) < 0.07


@every_rule
def test_heavy_tails_keep_the_peak(options):
    fit = lepski.fit(np.random.default_rng(0).standard_cauchy(4000), **options)
    assert relative_error(fit.pdf(LINE), stats.cauchy.pdf(LINE)) < 0.1


@every_rule
def test_a_distant_cluster_keeps_its_mass(options):
    rows = normal((5100, 2))
    rows[5000:] += 1e4
    fit = lepski.fit(rows, **options)
    truth = np.outer(stats.norm.pdf(LINE), stats.norm.pdf(LINE))
    assert relative_error(fit.pdf_grid(LINE, LINE), truth * 50 / 51) < 0.1
    far = 1e4 + 2 * LINE
    assert fit.pdf_grid(far, far).sum() * 0.01 == pytest.approx(1 / 51, rel=0.2)


@every_rule
@pytest.mark.parametrize("size", [300, 1_000_000])
def test_rounded_values_give_no_comb(options, size):
    fit = lepski.fit(2 * np.round(60 + 7.5 * normal(size)), **options)
    x = np.linspace(90, 150, 601)
    assert relative_error(fit.pdf(x), stats.norm.pdf(x, 120, 15)) < 4 / size**0.5 + 0.003


@every_rule
def test_bounds_and_angles(options):
    fit = lepski.fit(np.abs(normal(10_000)), bounds=(0, None), **options)
    x = np.linspace(0, 8, 801)
    assert relative_error(fit.pdf(x), 2 * stats.norm.pdf(x)) < 0.05
    assert fit.pdf(-1e-9) == 0

    fit = lepski.fit(
        0.3 * normal(5000) % (2 * np.pi), bounds=(0, 2 * np.pi), periodic=True, **options
    )
    assert relative_error(fit.pdf(LINE / 4), stats.norm.pdf(LINE / 4, 0, 0.3)) < 0.08


@every_rule
def test_weights_set_the_effective_size(options):
    rows = 2 * normal(4000)
    fit = lepski.fit(rows, weights=stats.norm.pdf(rows, 1) / stats.norm.pdf(rows, 0, 2), **options)
    assert relative_error(fit.pdf(LINE), stats.norm.pdf(LINE, 1)) < 0.1


@every_rule
@pytest.mark.filterwarnings("ignore::lepski.LepskiWarning")
@pytest.mark.parametrize(
    "rows",
    [
        [0.0, 1.0],
        [0.0, 1.0, 1e9],
        [2.0] * 40 + [3.1, 4.7, 9.0],
        np.random.default_rng(0).poisson(2, 15),
        np.r_[np.zeros(700), np.exp(normal(300))],
        [[0, 0], [1, 3], [2, 1]],
        np.c_[np.r_[np.zeros(300), normal(100)], normal(400, 1)],
    ],
    ids=["two", "outlier", "ties", "counts", "atom", "three in 2-D", "atom in 2-D"],
)
def test_degenerate_samples_give_a_finite_result(options, rows):
    values = lepski.fit(rows, **options).pdf(np.asarray(rows))
    assert np.isfinite(values).all()
    assert values.max() > 0


def test_the_search_descends_to_fine_structure():
    rows = normal(2000)
    rows[:1000] *= 0.03
    fit = lepski.fit(np.c_[rows, normal(2000, 1)], rule="global")
    assert 0.005 < fit.bandwidth[0] < 0.03
    assert fit.bandwidth[1] > 0.3


def test_the_pointwise_bandwidth_follows_the_shape():
    rows = normal(20_000)
    rows[:2000] = 1 + 0.02 * rows[:2000]
    fit = lepski.fit(rows, rule="pointwise")
    at_spike = fit.bandwidth_at(1.0).item()
    assert at_spike < 0.03
    assert np.median(fit.bandwidth_at(LINE[20:80])) > 5 * at_spike


@pytest.mark.parametrize("rule", ["global", "pointwise"])
def test_derivatives_select_their_own_bandwidth(rule):
    rows = normal(50_000) + stats.laplace.rvs(0, 0.3, 50_000, random_state=1)
    fit = lepski.fit(rows, lepski.Laplace(scale=0.3), rule=rule)
    assert relative_error(fit.derivative(LINE, 1), -LINE * stats.norm.pdf(LINE)) < 0.1
    assert relative_error(fit.derivative(LINE, 2), (LINE**2 - 1) * stats.norm.pdf(LINE)) < 0.2


@pytest.mark.parametrize(
    ("candidates", "end"), [([2, 3, 4], "smallest"), ([0.01, 0.02, 0.04], "largest")]
)
def test_a_choice_at_the_end_of_the_grid_is_reported(candidates, end):
    with pytest.warns(lepski.LepskiWarning, match=f"is the {end}"):
        fit = lepski.fit(normal(1000), candidates=candidates)
    assert "grid_end" in fit.flags


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidates": np.geomspace(0.1, 1, 65)}, "4096 vectors"),
        ({"candidates": [1e-6, 1]}, "grid values"),
        ({"candidates": [1e-6, 1], "rule": "pointwise"}, "grid values"),
        ({"candidates": [[1, 2], [1, 2, 3]], "isotropic": True}, "as many bandwidths"),
        ({"rule": "pointwise", "family": "convolution"}, "compares joins"),
    ],
)
def test_impossible_searches_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        lepski.fit(normal((100, 2)), **options)


@pytest.mark.parametrize("rule", ["global", "pointwise", "plugin"])
def test_the_cells_of_a_summary_are_not_taken_for_structure(rule):
    rows = np.random.default_rng(0).standard_cauchy((400_000, 2))
    truth = np.outer(stats.cauchy.pdf(LINE), stats.cauchy.pdf(LINE))
    assert relative_error(lepski.fit(rows, rule=rule).pdf_grid(LINE, LINE), truth) < 0.05


def test_pointwise_rule_keeps_its_resolution_on_many_heavy_tailed_rows():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1_000_000, 2)) / np.abs(rng.normal(size=(1_000_000, 1)))
    axis = np.linspace(-6, 6, 97)
    truth = (1 + axis[:, None] ** 2 + axis**2) ** -1.5 / (2 * np.pi)
    errors = {
        rule: np.sum((lepski.fit(rows, rule=rule).pdf_grid(axis, axis) - truth) ** 2)
        for rule in ("global", "pointwise")
    }
    assert errors["pointwise"] < 1.5 * errors["global"]


@pytest.mark.parametrize("rule", ["global", "pointwise"])
@pytest.mark.filterwarnings("ignore::lepski.LepskiWarning")
def test_a_bandwidth_below_the_last_digit_of_far_rows(rule):
    rows = np.exp(8 * np.random.default_rng(0).normal(size=2000))
    rows[0] = 1e15
    fitted = pickle.loads(pickle.dumps(lepski.fit(rows, rule=rule)))
    assert fitted.cdf([np.median(rows), 1e30]) == pytest.approx([0.5, 1], abs=0.02)


def test_pointwise_rule_sharpens_a_spike_at_large_p():
    fits = []
    for rng in map(np.random.default_rng, range(4)):
        cusp = 0.2 * rng.uniform(-1, 1, 10_000) * rng.random(10_000) ** 0.8
        rows = np.concatenate([cusp, rng.normal(size=90_000)])
        fits.append([lepski.fit(rows, rule="pointwise", p=p) for p in (2, 8)])
    plain, sharp = fits[0]
    assert sharp.bandwidth_at(0) < plain.bandwidth_at(0)
    assert sharp.bandwidth_at(1.5) == pytest.approx(plain.bandwidth_at(1.5))
    plain_height, sharp_height = np.mean([[f.pdf(0) for f in pair] for pair in fits], axis=0)
    assert plain_height < sharp_height < 1.25 + 0.9 * stats.norm.pdf(0)
