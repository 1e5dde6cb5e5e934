"""Telling programs from people by the times of their views, which go by visitor and time."""

import numpy as np
import polars as pl

from goeswith._logs.index import Index, Sums, distinct_rows, pair
from goeswith._logs.kernels.fields import SECOND, Flags

# So many changes of page within so many seconds are more than a person makes, let alone reads.
_TOO_FAST = {12: 5, 15: 20, 30: 90, 100: 1200}
_CLOCKWORK_PAGES = 20  # Different pages, one after another at a fixed interval.
_CLOCKWORK_POLLS = 10  # The same page at a fixed interval.
_TOO_OFTEN = {30: 3600}  # The same page so often within so many seconds, at any interval.
_TOO_MANY_UNLINKED = {6: 3600}  # Different pages, none of them reached by a link.


def find_further_ranges(views: pl.DataFrame, timeout: int) -> Flags:
    """A PDF viewer or a download asks for one file in many ranges. Only the first is a view."""
    is_further = np.zeros(len(views), bool)
    ranged = views["name"].filter(views["is_range"])
    if len(ranged):
        rows = views["name"].is_in(ranged.implode()).arg_true()
        is_soon = pl.col("time").diff().over("visitor", "site", "name") <= timeout
        is_further[rows] = views[rows].select(pl.col("is_range") & is_soon.fill_null(False))[:, 0]
    return is_further


def find_unlinked(views: pl.DataFrame, is_suspect: Flags) -> Flags:
    """The views of those suspects who go through many pages. Nobody types so many addresses."""
    rows = views.select("visitor", "name", "time").filter(is_suspect)
    firsts = rows[distinct_rows(pair(rows["visitor"], rows["name"]))]
    crawlers = _bursts(firsts.select("time", key="visitor"), _TOO_MANY_UNLINKED)
    return views["visitor"].is_in(crawlers.implode()).to_numpy()


def find_fast_and_polled(views: pl.DataFrame) -> tuple[Flags, Flags]:
    """Which of the views are by too fast a visitor, and which polls.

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
    return is_fast, is_polled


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
