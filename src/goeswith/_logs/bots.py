"""Telling programs from people by what they do. A rule stands down where a log cannot bear it."""

import math
from collections import defaultdict
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._logs.index import Index, Sums, pair
from goeswith._logs.kernels.fields import SECOND

if TYPE_CHECKING:
    from goeswith._logs.sites import Sites

# So many changes of page within so many seconds are more than a person makes, let alone reads.
_TOO_FAST = {12: 5, 15: 20, 30: 90, 100: 1200}
_CLOCKWORK_PAGES = 20  # Different pages, one after another at a fixed interval.
_CLOCKWORK_POLLS = 10  # The same page at a fixed interval.
_TOO_OFTEN = {30: 3600}  # The same page so often within so many seconds, at any interval.

_FEW, _MANY = 2, 8  # Views, where the sizes of visitors begin.
_ENOUGH_VISITORS = 20
_MOST_PEOPLE_AMONG_DROPPED = 0.25
_MOST_VIEWS_LOST = 0.015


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


def judge_timing(views: pl.DataFrame) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of the views, sorted by visitor and time, are by too fast a visitor, and which polls.

    A poll comes from a timer or a tab left open, whose visitor may read other pages in earnest.
    """
    visitors = views["visitor"].to_numpy()
    busy = np.flatnonzero(np.bincount(visitors)[visitors] >= min(_CLOCKWORK_POLLS, *_TOO_FAST))
    rows = views.select("visitor", "site", "name", "time")[busy]
    pages = Index().add(pair(rows["site"], rows["name"]))
    # A habit is one visitor's views of one page.
    habits, first_views = Index().number(pair(rows["visitor"], pages))

    times = rows.select("time", key="visitor")
    fast = _bursts(times.filter(np.diff(habits, prepend=-1) != 0), _TOO_FAST)
    is_fast = np.isin(visitors, [*fast, *_clockwork(times[first_views], _CLOCKWORK_PAGES)])

    is_repeated = np.bincount(habits)[habits] >= _CLOCKWORK_POLLS
    repeats = rows.select("time").with_columns(key=habits).filter(is_repeated)
    repeats = repeats.sort("key", maintain_order=True)
    polls = [*_bursts(repeats, _TOO_OFTEN), *_clockwork(repeats, _CLOCKWORK_POLLS)]
    is_polled = np.zeros(len(views), bool)
    is_polled[busy] = np.isin(habits, polls)
    return is_fast, is_polled & ~is_fast


def _bursts(rows: pl.DataFrame, limits: dict[int, int]) -> pl.Series:
    """The keys with so many rows in so many seconds. Here and below, rows go by key and time."""
    ends_burst = pl.any_horizontal(
        (pl.col("key").diff(count - 1) == 0) & (pl.col("time").diff(count - 1) <= seconds * SECOND)
        for count, seconds in limits.items()
    )
    return rows.filter(ends_burst)["key"].unique()


def _clockwork(rows: pl.DataFrame, least: int) -> pl.Series:
    """The keys with at least so many rows, most of them at a fixed interval."""
    key, gap = pl.col("key"), pl.col("time").diff()
    slack = (gap // 20).clip(SECOND, 120 * SECOND)
    is_even = (key.diff(2) == 0) & (gap.diff().abs() <= slack) & (gap >= 3 * SECOND)
    counts = Sums().add(rows.select(key, rows=key.is_not_null(), even=is_even.fill_null(False)))
    count = pl.col("rows")
    return counts.table().filter(count >= least, pl.col("even") >= 0.75 * (count - 2))["key"]
