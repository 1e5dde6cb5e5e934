"""What a user agent says of itself."""

import functools
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray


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

_MOST_REMEMBERED = 200_000

# By the hash of the text. Most of a batch's agents were in the last, and the list is slow to match.
_remembered: dict[int, int] = {}


def classify_agents(agents: pl.Series) -> NDArray[np.uint8]:
    hashes = agents.hash()
    classes = np.array([_remembered.get(key, -1) for key in hashes.to_list()], np.int8)
    new = np.flatnonzero(classes < 0)
    if len(new):
        classes[new] = agents.gather(new).to_frame().select(_classify(pl.first())).to_series()
        if len(_remembered) < _MOST_REMEMBERED:
            _remembered.update(zip(hashes.gather(new), classes[new].tolist(), strict=True))
    return classes.view(np.uint8)


def _classify(agent: pl.Expr) -> pl.Expr:
    is_bot = ~agent.str.contains(_BROWSER) | agent.str.contains(_TELLTALE)
    return (
        pl.when(agent.is_null())
        .then(int(Agent.UNLOGGED))
        .when(agent.is_in(["", "-"]))
        .then(int(Agent.EMPTY))
        .when(is_bot | agent.str.contains(_listed_bots()))
        .then(int(Agent.BOT))
        .otherwise(int(Agent.BROWSER))
    )


@functools.cache
def _listed_bots() -> str:
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    return "|".join(entry["pattern"] for entry in CRAWLER_USER_AGENTS_DATA)
