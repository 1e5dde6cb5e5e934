"""What the kernels agree on: the fields of a request, and the bytes that they look for.

`spans[field, row]` is the start and the end of a field within the block's bytes. An end of 0 means
that the line has no such field.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

Field = IntEnum(
    "Field",
    [
        "SKIP",  # Matched, and never read.
        "TIME",
        "DATE",  # What stands before the clock in TIME, unless the log gives it apart.
        "ZONE",  # What stands after the clock.
        "CLIENT",
        "ENDPOINT",  # A client that always has a port.
        "FORWARDED",
        "USER",
        "HOST",
        "REQUEST",  # "GET /path?query HTTP/1.1"
        "METHOD",
        "TARGET",  # "/path?query", or a whole URL.
        "BARE_URL",  # "host/path?query"
        "PATH",
        "QUERY",
        "STATUS",
        "BYTES",
        "REFERRER",
        "REFERRER_HOST",
        "REFERRER_PATH",
        "REFERRER_QUERY",
        "AGENT",
        "TAIL",  # Whatever follows the known fields.
    ],
    start=0,
)

# What a number becomes where the log has "-", and where it has no such field.
DASH, ABSENT = -1, -2

NEWLINE, SPACE, QUOTE, BACKSLASH, COMMA, COLON, MINUS, DOT, SLASH, ZERO = b'\n "\\,:-./0'
