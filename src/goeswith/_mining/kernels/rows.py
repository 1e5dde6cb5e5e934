"""Nodes stored as weighted rows, with a list for each candidate of the rows that hold it.

`holders` is such a list: the starts of some rows in `source`. `renumber` takes the position of an
entry in the parent to its position in the child. Where a search needs only the positions under
`seen_below`, rows are sorted, so that it can stop there.
"""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, prefetch, signed, subkernel, unsigned
from goeswith._mining.kernels.keys import by_count
from goeswith._mining.kernels.state import (
    DROPPED,
    HEADER,
    LENGTH,
    WEIGHT,
    Cells,
    Entries,
)

# Holders lie far apart, so each is fetched this many rows before it is read.
AHEAD = 6


@inlined
def cells_of(cells: Cells, row: int) -> range:
    """Where a row's items are."""
    first = unsigned(row + HEADER)
    return range(first, first + cells[row + LENGTH])


@subkernel
def count_in_rows(
    source: Cells,
    holders: Cells,
    branch: int,
    seen_below: int,
    min_count: int,
    tally: Cells,
    touched: Cells,
    renumber: Cells,
    keys: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Count a parent's entries in the `holders` of its `branch`, and drop them from `renumber`.

    The frequent ones go into `keys`: candidates from the front, passed items from the back. Returns
    how many there are of each, and how many items were read.
    """
    # With few rows, noting what they touch is cheaper than looking through the whole tally.
    is_sparse = 2 * len(holders) < seen_below
    distinct, items = unsigned(0), 0
    for index in range(len(holders)):
        prefetch(source, holders[min(index + AHEAD, len(holders) - 1)] + HEADER)
        weight = source[holders[index] + WEIGHT]
        for cell in cells_of(source, holders[index]):
            position = source[cell]
            if position >= seen_below:
                break
            if is_sparse:
                touched[distinct] = position
                distinct += unsigned(tally[position] == 0)
            tally[position] += weight
            items += 1
    chosen = passed = 0
    for index in range(signed(distinct) if is_sparse else seen_below):
        position = signed(touched[index]) if is_sparse else index
        count, tally[position], renumber[position] = tally[position], 0, DROPPED
        keys[chosen] = keys[len(keys) - 1 - passed] = by_count(count, position)
        chosen += (count >= min_count) & (position < branch)
        passed += (count >= min_count) & (position > branch)
    return chosen, passed, items


@subkernel
def copy_rows(
    source: Cells,
    holders: Cells,
    renumber: Cells,
    seen_below: int,
    candidates: int,
    cells: Cells,
    start: int,
) -> tuple[int, int]:
    """Renumber the holders that have a candidate into cells[start:], which begins with their list.

    Returns how many they are, and the first free cell.
    """
    rows, free = 0, unsigned(start + len(holders))
    for row in holders:
        end, lowest = free + unsigned(HEADER), DROPPED
        for cell in cells_of(source, row):
            position = source[cell]
            if position >= seen_below:
                break
            cells[end] = renumber[position]
            end += unsigned(renumber[position] != DROPPED)
            lowest = min(lowest, renumber[position])
        cells[free + unsigned(WEIGHT)] = source[row + WEIGHT]
        cells[free + unsigned(LENGTH)] = end - free - unsigned(HEADER)
        cells[start + rows] = free
        rows += lowest < candidates
        free = end if lowest < candidates else free
    return rows, signed(free)


@subkernel
def size_lists(cells: Cells, rows: Cells, entries: Entries, first: int, tally: Cells) -> None:
    """Count the `rows` that hold each of `entries`, which stand from position `first` on."""
    other = unsigned(len(entries))  # Every other position lands in this slot.
    for slot in range(len(entries) + 1):
        tally[slot] = 0
    for row in rows:
        for cell in cells_of(cells, row):
            tally[min(unsigned(cells[cell] - first), other)] += 1
    for slot in range(len(entries)):
        entries[slot]["rows"] = tally[slot]


@subkernel
def fill_lists(
    cells: Cells, rows: Cells, entries: Entries, first: int, spare: int, sort: bool, ends: Cells
) -> None:
    """Write those lists at the entries' places. Every other position lands on the `spare` cell.

    With `sort`, the rows, which must then hold nothing else, are written back from the lists:
    that orders them without a comparison. `ends` is scratch.
    """
    other = unsigned(len(entries))
    for slot in range(len(entries)):
        ends[slot] = entries[slot]["place"]
    ends[other] = spare
    for row in rows:
        for cell in cells_of(cells, row):
            target = min(unsigned(cells[cell] - first), other)
            cells[ends[target]] = row
            ends[target] += target < other
        if sort:
            cells[row + LENGTH] = 0
    for slot in range(len(entries) if sort else 0):
        for row in cells[entries[slot]["place"] : ends[slot]]:
            cells[row + HEADER + cells[row + LENGTH]] = first + slot
            cells[row + LENGTH] += 1
