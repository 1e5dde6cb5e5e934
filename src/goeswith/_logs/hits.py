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
from goeswith._logs.addresses import ADDRESS_FIELDS, clients_and_hosts, site_name
from goeswith._logs.agents import AGENT_FIELDS, Agent, classify_agents, take_agents
from goeswith._logs.blocks import Part
from goeswith._logs.buckets import Columns, Shelf
from goeswith._logs.cdns import is_cdn
from goeswith._logs.index import Index, distinct_rows
from goeswith._logs.kernels.fields import ABSENT, Field, Longs
from goeswith._logs.ledger import Outcome, count_outcomes
from goeswith._logs.records import Column, Records, read_records
from goeswith._logs.settings import Settings
from goeswith._logs.tally import Tally
from goeswith._logs.urls import Kind

# Begins the stand-in host of a log that names none: the file's name, less what rotation adds.
FILE_MARK = "\n"

_ROTATION = re.compile(
    r"\.(?:gz|bz2|xz|zst)$|(?<=\.log)[._-]\d[^/\\]*$|\.\d+(?=\.log|$|\.[gbxz])"
    r"|[._-]?\d{4}[-_./]\d\d(?:[-_./T]\d\d)*|[._-]?\d{6,}"
)
_FIELDS = (
    *ADDRESS_FIELDS,
    *AGENT_FIELDS,
    *(Field.METHOD, Field.PATH, Field.QUERY),
    *(Field.REFERRER_HOST, Field.REFERRER_PATH, Field.REFERRER_QUERY),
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

    hits: Shelf
    signs: Shelf
    hosts: pl.DataFrame  # host, name
    targets: pl.DataFrame  # target, path, query
    outcomes: Counter[Outcome]  # Of the requests whose outcome is settled.
    tallies: list[Tally]
    size: int


def gather(settings: Settings, job: tuple[Part, Path | None]) -> Gathered | None:
    part, folder = job
    _keep_freed_memory()
    hits, signs, hosts, targets, tallies = [], [], [], [], []
    outcomes: Counter[Outcome] = Counter()
    order = part.number << 40
    for records in read_records(part, settings.log_format, _FIELDS):
        batch = _Judged(records, settings, order)
        hits.append(batch.hits)
        signs.append(batch.signs)
        hosts += batch.hosts
        targets += batch.targets
        outcomes += batch.outcomes
        tallies += records.tallies
        order += len(records)
    if not hits:
        return None
    shelves = Shelf(hits, folder), Shelf(signs, folder)
    return Gathered(*shelves, pl.concat(hosts), pl.concat(targets), outcomes, tallies, part.size)


def _keep_freed_memory() -> None:
    """Once glibc has seen a block this large freed, it reuses smaller ones and does not unmap them.

    That spares four in five of this step's page faults. The block itself is never touched.
    """
    np.empty(31 << 20, np.uint8)


class _Judged:
    """Judges the requests of one batch, each distinct text once."""

    def __init__(self, records: Records, settings: Settings, first_order: int) -> None:
        self._records, self._settings = records, settings
        self.hosts: list[pl.DataFrame] = []
        self.targets: list[pl.DataFrame] = []

        self._time, self._status, self._bytes = records.numbers()
        self._paths = _spelled(records.take(Field.PATH, keep=b""))
        self._queries = records.take(Field.QUERY, keep=b"&=")
        by_path = urls.path_kinds(self._paths.values).take(self._paths.codes)
        by_query = urls.query_kinds(self._queries.values).take(self._queries.codes)
        self._kinds = np.where(by_path == Kind.PAGE, by_query, by_path)
        self._kinds[(self._status == 204) & (self._kinds == Kind.PAGE)] = Kind.ENDPOINT  # No body.
        methods = records.take(Field.METHOD)
        self._is_get = methods.map(lambda method: method.fill_null("GET") == "GET").to_numpy()
        agents = take_agents(records)
        self._agents = classify_agents(agents.values).take(agents.codes)
        may_be_person = (self._agents != Agent.BOT) | settings.keep_bots

        roles = self._settle(may_be_person)
        is_asset, gives_away = self._kinds == Kind.ASSET, self._gives_away()
        hits = np.flatnonzero(roles >= 0)
        signs = np.flatnonzero((is_asset | gives_away) & may_be_person)
        clients, hosts = clients_and_hosts(records)
        places = {
            "visitor": _hashes(clients, seed=1) ^ _hashes(agents, seed=2),
            "host": self._host(self._or_file(hosts)),
            "from_host": self._host(records.take(Field.REFERRER_HOST)),
        }
        self.hits = _rows(places, hits) | _who(clients.take(hits))
        self.hits |= self._what(hits, roles, first_order)
        self.signs = _signs(_rows(places, signs), is_asset.take(signs), gives_away.take(signs))

    def _settle(self, may_be_person: np.ndarray) -> np.ndarray:
        """Count the outcomes that are already certain. Returns each request's role, or -1."""
        outcome = self._outcomes()
        outcome[(outcome == Outcome.PAGE_VIEW) & ~may_be_person] = Outcome.BOT_AGENT
        roles = np.where(outcome == Outcome.PAGE_VIEW, np.int8(Role.VIEW), np.int8(-1))
        if self._settings.include:
            roles[np.isin(outcome, _KIND_OUTCOMES[1:]) & may_be_person] = Role.IF_INCLUDED
        self.outcomes = count_outcomes(outcome[roles < 0])
        status = self._status
        missing = np.flatnonzero(((status == 404) | (status == 410)) & self._is_get & may_be_person)
        could_be_link = self._paths.take(missing).map(urls.could_be_link).to_numpy()
        roles[missing[could_be_link]] = Role.NOT_FOUND
        return roles

    def _outcomes(self) -> np.ndarray:
        status = self._status
        has_path = self._paths.map(lambda path: path.str.starts_with("/").fill_null(False))
        answered = ((status >= 200) & (status < 300)) | (status == 304) | (status == ABSENT)
        reasons = {
            Outcome.MALFORMED: ~has_path.to_numpy() & self._is_get,
            Outcome.OTHER_METHOD: ~self._is_get,
            Outcome.REDIRECT: (status >= 300) & (status < 400) & ~answered,
            Outcome.ERROR: ~answered,
        }
        outcomes = [np.uint8(outcome) for outcome in reasons]
        return np.select(list(reasons.values()), outcomes, _KIND_OUTCOMES.take(self._kinds))

    def _gives_away(self) -> np.ndarray:
        gives_away = self._kinds == Kind.ROBOTS
        refused = np.flatnonzero(self._status >= 400)
        gives_away[refused] |= self._paths.take(refused).map(urls.is_probe).to_numpy()
        return gives_away

    def _what(self, among: Longs, roles: np.ndarray, first_order: int) -> dict[str, np.ndarray]:
        records = self._records
        referrer_paths = _spelled(records.take(Field.REFERRER_PATH, keep=b"").take(among))
        referrer_queries = records.take(Field.REFERRER_QUERY, keep=b"&=").take(among)
        status = self._status.take(among)
        size = np.where(status == 200, self._bytes.take(among), ABSENT)
        return {
            "time": self._time.take(among),
            "order": first_order + among,
            "target": self._target(self._paths.take(among), self._queries.take(among)),
            "from_target": self._target(referrer_paths, referrer_queries),
            "has_referrer_field": referrer_paths.codes > 0,
            "bytes": size.clip(-1, np.iinfo(np.int16).max).astype(np.int16),
            "is_range": status == 206,
            "role": roles.take(among),
            "kind": self._kinds.take(among),
            "agent": self._agents.take(among),
        }

    def _or_file(self, hosts: Column) -> Column:
        tallies = self._records.tallies
        files = [FILE_MARK + _ROTATION.sub("", tally.source.name) for tally in tallies]
        sizes = [tally.requests for tally in tallies]
        file = np.repeat(np.arange(len(files), dtype=np.int32), sizes)
        unnamed = hosts.map(lambda host: host.fill_null("").is_in(["", "-", "_"])).to_numpy()
        return hosts.replace(unnamed, Column(file, pl.Series(files)))

    def _host(self, hosts: Column) -> np.ndarray:
        hosts = hosts.map(_site_or_file)
        hashes = hosts.values.hash(3)
        self.hosts.append(pl.DataFrame({"host": hashes, "name": hosts.values}))
        return hashes.to_numpy().take(hosts.codes)

    def _target(self, paths: Column, queries: Column) -> np.ndarray:
        """Hash each path with its query, and note the text of each distinct pair."""
        queries = queries.map(lambda query: urls.page_query(query, self._settings.keep_query))
        hashes = _hashes(paths, seed=4) ^ _hashes(queries, seed=5)
        first = distinct_rows(hashes)
        texts = {
            "target": hashes[first],
            "path": paths.values.gather(paths.codes[first]),
            "query": queries.values.gather(queries.codes[first]),
        }
        self.targets.append(pl.DataFrame(texts))
        return hashes


def _who(clients: Column) -> dict[str, np.ndarray]:
    return {"client": _hashes(clients, seed=1), "is_cdn": clients.map(is_cdn).to_numpy()}


def _rows(columns: Columns, among: np.ndarray) -> dict[str, np.ndarray]:
    return {name: column.take(among) for name, column in columns.items()}


def _signs(places: Columns, is_asset: np.ndarray, gives_away: np.ndarray) -> Columns:
    """One row for all that a visitor showed with one host and one referring host."""
    keys = places["visitor"] ^ places["host"] ^ (places["from_host"] >> 1)
    codes, first = Index(len(keys) // 4).number(keys)
    totals = {
        "assets": np.bincount(codes, is_asset).astype(np.int32),
        "gives_away": np.bincount(codes, gives_away) > 0,
    }
    return _rows(places, first) | totals


def _spelled(paths: Column) -> Column:
    return Column(paths.codes, urls.page_paths(paths.values))


def _site_or_file(host: pl.Expr) -> pl.Expr:
    is_file = host.str.starts_with(FILE_MARK)
    return pl.when(is_file).then(host).otherwise(site_name(host.fill_null("")))


def _hashes(column: Column, seed: int) -> np.ndarray:
    return column.values.hash(seed).to_numpy().take(column.codes)
