"""Density estimation and deconvolution by Lepski's pairwise comparisons."""

from . import rates
from ._abstract import select
from ._density import Density, load
from ._estimated_noise import NoiseSample, replicates
from ._fit import fit
from ._kernel import Kernel
from ._noise import Noise
from ._noise_laws import Cauchy, CharacteristicFunction, Gamma, Laplace, Normal, Uniform
from ._plug_in import PlugIn, plug_in
from ._regression import Denoised, denoise
from ._selection import Selection
from ._series import fit_series
from ._summary import Summary
from ._warnings import LepskiWarning

__all__ = [
    "Cauchy",
    "CharacteristicFunction",
    "Denoised",
    "Density",
    "Gamma",
    "Kernel",
    "Laplace",
    "LepskiWarning",
    "Noise",
    "NoiseSample",
    "Normal",
    "PlugIn",
    "Selection",
    "Summary",
    "Uniform",
    "denoise",
    "fit",
    "fit_series",
    "load",
    "plug_in",
    "rates",
    "replicates",
    "select",
]
