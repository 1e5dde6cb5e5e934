"""Each layout of a basket file, turned into a list column."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from goeswith._core import delimited
from goeswith._core.delimited import BLANK, SAMPLE_ROWS, SPACES
from goeswith._core.errors import InputError, quoted, warn
from goeswith._core.tables import find_column, parse_table
from goeswith._mining import signs

_COMMENTS = re.compile(r"(?:# .*\n|\n)*")

log = logging.getLogger(__name__)


def column_named(table: pl.DataFrame, wanted: str, name: str) -> str:
    if (found := find_column(table.columns, wanted)) is None:
        raise InputError(f"{name} has no column {wanted!r}. It has {quoted(table.columns)}.")
    return found


def from_text(content: str, name: str, separator: str | None) -> pl.Series:
    """One basket a line, unless the first rows show a table."""
    text, mark = _text_and_separator(content, name, separator)
    if _starts_as_one_hot(text, mark, name):
        return from_one_hot(parse_table(text, name, separator=mark), name)
    rows, baskets, filled = _split(text, mark, name)
    if baskets.is_empty():
        raise InputError(f"{name} is empty.")
    sample = rows.head(SAMPLE_ROWS).to_list()
    position = delimited.find_header(sample)
    header, body = sample[position], sample[position + 1 :]
    numbered = signs.is_numbered(header, body)
    if numbered and (not header[0] or header[0][-1].isdigit()):
        log.info("%s: skipped the column names, %s.", name, quoted(header))
        return _without_blanks(rows[position + 1 :].list.slice(0 if header[0] else 1))
    named = signs.may_be_header(header, body) and _are_unique(baskets, position, position + 1)
    keyed = signs.has_key_column(sample) or signs.has_key_column(sample[position:])
    if numbered or named or keyed or signs.has_basket_names(body) or signs.is_bare_matrix(sample):
        _object_to_table(name, header, insist=separator is not None)
        return baskets
    title = signs.title_length(filled.head(SAMPLE_ROWS).to_list(), sample)
    if title and _are_unique(baskets, 0, title):
        warn(f"{name}: {quoted(sample[0])} was taken for a title, and is no basket.")
        return baskets[title:]
    return baskets


def _split(text: str, mark: str, name: str) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The lines that hold anything, with and without their empty cells; and which those are."""
    rows = delimited.split_rows(text, mark, name).list.eval(pl.element().str.strip_chars(BLANK))
    baskets = _without_blanks(rows)
    filled = baskets.list.len() > 0
    baskets = baskets.filter(filled)
    return baskets if mark == SPACES else rows.filter(filled), baskets, filled


def _starts_as_one_hot(text: str, mark: str, name: str) -> bool:
    sample = _split(delimited.first_rows(text), mark, name)[0].head(SAMPLE_ROWS).to_list()
    position = delimited.find_header(sample)
    return bool(sample) and signs.is_one_hot(sample[position], sample[position + 1 :])


def _text_and_separator(content: str, name: str, separator: str | None) -> tuple[str, str]:
    text, declared = delimited.strip_wrapping(content)
    text = text[_COMMENTS.match(text).end() :]  # type: ignore[union-attr]
    lines = delimited.sample_lines(text)
    if separator is None and signs.is_one_column(lines, declared):
        # Whole baskets were typed into the first column of a sheet.
        cells = delimited.split_rows(text, ",", name).list.first().fill_null("")
        text, declared = cells.str.join("\n").item(), None
        lines = delimited.sample_lines(text)
    return text, separator or declared or _find_separator(lines, name)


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


def _object_to_table(name: str, header: signs.Row, *, insist: bool) -> None:
    looks = f"{name} looks like a table, not one basket a line: it starts with {quoted(header)}."
    if insist:
        warn(f"{looks} Each line is taken for a basket, since a separator was given.")
        return
    raise InputError(
        f"{looks}\nName its columns, or number them from 1 if it has no header: --by BASKET "
        "--item ITEM for one item a row, --by alone for one basket a row, --item alone for a "
        "column of whole baskets. If every cell is an item, give --separator."
    )


def from_cells(cells: pl.Series, name: str, separator: str | None) -> pl.Series:
    """A column whose cells are lists, or text such as `milk, bread` or `['milk', 'bread']`."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.cast(pl.List(cells.dtype.inner))
    if _is_opaque(cells.dtype):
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


def from_labelled_rows(table: pl.DataFrame, by: str, name: str) -> pl.Series:
    label = column_named(table, by, name)
    if table[label].is_duplicated().any() or table.width == 1:
        raise InputError(
            f"A basket in {name} takes several rows, so name the column of items with --item. "
            f"It has {quoted(table.columns)}."
        )
    cells = table.drop(label)
    if cells.width == 1:
        return from_cells(cells.to_series(), name, None)
    if nested := cells.select(pl.selectors.nested()).columns:
        raise InputError(f"Column {nested[0]!r} of {name} holds lists. Name just it, with --item.")
    if 2 * len(_read_flags(cells)[1]) < cells.width:
        return from_one_hot(cells, name, labelled=True)
    return cells.select(pl.concat_list(pl.all().cast(pl.String)).list.drop_nulls()).to_series()


def _read_flags(table: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, str]]:
    """The `row` and `item` of each tick; and the columns with other values, each with its first.

    All columns are read as one, since a query for each would take longer than the cells do.
    """
    others = {name: str(dtype) for name, dtype in table.schema.items() if _is_opaque(dtype)}
    plain = [column.cast(pl.String) for column in table if column.name not in others]
    cells = pl.concat([pl.Series(dtype=pl.String), *plain], rechunk=True)
    # Most cells say no in one way, which spares them the patterns.
    usual = cells.gather_every(len(cells) // 100 + 1).drop_nulls().mode().head(1)
    no = usual.filter(usual.str.contains(signs.UNTICKED)).first() or ""
    places = (cells != no).arg_true()
    names = pl.Series([column.name for column in plain], dtype=pl.String)
    height = max(len(table), 1)
    marked = pl.DataFrame(
        {"row": places % height, "item": names.gather(places // height), "cell": cells[places]}
    ).filter(~pl.col("cell").str.contains(signs.UNTICKED))
    is_tick = marked["cell"].str.contains(signs.TICKED)
    strays = marked.filter(~is_tick).unique("item", keep="first", maintain_order=True)
    others |= dict(strays.select("item", "cell").iter_rows())
    return marked.filter(is_tick, ~pl.col("item").is_in(list(others))), others


def _is_opaque(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype == pl.Binary


def from_one_hot(table: pl.DataFrame, name: str, *, labelled: bool = False) -> pl.Series:
    """`labelled` says that each row is known to be a basket."""
    if table.is_empty():
        raise InputError(f"{name} is empty.")
    ticks, others = _read_flags(table)
    if others:
        cells = {column: table[column].head(SAMPLE_ROWS).to_list() for column in others}
        column = signs.in_the_way_of_one_hot(cells, table.width - len(others), labelled=labelled)
        if column is not None:
            raise InputError(
                f"{name} is a table whose column {column!r} holds {others[column]!r:.40}, not only "
                "0 and 1. If it has one item a row, name two columns with --by and --item. If it "
                "is one-hot, remove the column or mend the cell."
            )
        log.info("%s: left out the columns that are no items, %s.", name, quoted(list(others)))
    lengths = np.bincount(ticks["row"], minlength=len(table)).tolist()
    return delimited.nest(ticks.sort("row", maintain_order=True)["item"], lengths)
