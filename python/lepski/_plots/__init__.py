"""Pictures of a fit. Imported on first use, because matplotlib is an extra."""

from lepski._extras import require

require("matplotlib", extra="plot")

from lepski._plots.corner import plot_corner  # noqa: E402
from lepski._plots.density import plot_density  # noqa: E402
from lepski._plots.diagnostics import plot_bandwidth, plot_noise_check, plot_selection  # noqa: E402
from lepski._plots.outcome import Outcome, plot_outcome  # noqa: E402

__all__ = [
    "Outcome",
    "plot_bandwidth",
    "plot_corner",
    "plot_density",
    "plot_noise_check",
    "plot_outcome",
    "plot_selection",
]
