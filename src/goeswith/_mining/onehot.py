"""Tables and matrices of 0 and 1, turned into `Transactions`."""

import contextlib
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from goeswith._core.delimited import SAMPLE_ROWS
from goeswith._core.errors import InputError, warn
from goeswith._core.foreign import is_a
from goeswith._mining.columns import (
    MISSING,
    as_arrow,
    as_labels,
    column_names,
    columns_of,
    is_null,
    is_sparse,
)
from goeswith._mining.rows import from_pairs, without_missing
from goeswith._mining.signs import in_the_way_of_one_hot
from goeswith._mining.transactions import Transactions

_LONG_TABLE_HINT = "For a table with one row an item, name its columns with by= and item=."


def from_described_one_hot(table: Any) -> Transactions:
    """A table of 0 and 1 that may have further columns, such as each basket's id and date."""
    labels = as_labels(column_names(table))
    with contextlib.suppress(InputError):
        return from_one_hot(table, labels)
    holders, errors, samples = {}, {}, {}
    for name, column in zip(column_names(table), columns_of(table), strict=True):
        try:
            holders[name] = _rows_holding(column, name)
        except InputError as error:
            errors[name], samples[name] = error, _first_values(column)
    if (name := in_the_way_of_one_hot(samples, len(holders))) is not None:
        raise errors[name]
    if len(table):
        warn(f"These columns hold more than 0 and 1, and were left out: {list(errors)!r:.300}.")
    return _from_holders(list(holders.values()), len(table), as_labels(holders))


def _first_values(column: Any) -> list[Any]:
    is_arrow = isinstance(column, pa.Array | pa.ChunkedArray)
    values = column[:SAMPLE_ROWS].to_pylist() if is_arrow else column.head(SAMPLE_ROWS).to_list()
    return [None if is_null(value) else value for value in values]


def from_one_hot(table: Any, labels: pl.Series) -> Transactions:
    """A table of 0 and 1, whose columns stand for `labels` in order."""
    if is_a(table, "pandas.DataFrame"):
        kinds = table.dtypes.tolist()
        if all(isinstance(k, np.dtype) and k.kind in "biuf" and k == kinds[0] for k in kinds):
            return from_dense(table.to_numpy(), labels)
    holders = list(map(_rows_holding, columns_of(table), column_names(table)))
    return _from_holders(holders, len(table), labels)


def _from_holders(
    holders: list[NDArray[np.integer]], n_rows: int, labels: pl.Series
) -> Transactions:
    codes = np.repeat(np.arange(len(holders), dtype=np.int32), list(map(len, holders)))
    return from_pairs(np.concatenate([np.empty(0, int), *holders]), codes, n_rows, labels)


def _rows_holding(column: Any, name: Any) -> NDArray[np.integer]:
    if is_sparse(column):
        cells = column.array
        if is_null(cells.fill_value) or not cells.fill_value:
            return cells.sp_index.indices[_ticked(cells.sp_values, f"Column {name!r}")]
        column = column.sparse.to_dense()
    cells = as_arrow(column)
    if pa.types.is_dictionary(cells.type) and pa.types.is_primitive(cells.type.value_type):
        cells = cells.dictionary_decode()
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


def from_dense(matrix: NDArray[Any], labels: pl.Series) -> Transactions:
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
    return from_pairs(cells, line_of, n_rows, labels)


def from_sparse(matrix: Any, labels: pl.Series) -> Transactions:
    if matrix.ndim != 2:
        raise InputError("A sparse array must have two dimensions: baskets and items.")
    rows = matrix.tocsr()
    codes = np.where(_ticked(rows.data, "The matrix"), rows.indices, MISSING).astype(np.int32)
    return without_missing(rows.indptr.astype(np.int64), codes, labels)
