"""A hash table of sets, and cutting sets into the two sides of a rule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, kernel, signed, unsigned

Items = NDArray[np.uint32]
Positions = NDArray[np.int64]

ABSENT = -1
_MIX = unsigned(0x9E3779B97F4A7C15)
_LOW = unsigned(0xFFFFFFFF)
_HALF = unsigned(32)


@kernel
def look_up(
    table: NDArray[np.uint64],
    known_offsets: Positions,
    known_items: Items,
    offsets: Positions,
    items: Items,
    enter: bool,
    found: Positions,
) -> None:
    """Find each set among the known ones. With `enter`, they are those, and each new one is added.

    A slot holds half of a digest beside a position + 1. The table's size is a power of two.
    """
    mask = len(table) - 1
    # Digests first: the loop that waits for memory is then short enough to overlap its waits.
    for row in range(len(found)):
        digest = unsigned(0)
        for item in items[offsets[row] : offsets[row + 1]]:
            digest = ((digest >> _HALF | digest << _HALF) + item + unsigned(1)) * _MIX
        digest = (digest ^ digest >> _HALF) * _MIX
        found[row] = digest ^ digest >> _HALF
    for row in range(len(found)):
        slot, tag = found[row] & mask, unsigned(found[row]) & ~_LOW
        wanted = items[offsets[row] : offsets[row + 1]]
        found[row] = ABSENT
        while table[slot]:
            if table[slot] & ~_LOW == tag:
                known = signed(table[slot] & _LOW) - 1
                if _equal(known_items[known_offsets[known] : known_offsets[known + 1]], wanted):
                    found[row] = known
                    break
            slot = (slot + 1) & mask
        if enter and found[row] == ABSENT:
            table[slot], found[row] = tag | unsigned(row + 1), row


@inlined
def _equal(left: Items, right: Items) -> bool:
    if len(left) != len(right):
        return False
    difference = 0
    for index in range(len(left)):
        difference |= left[index] ^ right[index]
    return difference == 0


@kernel
def subtract(
    offsets: Positions,
    items: Items,
    rows: Positions,
    removed_offsets: Positions,
    removed: Items,
    values: NDArray[Any],
    rest_offsets: Positions,
    rest: NDArray[Any],
) -> None:
    """Write set `rows[r]` without the r-th removed set, which it holds, with item i as `values[i]`.

    `rest` needs one spare cell at its end.
    """
    end = unsigned(0)
    rest_offsets[0] = 0
    for index in range(len(rows)):
        upcoming, stop = unsigned(removed_offsets[index]), unsigned(removed_offsets[index + 1])
        last = stop - unsigned(1)
        for item in items[offsets[rows[index]] : offsets[rows[index] + 1]]:
            is_removed = item == removed[min(upcoming, last)]
            rest[end] = values[item]
            end += unsigned(not is_removed)
            upcoming += unsigned(is_removed)
        rest_offsets[index + 1] = end
