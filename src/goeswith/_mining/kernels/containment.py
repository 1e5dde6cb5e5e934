"""Counting the rows that contain given sets.

Items are numbered rarest first, and a set's anchor is its rarest item. Only rows with the anchor
can contain the set, so sets with one anchor are counted in a small bit matrix of just those rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import kernel, lowest_bit, popcount, subkernel, unsigned

Integers = NDArray[np.int64]
Numbers = NDArray[np.uint32]
Bits = NDArray[np.uint64]

_ONE = unsigned(1)
# Setting a bit from a row's item costs about as much as counting this many words.
_WORDS_PER_ITEM = 4


class Lists(NamedTuple):
    """List n is `values[offsets[n]:offsets[n + 1]]`."""

    offsets: Integers
    values: Numbers


class Tally(NamedTuple):
    """How many sets each row contains. Counting a row stops once it has what it `needs`."""

    needs: Integers
    has: Integers


@kernel
def transpose(lists: Lists, renumbered: NDArray[np.int32], result: Lists) -> None:
    """Write, for each new number, the lists that hold it: ascending, each once. -1 is no number.

    `result` comes with room for every value, and with zeros for offsets, one more than it needs.
    """
    ends = result.offsets[1:]
    _visit_holders(lists, renumbered, np.zeros(len(ends), np.uint32), ends[1:], result.values[:0])
    for new in range(1, len(ends)):
        ends[new] += ends[new - 1]
    _visit_holders(lists, renumbered, np.zeros(len(ends), np.uint32), ends, result.values)


@subkernel
def _visit_holders(
    lists: Lists, renumbered: NDArray[np.int32], last: Numbers, ends: Integers, holders: Numbers
) -> None:
    """Move each new number's end on by one for each list with it, noting the list if there is room.

    `last` is the last list that held each number, plus one.
    """
    for number in range(len(lists.offsets) - 1):
        for cell in range(unsigned(lists.offsets[number]), unsigned(lists.offsets[number + 1])):
            new = renumbered[lists.values[cell]]
            if new >= 0 and last[unsigned(new)] != number + 1:
                last[unsigned(new)] = number + 1
                if len(holders):
                    holders[unsigned(ends[unsigned(new)])] = number
                ends[unsigned(new)] += 1


@kernel
def select(lists: Lists, numbers: Integers, renumbered: NDArray[np.int32], result: Lists) -> None:
    """Write the lists with these `numbers`, their values renumbered. One that becomes -1 goes."""
    written = unsigned(0)
    for position, number in enumerate(numbers):
        for cell in range(unsigned(lists.offsets[number]), unsigned(lists.offsets[number + 1])):
            result.values[written] = new = renumbered[lists.values[cell]]
            written += unsigned(new >= 0)
        result.offsets[position + 1] = written


@kernel
def fill_columns(holders: Lists, columns: Bits) -> None:
    """Set a bit for every row of the most frequent items, which are the last."""
    first = len(holders.offsets) - 1 - len(columns)
    for column in range(len(columns)):
        start, stop = holders.offsets[first + column], holders.offsets[first + column + 1]
        for cell in range(unsigned(start), unsigned(stop)):
            _set_bit(columns, column, holders.values[cell])


@kernel
def count_sets(
    rows: Lists, holders: Lists, columns: Bits, sets: Lists, anchors: Numbers, tally: Tally
) -> Integers:
    """The count of each set. Sets with the same anchor are neighbours.

    `columns` has the most frequent items over all rows, which serves where it is cheaper than
    making a matrix for the anchor. An empty `tally` is left alone.
    """
    n_items, n_rows = len(holders.offsets) - 1, len(rows.offsets) - 1
    first_column = n_items - len(columns)
    counts = np.empty(len(anchors), np.int64)
    column_of = np.empty(n_items, np.uint32)
    for item in range(n_items):
        column_of[item] = item - first_column
    slot_of = np.zeros(n_items, np.uint32)  # Slot 0 takes the items that no set asks for.
    every_row = np.empty(n_rows if len(tally.has) else 0, np.uint32)
    for row in range(len(every_row)):
        every_row[row] = row
    stop = 0
    while stop < len(anchors):
        start, anchor, longest = stop, anchors[stop], 0
        while stop < len(anchors) and anchors[stop] == anchor:
            longest = max(longest, sets.offsets[stop + 1] - sets.offsets[stop])
            stop += 1
        own_rows = holders.values[holders.offsets[anchor] : holders.offsets[anchor + 1]]
        own_words = (len(own_rows) + 63) // 64
        to_build = len(own_rows) * (1 + len(rows.values) // max(n_rows, 1)) * _WORDS_PER_ITEM
        if (
            anchor >= first_column
            and 2 * (stop - start) * (columns.shape[1] - own_words) < to_build
        ):
            stack = np.empty((longest + 2, columns.shape[1]), np.uint64)
            _count_run(sets, start, stop, columns, column_of, every_row, stack, tally, counts)
        else:
            asked = sets.values[sets.offsets[start] : sets.offsets[stop]]
            matrix = np.zeros((_give_slots(asked, slot_of), own_words), np.uint64)
            _fill_slots(rows, own_rows, anchor, slot_of, matrix)
            stack = np.empty((longest + 2, own_words), np.uint64)
            _count_run(sets, start, stop, matrix, slot_of, own_rows, stack, tally, counts)
            for item in asked:
                slot_of[item] = 0
    return counts


@subkernel
def _set_bit(matrix: Bits, line: int, bit: int) -> None:
    matrix[line, unsigned(bit) >> unsigned(6)] |= _ONE << (unsigned(bit) & unsigned(63))


@subkernel
def _give_slots(items: Numbers, slot_of: Numbers) -> int:
    slots = 1
    for item in items:
        if not slot_of[item]:
            slot_of[item] = slots
            slots += 1
    return slots


@subkernel
def _fill_slots(rows: Lists, chosen: Numbers, anchor: int, slot_of: Numbers, matrix: Bits) -> None:
    """Rows are ascending and hold the anchor, so each is read from its end down to there."""
    for bit in range(len(chosen)):
        cell = unsigned(rows.offsets[chosen[bit] + 1])
        while True:
            cell -= _ONE
            _set_bit(matrix, slot_of[rows.values[cell]], bit)
            if rows.values[cell] == anchor:
                break


@subkernel
def _count_run(
    sets: Lists,
    start: int,
    stop: int,
    matrix: Bits,
    line_of: Numbers,
    row_of_bit: Numbers,
    stack: Bits,
    tally: Tally,
    counts: Integers,
) -> None:
    """`stack[d]` has the rows with a set's first d items, and is reused as far as sets agree."""
    words, needy = stack.shape[1], stack[len(stack) - 1]
    for word in range(words):
        stack[0, word], needy[word] = ~unsigned(0), 0
    unsatisfied = 0
    for bit in range(len(row_of_bit) if len(tally.has) else 0):
        if tally.has[row_of_bit[bit]] < tally.needs[row_of_bit[bit]]:
            _set_bit(stack, len(stack) - 1, bit)
            unsatisfied += 1
    previous = sets.values[:0]
    for number in range(start, stop):
        items = sets.values[sets.offsets[number] : sets.offsets[number + 1]]
        last, shared = len(items) - 1, 0
        while shared < min(last, len(previous) - 1) and items[shared] == previous[shared]:
            shared += 1
        for depth in range(shared, last):
            above, column, below = stack[depth], matrix[line_of[items[depth]]], stack[depth + 1]
            for word in range(words):
                below[word] = above[word] & column[word]
        above, column, count = stack[last], matrix[line_of[items[last]]], 0
        for word in range(words):
            count += popcount(above[word] & column[word])
        if unsatisfied and count:
            unsatisfied -= _add_to_tally(above, column, needy, row_of_bit, tally)
        counts[number], previous = count, items


@subkernel
def _add_to_tally(one: Bits, other: Bits, needy: Bits, row_of_bit: Numbers, tally: Tally) -> int:
    """Add one to the needy rows that are in both, and return how many need no more."""
    gaining = unsigned(0)
    for word in range(len(needy)):  # Mostly there are none, and this loop is vectorised.
        gaining |= one[word] & other[word] & needy[word]
    satisfied = 0
    for word in range(len(needy) if gaining else 0):
        bits = one[word] & other[word] & needy[word]
        while bits:
            row = row_of_bit[64 * word + lowest_bit(bits)]
            tally.has[row] += 1
            if tally.has[row] == tally.needs[row]:
                needy[word] ^= bits & ~(bits - _ONE)
                satisfied += 1
            bits &= bits - _ONE
    return satisfied
