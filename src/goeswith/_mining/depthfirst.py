"""The fast engine: threads that take top-level branches from one tree, and feed a collector."""

import functools
import math
import threading

import numpy as np
from numpy.typing import NDArray

from goeswith._core.progress import Advance
from goeswith._core.tasks import run_tasks
from goeswith._mining.found import Collector
from goeswith._mining.kernels import state
from goeswith._mining.kernels.bits import PLANES
from goeswith._mining.kernels.search import search
from goeswith._mining.kernels.state import Job, Workspace
from goeswith._mining.root import ADDRESSABLE, Ranking, Root, allocate, without_twins

KINDS = {"all": state.ALL, "closed": state.CLOSED, "maximal": state.MAXIMAL}

# Nothing is this frequent, so a search with this bar unwinds at once.
_NEVER = (2**31 - 1) << 32
# Pages start small so that limits and rising thresholds act early, and grow to amortise Python.
_FIRST_PAGE, _LARGEST_PAGE = 1 << 9, 1 << 15
_FIRST_STACK = 1 << 16
# Top-level branches are cut into parts until each thread has this many tasks to even out with.
_TASKS_PER_THREAD = 8
# Each part reads its branch anew, so branches of more rows are cut only to give each thread one.
_HEAVY_BRANCH = 100_000
_GROWS = {
    state.NEEDS_ENTRIES: "entries",
    state.NEEDS_CELLS: "cells",
    state.NEEDS_MASKS: "masks",
    state.NEEDS_WORDS: "words",
}


def search_branches(
    root: Root, branches: range, collector: Collector, workers: int, advance: Advance
) -> None:
    """Search below the top-level `branches`, and report each one begun to `advance`."""
    if collector.query.kind != "all":
        root = without_twins(root, branches)
    shared = _SharedSearch(root, branches, collector, workers)
    # An empty job first, so that compiling happens on the one thread that Ctrl-C can reach.
    idle = shared.job._replace(control=shared.job.control.copy(), tasks=0)
    search(idle, _workspace(Ranking(root.ranking.entries[:0], root.ranking.required)))
    report = functools.partial(shared.report, advance)
    each = range(workers)
    list(
        run_tasks(shared.work_through, each, threads=workers, interrupt=shared.stop, waiting=report)
    )
    report()


class _SharedSearch:
    def __init__(self, root: Root, branches: range, collector: Collector, workers: int) -> None:
        is_heavy = root.ranking.entries["rows"].max() > _HEAVY_BRANCH
        each = 1 if workers == 1 or is_heavy else _TASKS_PER_THREAD
        parts = min(math.ceil(each * workers / len(branches)), state.MOST_PARTS)
        query = collector.query
        control = np.array([collector.bar, 0], np.int64)
        tasks = (len(branches) * parts, branches.start, parts)
        wanted = (KINDS[query.kind], query.min_size, query.max_size)
        self.job = Job(root.cells, control, *tasks, *wanted)
        self._ranking, self._collector = root.ranking, collector
        self._lock, self._reported = threading.Lock(), 0.0

    def work_through(self, _: int) -> None:
        work, status = _workspace(self._ranking), None
        try:
            while status != state.DONE and self.job.control[state.BAR] != _NEVER:
                status = search(self.job, work)
                if status in _GROWS:
                    work = _grown(work, _GROWS[status])
                else:
                    work = _turn_page(work, self._collector)
                    self._raise_bar(self._collector.bar)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self._raise_bar(_NEVER)

    def report(self, advance: Advance) -> None:
        begun = min(int(self.job.control[state.NEXT_TASK]), self.job.tasks) / self.job.parts
        advance(begun - self._reported)
        self._reported = begun

    def _raise_bar(self, bar: int) -> None:
        with self._lock:
            self.job.control[state.BAR] = max(self.job.control[state.BAR], bar)


def _workspace(ranking: Ranking) -> Workspace:
    items, required = len(ranking.entries), len(ranking.required)
    frames = np.zeros(items + 2, state.FRAME)
    frames[0]["size"], frames[0]["length"] = items, required
    entries = np.empty(4 * items, state.ENTRY)
    entries[:items] = ranking.entries
    path = np.empty(items + required + 1, np.uint32)
    path[:required] = 2 * ranking.required
    slots = items + PLANES
    # A step that runs out of room reads its rows again, so start with enough for the most rows.
    stack = _FIRST_STACK * (1 + int(ranking.entries["rows"].max(initial=0)) // 2048)
    return Workspace(
        np.zeros(1, state.CURSOR),
        frames,
        entries,
        path,
        np.empty(min(stack, ADDRESSABLE), np.uint32),
        np.empty(min(stack // 4 + 1, ADDRESSABLE), np.uint64),
        np.empty(_FIRST_STACK, np.uint64),
        *_blank_page(_FIRST_PAGE, len(path)),
        tally=np.zeros(slots, np.uint32),
        touched=np.empty(slots, np.uint32),
        renumber=np.empty(slots, np.uint32),
        keys=np.empty(slots, np.int64),
    )


def _blank_page(records: int, longest: int) -> tuple[NDArray[np.void], NDArray[np.uint32]]:
    return np.empty(records, state.RECORD), np.empty(4 * records + longest, np.uint32)


def _grown(work: Workspace, name: str) -> Workspace:
    old = getattr(work, name)
    new = allocate(max(min(4 * len(old), ADDRESSABLE), len(old) + 1), old.dtype)
    new[: len(old)] = old
    return work._replace(**{name: new})


def _turn_page(work: Workspace, collector: Collector) -> Workspace:
    """Hand over the records written so far, and start a page that does not depend on them."""
    cursor = work.cursor[0]
    if cursor["records"] == 0:
        return work
    records, steps = work.records[: cursor["records"]], work.steps[: cursor["steps"]].copy()
    collector.add_records(records, steps)
    cursor["records"] = cursor["steps"] = cursor["shared"] = 0
    largest = max(min(collector.query.top or _LARGEST_PAGE, _LARGEST_PAGE), _FIRST_PAGE)
    records, steps = _blank_page(min(4 * len(work.records), largest), len(work.path))
    return work._replace(records=records, steps=steps)
