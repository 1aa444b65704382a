"""The verdict on a noise model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lepski._inputs.labels import Layout
from lepski._inputs.units import PLAIN, Unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lepski._inputs.labels import Names
    from lepski._results.answers import NoiseCurve

# The p-value below which a noise check fails.
_SIGNIFICANCE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class NoiseCheck:
    """Whether the fit, with the noise put back on it, reproduces the rows.

    Attributes
    ----------
    statistic : float
        The worst chi-square over the axes and several bin widths, as a normal score.
    pvalue : float
        Conservative, since the fit was made from the same rows.
    curves : tuple of NoiseCurve
        One for each axis, with dates and durations in seconds.
    names : tuple of str, or None
    """

    statistic: float
    pvalue: float
    curves: tuple[NoiseCurve, ...]
    names: Names
    _units: tuple[Unit, ...] = ()  # A pickle of 0.1.0 has none.

    @property
    def consistent(self) -> bool:
        """False when the rows contradict the noise model, at the 1% level."""
        return self.pvalue >= _SIGNIFICANCE

    def plot(self, *, ax: Axes | None = None) -> Any:
        """Draw the rows' histogram and what the fit expects of it."""
        from lepski import _plots

        layout = Layout(self.names, self._units or (PLAIN,) * len(self.curves))
        return _plots.plot_noise_check(self.curves, layout, self.pvalue, self.consistent, ax=ax)

    def __repr__(self) -> str:
        verdict = "consistent with" if self.consistent else "contradicted by"
        return (
            f"NoiseCheck(the noise model is {verdict} the rows: "
            f"statistic={self.statistic:.2f}, pvalue={self.pvalue:.2g})"
        )
