"""What the kernels agree on: the fields of a request, and how their places are kept.

`spans[field, row]` is the start and the end of a field within the block's bytes. An end of 0 means
that the line has no such field.
"""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, signed, unsigned

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]


class Field(IntEnum):
    SKIP = 0  # Matched, and never read.
    TIME = auto()
    DATE = auto()  # What stands before the clock in TIME, unless the log gives it apart.
    ZONE = auto()  # What stands after the clock.
    CLIENT = auto()
    ENDPOINT = auto()  # A client that always has a port.
    FORWARDED = auto()
    USER = auto()
    HOST = auto()
    REQUEST = auto()  # "GET /path?query HTTP/1.1"
    METHOD = auto()
    TARGET = auto()  # "/path?query", or a whole URL.
    BARE_URL = auto()  # "host/path?query"
    PATH = auto()
    QUERY = auto()
    STATUS = auto()
    BYTES = auto()
    REFERRER = auto()
    REFERRER_HOST = auto()
    REFERRER_PATH = auto()
    REFERRER_QUERY = auto()
    AGENT = auto()
    CAPTURED = auto()  # HAProxy's headers, which have no names: "one|two} {three".
    TAIL = auto()  # Whatever follows the known fields.


# What a number becomes where the log has "-", and where it has no such field.
DASH, ABSENT = -1, -2
SECOND = 1_000_000  # Times are in microseconds.

NEWLINE, SPACE, QUOTE, BACKSLASH, COMMA, COLON, MINUS, DOT, SLASH, ZERO = b'\n "\\,:-./0'


@inlined
def at(data: Bytes, position: int) -> int:
    """`data[position]`, without the cost of allowing for a negative position."""
    return signed(data[unsigned(position)])


@inlined
def span(spans: Ints, field: int, row: int) -> tuple[int, int]:
    start, end = spans[unsigned(field), unsigned(row), 0], spans[unsigned(field), unsigned(row), 1]
    return signed(start), signed(end)


@inlined
def has(spans: Ints, field: int, row: int) -> bool:
    return spans[unsigned(field), unsigned(row), 1] != 0


@inlined
def mark(spans: Ints, field: int, row: int, start: int, end: int) -> None:
    spans[unsigned(field), unsigned(row), 0] = start
    spans[unsigned(field), unsigned(row), 1] = end
