"""Sets of pages that are read together, built up from the pairs."""

import itertools
from collections import Counter, defaultdict

import polars as pl

_LEAST_LINKED = 0.5  # Of all the pairs between two sets, for the sets to be joined.

Page = tuple[int, int]  # site, name


def find_groups(pairs: pl.DataFrame, baskets: pl.DataFrame, page: pl.Expr) -> pl.DataFrame:
    """`group, pages, size, count, visitors`. A session counts if it has two of the pages."""
    members = [(*member, group) for group, joined in enumerate(_join(pairs)) for member in joined]
    schema = dict.fromkeys(["site", "name", "group"], pl.UInt32)
    visits = baskets.join(pl.DataFrame(members, schema, orient="row"), on=["site", "name"])
    visits = visits.filter(pl.len().over("group", "session") > 1)
    pages = (
        visits.group_by("group", "site", "name")
        .len()
        .with_columns(page=page)
        .sort("len", "page", descending=[True, False])
        .group_by("group")
        .agg(pages="page", size=pl.len())
    )
    counts = visits.group_by("group").agg(
        count=pl.col("session").n_unique(), visitors=pl.col("visitor").n_unique()
    )
    return (
        pages.join(counts, on="group")
        .sort("visitors", "count", pl.col("pages").list.first(), descending=[True, True, False])
        .with_columns(group=pl.int_range(pl.len()))
        .cast({pl.UInt32: pl.Int64})
    )


def _join(pairs: pl.DataFrame) -> list[list[Page]]:
    """Go from the tightest pair to the loosest, joining sets that are mostly linked.

    A hub is loosely tied to all its partners, so it comes last and cannot chain sets together.
    """
    ordered = pairs.sort("cosine", "source", "target", descending=[True, False, False])
    edges = [((s, a), (s, b)) for s, a, b in ordered.select("site", "left", "right").iter_rows()]
    links: dict[Page, Counter[Page]] = defaultdict(Counter)  # Between the leaders of two sets.
    for one, other in edges:
        links[one][other] = links[other][one] = 1
    leader = {page: page for page in links}
    sets = {page: [page] for page in links}
    for edge in edges:
        small, large = sorted((leader[page] for page in edge), key=lambda page: len(sets[page]))
        possible = len(sets[small]) * len(sets[large])
        if small == large or links[small][large] <= _LEAST_LINKED * possible:
            continue
        leader.update(dict.fromkeys(sets[small], large))
        sets[large] += sets.pop(small)
        for neighbour, count in links.pop(small).items():
            del links[neighbour][small]
            if neighbour != large:
                links[large][neighbour] = links[neighbour][large] = links[large][neighbour] + count
    # A few of the pairs may be chance, and one of those must not be a group by itself.
    certain = itertools.compress(edges, ordered["is_certain"])
    leaders = {leader[one] for one, other in certain if leader[one] == leader[other]}
    return [sets[page] for page in leaders]
