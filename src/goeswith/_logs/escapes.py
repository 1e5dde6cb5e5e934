"""The ways in which servers spell the bytes that they will not log as they are.

Control characters always stay escaped, so that a value is one line.
"""

import re
from enum import Flag, auto

import numpy as np

from goeswith._logs.kernels.fields import Field
from goeswith._logs.kernels.values import decode_percent

Text = bytes | bytearray

_BACKSLASH = re.compile(
    rb'\\(?:x([0-9a-fA-F]{2})|(["\\/])|u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F]\w\w)?)'
)
_CONTROLS = bytes([*range(32), 127])
_HEADERS = (Field.AGENT, Field.FORWARDED)


class Escapes(Flag):
    NONE = 0
    BACKSLASH = auto()  # Apache, nginx and JSON.
    PLUS = auto()  # IIS, for a space.
    PERCENT = auto()  # CloudFront, on top of what a URL already has.
    HASH = auto()  # HAProxy: #22


def unescape(text: Text, escapes: Escapes, field: Field) -> Text:
    """What the server was sent."""
    if Escapes.HASH in escapes:
        text = re.sub(rb"#(?!7F)([2-9A-F][0-9A-F])", lambda found: bytes([int(found[1], 16)]), text)
    if Escapes.BACKSLASH in escapes and b"\\" in text:
        text = _BACKSLASH.sub(_unescaped, text)
    if Escapes.PLUS in escapes and field in (*_HEADERS, Field.USER):
        text = text.replace(b"+", b" ")
    if Escapes.PERCENT in escapes:
        text = re.sub(rb"%25(?=[0-9A-Fa-f]{2})", b"%", text)
        if field in _HEADERS:
            text = unquote(text, b"")
    return text


def unquote(text: Text, keep: bytes) -> Text:
    """Undo a URL's percent escapes, but for the bytes in `keep`."""
    if b"%" not in text:
        return text
    kept = np.zeros(256, np.uint8)
    kept[list(_CONTROLS + keep)] = 1
    buffer = np.frombuffer(bytearray(text), np.uint8)
    return buffer[: decode_percent(buffer, kept)].tobytes()


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape[2]:
        return escape[2]
    try:
        digits = (escape[1] or escape[0].replace(b"\\u", b"")).decode()
        meant = bytes.fromhex(digits)
        meant = meant if escape[1] else meant.decode("utf-16-be").encode()
    except ValueError:
        return escape[0]
    return escape[0] if meant[0] in _CONTROLS else meant
