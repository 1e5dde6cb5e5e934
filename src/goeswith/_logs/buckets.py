"""Sharing the visitors out into buckets, each of which holds all that its visitors did."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from goeswith._logs.store import Stored, scan

BUCKET_ROWS = 200_000


@dataclass(frozen=True)
class Bucket:
    """The visitors whose hash lies in a range. Files are shared by all buckets, frames are not."""

    low: int
    high: int
    hit_tables: list[Stored]
    sign_tables: list[Stored]
    folder: Path | None

    def hits(self) -> pl.LazyFrame:
        return self._scan(self.hit_tables)

    def signs(self) -> pl.LazyFrame:
        return self._scan(self.sign_tables)

    def _scan(self, tables: list[Stored]) -> pl.LazyFrame:
        frames = [scan(table) for table in tables if not isinstance(table, Path)]
        if files := [table for table in tables if isinstance(table, Path)]:
            frames.append(pl.scan_parquet(files, glob=False).filter(_within(self.low, self.high)))
        return pl.concat(frames)


def make_buckets(
    hits: Sequence[Stored], signs: Sequence[Stored], rows: int, folder: Path | None
) -> list[Bucket]:
    count = 1 + rows // BUCKET_ROWS
    edges = [(index << 64) // count for index in range(count + 1)]
    return [
        Bucket(low, end - 1, _share(hits, low, end - 1), _share(signs, low, end - 1), folder)
        for low, end in itertools.pairwise(edges)
    ]


def _share(tables: Sequence[Stored], low: int, high: int) -> list[Stored]:
    shared: list[Stored] = [table for table in tables if isinstance(table, Path)]
    if frames := [table for table in tables if not isinstance(table, Path)]:
        shared.append(pl.concat(frames).filter(_within(low, high)))
    return shared


def _within(low: int, high: int) -> pl.Expr:
    return pl.col("visitor").is_between(pl.lit(low, pl.UInt64), pl.lit(high, pl.UInt64))
