"""Every law of scipy.stats, against its own draws."""

import numpy as np
import pytest
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

import lepski
from lepski._noises.base import as_noise

# SciPy takes milliseconds for each value of these, so they get fewer draws, or easier parameters.
SLOW = {"gausshyper", "ksone", "kstwo", "irwinhall", "rel_breitwigner"}
LAWS = {name: shapes for name, shapes in distcont + distdiscrete if isinstance(name, str)}
LAWS |= {"ksone": (20,)}


def assert_matches(noise, draws):
    """The empirical characteristic function has a standard error of at most 1 / sqrt(n)."""
    draws = draws.reshape(len(draws), -1)
    widths = np.subtract(*np.quantile(draws, [0.9, 0.1], axis=0))
    t = np.outer([0.02, 0.2, 0.6, 2, 4, 9, 21], 1 / np.where(widths > 0, widths, 1))
    law = as_noise(noise)._resolve(None, draws.shape[1]).shared
    empirical = np.exp(1j * t @ draws.T).mean(axis=1)
    np.testing.assert_allclose(law.transform(t), empirical, atol=3.5 / len(draws) ** 0.5)


@pytest.mark.parametrize("name", sorted(LAWS.keys() - {"studentized_range"}))
def test_frozen_laws(name):
    family, shapes = getattr(stats, name), LAWS[name]
    count = 200 if name in SLOW else 10_000
    if isinstance(family, stats.rv_discrete):
        assert_matches(
            family(*shapes, loc=0.1), family.rvs(*shapes, size=count, random_state=0) + 0.1
        )
    else:
        law = family(*shapes, loc=2.0, scale=0.7)
        assert_matches(law, law.rvs(count, random_state=0))


def test_the_studentized_range_by_its_mean():
    """Even 200 draws of it take too long."""
    law = stats.studentized_range(3, 10)
    assert as_noise(law)._resolve(None, 1).shared.offset[0] == pytest.approx(law.mean(), rel=1e-5)


@pytest.mark.parametrize(
    "law",
    [
        stats.t([3, 8], loc=[0, 5]),
        stats.logistic(0, [1, 0.1]),
        stats.poisson([1, 30]),
        stats.vonmises([2, 1e4], loc=[3, 0]),
        stats.dgamma(0.5),
        stats.rv_histogram(([1, 0, 3], [0, 1, 2, 4]), density=False),
        stats.rv_discrete(values=([-1.0, 0.0, 3.0], [0.2, 0.5, 0.3]))(loc=2),
    ],
)
def test_laws_by_column_and_laws_of_the_users_own(law):
    assert_matches(law, law.rvs(size=(10_000, *np.shape(law.median())), random_state=0))


def random_variables():
    normal = stats.Normal(mu=1, sigma=0.5)
    return [
        *(stats.Normal(), normal, stats.Normal(sigma=[1, 3]), stats.Uniform(a=1, b=4)),
        *(2 * normal - 1, stats.exp(normal), abs(normal), stats.truncate(normal, 0, 2)),
        stats.Mixture([stats.Normal(), stats.Normal(mu=30, sigma=0.1)], weights=[0.9, 0.1]),
        stats.make_distribution(stats.t)(df=[3, 9]),
        stats.make_distribution(stats.poisson)(mu=3),
        stats.Binomial(n=9, p=0.3),
    ]


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="these classes came with SciPy 1.16")
def test_the_new_classes():
    for law in random_variables():
        assert_matches(law, law.sample(10_000, rng=0))
    with pytest.raises(ValueError, match="invalid parameters"):
        as_noise(stats.Normal(sigma=-1))


@pytest.mark.parametrize(
    "law",
    [stats.vonmises(4), stats.levy(scale=0.05), stats.geninvgauss(1, 1), stats.poisson(3, loc=0.1)],
    ids=lambda law: law.dist.name,
)
def test_awkward_laws_are_removed_from_the_rows(law):
    rng = np.random.default_rng(0)
    f = lepski.fit(rng.normal(0, 3, 20_000) + law.rvs(20_000, random_state=rng), law)
    np.testing.assert_allclose(f.ppf([0.159, 0.841]), [-3, 3], atol=0.2)


@pytest.mark.parametrize(("turn", "loc"), [(2 * np.pi, 3.0), (360, 170.0)])
def test_von_mises_noise_on_a_periodic_axis(turn, loc):
    rng = np.random.default_rng(0)
    scale = turn / (2 * np.pi)
    angles = scale * (rng.normal(2, 0.5, 5000) + rng.vonmises(0, 8, 5000)) + loc
    f = lepski.fit(angles % turn, stats.vonmises(8, loc, scale), bounds=(0, turn), periodic=True)
    np.testing.assert_allclose(f.ppf([0.159, 0.841]) / scale, [1.5, 2.5], atol=0.06)
