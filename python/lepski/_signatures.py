"""What `help` shows of a function's signature."""

import inspect
from typing import Any


def hide_annotations(*functions: Any) -> None:
    """`help` prints a signature on one line, where types would bury the names and defaults.

    The docstrings give the types, and ``__annotations__`` keeps them.
    """
    for function in functions:
        parameters = inspect.signature(function).parameters.values()
        bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
        function.__signature__ = inspect.Signature(bare)
