"""Apriori and the papers' variants of it: one loop of reduce, join, prune, count and keep."""

import functools
import itertools
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._core.errors import LimitError, warn
from goeswith._core.progress import Advance, progress
from goeswith._core.tasks import run_tasks, thread_count, worker_count
from goeswith._mining.counting import NO_TALLY, Matrix
from goeswith._mining.engine import Engine, Outcome
from goeswith._mining.found import Collector, Page
from goeswith._mining.itemsets import LEVELS
from goeswith._mining.kernels.candidates import Level, join, note_supersets, prune
from goeswith._mining.kernels.containment import Integers, Tally
from goeswith._mining.query import Query, TooManyError
from goeswith._mining.reductions import VARIANTS, Search, Step, drop_rows_with_few_candidates
from goeswith._mining.sets import Sets, running_total
from goeswith._mining.thresholds import search_top, workable_count
from goeswith._mining.vocabulary import Vocabulary, rows_of

# A level may join this many pairs, and its frequent sets may hold this many items (1 GB).
MAX_JOINS = 1_000_000_000
MAX_LEVEL_ITEMS = 125_000_000

_ITEMS_IN_A_BATCH = 1 << 18
_WORDS_WORTH_A_THREAD = 1 << 19


class Batch(NamedTuple):
    """What came of counting some candidates."""

    candidates: int
    frequent: Level
    tallies: Integers


def mine_levelwise(engine: Engine, query: Query, algorithm: str) -> tuple[Outcome, pl.DataFrame]:
    """The sets that `query` asks for, and one row of figures for each level."""
    if algorithm == "extended-lossy":
        warn(
            "extended-lossy drops rows as its paper says, which loses itemsets and lowers counts. "
            'For the right answer use "extended".'
        )
    try:
        if query.top and query.kind != "maximal":  # The engine finds the threshold.
            query = replace(query, min_count=search_top(engine, query).min_count)
        return _mine(engine, query, VARIANTS[algorithm])
    except (TooManyError, MemoryError):
        pass  # The advice is worked out once the levels' memory is free.
    every_set = replace(query, kind="all", min_size=1, top=None)
    counts = np.sort(engine.census.counts)[: -int(MAX_JOINS**0.5)]
    count = max(workable_count(engine, every_set), counts.max(initial=0) + 1, query.min_count + 1)
    raise LimitError(
        f"At min_count={query.min_count}, {algorithm} meets more candidates or itemsets than "
        f"memory or max_results={query.max_results:,} allow. Try min_count={count}, max_size, or "
        'algorithm="auto", which needs no candidates.'
    )


def _mine(engine: Engine, query: Query, steps: tuple[Step, ...]) -> tuple[Outcome, pl.DataFrame]:
    vocabulary, collector = engine.census.vocabulary(query.min_count), Collector(query)
    figures = []
    _load_kernels(steps)
    if (vocabulary.counts >= query.min_count).all():  # Required items are there regardless.
        started, given = time.perf_counter(), len(vocabulary.required)
        matrix, item_of_rank = _read(engine, vocabulary)
        report = functools.partial(_report, collector, item_of_rank, vocabulary.required)
        nothing = np.zeros((1, 0), np.uint32)
        below = Level(nothing, nothing, np.array([len(matrix)]))
        # Whether a set is closed or maximal shows one level up.
        largest = query.max_size - given + (query.kind != "all")
        loop = _Loop(query, steps, thread_count(engine.threads), engine.executor)
        for level, candidates, rows in loop.levels(matrix, largest):
            report(below, level)
            below, now = level, time.perf_counter()
            size = given + level.items.shape[1]
            figures.append((size, candidates, len(level.counts), rows, now - started))
            started = now
        report(below, None)
    levels = pl.DataFrame(figures, schema=LEVELS, orient="row")
    return Outcome(collector.finish(), vocabulary, collector.min_count), levels


@functools.cache
def _load_kernels(steps: tuple[Step, ...]) -> None:
    """Mine three baskets, so that the seconds of `levels` do not include loading or compiling."""
    rows = Sets.of_sizes(np.array([2, 2, 1]), np.array([0, 1, 0, 1, 2]))
    loop = _Loop(Query("all", 2, 1, 2, 10), steps, 1)
    list(loop.levels(Matrix.of_rows(rows, np.arange(3, dtype=np.int32), 3), 2))


def _read(engine: Engine, vocabulary: Vocabulary) -> tuple[Matrix, NDArray[np.int32]]:
    """The one pass over the data. Items are ranked rarest first; infrequent ones stay in."""
    counts, required = engine.census.counts.copy(), engine.census.required
    counts[required] = 0
    codes = np.flatnonzero(counts)
    codes = codes[np.lexsort((vocabulary.item_of_code[codes], counts[codes]))]
    rank_of_code = np.full(len(counts), -1, np.int32)
    rank_of_code[codes] = np.arange(len(codes))
    rows = Sets.joined([rows_of(part, required) for part in engine.database.parts])
    return Matrix.of_rows(rows, rank_of_code, len(codes)), vocabulary.item_of_code[codes]


def _report(
    collector: Collector,
    item_of_rank: NDArray[np.int32],
    required: NDArray[np.int32],
    level: Level,
    above: Level | None,
) -> None:
    """Pass on the sets of `level` that are of the right size and kind."""
    query, ranks, counts = collector.query, level.items, level.counts
    if not query.min_size <= len(required) + ranks.shape[1] <= query.max_size:
        return
    if query.kind != "all" and above is not None:
        highest = np.zeros(len(counts), np.int64)
        note_supersets(above, highest)
        wanted = highest < counts if query.kind == "closed" else highest == 0
        ranks, counts = ranks[wanted], counts[wanted]
    if len(counts):
        items = np.hstack([item_of_rank[ranks], np.tile(required, (len(ranks), 1))])
        items.sort()
        collector.add(Page.listing(Sets.of_matrix(items), counts))


@dataclass(frozen=True)
class _Loop:
    query: Query
    steps: tuple[Step, ...]
    threads: int
    executor: Any = None

    def levels(self, matrix: Matrix, largest: int) -> Iterator[tuple[Level, int, int]]:
        """Each level's frequent sets, with its numbers of candidates and of rows in play."""
        counts = matrix.item_counts
        frequent = np.flatnonzero(counts >= self.query.min_count).astype(np.uint32)[:, None]
        level = Level(frequent, np.zeros_like(frequent), counts[frequent[:, 0]])
        tallies = matrix.row_lengths
        yield level, len(counts), len(matrix)
        while len(level.counts) > level.items.shape[1] and level.items.shape[1] < largest:
            joinable = np.arange(len(level.counts), dtype=np.uint32)
            search = Search(
                matrix, np.ones(len(matrix), bool), level, joinable, tallies, self._tally
            )
            for step in self.steps:
                step(search)
            matrix = search.matrix = search.matrix.with_rows(search.in_play)
            tallies = search.tallies[search.in_play]
            if drop_rows_with_few_candidates in self.steps:
                candidates, level, tallies = self._count(search, np.full(len(matrix), search.k + 2))
            else:
                candidates, level, _ = self._count(search, NO_TALLY.needs)
            if not candidates:
                return
            yield level, candidates, len(matrix)

    def _tally(self, search: Search, needs: Integers) -> Integers:
        return self._count(search, needs, keep=False).tallies

    def _count(self, search: Search, needs: Integers, *, keep: bool = True) -> Batch:
        """Make and count the next candidates a batch at a time, so that they never fill memory."""
        candidates, size = _Candidates(search), search.k + 1
        least = self.query.min_count if keep else len(search.matrix) + 1
        most = MAX_LEVEL_ITEMS // size
        if self.query.kind == "all" and size >= self.query.min_size and not self.query.top:
            most = min(most, self.query.max_results)
        count = _Counter(search.matrix, candidates, needs, least, most)
        workers = self.threads if self.executor is None else worker_count(self.executor)
        batches = candidates.batches(search.matrix, workers)
        # Each of an executor's tasks is sent the whole matrix, so it gets a worker's whole share.
        share = 1 if self.executor is None else math.ceil(len(batches) / workers)
        shares = [batches[start : start + share] for start in range(0, len(batches), share)]
        if len(shares) == 1 and self.executor is None:
            return count(batches)
        with progress(f"Sets of {size}", len(shares), "batches") as advance:
            counted = run_tasks(count, shares, threads=self.threads, executor=self.executor)
            return count.total(counted, advance)


@dataclass(frozen=True)
class _Counter:
    """Counts batches of candidates, and keeps at `most` so many of those that reach `least`."""

    matrix: Matrix
    candidates: "_Candidates"
    needs: Integers
    least: int
    most: int

    def __call__(self, batches: list[range]) -> Batch:
        return self._count(*batches) if len(batches) == 1 else self.total(map(self._count, batches))

    def _count(self, batch: range) -> Batch:
        items, subsets = self.candidates.make(batch)
        tally = Tally(self.needs, np.zeros(len(self.needs), np.int64))
        counts = self.matrix.count(Sets.of_matrix(items), items[:, 0], tally)
        if len(kept := np.flatnonzero(counts >= self.least)) > self.most:
            raise TooManyError
        frequent = Level(items.take(kept, 0), subsets.take(kept, 0), counts[kept])
        return Batch(len(items), frequent, tally.has)

    def total(self, batches: Iterable[Batch], advance: Advance = lambda _: None) -> Batch:
        parts, candidates, kept, tallies = [], 0, 0, np.zeros(len(self.needs), np.int64)
        for batch in batches:
            parts.append(batch.frequent)
            candidates += batch.candidates
            tallies += batch.tallies
            if (kept := kept + len(batch.frequent.counts)) > self.most:
                raise TooManyError
            advance(1)
        return Batch(candidates, Level(*map(np.concatenate, zip(*parts, strict=True))), tallies)


class _Candidates:
    """The joins of a level with itself, in batches that can be made independently."""

    def __init__(self, search: Search) -> None:
        self._level, self._joinable, self._size = search.level, search.joinable, search.k + 1
        parents = search.level.subsets[:, -1]  # Sets with the same parent differ in the last item.
        n_families = int(search.level.subsets.max()) + 1
        self._families = running_total(np.bincount(parents, minlength=n_families)).astype(np.uint32)
        parents = parents[search.joinable]
        family_ends = np.bincount(parents).cumsum()[parents]
        self._partners = family_ends - np.arange(1, len(parents) + 1)
        self._joins = running_total(self._partners)
        if self._joins[-1] > MAX_JOINS:
            raise TooManyError

    def batches(self, matrix: Matrix, workers: int) -> list[range]:
        total = int(self._joins[-1])
        size = max(total // (4 * workers), _WORDS_WORTH_A_THREAD // (len(matrix) // 64 + 64), 1)
        size = min(size, matrix.sets_per_call, _ITEMS_IN_A_BATCH // self._size + 1)
        inner = np.unique(self._joins.searchsorted(np.arange(size, total, size))).tolist()
        return list(itertools.starmap(range, itertools.pairwise([0, *inner, len(self._partners)])))

    def make(self, batch: range) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """The candidates of a batch, and where their subsets are."""
        pairs = np.empty((self._joins[batch.stop] - self._joins[batch.start], 2), np.uint32)
        join(self._joinable, self._partners, batch.start, batch.stop, pairs)
        items, subsets = np.empty((2, len(pairs), self._size), np.uint32)
        kept = prune(self._level, self._families, pairs, items, subsets)
        return items[:kept], subsets[:kept]
