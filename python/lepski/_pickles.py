"""Opens the pickles of lepski 0.1.0, which name each class by the module that then held it."""

import sys
from types import ModuleType

from lepski import _noise_check
from lepski._inputs import kernel, summary
from lepski._noises import base, estimated, laws
from lepski._papers import plug_in, regression
from lepski._results import answers, law, selection

_FORMER_MODULES: dict[str, list[type]] = {
    "_answers": [
        answers.Atoms,
        answers.Interval,
        answers.NoiseCurve,
        law.Region,
        _noise_check.NoiseCheck,
    ],
    "_estimated_noise": [estimated.NoiseSample, estimated._ReplicateNoise],
    "_kernel": [kernel.Kernel],
    "_noise": [base.Labelled, base.Prepared, base._ByAxis, base._Shift, base._Sum],
    "_noise_laws": [
        laws.Cauchy,
        laws.CharacteristicFunction,
        laws.Gamma,
        laws.Laplace,
        laws.Normal,
        laws.Uniform,
    ],
    "_plug_in": [plug_in.PlugIn],
    "_regression": [regression.Denoised],
    "_selection": [selection.Selection],
    "_summary": [summary.Summary],
}


def register_former_modules() -> None:
    """Unpickling imports `lepski` first, and then finds these in `sys.modules`."""
    for name, classes in _FORMER_MODULES.items():
        module = ModuleType(f"lepski.{name}")
        vars(module).update({kind.__name__: kind for kind in classes})
        sys.modules[module.__name__] = module
