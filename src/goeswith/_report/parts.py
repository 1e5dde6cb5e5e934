"""What a report is made of. The templates know how each part looks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from goeswith._core.cells import cell, printable, shorten
from goeswith._report.figures.style import Figure

WIDTHS = (320, 640, 1040)  # A figure's room in pixels on a phone, a tablet and a desktop.
ROWS = 1000

_TABLE_BYTES = 450_000  # Rows that hold long texts are fewer, so that the file stays small.
_CELL_BYTES = 45  # The markup around a value.
_LONGEST = 600
_ITEMS, _TERMS = 12, 6
_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]{1,2000}", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """How to show the frame's column `name`.

    Attributes:
        style: "text", "prose", "items" (a list), "number", "bar" (a number with a bar), "sentence"
            (a list whose every second part is a name), or "topic" (a label that opens its topic).
        link: The column that holds each row's web address.
        group: The column that holds each row's group, whose mark on the map is shown.
        terms: The column that holds the words to show under a topic's label.
        is_minor: Left out where there is little room.
    """

    name: str
    heading: str
    style: str = "text"
    link: str | None = None
    group: str | None = None
    terms: str | None = None
    is_minor: bool = False
    help: str = ""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    items: Sequence[str] = ()
    number: float | None = None
    share: int = 0  # Per cent of the column's largest number.
    link: str | None = None
    group: int | None = None


class Table:
    """The first rows of a frame, which is sorted best first. `total` counts all that there are."""

    def __init__(
        self,
        frame: pl.DataFrame,
        *columns: Column,
        total: int | None = None,
        visible: int = 10,
        budget: int = _TABLE_BYTES,
    ) -> None:
        self.total, self.visible = len(frame) if total is None else total, visible
        frame = frame.head(ROWS)
        self.columns = [c for c in columns if frame[c.name].null_count() < len(frame)]
        largest = {c.name: frame[c.name].max() for c in self.columns if c.style == "bar"}
        largest["confidence"] = 1  # A bar for a chance is full only at certainty.
        self.rows: list[list[Cell]] = []
        for row in frame.iter_rows(named=True):
            self.rows.append([_cell(c, row, largest.get(c.name)) for c in self.columns])
            budget -= sum(map(_bytes, self.rows[-1]))
            if budget < 0:
                break


@dataclass(frozen=True)
class Chart:
    """The page draws the widest of `figures` that fits."""

    figures: dict[int, Figure | str]

    @classmethod
    def fitted(cls, draw: Callable[[int], Figure | str]) -> Self:
        return cls({width: draw(width) for width in WIDTHS})

    @classmethod
    def of(cls, figure: Figure | str) -> Self:
        return cls({0: figure})


@dataclass(frozen=True)
class Topic:
    number: int
    label: str
    terms: list[str]
    shared: list[list[str]]
    documents: Table


@dataclass(frozen=True)
class Card:
    """A section. A part is a table, a chart, topics, or a text that says why there is nothing."""

    title: str
    note: str
    parts: Sequence[Table | Chart | list[Topic] | str]
    is_half: bool = False

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())


@dataclass(frozen=True)
class Report:
    kind: str
    title: str
    subtitle: str
    numbers: dict[str, int | str]
    cards: Sequence[Card]
    warnings: Sequence[str] = ()


def table_or(reason: str, frame: pl.DataFrame, *columns: Column, **options: Any) -> Table | str:
    return Table(frame, *columns, **options) if len(frame) else reason


def brief(value: Any) -> str:
    return shorten(printable(str(value)), _LONGEST)


def _cell(column: Column, row: dict[str, Any], largest: Any) -> Cell:
    value = row[column.name]
    if value is None:
        return Cell()
    if column.style in ("number", "bar"):
        share = round(100 * value / largest) if largest and 0 < value <= largest < 1e300 else 0
        return Cell(cell(column.name, value), number=value, share=share)
    group = row[column.group] if column.group else None
    if isinstance(value, list):
        more = f"and {len(value) - _ITEMS:,} more" if len(value) > _ITEMS else ""
        return Cell(more, [brief(item) for item in value[:_ITEMS]], group=group)
    terms = [brief(term) for term in row[column.terms][:_TERMS]] if column.terms else []
    link = _WEB_ADDRESS.fullmatch(row[column.link] or "") if column.link else None
    return Cell(brief(value), terms, link=link[0] if link else None, group=group)


def _bytes(shown: Cell) -> int:
    text = "".join([shown.text, *shown.items, shown.link or ""])
    entities = 4 * sum(map(text.count, "<>&\"'"))
    markup = _CELL_BYTES * (1 + 2 * (shown.group is not None)) + 14 * len(shown.items)
    return len(text.encode()) + entities + markup
