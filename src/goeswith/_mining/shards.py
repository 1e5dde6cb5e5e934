"""Mining more than one memory holds, or on many machines, by dividing the top-level branches.

A shard is a run of branches with every row that holds one of their items. The threshold stays
global, so a shard finds exactly what one search would find below those branches.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._core.progress import Advance, progress
from goeswith._core.spool import Spool
from goeswith._core.tasks import run_tasks, thread_count, worker_count
from goeswith._mining.database import Database
from goeswith._mining.depthfirst import search_branches
from goeswith._mining.found import Collector, Page
from goeswith._mining.query import Query
from goeswith._mining.root import Ranking, Root, Rows, make_root
from goeswith._mining.sets import Sets
from goeswith._mining.vocabulary import Vocabulary, rows_of

# Items in a shard's rows, unless one branch alone needs more. Searching takes 20 bytes for each.
SHARD_ITEMS = 1 << 24
_SHARDS_PER_WORKER = 4
# Dividing a part takes memory, and on more threads than this would only wait for the disk.
_MOST_DIVIDING_THREADS = 4


@dataclass(frozen=True)
class Shard:
    branches: range
    rows: Rows
    query: Query


def search_in_shards(
    database: Database,
    required_codes: list[int],
    vocabulary: Vocabulary,
    collector: Collector,
    threads: int | None,
    executor: Any,
    advance: Advance,
) -> None:
    ranking, kind = Ranking.of(vocabulary), collector.query.kind
    at_least = _SHARDS_PER_WORKER * worker_count(executor) if executor else 1
    bounds = _plan(ranking.entries["count"], database.size, kind, at_least)

    spool, places = Spool[Rows](), list[list[int]]([] for _ in bounds[1:])
    divide = functools.partial(_divide, vocabulary.rank_of_code(), ranking, bounds, kind)
    parts = (Rows.unweighted(rows_of(part, required_codes)) for part in database.parts)
    dividing = min(thread_count(threads), _MOST_DIVIDING_THREADS)
    with progress("Sharding", len(database.parts), "parts") as divided:
        for pieces in run_tasks(divide, parts, threads=dividing, executor=executor):
            for place, piece in zip(places, pieces, strict=True):
                place.append(spool.append(piece))
            divided(1)

    def shards() -> Iterator[Shard]:
        for branches, place in zip(
            itertools.starmap(range, itertools.pairwise(bounds)), places, strict=True
        ):
            if ranking.entries["count"][branches.start] >= collector.min_count:
                query = replace(collector.query, min_count=collector.min_count)
                yield Shard(branches, Rows.joined([spool[index] for index in place]), query)

    if executor is None:
        for shard in shards():
            search_branches(_root(ranking, shard), shard.branches, collector, threads, advance)
        return
    for branches, pages in run_tasks(
        functools.partial(_search, ranking), shards(), executor=executor
    ):
        for page in pages:
            collector.add(page)
        advance(branches)


def _plan(counts: NDArray[np.uint32], baskets: int, kind: str, at_least: int) -> list[int]:
    """Where shards start and end, from what each branch would read if no items were related."""
    length = counts.cumsum() / baskets if kind == "all" else counts.sum() / baskets
    load = (counts * (1 + length)).cumsum()
    shard_of_branch = load // min(SHARD_ITEMS, load[-1] / at_least)
    return [0, *(np.flatnonzero(np.diff(shard_of_branch)) + 1).tolist(), len(counts)]


def _divide(
    ranks: NDArray[np.uint32], ranking: Ranking, bounds: list[int], kind: str, part: Rows
) -> list[Rows]:
    """Encode one part, and give each shard the rows that hold its items, merged if they can be."""
    rows = make_root(part, ranks, ranking, range(bounds[-1]), sort=True).rows()
    offsets, items = rows.sets.offsets, rows.sets.items
    shard_of_cell = np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))[items]
    # Rows are sorted, so a row's items of one shard lie together: take it once, at the last.
    is_last = np.append(shard_of_cell[1:] != shard_of_cell[:-1], True)[: len(items)]
    is_last[offsets[1:] - 1] = True
    cells = np.flatnonzero(is_last)
    row_of = np.repeat(
        np.arange(len(offsets) - 1), np.add.reduceat(is_last, offsets[:-1], dtype=int)
    )
    # A search for all sets never looks at the items after its branch.
    stops = cells + 1 if kind == "all" else offsets[row_of + 1]
    pieces = []
    for stop, chosen in zip(
        bounds[1:], _groups(shard_of_cell[cells], len(bounds) - 1), strict=True
    ):
        sets = Sets.of_spans(items, offsets[row_of[chosen]], stops[chosen])
        piece, needed = Rows(sets, rows.weights[row_of[chosen]]), ranking.needed_before(stop, kind)
        pieces.append(
            make_root(piece, needed.identity, needed, range(0)).rows() if needed.merges else piece
        )
    return pieces


def _groups(numbers: NDArray[np.int32], count: int) -> Iterable[NDArray[np.intp]]:
    """The positions of each number below `count`."""
    order = np.argsort(numbers.astype(np.min_scalar_type(count)), kind="stable")  # A radix sort.
    return np.split(order, np.bincount(numbers, minlength=count).cumsum()[:-1])


def _root(ranking: Ranking, shard: Shard) -> Root:
    needed = ranking.needed_before(shard.branches.stop, shard.query.kind)
    return make_root(shard.rows, needed.identity, needed, shard.branches)


def _search(ranking: Ranking, shard: Shard) -> tuple[int, list[Page]]:
    """One shard on one worker's thread. It only returns a value, so it can be run again."""
    collector = Collector(shard.query)
    search_branches(_root(ranking, shard), shard.branches, collector, 1, lambda _: None)
    return len(shard.branches), collector.pages
