"""What a Density says about itself, as rows for its text and HTML forms."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike

    from lepski._results.facts import Facts

_MOST_ATOMS_SHOWN = 4


def _numbers(values: ArrayLike) -> str:
    return ", ".join(f"{value:.4g}" for value in np.atleast_1d(values))


def _ranges(ranges: Iterable[tuple[float, float]], periodic: Iterable[bool]) -> str:
    """Empty if every range is the whole line."""
    pairs = list(zip(ranges, periodic, strict=True))
    if all(math.isinf(end) for ends, _ in pairs for end in ends):
        return ""
    return ", ".join(f"({_numbers(ends)}){' periodic' * wraps}" for ends, wraps in pairs)


def _atoms(density: Facts) -> str:
    points, shares = density.atoms
    shown = [
        f"{100 * shares[k]:.3g}% at {_numbers(points[k])}"
        for k in np.argsort(-shares)[:_MOST_ATOMS_SHOWN]
    ]
    more = len(shares) - len(shown)
    return "; ".join(shown) + (f"; and {more} more" if more else "")


def _method(density: Facts) -> str:
    _, theory, p, fixed = density._core.method()
    if fixed:
        return "fixed bandwidth"
    return density.rule + f", p = {p:g}" * (p != 2) + ", the papers' constants" * theory


def title(density: Facts) -> str:
    """Such as "Density of height, weight"."""
    kind = "Density" if density._core.rows else "Conditional density"
    if density.names:
        return f"{kind} of {', '.join(density.names)}"
    return f"{kind} in {density.dimension} dimension{'s' * (density.dimension > 1)}"


def rows(density: Facts) -> list[tuple[str, str]]:
    """A label and a text for each fact that applies."""
    rotated = " (along rotated axes)" * (density.rotation is not None)
    facts = [
        ("rows", f"{density.n:,}" + f" ({density.omitted:,} omitted)" * (density.omitted > 0)),
        ("rule", _method(density)),
        ("noise width", _numbers(density._core.noise_width())),
        ("bandwidth", _numbers(density.bandwidth) + rotated),
        ("bounds", _ranges(density.bounds, density.periodic)),
        ("edges", _ranges(density.edges, [False] * density.dimension)),
        ("rounding", _numbers(density.rounding) if density.rounding.any() else ""),
        ("atoms", _atoms(density)),
    ]
    return [fact for fact in facts if fact[1]]


def text(density: Facts) -> str:
    """The title, and below it the rows and the warnings."""
    facts = rows(density) + [("warning", message) for message in density.flags.values()]
    width = max(len(label) for label, _ in facts)
    return "\n".join([title(density), *(f"  {label:<{width}}  {value}" for label, value in facts)])
