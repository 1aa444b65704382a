"""The law of each noisy row's true value."""

from __future__ import annotations

import math
import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe, is_pandas_like_series

from lepski import _core
from lepski._inputs.options import as_number
from lepski._inputs.queries import as_floats, as_seed, as_shape, as_values, read_only
from lepski._inputs.values import columns_of
from lepski._noises.base import Resolved, as_noise
from lepski._results.answers import Interval
from lepski._warnings import LepskiWarning

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import ArrayLike

    from lepski._inputs.queries import Floats
    from lepski._results.facts import Facts

# With fewer, a mean is off by more than a fifth of the posterior's standard deviation.
_FEW_DRAWS = 25


class Posterior:
    """The law of each row's true value, as `Density.posterior` returns it.

    It acts like a frozen law of scipy.stats with one entry for each cell: answers have the shape of
    the rows, and arguments broadcast against that shape. Columns are in the order of the fit's.
    A row that the fit and the noise make impossible gets NaN.
    """

    def __init__(self, prior: Facts, data: Any, noise: Any, alpha: float | None) -> None:
        points, self._rows = prior._points(data, "data")
        dimension = prior.dimension
        self._prior = prior
        self._cells = self._rows if dimension == 1 else (*self._rows, dimension)
        if noise is None:
            resolved = Resolved(_core.shared_noise(prior._core))
        else:
            noise = as_noise(noise)
            labelled = is_pandas_like_dataframe(data) or (
                dimension == 1 and is_pandas_like_series(data)
            )
            layout = prior._layout._replace(row_labels=data.index if labelled else None)
            resolved = noise._matched(layout)._resolve(math.prod(self._rows), dimension)
        share = _core.alpha_of(prior._core) if alpha is None else as_number(alpha, "alpha")
        self._core = _core.Posterior(prior._core, points, resolved.for_each_row(share))
        if doubt := self._core.doubt():
            warnings.warn(doubt, LepskiWarning, stacklevel=3)

    def mean(self) -> Any:
        """Each cell's mean: the estimate of its true value with the least squared error."""
        return self._prior._typed(self._checked(self._core.mean()).reshape(self._cells))[()]

    def var(self) -> Any:
        """Each cell's variance."""
        return self._checked(self._core.var()).reshape(self._cells)[()]

    def std(self) -> Any:
        """Each cell's standard deviation."""
        variances = self._checked(self._core.var()).reshape(self._cells)
        return self._prior._as_differences(np.sqrt(variances, out=variances))[()]

    def cov(self) -> Floats:
        """Each row's covariance matrix, with shape (..., d, d)."""
        return self._checked(self._core.cov()).reshape(*self._rows, *(self._prior.dimension,) * 2)

    @cached_property
    def log_evidence(self) -> Any:
        """For each row, the log-density of its observed cells under the fit with the noise on.

        Its mean over held-out rows compares two fits, and a low value marks an outlier.
        """
        return read_only(self._core.log_evidence().reshape(self._rows))[()]

    @cached_property
    def effective_draws(self) -> Any:
        """For each row, how many independent draws its answers are worth.

        It is infinite where nothing is sampled, as in one dimension.
        """
        return read_only(self._core.effective_draws().reshape(self._rows))[()]

    def cdf(self, x: Any) -> Any:
        """The probability that each cell's true value is at most `x`."""
        return self._ask(self._core.cdf, self._values(x, "x"), "x")[()]

    def sf(self, x: Any) -> Any:
        """The probability that each cell's true value exceeds `x`."""
        return self._ask(self._core.sf, self._values(x, "x"), "x")[()]

    def false_sign_rate(self, about: Any = 0.0) -> Any:
        """The probability that a cell's true value is not on its likelier side of `about`.

        This is the local false sign rate. An atom at `about` counts against both sides.
        """
        values = self._values(about, "about")
        return self._ask(self._core.false_sign_rate, values, "about")[()]

    def ppf(self, q: ArrayLike) -> Any:
        """Each cell's quantile; NaN outside [0, 1]. In 1-D, ``ppf([[0.1], [0.9]])`` gives two."""
        return self._prior._typed(self._ask(self._core.ppf, as_floats(q, "q"), "q"))[()]

    def median(self) -> Any:
        """Each cell's median."""
        return self.ppf(0.5)

    def interval(self, level: float = 0.95) -> Interval:
        """For each cell, the interval with equal tails that holds this probability."""
        if not 0 < as_number(level, "level") < 1:
            raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95; got {level}")
        tails = np.reshape([1 - level, 1 + level], (2, *(1,) * len(self._cells))) / 2
        return Interval(*self.ppf(tails))

    def rvs(self, size: int | Sequence[int] | None = None, random_state: Any = None) -> Any:
        """Draws of the true rows: one table, or `size` of them along new leading axes.

        Parameters
        ----------
        size : int, tuple of int, or None
        random_state : int, numpy.random.Generator, numpy.random.RandomState or None
        """
        shape = as_shape(size)
        draws = self._core.rvs(min(math.prod(shape), 2**63), as_seed(random_state))
        return self._prior._typed(draws.reshape((*shape, *self._cells)))[()]

    def __repr__(self) -> str:
        return f"<Posterior of {math.prod(self._rows):,} row(s) in {self._prior.dimension}-D>"

    def _values(self, x: Any, argument: str) -> Floats:
        if self._prior.dimension == 1 or columns_of(x) is None:
            return as_values(x, self._prior._layout, argument)
        points, shape = self._prior._points(x, argument)
        return points.reshape(*shape, self._prior.dimension)

    def _ask(self, query: Callable[[Floats], Floats], values: Floats, argument: str) -> Floats:
        leading = values.shape[: max(values.ndim - len(self._cells), 0)]
        try:
            tables = np.broadcast_to(values, (*leading, *self._cells))
        except ValueError:
            raise ValueError(
                f"{argument} has shape {values.shape}, which does not broadcast to that of the "
                f"rows, {self._cells}. To ask every row about several values, give them the shape "
                f"{(values.size, *(1,) * len(self._cells))}"
            ) from None
        return query(values if values.size == 1 else tables).reshape(tables.shape)

    def _checked(self, moments: Floats) -> Floats:
        """Warns of the rows whose moments mean little."""
        if np.isnan(moments).any():
            impossible = np.flatnonzero(self.log_evidence == -np.inf)
            message = (
                f"{impossible.size} row(s) get NaN, such as row {impossible[0]}: no value that the "
                "fit allows could be read so under this noise. Check the noise and the bounds"
            )
            warnings.warn(message, LepskiWarning, stacklevel=3)
        if self._prior.dimension > 1 and (few := np.sum(self.effective_draws < _FEW_DRAWS)):
            message = (
                f"the answers for {few} row(s) are rough, worth under {_FEW_DRAWS} draws: see "
                "effective_draws. Such rows lie far from the fit, or leave many columns open"
            )
            warnings.warn(message, LepskiWarning, stacklevel=3)
        return moments
