"""The pairs of pages that people read together more often than chance explains."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._logs.chance import Chance, discoveries
from goeswith._logs.index import Index, pair, unpair
from goeswith._logs.kernels.fields import Longs
from goeswith._logs.kernels.pairs import SESSIONS, VISITORS, count_pairs
from goeswith._logs.pages import SEVERAL_VISITORS
from goeswith._logs.views import Views
from goeswith._mining.measures import MEASURES, Cells
from goeswith._mining.mine import mine
from goeswith._mining.transactions import Transactions

_LONGEST_SESSION = 50  # Pages. A longer session is counted, but is no evidence for a pair.
_LEAST_SUPPORT = 1e-4  # Of the sessions with several pages.
_LEAST_EXCESS = 1.5  # Times what chance gives.
_LEAST_LIFT = 1.2
_ANY_FALSE_DISCOVERY = 0.01
_RULES_PER_CONSEQUENT = 3

_SCHEMA = {
    "site": pl.UInt32,
    "left": pl.UInt32,
    "right": pl.UInt32,
    "count": pl.Int64,
    "visitors": pl.Int64,
    **dict.fromkeys(["confidence", "lift", "lower_confidence", "cosine", "gain"], pl.Float64),
    "is_certain": pl.Boolean,  # By Bonferroni's test.
}


def find_baskets(views: Views) -> pl.DataFrame:
    """`site, visitor, session, name`: each page once a session, a visitor's sessions together."""
    tables, visitors, sessions = [], 0, 0
    for table in views.per_bucket(_distinct_pages):
        tables.append(
            table.with_columns(pl.col("visitor") + visitors, pl.col("session") + sessions)
        )
        if len(table):
            visitors += table["visitor"][-1] + 1
            sessions += table["session"][-1] + 1
    return pl.concat(tables)


def _distinct_pages(views: pl.DataFrame) -> pl.DataFrame:
    keys = np.sort(pair(views["session"], views["name"]))
    sessions, names = unpair(keys[np.diff(keys, prepend=-1) != 0])
    row_of_session = np.empty(len(views), np.uint32)
    row_of_session[views["session"].to_numpy()] = np.arange(len(views))
    owners = views.select("site", "visitor")[row_of_session.take(sessions)]
    return owners.with_columns(session=sessions, name=names)


def find_pairs(views: Views, baskets: pl.DataFrame) -> pl.DataFrame:
    """The pairs, best first, each as a rule from its rarer page, `left`, to the other.

    Each site is its own population: against other sites' visits, any two of its pages go together.
    """
    sites = [baskets]
    if len(views.sites) != 1:  # Hosts may be thousands, most too small to hold any pair.
        further_pages = pl.len() - pl.col("session").n_unique()
        sites = baskets.filter(further_pages.over("site") >= SEVERAL_VISITORS).partition_by("site")
    found = [pl.DataFrame(schema=_SCHEMA), *(_site_pairs(views, site) for site in sites)]
    pairs = pl.concat(found).with_columns(source=views.page("left"), target=views.page("right"))
    ranked = pairs.sort("gain", "source", "target", descending=[True, False, False])
    # A hub follows from everything. Past its best few rules, the rest go to the back.
    is_repeat = pl.int_range(pl.len()).over("target") >= _RULES_PER_CONSEQUENT
    return ranked.sort(is_repeat, maintain_order=True)


def _site_pairs(views: Views, baskets: pl.DataFrame) -> pl.DataFrame:
    sizes = baskets["session"].rle().struct.field("len").to_numpy().astype(np.int64)
    is_ordinary = sizes <= _LONGEST_SESSION
    several = np.count_nonzero(is_ordinary & (sizes > 1))
    if several < SEVERAL_VISITORS:
        return pl.DataFrame(schema=_SCHEMA)
    min_count = max(SEVERAL_VISITORS, int(several * _LEAST_SUPPORT))
    pages = _count_pages(baskets, np.repeat(is_ordinary, sizes))
    chance = Chance(pages["ordinary"].to_numpy(), sizes[is_ordinary])
    # From rare to common, so that the lower code of a pair is its antecedent.
    pages = pages.filter(pl.col("ordinary") >= min_count).sort("sessions", views.page("name"))
    sessions, owners = _encode(baskets, sizes, pages["name"])

    left, right, joint = _frequent_pairs(sessions, is_ordinary & (sizes > 1), min_count)
    ordinary = pages["ordinary"].to_numpy()
    expected = chance.expected(ordinary[left], ordinary[right])
    promising = joint >= _LEAST_EXCESS * expected
    left, right, joint = left[promising], right[promising], joint[promising]
    count, visitors = _count(sessions, owners, left, right)

    # One person's habit is one piece of evidence, however often it is repeated.
    weight, total = visitors / np.maximum(count, 1), int(is_ordinary.sum())
    tried = np.round(ordinary[left] * weight).clip(1)
    usual = np.ceil(total * expected[promising] / ordinary[left])
    evidence = Cells(np.round(joint * weight), tried, usual, total)
    p, tests = MEASURES["fisher_p"](evidence), len(pages) * (len(pages) - 1) // 2

    seen = pages["sessions"].to_numpy()
    cells = Cells(count, seen[left], seen[right], len(sizes))
    lower = MEASURES["lower_confidence"](evidence)
    columns = {
        "site": pages["site"].gather(left),
        "left": pages["name"].gather(left),
        "right": pages["name"].gather(right),
        "count": count,
        "visitors": visitors,
        **{name: MEASURES[name](cells) for name in ("confidence", "lift")},
        "lower_confidence": lower,
        "cosine": MEASURES["cosine"](cells),
        "gain": lower - seen[right] / len(sizes),
        "is_certain": p * tests <= _ANY_FALSE_DISCOVERY,
    }
    is_strong = (pl.col("visitors") >= SEVERAL_VISITORS) & (pl.col("lift") >= _LEAST_LIFT)
    return pl.DataFrame(columns, _SCHEMA).filter(discoveries(p, tests)).filter(is_strong)


def _count_pages(baskets: pl.DataFrame, is_ordinary: NDArray[np.bool_]) -> pl.DataFrame:
    """`site, name, sessions, ordinary`: how many sessions, and how many ordinary ones, saw each."""
    names = baskets["name"].to_numpy()
    sessions = np.bincount(names)
    ordinary = sessions - np.bincount(names[~is_ordinary], minlength=len(sessions))
    seen = np.flatnonzero(sessions)
    columns = {"name": seen, "sessions": sessions[seen], "ordinary": ordinary[seen]}
    return pl.DataFrame(columns).with_columns(site=baskets["site"][0])


def _encode(baskets: pl.DataFrame, sizes: Longs, names: pl.Series) -> tuple[Transactions, Longs]:
    """The sessions, with only the given pages, and the visitor of each."""
    index = Index(4 * len(names))  # Mostly empty, since most pages are not in it.
    index.add(names)
    codes = index.find(baskets["name"])
    ends = np.cumsum(sizes) - 1
    kept = np.flatnonzero(codes >= 0)
    offsets = np.concatenate([[0], np.cumsum(codes >= 0, dtype=np.int64).take(ends)])
    labels = pl.int_range(len(names), dtype=pl.Int32, eager=True)
    owners = baskets["visitor"].to_numpy()[ends].astype(np.int64) + 1
    return Transactions(offsets, codes.take(kept), labels), owners


def _frequent_pairs(
    sessions: Transactions, is_used: NDArray[np.bool_], min_count: int
) -> tuple[Longs, Longs, Longs]:
    """The two pages of each pair, in rising order, and how many of the used sessions hold it."""
    sizes = np.diff(sessions.offsets)
    is_used = is_used & (sizes > 1)
    if not is_used.any():
        return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64)
    offsets = np.concatenate([[0], np.cumsum(sizes[is_used])])
    used = Transactions(offsets, sessions.codes[np.repeat(is_used, sizes)], sessions.labels)
    found = mine(used, min_count=min_count, min_size=2, max_size=2).to_polars()
    items = pl.col("items").list
    pairs = found.select(left=items.min(), right=items.max(), count="count").sort("left", "right")
    left, right, count = pairs.cast(pl.Int64).to_numpy().T
    return left, right, count


def _count(sessions: Transactions, owners: Longs, left: Longs, right: Longs) -> tuple[Longs, Longs]:
    pages = len(sessions.labels)
    first_pair = np.searchsorted(left, np.arange(pages + 1)).astype(np.int64)
    counts, last_seen = np.zeros((len(left), 3), np.int64), np.zeros(pages, np.int64)
    if len(left):
        partners = right.astype(np.int32)
        count_pairs(
            sessions.offsets, sessions.codes, owners, first_pair, partners, last_seen, counts
        )
    return counts[:, SESSIONS], counts[:, VISITORS]
