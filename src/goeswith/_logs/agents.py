"""What a user agent says of itself."""

import functools
import importlib.metadata
import json
from enum import IntEnum
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._logs.kernels.fields import Field
from goeswith._logs.records import Column, Records

AGENT_FIELDS = (Field.AGENT, Field.CAPTURED)


class Agent(IntEnum):
    UNLOGGED = 0  # The format has no such field.
    EMPTY = 1
    BROWSER = 2
    BOT = 3


# Browsers name their platform in brackets and then their engine. Programs seldom take the trouble.
_BROWSER = (
    r"^Mozilla/\d\.\d+ ?(?:\[\w+\] )?\(.*(?:Gecko|WebKit|MSIE|Trident|Konqueror|Win|Mac|X11)"
    r"|^Mozilla/5\.0 \((?:Linux; Android|Android|iPhone|iPad)"  # HAProxy cuts off the rest.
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


def take_agents(records: Records) -> Column:
    """Among captured headers, the agent is the one that most often looks like a browser's."""
    agents, captured = records.take(Field.AGENT), records.take(Field.CAPTURED)
    if not captured.values.count():
        return agents
    captured = captured.map(lambda text: text.str.replace(r"\}.*", ""))
    before = captured.values.str.extract(r"^((?:[^|]*\|)*?)Mozilla/").drop_nulls()
    if before.is_empty():
        return agents
    place = before.str.count_matches("|", literal=True).mode().sort()[0]
    found = captured.map(lambda text: text.str.split("|").list.get(place, null_on_oob=True))
    return agents.replace(captured.codes > 0, found)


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
    # Importing the package would decode its list in the locale's encoding, which can fail.
    package = importlib.metadata.distribution("crawler-user-agents")
    path = Path(str(package.locate_file("crawleruseragents/crawler-user-agents.json")))
    return "|".join(entry["pattern"] for entry in json.loads(path.read_bytes()))
