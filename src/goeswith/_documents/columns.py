"""Finding the id, title, text and URL of documents among a table's columns."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from goeswith._core.errors import InputError, quoted
from goeswith._core.tables import find_column

_TITLES = ("title", "headline", "subject", "heading", "name")
_URLS = ("url", "link", "uri", "href", "permalink")
_TEXTS = ("content", "contents", "body", "article", "abstract", "description", "message", "review")
# A column of prose has this many bytes a value, not counting values that look like codes.
_PROSE_BYTES = 20

log = logging.getLogger(__name__)


class ColumnError(InputError):
    """A table was read, but the column to use is missing or unclear."""


def as_documents(data: Any, text: str | None = None, id: str | None = None) -> pl.DataFrame:
    """The documents in strings or in a table that is already in memory."""
    if isinstance(data, str | bytes | os.PathLike):
        raise InputError(
            "documents must be a list of strings or a table. "
            "For a file, a folder or a URL, pass read_documents(source)."
        )
    return number(pick_columns(as_table(data), "The table", text, id))


def pick_columns(
    table: pl.DataFrame, name: str, text: str | None = None, id: str | None = None
) -> pl.DataFrame:
    """`id, title, text, url` from the table called `name`. An id that it lacks is null."""
    while nested := [column for column, kind in table.schema.items() if kind == pl.Struct]:
        table = table.unnest(nested, separator=".")
    id = _named(table, name, id) if id else _first(table, ["id", "_id"])
    title, url = _first(table, _TITLES), _first(table, _URLS)
    if text:
        text = _named(table, name, text)
    elif not (text := _first(table, ["text"])):
        text = _find_text(table, name, others=[id, title, url], title=title)
        log.info("%s: the text is taken from the column %r.", name, text)
    nothing = pl.repeat(None, pl.len(), dtype=pl.String)
    return table.select(
        id=pl.col(id) if id else nothing,
        title=_strings(table[title]).fill_null("") if title and title != text else pl.lit(""),
        text=_strings(table[text]).fill_null(""),
        url=_strings(table[url]) if url else nothing,
    )


def full_texts(documents: pl.DataFrame) -> pl.Series:
    return documents["title"] + "\n" + documents["text"]


def expected(text: str | None, id: str | None) -> list[str]:
    """Names that give away the header of a table."""
    return [name for name in (text, id) if name] or ["text", "title", *_TEXTS]


def has_header(content: str, text: str | None) -> bool:
    cells = re.split(r"[,;\t|]", content[:1000].partition("\n")[0].lower())
    return bool(text) or any(cell.strip('" \r') in expected(None, None) for cell in cells)


def number(documents: pl.DataFrame) -> pl.DataFrame:
    """Give each document without an id its position."""
    position = pl.int_range(pl.len())
    if documents["id"].null_count() == len(documents):
        return documents.with_columns(id=position)
    return documents.with_columns(id=pl.coalesce("id", position))


def as_table(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect()
    if hasattr(data, "column_names") and hasattr(data, "__arrow_c_stream__"):
        return pl.DataFrame(data)
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        columns = [_series(str(column), data[column]) for column in data]
        if len({len(column) for column in columns}) > 1:
            raise InputError("The table's columns differ in length.")
        return pl.DataFrame(columns)
    if not isinstance(data, Iterable):
        raise InputError(f"documents must be strings or a table; got {type(data).__name__}.")
    if not hasattr(data, "__array__"):
        data = list(data)
        if data and all(isinstance(row, Mapping) for row in data):
            names = dict.fromkeys(name for row in data for name in row)
            return as_table({name: [row.get(name) for row in data] for name in names})
    texts = _series("text", data)
    if not _is_text(texts.dtype) and texts.null_count() < len(texts):
        raise InputError(f"documents must be strings or a table; got values of {texts.dtype}.")
    return texts.to_frame()


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"The table's {name!r} must be a list of values, one for each document.")
    try:
        series = pl.Series(name, values)
        if series.dtype != pl.Object:
            return series
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        pass
    # Mixed values: NaN for a missing text, a number among texts, half of a surrogate pair.
    spelled = (None if value is None or value != value else str(value) for value in values)
    return pl.Series(name, [text and text.encode(errors="replace").decode() for text in spelled])


def _first(table: pl.DataFrame, names: Iterable[str]) -> str | None:
    # WordPress exports "title.rendered".
    spellings = (spelling for name in names for spelling in (name, f"{name}.rendered"))
    return next(filter(None, (find_column(table.columns, name) for name in spellings)), None)


def _named(table: pl.DataFrame, name: str, wanted: str) -> str:
    column = find_column(table.columns, wanted)
    if column is None:
        raise ColumnError(f"{name} has no column {wanted!r}. It has {quoted(table.columns)}.")
    return column


def _find_text(table: pl.DataFrame, name: str, others: list[str | None], title: str | None) -> str:
    columns = [c for c, kind in table.schema.items() if _is_text(kind) and c not in others]
    prose = [column for column in columns if _is_prose(_strings(table[column]))]
    usual = [column for column in columns if column.strip().lower().split(".")[0] in _TEXTS]
    both = [column for column in usual if column in prose]
    candidates = both or prose or usual or ([title] if title else columns)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise ColumnError(
            f"{name} may have its text in {quoted(candidates)}. "
            'Choose one with --text or text=, or rename it to "text".'
        )
    raise ColumnError(f"{name} has no column of text among {quoted(table.columns) or 'none'}.")


def _is_text(kind: pl.DataType) -> bool:
    return kind in (pl.String, pl.Categorical, pl.Enum, pl.List(pl.String))


def _is_prose(values: pl.Series) -> bool:
    values = values.filter(values != "")
    worded = values.str.head(200).str.contains(r"\p{L}\S* +\S*\p{L}|\p{Lo}{4}")
    return (values.str.len_bytes().cast(pl.Int64) * worded).sum() > _PROSE_BYTES * len(values)


def _strings(values: pl.Series) -> pl.Series:
    if values.dtype == pl.List(pl.String):
        return values.list.join("\n\n")
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise ColumnError(f"The column {values.name!r} holds {values.dtype}, not text.") from error
