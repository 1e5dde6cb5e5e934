"""Thresholds that nobody had to guess: for the top k, for a readable result, and under a limit."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from goeswith._core.errors import warn
from goeswith._mining.engine import Engine, Outcome
from goeswith._mining.query import ITEMS_PER_RESULT, Query, TooManyError

# With no threshold given, aim at this many sets of several items, and list no more single ones than
# a reader could page through.
READABLE_COMBINATIONS, READABLE_ITEMS = 500, 2000
# A threshold to try is one that gives about this many sets, which is quick to find.
_WORKABLE = 250_000


def search_top(engine: Engine, query: Query) -> Outcome:
    """The `query.top` most frequent sets.

    The search raises its own threshold, but every item above its first one has to be encoded. So it
    starts from a guess, and lower again only if that proves too high.
    """
    assert query.top is not None
    floor = query.min_count if query.kind == "maximal" else _guess(engine.census.counts, query)
    while True:
        outcome = engine.run(replace(query, min_count=max(floor, query.min_count)))
        if floor <= query.min_count or len(outcome.found) >= query.top:
            return outcome
        floor //= 3


def _guess(counts: NDArray[np.int64], query: Query) -> int:
    """The count that twice `top` sets would reach if items were independent.

    Items in real baskets attract each other, so the truth is usually a little higher.
    """
    wanted = 2 * (query.top or 1)
    counts = -np.sort(-counts[counts > 0])[:wanted]
    if len(counts) == 0:
        return 1
    # sets[s] is how many sets have a count of about most * exp(-s * step).
    most, bins = counts[0], 512
    step = max(math.log(most), 1.0) / (bins - 1)
    steps = (np.log(most / counts) / step).astype(np.int64)
    sets = np.zeros(bins)
    sets[0] = 1
    combined = 64  # Rarer items than these add little but themselves.
    for shift in steps[:combined]:
        sets[shift:] += sets[: bins - shift].copy()
    sets += np.bincount(steps[combined:], minlength=bins)
    return max(int(most * math.exp(-step * (sets.cumsum().searchsorted(wanted) + 1))), 1)


def readable(engine: Engine, query: Query) -> Query:
    """`query` with a threshold that gives a few hundred combinations, none seen only once."""
    counts = np.sort(engine.census.counts)
    least = max(int(counts[:-READABLE_ITEMS].max(initial=0)) + 1, 2)
    size = min(max(query.min_size, len(engine.census.required) + 1, 2), query.max_size)
    combinations = replace(query, min_count=least, min_size=size)
    count = _count_for_at_most(READABLE_COMBINATIONS, engine, combinations)
    if count <= counts.max(initial=1):
        return replace(query, min_count=count)
    # Even the highest count may be shared by countless sets, such as the parts of one long basket.
    query = replace(query, min_count=int(counts.max(initial=1)))
    most = READABLE_COMBINATIONS + READABLE_ITEMS
    if _count_for_at_most(most, engine, query) == query.min_count:
        return query
    warn(
        f"More than {most:,} itemsets tie at the highest count, {query.min_count:,}, and only that "
        'many are listed. kind="closed" or max_size would sum them up.'
    )
    return replace(query, top=most)


def workable_count(engine: Engine, query: Query) -> int:
    """A threshold that stays within the limits, or one above every count if there is none."""
    most = min(query.max_results, _WORKABLE)
    while True:
        try:
            return _count_for_at_most(most, engine, query)
        except TooManyError:  # Few enough sets, but too long.
            most //= ITEMS_PER_RESULT


def _count_for_at_most(sets: int, engine: Engine, query: Query) -> int:
    """The lowest threshold, from the query's up, that gives no more than so many sets."""
    kind = "closed" if query.kind == "maximal" else query.kind  # Which includes the maximal ones.
    probe = replace(query, kind=kind, top=sets + 1, max_results=max(query.max_results, sets + 1))
    outcome = search_top(engine, probe)
    return outcome.min_count + 1 if len(outcome.found) > sets else query.min_count
