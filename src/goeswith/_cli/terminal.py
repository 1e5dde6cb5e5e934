"""Tables for a terminal. Text that does not fit is wrapped, never cut, so URLs stay distinct."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from goeswith._core.cells import cell, text_width, wrap

_GAP = "  "
_NARROWEST = 12  # A column of text that is any narrower cannot be read.


@dataclass(frozen=True)
class _Column:
    width: int
    is_number: bool = False
    is_list: bool = False
    is_rigid: bool = False

    def pad(self, text: str) -> str:
        space = " " * (self.width - text_width(text))
        return space + text if self.is_number else text + space


def table_lines(table: pl.DataFrame, width: int | None) -> Iterator[str]:
    """The heading, a rule and the rows. With no `width`, each row takes one line."""
    texts = [[c.name, *(cell(c.name, value) for value in c.to_list())] for c in table]
    heading, *rows = zip(*texts, strict=True)
    natural = [
        _Column(
            max(map(text_width, own)),
            is_number=dtype.is_numeric(),
            is_list=dtype == pl.List,
            is_rigid=dtype.is_numeric() or dtype.is_temporal(),
        )
        for own, dtype in zip(texts, table.dtypes, strict=True)
    ]
    columns = _fitted(natural, width) if width else natural
    if width and not columns:
        yield from _records(heading, rows, width)
        return
    blocks = [list(_row_lines(row, columns)) for row in rows]
    is_spaced = 3 * sum(len(block) > 1 for block in blocks) > len(blocks)
    yield from _row_lines(heading, columns)
    yield _GAP.join("-" * column.width for column in columns)
    for number, block in enumerate(blocks):
        yield from [""] * (is_spaced and number > 0) + block


def _fitted(columns: list[_Column], width: int) -> list[_Column]:
    """The columns within `width`, or none if they cannot fit. Longer texts get more of the room."""
    widths = [c.width if c.is_rigid else min(c.width, _NARROWEST) for c in columns]
    spare = width - sum(widths) - len(_GAP) * (len(columns) - 1)
    if spare < 0:
        return []
    while spare and (cramped := [n for n, c in enumerate(columns) if widths[n] < c.width]):
        # To the column where one more character saves the most lines.
        widths[max(cramped, key=lambda n: columns[n].width / widths[n] ** 2)] += 1
        spare -= 1
    return [replace(column, width=own) for column, own in zip(columns, widths, strict=True)]


def _row_lines(row: Sequence[str], columns: list[_Column]) -> Iterator[str]:
    cells = (wrap(text, c.width, is_list=c.is_list) for text, c in zip(row, columns, strict=True))
    for texts in itertools.zip_longest(*cells, fillvalue=""):
        yield _GAP.join(map(_Column.pad, columns, texts)).rstrip()


def _records(names: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> Iterator[str]:
    """Each value on a line of its own, where the columns do not fit side by side."""
    margin = max(map(len, names))
    columns = [_Column(margin), _Column(max(width - margin - len(_GAP), 2))]
    for number, row in enumerate(rows):
        yield from [""] * (number > 0)
        for field in zip(names, row, strict=True):
            yield from _row_lines(field, columns)
