"""Baskets from files: one a line, a long table, a one-hot table, or a column of lists."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from goeswith._core.delimited import SPACES
from goeswith._core.errors import InputError
from goeswith._core.files import Paths, find_files
from goeswith._core.tables import load, parquet_size, parse_table
from goeswith._mining.layouts import (
    column_named,
    from_cells,
    from_labelled_rows,
    from_one_hot,
    from_text,
)
from goeswith._mining.spelling import tidy_items, tidy_keys

LARGE_PARQUET_BYTES = 32 << 20

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES}


def read_baskets(paths: Paths, *, separator: str | None = None) -> pl.Series:
    """Read files that hold one basket a line, as a list column for `mine`.

    The separator is found by itself among comma, semicolon, tab, `|` and spaces. Items stay text.
    A one-hot table is read as its baskets. A file that looks like any other table is refused,
    unless `separator` is given.
    """
    return read_wide(paths, separator=separator)


def read_for_mine(
    paths: Paths, *, by: Sequence[str], item: str | None, separator: str | None
) -> tuple[Any, dict[str, Any]]:
    """Files of any layout as data for `mine`, with the keywords that name its columns."""
    if scanned := _scan_large(paths, by, item):
        return scanned
    if by and item:
        table = read_long(paths, by=by, item=item, separator=separator)
        return table, {"by": list(by), "item": item}
    return read_wide(paths, separator=separator, by=next(iter(by), None), item=item), {}


def read_wide(
    paths: Paths, *, separator: str | None = None, by: str | None = None, item: str | None = None
) -> pl.Series:
    """Read one basket a row. `by` names a column that is no item, `item` the only one that is."""
    separator = _checked(separator)
    names = find_files(paths)
    parts = [_read_file(name, separator, by, item) for name in names]
    if len({part.dtype for part in parts}) > 1:
        parts = [part.cast(pl.List(pl.String)) for part in parts]
    baskets = pl.concat(parts).alias("items")
    return baskets if all(map(parquet_size, names)) else tidy_items(baskets)


def read_long(
    paths: Paths, *, by: Sequence[str], item: str, separator: str | None = None
) -> pl.DataFrame:
    """Read one item a row, into a frame with just these columns under these names."""
    wanted, names, parts = list(dict.fromkeys([*by, item])), find_files(paths), []
    for name in names:
        table = _as_table(load(name), name, wanted, _checked(separator))
        found = {w: column_named(table, w, name) for w in wanted}
        if found[item] in [found[key] for key in by]:
            raise InputError(f"--by and --item both name column {found[item]!r}. Name two columns.")
        parts.append(pl.DataFrame({w: table[found[w]] for w in wanted}))
    if any(part.schema != parts[0].schema for part in parts):
        parts = [part.cast(pl.String) for part in parts]
    table = pl.concat(parts)
    if not table[item].count():
        raise InputError(f"Column {item!r} is empty. Name the column of items with --item.")
    if all(map(parquet_size, names)):
        return table
    return pl.DataFrame([(tidy_items if c.name == item else tidy_keys)(c) for c in table])


def _scan_large(
    paths: Paths, by: Sequence[str], item: str | None
) -> tuple[pl.LazyFrame, dict[str, Any]] | None:
    """Large Parquet files stay on disk, if they are in a layout that `mine` takes as it is."""
    names = list(find_files(paths))
    if sum(map(parquet_size, names)) < LARGE_PARQUET_BYTES or not all(map(parquet_size, names)):
        return None
    table = pl.scan_parquet(names, glob=False)
    try:
        empty = pl.DataFrame(schema=table.collect_schema())
    except pl.exceptions.PolarsError:
        return None  # Reading it whole names the damaged file.
    lists = empty.select(pl.selectors.list() | pl.selectors.array()).columns
    item = column_named(empty, item, names[0]) if item else lists[0] if len(lists) == 1 else None
    if by and item:
        return table, {"by": [column_named(empty, key, names[0]) for key in by], "item": item}
    if not by and item in lists:
        return table, {"item": item}
    is_one_hot = not by and not item and set(empty.dtypes) == {pl.Boolean}
    return (table, {}) if is_one_hot else None


def _checked(separator: str | None) -> str | None:
    if separator is not None and (
        not isinstance(separator, str) or separator in ("", '"', "\n", "\r")
    ):
        raise InputError(f"separator must be text such as ',' or 'tab'; got {separator!r}.")
    return separator and _SEPARATOR_NAMES.get(separator, separator)


def _read_file(name: str, separator: str | None, by: str | None, item: str | None) -> pl.Series:
    content = load(name)
    if item is not None:
        table = _as_table(content, name, [item], None)
        return from_cells(table[column_named(table, item, name)], name, separator)
    if by is not None:
        return from_labelled_rows(_as_table(content, name, [by], separator), by, name)
    if isinstance(content, str):
        return from_text(content, name, separator)
    lists = [column for column in content if isinstance(column.dtype, pl.List | pl.Array)]
    if len(lists) == 1 or content.width == 1:
        return from_cells(lists[0] if lists else content.to_series(), name, separator)
    return from_one_hot(content, name)


def _as_table(
    content: pl.DataFrame | str, name: str, wanted: Sequence[str], separator: str | None
) -> pl.DataFrame:
    if isinstance(content, pl.DataFrame):
        return content
    by_position = all(column.isdigit() for column in wanted)
    return parse_table(content, name, wanted, separator=separator, header=not by_position)
