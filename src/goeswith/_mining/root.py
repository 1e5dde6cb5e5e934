"""The top node of a search: baskets as weighted rows of their items' ranks."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goeswith._core.errors import LimitError
from goeswith._core.tasks import run_tasks
from goeswith._mining.kernels.masks import MERGING_SPAN
from goeswith._mining.kernels.root import encode_block, list_block
from goeswith._mining.kernels.state import ENTRY, HEADER, LENGTH, Cells, Entries
from goeswith._mining.sets import Sets, blank, running_total
from goeswith._mining.supports import SetIndex
from goeswith._mining.vocabulary import Vocabulary

# Kernels address their memory with 32 bits.
ADDRESSABLE = 2**32 - 1
# A smaller block is not worth a thread.
_BLOCK_ITEMS = 150_000
_LONG_ROW = 2000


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
    def merging_span(self) -> int:
        """The words in a row's mask, or 0 if rows are too wide to merge."""
        span = math.ceil(len(self.entries) / 64)
        return span if span <= MERGING_SPAN else 0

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


@dataclass(frozen=True)
class Root:
    """Rows laid out in `cells`, with `ranking` pointing to each item's list of them."""

    ranking: Ranking
    cells: Cells
    starts: list[Cells]  # Of the rows of each block.


def make_root(
    rows: Rows,
    ranks: Cells,
    ranking: Ranking,
    branches: range,
    *,
    sort: bool = False,
    threads: int = 1,
) -> Root:
    """Encode `rows`, whose codes have the given `ranks`, ready for a search of `branches`.

    Without `sort`, which takes every branch, a row's items may keep their order. Each thread takes
    a block of rows, and writes them to a region of its own and to its stretch of each list.
    """
    sets, entries = rows.sets.read_only(), ranking.entries.copy()
    weights, ranks = (np.require(array, np.uint32, ["C", "W"]) for array in (rows.weights, ranks))
    listed = entries[branches.start : branches.stop]
    cuts = _block_bounds(sets, threads)
    items = np.minimum(np.diff(sets.offsets[cuts]), entries["count"].sum(dtype=np.int64))
    regions = running_total((3 + HEADER) * np.diff(cuts) + items + 4).tolist()
    cells = allocate(regions[-1] + int(min(items.sum(), listed["count"].sum())), np.uint32)
    blocks, stretches = range(len(items)), np.zeros((len(items), len(listed)), ENTRY)

    def encode(block: int) -> Cells:
        low, high = cuts[block : block + 2]
        baskets = (sets.offsets[low : high + 1], sets.items, weights[low:high], ranks, len(entries))
        masks = np.empty((high - low + 3) * ranking.merging_span, np.uint64)
        scratch = (np.zeros(len(ranks) + 1, np.uint32), np.empty(high - low, np.uint32), masks)
        lists = (stretches[block], branches.start)
        return encode_block(*baskets, *lists, *scratch, cells, regions[block])

    def write_lists(block: int) -> None:
        spare, ends = regions[block + 1] - 1, np.empty(len(listed) + 1, np.uint32)
        is_unsorted = sort and not ranking.merging_span
        list_block(cells, starts[block], stretches[block], branches.start, spare, is_unsorted, ends)

    starts = list(run_tasks(encode, blocks, threads=len(blocks)))
    if len(listed):
        places = regions[-1] + running_total(stretches["rows"].T.ravel())[:-1]
        stretches["place"] = places.reshape(-1, len(blocks)).T
        listed["place"], listed["rows"] = stretches["place"][0], stretches["rows"].sum(0)
        list(run_tasks(write_lists, blocks, threads=len(blocks)))
    return Root(Ranking(entries, ranking.required), cells, starts)


def _block_bounds(sets: Sets, threads: int) -> NDArray[np.intp]:
    blocks = max(min(threads, len(sets.items) // _BLOCK_ITEMS), 1)
    firsts = sets.offsets.searchsorted(np.arange(blocks) * len(sets.items) // blocks)
    return np.append(firsts, len(sets))


def without_twins(root: Root, branches: range) -> Root:
    """Silence each branch whose rows are those of a later one: no set below it is closed.

    The search would see that for itself, but only by reading a long row once for each of its items.
    """
    entries = root.ranking.entries.copy()
    listed = entries[branches.start : branches.stop]
    longest = max(root.cells[starts + LENGTH].max(initial=0) for starts in root.starts)
    if longest >= _LONG_ROW:
        bounds = np.append(listed["place"], listed["place"][-1] + listed["rows"][-1])
        group = SetIndex(Sets(bounds.astype(np.int64), root.cells)).first_equal
        last, numbers = np.zeros(len(listed), np.int64), np.arange(len(listed))
        np.maximum.at(last, group, numbers)
        listed["count"][last[group] != numbers] = 0
    return replace(root, ranking=replace(root.ranking, entries=entries))


def allocate(size: int, dtype: Any) -> NDArray[Any]:
    if size > ADDRESSABLE:
        raise LimitError(
            "One search cannot hold so many items. Raise the threshold, or pass a LazyFrame."
        )
    return blank(size, dtype)
