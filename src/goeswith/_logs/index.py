"""Numbering and summing by 64-bit keys, a batch at a time.

A join or a group-by would build its table anew for each batch, and takes several times as long.
"""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from goeswith._logs.kernels.fields import Ints, Longs
from goeswith._logs.kernels.lookup import look_up


class Index:
    """Numbers keys from 0, in the order in which they are first added."""

    _count: int

    def __init__(self, expected: int = 0) -> None:
        self._make_room(max(expected, 256))

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> Longs:
        return self._known[: self._count]

    def number(self, keys: ArrayLike) -> tuple[Ints, Ints]:
        """Add keys. Returns their numbers, and the place where each new one first appears."""
        words = _words(keys)
        codes, firsts = np.empty((2, len(words)), np.int32)
        done = new = 0
        while True:
            before, state = self._count, (self._table, self._known, self._count, len(self._known))
            step, self._count = look_up(words[done:], *state, codes[done:], firsts[new:])
            if done:
                firsts[new : new + self._count - before] += done
            done, new = done + step, new + self._count - before
            if done == len(words):
                return codes, firsts[:new]
            old = self.keys
            # At the rate so far, but the rest may be all new or all known.
            self._make_room(max(2 * len(old), min(new * len(words) // max(done, 1), 8 * len(old))))
            self.number(old)

    def add(self, keys: ArrayLike) -> Ints:
        return self.number(keys)[0]

    def find(self, keys: ArrayLike) -> Ints:
        """The keys' numbers, and -1 for those that were never added."""
        words = _words(keys)
        codes = np.empty(len(words), np.int32)
        look_up(words, _writable(self._table), _writable(self._known), self._count, 0, codes, codes)
        return codes

    def _make_room(self, keys: int) -> None:
        self._table = np.zeros(2 << (keys - 1).bit_length(), np.int32)
        self._known = np.empty(len(self._table) // 2, np.int64)
        self._count = 0


def _words(keys: ArrayLike) -> Longs:
    array = np.asarray(keys)
    return _writable(
        array.view(np.int64) if array.dtype == np.uint64 else array.astype(np.int64, copy=False)
    )


def _writable(array: np.ndarray) -> np.ndarray:
    """Numba would compile anew for an array from Polars, or from another process."""
    return array if array.flags.carray else array.copy()


def pair(high: ArrayLike, low: ArrayLike) -> Longs:
    """One key for two 32-bit numbers."""
    keys = np.left_shift(np.asarray(high), 32, dtype=np.int64)
    keys |= np.asarray(low)
    return keys


def unpair(keys: Longs) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)


def distinct_rows(keys: ArrayLike) -> Ints:
    words = _words(keys)
    return Index(len(words) // 2).number(words)[1]


class Sums:
    """Totals of a table's other columns for each value of its first."""

    def __init__(self) -> None:
        self._index, self._totals = Index(), np.zeros((0, 0), np.int32)
        self._names: list[str] = []

    def add(self, table: pl.DataFrame) -> "Sums":
        self._names = table.columns
        places = self._index.add(table.to_series()).astype(np.intp)
        if self._totals.shape[1] < len(self._index) or not len(self._totals):
            old = self._totals
            self._totals = np.zeros((table.width - 1, 2 * len(self._index)), np.int32)
            self._totals[: len(old), : old.shape[1]] = old
        for totals, column in zip(self._totals, table.get_columns()[1:], strict=True):
            np.add.at(totals, places, column.to_numpy().astype(np.int32, copy=False))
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
        new = table.drop(table.columns[0])[self.index.number(table.to_series())[1]]
        # A copy of the text, which lets go of the buffers that hold the rest of the block's.
        self._rows.append(new.select(pl.all() + ""))

    def take_texts(self) -> pl.DataFrame:
        """Row n has the texts of number n."""
        rows, self._rows = self._rows, []
        return pl.concat(rows, rechunk=True)
