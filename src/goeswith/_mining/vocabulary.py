"""Which items take part in a search, and the numbers that it knows them by."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._core.errors import warn
from goeswith._mining.kernels.root import count_items
from goeswith._mining.kernels.state import DROPPED
from goeswith._mining.sets import Sets
from goeswith._mining.transactions import Transactions


@dataclass(frozen=True)
class Vocabulary:
    """The frequent items, numbered in the order of their labels.

    That makes every result independent of the order and the shape in which baskets arrive.
    """

    labels: pl.Series
    counts: NDArray[np.int64]
    item_of_code: NDArray[np.int32]  # -1 for an item that is left out.
    required: NDArray[np.int32]  # Items that every result holds.

    def ranking(self) -> NDArray[np.intp]:
        """The items to search among, most frequent first."""
        order = np.argsort(-self.counts, kind="stable")
        return order[~np.isin(order, self.required)] if len(self.required) else order

    def rank_of_code(self) -> NDArray[np.uint32]:
        ranking = self.ranking()
        rank_of_item = np.full(len(self.labels) + 1, DROPPED, np.uint32)
        rank_of_item[ranking] = np.arange(len(ranking))
        return rank_of_item[self.item_of_code]


@dataclass(frozen=True)
class Census:
    """How often each code occurs in the baskets that hold all of `required`."""

    labels: pl.Series
    counts: NDArray[np.int64]
    required: list[int]

    def vocabulary(self, min_count: int) -> Vocabulary:
        is_frequent = self.counts >= min_count
        is_frequent[self.required] = True
        codes = np.flatnonzero(is_frequent)
        # Sorted in NumPy because the thread pool of Polars hangs in a forked child.
        codes = codes[np.argsort(self.labels[codes].to_numpy(), kind="stable")]
        item_of_code = np.full(len(self.labels), -1, np.int32)
        item_of_code[codes] = np.arange(len(codes))
        required = np.sort(item_of_code[self.required])
        return Vocabulary(self.labels[codes], self.counts[codes], item_of_code, required)


def rows_of(transactions: Transactions, holding: list[int]) -> Sets:
    """The baskets that hold every code of `holding`."""
    rows = Sets(transactions.offsets, np.asarray(transactions.codes, np.int32))
    return (rows.take(np.flatnonzero(rows.holding(holding))) if holding else rows).read_only()


def count_codes(rows: Sets, codes: int) -> NDArray[np.int64]:
    counts = np.zeros(codes, np.int64)
    count_items(rows.offsets, rows.items, counts, np.zeros(codes, np.int64))
    return counts


def as_items(named: Any) -> list[Any]:
    """One item or several, as a list without repeats."""
    if named is None:
        return []
    single = isinstance(named, str | bytes) or not isinstance(named, Iterable)
    return [named] if single else list(dict.fromkeys(named))


def positions_in(labels: pl.Series, named: Any) -> list[int | None]:
    """Where each named item is among `labels`. A number may be given as text, or the reverse."""
    items = as_items(named)
    if not items:
        return []
    values = labels.to_list()
    position = {label: index for index, label in enumerate(values)}
    if any(item not in position for item in items):
        position = {str(label): index for index, label in enumerate(values)} | position
    return list(dict.fromkeys(position.get(item, position.get(str(item))) for item in items))


def warn_of_absent(labels: pl.Series, named: Any, place: str) -> None:
    spellings = {str(label).casefold(): label for label in labels.to_list()}
    for item in as_items(named):
        if positions_in(labels, [item]) == [None]:
            near = difflib.get_close_matches(str(item).casefold(), spellings, 1, 0.75)
            hint = f" Did you mean {spellings[near[0]]!r}?" if near else ""
            warn(f"No {place} holds {item!r}.{hint}")
