"""One run of the fast engine, from counted items to the log of results."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from goeswith._core.progress import progress
from goeswith._mining.database import Database
from goeswith._mining.depthfirst import search_branches
from goeswith._mining.found import Collector, Found, Page
from goeswith._mining.query import Query
from goeswith._mining.root import Ranking, Rows, make_root
from goeswith._mining.sets import Sets
from goeswith._mining.shards import search_in_shards
from goeswith._mining.vocabulary import Census, Vocabulary, rows_of


@dataclass(frozen=True)
class Outcome:
    found: Found
    vocabulary: Vocabulary
    min_count: int  # As the search left it.


@dataclass(frozen=True)
class Engine:
    """Answers queries on one set of baskets."""

    database: Database
    census: Census
    threads: int
    executor: Any

    def run(self, query: Query) -> Outcome:
        vocabulary, collector = self.census.vocabulary(query.min_count), Collector(query)
        if (vocabulary.counts >= query.min_count).all():  # Required items are there regardless.
            _add_required_alone(vocabulary, collector)
            self._search(vocabulary, collector)
        return Outcome(collector.finish(), vocabulary, collector.min_count)

    def _search(self, vocabulary: Vocabulary, collector: Collector) -> None:
        branches = range(len(vocabulary.labels) - len(vocabulary.required))
        if not branches:
            return
        database, required = self.database, self.census.required
        with progress("Mining", len(branches), "items") as advance:
            if len(database.parts) == 1 and self.executor is None:
                rows = Rows.unweighted(rows_of(database.parts[0], required))
                ranked = (vocabulary.rank_of_code(), Ranking.of(vocabulary), branches)
                sort = collector.query.kind == "all"
                root = make_root(rows, *ranked, sort=sort, threads=self.threads)
                search_branches(root, branches, collector, self.threads, advance)
            else:
                means = (self.threads, self.executor, advance)
                search_in_shards(database, required, vocabulary, collector, *means)


def _add_required_alone(vocabulary: Vocabulary, collector: Collector) -> None:
    """The search always adds to the required items, but they may be a result as they are."""
    query, required = collector.query, vocabulary.required
    if not query.min_size <= len(required) <= query.max_size:
        return
    count, others = vocabulary.counts[required[:1]], np.delete(vocabulary.counts, required)
    spoiled = {"all": False, "closed": count[0] in others, "maximal": len(others) > 0}
    if not spoiled[query.kind]:
        collector.add(Page.listing(Sets.of_matrix(required[None]), count))
