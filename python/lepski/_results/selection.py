"""The table that records a choice among candidates."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lepski._inputs.queries import read_only

if TYPE_CHECKING:
    from lepski import _core
    from lepski._inputs.queries import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The candidates that a rule compared, and why it chose one.

    Attributes
    ----------
    candidates : ndarray of shape (count, d)
        One bandwidth vector to a row. There are no rows if nothing was selected.
    comparison : ndarray of shape (count,)
        By how much each candidate's worst pairwise comparison exceeds its threshold. It stands
        in for the bias.
    penalty : ndarray of shape (count,)
        The majorant of each candidate's sampling error.
    criterion : ndarray of shape (count,)
        The sum of the two.
    chosen : int
        The row with the least criterion.
    """

    candidates: Floats
    comparison: Floats
    penalty: Floats
    criterion: Floats
    chosen: int

    @classmethod
    def _from_core(cls, table: _core.Selection) -> Selection:
        candidates = np.array(table.candidates, dtype=float)
        count = len(table.criterion)
        return cls(
            read_only(candidates.reshape(count, candidates.size // max(count, 1))),
            read_only(np.array(table.comparison, dtype=float)),
            read_only(np.array(table.penalty, dtype=float)),
            read_only(np.array(table.criterion, dtype=float)),
            table.chosen,
        )

    def __len__(self) -> int:
        return len(self.criterion)

    def __repr__(self) -> str:
        if not len(self):
            return "Selection(no candidates)"
        values = ", ".join(f"{value:.4g}" for value in self.candidates[self.chosen])
        chosen = f"{self.chosen} [{values}]" if values else self.chosen
        return (
            f"Selection({len(self)} candidates, chosen={chosen}, "
            f"criterion={self.criterion[self.chosen]:.4g})"
        )
