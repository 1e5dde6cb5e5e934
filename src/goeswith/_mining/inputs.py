"""Every in-memory shape of baskets, turned into `Transactions`."""

import itertools
import math
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from goeswith._core.errors import InputError, warn
from goeswith._mining.columns import (
    MISSING,
    Codes,
    as_arrow,
    is_list,
    number,
    number_joined,
    split_lists,
)
from goeswith._mining.kernels.numbering import group_codes
from goeswith._mining.objects import number_objects
from goeswith._mining.sets import running_total
from goeswith._mining.transactions import Transactions

_LONG_TABLE_HINT = "For a table with one row an item, name its columns with by= and item=."


def to_transactions(
    data: Any, *, by: str | Sequence[str] | None = None, item: str | None = None
) -> Transactions:
    """Read baskets from lists, a list column, a long table, or a table of 0 and 1."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame | pa.Table | pa.RecordBatch) or _is(data, "pandas.DataFrame"):
        return _from_table(data, by, item)
    if by is not None or item is not None:
        raise InputError(f"by and item name columns of a table; got {type(data).__name__}.")
    if isinstance(ready := getattr(data, "transactions", data), Transactions):
        return ready
    if _is(data, "scipy.sparse.sparray") or _is(data, "scipy.sparse.spmatrix"):
        return _from_sparse(data, pl.Series(np.arange(data.shape[-1])))
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf":
        return _from_dense(np.asarray(np.ma.filled(data, 0)), pl.Series(np.arange(data.shape[1])))
    if _is_columnar(data):
        baskets = _from_lists(as_arrow(data))
    else:
        baskets = _from_iterables(data.values() if isinstance(data, Mapping) else data)
    if baskets.labels.dtype == pl.Boolean:
        raise InputError("True and False are no items. Pass one-hot rows as an array or a table.")
    return baskets


def _is(data: Any, class_path: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    module, _, name = class_path.rpartition(".")
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _is_sparse(column: Any) -> bool:
    return _is(getattr(column, "dtype", None), "pandas.SparseDtype")


def _is_columnar(data: Any) -> bool:
    if isinstance(data, pl.Series):
        return data.dtype != pl.Object
    if _is(data, "pandas.Series"):
        return data.dtype != object
    return isinstance(data, pa.Array | pa.ChunkedArray)


def _from_iterables(data: Any) -> Transactions:
    if isinstance(data, str | bytes | os.PathLike):
        raise InputError("data must be baskets, not a file's name. Read it with read_baskets().")
    if not isinstance(data, Iterable):
        raise InputError(f"data must be baskets or a table; got {type(data).__name__}.")
    baskets = data if isinstance(data, list) else list(data)
    if not set(map(type, baskets)) <= {list, tuple, set, frozenset}:
        baskets = list(map(_as_basket, baskets))
    return _from_strings(baskets) or _from_objects(baskets)


def _from_strings(baskets: list[Any]) -> Transactions | None:
    """Joining strings is the quickest way out of Python objects: thrice as fast as a dict."""
    try:
        text = "\0".join(map("\0".join, filter(None, baskets))).encode()
    except (TypeError, UnicodeError):
        return None
    offsets = running_total(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    numbered = number_joined(text, offsets[-1])
    return numbered and Transactions(offsets, *numbered)


def _from_objects(baskets: list[Any]) -> Transactions:
    try:
        rows, items = number_objects(baskets)
    except TypeError as error:
        raise InputError(f"An item must be text, a number or a date; got an {error}.") from error
    present, codes = np.array([not _is_null(item) for item in items], bool), rows.items
    if not present.all():
        codes = np.where(present, present.cumsum() - 1, MISSING).astype(np.int32)[codes]
    return _without_missing(rows.offsets, codes, _labels(itertools.compress(items, present)))


def _as_basket(basket: Any) -> Sequence[Any]:
    if isinstance(basket, np.ndarray) and basket.ndim == 1:
        return (basket.astype("M8[us]") if basket.dtype == "M8[ns]" else basket).tolist()
    if isinstance(basket, Iterable) and not isinstance(basket, str | bytes | Mapping):
        return list(basket)
    if _is_null(basket):
        return ()
    raise InputError(
        f"Each basket must be a list of items, such as ['milk', 'bread']; got {basket!r:.60}."
    )


def _is_null(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _labels(distinct: Iterable[Any]) -> pl.Series:
    values = [value.item() if isinstance(value, np.generic) else value for value in distinct]
    kinds = set(map(type, values))
    try:
        if kinds == {int, float}:
            return pl.Series(values, dtype=pl.Float64)
        labels = pl.Series(values, dtype=None if values else pl.String)
        if not (
            labels.dtype.is_nested()
            or labels.dtype in (pl.Object, pl.Int128)
            or labels.null_count()
        ):
            return labels
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    names = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise InputError(f"Items must be all text, all numbers or all dates; got {names}. Use str().")


def _from_lists(lists: pa.Array) -> Transactions:
    if pa.types.is_null(lists.type):
        return _from_iterables([()] * len(lists))
    if not is_list(lists.type):
        raise InputError(f"A column of baskets must hold lists; got {lists.type}. Split it first.")
    offsets, values = split_lists(lists)
    return _without_missing(offsets, *number(values))


def _without_missing(offsets: NDArray[np.int64], codes: Codes, labels: pl.Series) -> Transactions:
    if codes.min(initial=0) == MISSING:
        present = codes != MISSING
        offsets, codes = running_total(present)[offsets], codes[present]
    return Transactions(offsets, codes, labels)


def _from_table(table: Any, by: str | Sequence[str] | None, item: str | None) -> Transactions:
    names = _names(table)
    keys = [] if by is None else list(by) if isinstance(by, list | tuple) else [by]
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
    return from_one_hot(table, _labels(names))


def _holds_lists(column: Any) -> bool:
    if _is_sparse(column):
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
            warn(f"{stray:,} of {len(known):,} rows name no basket and were left out.")
        baskets, codes = baskets[known], codes[known]
    used = np.bincount(baskets) > 0
    if not used.all():
        baskets = (used.cumsum() - 1)[baskets]
    return _from_pairs(baskets, codes, int(used.sum()), labels)


def _from_pairs(
    rows: NDArray[np.integer], codes: NDArray[np.integer], n_rows: int, labels: pl.Series
) -> Transactions:
    offsets, grouped = np.zeros(n_rows + 2, np.int64), np.empty(len(codes), np.int32)
    group_codes(
        np.require(rows, np.int64, ["C", "W"]),
        np.require(codes, np.int32, ["C", "W"]),
        offsets,
        grouped,
    )
    return _without_missing(offsets[:-1], grouped, labels)


def from_one_hot(table: Any, labels: pl.Series) -> Transactions:
    """A table of 0 and 1, whose columns stand for `labels` in order."""
    if _is(table, "pandas.DataFrame"):
        kinds = table.dtypes.tolist()
        if all(isinstance(k, np.dtype) and k.kind in "biuf" and k == kinds[0] for k in kinds):
            return _from_dense(table.to_numpy(), labels)
    holders = list(map(_rows_holding, _columns(table), _names(table)))
    codes = np.repeat(np.arange(len(holders), dtype=np.int32), list(map(len, holders)))
    return _from_pairs(np.concatenate([np.empty(0, int), *holders]), codes, len(table), labels)


def _names(table: Any) -> list[Any]:
    return list(
        table.column_names if isinstance(table, pa.Table | pa.RecordBatch) else table.columns
    )


def _columns(table: Any) -> Iterable[Any]:
    if _is(table, "pandas.DataFrame"):
        return (column for _, column in table.items())
    return table if isinstance(table, pl.DataFrame) else table.columns


def _rows_holding(column: Any, name: Any) -> NDArray[np.integer]:
    if _is_sparse(column):
        cells = column.array
        if _is_null(cells.fill_value) or not cells.fill_value:
            return cells.sp_index.indices[_ticked(cells.sp_values, f"Column {name!r}")]
        column = column.sparse.to_dense()
    cells = as_arrow(column)
    if pa.types.is_null(cells.type):
        return np.empty(0, int)
    if pa.types.is_boolean(cells.type):
        cells = cells.fill_null(False)
    elif not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        raise InputError(
            f"Column {name!r} holds values other than 0 and 1. {_LONG_TABLE_HINT} "
            "If every cell is an item, pass its rows as lists."
        )
    return np.flatnonzero(_ticked(cells.to_numpy(zero_copy_only=False), f"Column {name!r}"))


def _ticked(cells: NDArray[Any], where: str) -> NDArray[np.bool_]:
    """Where the cells are 1. Any other number is a code or a quantity, and we cannot tell which."""
    if cells.dtype == bool:
        return cells
    ticked = cells == 1
    if np.count_nonzero(cells) != np.count_nonzero(ticked):
        other = cells[(cells != 0) & ~ticked & (cells == cells)]  # NaN is an empty cell.
        if len(other):
            raise InputError(
                f"{where} holds {other[0]}, not only 0 and 1. For quantities, pass data > 0; "
                f"for rows of item codes, pass lists. {_LONG_TABLE_HINT}"
            )
    return ticked


def _from_dense(matrix: NDArray[Any], labels: pl.Series) -> Transactions:
    ticked = _ticked(matrix, "The table")
    n_rows, n_items = ticked.shape
    # Scanned in the order that it lies in memory.
    if ticked.flags.f_contiguous:
        lines, length = ticked.T, n_rows
    else:
        lines, length = ticked, n_items
    cells = np.flatnonzero(lines)
    starts = np.arange(len(lines) + 1) * length
    offsets = np.searchsorted(cells, starts)
    line_of = np.repeat(np.arange(len(lines)), np.diff(offsets))
    cells -= line_of * length
    if lines is ticked:
        return Transactions(offsets.astype(np.int64), cells.astype(np.int32), labels)
    return _from_pairs(cells, line_of, n_rows, labels)


def _from_sparse(matrix: Any, labels: pl.Series) -> Transactions:
    if matrix.ndim != 2:
        raise InputError("A sparse array must have two dimensions: baskets and items.")
    rows = matrix.tocsr()
    codes = np.where(_ticked(rows.data, "The matrix"), rows.indices, MISSING).astype(np.int32)
    return _without_missing(rows.indptr.astype(np.int64), codes, labels)
