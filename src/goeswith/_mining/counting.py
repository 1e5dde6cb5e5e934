"""Counting given itemsets in baskets, for Apriori's candidates and for rules that lack counts."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from goeswith._mining.kernels.containment import (
    Lists,
    Tally,
    count_sets,
    fill_columns,
    select,
    transpose,
)
from goeswith._mining.sets import Sets, blank, running_total
from goeswith._mining.transactions import Transactions

# An item in one row of so many gets a bit for every row: at most 16 bytes an occurrence.
_ROWS_PER_OCCURRENCE = 128
# Words to count in one call of the kernel, so that Ctrl-C is seen in time.
_WORDS_PER_CALL = 1 << 27

NO_TALLY = Tally(np.zeros(0, np.int64), np.zeros(0, np.int64))


@dataclass(frozen=True)
class Matrix:
    """Which row holds which item, both ways round. Best with items numbered rarest first."""

    rows: Lists
    holders: Lists

    @classmethod
    def of_rows(cls, rows: Sets, item_of_code: NDArray[np.int32], n_items: int) -> Self:
        """Rows of codes in any order, with repeats. A code whose item is -1 is left out."""
        holders = _transposed(_as_lists(rows), item_of_code, n_items)
        return cls(_transposed(holders, np.arange(len(rows)), len(rows)), holders)

    def __len__(self) -> int:
        return len(self.rows.offsets) - 1

    @property
    def row_lengths(self) -> NDArray[np.int64]:
        return np.diff(self.rows.offsets)

    @property
    def item_counts(self) -> NDArray[np.int64]:
        return np.diff(self.holders.offsets)

    @property
    def sets_per_call(self) -> int:
        return _WORDS_PER_CALL // (len(self) // 64 + 64)

    def with_rows(self, kept: NDArray[np.bool_]) -> "Matrix":
        if kept.all():
            return self
        items, row_of = np.arange(len(self.item_counts)), np.where(kept, kept.cumsum() - 1, -1)
        rows = _selected(self.rows, np.flatnonzero(kept), items)
        return Matrix(rows, _selected(self.holders, items, row_of))

    def with_items(self, kept: NDArray[np.bool_]) -> "Matrix":
        """The same rows and item numbers, with the other items' columns cleared."""
        if not self.item_counts[~kept].any():
            return self
        rows = _selected(self.rows, np.arange(len(self)), np.where(kept, np.arange(len(kept)), -1))
        holders = self.holders.values[np.repeat(kept, self.item_counts)]
        return Matrix(rows, Lists(running_total(self.item_counts * kept), holders))

    def count(
        self, sets: Sets, anchors: NDArray[np.integer], tally: Tally = NO_TALLY
    ) -> NDArray[np.int64]:
        """How many rows contain each set. `anchors` has each one's lowest item, ascending."""
        anchors = np.ascontiguousarray(anchors, np.uint32)
        return count_sets(self.rows, self.holders, self.columns, _as_lists(sets), anchors, tally)

    @functools.cached_property
    def columns(self) -> NDArray[np.uint64]:
        """A bit for each row, for the last and most frequent items."""
        n_columns = np.count_nonzero(self.item_counts * _ROWS_PER_OCCURRENCE >= len(self))
        columns = np.zeros((n_columns, (len(self) + 63) // 64), np.uint64)
        fill_columns(self.holders, columns)
        return columns


class SetCounter:
    """Counts any non-empty sets of ids, where `id_of_code` is -1 for a code to ignore."""

    def __init__(
        self, transactions: Transactions, id_of_code: NDArray[np.int32], n_ids: int
    ) -> None:
        known = id_of_code >= 0
        occurrences = np.bincount(transactions.codes, minlength=len(id_of_code))
        rarest_first = np.argsort(np.bincount(id_of_code[known], occurrences[known], n_ids))
        self._item_of_id = np.argsort(rarest_first).astype(np.uint32)
        item_of_code = np.append(self._item_of_id, -1)[id_of_code]
        rows = Sets(transactions.offsets, transactions.codes)
        self._matrix = Matrix.of_rows(rows, item_of_code, n_ids)

    def count(self, offsets: NDArray[np.int64], ids: NDArray[np.uint32]) -> NDArray[np.int64]:
        sets, counts = Sets(offsets, self._item_of_id[ids]), np.empty(len(offsets) - 1, np.int64)
        if len(sets):
            anchors = np.minimum.reduceat(sets.items, offsets[:-1])
            order = np.argsort(anchors, kind="stable")
            for part in np.array_split(order, 1 + len(ids) // self._matrix.sets_per_call):
                counts[part] = self._matrix.count(sets.take(part), anchors[part])
        return counts


def _as_lists(sets: Sets) -> Lists:
    # One layout, or Numba would compile again for each.
    offsets = np.require(sets.offsets, np.int64, ["C", "W"])
    return Lists(offsets, np.require(sets.items, np.uint32, ["C", "W"]))


def _transposed(lists: Lists, renumbered: NDArray[np.integer], size: int) -> Lists:
    offsets, values = np.zeros(size + 2, np.int64), blank(len(lists.values), np.uint32)
    transpose(lists, renumbered.astype(np.int32), Lists(offsets, values))
    return Lists(offsets[:-1], values[: offsets[-2]])


def _selected(lists: Lists, numbers: NDArray[np.intp], renumbered: NDArray[np.integer]) -> Lists:
    offsets, values = np.zeros(len(numbers) + 1, np.int64), blank(len(lists.values), np.uint32)
    select(lists, numbers, renumbered.astype(np.int32), Lists(offsets, values))
    return Lists(offsets, values[: offsets[-1]])
