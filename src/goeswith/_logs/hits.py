"""Step 1, for each part of the input: keep the requests that may matter, as rows of numbers.

Text is replaced by 64-bit hashes, which every task computes alike, and listed once beside them.

A *hit* may turn out to be a page view or a broken link. A *sign* is what else a visitor did that
tells a person from a program: loading assets, or asking for what only crawlers and scanners want.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from goeswith._logs import urls
from goeswith._logs.addresses import ADDRESS_FIELDS, clients_and_hosts, site_name
from goeswith._logs.agents import AGENT_FIELDS
from goeswith._logs.blocks import Part
from goeswith._logs.buckets import Columns, Shelf
from goeswith._logs.cdns import is_cdn
from goeswith._logs.index import Index, distinct_rows
from goeswith._logs.kernels.fields import ABSENT, Field, Longs
from goeswith._logs.ledger import Outcome
from goeswith._logs.records import Column, Records, read_records
from goeswith._logs.screening import Role, Screened, take_url
from goeswith._logs.settings import Settings
from goeswith._logs.tally import Tally
from goeswith._logs.urls import Kind

# Begins the stand-in host of a log that names none: the file's name, less what rotation adds.
FILE_MARK = "\n"

_FIELDS = (
    *ADDRESS_FIELDS,
    *AGENT_FIELDS,
    *(Field.METHOD, Field.PATH, Field.QUERY),
    *(Field.REFERRER_HOST, Field.REFERRER_PATH, Field.REFERRER_QUERY),
)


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
        batch = _Batch(records, settings, order)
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


class _Batch:
    """The hits and signs of some requests, and the hosts and targets behind their hashes."""

    def __init__(self, records: Records, settings: Settings, first_order: int) -> None:
        self._records, self._settings = records, settings
        self.hosts: list[pl.DataFrame] = []
        self.targets: list[pl.DataFrame] = []

        requests = Screened(records, settings)
        clients, hosts = clients_and_hosts(records)
        places = {
            "visitor": _hashes(clients, seed=1) ^ _hashes(requests.agents, seed=2),
            "host": self._host(self._or_file(hosts)),
            "from_host": self._host(records.take(Field.REFERRER_HOST)),
        }
        hits = np.flatnonzero(requests.roles != Role.NONE)
        self.hits = _rows(places, hits) | _who(clients.take(hits)) | self._what(requests, hits)
        self.hits["order"] = first_order + hits
        self.signs = _signs(places, requests)
        self.outcomes = requests.outcomes

    def _what(self, requests: Screened, among: Longs) -> dict[str, np.ndarray]:
        referrers = take_url(self._records, Field.REFERRER_PATH, Field.REFERRER_QUERY)
        from_paths, from_queries = (column.take(among) for column in referrers)
        status = requests.status.take(among)
        size = np.where(status == 200, requests.bytes.take(among), ABSENT)
        return {
            "time": requests.time.take(among),
            "target": self._target(requests.paths.take(among), requests.queries.take(among)),
            "from_target": self._target(from_paths, from_queries),
            "has_referrer_field": from_paths.codes > 0,
            "bytes": size.clip(-1, np.iinfo(np.int16).max).astype(np.int16),
            "is_range": status == 206,
            "role": requests.roles.take(among),
            "kind": requests.kinds.take(among),
            "agent": requests.agent_classes.take(among),
        }

    def _or_file(self, hosts: Column) -> Column:
        tallies = self._records.tallies
        files = [FILE_MARK + tally.source.series for tally in tallies]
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


def _signs(places: Columns, requests: Screened) -> Columns:
    """One row for all that a visitor showed with one host and one referring host."""
    is_asset, gives_away = requests.kinds == Kind.ASSET, requests.gives_away()
    among = np.flatnonzero((is_asset | gives_away) & requests.may_be_person)
    keys = places["visitor"] ^ places["host"] ^ (places["from_host"] >> 1)
    codes, first = Index(len(among) // 4).number(keys.take(among))
    return _rows(places, among.take(first)) | {
        "assets": np.bincount(codes, is_asset.take(among)).astype(np.int32),
        "gives_away": np.bincount(codes, gives_away.take(among)) > 0,
    }


def _site_or_file(host: pl.Expr) -> pl.Expr:
    is_file = host.str.starts_with(FILE_MARK)
    return pl.when(is_file).then(host).otherwise(site_name(host.fill_null("")))


def _hashes(column: Column, seed: int) -> np.ndarray:
    return column.values.hash(seed).to_numpy().take(column.codes)
