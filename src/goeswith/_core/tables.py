"""Text and tables from files as people save them: CSV, Excel, JSON, JSON Lines and Parquet."""

import contextlib
import io
import json
import logging
import math
import re
import zipfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from goeswith._core import delimited
from goeswith._core.errors import InputError, LimitError
from goeswith._core.files import STANDARD_INPUT, open_bytes

# A file may unpack to the larger of these; a pipe has no size to go by.
UNPACKED_BYTES = 256 << 20
UNPACKED_TIMES = 100
PIPED_BYTES = 4 << 30

_PARQUET_START = b"PAR1"
_ZIP_START, _OLD_EXCEL_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*["\[{\]]|\[[-\d][-\d\s,.]*\]\s*(\[|$))')
_BLANKS = re.compile(r"\s*")

log = logging.getLogger(__name__)


def read_text(name: str) -> str:
    """The text of a file, compressed or not, in UTF-8, UTF-16 or Windows-1252."""
    return _decode(read_bytes(name), name)


def read_table(name: str, *, naming: Collection[str] = ()) -> pl.DataFrame:
    """The table in a file, whose format is known by its content.

    Cells of CSV and Excel files come as text without outer spaces, or null. Titles above the
    header are skipped; `naming`, the names of columns that the caller expects, helps to find it.
    """
    content = load(name)
    return content if isinstance(content, pl.DataFrame) else parse_table(content, name, naming)


def load(name: str) -> pl.DataFrame | str:
    """A frame if the format has typed columns, or else text. A workbook comes as CSV text."""
    data = read_bytes(name)
    if data.startswith(_PARQUET_START) and b"\0" in data[:4096]:
        try:
            return pl.read_parquet(data)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{name} is a damaged Parquet file. Export it again.") from error
    if data.startswith((_ZIP_START, _OLD_EXCEL_START)):
        return _workbook_as_csv(data, name)
    text = _decode(data, name)
    if "\0" in text[:4096].strip("\0") and text.count("\0", 0, 4096) * 50 > len(text[:4096]):
        raise InputError(f"{name} is not text. Save it as CSV in UTF-8, Excel, JSON or Parquet.")
    start = text.partition("\n")[2] if text.startswith("```") else text
    if _JSON_START.match(start):
        return _parse_json(delimited.strip_wrapping(text)[0], name)
    return text


def parse_table(
    text: str,
    name: str,
    naming: Collection[str] = (),
    *,
    separator: str | None = None,
    header: bool = True,
) -> pl.DataFrame:
    """The table in delimited text. Without a `header`, columns are named "1", "2" and so on."""
    text, declared = delimited.strip_wrapping(text)
    ranked = delimited.rank_separators(delimited.sample_lines(text))
    cells = delimited.split_columns(text, separator or declared or next(iter(ranked), ","), name)
    cells = cells.select(pl.all().str.strip_chars(delimited.BLANK).replace("", None))
    cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    if cells.is_empty():
        raise InputError(f"{name} is empty.")
    if not header:
        return cells.rename({old: str(n) for n, old in enumerate(cells.columns, 1)})
    position = delimited.find_header(cells.head(delimited.SAMPLE_ROWS).rows(), naming)
    if position:
        log.info("%s: skipped %d row(s) above the column names.", name, position)
    titles = cells.row(position)
    return _named(_data_rows(cells[position + 1 :], titles, name), titles)


def _data_rows(body: pl.DataFrame, titles: Sequence[str | None], name: str) -> pl.DataFrame:
    if len(titles) > 1:  # Files that were joined end to end repeat their header.
        same = (pl.nth(n).eq_missing(title) for n, title in enumerate(titles))
        body = body.filter(~pl.all_horizontal(same))
    if len(body) > 1 and delimited.is_units(body.row(0)):
        log.info("%s: skipped the row of units.", name)
        body = body[1:]
    if len(body) > 1 and delimited.is_total(body.row(-1)):
        log.info("%s: skipped the row of totals.", name)
        body = body[:-1]
    return body


def _named(body: pl.DataFrame, titles: Sequence[str | None]) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    for number, (title, column) in enumerate(zip(titles, body, strict=True), 1):
        if title or column.count():
            title = title or f"column {number}"
            while title in columns:
                title += f" ({number})"
            columns[title] = column
    return pl.DataFrame(columns)


def find_column(columns: Iterable[str], wanted: str) -> str | None:
    """The column of this name, or else the only one that differs in case or spacing."""
    names = list(columns)
    close = [name for name in names if delimited.plain_name(name) == delimited.plain_name(wanted)]
    return wanted if wanted in names else close[0] if len(close) == 1 else None


def parquet_size(name: str) -> int:
    """The size of a Parquet file that can be read in place, or 0 for anything else."""
    with contextlib.suppress(OSError):
        if name != STANDARD_INPUT and Path(name).is_file():
            with Path(name).open("rb") as file:
                return file.seek(0, io.SEEK_END) if file.read(4) == _PARQUET_START else 0
    return 0


def _size_limit(name: str) -> int:
    if name == STANDARD_INPUT or not Path(name).is_file():
        return PIPED_BYTES
    return max(UNPACKED_BYTES, UNPACKED_TIMES * Path(name).stat().st_size)


def _check_size(size: int, name: str, limit: int | None = None) -> None:
    if limit is not None and size > limit:
        raise LimitError(f"{name} holds more than {limit >> 20:,} MB. Split it, or leave it out.")
    if size > (limit := _size_limit(name)):
        raise LimitError(
            f"{name} unpacks to more than {limit >> 20:,} MB. "
            "If that is right, save it as an uncompressed CSV file or as Parquet."
        )


def read_bytes(name: str, limit: int | None = None) -> bytes:
    """The content of a file, unpacked if it is compressed, up to `limit` bytes."""
    whole = io.BytesIO()
    try:
        with open_bytes(name) as file:
            while block := file.read(1 << 24):
                _check_size(whole.tell() + len(block), name, limit)
                whole.write(block)
    except (InputError, LimitError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise InputError(f"{name} is damaged or cut short ({error}). Copy it again.") from error
    return whole.getvalue()


def _decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # No threshold: item codes look like noise, and must not count against UTF-8.
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not readings:
        raise InputError(f"{name} is not text in a known encoding. Save it as UTF-8.")
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


def _workbook_as_csv(data: bytes, name: str) -> str:
    """The largest sheet, with the rows of any other that has the same first row."""
    import fastexcel

    try:
        if data.startswith(_ZIP_START):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            _check_size(sum(part.file_size for part in parts), name)
        book = fastexcel.read_excel(data)
        loaded = [book.load_sheet(n, header_row=None, dtypes="string") for n in book.sheet_names]
        sheets = {s.name: s.to_polars() for s in loaded if s.height and s.visible == "visible"}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(
            f"{name} is a zip archive or a damaged workbook. Unpack it, or save it again."
        ) from error
    if not sheets:
        return ""
    largest = max(sheets.values(), key=lambda sheet: sheet.height * sheet.width)
    alike = {title: sheet for title, sheet in sheets.items() if sheet.row(0) == largest.row(0)}
    if len(sheets) > 1:
        log.info("%s: read %s of its %d sheets.", name, ", ".join(map(repr, alike)), len(sheets))
    return "sep=,\n" + "".join(sheet.write_csv(include_header=False) for sheet in alike.values())


def _parse_json(text: str, name: str) -> pl.DataFrame:
    """One row for each object or array, whether they stand in an array or one after another."""
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    try:
        while (position := _BLANKS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = decoder.raw_decode(text, position)
            values.append(value)
        records = _records(values[0]) if len(values) == 1 else values
        rows = [_flat(row) if isinstance(row, dict) else {"value": row} for row in records]
        keys = dict.fromkeys(key for row in rows for key in row)
        if len(keys) * len(rows) > 100 * len(text) + 1_000_000:
            raise InputError("its objects do not share their keys")
        return pl.DataFrame({_text(k): _column([row.get(k) for row in rows]) for k in keys})
    except RecursionError as error:
        raise LimitError(f"{name} nests JSON hundreds of levels deep. Flatten it.") from error
    except ValueError as error:
        raise InputError(f"{name} is not a valid JSON table: {error}.") from error


def _records(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    tables = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], dict | list)]
    if len(tables) == 1 and not any(isinstance(p, str) and len(p) > 200 for p in parts):
        return tables[0]  # As in {"count": 2, "results": [...]}.
    if parts and all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        if all(key.isdigit() for key in parts[0]):  # By column, as pandas writes it.
            return [{key: cells[row] for key, cells in document.items()} for row in parts[0]]
        return parts
    return [document]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Nested objects as dotted names: {"a": {"b": 1}} is {"a.b": 1}."""
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{inner}": cell for inner, cell in _flat(value).items()})
        else:
            flat[key] = value
    return flat


def _column(values: list[Any]) -> pl.Series:
    """Values of one plain type keep it, lists stay lists, and anything else becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        items = [item for value in values for item in value or ()]
        lengths = [len(value or ()) for value in values]
        return delimited.nest(
            _column(items) if list not in map(type, items) else _texts(items), lengths
        )
    if len(kinds) == 1 and kinds != {dict}:
        try:
            return pl.Series(values)
        except (OverflowError, TypeError, ValueError):
            pass  # A huge integer, or half of a surrogate pair.
    return _texts(values)


def _texts(values: list[Any]) -> pl.Series:
    return pl.Series([None if v is None else _text(v) for v in values], dtype=pl.String)


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()
