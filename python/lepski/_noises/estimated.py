"""Noise that is known only through data: a control sample, or repeated readings."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lepski import _core
from lepski._inputs.labels import Layout
from lepski._inputs.rows import as_table, complete_rows, omits_missing
from lepski._inputs.units import typed_columns
from lepski._inputs.values import read
from lepski._noises.base import Labelled, Measured, Noise, Resolved
from lepski._warnings import LepskiWarning

# The share of subjects with only zeros past which those, and not the error, shape the means.
_MOST_ZEROS = 0.05


class NoiseSample(Measured):
    """Noise known from draws of it, such as readings of a blank.

    The law may be skewed and far from zero. Its sampling error enters the selection.

    Parameters
    ----------
    control : array_like or table
        Shape (m,) or (m, d), with d at most 3 and at least 10 rows. Draws on one axis describe each
        column of the data independently. Otherwise columns are matched by name, if both have names.
    nan_policy : {"raise", "omit"}
        What to do with rows of `control` that are not finite.
    """

    def __init__(self, control: Any, *, nan_policy: str = "raise") -> None:
        table = as_table(control, "control")
        self._layout = Layout(table.names, table.units)
        draws = table.values
        if omits_missing(nan_policy) and (complete := complete_rows(draws)) is not None:
            draws = draws[complete]
        law = _core.Noise.from_control(draws, draws.shape[1])
        super().__init__(law, f"NoiseSample(<{len(draws)} draws>)")


class _ReplicateNoise(Noise):
    def __init__(self, own: Labelled, readings: NDArray[Any]) -> None:
        self._own = own
        self._shape = (len(own.values), readings[0, 0].size)
        # The one-way analysis of variance, for unequal counts.
        table = np.ma.masked_invalid(readings)
        counts = table.count(axis=1)
        total, subjects = counts.sum(axis=0), (counts > 0).sum(axis=0)
        within = (table.var(axis=1) * counts).sum(axis=0) / (total - subjects)
        between = (table.var(axis=(0, 1)) * total - (total - 1) * within) / (
            total - (counts**2).sum(axis=0) / total
        )
        between = np.maximum(between, 0)
        self.sd = np.asarray(np.sqrt(within))[()]
        self.reliability = np.asarray(between / np.maximum(between + within, 1e-300))[()]

    def _resolve(self, rows: int | None, dimension: int) -> Resolved:
        if dimension == self._shape[1]:
            if len(self._own.laws) == 1:
                return Resolved(self._own.laws[0])
            if rows == self._shape[0]:
                return Resolved(own=self._own)
        raise ValueError(
            f"the noise belongs to the means that replicates returned, of shape {self._shape}, but "
            f"the data have shape {(rows, dimension)}: pass those means whole, with "
            "nan_policy='omit' if some subjects have no reading"
        )

    def __repr__(self) -> str:
        return f"<noise of the mean readings of {self._shape[0]} subjects>"


def replicates(table: Any) -> tuple[Any, _ReplicateNoise]:
    """Learn the noise from repeated readings of each subject.

    The errors must be independent. They are taken to be symmetric about zero and of one law, whose
    shape is estimated, and subjects with more readings count for more in the fit. If the error of a
    single variable changes with the level, as with foods that are eaten on some days only, that is
    estimated instead, and the fit is the law of the subjects' long-run means.

    Parameters
    ----------
    table : array_like or table
        Shape (subjects, readings), or (subjects, readings, d) with d at most 3. NaN is a gap. At
        least 10 subjects need two or more readings.

    Returns
    -------
    means : ndarray
        Each subject's mean reading, of shape (subjects,) or (subjects, d). It is NaN for a subject
        with no reading, so that rows stay in step with any weights.
    noise : Noise
        The error of those means: call ``lepski.fit(means, noise)``. Its ``sd`` is the standard
        deviation of one reading's error, and its ``reliability`` the share of a reading's variance
        that lies between subjects. Each has one value for each variable.
    """
    given = read(table, "table")
    if given.values.ndim == 2:
        given = given.in_one_unit("table")
    readings = given.values
    if readings.ndim not in {2, 3}:
        raise ValueError(
            "table must have shape (subjects, readings) or (subjects, readings, d); "
            f"got shape {readings.shape}"
        )
    dimension = readings.shape[2] if readings.ndim == 3 else 1
    means, (laws, labels) = _core.replicates(readings, readings.shape[1], dimension)
    noise = _ReplicateNoise(Labelled(laws, labels), readings)
    if np.nanmin(readings) == 0 and (zeros := np.mean(means == 0)) > _MOST_ZEROS:
        warnings.warn(
            f"{zeros:.0%} of the subjects read zero every time, as with foods eaten on few days. "
            "The default fit, posteriors and regress of these means alone allow for that, though "
            "they then rest on a model. Intervals, other rules and fits beside other columns take "
            "the error as normal, and can mislead.",
            LepskiWarning,
            stacklevel=2,
        )
    noise._row_labels = given.index
    return typed_columns(means.reshape(readings.shape[:1] + readings.shape[2:]), given.units), noise
