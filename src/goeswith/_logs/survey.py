"""Step 2, for each bucket: the counts behind the decisions that need the whole log.

A visitor is in one bucket only, so counts of distinct visitors add up across buckets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import polars as pl

from goeswith._logs import background
from goeswith._logs.agents import Agent
from goeswith._logs.bots import STYLE, style
from goeswith._logs.buckets import Bucket
from goeswith._logs.hits import HOST_SEED, Role
from goeswith._logs.store import Stored, put

_KEYS = "host from_host value target client agent browser size arrival has_assets"


@dataclass
class Survey:
    """Tables of counts, each under some of `_KEYS`."""

    hosts: pl.DataFrame  # host: views
    votes: pl.DataFrame  # host, from_host: visitors whose referrers show the latter to be the site
    values: pl.DataFrame  # value: visitors who gave a query parameter that value
    clients: pl.DataFrame  # client: visitors, views, assets, proxies
    browsers: pl.DataFrame  # browser: visitors
    agents: pl.DataFrame  # agent: visitors
    styles: pl.DataFrame  # host, from_host, size, arrival, has_assets: visitors, views, assets
    targets: pl.DataFrame  # target: see `background.signs`

    @classmethod
    def total(cls, surveys: Sequence["Survey"]) -> "Survey":
        if len(surveys) == 1:
            return surveys[0]
        keys = pl.selectors.by_name(_KEYS.split(), require_all=False)
        tables = (pl.concat(getattr(s, f.name) for s in surveys) for f in fields(cls))
        return cls(*(table.group_by(keys).sum() for table in tables))


@dataclass
class Surveyed:
    """A bucket as this step leaves it for the next."""

    hits: Stored  # In the order of visitor and time.
    visitors: Stored
    folder: Path | None


def survey(values: pl.DataFrame, bucket: Bucket) -> tuple[Survey, Surveyed]:
    """Count one bucket, and describe each of its visitors. `values` lists each target's values."""
    hits = _with_clicks(bucket.hits().sort("visitor", "time", "order").collect())
    views = hits.lazy().filter(pl.col("role") != Role.NOT_FOUND)
    signs = bucket.signs().collect().lazy()
    visitors = _visitors(views, signs).collect()
    # Those who only load a picture that another site embeds have no vote.
    embedded = signs.filter(pl.col("assets") > 0).join(visitors.lazy(), on="visitor", how="semi")
    voters = [rows.select("visitor", "host", "from_host") for rows in (hits.lazy().filter("clicked"), embedded)]
    given = views.join(values.lazy(), on="target").select("visitor", "value")
    named = visitors.lazy().filter(pl.col("agent") != Agent.EMPTY)
    count = pl.len().alias("visitors")
    tables = [
        views.group_by("host").agg(views=pl.len()),
        pl.concat(voters).unique().group_by("host", "from_host").agg(count),
        given.unique().group_by("value").agg(count),
        named.group_by("client").agg(count, pl.sum("views", "assets"), proxies=pl.sum("is_proxy")),
        named.group_by(browser=pl.col("visitor") ^ pl.col("client")).agg(count),
        visitors.lazy().group_by("agent").agg(count),
        named.filter(pl.col("agent") == Agent.BROWSER, ~pl.col("gives_away"))
        .group_by(*STYLE, has_assets=pl.col("assets") > 0)
        .agg(count, pl.sum("views", "assets")),
        background.signs(views),
    ]
    counts = Survey(*(table.collect() for table in tables))
    hits = hits.drop("client", "is_proxy", "agent", "bytes", "clicked")
    visitors = visitors.select("visitor", *STYLE, "agent", "assets", "gives_away")
    return counts, Surveyed(put(hits, bucket.folder), put(visitors, bucket.folder), bucket.folder)


def _with_clicks(hits: pl.DataFrame) -> pl.DataFrame:
    """A click is a hit whose referrer has the path of another page that its visitor saw."""
    seen = (pl.col("visitor") ^ pl.col("target")).filter(pl.col("role") != Role.NOT_FOUND)
    was_seen = (pl.col("visitor") ^ pl.col("from_target")).is_in(seen.implode())
    return hits.with_columns(clicked=was_seen & (pl.col("from_target") != pl.col("target")))


def _visitors(views: pl.LazyFrame, signs: pl.LazyFrame) -> pl.LazyFrame:
    nowhere = pl.Series([""]).hash(HOST_SEED).item()
    shown = signs.group_by("visitor").agg(pl.sum("assets"), pl.any("gives_away"))
    return (
        views.group_by("visitor")
        .agg(
            pl.first("client", "agent", "is_proxy", "host", "from_host"),
            pl.any("clicked"),
            views=(pl.col("role") == Role.VIEW).sum(),
            referred=(pl.col("from_host") != pl.lit(nowhere, pl.UInt64)).any(),
        )
        .join(shown, on="visitor", how="left")
        .with_columns(*style(), pl.col("assets").fill_null(0), pl.col("gives_away").fill_null(False))
    )
