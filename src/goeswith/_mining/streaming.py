"""Baskets from a lazy table, read once and a part at a time."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goeswith._core.errors import InputError
from goeswith._core.progress import progress
from goeswith._core.spool import Spool
from goeswith._mining.inputs import key_columns, to_transactions
from goeswith._mining.transactions import Transactions

# Baskets in a part; and rows of a long table, which has about ten for each basket.
PART_BASKETS, PART_ROWS = 250_000, 2_500_000


def as_lazy_table(data: Any) -> pl.LazyFrame | None:
    """`data` as a lazy table, if it is one, or names Parquet files or a folder of them."""
    if isinstance(data, pl.LazyFrame):
        return data
    paths = data if isinstance(data, list | tuple) else [data]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        return None
    names = [os.fspath(path) for path in paths]
    if all(
        name.lower().endswith(".parquet") or (len(names) == 1 and name and Path(name).is_dir())
        for name in names
    ):
        return pl.scan_parquet(names)
    return None


def read_parts(
    table: pl.LazyFrame, by: Any, item: str | None
) -> tuple[Sequence[Transactions], pl.Series, int]:
    """The parts, on disk if there are several; the labels of all their codes; and their length."""
    try:
        # The same checks and messages as for a table in memory.
        labels = to_transactions(table.clear().collect(), by=by, item=item).labels
        frames = _frames(table, by, item)
        frame, second = next(frames, table.clear().collect()), next(frames, None)
        if second is None:
            only = to_transactions(frame, by=by, item=item)
            return [only], only.labels, len(only)
        parts, size = Spool[Transactions](), 0
        with progress("Reading", None, "baskets") as advance:
            for piece in itertools.chain([frame, second], frames):
                part = to_transactions(piece, by=by, item=item)
                labels, codes = _merge_labels(labels, part.labels)
                parts.append(Transactions(part.offsets, codes[part.codes], labels.clear()))
                size += len(part)
                advance(len(part))
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot read the table: {str(error).splitlines()[0]}") from error
    return parts, labels, size


def _frames(table: pl.LazyFrame, by: Any, item: str | None) -> Iterator[pl.DataFrame]:
    """Pieces of the table that each hold whole baskets."""
    if by is None:
        table = table if item is None else table.select(item)
        yield from table.collect_batches(chunk_size=PART_BASKETS, lazy=True)
        return
    keys = key_columns(by)
    table = table.select(*keys, item)
    count = math.ceil(table.select(pl.len()).collect().item() / PART_ROWS)
    if count <= 1:
        yield table.collect()
        return
    pieces, buckets = Spool[pl.DataFrame](), list[list[int]]([] for _ in range(count))
    for batch in table.collect_batches(chunk_size=PART_ROWS, lazy=True):
        for (bucket,), piece in batch.group_by((pl.struct(keys).hash() % count).alias("\0bucket")):
            buckets[int(bucket)].append(pieces.append(piece.select(batch.columns)))
    for indexes in filter(None, buckets):
        yield pl.concat([pieces[index] for index in indexes])


def _merge_labels(known: pl.Series, own: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """`known` followed by what is new in `own`, and where each of `own` is in that."""
    if len(own) == 0:
        return known, np.zeros(0, np.int32)
    merged = pl.concat([known, own]).unique(maintain_order=True) if len(known) else own
    numbered = merged.to_frame("label").with_row_index("code")
    codes = own.to_frame("label").join(numbered, on="label", how="left", maintain_order="left")
    return merged, codes["code"].to_numpy().astype(np.int32)
