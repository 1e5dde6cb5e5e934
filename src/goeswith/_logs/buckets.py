"""Sharing the visitors out into buckets, each of which holds all that its visitors did.

Every bucket takes a little from every part of the log, so that must cost little: a part's rows are
plain records, sorted by a slot of their visitor's hash, and a bucket's share is one range of bytes.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from goeswith._logs.store import new_file

BUCKET_ROWS = 250_000

_SLOTS = 1 << 12

Columns = Mapping[str, np.ndarray]


class _Extent(NamedTuple):
    """Some records of a file."""

    path: Path
    dtype: np.dtype
    offset: int
    size: int


class Shelf:
    """The rows of one part, in memory or else in a file in `folder`."""

    def __init__(self, batches: Sequence[Columns], folder: Path | None) -> None:
        columns = {name: [batch[name] for batch in batches] for name in batches[0]}
        self._dtype = np.dtype([(name, parts[0].dtype) for name, parts in columns.items()], True)
        slots = np.concatenate(columns["visitor"]).astype(np.uint16) % _SLOTS
        rows = np.zeros(len(slots), self._dtype)
        for name, parts in columns.items():
            np.concatenate(parts, out=rows[name])
        order = np.argsort(slots, kind="stable")
        self._starts = np.searchsorted(slots.take(order), np.arange(_SLOTS + 1, dtype=np.uint16))
        self._rows: np.ndarray | Path = _opaque(rows).take(order).view(self._dtype)
        if folder is not None:
            with new_file(folder) as path:
                path.write_bytes(self._rows.view(np.uint8).data)
            self._rows = path

    def __len__(self) -> int:
        return int(self._starts[-1])

    def share(self, slots: range) -> np.ndarray | _Extent:
        start, stop = int(self._starts[slots.start]), int(self._starts[slots.stop])
        if isinstance(self._rows, Path):
            return _Extent(self._rows, self._dtype, start * self._dtype.itemsize, stop - start)
        return self._rows[start:stop]


@dataclass(frozen=True)
class Bucket:
    """The visitors in a range of slots."""

    hits: list[np.ndarray | _Extent]
    signs: list[np.ndarray | _Extent]
    folder: Path | None


def count_buckets(hits: Sequence[Shelf], threads: int) -> int:
    """If there are several, then as many for each thread, so that none ends up idle."""
    count = 1 + sum(map(len, hits)) // BUCKET_ROWS
    return min(count + -count % threads if count > threads else count, _SLOTS)


def make_buckets(
    hits: Sequence[Shelf], signs: Sequence[Shelf], count: int, folder: Path | None
) -> Iterator[Bucket]:
    edges = (index * _SLOTS // count for index in range(count + 1))
    for slots in itertools.starmap(range, itertools.pairwise(edges)):
        of_hits, of_signs = ([shelf.share(slots) for shelf in kind] for kind in (hits, signs))
        yield Bucket(of_hits, of_signs, folder)


def read_shares(shares: Sequence[np.ndarray | _Extent]) -> pl.DataFrame:
    """A bucket's rows. Those of one visitor are in the order of the log."""
    rows, start = np.empty(sum(share.size for share in shares), shares[0].dtype), 0
    for share in shares:
        place = _opaque(rows[start : start + share.size])
        start += share.size
        if isinstance(share, np.ndarray):
            place[:] = _opaque(share)
        else:
            with share.path.open("rb") as file:
                file.seek(share.offset)
                file.readinto(place.view(np.uint8).data)
    return pl.DataFrame({name: rows[name].copy() for name in rows.dtype.names or ()})


def _opaque(rows: np.ndarray) -> np.ndarray:
    """NumPy would copy records a field at a time."""
    return rows.view(np.dtype((np.void, rows.itemsize)))
