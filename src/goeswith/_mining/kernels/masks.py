"""Rows as bit masks over a node's entries, the form in which equal rows are found and merged.

A mask has `span` words, and row r's is masks[(r + 1) * span:][:span]. The first `span` words say
which entries tell rows apart.
"""

from goeswith._core.kernel import inlined, lowest_bit, prefetch, signed, subkernel, unsigned
from goeswith._mining.kernels.rows import AHEAD, cells_of
from goeswith._mining.kernels.state import HEADER, LENGTH, ONE, WEIGHT, Cells, Words

# Rows are merged if their masks are no longer than this. Wider ones are seldom equal.
MERGING_SPAN = 8
_MIX, _STEP = unsigned(0x9E3779B97F4A7C15), unsigned(0xD6E8FEB86659FD92)


@inlined
def span_of(entries: int) -> int:
    return (entries + 63) >> 6


@subkernel
def merge_as_masks(
    source: Cells,
    holders: Cells,
    renumber: Cells,
    seen_below: int,
    span: int,
    identifying: int,
    masks: Words,
    scratch: Cells,
) -> int:
    """Turn the holders into distinct masks, with their weights in `scratch`. Returns how many.

    Only entries under `identifying` tell rows apart, and a row with none of them is dropped. Of the
    others a merged row keeps what all its rows have: enough to know if one is in every row.
    """
    weights, table = scratch[: len(holders)], scratch[len(holders) : 3 * len(holders)]
    for slot in range(len(table)):
        table[slot] = 0
    for word in range(span):
        masks[word] = _low_bits(identifying - 64 * word)
    rows, span = unsigned(0), unsigned(span)
    for index in range(len(holders)):
        prefetch(source, holders[min(index + AHEAD, len(holders) - 1)] + HEADER)
        new = (rows + ONE) * span
        _write_mask(source, holders[index], renumber, seen_below, masks, new, span)
        digest = present = unsigned(0)
        for word in range(span):  # A sum, so that no word waits for the one before.
            telling = masks[new + word] & masks[word]
            present |= telling
            digest += (telling ^ telling >> 32) * (_MIX + word * _STEP)
        if not present:
            continue
        slot = ((digest >> 32) * unsigned(len(table))) >> 32
        while table[slot] and not _merge(masks, table[slot] * span, new, span):
            slot = slot + ONE if slot + ONE < unsigned(len(table)) else unsigned(0)
        if not table[slot]:
            weights[rows], rows = 0, rows + ONE
            table[slot] = rows
        weights[table[slot] - ONE] += source[holders[index] + WEIGHT]
    return signed(rows)


@inlined
def _low_bits(count: int) -> int:
    return ~unsigned(0) if count >= 64 else (ONE << max(count, 0)) - ONE


@inlined
def _write_mask(
    source: Cells, row: int, renumber: Cells, seen_below: int, masks: Words, start: int, span: int
) -> None:
    if span == 1:  # The usual case, and several times faster in a register.
        mask = unsigned(0)
        for cell in cells_of(source, row):
            position = source[cell]
            if position >= seen_below:
                break
            mask |= unsigned(renumber[position] < 64) << (renumber[position] & 63)
        masks[start] = mask
        return
    for word in range(span):
        masks[start + word] = 0
    for cell in cells_of(source, row):
        position = source[cell]
        if position >= seen_below:
            break
        # Dropped entries land in the word after the mask.
        word = min(unsigned(renumber[position] >> 6), span)
        masks[start + word] |= ONE << (renumber[position] & 63)


@inlined
def _merge(masks: Words, old: int, new: int, span: int) -> bool:
    """Fold the new mask into the old one if nothing tells them apart."""
    for word in range(span):
        if (masks[old + word] ^ masks[new + word]) & masks[word]:
            return False
    for word in range(span):
        masks[old + word] &= masks[new + word]
    return True


@subkernel
def masks_to_rows(masks: Words, span: int, rows: int, cells: Cells, start: int) -> int:
    """Write masks out as sorted rows. cells[start:] turns from their weights into their list.

    Returns the first free cell.
    """
    free = start + rows
    for row in range(rows):
        end = unsigned(free + HEADER)
        for word in range(span):
            bits = masks[(row + 1) * span + word]
            while bits:
                cells[end] = (word << 6) + lowest_bit(bits)
                bits &= bits - ONE
                end += ONE
        cells[free + WEIGHT] = cells[start + row]
        cells[free + LENGTH] = end - unsigned(free + HEADER)
        cells[start + row], free = free, signed(end)
    return free
