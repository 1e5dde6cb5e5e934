"""The distinct values of a field, so that all later work on text is done once for each."""

from goeswith._core.kernel import inlined, kernel, signed, unsigned
from goeswith._logs.kernels.fields import NEWLINE, ZERO, Bytes, Ints
from goeswith._logs.kernels.instructions import same_bytes, word_at

PERCENT, LETTER_A = b"%a"
_MIX = unsigned(0x9E3779B97F4A7C15)


@inlined
def _hash(data: Bytes, start: int, end: int, seed: int) -> int:
    state = unsigned(seed + end - start)
    if end - start < 8:
        for position in range(start, end):
            state = (state ^ unsigned(data[position])) * _MIX
    else:
        for position in range(start, end - 8, 8):
            state = (state ^ word_at(data, position)) * _MIX
            state ^= state >> unsigned(32)
        state = (state ^ word_at(data, end - 8)) * _MIX
    return signed(((state ^ (state >> unsigned(32))) * _MIX) >> unsigned(33))


@kernel
def intern(
    data: Bytes,
    spans: Ints,
    field: int,
    rows: Ints,
    seed: int,
    table: Ints,
    codes: Ints,
    text: Bytes,
) -> int:
    """Number the values of one field from 1, in order of appearance; 0 is for no field.

    Each is written to `text` after a newline, and the length of that text returned. `table` is an
    empty hash table, its size a power of two above `len(rows)`. A slot holds an index plus one.
    """
    size = count = 0
    mask = len(table) - 1
    for index in range(len(rows)):
        start, end = signed(spans[rows[index], field, 0]), signed(spans[rows[index], field, 1])
        if end == 0:
            codes[index] = 0
            continue
        slot = _hash(data, start, end, seed) & mask
        while table[slot]:
            row = rows[table[slot] - 1]
            known = spans[row, field, 0]
            same_length = spans[row, field, 1] - known == end - start
            if same_length and same_bytes(data, start, known, end - start):
                codes[index] = codes[table[slot] - 1]
                break
            slot = (slot + 1) & mask
        else:
            count += 1
            table[slot], codes[index] = index + 1, count
            text[size] = NEWLINE
            for offset in range(unsigned(end - start)):
                text[unsigned(size + 1) + offset] = data[unsigned(start) + offset]
            size += 1 + end - start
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
