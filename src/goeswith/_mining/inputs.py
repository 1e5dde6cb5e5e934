"""Every in-memory shape of baskets, turned into `Transactions`."""

import functools
import itertools
import operator
import os
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from goeswith._core.errors import InputError, warn
from goeswith._core.foreign import is_a
from goeswith._mining.columns import (
    MISSING,
    Codes,
    as_arrow,
    as_labels,
    column_names,
    is_list,
    is_null,
    is_sparse,
    number,
    number_texts,
    split_lists,
)
from goeswith._mining.objects import number_objects
from goeswith._mining.onehot import from_dense, from_described_one_hot, from_sparse
from goeswith._mining.rows import from_pairs, without_missing
from goeswith._mining.sets import running_total
from goeswith._mining.transactions import Transactions

_PLAIN_BASKETS = {list, tuple, set, frozenset}
# Python's objects lie all over memory, so every pass over a few baskets is made before the next.
_BASKETS_IN_CACHE = 128


def to_transactions(
    data: Any, *, by: str | Sequence[str] | None = None, item: str | None = None
) -> Transactions:
    """Read baskets from lists, a list column, a long table, or a table of 0 and 1."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame | pa.Table | pa.RecordBatch) or is_a(data, "pandas.DataFrame"):
        return _from_table(data, by, item)
    if by is not None or item is not None:
        raise InputError(f"by and item name columns of a table; got {type(data).__name__}.")
    if isinstance(ready := getattr(data, "transactions", data), Transactions):
        return ready
    if is_a(data, "scipy.sparse.sparray") or is_a(data, "scipy.sparse.spmatrix"):
        return from_sparse(data, pl.Series(np.arange(data.shape[-1])))
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf":
        return from_dense(np.asarray(np.ma.filled(data, 0)), pl.Series(np.arange(data.shape[1])))
    if _is_columnar(data):
        baskets = _from_lists(as_arrow(data))
    else:
        baskets = _from_iterables(data.values() if isinstance(data, Mapping) else data)
    if _are_one_hot_rows(baskets):
        raise InputError(
            "True and False, or only 0 and 1, are no items. "
            "Pass one-hot rows as a numeric array or a table."
        )
    return baskets


def _are_one_hot_rows(baskets: Transactions) -> bool:
    labels = baskets.labels
    if not labels.dtype.is_numeric() or len(labels) != 2 or set(labels) != {0, 1}:
        return labels.dtype == pl.Boolean
    lengths = np.diff(baskets.offsets)
    return len(lengths) > 1 and lengths.min() == lengths.max() > 2


def _is_columnar(data: Any) -> bool:
    if isinstance(data, pl.Series):
        return data.dtype != pl.Object
    if is_a(data, "pandas.Series"):
        return data.dtype != object
    return isinstance(data, pa.Array | pa.ChunkedArray)


def _from_iterables(data: Any) -> Transactions:
    if isinstance(data, str | bytes | os.PathLike):
        raise InputError("data must be baskets, not a file's name. Read it with read_baskets().")
    if not isinstance(data, Iterable):
        raise InputError(f"data must be baskets or a table; got {type(data).__name__}.")
    baskets = data if isinstance(data, list) else list(data)
    if (found := _from_plain(baskets)) is not None:
        return found
    if not set(map(type, baskets)) <= _PLAIN_BASKETS:
        return _from_iterables(list(map(_as_basket, baskets)))
    return _from_objects(baskets)


def _from_plain(baskets: list[Any]) -> Transactions | None:
    """Built-in collections of only strings, or only whole numbers from 0 up. None for all else.

    `join` and `fromlist` are the quickest ways out of Python objects: thrice as fast as a dict.
    """
    lengths, integers, texts = array("Q"), array("Q"), []
    try:
        for start in range(0, len(baskets), _BASKETS_IN_CACHE):
            chunk = baskets[start : start + _BASKETS_IN_CACHE]
            if not set(map(type, chunk)) <= _PLAIN_BASKETS:
                return None
            lengths.fromlist(list(map(len, chunk)))
            if not (filled := list(filter(None, chunk))):
                continue
            if type(next(iter(filled[0]))) is int:
                integers.fromlist(functools.reduce(operator.iadd, filled, []))
            else:
                texts.append("\0".join(map("\0".join, filled)))
        offsets = running_total(np.frombuffer(lengths, np.int64))
        if integers and texts:
            return None
        numbered = _number_integers(integers) if integers else number_texts(texts, offsets[-1])
    except (TypeError, OverflowError, UnicodeError):
        return None
    return numbered and Transactions(offsets, *numbered)


def _number_integers(integers: "array[int]") -> tuple[Codes, pl.Series] | None:
    if np.frombuffer(integers, np.int64).min() < 0:  # Past 63 bits.
        return None
    return number(pa.Array.from_buffers(pa.int64(), len(integers), [None, pa.py_buffer(integers)]))


def _from_objects(baskets: list[Any]) -> Transactions:
    try:
        rows, items = number_objects(baskets)
    except TypeError as error:
        raise InputError(f"An item must be text, a number or a date; got an {error}.") from error
    present, codes = np.array([not is_null(item) for item in items], bool), rows.items
    if not present.all():
        codes = np.where(present, present.cumsum() - 1, MISSING).astype(np.int32)[codes]
    return without_missing(rows.offsets, codes, as_labels(itertools.compress(items, present)))


def _as_basket(basket: Any) -> Sequence[Any]:
    if isinstance(basket, np.ndarray) and basket.ndim == 1:
        return (basket.astype("M8[us]") if basket.dtype == "M8[ns]" else basket).tolist()
    if isinstance(basket, Iterable) and not isinstance(basket, str | bytes | Mapping):
        return list(basket)
    if is_null(basket):
        return ()
    raise InputError(
        f"Each basket must be a list of items, such as ['milk', 'bread']; got {basket!r:.60}."
    )


def _from_lists(lists: pa.Array) -> Transactions:
    if pa.types.is_null(lists.type):
        return _from_iterables([()] * len(lists))
    if not is_list(lists.type):
        raise InputError(f"A column of baskets must hold lists; got {lists.type}. Split it first.")
    offsets, values = split_lists(lists)
    return without_missing(offsets, *number(values))


def key_columns(by: Any) -> list[Any]:
    return [] if by is None else list(by) if isinstance(by, list | tuple) else [by]


def _from_table(table: Any, by: str | Sequence[str] | None, item: str | None) -> Transactions:
    keys = key_columns(by)
    if is_a(table, "pandas.DataFrame"):
        table = _with_plain_columns(table, [*keys, item])
    names = column_names(table)
    for name in keys if item is None else [*keys, item]:
        if names.count(name) != 1:
            problem = "more than one" if name in names else "no"
            raise InputError(f"The table has {problem} column {name!r}. It has {names!r:.300}.")
    if keys:
        if item is None or item in keys:
            raise InputError("With by, item must name another column: the one with the items.")
        return _from_long([as_arrow(table[key]) for key in keys], as_arrow(table[item]))
    if item is not None or len(names) == 1:
        column = table[names[0] if item is None else item]
        if _holds_lists(column):
            return to_transactions(column)
        if item is not None:
            raise InputError(f"Column {item!r} holds no lists. Name the basket's column with by.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The table has more than one column {repeated[0]!r}. Merge them.")
    return from_described_one_hot(table)


def _with_plain_columns(frame: Any, wanted: list[Any]) -> Any:
    """Undo what `groupby` and `unstack` leave: keys in the index, and a heading over all items."""
    while frame.columns.nlevels > 1 and frame.columns.get_level_values(0).nunique() == 1:
        frame = frame.droplevel(0, axis="columns")
    keys = [key for key in frame.index.names if key and key in wanted and key not in frame]
    return frame.reset_index(keys) if keys else frame


def _holds_lists(column: Any) -> bool:
    if is_sparse(column):
        return False
    if _is_columnar(column):
        return is_list(as_arrow(column).type)
    return any(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in column)


def _from_long(keys: list[pa.Array], items: pa.Array) -> Transactions:
    codes, labels = number(items)
    baskets = number(keys[0])[0].astype(np.int64)
    for key in keys[1:]:
        part, values = number(key)
        known = (baskets != MISSING) & (part != MISSING)
        baskets[known] = np.unique((baskets * len(values) + part)[known], return_inverse=True)[1]
        baskets[~known] = MISSING
    if baskets.min(initial=0) == MISSING:
        known = baskets != MISSING
        if stray := np.count_nonzero(~known & (codes != MISSING)):
            warn(
                f"{stray:,} of {len(known):,} rows name no basket and were left out. "
                "If a basket's name stands only in its first row, fill it down."
            )
        baskets, codes = baskets[known], codes[known]
    used = np.bincount(baskets) > 0
    if not used.all():
        baskets = (used.cumsum() - 1)[baskets]
    return from_pairs(baskets, codes, int(used.sum()), labels)
