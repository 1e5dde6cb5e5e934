"""What a search found: a log of records, far smaller than the sets that it expands to."""

import functools
import itertools
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._core.tasks import run_tasks
from goeswith._mining.kernels.expand import Output, expand, measure
from goeswith._mining.kernels.state import RECORD
from goeswith._mining.query import ANY_SIZE, Query, TooManyError, max_items
from goeswith._mining.sets import Sets, blank, running_total

# Past any limit, yet a page of such records cannot overflow.
_COUNTLESS = 2**32
# With fewer items than this, starting threads costs more than they save.
_WORTH_THREADS = 200_000


@dataclass(frozen=True)
class Page:
    """Records and their steps, with how many sets each record gives."""

    records: NDArray[np.void]
    steps: NDArray[np.uint32]
    sets: NDArray[np.int64]
    runs: NDArray[np.int64]  # The task, sets and items of each run of one task's records.

    @classmethod
    def measured(
        cls,
        records: NDArray[np.void],
        steps: NDArray[np.uint32],
        min_size: int = 1,
        max_size: int = ANY_SIZE,
        most: int | NDArray[np.int64] = _COUNTLESS,
    ) -> "Page":
        """Take of each record its first `most` sets of the right size."""
        sets, runs = np.full(len(records), most, np.int64), np.empty((len(records), 3), np.int64)
        return cls(
            records, steps, sets, runs[: measure(records, min_size, max_size, sets, runs)].copy()
        )

    @classmethod
    def listing(cls, sets: Sets, counts: NDArray[np.int64]) -> "Page":
        records = np.zeros(len(sets), RECORD)
        records["count"], records["length"] = counts, sets.sizes
        return cls.measured(records, 2 * sets.items.astype(np.uint32))

    def cut(self, most: NDArray[np.int64], min_size: int) -> "Page":
        """Only the first `most` of each record's sets, which come smallest first."""
        return Page.measured(self.records, self.steps, min_size, ANY_SIZE, most)

    @property
    def totals(self) -> NDArray[np.float64]:
        """Its sets, and the items in them."""
        return self.runs[:, 1:].sum(0, dtype=float)

    @functools.cached_property
    def merits(self) -> NDArray[np.int64]:
        """Higher for a more frequent record and, among equals, for one of an earlier task."""
        return self.records["count"].astype(np.int64) << 32 | ~self.records["task"]


@dataclass(frozen=True)
class Found:
    """Pages in any order of tasks, but each task's own in the order written."""

    pages: list[Page]
    min_size: int = 1

    @classmethod
    def listing(cls, sets: Sets, counts: NDArray[np.int64]) -> "Found":
        """Exactly these sets, in this order."""
        return cls([Page.listing(sets, counts)] if len(sets) else [])

    def __len__(self) -> int:
        return sum(int(page.runs[:, 1].sum()) for page in self.pages)

    def expand(self, values: NDArray[Any], threads: int) -> tuple[Sets, NDArray[np.int64]]:
        """Every set in task order, with item i written as `values[i]`, and its count."""
        out = self.columns(values, threads)
        return Sets(out.offsets, out.items), out.counts

    def columns(self, values: NDArray[Any], threads: int, baskets: int = 0) -> Output:
        """The same, and given the number of `baskets`, each set's size and support."""
        starts, (n_sets, n_items) = self._run_starts()
        described = n_sets if baskets else 0
        offsets, counts, sizes = (blank(n, np.int64) for n in (n_sets + 1, n_sets, described))
        out = Output(offsets, blank(n_items, values.dtype), counts, sizes, blank(described, float))
        offsets[0] = 0

        def write(number: int) -> None:
            page = self.pages[number]
            scratch = np.empty((3, len(values) + 2), np.int64)
            source = (page.records, page.steps, page.sets, starts[number], self.min_size)
            expand(*source, baskets, values, scratch, out)

        threads = threads if n_items > _WORTH_THREADS else 1
        list(run_tasks(write, range(len(self.pages)), threads=threads))
        return out

    def _run_starts(self) -> tuple[list[NDArray[np.int64]], NDArray[np.int64]]:
        """For each page, the first set and item of each task's run in it; and the totals."""
        runs = np.concatenate([np.zeros((0, 3), np.int64), *(page.runs for page in self.pages)])
        starts = _totals_before(runs[:, 0], runs[:, 1:])
        bounds = itertools.accumulate((len(page.runs) for page in self.pages), initial=0)
        return [starts[a:b] for a, b in itertools.pairwise(bounds)], runs[:, 1:].sum(0)

    def by_count(self, n_items: int) -> "Found":
        """The same sets, most frequent first, and otherwise as they were."""
        sets, counts = self.expand(np.arange(n_items, dtype=np.uint32), threads=1)
        order = np.argsort(-counts, kind="stable")
        return Found.listing(sets.take(order), counts[order])

    def head(self, number: int, n_items: int, threads: int) -> "Found":
        """The first sets by falling count. Ties go to the shorter, so subsets precede a set."""
        found = self if len(self) <= number else self._down_to(number)
        sets, counts = found.expand(np.arange(n_items, dtype=np.uint32), threads)
        order = np.lexsort((sets.sizes, -counts))[:number]
        return Found.listing(sets.take(order), counts[order])

    def _down_to(self, number: int) -> "Found":
        """Silence the records that are rarer than the set with this number."""
        counts = np.concatenate([page.records["count"] for page in self.pages])
        rarer = np.bincount(counts, np.concatenate([page.sets for page in self.pages])).cumsum()
        least = rarer.searchsorted(rarer[-1] - number, "right")
        kept = ((page, page.records["count"] >= least) for page in self.pages)
        pages = [page.cut(page.sets * keep, self.min_size) for page, keep in kept if keep.any()]
        return Found(pages, self.min_size)


def _totals_before(tasks: NDArray[np.integer], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each of `sizes`, the sum of those that come before it once they are in task order."""
    order = np.argsort(tasks, kind="stable")
    before = np.empty(sizes.shape, np.int64)
    before[order] = sizes[order].cumsum(0) - sizes[order]
    return before


class Collector:
    """Gathers pages from any thread, watches the limits, and for `top` raises the threshold."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.pages: list[Page] = []
        self._last = query.min_count << 32  # The merit of the last of the top sets so far.
        self._best = np.zeros((2, 0), np.int64)  # Merits down to that, and the sets with each.
        self._totals = np.zeros(2)
        self._lock = threading.Lock()

    @property
    def bar(self) -> int:
        """What the search must now beat, as `state.BAR` holds it."""
        if self.query.kind == "maximal":  # Which sets are maximal depends on the threshold.
            return self.query.min_count << 32
        return self._last + (self._last > self.query.min_count << 32)

    @property
    def min_count(self) -> int:
        return self.query.min_count if self.query.kind == "maximal" else self._last >> 32

    def add_records(self, records: NDArray[np.void], steps: NDArray[np.uint32]) -> None:
        query = self.query
        most = min(query.top or _COUNTLESS, _COUNTLESS)
        self.add(Page.measured(records, steps, query.min_size, query.max_size, most))

    def add(self, page: Page) -> None:
        with self._lock:
            self.pages.append(page)
            self._totals += page.totals
            if self.query.top:
                self._keep_best(page, self.query.top)
            if self.query.top is None or self.query.top > self.query.max_results:
                self._check(*self._totals)

    def _check(self, sets: float, items: float) -> None:
        if sets > self.query.max_results or items > max_items(self.query.max_results):
            raise TooManyError

    def _keep_best(self, page: Page, top: int) -> None:
        best = np.concatenate([self._best, [page.merits, page.sets]], 1)
        best = best[:, np.argsort(-best[0], kind="stable")]
        best = self._best = best[:, : running_total(best[1]).searchsorted(top)]
        if best[1].sum() >= top:
            self._last = int(best[0, -1])
        self.pages = [page for page in self.pages if page.merits.max() >= self._last]

    def finish(self) -> Found:
        pages = self._trimmed(self.query.top) if self.query.top and self.pages else self.pages
        return Found(pages, self.query.min_size)

    def _trimmed(self, top: int) -> list[Page]:
        """The pages with only the top sets left, ties cut in task order."""
        tasks, counts = (
            np.concatenate([page.records[field] for page in self.pages])
            for field in ("task", "count")
        )
        sets = np.concatenate([page.sets for page in self.pages])
        above, tied = sets * (counts > self._last >> 32), sets * (counts == self._last >> 32)
        most = above + np.clip(top - above.sum() - _totals_before(tasks, tied), 0, tied)
        bounds = np.cumsum([len(page.records) for page in self.pages])
        pages = [
            page.cut(part, self.query.min_size)
            for page, part in zip(self.pages, np.split(most, bounds[:-1]), strict=True)
        ]
        self._check(*np.sum([page.totals for page in pages], 0))
        return pages
