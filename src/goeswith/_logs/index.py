"""Numbering and summing by 64-bit keys, a batch at a time.

A join or a group-by would build its table anew for each batch, and takes several times as long.
"""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from goeswith._logs.kernels.fields import Ints, Longs
from goeswith._logs.kernels.lookup import look_up


class Index:
    """Numbers keys from 0, in the order in which they are first added."""

    def __init__(self) -> None:
        self._table, self._known, self._count = np.zeros(1, np.int32), np.empty(0, np.int64), 0

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> Longs:
        return self._known[: self._count]

    def add(self, keys: ArrayLike) -> Ints:
        keys = np.asarray(keys)
        if self._count + len(keys) > len(self._known):
            old, size = self.keys, 1 << (3 * (self._count + len(keys)) // 2).bit_length()
            self._table, self._count = np.zeros(size, np.int32), 0
            self._known = np.empty(2 * size // 3, np.int64)
            self._look_up(old, add=True)
        return self._look_up(keys, add=True)

    def find(self, keys: ArrayLike) -> Ints:
        """The keys' numbers, and -1 for those that were never added."""
        return self._look_up(np.asarray(keys), add=False)

    def _look_up(self, keys: np.ndarray, add: bool) -> Ints:
        codes = np.empty(len(keys), np.int32)
        # Always writable, as after a journey to a worker they may not be: Numba would compile anew.
        table, known = (np.require(array, requirements="W") for array in (self._table, self._known))
        self._count = look_up(keys.astype(np.int64), table, known, self._count, add, codes)
        return codes


def pair(high: ArrayLike, low: ArrayLike) -> Longs:
    """One key for two 32-bit numbers."""
    return (np.asarray(high).astype(np.int64) << 32) | np.asarray(low)


def first_rows(codes: Ints, known: int = 0) -> Longs:
    """Where each number from `known` on first appears in what `Index.add` returned."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes).clip(known - 1), prepend=known - 1))


def distinct_rows(keys: ArrayLike) -> Longs:
    return first_rows(Index().add(keys))


class Sums:
    """Totals of a table's other columns for each value of its first."""

    def __init__(self) -> None:
        self._index, self._totals = Index(), np.zeros((0, 0), np.int32)
        self._names: list[str] = []

    def add(self, table: pl.DataFrame) -> "Sums":
        self._names = table.columns
        codes = self._index.add(table.to_series())
        if self._totals.shape[1] < len(self._index) or not len(self._totals):
            old = self._totals
            self._totals = np.zeros((table.width - 1, 2 * len(self._index)), np.int32)
            self._totals[: len(old), : old.shape[1]] = old
        for totals, column in zip(self._totals, table.get_columns()[1:], strict=True):
            np.add.at(totals, codes, column.to_numpy().astype(np.int32))
        return self

    def table(self) -> pl.DataFrame:
        columns = [self._index.keys, *self._totals[:, : len(self._index)]]
        return pl.DataFrame(dict(zip(self._names, columns, strict=True)))


class Dictionary:
    """Rows of text, numbered by the hash in their first column."""

    def __init__(self) -> None:
        self.index = Index()
        self._rows: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        known = len(self.index)
        new = table.drop(table.columns[0])[first_rows(self.index.add(table.to_series()), known)]
        # A copy of the text, which lets go of the buffers that hold the rest of the block's.
        self._rows.append(new.select(pl.all() + ""))

    def take_texts(self) -> pl.DataFrame:
        """Row n has the texts of number n."""
        rows, self._rows = self._rows, []
        return pl.concat(rows, rechunk=True)
