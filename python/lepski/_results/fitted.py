"""Derivatives, marginals, conditionals and confidence intervals of a fit."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lepski._inputs.queries import as_boxes, as_floats, as_order, as_seed, as_values
from lepski._inputs.units import typed_columns
from lepski._inputs.values import read
from lepski._results.answers import Interval
from lepski._results.law import Law

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import ArrayLike

    from lepski import _core
    from lepski._inputs.labels import Axis
    from lepski._inputs.queries import Floats


class Fitted(Law):
    """Every numerical query of `Density`. The plots draw one of these."""

    __slots__ = ()

    def derivative(self, x: Any, order: int | Sequence[int] = 1) -> Any:
        """A derivative of the density, with the smoothing selected for that derivative.

        It is therefore not the slope of `pdf`. The first call for each order makes a new fit.

        Parameters
        ----------
        x : points
        order : int, or one int for each axis
            ``(1, 0)`` is the first partial derivative along the first of two axes.
        """
        points, shape = self._points(x)
        return self._core.derivative(points, as_order(order, self._dimension)).reshape(shape)[()]

    def marginal(self, axes: Axis | Iterable[Axis]) -> Self:
        """The density of some of the axes, given by index or by name, in that order.

        Of a default fit to more than three columns, up to three are fitted afresh from the rows.
        """
        listed = [axes] if isinstance(axes, str) or not isinstance(axes, Iterable) else axes
        kept = [self._layout.position(axis) for axis in listed]
        return self._derived(self._core.marginal(kept), kept, self._conditional)

    def conditional(self, given: Mapping[Any, Any]) -> Self:
        """The density of the other axes, given values on some, such as ``{"age": 50}``.

        It keeps no rows, so it has no `derivative`, no intervals and no noise check.
        """
        if not isinstance(given, Mapping):
            raise TypeError(f"given must map axes to values, such as {{0: 1.5}}; got {given!r:.60}")
        fixed = [self._layout.position(axis) for axis in given]
        values = [
            as_values(value, self._layout.columns([axis]), "given")
            for axis, value in zip(fixed, given.values(), strict=True)
        ]
        core = self._core.conditional(fixed, as_floats(values, "given"))
        free = [axis for axis in range(self._dimension) if axis not in fixed]
        return self._derived(core, free, conditional=True)

    def pdf_interval(self, x: Any, level: float = 0.95) -> Interval:
        """A confidence interval for the density at each point, in one to three dimensions.

        It contains `pdf`, and allows for sampling error and for what the noise and the smoothing
        hide. It holds at each point singly, not at all at once. For a set that holds a share of
        the mass, use `ppf` or `region`.
        """
        points, shape = self._points(x)
        return _shaped(self._core.pdf_interval(points, level), shape)

    def probability_interval(
        self, lower: Any = None, upper: Any = None, level: float = 0.95
    ) -> Interval:
        """A confidence interval for `probability` of the same boxes.

        Under noise, a box may cut at most three axes.
        """
        first, second, shape = as_boxes(lower, upper, self._layout)
        return _shaped(self._core.probability_interval(first, second, level), shape)

    def quantile_interval(self, q: ArrayLike, level: float = 0.95) -> Interval:
        """A confidence interval for `ppf`. An end is open where too few rows lie beyond it."""
        shares = as_floats(q, "q")
        lower, upper = self._core.quantile_interval(shares, level)
        return _shaped((self._typed(lower), self._typed(upper)), shares.shape)

    def atom_interval(self, x: Any, level: float = 0.95) -> Interval:
        """A confidence interval for the mass that each value holds by itself, in one dimension.

        Under noise no sample can tell an atom from a narrow peak. The interval, by profile
        likelihood, takes the rest of the law to have no peak much narrower than the noise, unless
        the rows show one.
        """
        points, shape = self._points(x)
        return _shaped(self._core.atom_interval(points, level), shape)

    def bootstrap(
        self,
        statistic: Callable[..., ArrayLike],
        level: float = 0.95,
        *,
        others: Self | Sequence[Self] = (),
        resamples: int = 200,
        random_state: Any = 0,
    ) -> Interval:
        """A confidence interval for any function of the fit, or of it and other fits.

        Random halves of the rows are fitted again, with the same noise, weights and options. Chains
        and clusters are halved by whole batches. The interval is symmetric about the statistic. It
        allows for sampling error, and for that of an estimated noise law, but unlike
        `pdf_interval` not for detail that the noise hides. A series is fitted again by the global
        rule.

        Parameters
        ----------
        statistic : callable
            Takes a Density, and then one for each of `others`. Returns a number, a date or a
            duration, or an array of a fixed shape.
        level : float
        others : Density or sequence of them
            Fits of samples that are independent of this one, such as another group's.
        resamples : int
            How many times each is fitted again. The width has a relative error of about
            ``resamples ** -0.5``, which the level allows for.
        random_state : int, numpy.random.Generator, numpy.random.RandomState or None

        Examples
        --------
        >>> rng = np.random.default_rng(0)
        >>> f, g = lepski.fit(rng.normal(1, 1, 500)), lepski.fit(rng.normal(0, 1, 500))
        >>> lower, upper = f.bootstrap(lambda f, g: f.median() - g.median(), others=g)
        >>> bool(0.7 < lower < 1 < upper < 1.3)
        True
        """
        if not callable(statistic):
            raise TypeError(
                "statistic must be a function of a fit, such as lambda f: f.std(); "
                f"got {statistic!r:.60}"
            )
        fits = [self, *(others if isinstance(others, list | tuple) else [others])]
        if not all(isinstance(fit, Fitted) for fit in fits):
            raise TypeError(f"others must be results of lepski.fit; got {others!r:.60}")
        if not hasattr(resamples, "__index__") or resamples < 0:
            raise ValueError(f"resamples must be a whole number of fits; got {resamples!r:.60}")
        answers = []

        def values(cores: list[_core.Density]) -> Floats:
            trial = [type(fit)(core, fit._layout) for fit, core in zip(fits, cores, strict=True)]
            answer = np.asarray(statistic(*trial))
            if answer.dtype.kind not in "fiubmMO":
                raise TypeError(
                    f"statistic must return real numbers, dates or durations; got {answer!r:.60}"
                )
            answers.append(read(answer, "statistic"))
            return answers[-1].values.astype(float)

        cores = [fit._core for fit in fits[1:]]
        seed = as_seed(random_state)
        ends = self._core.bootstrap(cores, values, level, operator.index(resamples), seed)
        shape, units = answers[0].values.shape, answers[0].units
        return Interval(*(typed_columns(end.reshape(shape), units)[()] for end in ends))

    def _derived(self, core: _core.Density, axes: list[int], conditional: bool) -> Self:
        return type(self)(core, self._layout.columns(axes), self._omitted, self.n, conditional)


def _shaped(ends: tuple[Floats, Floats], shape: tuple[int, ...]) -> Interval:
    return Interval(ends[0].reshape(shape)[()], ends[1].reshape(shape)[()])
