"""A table's values as people read them, in the terminal, in notebooks and in reports."""

import math
import re
from datetime import datetime
from typing import Any

# Control characters and direction overrides: a stranger's text must not steer what shows it.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Where a line may break, best first: around words and the parts of a URL, within those, anywhere.
_PIECES = (r"[/?&]*[^ /?&]* *", r"[^-_=.]*[-_=.]* *", ".")
_ITEM = r"[^,]*,? *"
_SHARES = ("support", "confidence", "share")
_NAMES = ("id", "session", "visitor", "cluster", "group", "line")  # Numbers that count nothing.
_LISTED = 30


def printable(text: str) -> str:
    """`text` with its control characters spelt out, as `\\x1b`."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def cell(column: str, value: Any) -> str:
    """The text for one value of a column."""
    match value:
        case None:
            return ""
        case list():
            more = f" and {len(value) - _LISTED:,} more" if len(value) > _LISTED else ""
            return ", ".join(printable(str(item)) for item in value[:_LISTED]) + more
        case float() if column in _SHARES:
            return percent(value)
        case float() if column not in _NAMES:
            return _decimal(value)
        case int() if column not in _NAMES and not isinstance(value, bool):
            return f"{value:,}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
    return printable(str(value))


def percent(share: float) -> str:
    """Only none reads as 0%, and only all as 100%."""
    if 0 < share < 0.01:
        return f"{share:.{1 - math.floor(math.log10(100 * share))}%}"
    return f"{min(share, 0.999) if share < 1 else share:.1%}"


def shorten(text: str, length: int) -> str:
    """Cut out the middle of a long text, since addresses tend to differ at their ends."""
    head = length // 3
    return text if len(text) <= length else f"{text[:head]}…{text[head + 1 - length :]}"


def wrap(text: str, width: int, *, is_list: bool = False) -> list[str]:
    """Lines of at most `width` columns that hold all of `text`."""
    if text_width(text) <= width:
        return [text]
    lines = [""]
    for piece in _pieces(text, width, *[_ITEM] * is_list, *_PIECES):
        if lines[-1] and text_width((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def text_width(text: str) -> int:
    """The columns that a text takes: two for a Chinese character, none for an accent."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _pieces(text: str, width: int, *patterns: str) -> list[str]:
    if not patterns or text_width(text.rstrip()) <= width:
        return [text]
    parts = filter(None, re.findall(patterns[0], text))
    return [piece for part in parts for piece in _pieces(part, width, *patterns[1:])]


def _decimal(number: float) -> str:
    return f"{number:.2g}" if 0 < abs(number) < 0.1 else f"{number:,.2f}"
