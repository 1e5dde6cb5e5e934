"""Reading whole numbers and times."""

from goeswith._core.kernel import inlined
from goeswith._logs.kernels.fields import (
    ABSENT,
    COLON,
    DASH,
    DOT,
    MINUS,
    SECOND,
    ZERO,
    Bytes,
    Field,
    Ints,
    at,
    mark,
    span,
)
from goeswith._logs.kernels.instructions import find_byte

INVALID = -3
PLUS = ord("+")
_CLOCK_LENGTH = len("hh:mm:ss")


@inlined
def read_number(data: Bytes, start: int, end: int) -> int:
    """The whole number in `data[start:end]`, or else ABSENT, DASH or INVALID."""
    if end == 0:
        return ABSENT
    if start == end or at(data, start) == MINUS:
        return DASH if end - start <= 2 else INVALID  # HAProxy writes -1.
    if end - start > 2 and at(data, end - 2) == DOT and at(data, end - 1) == ZERO:
        end -= 2  # As a table of floats exports it.
    value, position = 0, start + (at(data, start) == PLUS)
    while position < end:
        digit = at(data, position) - ZERO
        if not 0 <= digit <= 9 or value > 9 * 10**17:
            return INVALID
        value, position = 10 * value + digit, position + 1
    return value


@inlined
def _find_clock(data: Bytes, start: int, end: int) -> int:
    """The first hh:mm:ss that no colon follows, or `end`. In 2025:10:00:00 that is 10:00:00."""
    clock = max(start, find_byte(data, COLON, start, end) - 2)
    while clock + _CLOCK_LENGTH <= end:
        is_last = clock + _CLOCK_LENGTH == end or at(data, clock + _CLOCK_LENGTH) != COLON
        if is_last and at(data, clock + 2) == COLON and at(data, clock + 5) == COLON:
            return clock
        clock += 1
    return end


@inlined
def _two_digits(data: Bytes, position: int, most: int) -> int:
    tens, ones = at(data, position) - ZERO, at(data, position + 1) - ZERO
    value = 10 * tens + ones
    return value if tens >= 0 and 0 <= ones <= 9 and value <= most else INVALID


@inlined
def _read_fraction(data: Bytes, position: int, end: int) -> tuple[int, int]:
    """The microseconds in the decimals at `position`, if there are any, and where they end."""
    fraction, unit = 0, SECOND
    if position < end and at(data, position) == DOT:
        position += 1
        while position < end and ZERO <= at(data, position) <= ZERO + 9:
            unit //= 10
            fraction += unit * (at(data, position) - ZERO)
            position += 1
    return fraction, position


@inlined
def _since_1970(count: int, fraction: int) -> int:
    """Microseconds, from any unit. The size tells which, for a time from 1973 to 5138."""
    if count < 10**8:
        return INVALID
    if count < 10**11:
        return count * SECOND + fraction
    return count * 1000 if count < 10**14 else count if count < 10**17 else count // 1000


@inlined
def read_time(data: Bytes, spans: Ints, row: int) -> int:
    """Microseconds since midnight, marking the date and the zone; or with no date, since 1970."""
    start, end = span(spans, Field.TIME.value, row)
    clock = _find_clock(data, start, end)
    whole = find_byte(data, DOT, start, end) if clock == end else clock + _CLOCK_LENGTH
    fraction, zone = _read_fraction(data, whole, end)
    if clock == end:
        mark(spans, Field.DATE.value, row, 0, 0)
        return _since_1970(read_number(data, start, whole), fraction) if zone == end else INVALID
    hours = _two_digits(data, clock, 23)
    minutes, seconds = _two_digits(data, clock + 3, 59), _two_digits(data, clock + 6, 60)
    if min(hours, minutes, seconds) == INVALID:
        return INVALID
    if clock > start:
        mark(spans, Field.DATE.value, row, start, clock)
    mark(spans, Field.ZONE.value, row, zone, end)
    return (3600 * hours + 60 * minutes + seconds) * SECOND + fraction
