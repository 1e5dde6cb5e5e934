"""`mine`: check the question, settle the threshold, and hand it to an algorithm."""

from dataclasses import replace
from typing import Any

import numpy as np

from goeswith._core.errors import InputError, LimitError, check_choice, whole_number
from goeswith._core.tasks import thread_count
from goeswith._mining.database import Database, open_database
from goeswith._mining.depthfirst import KINDS
from goeswith._mining.engine import Engine, Outcome
from goeswith._mining.itemsets import Itemsets
from goeswith._mining.query import ANY_SIZE, Query, TooManyError, count_for_support, fraction
from goeswith._mining.thresholds import readable, search_top, workable_count
from goeswith._mining.vocabulary import Census, positions_in, warn_of_absent

ALGORITHMS = ("auto", "apriori", "extended", "modified", "extended-lossy")


def mine(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    top: int | None = None,
    kind: str = "all",
    min_size: int = 1,
    max_size: int | None = None,
    containing: Any = (),
    excluding: Any = (),
    by: Any = None,
    item: str | None = None,
    algorithm: str = "auto",
    max_results: int = 20_000_000,
    threads: int | None = None,
    executor: Any = None,
) -> Itemsets:
    """Find the sets of items that many baskets share.

    Args:
        data: Baskets, as an iterable of iterables, a list column, a long table (with `by` and
            `item`), a table or array of 0 and 1, or `Sessions`. A Polars LazyFrame, or the names
            of Parquet files, may hold more than memory does.
        min_support: The least share of baskets that hold a set, from 0 to 1.
        min_count: The least number of baskets that hold a set.
        top: Keep this many of the most frequent sets. With none of these three, a threshold that
            gives a readable result is chosen, and reported in `Itemsets.min_count`.
        kind: "all", "closed" (no larger set is as frequent) or "maximal" (no larger set is
            frequent).
        min_size: The fewest items in a listed set.
        max_size: The most items in a listed set.
        containing: Items that every listed set holds.
        excluding: Items to take out of the baskets first.
        by: The column or columns of a long table that name the basket.
        item: The column of a long table that names the item.
        algorithm: "auto", or "apriori", "extended", "modified" or "extended-lossy" from the papers.
        max_results: Raise `LimitError` rather than list more sets or rules than this.
        threads: How many threads to use. The result does not depend on it.
        executor: A Dask client or `concurrent.futures` executor to run on.
    """
    check_choice("kind", kind, KINDS)
    check_choice("algorithm", algorithm, ALGORITHMS)
    if min_support is not None and min_count is not None:
        raise InputError("Give min_support or min_count, not both.")
    support = None if min_support is None else fraction("min_support", min_support)
    has_threshold = support is not None or min_count is not None
    if kind == "maximal" and top is not None and not has_threshold:
        raise InputError("Which sets are maximal depends on the threshold. Add a min_count to top.")
    query = _checked_query(kind, min_count, min_size, max_size, max_results, top)
    threads = thread_count(threads)

    database = open_database(data, by, item)
    engine = Engine(database, _census(database, containing, excluding), threads, executor)
    if support is not None:
        query = replace(query, min_count=count_for_support(support, database.size))
    elif not has_threshold and top is None:
        query = readable(engine, query)
    if algorithm != "auto":
        from goeswith._mining.levelwise import mine_levelwise

        outcome, levels = mine_levelwise(engine, query, algorithm)
        return Itemsets(
            _by_count(outcome) if query.top else outcome, query, database, threads, levels
        )
    try:
        outcome = engine.run(query) if query.top is None else _by_count(search_top(engine, query))
    except (TooManyError, MemoryError) as error:
        problem = _limit_passed(error, query)
    else:
        return Itemsets(outcome, query, database, threads)
    # Out here, the failed search's memory is free again.
    raise LimitError(f"{problem} {_remedy(engine, query)}")


def _checked_query(
    kind: str, min_count: Any, min_size: Any, max_size: Any, max_results: Any, top: Any
) -> Query:
    min_size = whole_number("min_size", min_size)
    max_size = ANY_SIZE if max_size is None else whole_number("max_size", max_size, min_size)
    if min_count is not None:
        min_count = whole_number("min_count", min_count, hint=" For a fraction, use min_support.")
    return Query(
        kind,
        min(min_count or 1, 2**62),
        min(min_size, ANY_SIZE),
        min(max_size, ANY_SIZE),
        whole_number("max_results", max_results),
        None if top is None else min(whole_number("top", top), 2**62),
    )


def _census(database: Database, containing: Any, excluding: Any) -> Census:
    required = positions_in(database.labels, containing)
    excluded = positions_in(database.labels, excluding)
    for named, codes in ((containing, required), (excluding, excluded)):
        if None in codes:
            warn_of_absent(database.labels, named, "basket")
    if None in required:
        return Census(database.labels, np.zeros(len(database.labels), np.int64), [])
    return database.census(
        *([code for code in codes if code is not None] for codes in (required, excluded))
    )


def _by_count(outcome: Outcome) -> Outcome:
    return replace(outcome, found=outcome.found.by_count(len(outcome.vocabulary.labels)))


def _limit_passed(error: Exception, query: Query) -> str:
    if isinstance(error, MemoryError):
        return f"The itemsets at min_count={query.min_count} do not fit in memory."
    return f"The itemsets at min_count={query.min_count} pass max_results={query.max_results:,}."


def _remedy(engine: Engine, query: Query) -> str:
    if query.top is not None:
        return "Ask for a smaller top, or set max_size."
    count = workable_count(engine, query)
    narrower = 'kind="closed", max_size or top' if query.kind == "all" else "max_size or top"
    if count > engine.census.counts.max():
        return f"No threshold gives fewer, as even the most frequent tie. Try {narrower}."
    share = count / engine.database.size
    return f"Try min_count={count} ({100 * share:.3g}% of baskets), or else {narrower}."
