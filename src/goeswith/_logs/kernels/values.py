"""Hashing, copying and decoding the text of fields."""

from goeswith._core.kernel import inlined, kernel, signed, unsigned
from goeswith._logs.kernels.fields import NEWLINE, ZERO, Bytes, Ints, Longs, at
from goeswith._logs.kernels.instructions import GOLDEN_RATIO, mix, word_at

PERCENT, LETTER_A = b"%a"


@inlined
def _hash(data: Bytes, start: int, end: int, seed: int) -> int:
    """Sixteen bytes a step. The seed is in both factors, so that no text can make one of them 0."""
    state = mix(seed + end - start, GOLDEN_RATIO)
    if end - start < 8:
        short = 0
        while start < end:
            short, start = short << 8 | at(data, start), start + 1
        return mix(state ^ short, GOLDEN_RATIO)
    while start < end - 16:
        state = mix(state ^ word_at(data, start), seed ^ word_at(data, start + 8))
        start += 16
    return mix(state ^ word_at(data, min(start, end - 8)), seed ^ word_at(data, end - 8))


@kernel
def hash_fields(
    data: Bytes, spans: Ints, fields: Ints, rows: Ints, seed: int, hashes: Longs, counts: Longs
) -> None:
    """Set `hashes[n]` to the hash of `fields[n]` in each of `rows`, or to 0 where it is absent.

    `counts[n]` gets the number of rows that have the field.
    """
    for place in range(len(fields)):
        marks, found, count = spans[fields[place]], hashes[place], 0
        for index in range(len(rows)):
            row = unsigned(rows[index])
            start, end = signed(marks[row, 0]), signed(marks[row, 1])
            found[index] = _hash(data, start, end, seed) if end else 0
            count += end != 0
        counts[place] = count


@kernel
def copy_spans(data: Bytes, spans: Ints, rows: Ints, among: Ints, text: Bytes) -> int:
    """Write the text of `rows[among]`, each after a newline. Returns the length of it all."""
    size = 0
    for index in range(len(among)):
        row = rows[among[index]]
        start, length = unsigned(spans[row, 0]), max(spans[row, 1] - spans[row, 0], 0)
        text[size] = NEWLINE
        for offset in range(unsigned(length)):
            text[unsigned(size + 1) + offset] = data[start + offset]
        size += 1 + length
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
