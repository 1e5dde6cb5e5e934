"""Telling programs from people by their assets and referrers.

A rule stands down where a log cannot bear it.
"""

import math
from collections import defaultdict
from enum import IntEnum
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from goeswith._logs.sites import Sites

_FEW, _MANY = 2, 8  # Views, where the sizes of visitors begin.
_ENOUGH_VISITORS = 20
_MOST_PEOPLE_AMONG_DROPPED = 0.25
_MOST_VIEWS_LOST = 0.015
_CLICKED_PER_DIRECT = 2


class Arrival(IntEnum):
    DIRECT = 0  # Never a referrer.
    REFERRED = 1
    CLICKED = 2  # Followed a link within the site.
    INSIDE = 3  # Claims to come from the site even on the first view, as spam does.


# `from_host` is the referrer of the first view.
STYLE = ("host", "from_host", "size", "arrival")


def style() -> tuple[pl.Expr, pl.Expr]:
    """A visitor's `size` and `arrival`. The rule on assets is weighed for each such style apart."""
    views = pl.col("views")
    size = pl.when(views >= _MANY).then(_MANY).when(views >= _FEW).then(_FEW).otherwise(1)
    arrival = pl.when("clicked").then(int(Arrival.CLICKED)).otherwise(pl.col("referred"))
    return size.cast(pl.Int8).alias("size"), arrival.cast(pl.Int8).alias("arrival")


def find_assetless(styles: pl.DataFrame, sites: "Sites") -> pl.DataFrame:
    """Each `STYLE` in which loading no asset marks a bot. Every site is judged by itself."""
    inside = sites.internal.with_columns(inside=pl.lit(Arrival.INSIDE, pl.Int8))
    styles = (
        styles.with_columns(site=pl.lit(sites.of_host).gather(pl.col("host")))
        .drop_nulls("site")
        .join(inside, on=["site", "from_host"], how="left")
        .with_columns(manner=pl.coalesce("inside", "arrival"))
    )
    by_site = styles.group_by("site", "size", "manner", "has_assets").agg(
        pl.col("visitors", "views").cast(pl.Int64).sum()
    )
    enough = by_site.filter(pl.sum("visitors").over("site") >= _ENOUGH_VISITORS)
    rows = [(site, *key) for (site,), table in enough.group_by("site") for key in _droppable(table)]
    schema = {"site": pl.UInt32, "size": pl.Int8, "manner": pl.Int8}
    dropped = pl.DataFrame(rows, schema, orient="row")
    return (
        styles.filter(~pl.col("has_assets")).join(dropped, on=list(schema)).select(STYLE).unique()
    )


def find_linking_sites(styles: pl.DataFrame, sites: "Sites") -> pl.Series:
    """The sites where people who see a few pages show it by referrers. A policy may strip those."""
    visitors = pl.col("visitors").cast(pl.Int64)
    clicked, direct = (
        visitors.filter(pl.col("arrival") == way).sum() for way in (Arrival.CLICKED, Arrival.DIRECT)
    )
    return (
        styles.filter(size=_FEW)
        .group_by(site=pl.lit(sites.of_host).gather(pl.col("host")))
        .agg(links=(clicked >= _ENOUGH_VISITORS) & (clicked >= _CLICKED_PER_DIRECT * direct))
        .filter("links")["site"]
    )


def _droppable(counts: pl.DataFrame) -> list[tuple[int, int]]:
    """The styles, on one site, in which a browser that loads no asset is taken for a bot.

    People load none either when a cache or a CDN holds them. How often that happens shows in the
    style with the fewest bots, and says how many people each style would lose.
    """
    loaders: dict[tuple[int, int], int] = defaultdict(int)
    others: dict[tuple[int, int], int] = defaultdict(int)
    views = {}
    for row in counts.iter_rows(named=True):
        key = row["size"], row["manner"]
        (loaders if row["has_assets"] else others)[key] = row["visitors"]
        if not row["has_assets"]:
            views[key] = row["views"]
    with_assets = counts.filter("has_assets").sum().row(0, named=True)
    if with_assets["visitors"] < _ENOUGH_VISITORS:
        return []
    rates = _rates_among_people(loaders, others)
    people = {
        key: (loaders[key] + 1) * rates[key[0]] / max(1 - rates[key[0]], 1e-9) / others[key]
        for key in views
    }
    chosen, allowance = [], _MOST_VIEWS_LOST * with_assets["views"]
    for key in sorted(people, key=lambda key: (people[key], key)):
        lost = people[key] * views[key]
        if people[key] <= _MOST_PEOPLE_AMONG_DROPPED and lost <= allowance:
            chosen.append(key)
            allowance -= lost
    return chosen


def _rates_among_people(
    loaders: dict[tuple[int, int], int], others: dict[tuple[int, int], int]
) -> dict[int, float]:
    """For each size, the share of people who load no asset. Bots can only raise a style's share."""
    rates = {}
    for size in (1, _FEW, _MANY):
        keys = [(size, arrival) for arrival in Arrival]
        totals = {key: loaders[key] + others[key] for key in keys}
        # Each errs on the high side, or a small style's luck would set the rate.
        shares = [
            (1 + math.sqrt(others[key])) ** 2 / n
            for key, n in totals.items()
            if n >= _ENOUGH_VISITORS
        ]
        if shares:
            rates[size] = min(shares)
    # More views are more chances: at worst, each view misses its assets independently.
    few = min(rates.get(1, 1), rates.get(_FEW, 1), rates.get(_MANY, 1) ** (_FEW / _MANY))
    return {
        1: min(rates.get(1, 1), math.sqrt(few)),
        _FEW: few,
        _MANY: min(few, rates.get(_MANY, 1)),
    }
