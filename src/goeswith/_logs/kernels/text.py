"""Finding the lines of a block, and the fields of a line of text."""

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
    at,
    mark,
)
from goeswith._logs.kernels.instructions import find_byte

# How a step finds the end of its field.
WORD = 0  # At the first byte that could begin the step's literal, which must then follow.
LIST = 1  # Likewise, but ", " and " : " continue it.
TEXT = 2  # At the first whole literal.
QUOTED = 3  # At its own closing quote. A bare "-" will do in its place.
STRING = 4  # QUOTED if it begins with a quote, and else a WORD.

# The columns of a table of steps. LITERAL and LENGTH are a range of the layout's literals.
FIELD, MODE, INSIDE, LITERAL, LENGTH = range(5)

_NO_MATCH = -1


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
def closing_quote(data: Bytes, start: int, end: int) -> int:
    """The first quote from `start` on that no backslash escapes, or `end`."""
    while True:
        quote = before = find_byte(data, QUOTE, start, end)
        while before > start and at(data, before - 1) == BACKSLASH:
            before -= 1
        if quote == end or (quote - before) % 2 == 0:
            return quote
        start = quote + 1


@inlined
def _end_of_quoted(data: Bytes, start: int, end: int, follower: int) -> int:
    """The closing quote, or `end`. Some servers do not escape, so `follower` must come next."""
    stop = start - 1
    while True:
        stop = closing_quote(data, stop + 1, end)
        if stop + 1 >= end or at(data, stop + 1) == follower:
            return stop


@inlined
def _continues_list(data: Bytes, start: int, space: int, end: int) -> bool:
    """Whether a space is part of ", " or of " : ", which nginx puts between groups of upstreams."""
    before = at(data, space - 1) if space > start else SPACE
    if before == COLON:
        return space - 2 > start and at(data, space - 2) == SPACE
    return before == COMMA or (
        space + 2 < end and at(data, space + 1) == COLON and at(data, space + 2) == SPACE
    )


@inlined
def _end_of_bare(data: Bytes, start: int, end: int, steps: Ints, step: int, literals: Bytes) -> int:
    """Where the step's literal begins: `end` if nowhere, _NO_MATCH if something else is there."""
    mode, inside = steps[step, MODE], steps[step, INSIDE]
    literal, length = steps[step, LITERAL], steps[step, LENGTH]
    first, stop = at(literals, signed(literal)), start - 1
    while True:
        if first == QUOTE:
            stop = closing_quote(data, stop + 1, end)
        else:
            stop = find_byte(data, first, stop + 1, end)
        if stop == end:
            return end
        inside -= 1
        if inside >= 0 or (mode == LIST and _continues_list(data, start, stop, end)):
            continue
        seen, most = 1, min(length, end - stop)
        while seen < most and at(data, stop + seen) == at(literals, literal + seen):
            seen += 1
        if seen == length:
            return stop
        if mode != TEXT:
            return _NO_MATCH


@inlined
def _leaves_quote_open(data: Bytes, start: int, end: int) -> bool:
    quotes, quote = 0, closing_quote(data, start, end)
    while quote < end:
        quotes += 1
        quote = closing_quote(data, quote + 1, end)
    return quotes % 2 == 1


@kernel
def match_text(
    data: Bytes, lines: Ints, rows: Ints, spans: Ints, steps: Ints, literals: Bytes, required: int
) -> None:
    """Fill the spans of those `rows` whose line fits the steps. The others are left with no time.

    A step reads one field and the literal after it. The line may end after `required` steps.
    """
    for index in range(len(rows)):
        row = signed(rows[index])
        position, end = signed(lines[row, 0]), signed(lines[row, 1])
        for step in range(len(steps)):
            field, mode, length = signed(steps[step, FIELD]), steps[step, MODE], steps[step, LENGTH]
            start, may_end = position, step + 1 >= required
            first = at(data, start) if start < end else SPACE
            if mode >= QUOTED and first == QUOTE:
                start += 1
                stop = _end_of_quoted(data, start, end, literals[steps[step, LITERAL]])
                fits, position = stop < end, stop + 1 + length
            elif mode == QUOTED:
                if first != MINUS and step >= required:
                    continue
                fits, stop, position = first == MINUS, start + 1, start + 1 + length
            elif length == 0:
                stop = position = end
                fits = field != Field.TAIL or not _leaves_quote_open(data, start, end)
            else:
                stop = _end_of_bare(data, start, end, steps, step, literals)
                fits = 0 <= stop < end or (stop == end and may_end and step + 1 < len(steps))
                position = stop + length
            if not fits:
                mark(spans, Field.TIME.value, row, 0, 0)
                break
            mark(spans, field, row, start, stop)
            position = min(position, end)
            if position == end and may_end:
                break
