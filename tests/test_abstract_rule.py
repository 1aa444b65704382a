"""The (Psi, l) rule of Lepski (2016), Section 2, and its pathwise inequalities."""

import numpy as np
import pytest

import lepski


def symmetric(values):
    return (values + values.swapaxes(0, 1)) / 2


class Instance:
    """Random estimators in the plane about random centres, with a random norm as the loss."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        count = rng.integers(1, 7)
        self.p = rng.choice([1, 2, np.inf])
        bias, error, bound = 10 ** rng.uniform(-2, 0, size=3)
        self.target = bias * rng.normal(size=2)
        self.centres = bias * rng.normal(size=(count, 2))
        self.pair_centres = symmetric(bias * rng.normal(size=(count, count, 2)))
        self.estimates = self.centres + error * rng.normal(size=(count, 2))
        self.pairs = self.pair_centres + symmetric(error * rng.normal(size=(count, count, 2)))
        self.majorants = bound * rng.uniform(size=count)
        self.table = lepski.select(
            range(count),
            estimator=self.estimates.__getitem__,
            auxiliary=lambda h, eta: self.pairs[h, eta],
            loss=self.loss,
            majorant=self.majorants,
        )

    def loss(self, a, b):
        return np.linalg.norm(a - b, self.p, axis=-1)


def test_matches_the_formula():
    for case in map(Instance, range(50)):
        excess = case.loss(case.pairs, case.estimates) - 2 * case.majorants
        criterion = np.maximum(excess, 0).max(1) + 2 * case.majorants
        np.testing.assert_allclose(case.table.criterion, criterion, rtol=1e-14)
        assert case.table.chosen == criterion.argmin()


def test_pathwise_inequalities():
    for case in map(Instance, range(1000)):
        loss, psi, table, best = case.loss, case.majorants, case.table, case.table.chosen
        xi1 = max(0, (loss(case.estimates, case.centres) - psi).max())
        xi2 = max(0, (loss(case.pairs, case.pair_centres) - np.minimum.outer(psi, psi)).max())
        s = loss(case.pair_centres, case.centres).max(1)
        b = loss(case.centres, case.target) + 2 * s
        slacks = {
            "(2.3)": np.add.outer(table.criterion, table.criterion)
            - loss(case.estimates[:, None], case.estimates),
            "(2.4)": s + xi1 + xi2 - table.comparison,
            "(2.7)": b + 5 * psi + 3 * xi1 + 2 * xi2 - loss(case.estimates[best], case.target),
            "(3.7)": s + 2 * psi + xi1 + xi2 - 2 * psi[best],
            "(3.8)": 2 * b + 7 * psi + 5 * xi1 + 3 * xi2 - loss(case.centres[best], case.target),
        }
        for name, slack in slacks.items():
            assert slack.min() > -1e-12, name


def constant_rule(candidates, majorant=lambda _: 1.0, loss=lambda a, b: 0.0):
    return lepski.select(
        candidates, estimator=repr, auxiliary=lambda h, eta: None, loss=loss, majorant=majorant
    )


def test_ties_go_to_the_largest_volume():
    table = constant_rule([(1, 1), (3, 2), (5, 1)])
    assert table.chosen == 1
    np.testing.assert_array_equal(table.candidates, [[1, 1], [3, 2], [5, 1]])


def test_candidates_may_be_any_objects():
    table = constant_rule(["ridge", {"depth": 3}, (1, 2)], majorant=[2, 1, 3])
    assert table.chosen == 1
    assert table.candidates.shape == (3, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidates": []}, "candidates is empty"),
        ({"candidates": [1, 2], "majorant": [1]}, "one number for each"),
        ({"candidates": [1, 2], "majorant": [1, -1]}, "not negative"),
        ({"candidates": [1, 2], "loss": lambda a, b: np.nan}, "NaN"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        constant_rule(**arguments)
