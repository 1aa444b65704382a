"""What a Density says about itself, as rows for its text and HTML forms."""

from __future__ import annotations

import math
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np

from lepski._inputs.units import PLAIN

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from numpy.typing import ArrayLike

    from lepski._inputs.units import Unit
    from lepski._results.answers import Atoms
    from lepski._results.facts import Facts

_MOST_ATOMS_SHOWN = 4


def _value(number: float, unit: Unit) -> str:
    if unit.kind == "number" or not math.isfinite(number):
        return f"{number:.4g}"
    if unit.kind == "date":
        return (
            str(unit.typed(np.array(number))[()]).replace(".000000", "").removesuffix("T00:00:00")
        )
    return str(timedelta(seconds=round(number))) if 60 <= number < 1e13 else f"{number:.4g} s"


def _numbers(values: ArrayLike, units: Sequence[Unit]) -> str:
    pairs = zip(np.atleast_1d(values), units, strict=False)
    return ", ".join(_value(*pair) for pair in pairs)


def _ranges(
    ranges: Iterable[tuple[float, float]], periodic: Iterable[bool], units: Sequence[Unit]
) -> str:
    """Empty if every range is the whole line."""
    axes = list(zip(ranges, periodic, units, strict=True))
    if all(math.isinf(end) for ends, *_ in axes for end in ends):
        return ""
    return ", ".join(
        f"({_numbers(ends, [unit] * 2)}){' periodic' * wraps}" for ends, wraps, unit in axes
    )


def _atoms(atoms: Atoms, units: Sequence[Unit]) -> str:
    points, shares = atoms
    shown = [
        f"{100 * shares[k]:.3g}% at {_numbers(points[k], units)}"
        for k in np.argsort(-shares)[:_MOST_ATOMS_SHOWN]
    ]
    more = len(shares) - len(shown)
    return "; ".join(shown) + (f"; and {more} more" if more else "")


def _columns(density: Facts, units: Sequence[Unit]) -> Iterator[tuple[str, str]]:
    """A row for each column that is discrete, or has more mass on its atoms than points hold."""
    in_points = density.atoms.shares.sum()
    for axis, (atoms, unit) in enumerate(zip(density.column_atoms, units, strict=True)):
        name = density.names[axis] if density.names else f"column {axis}"
        prefix = f"{name}: " * (density.dimension > 1)
        if density.discrete[axis] and len(atoms.points):
            first, last = (_value(atoms.points[k], unit) for k in (0, -1))
            span = f"values from {first} to {last}" if len(atoms.points) > 1 else f"value, {first}"
            yield "discrete", f"{prefix}{len(atoms.points)} {span}"
        elif atoms.shares.sum() > in_points + 1e-9:
            yield "column atoms", prefix + _atoms(atoms, [unit])


def _method(density: Facts) -> str:
    _, theory, p, fixed = density._core.method()
    if fixed:
        return "fixed bandwidth"
    return density.rule + f", p = {p:g}" * (p != 2) + ", the papers' constants" * theory


def _dependence(density: Facts) -> str:
    kind = density.dependence
    return f"{kind}, worth {density.effective_rows:,.0f} independent rows" if kind else ""


def title(density: Facts) -> str:
    """Such as "Density of height, weight"."""
    kind = "Conditional density" if density._conditional else "Density"
    if density.names:
        return f"{kind} of {', '.join(density.names)}"
    return f"{kind} in {density.dimension} dimension{'s' * (density.dimension > 1)}"


def rows(density: Facts) -> list[tuple[str, str]]:
    """A label and a text for each fact that applies."""
    units, spans = density._layout.units, density._layout.of_differences.units
    density = density._in_numbers()
    rotated = " (along rotated axes)" * (density.rotation is not None)
    facts = [
        ("rows", f"{density.n:,}" + f" ({density.omitted:,} omitted)" * (density.omitted > 0)),
        ("dependence", _dependence(density)),
        ("columns", "; ".join(map(str, units)) if set(units) != {PLAIN} else ""),
        ("rule", _method(density)),
        ("noise width", _numbers(density._core.noise_width(), spans)),
        ("bandwidth", _numbers(density.bandwidth, spans) + rotated),
        ("bounds", _ranges(density.bounds, density.periodic, units)),
        ("edges", _ranges(density.edges, [False] * density.dimension, units)),
        ("rounding", _numbers(density.rounding, spans) if density.rounding.any() else ""),
        *_columns(density, units),
        ("atoms", _atoms(density.atoms, units)),
    ]
    return [fact for fact in facts if fact[1]]


def text(density: Facts) -> str:
    """The title, and below it the rows and the warnings."""
    facts = rows(density) + [("warning", message) for message in density.flags.values()]
    width = max(len(label) for label, _ in facts)
    return "\n".join([title(density), *(f"  {label:<{width}}  {value}" for label, value in facts)])
