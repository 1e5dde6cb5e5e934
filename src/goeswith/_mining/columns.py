"""One Arrow column as integer codes and the labels that they stand for.

Nothing here runs a Polars query: its thread pool does not survive a fork.
"""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from goeswith._core.errors import InputError
from goeswith._core.foreign import is_a
from goeswith._mining.kernels.numbering import number_strings, view_strings
from goeswith._mining.sets import blank, running_total

Codes = NDArray[np.int32]

MISSING = -1

# An integer below this, or below the length of its column, serves as its own code.
_SMALL_INTEGER = 1 << 16


def is_sparse(column: Any) -> bool:
    return is_a(getattr(column, "dtype", None), "pandas.SparseDtype")


def is_null(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_labels(distinct: Iterable[Any]) -> pl.Series:
    values = [value.item() if isinstance(value, np.generic) else value for value in distinct]
    kinds = set(map(type, values))
    with contextlib.suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        dtype = pl.Float64 if kinds == {int, float} else None if values else pl.String
        labels = pl.Series(values, dtype=dtype)
        is_plain = not labels.dtype.is_nested() and labels.dtype not in (pl.Object, pl.Int128)
        # Rounding to a float or to microseconds could make two items one.
        if is_plain and (kinds in ({str}, {int}) or len(set(labels) - {None}) == len(values)):
            return labels
    names = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise InputError(f"Items must be all text, all numbers or all dates; got {names}. Use str().")


def column_names(table: Any) -> list[Any]:
    return list(
        table.column_names if isinstance(table, pa.Table | pa.RecordBatch) else table.columns
    )


def columns_of(table: Any) -> Iterable[Any]:
    if is_a(table, "pandas.DataFrame"):
        return (column for _, column in table.items())
    return table if isinstance(table, pl.DataFrame) else table.columns


def as_arrow(column: Any) -> pa.Array:
    """A Polars, pandas or Arrow column as one Arrow array, without a copy where possible."""
    if isinstance(column, pl.Series):
        if any(name in str(column.dtype) for name in ("Object", "Int128")):
            raise InputError(f"Column {column.name!r} is of type {column.dtype}. Cast it to text.")
        return column.to_arrow(compat_level=pl.CompatLevel.newest())
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        column = _from_pandas(column)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _from_pandas(column: Any) -> pa.Array | pa.ChunkedArray:
    try:
        values = pa.array(column)
    except (pa.ArrowException, TypeError, OverflowError) as error:
        # A spreadsheet gives codes such as 71053 and "85123A" as numbers and text in one column.
        if set(map(type, column.dropna())) <= {int, float, str}:
            return _as_text(column)
        raise InputError(f"Column {column.name!r} mixes types. Convert it to one.") from error
    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    # Periods, intervals and UUIDs, which Polars has no type for.
    return _as_text(column) if isinstance(kind, pa.BaseExtensionType) else values


def _as_text(column: Any) -> pa.Array | pa.ChunkedArray:
    def text(value: Any) -> str:
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    return pa.array(column.map(text, na_action="ignore"))


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def split_lists(lists: pa.Array) -> tuple[NDArray[np.int64], pa.Array]:
    """The offsets and the values of a list column. A null list is an empty one."""
    if lists.null_count or isinstance(lists.type, pa.FixedSizeListType):
        lengths = lists.value_lengths().fill_null(0).to_numpy()
        return running_total(lengths), lists.flatten()
    offsets = _numbers(lists.offsets).astype(np.int64)
    return offsets - offsets[0], lists.values[offsets[0] : offsets[-1]]


def number(values: pa.Array) -> tuple[Codes, pl.Series]:
    """A code for each value, `MISSING` for a null or NaN, and the label of each code."""
    values = values.storage if isinstance(values, pa.ExtensionArray) else values
    kind = values.type
    if pa.types.is_nested(kind):
        raise InputError(f"An item must be text, a number or a date; got {kind}.")
    if pa.types.is_null(kind):
        return np.full(len(values), MISSING, np.int32), pl.Series(dtype=pl.String)
    if pa.types.is_floating(kind):
        floats = values.to_numpy(zero_copy_only=False) + 0  # Makes -0.0 equal 0.0 bit for bit.
        values = pa.array(floats, from_pandas=True)
    elif pa.types.is_dictionary(kind):
        entries, labels = number(values.dictionary)
        indices = values.indices.cast(pa.int32())
        indices = indices.fill_null(MISSING) if indices.null_count else indices
        return np.append(entries, np.int32(MISSING))[_numbers(indices)], labels
    elif pa.types.is_string_view(kind):
        if not values.null_count:
            return _number_strings(values)
        values = values.cast(pa.large_string())
    elif pa.types.is_integer(kind) and len(values) and not values.null_count:
        integers = _numbers(values)
        # Seen as unsigned, a negative number is huge, so one pass tests both ends.
        highest = int(integers.view(f"u{integers.itemsize}").max())
        if highest <= min(max(_SMALL_INTEGER, len(values)), np.iinfo(integers.dtype).max):
            labels = pl.Series(np.arange(highest + 1, dtype=integers.dtype))
            return integers.astype(np.int32), labels
    encoded = values.dictionary_encode()
    codes = encoded.indices.fill_null(MISSING).to_numpy(zero_copy_only=False, writable=True)
    return codes, pl.Series(encoded.dictionary)


def _numbers(integers: pa.Array) -> NDArray[Any]:
    """Like `to_numpy`, which would spend a third of a second importing pandas."""
    sign = "i" if pa.types.is_signed_integer(integers.type) else "u"
    whole = np.frombuffer(integers.buffers()[1] or b"", np.uint8)
    width = integers.type.byte_width
    return whole[integers.offset * width :][: len(integers) * width].view(f"{sign}{width}")


def _number_strings(strings: pa.Array) -> tuple[Codes, pl.Series]:
    _, view_buffer, *buffers = strings.buffers()
    start, stop = 2 * strings.offset, 2 * (strings.offset + len(strings))
    views = np.frombuffer(view_buffer or b"", np.uint64)[start:stop].reshape(-1, 2)
    return _number_views(views, [np.frombuffer(buffer or b"", np.uint8) for buffer in buffers])


def number_texts(runs: list[str], count: int) -> tuple[Codes, pl.Series] | None:
    """Number `count` strings, given in runs joined by zero bytes. None if there are more."""
    joined = "\0".join([*runs, "\0" * 8]).encode()
    text, views = np.frombuffer(joined, np.uint8), blank(2 * count, np.uint64).reshape(-1, 2)
    if len(text) >= 2**31 or view_strings(text, views) != count:  # A view's offset has 31 bits.
        return None
    return _number_views(views, [text])


def _number_views(
    views: NDArray[np.uint64], buffers: list[NDArray[np.uint8]]
) -> tuple[Codes, pl.Series]:
    text = buffers[0] if len(buffers) == 1 else np.concatenate([np.zeros(0, np.uint8), *buffers])
    # Writable arrays would be compiled for a second time.
    views.flags.writeable = text.flags.writeable = False
    starts = running_total(np.array(list(map(len, buffers)), np.int64))
    codes = blank(len(views), np.int32)
    firsts = np.empty(1 << 12, np.int64)
    while (distinct := number_strings(views, text, starts, codes, firsts)) < 0:
        firsts = np.empty(8 * len(firsts), np.int64)
    chosen = [None, *map(pa.py_buffer, [views[firsts[:distinct]], *buffers])]
    labels = pa.Array.from_buffers(pa.string_view(), distinct, chosen)
    # Through Python, so that the labels do not keep the whole column's text alive.
    return codes, pl.Series(labels.to_pylist(), dtype=pl.String)
