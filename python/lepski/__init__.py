"""Density estimation and deconvolution by Lepski's pairwise comparisons."""

from lepski import _pickles, _signatures, rates
from lepski._density import Density, corner, load
from lepski._fit import fit
from lepski._inputs.kernel import Kernel
from lepski._inputs.summary import Summary
from lepski._noises.base import Noise
from lepski._noises.estimated import NoiseSample, replicates
from lepski._noises.laws import Cauchy, CharacteristicFunction, Gamma, Laplace, Normal, Uniform
from lepski._papers.abstract import select
from lepski._papers.plug_in import PlugIn, plug_in
from lepski._papers.regression import Denoised, denoise
from lepski._papers.series import fit_series
from lepski._regress import Curve, regress
from lepski._results.posterior import Posterior
from lepski._results.selection import Selection
from lepski._warnings import LepskiWarning

_pickles.register_former_modules()
_signatures.hide_annotations(fit, regress, corner, fit_series, denoise, plug_in, select)

__all__ = [
    "Cauchy",
    "CharacteristicFunction",
    "Curve",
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
    "Posterior",
    "Selection",
    "Summary",
    "Uniform",
    "corner",
    "denoise",
    "fit",
    "fit_series",
    "load",
    "plug_in",
    "rates",
    "regress",
    "replicates",
    "select",
]
