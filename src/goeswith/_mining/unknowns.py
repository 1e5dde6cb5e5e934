"""Supports in a table with unknown cells, as mlxtend defines them.

A row has no say on a set if it does not know one of the set's items.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._mining.counting import SetCounter
from goeswith._mining.inputs import to_transactions
from goeswith._mining.measures import MEASURES, Cells
from goeswith._mining.sets import Sets


class Unknowns:
    """A pandas frame of 0, 1 and NaN. With m columns, item i is "has i", and m + i "knows i"."""

    def __init__(self, frame: Any) -> None:
        cells = frame.to_numpy(float, na_value=np.nan)
        self._rows, self._width = cells.shape
        self._unknown, self._held = np.isnan(cells), cells == 1
        both = to_transactions(np.hstack([cells, ~self._unknown]))
        self._counter = SetCounter(
            both, np.arange(2 * self._width, dtype=np.int32), 2 * self._width
        )

    def possible(self, min_support: float) -> NDArray[np.bool_]:
        """Which rows may hold which of the items that are frequent by themselves."""
        items = Sets.of_matrix(np.arange(self._width, dtype=np.uint32)[:, None])
        return (self._held | self._unknown) & (self.support(items) >= min_support)

    def support(self, sets: Sets) -> NDArray[np.float64]:
        return self._count(sets) / np.maximum(self._count(self._known(sets)), 1)

    def measure(
        self, name: str, cells: Cells, whole: Sets, left: Sets, right: Sets
    ) -> NDArray[Any]:
        """A rule's confidence leaves out the rows that do not know its consequent."""
        joint, _, consequent, total = cells
        if name == "representativity":
            return self._count(self._known(whole)) / self._rows
        if name not in ("confidence", "lift", "conviction", "certainty", "kulczynski"):
            return MEASURES[name](cells)
        both = self._count(whole)
        forward = both / self._count(_united(left, self._known(right)))
        if name == "kulczynski":
            return (forward + both / self._count(_united(right, self._known(left)))) / 2
        return MEASURES[name](Cells(joint, joint / forward, consequent, total))

    def _known(self, sets: Sets) -> Sets:
        return Sets(sets.offsets, sets.items + np.uint32(self._width))

    def _count(self, sets: Sets) -> NDArray[np.int64]:
        return self._counter.count(sets.offsets, sets.items)


def _united(first: Sets, second: Sets) -> Sets:
    ends = np.repeat(first.offsets[1:], second.sizes)
    return Sets(first.offsets + second.offsets, np.insert(first.items, ends, second.items))
