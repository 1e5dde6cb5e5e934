"""Step 3, for each bucket: drop the bots, name the pages, and cut the views into sessions."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from goeswith._logs import pace
from goeswith._logs.agents import Agent
from goeswith._logs.bots import STYLE, Arrival
from goeswith._logs.decisions import Decisions
from goeswith._logs.index import Index, pair
from goeswith._logs.ledger import Outcome, count_outcomes
from goeswith._logs.pages import matches
from goeswith._logs.screening import KIND_OUTCOMES, Role
from goeswith._logs.store import Stored, get, put
from goeswith._logs.survey import Surveyed
from goeswith._logs.urls import Kind


@dataclass
class Visits:
    """One bucket's result. A page is a `site` and a `name`, and sessions count from 0."""

    # session, visitor, start, time, site, name, from_name, from_host, has_referrer_field
    views: Stored
    sessions: pl.DataFrame  # start, order, first_order of the visitor, length
    sites: pl.Series
    broken: pl.DataFrame  # site, name, from_name, count, visitors
    outcomes: Counter[Outcome]


def visit(decisions: Decisions, bucket: Surveyed) -> Visits:
    visitors = get(bucket.visitors)
    hits = _named(get(bucket.hits), decisions)
    outcome = hits.select(_outcome(decisions, _verdicts(visitors, decisions)))[:, 0].to_numpy()
    is_missing, is_kept = hits["role"].to_numpy() == Role.NOT_FOUND, outcome == Outcome.PAGE_VIEW
    hits = hits.drop("role", "kind")
    views, missing = hits.filter(is_kept & ~is_missing), hits.filter(is_kept & is_missing)
    views, by_pace = _judge_pace(views, visitors, decisions)
    outcomes = count_outcomes(outcome[~is_missing & ~is_kept]) + by_pace
    views, sessions = _cut_sessions(views, decisions)
    stored = put(_by_start(views, sessions), bucket.folder)
    return Visits(stored, sessions, views["site"].unique(), _broken(missing), outcomes)


def _judge_pace(
    views: pl.DataFrame, visitors: pl.DataFrame, decisions: Decisions
) -> tuple[pl.DataFrame, Counter[Outcome]]:
    """The views that stay, and the outcomes of all."""
    is_further = pace.find_further_ranges(views, decisions.settings.timeout)
    views = views.filter(~is_further)
    outcome = np.full(len(views), Outcome.PAGE_VIEW, np.uint8)
    if decisions.judges_behaviour:
        is_bare = visitors.select(
            (pl.col("arrival") == Arrival.DIRECT) & (pl.col("assets") == 0) & (pl.col("size") > 1)
        )[:, 0]
        is_suspect = is_bare.gather(views["visitor"]) & views["has_referrer_field"]
        is_suspect &= views["site"].is_in(decisions.linking_sites.implode())
        is_fast, is_polled = pace.find_fast_and_polled(views)
        outcome[is_polled] = Outcome.POLLING
        outcome[is_fast] = Outcome.BOT_RATE
        outcome[pace.find_unlinked(views, is_suspect.to_numpy())] = Outcome.BOT_NO_REFERRERS
    outcomes = count_outcomes(outcome) + Counter({Outcome.RANGE: int(is_further.sum())})
    return views.filter(outcome == Outcome.PAGE_VIEW), outcomes


def _named(hits: pl.DataFrame, decisions: Decisions) -> pl.DataFrame:
    """Add each hit's `site` and `name`, and `from_name` where it came from the same site."""
    sites, names = decisions.sites, pl.lit(decisions.name_of_target)
    site = sites.of_host.gather(hits["host"])
    internal = Index()
    internal.add(pair(sites.internal["site"], sites.internal["from_host"]))
    is_internal = internal.find(pair(site.fill_null(len(sites.names)), hits["from_host"])) >= 0
    is_background = pl.col("target").is_in(decisions.background.implode())
    is_background &= pl.col("kind") == Kind.PAGE
    return hits.with_columns(
        site=site,
        name=names.gather(pl.col("target")),
        from_name=pl.when(pl.Series(is_internal)).then(names.gather(pl.col("from_target"))),
        kind=pl.when(is_background).then(int(Kind.ENDPOINT)).otherwise("kind"),
    ).drop("host", "target", "from_target")


def _verdicts(visitors: pl.DataFrame, decisions: Decisions) -> pl.Series:
    """For each visitor, the outcome of its views, going by what it did or did not ask for."""
    assetless = decisions.assetless.with_columns(should_load=True)
    judged = pl.lit(decisions.judges_behaviour)
    verdict = (
        pl.when(pl.col("agent") == Agent.EMPTY, decisions.empty_agent_is_bot)
        .then(int(Outcome.BOT_AGENT))
        .when(judged, "gives_away")
        .then(int(Outcome.BOT_CRAWLER))
        .when(judged, "should_load", pl.col("assets") == 0, pl.col("agent") == Agent.BROWSER)
        .then(int(Outcome.BOT_NO_ASSETS))
        .otherwise(int(Outcome.PAGE_VIEW))
    )
    styled = visitors.join(assetless, on=STYLE, how="left", maintain_order="left")
    return styled.select(verdict.cast(pl.UInt8)).to_series()


def _outcome(decisions: Decisions, verdicts: pl.Series) -> pl.Expr:
    settings = decisions.settings
    is_wanted = (pl.col("kind") == Kind.PAGE) | (pl.col("role") == Role.NOT_FOUND)
    is_excluded = pl.lit(False)
    if decisions.names is not None:
        site = pl.lit(decisions.sites.names).gather(pl.col("site"))
        name = pl.lit(decisions.names).gather(pl.col("name"))
        is_wanted = matches(settings.include, site, name) if settings.include else is_wanted
        is_excluded = matches(settings.exclude, site, name)
    unwanted = pl.Series(KIND_OUTCOMES).replace(int(Outcome.PAGE_VIEW), int(Outcome.EXCLUDED))
    return (
        pl.when(pl.col("site").is_null())
        .then(int(Outcome.OTHER_SITE))
        .when(~is_wanted)
        .then(pl.lit(unwanted).gather(pl.col("kind")))
        .when(is_excluded)
        .then(int(Outcome.EXCLUDED))
        .otherwise(pl.lit(verdicts).gather(pl.col("visitor")))
        .cast(pl.UInt8)
    )


def _cut_sessions(views: pl.DataFrame, decisions: Decisions) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Number the sessions of views that are sorted by visitor and time. Each is on one site."""
    new_visitor = pl.col("visitor").ne_missing(pl.col("visitor").shift())
    views = views.with_columns(first_order=pl.when(new_visitor).then("order").forward_fill())
    if len(decisions.sites.names) > 1:
        views = views.sort("visitor", "site", maintain_order=True)
    is_start = new_visitor | (pl.col("site") != pl.col("site").shift())
    is_start |= pl.col("time").diff() > decisions.settings.timeout
    views = views.with_columns(is_start=is_start).with_row_index("row")
    sessions = views.filter("is_start").select(
        "order",
        "first_order",
        start="time",
        length=pl.col("row").shift(-1, fill_value=len(views)) - pl.col("row"),
    )
    kept = ("time", "site", "name", "from_name", "from_host", "has_referrer_field")
    counters = {"session": pl.col("is_start").cum_sum() - 1, "visitor": new_visitor.cum_sum() - 1}
    start = pl.when("is_start").then("time").forward_fill()
    return views.select(*kept, **counters, start=start), sessions


def _by_start(views: pl.DataFrame, sessions: pl.DataFrame) -> pl.DataFrame:
    """Whole sessions in the order of time, so that a stretch of it can be read without the rest."""
    order, lengths = np.argsort(sessions["start"].to_numpy()), sessions["length"].to_numpy()
    ends = np.cumsum(lengths, dtype=np.int64).take(order)
    moves = ends - np.cumsum(lengths.take(order), dtype=np.int64)
    return views[np.arange(len(views)) + np.repeat(moves, lengths.take(order))]


def _broken(missing: pl.DataFrame) -> pl.DataFrame:
    return (
        missing.filter(pl.col("from_name") != pl.col("name"))
        .group_by("site", "name", "from_name")
        .agg(count=pl.len().cast(pl.Int64), visitors=pl.col("visitor").n_unique().cast(pl.Int64))
    )
