"""Dates and time zones. The scanner reads the clock, and leaves the text on each side of it."""

import calendar
import datetime
import functools
import re

from goeswith._core.errors import InputError

# Servers write English months whatever their locale, so the reader's locale must not matter.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONE = r"(?P<zone>[+-]\d\d(?::?\d\d)?)"

CLOCK = "\n"  # Stands for the clock within a time. No line holds one.

_USUAL_DATES = (
    rf"\[?(?P<day>\d\d?)[/-](?P<month>[a-z]{{3}})[/-](?P<year>\d{{4}})[: ]\n ?{_ZONE}?\]?",
    rf"(?P<year>\d{{4}})[/-](?P<month>\d\d)[/-](?P<day>\d\d)[T ]?\n ?(?:{_ZONE}|Z|UTC|GMT)?",
)
_SHORTHANDS = {"%F": "%Y-%m-%d", "%D": "%m/%d/%y", "%T": "%H:%M:%S", "%X": "%H:%M:%S", "%h": "%b"}
# A pattern for each strftime code, and a value as it would be written.
_CODES = {
    "%Y": (r"(?P<year>\d{4})", "2000"),
    "%y": (r"(?P<year>\d\d)", "00"),
    "%m": (r"(?P<month>\d\d)", "01"),
    "%b": (r"(?P<month>[a-z]{3})", "Jan"),
    "%B": (r"(?P<month>[a-z]{3})[a-z]*", "January"),
    "%d": (r"(?P<day>\d\d)", "01"),
    "%e": (r" ?(?P<day>\d\d?)", "10"),
    "%a": ("[a-z]+", "Sat"),
    "%A": ("[a-z]+", "Saturday"),
    "%z": (_ZONE, "+0000"),
    "%Z": ("[a-z]*", "UTC"),
    CLOCK: (CLOCK, "00:00:00"),
}


def compile_strftime(strftime: str) -> tuple[str | None, str]:
    """A pattern for `midnight`, and a time written that way."""
    if re.fullmatch(r"%s(\.?%f)?", strftime):
        return None, "0"
    if strftime == "%FT%T%z":  # nginx puts a colon in the zone.
        return None, "2000-01-01T00:00:00+00:00"
    spelled_out = re.sub("%.", lambda code: _SHORTHANDS.get(code[0], code[0]), strftime)
    tokens = re.findall("%.|.", re.sub(r"%H:%M:%S(\.%f)?", CLOCK, spelled_out), re.DOTALL)
    parts = [_CODES.get(token, (re.escape(token), token)) for token in tokens]
    pattern = "".join(part for part, _ in parts)
    needed = [pattern.count(part) for part in ("<year>", "<month>", "<day>", CLOCK)]
    unknown = any(len(token) > 1 and token not in _CODES for token in tokens)
    if unknown or needed != [1, 1, 1, 1] or pattern.count("<zone>") > 1:
        raise InputError(
            f"The time in log_format, {strftime!r}, cannot be read. It needs a year, a month, "
            "a day and hh:mm:ss, or else the seconds since 1970."
        )
    return pattern, "".join(sample for _, sample in parts)


@functools.lru_cache(4096)
def midnight(text: str, pattern: str | None) -> int | None:
    """When the day of `text` began, in seconds since 1970. A time with no zone is taken as UTC."""
    for candidate in (pattern,) if pattern else _USUAL_DATES:
        if match := re.fullmatch(candidate, text, re.IGNORECASE | re.ASCII):
            break
    else:
        return None
    year, month = int(match["year"]), match["month"].lower()
    try:
        number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
        date = datetime.date(year + 2000 * (year < 100), number, int(match["day"]))
    except ValueError:
        return None
    if not 1970 <= date.year < 3000:
        return None
    zone = (match.groupdict().get("zone") or "+00").replace(":", "")
    minutes = 60 * int(zone[1:3]) + int(zone[3:] or 0)
    return calendar.timegm(date.timetuple()) - 60 * (-minutes if zone[0] == "-" else minutes)
