"""From the fields that a layout found to the parts of a request, whatever the format."""

from goeswith._core.kernel import inlined, kernel, signed, unsigned
from goeswith._logs.kernels.fields import (
    ABSENT,
    COLON,
    MINUS,
    SLASH,
    SPACE,
    Bytes,
    Field,
    Ints,
    Longs,
    at,
    has,
    mark,
    span,
)
from goeswith._logs.kernels.instructions import find_byte, word_at
from goeswith._logs.kernels.numbers import INVALID, read_number, read_time

CLOCKS, STATUSES, SIZES = range(3)  # The rows of `numbers`.

QUESTION_MARK, OPEN_BRACKET, LETTER_A, LETTER_Z = b"?[AZ"
_LOWER_CASE = 32
_PROTOCOL = int.from_bytes(b" HTTP/", "little")
# Each URL, and then its host, path and query.
_TARGET = tuple(Field[name].value for name in ("TARGET", "HOST", "PATH", "QUERY"))
_REFERRER = tuple(Field["REFERRER" + part].value for part in ("", "_HOST", "_PATH", "_QUERY"))


@inlined
def _before_protocol(data: Bytes, start: int, end: int) -> int:
    """The end of `data[start:end]`, less spaces and any of " HTTP/1.1" down to " HTTP/2"."""
    while end > start and at(data, end - 1) == SPACE:
        end -= 1
    for space in range(max(end - 9, start, 2), end - 6):
        # The word that ends with these six bytes, since one that began with them might overrun.
        if unsigned(word_at(data, space - 2)) >> unsigned(16) == _PROTOCOL:
            return space
    return end


@inlined
def _split_request(data: Bytes, spans: Ints, row: int) -> None:
    """Mark the method and the target. The protocol may be missing, and the target hold spaces."""
    start, end = span(spans, Field.REQUEST.value, row)
    position = start
    while position < end and (
        LETTER_A <= at(data, position) & ~_LOWER_CASE <= LETTER_Z or at(data, position) == MINUS
    ):
        position += 1
    is_word = start < position < end - 1 and at(data, position) == SPACE
    if is_word and (LETTER_A <= at(data, start) <= LETTER_Z or at(data, position + 1) == SLASH):
        mark(spans, Field.METHOD.value, row, start, position)
    elif start == end or at(data, start) != SLASH:
        return
    end = _before_protocol(data, position, end)
    while position < end and at(data, position) == SPACE:
        position += 1
    mark(spans, Field.TARGET.value, row, position, end)


@inlined
def _split_url(data: Bytes, spans: Ints, row: int, fields: tuple[int, ...]) -> None:
    """Mark a URL's path, and its host and query unless the line gives them apart."""
    url, host, path, query = fields
    start, end = span(spans, url, row)
    stop = find_byte(data, QUESTION_MARK, start, end)
    slash = start
    while slash < stop and at(data, slash) != SLASH:
        slash += 1
    if start < slash < stop - 1 and at(data, slash - 1) == COLON and at(data, slash + 1) == SLASH:
        start = find_byte(data, SLASH, slash + 2, stop)
        if not has(spans, host, row):
            mark(spans, host, row, slash + 2, start)
    mark(spans, path, row, start, stop)
    if stop < end:
        mark(spans, query, row, stop + 1, end)


@inlined
def _split_fields(data: Bytes, spans: Ints, row: int) -> None:
    """Mark the parts of each compound field that the line has."""
    start, end = span(spans, Field.BARE_URL.value, row)
    if end:
        slash = find_byte(data, SLASH, start, end)
        mark(spans, Field.HOST.value, row, start, slash)
        mark(spans, Field.TARGET.value, row, slash, end)
    if has(spans, Field.REQUEST.value, row):
        _split_request(data, spans, row)
    if has(spans, Field.TARGET.value, row):
        _split_url(data, spans, row, _TARGET)
    if has(spans, Field.REFERRER.value, row):
        _split_url(data, spans, row, _REFERRER)
    start, end = span(spans, Field.ENDPOINT.value, row)
    for colon in range(end - 1, start, -1):
        if at(data, colon) == COLON:
            mark(spans, Field.CLIENT.value, row, start, colon)
            break


@inlined
def _is_request(data: Bytes, spans: Ints, row: int, status: int) -> bool:
    # A line that was cut in its time, with the next one run on, would pass for a user name.
    start, end = span(spans, Field.USER.value, row)
    if status > 999 or (start < end and at(data, start) == OPEN_BRACKET):
        return False
    if has(spans, Field.REQUEST.value, row):
        return True
    # A path alone may be a file's, in some other message.
    has_url = has(spans, Field.TARGET.value, row) or has(spans, Field.BARE_URL.value, row)
    return has_url and (status != ABSENT or has(spans, Field.METHOD.value, row))


@kernel
def settle(data: Bytes, rows: Ints, spans: Ints, numbers: Longs) -> int:
    """Read the numbers and split the compound fields of each of `rows` that is a request.

    The others are wiped and moved to the front of `rows`. Returns how many they are.
    """
    left = 0
    for index in range(len(rows)):
        row = signed(rows[index])
        if has(spans, Field.TIME.value, row):
            clock = read_time(data, spans, row)
            start, end = span(spans, Field.STATUS.value, row)
            status = read_number(data, start, end)
            start, end = span(spans, Field.BYTES.value, row)
            size = read_number(data, start, end)
            if min(clock, status, size) != INVALID and _is_request(data, spans, row, status):
                numbers[CLOCKS, row] = clock
                numbers[STATUSES, row], numbers[SIZES, row] = status, size
                _split_fields(data, spans, row)
                continue
        for field in range(len(spans)):
            if has(spans, field, row):  # Memory that is never written costs nothing.
                mark(spans, field, row, 0, 0)
        rows[left] = row
        left += 1
    return left
