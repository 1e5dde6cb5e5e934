"""Nodes stored as bitsets: one for each entry, over the rows of the last node stored as rows.

A row of weight w takes a bit in each *plane* that is a binary digit of w, so that a count stays
AND, popcount, shift. `words` begins with the shift of each word. The entries' bitsets follow, and
then a stack: for each open node the bitset of its rows, and a mask of the items it has passed.
"""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, lowest_bit, popcount, signed, subkernel, unsigned
from goeswith._mining.kernels.keys import by_count
from goeswith._mining.kernels.state import ONE, Cells, Entries, Words

PLANES = 32
# A count looks up after each block of words, to see if its item is lost already.
_BLOCK = unsigned(16)


@subkernel
def plan_planes(weights: Cells, plane_rows: Cells) -> tuple[int, int]:
    """Choose the highest plane, which holds heavy rows many times over, for the fewest words.

    Returns it and that width, and leaves the number of bits in each plane in `plane_rows`.
    """
    for plane in range(PLANES):
        plane_rows[plane] = 0
    remaining = 0
    for weight in weights:
        remaining += weight
        digits = unsigned(weight)
        while digits:
            plane_rows[lowest_bit(digits)] += 1
            digits &= digits - ONE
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
def masks_to_bitsets(
    masks: Words,
    weights: Cells,
    plane_rows: Cells,
    top: int,
    node: np.void,
    mask_of_bit: Cells,
    words: Words,
) -> None:
    """Transpose the masks, note which is behind each bit, and put `node` first on the stack."""
    width, span = node["width"], node["span"]
    for word in range(node["bits"] + width + span):
        words[word] = 0
    word = 0
    for plane in range(top, -1, -1):  # Heavy rows first, where they end a hopeless count soonest.
        size, plane_rows[plane] = plane_rows[plane], word << 6  # From here on, its next free bit.
        for _ in range((size + 63) >> 6):
            words[word] = plane
            word += 1
    for row in range(len(weights)):
        digits = unsigned(weights[row])
        while digits:
            plane = min(lowest_bit(digits), top)
            digits -= ONE << plane
            place = plane_rows[plane]
            plane_rows[plane] += 1
            mask_of_bit[place] = (row + 1) * span
            column, bit = unsigned(place >> 6), ONE << (place & 63)
            words[node["bits"] + column] |= bit
            for part in range(span):
                entries = masks[mask_of_bit[place] + part]
                while entries:
                    words[_bitset((part << 6) + lowest_bit(entries), width) + column] |= bit
                    entries &= entries - ONE


@inlined
def _bitset(place: int, width: int) -> int:
    return (unsigned(place) + ONE) * width


@inlined
def _count_missing(words: Words, rows: int, bitset: int, width: int, slack: int) -> int:
    """The weight of `rows` that is not in `bitset`, or just some number over `slack`."""
    missing, word = 0, unsigned(0)
    if width <= 2:  # Too short to gain from vectors.
        for at in range(unsigned(width)):
            missing += popcount(words[rows + at] & ~words[bitset + at]) << (words[at] & 63)
        return missing
    while word + _BLOCK <= width:
        for offset in range(_BLOCK):
            at = word + offset
            missing += popcount(words[rows + at] & ~words[bitset + at]) << (words[at] & 63)
        if missing > slack:
            return missing
        word += _BLOCK
    for offset in range(unsigned(width) % _BLOCK):
        at = word + offset
        missing += popcount(words[rows + at] & ~words[bitset + at]) << (words[at] & 63)
    return missing


@inlined
def _intersect(words: Words, left: int, right: int, target: int, width: int) -> None:
    for word in range(unsigned(width)):
        words[target + word] = words[left + word] & words[right + word]


@inlined
def mark_passed(words: Words, node: np.void, entries: Entries) -> None:
    for index in range(len(entries)):
        place = entries[index]["place"]
        words[node["bits"] + node["width"] + unsigned(place >> 6)] |= ONE << (place & 63)


@inlined
def enter_branch(words: Words, parent: np.void, child: np.void, place: int) -> None:
    """Push the rows of `parent` that hold an entry, which from now on is no longer passed."""
    width, span = parent["width"], parent["span"]
    child["width"], child["span"], child["free"] = width, span, parent["free"]
    child["bits"] = parent["bits"] + width + span
    _intersect(words, parent["bits"], _bitset(place, width), child["bits"], width)
    words[parent["bits"] + width + unsigned(place >> 6)] &= ~(ONE << (place & 63))
    for part in range(span):
        words[child["bits"] + width + part] = words[parent["bits"] + width + part]


@subkernel
def count_in_bits(
    words: Words,
    node: np.void,
    total: int,
    candidates: Entries,
    min_count: int,
    keys: NDArray[np.int64],
) -> int:
    """Count a parent's `candidates` in its child, and return how many frequent `keys` that gave."""
    rows, width, chosen = node["bits"], node["width"], unsigned(0)
    for position in range(len(candidates)):
        bitset = _bitset(candidates[position]["place"], width)
        count = total - _count_missing(words, rows, bitset, width, total - min_count)
        keys[chosen] = by_count(count, position)
        chosen += unsigned(count >= min_count)
    return signed(chosen)


@subkernel
def is_spoiled(
    words: Words, masks: Words, mask_of_bit: Cells, node: np.void, slack: int, witnesses: Cells
) -> bool:
    """Whether some passed item is missing from no more than `slack` of the node's rows."""
    rows, width = node["bits"], node["width"]
    # Such an item is in at least one of any slack + 1 rows. Two groups of rows leave few suspects.
    # That pays while they are fewer than the items, and so always fit in `witnesses`.
    wanted, found = 2 * (slack + 1) if slack < 16 * node["span"] - 8 else 0, 0
    for word in range(width):
        if found == wanted:
            break
        bits = words[rows + word]
        while bits and found < wanted:
            witnesses[found] = mask_of_bit[64 * word + unsigned(lowest_bit(bits))]
            found, bits = found + 1, bits & (bits - ONE)
    for part in range(node["span"]):
        suspects = words[rows + width + part]
        if found:
            first = last = unsigned(0)
            for index in range(min(slack + 1, found)):
                first |= masks[witnesses[index] + part]
                last |= masks[witnesses[unsigned(found - 1 - index)] + part]
            suspects &= first & last
        while suspects:
            bitset = _bitset((part << 6) + lowest_bit(suspects), width)
            if _count_missing(words, rows, bitset, width, slack) <= slack:
                return True
            suspects &= suspects - ONE
    return False


@subkernel
def is_covered(words: Words, node: np.void) -> bool:
    """Whether each of a node's rows holds some passed item."""
    rows, width = node["bits"], node["width"]
    for word in range(width):
        bare = words[rows + word]
        for part in range(node["span"]):
            passed = words[rows + width + part]
            while passed and bare:
                bare &= ~words[_bitset((part << 6) + lowest_bit(passed), width) + word]
                passed &= passed - ONE
        if bare:
            return False
    return True


@subkernel
def longest_frequent_prefix(
    words: Words, node: np.void, candidates: Entries, min_count: int
) -> tuple[int, int]:
    """The last of the leading candidates that are frequent all together, and their count."""
    width, rows = node["width"], unsigned(node["bits"])
    joint = rows + width + node["span"]
    last, count = 0, signed(candidates[0]["count"])
    while last + 1 < len(candidates):
        _intersect(words, rows, _bitset(candidates[last]["place"], width), joint, width)
        rows, following = joint, _bitset(candidates[last + 1]["place"], width)
        missing = _count_missing(words, rows, following, width, count - min_count)
        if count - missing < min_count:
            break
        last, count = last + 1, count - missing
    return last, count


@inlined
def leap_to(words: Words, node: np.void, candidates: Entries) -> None:
    """Narrow a node to its rows that hold all of `candidates`."""
    rows, width = node["bits"], node["width"]
    for index in range(len(candidates)):
        _intersect(words, rows, _bitset(candidates[index]["place"], width), rows, width)
