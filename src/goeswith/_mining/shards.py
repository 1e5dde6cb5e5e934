"""Mining more than one memory holds, or on many machines, by dividing the top-level branches.

A shard is a run of branches with every row that holds one of their items. The threshold stays
global, so a shard finds exactly what one search would find below those branches.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goeswith._core.progress import Advance, progress
from goeswith._core.spool import Spool
from goeswith._core.tasks import run_tasks, worker_count
from goeswith._mining.database import Database
from goeswith._mining.depthfirst import search_branches
from goeswith._mining.found import Collector, Page
from goeswith._mining.kernels.root import deal_rows
from goeswith._mining.kernels.state import Cells
from goeswith._mining.query import Query
from goeswith._mining.root import Ranking, Root, Rows, make_root
from goeswith._mining.sets import Sets, running_total
from goeswith._mining.vocabulary import Vocabulary, rows_of

# Items in a shard's rows, unless one branch alone needs more. Searching takes 20 bytes for each.
SHARD_ITEMS = 1 << 24
_SHARDS_PER_WORKER = 4
# Dividing a part takes memory, and on more threads than this would only wait for the disk.
_MOST_DIVIDING_THREADS = 4


class Piece(NamedTuple):
    """A shard's rows from one part, in the narrowest types, as they go to disk and to workers."""

    lengths: NDArray[np.unsignedinteger]
    weights: NDArray[np.unsignedinteger]
    items: NDArray[np.unsignedinteger]


@dataclass(frozen=True)
class Shard:
    branches: range
    pieces: list[Piece]
    query: Query


def search_in_shards(
    database: Database,
    required_codes: list[int],
    vocabulary: Vocabulary,
    collector: Collector,
    threads: int,
    executor: Any,
    advance: Advance,
) -> None:
    ranking, kind = Ranking.of(vocabulary), collector.query.kind
    at_least = _SHARDS_PER_WORKER * worker_count(executor) if executor else 1
    bounds = _plan(ranking.entries["count"], database.size, kind, at_least)

    spool, places = Spool[Piece](), list[list[int]]([] for _ in bounds[1:])
    divide = functools.partial(_divide, vocabulary.rank_of_code(), ranking, bounds, kind)
    parts = (Rows.unweighted(rows_of(part, required_codes)) for part in database.parts)
    dividing = min(threads, _MOST_DIVIDING_THREADS)
    with progress("Sharding", len(database.parts), "parts") as divided:
        for pieces in run_tasks(divide, parts, threads=dividing, executor=executor):
            for place, piece in zip(places, pieces, strict=True):
                place.append(spool.append(piece))
            divided(1)

    def shards() -> Iterator[Shard]:
        for start, stop, place in zip(bounds, bounds[1:], places, strict=False):
            if ranking.entries["count"][start] >= collector.min_count:
                query = replace(collector.query, min_count=collector.min_count)
                yield Shard(range(start, stop), [spool[index] for index in place], query)

    if executor is None:
        for shard in shards():
            _search(ranking, shard, collector, threads, advance)
        return
    search = functools.partial(_search_apart, ranking)
    for branches, pages in run_tasks(search, shards(), executor=executor):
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
    ranks: Cells, ranking: Ranking, bounds: list[int], kind: str, part: Rows
) -> list[Piece]:
    """Encode one part, and give each shard the rows that hold its items, merged if they can be."""
    # A search for all sets never looks at the items after its branch, so sorted rows can be cut.
    cut = kind == "all"
    root = make_root(part, ranks, ranking, range(bounds[-1] if cut else 0), sort=cut)
    pieces = _deal(root, bounds, cut=cut)
    for shard, stop in enumerate(bounds[1:]):
        needed = ranking.needed_before(stop, kind)
        if needed.merging_span:
            merged = make_root(_joined([pieces[shard]]), needed.identity, needed, range(0))
            pieces[shard] = _deal(merged, [0, len(needed.entries)], cut=False)[0]
    return pieces


def _deal(root: Root, bounds: list[int], *, cut: bool) -> list[Piece]:
    shards = len(bounds) - 1
    shard_of_rank = np.repeat(np.arange(shards, dtype=np.uint32), np.diff(bounds))
    deal = functools.partial(deal_rows, root.cells, np.concatenate(root.starts), shard_of_rank, cut)
    cursors = np.tile([0, 0, -1], (shards, 1))
    deal(cursors, *np.empty((3, 0), np.uint32))  # Only measures.
    rows, cells = running_total(cursors[:, 0]), running_total(cursors[:, 1])
    dealt = [np.empty(ends[-1], np.uint32) for ends in (rows, rows, cells)]
    deal(np.column_stack([rows[:-1], cells[:-1], np.full(shards, -1)]), *dealt)
    lengths, weights, items = (a.astype(np.min_scalar_type(a.max(initial=0))) for a in dealt)
    split = (np.split(lengths, rows[1:-1]), np.split(weights, rows[1:-1]))
    return list(map(Piece, *split, np.split(items, cells[1:-1])))


def _joined(pieces: list[Piece]) -> Rows:
    lengths, weights, items = (
        np.concatenate(arrays, dtype=np.uint32) for arrays in zip(*pieces, strict=True)
    )
    return Rows(Sets.of_sizes(lengths, items), weights)


def _search(
    ranking: Ranking, shard: Shard, collector: Collector, threads: int, advance: Advance
) -> None:
    needed = ranking.needed_before(shard.branches.stop, shard.query.kind)
    root = make_root(
        _joined(shard.pieces), needed.identity, needed, shard.branches, threads=threads
    )
    search_branches(root, shard.branches, collector, threads, advance)


def _search_apart(ranking: Ranking, shard: Shard) -> tuple[int, list[Page]]:
    """One shard on one worker's thread. It only returns a value, so it can be run again."""
    collector = Collector(shard.query)
    _search(ranking, shard, collector, 1, lambda _: None)
    return len(shard.branches), collector.pages
