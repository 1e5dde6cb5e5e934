"""Turning columns into rows of codes."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import kernel, lowest_bit, subkernel

Words = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Positions = NDArray[np.int64]
Codes = NDArray[np.int32]

_INLINE_BYTES = 12
_LOW_HALF = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
_FOUR, _EIGHT = np.uint64(4), np.uint64(8)
# Of each byte.
_LOW_BITS, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def group_codes(rows: Positions, codes: Codes, offsets: Positions, grouped: Codes) -> None:
    """Counting sort of `codes` by `rows`. `offsets` comes in as zeros, two more than the rows."""
    for row in rows:
        offsets[row + 2] += 1
    for row in range(2, len(offsets)):
        offsets[row] += offsets[row - 1]
    for position in range(len(rows)):
        grouped[offsets[rows[position] + 1]] = codes[position]
        offsets[rows[position] + 1] += 1


@kernel
def number_strings(
    views: Words, text: Bytes, buffer_starts: Positions, codes: Codes, firsts: Positions
) -> int:
    """Number Arrow string views by first appearance, and note in `firsts` where each is first.

    A view is two words: the length and four bytes, then either eight more bytes or, for a string
    over twelve bytes, a buffer number and an offset. `text` is those buffers end to end. Returns
    how many strings differ, or -1 if `firsts`, whose length is a power of two, is too short.
    """
    slots = np.zeros(4 * len(firsts), np.int32)  # A code plus one.
    mask = np.uint64(len(slots) - 1)
    known = np.empty((len(firsts), 2), np.uint64)
    distinct = 0
    for position in range(len(codes)):
        head, tail = views[position, 0], views[position, 1]
        length = head & _LOW_HALF
        if length > _INLINE_BYTES:
            tail = np.uint64(buffer_starts[tail & _LOW_HALF]) + (tail >> _HALF)
            digest = _hash_text(text, tail, length)
        else:
            digest = _mix(tail)
        slot = _mix(digest ^ head) & mask
        while slots[slot]:
            code = np.uint32(slots[slot] - 1)
            if known[code, 0] == head and (
                known[code, 1] == tail
                or (length > _INLINE_BYTES and _same_text(text, known[code, 1], tail, length))
            ):
                break
            slot = (slot + np.uint64(1)) & mask
        else:
            if distinct == len(firsts):
                return -1
            known[distinct, 0], known[distinct, 1], firsts[distinct] = head, tail, position
            distinct += 1
            slots[slot] = distinct
        codes[position] = slots[slot] - 1
    return distinct


@subkernel
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> _HALF)) * _MIXER
    return word ^ (word >> _HALF)


@subkernel
def _word(text: Bytes, start: np.uint64, offset: int, length: np.uint64) -> np.uint64:
    """Eight bytes of a string from `offset` on, or its last eight. LLVM makes this one load."""
    first = start + min(np.uint64(offset), length - _EIGHT)
    word = np.uint64(0)
    for byte in range(8):
        word |= np.uint64(text[first + np.uint64(byte)]) << np.uint64(8 * byte)
    return word


@subkernel
def _hash_text(text: Bytes, start: np.uint64, length: np.uint64) -> np.uint64:
    digest = np.uint64(0)
    for offset in range(4, np.int64(length), 8):
        digest = _mix(digest ^ _word(text, start, offset, length))
    return digest


@subkernel
def _same_text(text: Bytes, one: np.uint64, other: np.uint64, length: np.uint64) -> bool:
    difference = np.uint64(0)
    for offset in range(4, np.int64(length), 8):
        difference |= _word(text, one, offset, length) ^ _word(text, other, offset, length)
    return difference == 0


@kernel
def view_strings(text: Bytes, views: Words) -> int:
    """Write a view of each string that a zero byte ends, and return how many there are.

    `text` has eight more bytes than its strings, so that any of them can be read as a word.
    """
    start, count = np.uint64(0), 0
    while start < np.uint64(len(text) - 8):
        length = _length(text, start)
        if count < len(views):
            views[count, 0] = length | (_first_bytes(text, start, min(length, _FOUR)) << _HALF)
            if length > _INLINE_BYTES:
                views[count, 1] = start << _HALF
            else:
                rest = max(length, _FOUR) - _FOUR
                views[count, 1] = _first_bytes(text, start + length - rest, rest)
        start, count = start + length + np.uint64(1), count + 1
    return count


@subkernel
def _length(text: Bytes, start: np.uint64) -> np.uint64:
    """The bytes before the next zero byte, which is looked for in eight at once."""
    end = start
    while True:
        word = _word(text, end, 0, _EIGHT)
        zeros = (word - _LOW_BITS) & ~word & _HIGH_BITS
        if zeros:
            return end - start + np.uint64(lowest_bit(zeros) >> 3)
        end += _EIGHT


@subkernel
def _first_bytes(text: Bytes, start: np.uint64, count: np.uint64) -> np.uint64:
    half_shift = _FOUR * count  # In two steps, since a shift by 64 is undefined.
    return _word(text, start, 0, _EIGHT) & ~(~np.uint64(0) << half_shift << half_shift)
