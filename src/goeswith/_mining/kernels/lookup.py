"""A hash table of sets."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, kernel, prefetch, signed, unsigned
from goeswith._mining.kernels.state import ONE

Items = NDArray[np.uint32]
Positions = NDArray[np.int64]
Table = NDArray[np.uint64]

ABSENT = -1
_MIX = unsigned(0x9E3779B97F4A7C15)
_LOW = unsigned(0xFFFFFFFF)
# Slots and sets lie anywhere in memory, so they are fetched this many look-ups before their use.
_AHEAD = 12


@inlined
def _scrambled(item: int) -> int:
    mixed = (unsigned(item) + ONE) * _MIX
    mixed = (mixed ^ mixed >> 32) * _MIX
    return mixed ^ mixed >> 29


@inlined
def _digest(items: Items) -> int:
    """A sum, so that the digest of a set without one item is a subtraction away."""
    digest = unsigned(0)
    for index in range(len(items)):
        digest += _scrambled(items[index])
    return digest


@inlined
def _probe(table: Table, digest: int, slot: int) -> tuple[int, int]:
    """The next set from `slot` on whose digest begins like this one, or `ABSENT`; and its slot.

    A slot holds half of a digest beside a position + 1. The table's size is a power of two.
    """
    mask = unsigned(len(table) - 1)
    while table[slot & mask] and (table[slot & mask] ^ digest) & ~_LOW:
        slot += ONE
    return signed(table[slot & mask] & _LOW) - 1, slot & mask


@inlined
def _is_set(offsets: Positions, items: Items, row: int, wanted: Items, skipped: int) -> bool:
    """Whether set `row` is `wanted` without the item at `skipped`, which may be past the end."""
    start, size = unsigned(offsets[row]), len(wanted) - (skipped < len(wanted))
    if offsets[row + 1] - offsets[row] != size:
        return False
    for index in range(size):
        if items[start + unsigned(index)] != wanted[unsigned(index + (index >= skipped))]:
            return False
    return True


@kernel
def look_up(
    table: Table,
    known_offsets: Positions,
    known_items: Items,
    offsets: Positions,
    items: Items,
    enter: bool,
    found: Positions,
) -> None:
    """Find each set among the known ones. With `enter`, they are those, and new ones are added."""
    for row in range(len(found)):
        found[row] = _digest(items[offsets[row] : offsets[row + 1]])
    for row in range(len(found)):
        prefetch(table, found[min(row + _AHEAD, len(found) - 1)] & (len(table) - 1))
        digest, wanted = unsigned(found[row]), items[offsets[row] : offsets[row + 1]]
        known, slot = _probe(table, digest, digest)
        while known != ABSENT and not _is_set(
            known_offsets, known_items, known, wanted, len(wanted)
        ):
            known, slot = _probe(table, digest, slot + ONE)
        if enter and known == ABSENT:
            table[slot], known = digest & ~_LOW | unsigned(row + 1), row
        found[row] = known


@kernel
def look_up_subsets(
    table: Table,
    known_offsets: Positions,
    known_items: Items,
    offsets: Positions,
    items: Items,
    found: Positions,
) -> None:
    """For each of `items`, find its set without it among the known ones."""
    for row in range(len(offsets) - 1):
        digest = _digest(items[offsets[row] : offsets[row + 1]])
        for cell in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            found[cell] = digest - _scrambled(items[cell])
    # Likely matches first: without the comparisons between them, their cache misses overlap.
    for cell in range(len(found)):
        prefetch(table, found[min(cell + _AHEAD, len(found) - 1)] & (len(table) - 1))
        found[cell] = _probe(table, unsigned(found[cell]), unsigned(found[cell]))[0]
        prefetch(known_offsets, found[cell])
    for row in range(len(offsets) - 1):
        wanted = items[offsets[row] : offsets[row + 1]]
        for skipped in range(len(wanted)):
            cell = unsigned(offsets[row] + skipped)
            upcoming = max(found[min(signed(cell) + _AHEAD, len(found) - 1)], 0)
            prefetch(known_items, known_offsets[upcoming])
            known, misses, slot = found[cell], 0, unsigned(0)
            while known != ABSENT and not _is_set(
                known_offsets, known_items, known, wanted, skipped
            ):
                digest = _digest(wanted) - _scrambled(wanted[skipped])
                known, slot = _probe(table, digest, slot + ONE if misses else digest)
                misses += 1
            found[cell] = known
