"""The estimator in scikit-learn's form. Needs the `sklearn` extra."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

import lepski
from lepski._extras import require
from lepski._inputs.rows import as_rows

require("sklearn", extra="sklearn")

from sklearn.base import BaseEstimator, DensityMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data  # noqa: E402

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["LepskiDensity"]

_READ_IN_PLACE = (np.float64, np.float32)


def _unmasked(X: Any) -> Any:
    """With NaN in the masked cells, which scikit-learn would read as values."""
    return as_rows(X)[0].values if np.ma.is_masked(X) else X


class LepskiDensity(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A density estimator that can stand in for `sklearn.neighbors.KernelDensity`.

    It selects its own smoothing, so it needs no search over bandwidths. The parameters are those
    of [`lepski.fit`][], with the same defaults.

    Attributes
    ----------
    density_ : lepski.Density
        The fit, with its quantiles, intervals and plots.
    n_features_in_ : int
        The number of columns seen by `fit`.
    feature_names_in_ : ndarray of str
        Their names, when `fit` was given a data frame.
    """

    def __init__(
        self,
        *,
        noise: Any = None,
        alpha: float = 1.0,
        rule: str = "auto",
        p: float = 2,
        constants: str = "calibrated",
        bandwidth: ArrayLike | None = None,
        kernel: Any = None,
        candidates: Any = None,
        isotropic: bool = False,
        family: str | None = None,
        majorant_scale: float = 1.0,
        bounds: Any = None,
        periodic: Any = False,
        atoms: Any = None,
        threads: int | None = None,
    ) -> None:
        self.noise = noise
        self.alpha = alpha
        self.rule = rule
        self.p = p
        self.constants = constants
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.candidates = candidates
        self.isotropic = isotropic
        self.family = family
        self.majorant_scale = majorant_scale
        self.bounds = bounds
        self.periodic = periodic
        self.atoms = atoms
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate the density of the rows of `X`. `y` is ignored."""
        rows = validate_data(self, _unmasked(X), dtype=_READ_IN_PLACE, ensure_min_samples=2)
        # A frame goes in as it is, so that messages and plots carry its column names.
        data = X if hasattr(self, "feature_names_in_") else rows
        self.density_ = lepski.fit(data, weights=sample_weight, **self.get_params(deep=False))
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """The log-density at each row of `X`."""
        check_is_fitted(self)
        rows = validate_data(self, _unmasked(X), dtype=_READ_IN_PLACE, reset=False)
        return np.reshape(self.density_.logpdf(rows), len(rows))

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The total log-likelihood of the rows of `X`. `y` is ignored.

        The density scored is that of the noise-free values, so noisy rows do not test it fairly.
        """
        scores = self.score_samples(X)
        _, (weights,) = as_rows(X, weights=sample_weight)
        if weights is None:
            return float(scores.sum())
        counted = weights != 0  # A row outside the bounds scores -inf, and 0 * -inf is NaN.
        return float(weights[counted] @ scores[counted])

    def sample(self, n_samples: int = 1, random_state: Any = None) -> NDArray[np.float64]:
        """Draw an array of shape (n_samples, n_features) from the fit.

        With no `random_state` it follows ``numpy.random.seed``, as scikit-learn's estimators do.
        """
        check_is_fitted(self)
        if random_state is None:
            random_state = check_random_state(None)
        draws = self.density_.rvs(n_samples, random_state=random_state)
        return np.reshape(draws, (n_samples, self.n_features_in_))
