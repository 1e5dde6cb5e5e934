"""Sharing the visitors out into buckets, each of which holds all that its visitors did."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from goeswith._logs.store import Stored, collect, scan

BUCKET_ROWS = 250_000

_SLOTS = 1 << 16


def by_slot(table: pl.DataFrame) -> pl.DataFrame:
    """Sort rows by a part of their visitor's hash, so that a bucket is a range of them."""
    slots = table["visitor"].to_numpy().astype(np.uint16)
    order = np.argsort(slots, kind="stable")
    columns = {column.name: column.to_numpy().take(order) for column in table}
    return pl.DataFrame(columns | {"slot": slots.take(order)})


@dataclass(frozen=True)
class Bucket:
    """The visitors in a range of slots. Files are shared by all buckets, frames are not."""

    slots: range
    hits: list[Stored]
    signs: list[Stored]
    folder: Path | None

    def read(self, tables: list[Stored]) -> pl.DataFrame:
        """This bucket's rows. Those of one visitor are in the order of the log."""
        within = pl.col("slot").is_between(self.slots[0], self.slots[-1])
        frames = [table for table in tables if not isinstance(table, Path)]
        if files := [table for table in tables if isinstance(table, Path)]:
            frames.append(collect(scan(files).filter(within)))
        return pl.concat(frames).drop("slot")


def make_buckets(
    hits: Sequence[Stored], signs: Sequence[Stored], rows: int, folder: Path | None
) -> list[Bucket]:
    count = min(1 + rows // BUCKET_ROWS, _SLOTS)
    edges = [index * _SLOTS // count for index in range(count + 1)]
    ranges = itertools.starmap(range, itertools.pairwise(edges))
    return [Bucket(slots, _share(hits, slots), _share(signs, slots), folder) for slots in ranges]


def _share(tables: Sequence[Stored], slots: range) -> list[Stored]:
    def rows(frame: pl.DataFrame) -> pl.DataFrame:
        start, stop = np.searchsorted(frame["slot"].to_numpy(), [slots.start, slots.stop]).tolist()
        return frame.slice(start, stop - start)

    return [table if isinstance(table, Path) else rows(table) for table in tables]
