"""Telling from a file's first rows whether they are baskets or a table.

A long table mined as if its rows were baskets gives a plausible, wrong answer, so any sign of a
table counts.
"""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from goeswith._core.delimited import DIGIT, QUOTED_CELL

Row = Sequence[str]

# Patterns that Python and Polars read alike.
TICKED = r"(?i)^(1([.,]0+)?(e\+0+)?|true|wahr|vrai|verdadero|t|yes|y|x|✓|✔)$"
UNTICKED = r"(?i)^(0([.,]0+)?(e\+0+)?|false|falsch|faux|falso|f|no|n|\?|-|nan|na|)$"

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_NUMBERED = re.compile(r"(\D*)(\d{1,18})")
_DATE = re.compile(r"\d{1,4}([-/.])(\d\d?|[^\W\d]{3})\1\d{1,4}\b")
_HEADING = re.compile(r"(?i)(item|product|basket|transaction)s?( ?list)?")
_MOST_TITLE_ROWS = 5
_FEWEST_ROWS_OF_A_TABLE = 3
_FEWEST_ROWS_TO_JUDGE = 8
_FEWEST_ROWS_OF_ONE_WIDTH = 30
_MOST_FIELDS = 8
_MOST_ROWS_A_BASKET = 100


@functools.lru_cache(1024)
def _is_flag(cell: str) -> bool:
    return bool(re.match(TICKED, cell) or re.match(UNTICKED, cell))


def is_one_hot(header: Row, body: Sequence[Row]) -> bool:
    """Whether most of the columns are named and hold nothing but yes and no."""
    judged = body[1:-1] if len(body) > _FEWEST_ROWS_TO_JUDGE else body  # Less units and totals.
    columns = zip(header, itertools.zip_longest(*judged, fillvalue=""), strict=False)
    named = [(name, set(cells)) for name, cells in columns if name]
    flags = [(name, cells) for name, cells in named if all(map(_is_flag, cells))]
    if 2 * sum(any(cells) for _, cells in flags) <= sum(any(cells) for _, cells in named):
        return False
    # Small basket files have items such as x, y and 1, but a table says yes in one way.
    words = {cell.lower() for _, cells in flags for cell in cells}
    ticks = {word if word in "txy" else "1" for word in words if re.match(TICKED, word)}
    flag_names = sum(_is_flag(name) for name, _ in flags)
    return (
        len(ticks) <= 1 < len(flags)
        and 2 * flag_names <= len(flags)
        and 2 * sum(name in cells for name, cells in flags) < len(flags)
        and (_is_rectangular([header, *body]) or not flag_names)
    )


def in_the_way_of_one_hot(
    columns: Mapping[Any, Sequence[Any]], n_flag_columns: int, *, labelled: bool = False
) -> Any:
    """Of the `columns` with more than yes and no, one that keeps a table from being one-hot.

    None does if they all describe a row's basket, as its id, date and shop do.
    """
    texts = {name: ["" if c is None else str(c) for c in cells] for name, cells in columns.items()}
    repeating = {name: cells for name, cells in texts.items() if len(set(cells)) < len(cells)}
    for name, cells in repeating.items():
        if _seems_meant_for_an_item(cells):
            return name
    # Unless a column tells the rows apart, two that repeat may be a long table's basket and item.
    undated = [name for name, cells in repeating.items() if not _DATE.match(max(cells))]
    may_be_long = len(undated) > 1 and len(repeating) == len(columns) and not labelled
    return [*undated, *columns][0] if may_be_long or len(columns) >= n_flag_columns else None


def _seems_meant_for_an_item(cells: Row) -> bool:
    """Whether a column holds quantities, another sort of tick, or flags with a unit or a stray."""
    filled = list(filter(None, cells))
    flags = sum(_is_flag(cell) or DIGIT.findall(cell) in (["0"], ["1"]) for cell in filled)
    if all(map(_NUMBER.fullmatch, filled)):
        return flags > 0 or len(filled) < len(cells)
    return 2 * flags >= len(filled) or (len(filled) < len(cells) and len(set(filled)) == 1)


def is_bare_matrix(rows: Sequence[Row]) -> bool:
    """Whether the rows are 0 and 1 with no names above them."""
    cells = set(itertools.chain.from_iterable(rows))
    are_flags = all(_is_flag(cell) and not (len(cell) == 1 and cell.isalpha()) for cell in cells)
    return are_flags and len(rows[0]) > 2 and _is_rectangular(rows)


def is_one_column(lines: Sequence[str], declared: str | None) -> bool:
    """Whether sampled lines are single cells of a sheet, so that any separator is inside them."""
    if declared:
        return not any(declared in line for line in lines)
    unquoted = [line for line in lines if line != QUOTED_CELL]
    return len(unquoted) < len(lines) and not re.search(f"[,;\t|{QUOTED_CELL}]", "".join(unquoted))


def title_length(filled: Sequence[bool], rows: Sequence[Row]) -> int:
    """How many rows may be a title: a few above the only empty line, or one heading."""
    if len(rows) < _FEWEST_ROWS_TO_JUDGE:
        return 0
    gaps = [n for n, full in enumerate(filled[: len(rows)]) if not full and n and filled[n - 1]]
    if len(gaps) == 1 and gaps[0] <= _MOST_TITLE_ROWS:
        return sum(filled[: gaps[0]])
    return int(_HEADING.fullmatch("".join(rows[0])) is not None)


def is_numbered(header: Row, body: Sequence[Row]) -> bool:
    """Whether a row only numbers the columns, as `Item 1, Item 2`, perhaps after one other name."""
    names = [name for name in header if name]
    parts = [_NUMBERED.fullmatch(name) for name in names]
    numbered = [(part[1], int(part[2])) for part in parts if part]
    if len(numbered) < 2 or not all(parts[1:]) or not body:
        return False
    stem, first = numbered[0]
    is_heading = _HEADING.fullmatch(stem.strip(" _")) and len(header) >= max(map(len, body))
    if not (is_heading or _is_rectangular([header, *body])):
        return False
    counting = numbered == [(stem, first + n) for n in range(len(numbered))]
    cells = itertools.chain.from_iterable(row[not header[0] :] for row in body)  # Less an index.
    return counting and first <= 1 and set(names).isdisjoint(cells)


def _is_rectangular(rows: Sequence[Row]) -> bool:
    """Whether nearly all rows have as many cells as the first, filled or not."""
    return len(rows) > 1 and 5 * sum(len(row) == len(rows[0]) for row in rows) >= 4 * len(rows)


def may_be_header(header: Row, body: Sequence[Row]) -> bool:
    """Whether a row names every column in words. It is a header if the words never come again."""
    filled = Counter(position for row in body for position, cell in enumerate(row) if cell)
    named = {position for position, name in enumerate(header) if name}
    return (
        len(body) > 1
        and len(filled) > 1
        and _is_rectangular([header, *body])
        and all(
            position in named or 10 * filled[position] < len(body)
            for position in filled.keys() - {0}
        )
        and not all(_NUMBER.fullmatch(header[position]) for position in named)
    )


def has_basket_names(rows: Sequence[Row]) -> bool:
    """Whether a column seems to say which basket a row belongs to, header or no header."""
    rows = [row for row in rows if sum(map(bool, row)) > 1]
    if len(rows) < _FEWEST_ROWS_TO_JUDGE:
        return False
    firsts, seconds = [row[0] for row in rows], [row[1] for row in rows]
    if _counts_up(firsts) or (
        _are_numbers(firsts) and not _are_numbers(seconds) and _comes_in_runs(firsts)
    ):
        return True
    full = [row for row in rows if len(row) == len(rows[0])]
    columns = [column for column in zip(*full, strict=True) if any(column)]
    if len(full) < 0.95 * len(rows) or not all(map(all, columns[:2])):
        return False
    if any(map(_comes_in_runs, columns[:2])) or len(set(map(_are_numbers, columns))) > 1:
        return True
    return len(full) >= _FEWEST_ROWS_OF_ONE_WIDTH and _are_fields(columns)


def has_key_column(rows: Sequence[Row]) -> bool:
    """The signs of a column of basket names that show in just a few rows, with no header."""
    if len(rows) < _FEWEST_ROWS_OF_A_TABLE or min(map(len, rows)) < 2:
        return False
    columns = [column for column in zip(*rows, strict=False) if any(column)]
    if len(columns) < 2:
        return False
    # An item may stand anywhere in a line. A basket's name stays in its column, though as a
    # number it may happen to equal an item's code or a quantity.
    places = {(cell, place) for row in rows for place, cell in enumerate(row) if cell}
    wandering = [cell for cell, n in Counter(cell for cell, _ in places).items() if n > 1]
    items = set(itertools.filterfalse(_NUMBER.fullmatch, wandering))
    keys = [key for key in columns if all(key) and len(set(key)) > 1 and items.isdisjoint(key)]
    first, second, *_ = columns
    if first in keys and all(map(DIGIT.search, first)) and not any(map(DIGIT.search, second)):
        return True
    is_table = len(set(map(len, rows))) == 1 and len(columns) <= _MOST_FIELDS
    if not (is_table and all(first) and all(second)):
        return False
    repeating = [key for key in keys if len(set(key)) < len(key)]
    # Rows of several words and no number are likelier a few typed baskets than an export.
    has_numbers = any(DIGIT.search(cell) for cell, _ in places)
    if len(columns) == 2 or (has_numbers and not wandering):
        return bool(repeating)
    return has_numbers and first in repeating and _count_runs(first) == len(set(first))


def _are_numbers(column: Sequence[str]) -> bool:
    """Whether nearly all are, which allows for a repeated header or a cancelled order's letter."""
    return 10 * sum(bool(_NUMBER.fullmatch(cell)) for cell in column) >= 9 * len(column)


def _counts_up(column: Sequence[str]) -> bool:
    """Whether the cells start with 1, 2, 3 or T1, T2, T3."""
    numbers = [int(part[2]) for cell in column if (part := _NUMBERED.match(cell))]
    return len(numbers) == len(column) and all(b - a == 1 for a, b in itertools.pairwise(numbers))


def _comes_in_runs(column: Sequence[str]) -> bool:
    """Whether there are many values, each in one short run of rows."""
    fewest = max(3, len(column) / _MOST_ROWS_A_BASKET)
    return fewest <= _count_runs(column) <= min(1.1 * len(set(column)), 0.9 * len(column))


def _count_runs(column: Sequence[str]) -> int:
    return sum(1 for _ in itertools.groupby(column))


def _are_fields(columns: Sequence[Row]) -> bool:
    """Whether full columns are two, or a few of which one has values of its own."""
    values = list(map(set, columns))
    if len(values) > _MOST_FIELDS or min(map(len, values)) == len(columns[0]):
        return False
    owners = Counter(itertools.chain.from_iterable(values))
    return len(values) == 2 or any(
        all(owners[cell] == 1 for cell in own) for own in values if len(own) > 1
    )
