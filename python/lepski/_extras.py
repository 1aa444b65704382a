"""Optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which extra of lepski brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this feature needs {error.name}, which comes with lepski's {extra!r} extra: "
            f'run `pip install ".[{extra}]"` in a clone of lepski',
            name=error.name,
        ) from error
