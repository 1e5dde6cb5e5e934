"""Nodes stored as bitsets: one for each entry, over the rows of the last node stored as rows.

A row of weight w takes a bit in each *plane* that is a binary digit of w, so that a count stays
AND, popcount, shift. `words` begins with the shift of each word, followed by the entries' bitsets,
and then by a stack with the bitset of each open node.
"""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, lowest_bit, popcount, subkernel, unsigned
from goeswith._mining.kernels.keys import by_count
from goeswith._mining.kernels.rows import DROPPED, Cells
from goeswith._mining.kernels.state import CLOSED, HEADER, LENGTH, MAXIMAL, WEIGHT, Workspace

Words = NDArray[np.uint64]

PLANES = 32
_ONE = unsigned(1)
_EVERY_ROW = unsigned(2**64 - 1)

# Up to this width, counting a passed item costs no more than testing whether it is in every row.
_NARROW = 4


@subkernel
def plan_planes(source: Cells, holders: Cells, plane_rows: Cells) -> tuple[int, int]:
    """Choose the highest plane, which holds heavy rows many times over, for the fewest words.

    Returns it and that width, and leaves the number of bits in each plane in `plane_rows`.
    """
    for plane in range(PLANES):
        plane_rows[plane] = 0
    remaining = 0
    for row in holders:
        weight = unsigned(source[row + WEIGHT])
        remaining += source[row + WEIGHT]
        while weight:
            plane_rows[lowest_bit(weight)] += 1
            weight &= weight - _ONE
    top, top_rows, width = 0, remaining, (remaining + 63) >> 6
    below = plane = 0
    while remaining > 64:
        below += (plane_rows[plane] + 63) >> 6
        remaining = (remaining - plane_rows[plane]) >> 1
        plane += 1
        if below + ((remaining + 63) >> 6) < width:
            top, top_rows, width = plane, remaining, below + ((remaining + 63) >> 6)
    plane_rows[top] = top_rows
    return top, width


@subkernel
def fill_bitsets(
    source: Cells,
    holders: Cells,
    renumber: Cells,
    seen_below: int,
    plane_rows: Cells,
    top: int,
    width: int,
    entries: NDArray[np.void],
    words: Words,
) -> None:
    """Give each of `entries` its bitset over `holders`, and follow them with one of every row."""
    word = 0
    for plane in range(top + 1):
        first = word
        for _ in range((plane_rows[plane] + 63) >> 6):
            words[word] = plane
            word += 1
        plane_rows[plane] = first << 6  # From here on, the plane's next free bit.
    for index in range(len(entries)):
        entries[index]["place"] = (index + 1) * width
    bitsets = words[width : (len(entries) + 2) * width]
    for word in range(len(bitsets)):
        bitsets[word] = _EVERY_ROW if word >= len(entries) * width else unsigned(0)
    for row in holders:
        digits = unsigned(source[row + WEIGHT])
        while digits:
            plane = min(lowest_bit(digits), top)
            digits -= _ONE << plane
            word, bit = plane_rows[plane] >> 6, _ONE << (plane_rows[plane] & 63)
            plane_rows[plane] += 1
            for position in source[row + HEADER : row + HEADER + source[row + LENGTH]]:
                if position >= seen_below:
                    break
                if renumber[position] != DROPPED:
                    bitsets[unsigned(renumber[position] * width + word)] |= bit


@inlined
def count_common(words: Words, left: int, right: int, width: int) -> int:
    """The weight of the rows that two bitsets share."""
    if width == 1:
        return popcount(words[left] & words[right]) << words[0]
    count = 0
    for word in range(unsigned(width)):
        count += popcount(words[left + word] & words[right + word]) << words[word]
    return count


@inlined
def intersect(words: Words, left: int, right: int, target: int, width: int) -> None:
    for word in range(unsigned(width)):
        words[target + word] = words[left + word] & words[right + word]


@inlined
def _covers(words: Words, outer: int, inner: int, width: int) -> bool:
    for word in range(unsigned(width)):  # noqa: SIM110 (kernels have no generators)
        if words[inner + word] & ~words[outer + word]:
            return False
    return True


@inlined
def count_in_bits(
    work: Workspace,
    entries: NDArray[np.void],
    branch: int,
    bits: int,
    width: int,
    total: int,
    kind: int,
    min_count: int,
) -> tuple[int, int]:
    """Count a parent's `entries` in the `total` rows at `bits`, as `count_in_rows` does.

    Stops as soon as a passed item dooms the node, and then returns -1 for them.
    """
    words = work.words
    lazy = kind == CLOSED and width > _NARROW
    chosen = passed = perfect = 0
    if kind == CLOSED:
        for position in range(branch + 1, len(entries)):
            entry = entries[position]
            if lazy:
                if entry["count"] >= total and _covers(words, entry["place"], bits, width):
                    return 0, -1
                count = min(entry["count"], total - 1)  # An upper bound will do.
            else:
                count = count_common(words, entry["place"], bits, width)
                if count == total:
                    return 0, -1
            work.passed[passed] = by_count(count, position)
            passed += count >= min_count
    for position in range(branch):
        count = count_common(words, entries[position]["place"], bits, width)
        work.chosen[chosen] = by_count(count, position)
        chosen += count >= min_count
        perfect += count == total
    if kind == MAXIMAL:
        fatal = min_count if perfect == chosen else total
        for position in range(branch + 1, len(entries)):
            count = count_common(words, entries[position]["place"], bits, width)
            if count >= fatal:
                return 0, -1
            work.passed[passed] = by_count(count, position)
            passed += count >= min_count
    return chosen, passed


@inlined
def longest_frequent_prefix(
    words: Words, candidates: NDArray[np.void], bits: int, width: int, min_count: int
) -> int:
    """The last of the leading candidates that are frequent all together in the rows at `bits`."""
    joint, left = unsigned(bits + width), unsigned(bits)
    last = 0
    while last + 1 < len(candidates):
        intersect(words, left, candidates[last]["place"], joint, width)
        left = joint
        if count_common(words, joint, candidates[last + 1]["place"], width) < min_count:
            break
        last += 1
    return last
