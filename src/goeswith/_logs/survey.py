"""Step 2, for each bucket: the counts behind the decisions that need the whole log.

A visitor is in one bucket only, so counts of distinct visitors add up across buckets.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from goeswith._logs import background
from goeswith._logs.agents import Agent
from goeswith._logs.bots import STYLE, style
from goeswith._logs.buckets import Bucket, read_shares
from goeswith._logs.index import Index, Sums, distinct_rows, pair, unpair
from goeswith._logs.screening import Role
from goeswith._logs.store import Stored, collect, put
from goeswith._logs.urls import Kind


@dataclass(frozen=True)
class Numbering:
    """How hashes become positions in the lists of hosts and of targets."""

    hosts: Index
    targets: Index
    nowhere: int  # The host of a missing referrer.
    values: pl.DataFrame  # target, value: the query parameters of each target


@dataclass
class Surveyed:
    """A bucket as this step leaves it for the next. A `visitor` is now a row of `visitors`."""

    hits: Stored  # In the order of visitor and time.
    visitors: Stored
    folder: Path | None


class Survey:
    """The totals over all buckets. In each table the first column is the key.

    - `hosts`: views.
    - `votes`: visitors whose referrers show that, of a `pair` of hosts, the second is the first.
    - `values`: visitors who gave a query parameter that value.
    - `clients`: visitors, views, assets, proxies.
    - `browsers`, `agents`: visitors by the text of their agent, and by its class.
    - `targets`: see `background.evidence`.
    """

    def __init__(self) -> None:
        self._sums: dict[str, Sums] = defaultdict(Sums)
        self._styles: list[pl.DataFrame] = []

    def add(self, counts: dict[str, pl.DataFrame]) -> None:
        self._styles.append(counts.pop("styles"))
        for name, table in counts.items():
            self._sums[name].add(table)

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self._sums[name].table()

    @property
    def styles(self) -> pl.DataFrame:
        """Visitors and views by `bots.STYLE` and `has_assets`. Keys repeat."""
        return pl.concat(self._styles)


def survey(numbering: Numbering, bucket: Bucket) -> tuple[dict[str, pl.DataFrame], Surveyed]:
    """Count one bucket, and describe each of its visitors."""
    hits = read_shares(bucket.hits)
    index = Index(len(hits) // 2)
    hits = _in_order(_numbered(hits, numbering, index))
    views = hits.filter(pl.col("role") != Role.NOT_FOUND)
    signs = read_shares(bucket.signs)
    signs = signs.with_columns(
        visitor=index.find(signs["visitor"]),
        host=numbering.hosts.find(signs["host"]),
        from_host=numbering.hosts.find(signs["from_host"]),
    ).filter(pl.col("visitor") >= 0)  # Those who only load what another site embeds drop out.
    visitors = _visitors(hits, signs, numbering.nowhere).with_columns(hash=index.keys)

    viewers = visitors.filter(pl.col("views") > 0)
    named = viewers.filter(pl.col("agent") != Agent.EMPTY)
    voters = [hits.lazy().filter("clicked"), signs.lazy().filter(pl.col("assets") > 0)]
    votes = collect(pl.concat(rows.select("visitor", "host", "from_host") for rows in voters))
    given = views.select("visitor", "target").join(numbering.values, on="target")
    one = pl.repeat(1, pl.len(), dtype=pl.Int32).alias("visitors")
    rows = {
        "hosts": views.select("host", views=one),
        "votes": _once_a_visitor(pair(votes["host"], votes["from_host"]), votes).select("key", one),
        "values": _once_a_visitor(given["value"].to_numpy(), given).select("key", one),
        "clients": named.select("client", one, "views", "assets", proxies="is_cdn"),
        "browsers": named.select(pl.col("hash") ^ pl.col("client").reinterpret(signed=True), one),
        "agents": viewers.select("agent", one),
        "targets": background.evidence(views),
    }
    counts = {name: Sums().add(table).table() for name, table in rows.items()}
    counts["styles"] = (
        named.filter(pl.col("agent") == Agent.BROWSER, ~pl.col("gives_away"))
        .group_by(*STYLE, has_assets=pl.col("assets") > 0)
        .agg(pl.len().alias("visitors"), pl.sum("views"))
    )
    hits = hits.drop("client", "is_cdn", "agent", "bytes", "clicked")
    visitors = visitors.select(*STYLE, "agent", "assets", "gives_away")
    return counts, Surveyed(put(hits, bucket.folder), put(visitors, bucket.folder), bucket.folder)


def _numbered(hits: pl.DataFrame, numbering: Numbering, visitors: Index) -> pl.DataFrame:
    """Replace hashes by numbers, and mark the clicks: hits from a page that the visitor saw."""
    visitor = visitors.add(hits["visitor"])
    target, source = (numbering.targets.find(hits[name]) for name in ("target", "from_target"))
    seen = Index(len(hits))
    seen.add(pair(visitor, target)[hits["role"].to_numpy() != Role.NOT_FOUND])
    return hits.with_columns(
        visitor=visitor,
        host=numbering.hosts.find(hits["host"]),
        from_host=numbering.hosts.find(hits["from_host"]),
        target=target,
        from_target=source,
        clicked=(seen.find(pair(visitor, source)) >= 0) & (source != target),
    )


def _in_order(hits: pl.DataFrame) -> pl.DataFrame:
    """By visitor and time, and else as they were. Most visitors' hits are in time order already."""
    visitors, order = unpair(np.sort(pair(hits["visitor"], np.arange(len(hits)))))
    times = hits["time"].to_numpy().take(order)
    goes_back = (times[1:] < times[:-1]) & (visitors[1:] == visitors[:-1])
    mixed = np.flatnonzero(np.isin(visitors, visitors[1:][goes_back]))
    order[mixed] = order[mixed][np.lexsort((times[mixed], visitors[mixed]))]
    return hits[order]


def _visitors(hits: pl.DataFrame, signs: pl.DataFrame, nowhere: int) -> pl.DataFrame:
    firsts = hits.select("client", "agent", "is_cdn", "host", "from_host")
    firsts = firsts[np.flatnonzero(np.diff(hits["visitor"].to_numpy(), prepend=-1))]

    def total(rows: pl.DataFrame, value: pl.Series) -> np.ndarray:
        sums = np.bincount(rows["visitor"].to_numpy(), value.to_numpy(), len(firsts))
        return sums.astype(np.int64)

    return firsts.with_columns(
        views=total(hits, (hits["role"] != Role.NOT_FOUND) & (hits["kind"] != Kind.ASSET)),
        clicked=total(hits, hits["clicked"]) > 0,
        referred=total(hits, hits["from_host"] != nowhere) > 0,
        assets=total(signs, signs["assets"]),
        gives_away=total(signs, signs["gives_away"]) > 0,
    ).with_columns(style())


def _once_a_visitor(keys: np.ndarray, rows: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({"key": keys[distinct_rows(pair(Index().add(keys), rows["visitor"]))]})
