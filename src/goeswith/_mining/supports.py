"""The count of any set: from the listed itemsets where it is one, else from the baskets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._mining.kernels.lookup import ABSENT, look_up, look_up_subsets
from goeswith._mining.kernels.sides import subtract
from goeswith._mining.sets import Sets


class SetIndex:
    """Finds sets by their items, which are compared in the order given."""

    def __init__(self, sets: Sets) -> None:
        self._sets = sets
        self._table = np.zeros(1 << (3 * len(sets) // 2).bit_length(), np.uint64)
        self.first_equal = self._look_up(sets, enter=True)

    def find(self, sets: Sets) -> NDArray[np.int64]:
        """The position of each of `sets`, or `ABSENT`."""
        return self._look_up(sets, enter=False)

    def find_subsets(self, sets: Sets) -> NDArray[np.int64]:
        """For each of `sets.items`, the position of its set without it, or `ABSENT`."""
        found, known = np.empty(len(sets.items), np.int64), self._sets
        look_up_subsets(self._table, known.offsets, known.items, sets.offsets, sets.items, found)
        return found

    def _look_up(self, sets: Sets, *, enter: bool) -> NDArray[np.int64]:
        found, known = np.empty(len(sets), np.int64), self._sets
        look_up(self._table, known.offsets, known.items, sets.offsets, sets.items, enter, found)
        return found


def distinct(sets: Sets) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The first row of each different set, and for every row which of those it equals."""
    first_equal = SetIndex(sets).first_equal
    is_first = first_equal == np.arange(len(sets))
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[first_equal]


def without(sets: Sets, rows: NDArray[np.int64], removed: Sets, values: NDArray[Any]) -> Sets:
    """Each of `rows` less its own part `removed`, with item i written as `values[i]`."""
    size = (sets.offsets[rows + 1] - sets.offsets[rows]).sum() - len(removed.items)
    rest = Sets(np.zeros(len(rows) + 1, np.int64), np.empty(size, values.dtype))
    source = (sets.offsets, sets.items, rows, removed.offsets, removed.items, values)
    subtract(*source, 0, rest.offsets[1:], rest.items)
    return rest


class Supports:
    """Listed `sets` of items below `n_items`, with `counts` out of `total`.

    `count_unlisted` is asked for any other set.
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
        self.index, self._count_unlisted = SetIndex(sets), count_unlisted
        self.identity = np.arange(n_items, dtype=np.uint32)
        singles = np.flatnonzero(sets.sizes == 1)
        self._item_counts = np.full(n_items, ABSENT, counts.dtype)
        self._item_counts[sets.items[sets.offsets[singles]]] = counts[singles]

    def count(self, sets: Sets) -> NDArray[Any]:
        """The count of each of these non-empty sets."""
        if len(sets.items) == len(sets):
            return self._count_items(sets.items)
        positions = self.index.find(sets)
        counts = self.counts[positions]
        if len(missing := np.flatnonzero(positions == ABSENT)):
            counts[missing] = self._count_once(sets.take(missing))
        return counts

    def count_subsets(self, sets: Sets) -> NDArray[Any]:
        """For each of `sets.items`, the count of its set without it."""
        positions = self.index.find_subsets(sets)
        counts = self.counts[positions]
        if len(cells := np.flatnonzero(positions == ABSENT)):
            rows = sets.offsets.searchsorted(cells, "right") - 1
            subsets = without(sets, rows, Sets.of_matrix(sets.items[cells, None]), self.identity)
            counts[cells] = self._count_once(subsets)
        return counts

    def _count_once(self, sets: Sets) -> NDArray[Any]:
        firsts, copies = distinct(sets)
        return self._count_unlisted(sets.take(firsts))[copies]

    def _count_items(self, items: NDArray[np.uint32]) -> NDArray[Any]:
        counts = self._item_counts[items]
        if len(missing := items[counts == ABSENT]):
            missing = np.unique(missing)
            self._item_counts[missing] = self._count_unlisted(Sets.of_matrix(missing[:, None]))
            counts = self._item_counts[items]
        return counts
