"""Tables for a terminal. Text that does not fit is wrapped, never cut, so URLs stay distinct."""

import itertools
from collections.abc import Iterator

import polars as pl

from goeswith._core.cells import cell, text_width, wrap

_GAP = "  "
_NARROWEST = 12  # A column of text that is any narrower cannot be read.


def table_lines(table: pl.DataFrame, width: int | None) -> Iterator[str]:
    """The heading, a rule and the rows. With no `width`, each row takes one line."""
    columns = [[c.name, *(cell(c.name, value) for value in c.to_list())] for c in table]
    is_number = [dtype.is_numeric() for dtype in table.dtypes]
    widths: list[int] | None = [max(map(text_width, column)) for column in columns]
    heading, *rows = zip(*columns, strict=True)
    if width and widths:
        is_rigid = [dtype.is_numeric() or dtype.is_temporal() for dtype in table.dtypes]
        widths = _fit(widths, is_rigid, width - len(_GAP) * (len(columns) - 1))
    if widths is None:
        yield from _records(heading, rows, width or 0)
        return
    blocks = [list(_row_lines(row, widths, is_number)) for row in rows]
    is_spaced = 3 * sum(len(block) > 1 for block in blocks) > len(blocks)
    yield from _row_lines(heading, widths, is_number)
    yield _GAP.join("-" * size for size in widths)
    for number, block in enumerate(blocks):
        yield from [""] * (is_spaced and number > 0) + block


def _fit(widths: list[int], is_rigid: list[bool], room: int) -> list[int] | None:
    """Narrow the widest columns of text until all fit. None if they cannot."""
    for most in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
        fitted = [w if rigid else min(w, most) for w, rigid in zip(widths, is_rigid, strict=True)]
        if sum(fitted) <= room:
            return fitted
    return None


def _row_lines(row: tuple[str, ...], widths: list[int], is_number: list[bool]) -> Iterator[str]:
    for texts in itertools.zip_longest(*map(wrap, row, widths), fillvalue=""):
        yield _GAP.join(map(_pad, texts, widths, is_number)).rstrip()


def _records(names: tuple[str, ...], rows: list[tuple[str, ...]], width: int) -> Iterator[str]:
    """Each value on a line of its own, where the columns do not fit side by side."""
    margin = max(map(len, names))
    widths = [margin, max(width - margin - len(_GAP), 2)]
    for number, row in enumerate(rows):
        yield from [""] * (number > 0)
        for field in zip(names, row, strict=True):
            yield from _row_lines(field, widths, [False, False])


def _pad(text: str, width: int, to_right: bool) -> str:
    space = " " * (width - text_width(text))
    return space + text if to_right else text + space
