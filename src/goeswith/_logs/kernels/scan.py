"""Finding the lines of a block, and the fields of each line."""

from goeswith._core.kernel import inlined, kernel, signed
from goeswith._logs.kernels.fields import (
    BACKSLASH,
    COLON,
    COMMA,
    MINUS,
    NEWLINE,
    QUOTE,
    SPACE,
    Bytes,
    Field,
    Ints,
)
from goeswith._logs.kernels.instructions import find_byte

# How a step finds the end of its field.
WORD = 0  # At the first byte that could begin the step's literal, which must then follow.
LIST = 1  # Likewise, but a comma and a space continue it.
TEXT = 2  # At the first whole literal.
QUOTED = 3  # At its own closing quote. A bare "-" will do in its place.

OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET, LETTER_N = b"{}[]n"
NO_MATCH = -1
_TIME, _TAIL = int(Field.TIME), int(Field.TAIL)


@kernel
def split_lines(data: Bytes, position: int, lines: Ints) -> tuple[int, int]:
    """Fill `lines` with the start and end of each line, less any NULs and white space at its end.

    Returns how many were found and where to go on. NULs are what a crash or a truncation leaves,
    so only what follows the last of them is the line.
    """
    count = 0
    next_nul = find_byte(data, 0, position, len(data))
    while position < len(data) and count < len(lines):
        start = position
        end = find_byte(data, NEWLINE, start, len(data))
        position = end + 1
        while end > start and data[end - 1] <= SPACE:
            end -= 1
        while next_nul < position - 1:
            if next_nul < end:
                start = next_nul + 1
            next_nul = find_byte(data, 0, next_nul + 1, len(data))
        lines[count, 0], lines[count, 1] = start, end
        count += 1
    return count, position


@inlined
def _closing_quote(data: Bytes, start: int, end: int) -> int:
    """The first quote from `start` on that no backslash escapes, or `end`."""
    while True:
        quote = before = find_byte(data, QUOTE, start, end)
        while before > start and data[before - 1] == BACKSLASH:
            before -= 1
        if quote == end or (quote - before) % 2 == 0:
            return quote
        start = quote + 1


@inlined
def _end_of_quoted(data: Bytes, start: int, end: int, follower: int) -> int:
    """The closing quote, or `end`. Some servers do not escape, so `follower` must come next."""
    stop = start - 1
    while True:
        stop = _closing_quote(data, stop + 1, end)
        if stop + 1 >= end or data[stop + 1] == follower:
            return stop


@inlined
def _end_of_bare(data: Bytes, start: int, end: int, step: Ints, literals: Bytes) -> int:
    """Where the step's literal begins: `end` if nowhere, NO_MATCH if something else is there."""
    mode, inside, literal, length = step[1], step[2], step[3], step[4]
    stop = start - 1
    while True:
        if literals[literal] == QUOTE:
            stop = _closing_quote(data, stop + 1, end)
        else:
            stop = find_byte(data, literals[literal], stop + 1, end)
        if stop == end:
            return end
        inside -= 1
        if inside >= 0 or (mode == LIST and stop > start and data[stop - 1] == COMMA):
            continue
        seen = 1
        while seen < min(length, end - stop) and data[stop + seen] == literals[literal + seen]:
            seen += 1
        if seen == length:
            return stop
        if mode != TEXT:
            return NO_MATCH


@inlined
def _leaves_quote_open(data: Bytes, start: int, end: int) -> bool:
    quotes, quote = 0, _closing_quote(data, start, end)
    while quote < end:
        quotes += 1
        quote = _closing_quote(data, quote + 1, end)
    return quotes % 2 == 1


@kernel
def match_layout(
    data: Bytes, lines: Ints, rows: Ints, spans: Ints, steps: Ints, literals: Bytes, required: int
) -> None:
    """Fill the spans of those `rows` whose line fits the steps. The others stay empty.

    A step reads one field and the literal after it. The line may end after `required` steps.
    """
    for row in rows:
        position, end = signed(lines[row, 0]), signed(lines[row, 1])
        for index in range(len(steps)):
            field, mode, length = steps[index, 0], steps[index, 1], steps[index, 4]
            start, may_end = position, index + 1 >= required
            first = data[start] if start < end else SPACE
            if mode == QUOTED and first == QUOTE:
                start += 1
                stop = _end_of_quoted(data, start, end, literals[steps[index, 3]])
                fits, position = stop < end, stop + 1 + length
            elif mode == QUOTED:
                if first != MINUS and index >= required:
                    continue
                fits, stop, position = first == MINUS, start + 1, start + 1 + length
            elif length == 0:
                stop = position = end
                fits = field != _TAIL or not _leaves_quote_open(data, start, end)
            else:
                stop = _end_of_bare(data, start, end, steps[index], literals)
                fits = 0 <= stop < end or (stop == end and may_end and index + 1 < len(steps))
                position = stop + length
            if not fits:
                for earlier in range(index):
                    spans[steps[earlier, 0], row, 1] = 0
                break
            spans[field, row, 0], spans[field, row, 1] = start, stop
            position = min(position, end)
            if position == end and may_end:
                break


@kernel
def match_json(
    data: Bytes, lines: Ints, rows: Ints, spans: Ints, keys: Ints, meanings: Ints, ranks: Ints
) -> None:
    """Fill the spans of those `rows` whose line ends in a whole JSON object.

    `keys[state, byte]` is a trie of the known keys, from state 1, and `meanings[state]` gives a
    key's field and rank. Nesting is ignored; of several keys for one field, the lowest rank wins.
    """
    for row in rows:
        end = signed(lines[row, 1])
        position = find_byte(data, OPEN_BRACE, lines[row, 0], end)
        depth = key = 0
        while position < end:
            byte = data[position]
            start = stop = position
            position += 1
            if byte == QUOTE:
                start, stop = position, _closing_quote(data, position, end)
                position = stop + 1
                while position < end and data[position] == SPACE:
                    position += 1
                if position < end and data[position] == COLON:
                    position += 1
                    key = 1
                    while key and start < stop:
                        key = keys[key, data[start]]
                        start += 1
                    continue
            elif byte in (OPEN_BRACE, CLOSE_BRACE):
                depth += 1 if byte == OPEN_BRACE else -1
            elif byte <= SPACE or byte == OPEN_BRACKET:  # Of a list, the first value counts.
                continue
            elif byte not in (COMMA, CLOSE_BRACKET):
                while position < end and SPACE < data[position] < CLOSE_BRACE:
                    if data[position] in (COMMA, CLOSE_BRACKET):
                        break
                    position += 1
                stop = start if byte == LETTER_N else position  # null
            field, rank = meanings[key, 0], meanings[key, 1]
            key = 0
            if stop == start or (stop == start + 1 and data[start] == MINUS):
                continue
            if spans[field, row, 1] == 0 or rank < ranks[field]:
                spans[field, row, 0], spans[field, row, 1], ranks[field] = start, stop, rank
        if depth or position > end:
            spans[_TIME, row, 1] = 0
