"""The top node of a search: baskets as weighted rows of their items' ranks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goeswith._core.errors import LimitError
from goeswith._mining.kernels.masks import MERGING_SPAN
from goeswith._mining.kernels.root import build_root
from goeswith._mining.kernels.state import ENTRY, HEADER, LENGTH, WEIGHT, Cells, Entries
from goeswith._mining.sets import Sets
from goeswith._mining.vocabulary import Vocabulary

# Kernels address their memory with 32 bits.
ADDRESSABLE = 2**32 - 1


@dataclass(frozen=True)
class Ranking:
    """The items to search among, most frequent first, and those that every result holds."""

    entries: Entries
    required: NDArray[np.int32]

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> Self:
        items = vocabulary.ranking()
        entries = np.zeros(len(items), ENTRY)
        entries["item"], entries["count"] = items, vocabulary.counts[items]
        return cls(entries, vocabulary.required)

    @property
    def identity(self) -> Cells:
        """The ranks of rows that hold ranks already."""
        return np.arange(len(self.entries), dtype=np.uint32)

    @property
    def merges(self) -> bool:
        return len(self.entries) <= 64 * MERGING_SPAN

    def needed_before(self, stop: int, kind: str) -> "Ranking":
        """As much of this as a search of the branches before `stop` looks at."""
        return Ranking(self.entries[:stop], self.required) if kind == "all" else self


@dataclass(frozen=True)
class Rows:
    sets: Sets
    weights: Cells

    @classmethod
    def unweighted(cls, sets: Sets) -> Self:
        return cls(sets, np.ones(len(sets), np.uint32))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> Self:
        sets = Sets.joined([part.sets for part in parts])
        return cls(sets, np.concatenate([part.weights for part in parts]))


@dataclass(frozen=True)
class Root:
    """Rows laid out in `cells` at `starts`, with `ranking` pointing to each item's list of them."""

    ranking: Ranking
    cells: Cells
    starts: Cells

    def rows(self) -> Rows:
        starts = self.starts.astype(np.int64)
        firsts = starts + HEADER
        sets = Sets.of_spans(self.cells, firsts, firsts + self.cells[starts + LENGTH])
        return Rows(sets, self.cells[starts + WEIGHT])


def make_root(
    rows: Rows, ranks: Cells, ranking: Ranking, branches: range, *, sort: bool = False
) -> Root:
    """Encode `rows`, whose codes have the given `ranks`, ready for a search of `branches`.

    Without `sort`, which takes every branch, a row's items may keep their order.
    """
    sets, entries = rows.sets.read_only(), ranking.entries.copy()
    items = min(len(sets.items), int(entries["count"].sum()))
    listed = min(items, int(entries["count"][branches.start : branches.stop].sum()))
    cells = allocate((3 + HEADER) * len(sets) + items + listed + 4, np.uint32)
    masks = np.empty((len(sets) + 3) * math.ceil(len(entries) / 64) * ranking.merges, np.uint64)
    scratch, starts = np.zeros(len(ranks) + 1, np.uint32), np.empty(len(sets), np.uint32)
    weights, ranks = (np.require(array, np.uint32, ["C", "W"]) for array in (rows.weights, ranks))
    baskets = (sets.offsets, sets.items, weights, ranks)
    starts = build_root(
        *baskets, sort, entries, branches.start, branches.stop, scratch, starts, masks, cells
    )
    return Root(Ranking(entries, ranking.required), cells, starts)


def allocate(size: int, dtype: Any) -> NDArray[Any]:
    if size > ADDRESSABLE:
        raise LimitError(
            "One search cannot hold so many items. Raise the threshold, or pass a LazyFrame."
        )
    return np.empty(size, dtype)
