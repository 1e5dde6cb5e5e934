"""The result of mining."""

import copy
import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from goeswith._core.errors import whole_number
from goeswith._core.notebook import ROWS, summary
from goeswith._mining.database import Database, DatabaseCounter
from goeswith._mining.engine import Outcome
from goeswith._mining.listcolumn import ListColumn
from goeswith._mining.query import Query
from goeswith._mining.sets import Sets

if TYPE_CHECKING:
    import pandas as pd

    from goeswith._mining.supports import Supports

LEVELS = {
    "size": pl.Int64,
    "candidates": pl.Int64,
    "frequent": pl.Int64,
    "transactions": pl.Int64,
    "seconds": pl.Float64,
}
_NO_LEVELS = pl.DataFrame(schema=LEVELS)


class Itemsets:
    """Frequent itemsets with their counts. `mine` makes them.

    Attributes:
        n_transactions: The number of baskets, empty ones included.
        min_count: The threshold that was used, whether given or chosen.
        kind: "all", "closed" or "maximal".
        levels: One row for each level of a level-wise algorithm; no rows for the fast engine.
    """

    def __init__(
        self,
        outcome: Outcome,
        query: Query,
        database: Database,
        threads: int,
        levels: pl.DataFrame | None = None,
    ) -> None:
        self.n_transactions = database.size
        self.min_count = outcome.min_count
        self.kind = query.kind
        self.levels = _NO_LEVELS.clone() if levels is None else levels
        self._found, self._vocabulary = outcome.found, outcome.vocabulary
        self._database, self._threads, self._max_results = database, threads, query.max_results

    def __len__(self) -> int:
        return len(self._found)

    def __repr__(self) -> str:
        kind = "frequent" if self.kind == "all" else self.kind
        return (
            f"<Itemsets: {len(self):,} {kind} sets, each in at least {self.min_count:,} "
            f"of {self.n_transactions:,} baskets>"
        )

    def _repr_html_(self) -> str:
        return summary(self, "The most frequent", self.head(ROWS).to_polars())

    def head(self, n: int = 10) -> "Itemsets":
        """The `n` most frequent of these sets, in that order, without listing the others."""
        head, n_items = copy.copy(self), len(self._vocabulary.labels)
        head._found = self._found.head(whole_number("n", n), n_items, self._threads)
        vars(head).pop("_supports", None)
        return head

    def to_polars(self) -> pl.DataFrame:
        """One row a set: `items` (sorted), `size`, `count`, `support`."""
        column = ListColumn(self._vocabulary.labels)
        out = self._found.columns(column.values, self._threads, self.n_transactions)
        items = column.wrap(Sets(out.offsets, out.items))
        return pl.DataFrame(
            {"items": items, "size": out.sizes, "count": out.counts, "support": out.supports}
        )

    def to_pandas(self) -> "pd.DataFrame":
        """The table of `to_polars`, with a Python list in each cell of `items`."""
        return as_pandas(self.to_polars())

    def rules(
        self,
        *,
        min_confidence: float = 0.5,
        min_lift: float | None = None,
        max_consequent_size: int | None = 1,
        antecedent: Any = (),
        consequent: Any = (),
        measures: Iterable[str] | str = (),
        redundant: bool = True,
        max_p: float | None = None,
        sort_by: str | None = None,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """The rules whose two sides together are one of these itemsets.

        Args:
            min_confidence: The least share of the antecedent's baskets that hold the consequent.
            min_lift: The least ratio of that share to the consequent's share of all baskets.
            max_consequent_size: The most items in a consequent, or None for any number.
            antecedent: Items that every antecedent holds.
            consequent: Items that every consequent holds.
            measures: Names of further measures to add as columns.
            redundant: False drops a rule if part of its antecedent gives as much confidence.
            max_p: Keep only rules that pass Fisher's exact test, with at most this chance that
                any of them is a fluke.
            sort_by: A measure to sort by, best first.
            limit: Keep only the best so many, by lift unless `sort_by` says otherwise.

        Returns:
            `antecedent`, `consequent`, `count`, `support`, `confidence`, `lift`, then `measures`.
        """
        from goeswith._mining.ruletable import rule_table

        return rule_table(
            self._supports,
            self._vocabulary.labels,
            min_confidence=min_confidence,
            min_lift=min_lift,
            max_consequent_size=max_consequent_size,
            antecedent=antecedent,
            consequent=consequent,
            measures=measures,
            redundant=redundant,
            max_p=max_p,
            sort_by=sort_by,
            limit=limit,
            max_results=self._max_results,
            threads=self._threads,
        )

    @functools.cached_property
    def _supports(self) -> "Supports":
        from goeswith._mining.supports import Supports

        items = np.arange(len(self._vocabulary.labels), dtype=np.uint32)
        sets, counts = self._found.expand(items, self._threads)
        counter = DatabaseCounter(self._database, self._vocabulary)
        return Supports(sets, counts, self.n_transactions, len(items), counter)


def as_pandas(frame: pl.DataFrame) -> "pd.DataFrame":
    """A pandas frame with lists, which compare and print as expected, where Polars gives arrays."""
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_pandas() needs pandas: pip install pandas") from error
    return pd.DataFrame(
        {
            column.name: pd.Series(column.to_list(), dtype=object)
            if column.dtype == pl.List
            else column.to_pandas()
            for column in frame
        }
    )
