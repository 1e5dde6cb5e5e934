"""The fates that a line of a log can meet. Each line meets the first that applies."""

from collections import Counter
from enum import IntEnum

import polars as pl


class Outcome(IntEnum):
    IGNORED = 0
    UNPARSED = 1
    MALFORMED = 2
    OTHER_METHOD = 3
    REDIRECT = 4
    ERROR = 5
    ASSET = 6
    FEED = 7
    ENDPOINT = 8
    BOT_AGENT = 9
    OTHER_SITE = 10
    EXCLUDED = 11
    BOT_CRAWLER = 12
    BOT_NO_ASSETS = 13
    BOT_RATE = 14
    POLLING = 15
    PAGE_VIEW = 16


_NAMES = {
    Outcome.PAGE_VIEW: "page view",
    Outcome.ASSET: "asset",
    Outcome.FEED: "feed",
    Outcome.ENDPOINT: "machine endpoint",
    Outcome.BOT_AGENT: "bot: agent",
    Outcome.BOT_CRAWLER: "bot: robots.txt or probes",
    Outcome.BOT_NO_ASSETS: "bot: no assets",
    Outcome.BOT_RATE: "bot: rate",
    Outcome.POLLING: "polling",
    Outcome.REDIRECT: "redirect",
    Outcome.ERROR: "error",
    Outcome.OTHER_METHOD: "not a GET",
    Outcome.MALFORMED: "malformed request",
    Outcome.OTHER_SITE: "other site",
    Outcome.EXCLUDED: "excluded",
    Outcome.IGNORED: "blank or comment",
    Outcome.UNPARSED: "unparsed",
}


def ledger_table(lines: Counter[Outcome]) -> pl.DataFrame:
    always = (Outcome.PAGE_VIEW, Outcome.UNPARSED)
    rows = [(name, lines[fate]) for fate, name in _NAMES.items() if lines[fate] or fate in always]
    return pl.DataFrame(rows, {"outcome": pl.String, "lines": pl.Int64}, orient="row")
