"""How a fitted Density takes queries: shapes, names, units, threads and bad input."""

import copy
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lepski

RNG = np.random.default_rng(0)
LINE = RNG.gamma(5, size=600)
PLANE = RNG.normal(size=(600, 2)) @ [[1, 0.8], [0, 0.6]]


@pytest.fixture(scope="module")
def line():
    return lepski.fit(LINE)


@pytest.fixture(scope="module")
def plane():
    pandas = pytest.importorskip("pandas")
    return lepski.fit(pandas.DataFrame(PLANE, columns=["a", "b"]))


@pytest.mark.parametrize("query", ["pdf", "logpdf", "cdf", "sf", "derivative"])
def test_one_answer_for_each_point(line, query):
    ask = getattr(line, query)
    assert isinstance(ask(3), float)
    for shape, expected in {(0,): (0,), (4,): (4,), (4, 1): (4,), (2, 3): (2, 3)}.items():
        assert ask(np.ones(shape)).shape == expected
    assert_array_equal(ask(np.ma.array([2, 3, np.nan], mask=[1, 0, 0])), [np.nan, ask(3), np.nan])
    assert_array_equal(ask(np.arange(6, dtype=">f4")[::2]), ask([0, 2, 4]))
    assert not np.isnan(ask([-np.inf, np.inf, 1e308])).any()


def test_points_in_the_plane(plane):
    assert isinstance(plane.pdf([0, 0]), float)
    assert plane.pdf([]).shape == plane.cdf(np.empty((0, 2))).shape == (0,)
    assert plane.pdf_grid([], [1, 2]).shape == (0, 2)
    assert plane.bandwidth_at(np.zeros((3, 4, 2))).shape == (3, 4, 2)
    assert_array_equal(plane.logpdf([[np.inf, 0], [np.inf, np.nan]]), [-np.inf, np.nan])
    assert np.isnan(plane.pdf_interval([0, np.nan])).all()
    assert np.isnan(plane.probability_interval([0, np.nan])).all()
    assert plane.rvs().shape == (2,)
    assert plane.rvs((3, 1)).shape == (3, 1, 2)


def test_frames_and_mappings_are_matched_by_name(plane):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"b": PLANE[:5, 1], "label": "x", "a": PLANE[:5, 0]})
    expected = plane.pdf(PLANE[:5])
    assert_array_equal(plane.pdf(frame), expected)
    assert_array_equal(plane.pdf({"b": PLANE[:5, 1], "a": PLANE[:5, 0]}), expected)
    assert plane.pdf(frame.iloc[0]) == expected[0]
    assert plane.marginal(["b", "a"]).names == ("b", "a")
    assert plane.conditional({"a": 0}).names == ("b",)
    assert plane.probability({"b": 0}) == plane.probability([None, 0])
    with pytest.raises(ValueError, match=r"lacks the columns \['a'\]"):
        plane.pdf(frame[["b", "label"]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f: f.pdf(np.zeros((2, 5))), ValueError, "transpose"),
        (lambda f: f.pdf([1j, 0]), TypeError, "real numbers"),
        (lambda f: f.pdf_grid([0]), ValueError, "each of the 2 axes"),
        (lambda f: f.pdf_grid(*np.meshgrid([0], [1])), ValueError, "meshgrid"),
        (lambda f: f.pdf_grid(np.zeros(10**5), np.zeros(10**5)), ValueError, "2\\^30"),
        (lambda f: f.derivative([0, 0], 1), ValueError, r"such as \(1, 0\)"),
        (lambda f: f.ppf(0.5), ValueError, "take a marginal"),
        (lambda f: f.rvs(-1), ValueError, "negative"),
        (lambda f: f.rvs(10**12), ValueError, "batches"),
        (lambda f: f.rvs(1.5), TypeError, "integer"),
        (lambda f: f.moment(9), ValueError, "0 to 8"),
        (lambda f: f.region(95), ValueError, "between 0 and 1"),
        (lambda f: f.marginal("c"), ValueError, "no column 'c'"),
        (lambda f: f.marginal([0, "a"]), ValueError, "twice"),
        (lambda f: f.marginal(2), ValueError, "out of range"),
        (lambda f: f.conditional({0: 0, 1: 0}), ValueError, "one axis free"),
        (lambda f: f.conditional({0: np.nan}), ValueError, "column 'a' must be finite"),
        (
            lambda f: f.conditional({0: 0}).pdf_interval(0),
            ValueError,
            "conditional density has none",
        ),
        (lambda f: f.conditional({0: 0}).derivative(0), ValueError, "conditional density has none"),
    ],
)
def test_bad_queries_name_their_cause(plane, call, error, message):
    with pytest.raises(error, match=message):
        call(plane)


def test_the_result_is_immutable(line):
    with pytest.raises(AttributeError):
        line.bandwidth = 1
    with pytest.raises(AttributeError):
        line.label = "mine"
    with pytest.raises(ValueError, match="read-only"):
        line.selection.criterion[0] = 0
    assert weakref.ref(line)() is line
    assert copy.deepcopy(line).pdf(3) == line.pdf(3)


def test_repr_gives_the_facts():
    rows = np.r_[np.zeros(300), LINE, np.nan]
    f = lepski.fit(rows, bounds=(0, None), nan_policy="omit")
    for fact in ("900 (1 omitted)", "auto", "(0, inf)", "33.3% at 0"):
        assert fact in repr(f)
        assert fact in f._repr_html_()


def test_random_states(line):
    assert_array_equal(line.rvs(20_000, 1), lepski.fit(LINE, threads=1).rvs(20_000, 1))
    for generator in (np.random.default_rng(1), np.random.RandomState(1)):
        assert line.rvs(random_state=generator) != line.rvs(random_state=generator)


def answers(f, unit):
    """Every kind of query, in units of the data."""
    x = unit * np.array([[0.3, -0.2], [1.0, 1.5]])
    first = f.marginal(0)
    return np.concatenate(
        [
            f.pdf(x) * unit**2,
            f.logpdf(x) + 2 * np.log(unit),
            f.cdf(x),
            f.cov().ravel() / unit**2,
            f.modes()[0] / unit,
            f.rvs(1, 0)[0] / unit,
            f.conditional({1: unit}).ppf([0.1, 0.999999]) / unit,
            first.region(0.9).intervals[0] / unit,
            np.ravel(f.pdf_interval(x)) * unit**2,
            np.ravel(f.probability_interval(x)),
            np.ravel(first.quantile_interval(0.3)) / unit,
            [first.moment(4) / unit**4, f.check_noise().statistic],
        ]
    )


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
@pytest.mark.parametrize("rule", ["auto", "global"])
def test_units_do_not_matter(unit, rule):
    plain = lepski.fit(PLANE, lepski.Laplace(sd=0.2), rule=rule)
    scaled = lepski.fit(PLANE * unit, lepski.Laplace(sd=0.2 * unit), rule=rule)
    assert_allclose(answers(scaled, unit), answers(plain, 1.0), rtol=1e-4, atol=1e-5)


def test_a_far_origin_costs_few_digits(line):
    moved = lepski.fit(LINE + 1e9)
    assert moved.var() == pytest.approx(line.var(), rel=1e-4)
    assert_allclose(moved.ppf([0.01, 0.5, 0.99]) - 1e9, line.ppf([0.01, 0.5, 0.99]), atol=1e-3)


def test_threads_may_race_to_the_first_query():
    f = lepski.fit(PLANE, rule="global")
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: answers(f, 1.0), range(6)))
    assert_array_equal(results, [answers(lepski.fit(PLANE, rule="global"), 1.0)] * 6)


@pytest.mark.parametrize("dimension", [2, 6])
def test_a_value_does_not_depend_on_its_company(dimension):
    rng = np.random.default_rng(1)
    f = lepski.fit(rng.standard_t(1.5, (3000 // dimension, dimension)))
    x = rng.standard_t(1.5, (77, dimension))
    assert_array_equal(f.logpdf(x), [f.logpdf(point) for point in x])


def test_scattered_points_match_the_grid_under_heavy_tails():
    rng = np.random.default_rng(2)
    narrow = rng.normal([3, -2], 1e-3, (100, 2))
    f = lepski.fit(np.vstack([rng.standard_cauchy((5000, 2)), narrow]), lepski.Normal(sd=1e-4))
    assert len(f._state()["estimate"]["density"]["patches"]) >= 3
    axes = [np.r_[rng.standard_cauchy(300), narrow[:10, axis]] for axis in (0, 1)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    assert_allclose(f.pdf(points), f.pdf_grid(*axes), rtol=3e-5)


@pytest.mark.parametrize(
    ("dimension", "options"),
    [
        (1, {"rule": "global"}),
        (1, {"rule": "pointwise"}),
        (2, {"rule": "global"}),
        (3, {"bandwidth": 0.5}),
        (1, {"bandwidth": 0.5, "rule": "global", "constants": "theory"}),
    ],
)
def test_a_signed_estimate_projects_onto_a_law_with_its_moments(dimension, options):
    rows = np.random.default_rng(3).gamma(4, 0.5, (500, dimension))
    f = lepski.fit(rows, **options)
    axis = np.linspace(-60, 60, 4000) if dimension == 1 else np.linspace(-14, 20, 110)
    values = f.pdf_grid(*[axis] * dimension)
    masses = values.reshape(len(axis), -1).sum(axis=1) / values.sum()
    assert values.min() < 0
    assert f.cdf([np.inf] * dimension) == pytest.approx(1)
    assert np.ravel(f.mean())[0] == pytest.approx(masses @ axis, abs=2e-3)
    assert np.ravel(f.moment(2))[0] == pytest.approx(masses @ axis**2, rel=3e-3)
    assert np.all(np.diff(f.logpdf(np.outer([30, 100, 1e3, 1e4], np.ones(dimension)))) < 0)


def test_isolated_rows_of_a_named_rule_keep_their_mass():
    f = lepski.fit(np.r_[LINE, 1e6, -1e7], bandwidth=0.5)
    assert_allclose([f.cdf(-1e3), f.sf(1e3)], 1 / 602, rtol=1e-2)
