"""Step 2, for each bucket: the counts behind the decisions that need the whole log.

A visitor is in one bucket only, so counts of distinct visitors add up across buckets.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import polars as pl

from goeswith._logs.agents import Agent
from goeswith._logs.bots import style
from goeswith._logs.buckets import Bucket
from goeswith._logs.hits import Role
from goeswith._logs.store import Stored, put

_KEYS = (
    "host",
    "from_host",
    "value",
    "client",
    "agent",
    "browser",
    "size",
    "arrival",
    "has_assets",
)


@dataclass
class Survey:
    """Tables of counts, each under some of `_KEYS`."""

    hosts: pl.DataFrame  # host: views
    votes: pl.DataFrame  # host, from_host: visitors whose referrers show the latter to be the site
    values: pl.DataFrame  # value: visitors who gave a query parameter that value
    clients: pl.DataFrame  # client: visitors, views, assets, proxies
    browsers: pl.DataFrame  # browser: visitors
    agents: pl.DataFrame  # agent: visitors
    styles: pl.DataFrame  # host, size, arrival, has_assets: visitors, views, assets

    @classmethod
    def total(cls, surveys: Iterable["Survey"]) -> "Survey":
        first, *rest = surveys
        if not rest:
            return first
        tables = [pl.concat([getattr(s, f.name) for s in (first, *rest)]) for f in fields(cls)]
        keys = pl.selectors.by_name(_KEYS, require_all=False)
        return cls(*(table.group_by(keys).sum() for table in tables))


def survey(values: pl.DataFrame, bucket: Bucket) -> tuple[Survey, Stored]:
    """Count one bucket, and describe each of its visitors. `values` lists each target's values."""
    hits, signs = bucket.hits().drop("time").collect().lazy(), bucket.signs().collect().lazy()
    is_view = pl.col("role") != Role.NOT_FOUND
    views = hits.filter(is_view)
    # A click: the referrer has the path of another page that this visitor saw.
    clicks = (
        hits.filter(pl.col("from_target") != pl.col("target"))
        .select("visitor", "host", "from_host", "from_target")
        .join(views, left_on=["visitor", "from_target"], right_on=["visitor", "target"], how="semi")
        .select("visitor", "host", "from_host")
        .collect()
        .lazy()
    )
    visitors = _visitors(views, clicks, signs).collect()
    people = visitors.lazy().filter(~pl.col("gives_away"))
    browsers = people.filter(pl.col("agent") != Agent.EMPTY)
    # Those who only load a picture that another site embeds have no vote.
    embedded = signs.filter(pl.col("assets") > 0).join(visitors.lazy(), on="visitor", how="semi")
    votes = pl.concat([clicks, embedded.select("visitor", "host", "from_host")]).unique()
    count = pl.len().cast(pl.Int64).alias("visitors")
    tables = pl.collect_all(
        [
            views.group_by("host").agg(count.alias("views")),
            votes.group_by("host", "from_host").agg(count),
            views.join(values.lazy(), on="target")
            .select("visitor", "value")
            .unique()
            .group_by("value")
            .agg(count),
            # A proxy's visitor is many people, and so is not let off for what one of them did.
            visitors.lazy()
            .filter(pl.col("agent") != Agent.EMPTY)
            .group_by("client")
            .agg(count, pl.sum("views", "assets"), proxies=pl.sum("is_proxy")),
            browsers.group_by(browser=pl.col("visitor") ^ pl.col("client")).agg(count),
            visitors.lazy().group_by("agent").agg(count),
            people.filter(pl.col("agent") == Agent.BROWSER)
            .group_by("host", "size", "arrival", has_assets=pl.col("assets") > 0)
            .agg(count, pl.sum("views", "assets")),
        ]
    )
    kept = visitors.select("visitor", "host", "size", "arrival", "agent", "assets", "gives_away")
    return Survey(*tables), put(kept, bucket.folder)


def _visitors(views: pl.LazyFrame, clicks: pl.LazyFrame, signs: pl.LazyFrame) -> pl.LazyFrame:
    nowhere = pl.lit("").hash(3)
    shown = signs.group_by("visitor").agg(pl.sum("assets"), pl.any("gives_away"))
    return (
        views.group_by("visitor")
        .agg(
            pl.first("client", "agent", "is_proxy"),
            pl.min("host"),
            views=(pl.col("role") == Role.VIEW).sum().cast(pl.Int64),
            referred=(pl.col("from_host") != nowhere).any(),
        )
        .join(shown, on="visitor", how="left")
        .join(clicks.select("visitor", clicked=True).unique("visitor"), on="visitor", how="left")
        .with_columns(
            pl.col("assets").fill_null(0).cast(pl.Int64),
            pl.col("gives_away", "clicked").fill_null(False),
        )
        .with_columns(*style())
    )
