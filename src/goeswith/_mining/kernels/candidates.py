"""Apriori's join and prune steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import kernel, unsigned

Numbers = NDArray[np.uint32]


class Level(NamedTuple):
    """Sets of one size in lexicographic order, one a row.

    `subsets[s, p]` is the row, in the level below, of set s without its item p.
    """

    items: Numbers
    subsets: Numbers
    counts: NDArray[np.int64]


@kernel
def join(
    joinable: Numbers, partners: NDArray[np.int64], start: int, stop: int, pairs: Numbers
) -> None:
    """Pair each of `joinable[start:stop]` with the next `partners`, its siblings."""
    written = 0
    for first in range(start, stop):
        for second in range(first + 1, first + 1 + partners[first]):
            pairs[written, 0], pairs[written, 1] = joinable[first], joinable[second]
            written += 1


@kernel
def prune(level: Level, families: Numbers, pairs: Numbers, items: Numbers, subsets: Numbers) -> int:
    """Write the unions of `pairs` whose every subset is in `level`, and return their number.

    Rows `families[s]` to `families[s + 1]` of `level` are the sets that add a last item to set s
    of the level below. A union without its item p is in the family of the first set without p.
    """
    size, written = level.items.shape[1], unsigned(0)
    last = size - 1
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        added = level.items[second, last]
        for left_out in range(last):
            family = level.subsets[first, left_out]
            low, end = unsigned(families[family]), unsigned(families[family + 1])
            high = end
            while low < high:
                middle = (low + high) >> unsigned(1)
                if level.items[middle, last] < added:
                    low = middle + unsigned(1)
                else:
                    high = middle
            if low == end or level.items[low, last] != added:
                break
            subsets[written, left_out] = low
        else:
            for position in range(size):
                items[written, position] = level.items[first, position]
            items[written, size] = added
            subsets[written, last], subsets[written, size] = second, first
            written += unsigned(1)
    return int(written)


@kernel
def note_supersets(level: Level, highest: NDArray[np.int64]) -> None:
    """Raise `highest`, for each set one level down, to the counts of its supersets here."""
    for number in range(len(level.counts)):
        for position in range(level.subsets.shape[1]):
            subset = level.subsets[number, position]
            highest[subset] = max(highest[subset], level.counts[number])
