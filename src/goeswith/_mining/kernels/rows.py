"""Nodes stored as weighted rows, with a list for each candidate of the rows that hold it."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, kernel, lowest_bit, signed, subkernel, unsigned
from goeswith._mining.kernels.keys import by_count
from goeswith._mining.kernels.state import HEADER, LENGTH, WEIGHT, Workspace

Cells = NDArray[np.uint32]

DROPPED = 0xFFFFFFFF
_ONE = unsigned(1)
_MIX = unsigned(0x9E3779B97F4A7C15)


@kernel
def count_items(
    offsets: NDArray[np.int64], codes: Cells, counts: NDArray[np.int64], seen: NDArray[np.int64]
) -> None:
    """Add to `counts` the rows that hold each code. `seen` starts as zeros."""
    for row in range(1, len(offsets)):
        for code in codes[offsets[row - 1] : offsets[row]]:
            counts[code] += seen[code] != row
            seen[code] = row


@inlined
def _mark(marks: NDArray[np.uint64], summary: int, position: int) -> None:
    """Set a bit, and from `summary` on another that says that its word is not empty."""
    word = position >> 6
    marks[word] |= _ONE << (position & 63)
    marks[summary + (word >> 6)] |= _ONE << (word & 63)


@inlined
def _drain(marks: NDArray[np.uint64], summary: int, cells: Cells, start: int) -> int:
    """Write the marked positions in order, which sorts a row without comparing. Returns the end."""
    end = unsigned(start)
    for group in range((summary + 63) >> 6):
        words, marks[summary + group] = marks[summary + group], 0
        while words:
            word = (group << 6) + lowest_bit(words)
            words &= words - _ONE
            bits, marks[word] = marks[word], 0
            while bits:
                cells[end] = (word << 6) + lowest_bit(bits)
                bits &= bits - _ONE
                end += _ONE
    return signed(end)


@inlined
def _file_row(cells: Cells, table: Cells, row: int, identifying: int) -> bool:
    """Merge the new row at `row` into an earlier one, or enter it in `table`. True if it stays.

    Only positions under `identifying` tell rows apart. Of the others, a merged row keeps those
    that both rows have: enough to know later whether one is in every row.
    """
    items = cells[row + HEADER : row + HEADER + cells[row + LENGTH]]
    digest, size = unsigned(0), 0
    while size < len(items) and items[size] < identifying:
        digest = (digest + items[size] + _ONE) * _MIX
        digest ^= digest >> unsigned(29)
        size += 1
    slot = ((digest & unsigned(DROPPED)) * unsigned(len(table))) >> unsigned(32)
    while table[slot]:
        other = table[slot]
        twin = cells[other + HEADER : other + HEADER + cells[other + LENGTH]]
        same = len(twin) == size or (len(twin) > size and twin[size] >= identifying)
        for index in range(size if same else 0):
            same &= twin[index] == items[index]
        if same:
            cells[other + WEIGHT] += cells[row + WEIGHT]
            cells[other + LENGTH] = _intersect(twin, items, size)
            return False
        slot = slot + _ONE if slot + _ONE < len(table) else unsigned(0)
    table[slot] = row
    return True


@inlined
def _intersect(target: Cells, other: Cells, start: int) -> int:
    """From `start` on, keep in `target` what `other` has too. Returns its new length."""
    kept = mine = theirs = start
    while mine < len(target) and theirs < len(other):
        left, right = target[mine], other[theirs]
        target[kept] = left
        kept += left == right
        mine += left <= right
        theirs += left >= right
    return kept


@inlined
def room_for_rows(rows: int, items: int) -> int:
    """Cells that `merge_rows` and `list_rows` may need for so many rows and items in them."""
    return (3 + HEADER) * rows + 2 * items + 1


@subkernel
def merge_rows(
    source: Cells,
    holders: Cells,
    renumber: Cells,
    seen_below: int,
    identifying: int,
    marks: NDArray[np.uint64],
    size: int,
    cells: Cells,
    start: int,
) -> tuple[int, int]:
    """Copy the `holders` rows of `source` to cells[start:], renumbered to `size` entries.

    Returns how many distinct rows that left, which cells[start:] then lists, and the first free
    cell.
    """
    table = cells[start + len(holders) : start + 3 * len(holders)]
    for slot in range(len(table)):
        table[slot] = 0
    rows, free, summary = 0, start + 3 * len(holders), (size + 63) >> 6
    for row in holders:
        for position in source[row + HEADER : row + HEADER + source[row + LENGTH]]:
            if position >= seen_below:
                break
            if renumber[position] != DROPPED:
                _mark(marks, summary, renumber[position])
        end = _drain(marks, summary, cells, free + HEADER)
        if end > free + HEADER and cells[free + HEADER] < identifying:
            cells[free + WEIGHT], cells[free + LENGTH] = source[row + WEIGHT], end - free - HEADER
            if _file_row(cells, table, free, identifying):
                cells[start + rows] = free
                rows, free = rows + 1, end
    return rows, free


@subkernel
def list_rows(cells: Cells, rows: Cells, candidates: NDArray[np.void], free: int) -> int:
    """Give each candidate its list of `rows`, in cells[free:]. Returns the first free cell."""
    for index in range(len(candidates)):
        candidates[index]["rows"] = 0
    for filling in range(2):  # Once to measure the lists, once to fill them.
        for row in rows:
            for position in cells[row + HEADER : row + HEADER + cells[row + LENGTH]]:
                if position >= len(candidates):
                    break
                entry = candidates[position]
                if filling:
                    cells[entry["place"] + entry["rows"]] = row
                entry["rows"] += 1
        for index in range(0 if filling else len(candidates)):
            entry = candidates[index]
            entry["place"] = free
            free += entry["rows"]
            entry["rows"] = 0
    return free


@kernel
def build_root(
    offsets: NDArray[np.int64],
    codes: Cells,
    weights: Cells,
    ranks: Cells,
    entries: NDArray[np.void],
    marks: NDArray[np.uint64],
    cells: Cells,
) -> int:
    """Store baskets as the top node, laid out as `merge_rows` does. Returns its distinct rows."""
    baskets = len(weights)
    table = cells[baskets : 3 * baskets]
    for slot in range(len(table)):
        table[slot] = 0
    rows, free, summary = 0, 3 * baskets, (len(entries) + 63) >> 6
    for basket in range(baskets):
        for code in codes[offsets[basket] : offsets[basket + 1]]:
            if ranks[code] != DROPPED:
                _mark(marks, summary, ranks[code])
        end = _drain(marks, summary, cells, free + HEADER)
        if end > free + HEADER:
            cells[free + WEIGHT], cells[free + LENGTH] = weights[basket], end - free - HEADER
            if _file_row(cells, table, free, len(entries)):
                cells[rows] = free
                rows, free = rows + 1, end
    list_rows(cells, cells[:rows], entries, free)
    return rows


@inlined
def count_in_rows(
    work: Workspace, source: Cells, holders: Cells, branch: int, seen_below: int, min_count: int
) -> tuple[int, int, int]:
    """Count a parent's entries in the `holders` of its `branch`.

    Puts the frequent ones into `work.chosen` and `work.passed`, and returns how many each got and
    how many items were read.
    """
    tally, touched = work.tally, work.touched
    distinct, items = unsigned(0), 0
    for row in holders:
        weight = source[row + WEIGHT]
        for position in source[row + HEADER : row + HEADER + source[row + LENGTH]]:
            if position >= seen_below:
                break
            touched[distinct] = position
            distinct += unsigned(tally[position] == 0)
            tally[position] += weight
            items += 1
    chosen = passed = 0
    for position in touched[:distinct]:
        count, tally[position] = tally[position], 0
        work.renumber[position] = DROPPED
        if count >= min_count and position < branch:
            work.chosen[chosen] = by_count(count, position)
            chosen += 1
        elif count >= min_count and position > branch:
            work.passed[passed] = by_count(count, position)
            passed += 1
    return chosen, passed, items
