"""Density estimation and deconvolution by Lepski's pairwise comparisons."""

from ._density import Density
from ._selection import Selection
from ._warnings import LepskiWarning

__all__ = [
    "Density",
    "LepskiWarning",
    "Selection",
]
