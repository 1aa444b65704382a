"""Density estimation and deconvolution by Lepski's pairwise comparisons."""

from ._abstract import select
from ._density import Density
from ._estimated_noise import NoiseSample, replicates
from ._fit import fit
from ._kernel import Kernel
from ._noise import Noise
from ._noise_laws import Cauchy, CharacteristicFunction, Gamma, Laplace, Normal, Uniform
from ._selection import Selection
from ._summary import Summary
from ._warnings import LepskiWarning

__all__ = [
    "Cauchy",
    "CharacteristicFunction",
    "Density",
    "Gamma",
    "Kernel",
    "Laplace",
    "LepskiWarning",
    "Noise",
    "NoiseSample",
    "Normal",
    "Selection",
    "Summary",
    "Uniform",
    "fit",
    "replicates",
    "select",
]
