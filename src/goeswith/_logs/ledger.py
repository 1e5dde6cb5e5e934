"""The fates that a line of a log can meet. Each line meets the first that applies."""

from collections import Counter
from enum import IntEnum, auto

import numpy as np
import polars as pl


class Outcome(IntEnum):
    IGNORED = 0
    UNPARSED = auto()
    MALFORMED = auto()
    OTHER_METHOD = auto()
    REDIRECT = auto()
    ERROR = auto()
    ASSET = auto()
    FEED = auto()
    ENDPOINT = auto()
    BOT_AGENT = auto()
    OTHER_SITE = auto()
    EXCLUDED = auto()
    BOT_CRAWLER = auto()
    BOT_NO_ASSETS = auto()
    RANGE = auto()
    BOT_NO_REFERRERS = auto()
    BOT_RATE = auto()
    POLLING = auto()
    PAGE_VIEW = auto()


_NAMES = {
    Outcome.PAGE_VIEW: "page view",
    Outcome.ASSET: "asset",
    Outcome.FEED: "feed",
    Outcome.ENDPOINT: "machine endpoint",
    Outcome.BOT_AGENT: "bot: agent",
    Outcome.BOT_CRAWLER: "bot: robots.txt or probes",
    Outcome.BOT_NO_ASSETS: "bot: no assets",
    Outcome.BOT_NO_REFERRERS: "bot: no referrers",
    Outcome.BOT_RATE: "bot: rate",
    Outcome.POLLING: "polling",
    Outcome.RANGE: "further range",
    Outcome.REDIRECT: "redirect",
    Outcome.ERROR: "error",
    Outcome.OTHER_METHOD: "not a GET",
    Outcome.MALFORMED: "malformed request",
    Outcome.OTHER_SITE: "other site",
    Outcome.EXCLUDED: "excluded",
    Outcome.IGNORED: "blank or comment",
    Outcome.UNPARSED: "unparsed",
}


def count_outcomes(outcomes: np.ndarray) -> Counter[Outcome]:
    return Counter(dict(zip(Outcome, np.bincount(outcomes).tolist(), strict=False)))


def ledger_table(lines: Counter[Outcome]) -> pl.DataFrame:
    always = (Outcome.PAGE_VIEW, Outcome.UNPARSED)
    rows = [(name, lines[fate]) for fate, name in _NAMES.items() if lines[fate] or fate in always]
    return pl.DataFrame(rows, {"outcome": pl.String, "lines": pl.Int64}, orient="row")
