"""The count of any set: from the listed itemsets where it is one, else from the baskets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._mining.kernels.lookup import ABSENT, look_up
from goeswith._mining.sets import Sets


class SetIndex:
    """Finds sets by their items, which are compared in the order given."""

    def __init__(self, sets: Sets) -> None:
        self._sets = sets
        self._table = np.zeros(1 << (2 * len(sets)).bit_length(), np.uint64)
        self.first_equal = self._look_up(sets, enter=True)

    def find(self, sets: Sets) -> NDArray[np.int64]:
        """The position of each of `sets`, or `ABSENT`."""
        return self._look_up(sets, enter=False)

    def _look_up(self, sets: Sets, *, enter: bool) -> NDArray[np.int64]:
        found, known = np.empty(len(sets), np.int64), self._sets
        look_up(self._table, known.offsets, known.items, sets.offsets, sets.items, enter, found)
        return found


def distinct(sets: Sets) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The first row of each different set, and for every row which of those it equals."""
    first_equal = SetIndex(sets).first_equal
    is_first = first_equal == np.arange(len(sets))
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[first_equal]


class Supports:
    """Listed `sets` of items below `n_items`, with `counts` out of `total`.

    Counts may be shares, with a total of 1. `count_unlisted` is asked for any other set.
    """

    def __init__(
        self,
        sets: Sets,
        counts: NDArray[Any],
        total: float,
        n_items: int,
        count_unlisted: Callable[[Sets], NDArray[Any]],
    ) -> None:
        self.sets, self.counts, self.total, self.n_items = sets, counts, total, n_items
        self._index, self._count_unlisted = SetIndex(sets), count_unlisted
        self.identity = np.arange(n_items, dtype=np.uint32)
        singles = np.flatnonzero(sets.sizes == 1)
        self._item_counts = np.full(n_items, ABSENT, counts.dtype)
        self._item_counts[sets.items[sets.offsets[singles]]] = counts[singles]

    def count(self, sets: Sets) -> NDArray[Any]:
        """The count of each of these non-empty sets."""
        if len(sets.items) == len(sets):
            return self._count_items(sets.items)
        positions = self._index.find(sets)
        counts = self.counts[positions]
        if len(missing := np.flatnonzero(positions == ABSENT)):
            unlisted = sets.take(missing)
            firsts, copies = distinct(unlisted)
            counts[missing] = self._count_unlisted(unlisted.take(firsts))[copies]
        return counts

    def _count_items(self, items: NDArray[np.uint32]) -> NDArray[Any]:
        counts = self._item_counts[items]
        if len(missing := items[counts == ABSENT]):
            missing = np.unique(missing)
            self._item_counts[missing] = self._count_unlisted(Sets.of_matrix(missing[:, None]))
            counts = self._item_counts[items]
        return counts
