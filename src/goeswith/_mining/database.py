"""The baskets as a miner sees them: parts with codes into one `labels`, in memory or on disk."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._core.errors import LimitError
from goeswith._mining.inputs import to_transactions
from goeswith._mining.sets import Sets
from goeswith._mining.streaming import as_lazy_table, read_parts
from goeswith._mining.transactions import Transactions
from goeswith._mining.vocabulary import Census, Vocabulary, count_codes, rows_of

if TYPE_CHECKING:
    from goeswith._mining.counting import SetCounter

# Kernels count in 32 bits, one of which is a sign while they sort.
MAX_BASKETS = 2_000_000_000


@dataclass(frozen=True)
class Database:
    parts: Sequence[Transactions]
    labels: pl.Series
    size: int

    def census(self, required: list[int], excluded: list[int]) -> Census:
        counts = np.zeros(len(self.labels), np.int64)
        for part in self.parts:
            counts += count_codes(rows_of(part, required), len(counts))
        counts[excluded] = 0
        return Census(self.labels, counts, required)


class DatabaseCounter:
    """Counts any sets of a vocabulary's items in all the baskets."""

    def __init__(self, database: Database, vocabulary: Vocabulary) -> None:
        self._parts, self._vocabulary = database.parts, vocabulary

    def __call__(self, sets: Sets) -> NDArray[np.int64]:
        counters = [self._only_counter] if len(self._parts) == 1 else map(self._new, self._parts)
        counts = np.zeros(len(sets), np.int64)
        for counter in counters:
            counts += counter.count(sets.offsets, sets.items)
        return counts

    @functools.cached_property
    def _only_counter(self) -> "SetCounter":
        return self._new(self._parts[0])

    def _new(self, part: Transactions) -> "SetCounter":
        from goeswith._mining.counting import SetCounter

        return SetCounter(part, self._vocabulary.item_of_code, len(self._vocabulary.labels))


def open_database(data: Any, by: Any, item: str | None) -> Database:
    if (table := as_lazy_table(data)) is not None:
        database = Database(*read_parts(table, by, item))
    else:
        transactions = to_transactions(data, by=by, item=item)
        database = Database([transactions], transactions.labels, len(transactions))
    if database.size > MAX_BASKETS:
        raise LimitError(f"There are more than {MAX_BASKETS:,} baskets. Mine a sample of them.")
    return database
