"""Step 1, for each part of the input: keep the requests that may matter, as rows of numbers.

Text is replaced by 64-bit hashes, which every task computes alike, and listed once beside them.

A *hit* may turn out to be a page view or a broken link. A *sign* is what else a visitor did that
tells a person from a program: loading assets, or asking for what only crawlers and scanners want.
"""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import polars as pl

from goeswith._logs import urls
from goeswith._logs.addresses import clients, is_proxy, site_name
from goeswith._logs.agents import Agent, classify_agent
from goeswith._logs.blocks import Part
from goeswith._logs.kernels.fields import ABSENT, Field, Longs
from goeswith._logs.ledger import Outcome
from goeswith._logs.records import Column, Records
from goeswith._logs.requests import parse_part
from goeswith._logs.settings import Settings
from goeswith._logs.store import Stored, put
from goeswith._logs.tally import Tally
from goeswith._logs.urls import Kind

# Begins the stand-in host of a log that names none: the file's name, less what rotation adds.
FILE_MARK = "\n"

_ROTATION = re.compile(
    r"\.(?:gz|bz2|xz|zst)$|(?<=\.log)[._-].*|\.\d+(?=\.log|$|\.[gbxz])"
    r"|[._-]?\d{4}[-_./]\d\d(?:[-_./T]\d\d)*|[._-]?\d{6,}"
)
_KIND_OUTCOMES = np.array(
    [Outcome.PAGE_VIEW, Outcome.ASSET, Outcome.FEED, Outcome.ENDPOINT, Outcome.ENDPOINT], np.uint8
)


class Role(IntEnum):
    """Why a hit was kept."""

    VIEW = 0
    NOT_FOUND = 1
    IF_INCLUDED = 2  # No page by its looks, but `include` may say otherwise.


@dataclass
class Gathered:
    """What one part holds."""

    hits: Stored
    signs: Stored
    rows: int
    hosts: pl.DataFrame  # host, name
    targets: pl.DataFrame  # target, path, query
    outcomes: Counter[Outcome]  # Of the requests whose outcome is settled.
    tallies: list[Tally]
    size: int


def gather(settings: Settings, job: tuple[Part, Path | None]) -> Gathered | None:
    part, folder = job
    hits, signs, hosts, targets, tallies = [], [], [], [], []
    outcomes: Counter[Outcome] = Counter()
    order = part.number << 40
    for records in parse_part(part, settings.log_format):
        block = _Block(records, settings)
        hits.append(block.hits(order))
        signs.append(block.signs())
        hosts += block.hosts
        targets += block.targets
        outcomes += block.outcomes
        tallies += records.tallies
        order += len(records)
    if not hits:
        return None
    # Sorted on disk, so that a bucket reads only the row groups that hold its visitors.
    tables = [pl.concat(frames) for frames in (hits, signs)]
    stored = [put(table.sort("visitor") if folder else table, folder) for table in tables]
    names = pl.concat(hosts), pl.concat(targets)
    return Gathered(stored[0], stored[1], len(tables[0]), *names, outcomes, tallies, part.size)


class _Block:
    """Judges the requests of one block, each distinct text once."""

    def __init__(self, records: Records, settings: Settings) -> None:
        self._records, self._settings = records, settings
        self.hosts: list[pl.DataFrame] = []
        self.targets: list[pl.DataFrame] = []

        self._paths = records.column(Field.PATH, keep=b"").map(urls.page_path)
        self._queries = records.column(Field.QUERY, keep=b"&=")
        self._kinds = self._paths.map(urls.path_kind).to_numpy()
        by_query = self._queries.map(urls.query_kind).to_numpy()
        self._kinds = np.where(self._kinds == Kind.PAGE, by_query, self._kinds)
        agents = records.column(Field.AGENT)
        self._agents = agents.map(classify_agent).to_numpy()
        self._agent_hashes = _hashes(agents, seed=1)
        self._may_be_person = (self._agents != Agent.BOT) | settings.keep_bots

        outcome = self._outcomes()
        looks_like_page = outcome == Outcome.PAGE_VIEW
        self._is_view = looks_like_page & self._may_be_person
        outcome[looks_like_page & ~self._may_be_person] = Outcome.BOT_AGENT
        self._is_optional = np.isin(outcome, _KIND_OUTCOMES[1:]) & self._may_be_person
        self._is_optional &= bool(settings.include)
        counts = np.bincount(outcome[~self._is_view & ~self._is_optional]).tolist()
        self.outcomes = Counter({Outcome(index): count for index, count in enumerate(counts)})

    def _outcomes(self) -> np.ndarray:
        status, methods = self._records.status, self._records.column(Field.METHOD)
        self._is_get = methods.map(lambda method: method.fill_null("GET") == "GET").to_numpy()
        has_path = self._paths.map(lambda path: path.str.starts_with("/").fill_null(False))
        answered = (status // 100 == 2) | (status == 304) | (status == ABSENT)
        reasons = {
            Outcome.MALFORMED: ~has_path.to_numpy() & self._is_get,
            Outcome.OTHER_METHOD: ~self._is_get,
            Outcome.REDIRECT: (status // 100 == 3) & ~answered,
            Outcome.ERROR: ~answered,
        }
        outcomes = [np.uint8(outcome) for outcome in reasons]
        return np.select(list(reasons.values()), outcomes, _KIND_OUTCOMES[self._kinds])

    def hits(self, first_order: int) -> pl.DataFrame:
        records = self._records
        not_found = np.isin(records.status, (404, 410)) & self._is_get & self._may_be_person
        is_link = self._paths.take(np.flatnonzero(not_found)).map(urls.could_be_link)
        not_found[not_found] = is_link.to_numpy()
        among = np.flatnonzero(self._is_view | self._is_optional | not_found)
        roles = np.select(
            [self._is_view[among], not_found[among]], [Role.VIEW, Role.NOT_FOUND], Role.IF_INCLUDED
        )
        referrer_paths = records.column(Field.REFERRER_PATH, among, keep=b"").map(urls.page_path)
        referrer_queries = records.column(Field.REFERRER_QUERY, among, keep=b"&=")
        columns = {
            **self._who(among),
            "time": records.time[among],
            "order": first_order + among,
            "target": self._target(self._paths.take(among), self._queries.take(among)),
            "from_target": self._target(referrer_paths, referrer_queries),
            "has_referrer_field": referrer_paths.codes > 0,
            "role": roles.astype(np.uint8),
            "kind": self._kinds[among],
            "agent": self._agents[among],
        }
        return pl.DataFrame(columns)

    def signs(self) -> pl.DataFrame:
        is_asset = self._kinds == Kind.ASSET
        is_machine = self._kinds == Kind.ROBOTS
        refused = np.flatnonzero(self._records.status // 100 == 4)
        is_machine[refused] |= self._paths.take(refused).map(urls.is_probe).to_numpy()
        among = np.flatnonzero((is_asset | is_machine) & self._may_be_person)
        rows = pl.DataFrame({**self._who(among), "is_asset": is_asset[among]})
        return rows.group_by("visitor", "host", "from_host").agg(
            assets=pl.col("is_asset").sum(), gives_away=~pl.col("is_asset").all()
        )

    def _who(self, among: Longs) -> dict[str, np.ndarray]:
        addresses = clients(self._records, among)
        client = _hashes(addresses, seed=2)
        return {
            "visitor": client ^ self._agent_hashes[among],
            "client": client,
            "is_proxy": addresses.map(is_proxy).to_numpy(),
            "host": self._host(self._own_hosts(among)),
            "from_host": self._host(self._records.column(Field.REFERRER_HOST, among)),
        }

    def _own_hosts(self, among: Longs) -> Column:
        hosts, tallies = self._records.column(Field.HOST, among), self._records.tallies
        files = [FILE_MARK + _ROTATION.sub("", tally.source.name) for tally in tallies]
        file = np.searchsorted(np.cumsum([tally.requests for tally in tallies]), among, "right")
        unnamed = hosts.map(lambda host: host.fill_null("").is_in(["", "-", "_"])).to_numpy()
        codes = np.where(unnamed, len(hosts.values) + file, hosts.codes)
        return Column(codes, pl.concat([hosts.values, pl.Series(files)]))

    def _host(self, hosts: Column) -> np.ndarray:
        hosts = hosts.map(
            lambda host: (
                pl.when(host.str.starts_with(FILE_MARK))
                .then(host)
                .otherwise(site_name(host.fill_null("")))
            )
        )
        hashes = hosts.values.hash(3)
        self.hosts.append(pl.DataFrame({"host": hashes, "name": hosts.values}))
        return hashes.to_numpy()[hosts.codes]

    def _target(self, paths: Column, queries: Column) -> np.ndarray:
        """Hash each path with its query, and note the text of each distinct pair."""
        keep = self._settings.keep_query
        if keep == "none":
            queries = Column(np.zeros_like(queries.codes), queries.values.head(1))
        tidy = urls.without_noise if keep == "auto" else lambda query: query
        queries = queries.map(
            lambda query: tidy(query.fill_null("").str.strip_prefix("?").replace("-", ""))
        )
        hashes = _hashes(paths, seed=4) ^ _hashes(queries, seed=5)
        first = pl.Series(hashes).arg_unique().to_numpy()
        texts = {
            "target": hashes[first],
            "path": paths.values.gather(paths.codes[first]),
            "query": queries.values.gather(queries.codes[first]),
        }
        self.targets.append(pl.DataFrame(texts))
        return hashes


def _hashes(column: Column, seed: int) -> np.ndarray:
    return column.values.hash(seed).to_numpy()[column.codes]
