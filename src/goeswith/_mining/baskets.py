"""Baskets from files: one a line, a long table, a one-hot table, or a column of lists."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from goeswith._core import delimited
from goeswith._core.delimited import BLANK, SAMPLE_ROWS, SPACES
from goeswith._core.errors import InputError, warn
from goeswith._core.files import Paths, find_files
from goeswith._core.tables import find_column, load, parse_table
from goeswith._mining import layouts

_COMMENTS = re.compile(r"(?:# .*\n|\n)*")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES}

log = logging.getLogger(__name__)


def read_baskets(paths: Paths, *, separator: str | None = None) -> pl.Series:
    """Read files that hold one basket a line, as a list column for `mine`.

    The separator is found by itself among comma, semicolon, tab, `|` and spaces. Items stay text.
    A one-hot table is read as its baskets. A file that looks like any other table is refused,
    unless `separator` is given.
    """
    return read_wide(paths, separator=separator)


def read_wide(
    paths: Paths, *, separator: str | None = None, by: str | None = None, item: str | None = None
) -> pl.Series:
    """Read one basket a row. `by` names a column that is no item, `item` the only one that is."""
    separator = _checked(separator)
    parts = [_read_file(name, separator, by, item) for name in find_files(paths)]
    if len({part.dtype for part in parts}) > 1:
        parts = [part.cast(pl.List(pl.String)) for part in parts]
    baskets = pl.concat(parts).alias("items")
    if baskets.dtype != pl.List(pl.String):
        return baskets
    if renamed := _spellings(baskets.explode()):
        return baskets.list.eval(pl.element().replace(renamed))
    return baskets


def read_long(
    paths: Paths, *, by: Sequence[str], item: str, separator: str | None = None
) -> pl.DataFrame:
    """Read one item a row, into a frame with just these columns under these names."""
    wanted, parts = list(dict.fromkeys([*by, item])), []
    for name in find_files(paths):
        table = _as_table(load(name), name, wanted, _checked(separator))
        parts.append(pl.DataFrame({w: table[_column(table, w, name)] for w in wanted}))
    if any(part.schema != parts[0].schema for part in parts):
        parts = [part.cast(pl.String) for part in parts]
    table = pl.concat(parts)
    if not table[item].count():
        raise InputError(f"Column {item!r} is empty. Name the column of items with --item.")
    if table[item].dtype == pl.String and (renamed := _spellings(table[item])):
        return table.with_columns(table[item].replace(renamed))
    return table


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
        return _from_cells(table[_column(table, item, name)], name, separator)
    if by is not None:
        return _from_labelled_rows(_as_table(content, name, [by], separator), by, name)
    if isinstance(content, str):
        return _from_text(content, name, separator)
    lists = [column for column in content if isinstance(column.dtype, pl.List | pl.Array)]
    if len(lists) == 1 or content.width == 1:
        return _from_cells(lists[0] if lists else content.to_series(), name, separator)
    return _from_one_hot(content, name)


def _as_table(
    content: pl.DataFrame | str, name: str, wanted: Sequence[str], separator: str | None
) -> pl.DataFrame:
    if isinstance(content, pl.DataFrame):
        return content
    by_position = all(column.isdigit() for column in wanted)
    return parse_table(content, name, wanted, separator=separator, header=not by_position)


def _column(table: pl.DataFrame, wanted: str, name: str) -> str:
    if (found := find_column(table.columns, wanted)) is None:
        raise InputError(f"{name} has no column {wanted!r}. It has {_listed(table.columns)}.")
    return found


def _listed(cells: Sequence[str]) -> str:
    return ", ".join(f"{cell[:40]!r}" for cell in cells[:12]) + (", ..." if cells[12:] else "")


def _from_text(content: str, name: str, separator: str | None) -> pl.Series:
    text, declared = delimited.strip_wrapping(content)
    text = text[_COMMENTS.match(text).end() :]  # type: ignore[union-attr]
    lines = delimited.sample_lines(text)
    if separator is None and layouts.is_one_column(lines, declared):
        # Whole baskets were typed into the first column of a sheet.
        cells = delimited.split_rows(text, ",", name).list.first().fill_null("")
        text, declared = cells.str.join("\n").item(), None
        lines = delimited.sample_lines(text)
    mark = separator or declared or _find_separator(lines, name)
    rows = delimited.split_rows(text, mark, name).list.eval(pl.element().str.strip_chars(BLANK))
    baskets = _without_blanks(rows)
    filled = baskets.list.len() > 0
    rows, baskets = rows.filter(filled), baskets.filter(filled)
    if baskets.is_empty():
        raise InputError(f"{name} is empty.")
    sample = (baskets if mark == SPACES else rows).head(SAMPLE_ROWS).to_list()
    position = delimited.find_header(sample)
    header, body = sample[position], sample[position + 1 :]
    if layouts.is_one_hot(header, body):
        return _from_one_hot(parse_table(text, name, separator=mark), name)
    numbered = layouts.is_numbered(header, body)
    if numbered and (not header[0] or header[0][-1].isdigit()):
        log.info("%s: skipped the column names, %s.", name, _listed(header))
        return _without_blanks(rows[position + 1 :].list.slice(0 if header[0] else 1))
    named = layouts.may_be_header(header, body) and _are_unique(baskets, position, position + 1)
    if numbered or named or layouts.has_basket_numbers(body) or layouts.is_bare_matrix(sample):
        _object_to_table(name, header, insist=separator is not None)
        return baskets
    title = layouts.title_length(filled.head(SAMPLE_ROWS).to_list(), sample)
    if title and _are_unique(baskets, 0, title):
        warn(f"{name}: {_listed(sample[0])} was taken for a title, and is no basket.")
        return baskets[title:]
    return baskets


def _without_blanks(rows: pl.Series) -> pl.Series:
    return rows.list.filter(pl.element() != "")


def _are_unique(baskets: pl.Series, start: int, stop: int) -> bool:
    """Whether no later basket holds any item of those from `start` to `stop`."""
    return not baskets[stop:].explode().is_in(baskets[start:stop].explode().implode()).any()


def _find_separator(lines: Sequence[str], name: str) -> str:
    ranked = delimited.rank_separators(lines)
    if not ranked:
        return SPACES
    (best, holding), *others = ranked.items()
    # Items may hold commas and spaces, but hardly a semicolon, a tab or a bar.
    rivals = [mark for mark, count in others if best == "," and 3 * count > holding]
    if 5 * holding < sum(SPACES in line.strip() for line in lines):
        rivals.append(SPACES)
    if rivals:
        raise InputError(
            f"The items in {name} could be separated by {best!r} or by {rivals[0]!r}. "
            "Say which with --separator (in Python, separator=)."
        )
    return best


def _object_to_table(name: str, header: layouts.Row, *, insist: bool) -> None:
    looks = f"{name} looks like a table, not one basket a line: it starts with {_listed(header)}."
    if insist:
        warn(f"{looks} Each line is taken for a basket, since a separator was given.")
        return
    raise InputError(
        f"{looks}\nName its columns, or number them from 1 if it has no header: --by BASKET "
        "--item ITEM for one item a row, --by alone for one basket a row, --item alone for a "
        "column of whole baskets. If every cell is an item, give --separator."
    )


def _from_cells(cells: pl.Series, name: str, separator: str | None) -> pl.Series:
    """A column whose cells are lists, or text such as `milk, bread` or `['milk', 'bread']`."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.cast(pl.List(cells.dtype.inner))
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError(f"Column {cells.name!r} of {name} holds {cells.dtype}, not baskets.")
    cells = cells.cast(pl.String).fill_null("")
    if cells.str.contains(r"(?s)^(\[.*\]|\{.*\}|)$").all():
        found = cells.str.extract_all(r""""[^"]*"|'[^']*'|[^\s,'"\[\]{}][^,\[\]{}]*""")
        unquoted = pl.element().str.replace(r"""(?s)^["'](.*)["']$""", "$1")
        return found.list.eval(unquoted.str.strip_chars(BLANK))
    lines = cells.head(SAMPLE_ROWS).to_list()
    ranked = delimited.rank_separators(lines)
    if separator is None and 20 * max(ranked.values(), default=0) <= len(lines):
        raise InputError(
            f"Column {cells.name!r} of {name} seems to hold one item a row. Name the basket's "
            "column with --by and this one with --item, or give the --separator inside its cells."
        )
    items = cells.str.split(separator or _find_separator(lines, name))
    return _without_blanks(items.list.eval(pl.element().str.strip_chars(BLANK)))


def _from_labelled_rows(table: pl.DataFrame, by: str, name: str) -> pl.Series:
    label = _column(table, by, name)
    if table[label].is_duplicated().any() or table.width == 1:
        raise InputError(
            f"A basket in {name} takes several rows, so name the column of items with --item. "
            f"It has {_listed(table.columns)}."
        )
    cells = table.drop(label)
    if cells.width == 1:
        return _from_cells(cells.to_series(), name, None)
    if nested := cells.select(pl.selectors.nested()).columns:
        raise InputError(f"Column {nested[0]!r} of {name} holds lists. Name just it, with --item.")
    if 2 * len(_other_than_flags(cells)) < cells.width:
        return _from_one_hot(cells, name)
    return cells.select(pl.concat_list(pl.all().cast(pl.String)).list.drop_nulls()).to_series()


def _other_than_flags(table: pl.DataFrame) -> dict[str, Any]:
    """The columns with more than yes and no, each with the first such value."""
    plain = table.select(~(pl.selectors.nested() | pl.selectors.binary())).cast(pl.String)
    is_flag = pl.all().str.contains(f"{layouts.TICKED}|{layouts.UNTICKED}")
    examples = plain.select(pl.all().filter(~is_flag).first()).to_dicts() or [{}]
    found = {name: examples[0].get(name, str(dtype)) for name, dtype in table.schema.items()}
    return {name: value for name, value in found.items() if value is not None}


def _from_one_hot(table: pl.DataFrame, name: str) -> pl.Series:
    if table.is_empty():
        raise InputError(f"{name} is empty.")
    others = _other_than_flags(table)
    label = next((column for column in others if table[column].is_unique().all()), None)
    if label is not None and table.width > 2:
        log.info("%s: took column %r for the names of the baskets.", name, label)
        table = table.drop(label)
        del others[label]
    for column, value in others.items():
        raise InputError(
            f"{name} is a table whose column {column!r} holds {value!r:.40}, not only 0 and 1. If "
            "it has one item a row, name two columns with --by and --item. If it is one-hot, "
            "remove the column or mend the cell."
        )
    ticked = table.select(pl.all().cast(pl.String).str.contains(layouts.TICKED).fill_null(False))
    rows, columns = ticked.to_numpy().nonzero()
    lengths = np.bincount(rows, minlength=len(table)).tolist()
    return delimited.nest(pl.Series(table.columns).gather(columns), lengths)


def _spellings(items: pl.Series) -> dict[str, str]:
    """The plain form of items that differ from it invisibly. Warns of those that differ little."""
    # Four times as fast as Series.unique.
    distinct = items.to_frame().lazy().unique().collect().to_series().drop_nulls().sort()
    unusual = distinct.filter(distinct.str.len_bytes() != distinct.str.len_chars())
    plain = {old: unicodedata.normalize("NFC", old).replace("\xa0", " ") for old in unusual}
    renamed = {old: new for old, new in plain.items() if old != new}
    if renamed:
        distinct = distinct.replace(renamed).unique().sort()
    folded = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    folded = folded.str.replace_many({"\u2019": "'", "\u2013": "-", "\u2014": "-"})
    if (alike := folded.is_duplicated()).any():
        one, other, *_ = distinct.filter(folded == folded.filter(alike)[0])
        warn(
            f"{alike.sum():,} items differ only in case or spelling, as {one!r} and {other!r} do. "
            "They count as different items."
        )
    return renamed
