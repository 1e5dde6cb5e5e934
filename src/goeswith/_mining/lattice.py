"""Rules from a bare table of supports, with both sides given as rows of that table.

This serves mlxtend's frames, whose rules reuse the table's frozensets and have consequents of any
size. Following links between subsets is three times as fast there as looking each side up.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goeswith._core.errors import LimitError
from goeswith._core.tasks import run_tasks
from goeswith._mining.kernels.cuts import confident_cuts
from goeswith._mining.kernels.lookup import ABSENT
from goeswith._mining.measures import Cells
from goeswith._mining.sets import Sets, running_total
from goeswith._mining.supports import SetIndex, distinct

Rows = NDArray[np.int64]

# Past these, the frames would take tens of gigabytes.
MAX_RESULTS = 50_000_000
MAX_SET_SIZE = 24

_CUTS_IN_A_BATCH = 1 << 18


class Cuts(NamedTuple):
    """For each rule, the rows of its two sides together, its antecedent and its consequent."""

    whole: Rows
    left: Rows
    right: Rows

    def cells(self, shares: NDArray[np.float64]) -> Cells:
        return Cells(shares[self.whole], shares[self.left], shares[self.right], 1.0)


class Lattice:
    """The given sets, and after them in `sets` any of their subsets that were not given."""

    def __init__(self, given: Sets) -> None:
        if given.sizes.max() > MAX_SET_SIZE:
            raise LimitError(
                f"Itemsets of over {MAX_SET_SIZE} items give too many rules. Set max_len."
            )
        self.sets = given
        while True:
            index = SetIndex(self.sets)
            self._below = index.find_subsets(self.sets)
            self._below[self.sets.offsets[:-1][self.sets.sizes == 1]] = 0  # Never followed.
            if not len(cells := np.flatnonzero(self._below == ABSENT)):
                break
            _check(len(cells))
            lacking = _without_cells(self.sets, cells)
            self.sets = Sets.joined([self.sets, lacking.take(distinct(lacking)[0])])
        is_first = index.first_equal[: len(given)] == np.arange(len(given))
        self._wholes = np.flatnonzero(is_first & (given.sizes > 1))

    def cuts(
        self,
        shares: NDArray[np.float64],
        min_confidence: float,
        passing: Callable[[Cuts], NDArray[np.bool_]] | None,
    ) -> Cuts:
        """Every cut of a given set that is confident and `passing`, in the order of the sets."""
        masks = 1 << self.sets.sizes[self._wholes]
        work = running_total(masks)
        inner = np.unique(
            work.searchsorted(np.arange(_CUTS_IN_A_BATCH, work[-1], _CUTS_IN_A_BATCH))
        )
        batches = list(itertools.pairwise([0, *inner, len(masks)]))

        def cut(batch: tuple[int, int]) -> NDArray[Any]:
            start, stop = batch
            rows = np.empty((3, work[stop] - work[start]), np.int64)
            scratch = np.empty(masks[start:stop].max(initial=0), np.int64)
            table = (self.sets.offsets, self._below, shares)
            count = confident_cuts(*table, self._wholes[start:stop], min_confidence, scratch, rows)
            rows = rows[:, :count]
            return rows.compress(passing(Cuts(*rows)), 1) if passing else rows.copy()

        parts, total = [], 0
        for part in map(cut, batches) if len(batches) == 1 else run_tasks(cut, batches):
            parts.append(part)
            _check(total := total + part.shape[1])
        return Cuts(*(np.concatenate(parts, 1) if len(parts) > 1 else parts[0]))


def _without_cells(sets: Sets, cells: NDArray[np.intp]) -> Sets:
    """For each of these positions in `sets.items`, its set without it."""
    owners = sets.offsets.searchsorted(cells, "right") - 1
    whole = sets.take(owners)
    removed = whole.offsets[:-1] + cells - sets.offsets[owners]
    return Sets.of_sizes(whole.sizes - 1, np.delete(whole.items, removed))


def _check(count: int) -> None:
    if count > MAX_RESULTS:
        raise LimitError(
            f"There are more than {MAX_RESULTS:,} rules. Raise min_threshold or min_support."
        )
