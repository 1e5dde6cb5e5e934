"""The distinct values of a field, so that all later work on text is done once for each."""

from goeswith._core.kernel import inlined, kernel, signed, unsigned
from goeswith._logs.kernels.fields import NEWLINE, ZERO, Bytes, Ints, Longs
from goeswith._logs.kernels.instructions import prefetch, scramble, word_at

PERCENT, LETTER_A = b"%a"
_AHEAD = 12  # Rows. The bytes of each are in another line of the processor's cache.


@inlined
def _hash(data: Bytes, start: int, end: int, seed: int) -> int:
    state = scramble(seed + end - start)
    if end - start < 8:
        for position in range(start, end):
            state ^= signed(data[unsigned(position)]) << 8 * (position - start)
        return scramble(scramble(state))
    while start < end - 8:
        state = scramble(state ^ word_at(data, start))
        start += 8
    return scramble(scramble(state ^ word_at(data, end - 8)))


@kernel
def intern(
    data: Bytes,
    spans: Ints,
    rows: Ints,
    seed: int,
    table: Ints,
    hashes: Longs,
    codes: Ints,
    text: Bytes,
) -> int:
    """Number the values that one field's `spans` mark, from 1 as they appear; 0 is for no field.

    Each is written to `text` after a newline, and the length of that text returned. `table` is an
    empty hash table of codes, its size a power of two above `len(rows)`. Values count as equal if
    their 64-bit `hashes` are, which under a secret seed errs in one block of a billion.
    """
    size = count = 0
    mask = unsigned(len(table) - 1)
    for index in range(len(rows)):
        prefetch(data, spans[unsigned(rows[min(index + _AHEAD, len(rows) - 1)]), 0])
        row = unsigned(rows[index])
        start, end = signed(spans[row, 0]), signed(spans[row, 1])
        if end == 0:
            continue
        value = _hash(data, start, end, seed)
        slot = unsigned(value) & mask
        while table[slot] and hashes[unsigned(table[slot])] != value:
            slot = (slot + unsigned(1)) & mask
        if not table[slot]:
            count += 1
            table[slot], hashes[count] = count, value
            text[size] = NEWLINE
            for offset in range(unsigned(end - start)):
                text[unsigned(size + 1) + offset] = data[unsigned(start) + offset]
            size += 1 + end - start
        codes[index] = table[slot]
    return size


@inlined
def _hex_digit(byte: int) -> int:
    if ZERO <= byte <= ZERO + 9:
        return byte - ZERO
    return (byte | 32) - LETTER_A + 10 if 0 <= (byte | 32) - LETTER_A < 6 else -256


@kernel
def decode_percent(text: Bytes, kept: Bytes) -> int:
    """Undo %hh in place, but for the bytes that `kept` flags. Returns the new length."""
    size = position = 0
    while position < len(text):
        byte = signed(text[position])
        position += 1
        if byte == PERCENT and position + 1 < len(text):
            high, low = signed(text[position]), signed(text[position + 1])
            meant = 16 * _hex_digit(high) + _hex_digit(low)
            if meant >= 0 and not kept[meant]:
                byte = meant
                position += 2
        text[size] = byte
        size += 1
    return size
