"""Finding the fields of a line of JSON."""

from goeswith._core.kernel import inlined, kernel, signed, unsigned
from goeswith._logs.kernels.fields import (
    COLON,
    COMMA,
    MINUS,
    QUOTE,
    SPACE,
    Bytes,
    Field,
    Ints,
    at,
    has,
    mark,
    span,
)
from goeswith._logs.kernels.instructions import find_byte
from goeswith._logs.kernels.text import closing_quote

OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET, LETTER_N, TAB = b"{}[]n\t"

UNKNOWN_KEY, TRIE_ROOT = 0, 1


@inlined
def _look_up_key(data: Bytes, start: int, end: int, trie: Ints) -> int:
    state = TRIE_ROOT
    while state != UNKNOWN_KEY and start < end:
        state = signed(trie[unsigned(state), unsigned(at(data, start))])
        start += 1
    return state


@inlined
def _end_of_word(data: Bytes, position: int, end: int) -> int:
    """The end of a number, or of true, false or null."""
    while position < end:
        byte = at(data, position)
        if not SPACE < byte < CLOSE_BRACE or byte in (COMMA, CLOSE_BRACKET):
            break
        position += 1
    return position


@kernel
def match_json(
    data: Bytes, lines: Ints, rows: Ints, spans: Ints, trie: Ints, meanings: Ints, ranks: Ints
) -> None:
    """Fill the spans of those `rows` whose line ends in a whole JSON object.

    `trie[state, byte]` spells the known keys, and `meanings[state]` gives a key's field and rank.
    Nesting is ignored; of several keys for one field, the lowest rank wins.
    """
    for index in range(len(rows)):
        row = signed(rows[index])
        first, end = signed(lines[row, 0]), signed(lines[row, 1])
        position = brace = find_byte(data, OPEN_BRACE, first, end)
        depth, key = 0, UNKNOWN_KEY
        while position < end:
            byte = at(data, position)
            start = stop = position
            position += 1
            if byte == QUOTE:
                start, stop = position, closing_quote(data, position, end)
                position = stop + 1
                while position < end and at(data, position) == SPACE:
                    position += 1
                if position < end and at(data, position) == COLON:
                    key, position = _look_up_key(data, start, stop, trie), position + 1
                    continue
            elif byte == OPEN_BRACE:
                depth += 1
            elif byte == CLOSE_BRACE:
                depth -= 1
                if depth == 0:
                    break
            elif byte <= SPACE or byte == OPEN_BRACKET:  # Of a list, the first value counts.
                continue
            elif byte not in (COMMA, CLOSE_BRACKET):
                position = _end_of_word(data, position, end)
                stop = start if byte == LETTER_N else position
            field, rank, key = signed(meanings[key, 0]), meanings[key, 1], UNKNOWN_KEY
            is_empty = stop == start or (stop == start + 1 and at(data, start) == MINUS)
            if not is_empty and (not has(spans, field, row) or rank < ranks[field]):
                mark(spans, field, row, start, stop)
                ranks[field] = rank
        if depth or not end - 1 <= position <= end:  # A comma may follow, as within a list.
            mark(spans, Field.TIME.value, row, 0, 0)
        elif not has(spans, Field.TIME.value, row):
            _find_time(data, spans, row, first, brace)
        # A header that was not sent leaves no key, which is not to say that it is never logged.
        for header in (Field.AGENT.value, Field.REFERRER.value):
            if not has(spans, header, row):
                mark(spans, header, row, end, end)


@inlined
def _find_time(data: Bytes, spans: Ints, row: int, first: int, brace: int) -> None:
    """A time with no key may be part of the date, or lead the line as on Caddy's console."""
    tab = find_byte(data, TAB, first, brace)
    start, end = (first, tab) if tab < brace else span(spans, Field.DATE.value, row)
    mark(spans, Field.TIME.value, row, start, end)
