"""What a user agent says of itself."""

import functools
from enum import IntEnum

import polars as pl


class Agent(IntEnum):
    UNLOGGED = 0  # The format has no such field.
    EMPTY = 1
    BROWSER = 2
    BOT = 3


# Browsers name their platform in brackets and then their engine. Programs seldom take the trouble.
_BROWSER = (
    r"^Mozilla/\d\.\d+ ?(?:\[\w+\] )?\(.*(?:Gecko|WebKit|MSIE|Trident|Konqueror|Win|Mac|X11)"
    r"|^(?:Opera|Lynx|w3m|E?Links|Dillo|NetSurf|UCWEB|M?QQBrowser|NCSA[ _]Mosaic)\b"
)
# For the programs that no list has yet. Cubot makes telephones.
_TELLTALE = (
    r"(?i-u)(?:[a-tv-z0-9 _-]|[a-bd-z]u)bot\b|crawl|spider|scrap|slurp|fetch"
    r"|headless|phantomjs|puppeteer|playwright|selenium|lighthouse|preview|monitor|uptime|scanner"
    r"|checker|feed|\brss|archiver|https?://|\w@\w|\w-user\b"
)


def classify_agent(agent: pl.Expr) -> pl.Expr:
    is_bot = ~agent.str.contains(_BROWSER) | agent.str.contains(_TELLTALE)
    return (
        pl.when(agent.is_null())
        .then(int(Agent.UNLOGGED))
        .when(agent.is_in(["", "-"]))
        .then(int(Agent.EMPTY))
        .when(is_bot | agent.str.contains(_listed_bots()))
        .then(int(Agent.BOT))
        .otherwise(int(Agent.BROWSER))
        .cast(pl.UInt8)
    )


@functools.cache
def _listed_bots() -> str:
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    return "|".join(entry["pattern"] for entry in CRAWLER_USER_AGENTS_DATA)
