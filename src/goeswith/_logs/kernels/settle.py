"""From the fields that a layout found to the parts of a request, whatever the format."""

import numpy as np

from goeswith._core.kernel import inlined, kernel, signed
from goeswith._logs.kernels.fields import (
    ABSENT,
    COLON,
    DASH,
    DOT,
    MINUS,
    SLASH,
    SPACE,
    ZERO,
    Bytes,
    Field,
    Ints,
    Longs,
)
from goeswith._logs.kernels.instructions import find_byte

INVALID = -3
SECOND = 1_000_000
QUESTION_MARK, PLUS, BRACKET, LETTER_A, LETTER_Z = b"?+[AZ"
_LOWER_CASE = 32
_PROTOCOL = np.frombuffer(b" HTTP/", np.uint8)

_TIME, _DATE, _ZONE = int(Field.TIME), int(Field.DATE), int(Field.ZONE)
_USER, _HOST, _BARE_URL = int(Field.USER), int(Field.HOST), int(Field.BARE_URL)
_CLIENT, _ENDPOINT = int(Field.CLIENT), int(Field.ENDPOINT)
_REQUEST, _METHOD, _TARGET = int(Field.REQUEST), int(Field.METHOD), int(Field.TARGET)
_STATUS, _BYTES, _REFERRER = int(Field.STATUS), int(Field.BYTES), int(Field.REFERRER)


@inlined
def _number(data: Bytes, start: int, end: int) -> int:
    """The whole number in `data[start:end]`, or else ABSENT, DASH or INVALID."""
    if end == 0:
        return ABSENT
    if start == end or data[start] == MINUS:
        return DASH if end - start <= 2 else INVALID  # HAProxy writes -1.
    value = 0
    for position in range(start + (data[start] == PLUS), end):
        digit = signed(data[position]) - ZERO
        if not 0 <= digit <= 9 or value > 9 * 10**17:
            return INVALID
        value = 10 * value + digit
    return value


@inlined
def _read_time(data: Bytes, spans: Ints, row: int) -> int:
    """Microseconds since midnight, marking the date and the zone; with no date, since 1970."""
    start, end = signed(spans[_TIME, row, 0]), signed(spans[_TIME, row, 1])
    clock = start  # The first hh:mm:ss that no colon follows: in 2025:10:00:00 that is 10:00:00.
    while clock + 8 <= end and not (
        data[clock + 2] == COLON
        and data[clock + 5] == COLON
        and (clock + 8 == end or data[clock + 8] != COLON)
    ):
        clock += 1
    is_epoch = clock + 8 > end
    after = find_byte(data, DOT, start, end) if is_epoch else clock + 8
    zone, fraction, unit = after, 0, SECOND
    if zone < end and data[zone] == DOT:
        zone += 1
        while zone < end and ZERO <= data[zone] <= ZERO + 9:
            unit //= 10
            fraction += unit * (signed(data[zone]) - ZERO)
            zone += 1
    if is_epoch:
        count = _number(data, start, after)
        if count < 10**8 or zone < end:
            return INVALID
        if count < 10**11:  # The size tells the unit, for any time from 1973 to 5138.
            return count * SECOND + fraction
        return count * 1000 if count < 10**14 else count if count < 10**17 else count // 1000
    seconds = 0
    for part in range(clock, clock + 8, 3):
        count = _number(data, part, part + 2)
        if not 0 <= count <= (23 if part == clock else 60):
            return INVALID
        seconds = 60 * seconds + count
    if clock > start:
        spans[_DATE, row, 0], spans[_DATE, row, 1] = start, clock
    spans[_ZONE, row, 0], spans[_ZONE, row, 1] = zone, end
    return seconds * SECOND + fraction


@inlined
def _split_request(data: Bytes, spans: Ints, row: int) -> None:
    """Mark the method and the target. The protocol may be missing, and the target hold spaces."""
    start, end = signed(spans[_REQUEST, row, 0]), signed(spans[_REQUEST, row, 1])
    position = start
    while position < end and (
        LETTER_A <= data[position] & ~_LOWER_CASE <= LETTER_Z or data[position] == MINUS
    ):
        position += 1
    is_word = start < position < end - 1 and data[position] == SPACE
    if is_word and (LETTER_A <= data[start] <= LETTER_Z or data[position + 1] == SLASH):
        spans[_METHOD, row, 0], spans[_METHOD, row, 1] = start, position
    elif start == end or data[start] != SLASH:
        return
    while end > position and data[end - 1] == SPACE:
        end -= 1
    for space in range(end - 9, end - 6):  # " HTTP/1.1" down to " HTTP/2"
        seen = 0
        while space >= position and seen < 6 and data[space + seen] == _PROTOCOL[seen]:
            seen += 1
        if seen == 6:
            end = space
            break
    while position < end and data[position] == SPACE:
        position += 1
    spans[_TARGET, row, 0], spans[_TARGET, row, 1] = position, end


@inlined
def _split_url(data: Bytes, spans: Ints, row: int, fields: tuple[int, int, int, int]) -> None:
    """Mark a URL's path, and its host and query unless the line gives them apart."""
    url, host, path, query = fields
    start, end = signed(spans[url, row, 0]), signed(spans[url, row, 1])
    mark = find_byte(data, QUESTION_MARK, start, end)
    slash = find_byte(data, SLASH, start, mark)
    if start < slash < mark - 1 and data[slash - 1] == COLON and data[slash + 1] == SLASH:
        start = find_byte(data, SLASH, slash + 2, mark)
        if spans[host, row, 1] == 0:
            spans[host, row, 0], spans[host, row, 1] = slash + 2, start
    spans[path, row, 0], spans[path, row, 1] = start, mark
    if mark < end:
        spans[query, row, 0], spans[query, row, 1] = mark + 1, end


_TARGET_PARTS = (_TARGET, _HOST, int(Field.PATH), int(Field.QUERY))
_REFERRER_PARTS = (_REFERRER, _REFERRER + 1, _REFERRER + 2, _REFERRER + 3)


@kernel
def settle(data: Bytes, rows: Ints, spans: Ints, numbers: Longs) -> int:
    """Read the numbers and split the compound fields of each of `rows` that is a request.

    `numbers` gets a row each of clocks, statuses and sizes.
    The others are wiped and moved to the front of `rows`. Returns how many they are.
    """
    left = 0
    for row in rows:
        clock = status = size = INVALID
        if spans[_TIME, row, 1]:
            clock = _read_time(data, spans, row)
            status = _number(data, signed(spans[_STATUS, row, 0]), signed(spans[_STATUS, row, 1]))
            size = _number(data, signed(spans[_BYTES, row, 0]), signed(spans[_BYTES, row, 1]))
        if spans[_BARE_URL, row, 1]:
            start, end = spans[_BARE_URL, row, 0], spans[_BARE_URL, row, 1]
            slash = find_byte(data, SLASH, start, end)
            spans[_HOST, row, 0], spans[_HOST, row, 1] = start, slash
            spans[_TARGET, row, 0], spans[_TARGET, row, 1] = slash, end
        says_enough = spans[_REQUEST, row, 1] or (
            spans[_TARGET, row, 1] and (status != ABSENT or spans[_METHOD, row, 1])
        )
        # A line that was cut in its time, with the next one run on, would pass for a user name.
        is_run_on = spans[_USER, row, 1] and data[spans[_USER, row, 0]] == BRACKET
        if min(clock, status, size) == INVALID or status > 999 or is_run_on or not says_enough:
            for field in range(len(spans)):
                if spans[field, row, 1]:  # Memory that is never written costs nothing.
                    spans[field, row, 1] = 0
            rows[left] = row
            left += 1
            continue
        numbers[0, row], numbers[1, row], numbers[2, row] = clock, status, size
        if spans[_REQUEST, row, 1]:
            _split_request(data, spans, row)
        if spans[_TARGET, row, 1]:
            _split_url(data, spans, row, _TARGET_PARTS)
        if spans[_REFERRER, row, 1]:
            _split_url(data, spans, row, _REFERRER_PARTS)
        for position in range(spans[_ENDPOINT, row, 1] - 1, spans[_ENDPOINT, row, 0], -1):
            if data[position] == COLON:
                spans[_CLIENT, row, 0], spans[_CLIENT, row, 1] = spans[_ENDPOINT, row, 0], position
                break
    return left
