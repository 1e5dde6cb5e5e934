"""Text and tables from files as people save them: CSV, Excel, JSON, JSON Lines and Parquet."""

import contextlib
import io
import logging
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import polars as pl

from goeswith._core import delimited, jsontable, workbook
from goeswith._core.errors import InputError, LimitError, warn
from goeswith._core.files import STANDARD_INPUT, open_bytes

# A file may unpack to the larger of these; a pipe has no size to go by.
UNPACKED_BYTES = 256 << 20
UNPACKED_TIMES = 100
PIPED_BYTES = 4 << 30

_SAMPLE_CELLS = 100_000
_PARQUET_START = b"PAR1"
# Unicode, and what Excel saves CSV in around the world. Each one more makes wrong guesses likelier.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030", "big5"),
)
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_NOT_TEXT = "{} is not text in a known encoding. Save it as CSV in UTF-8, Excel, JSON or Parquet."

log = logging.getLogger(__name__)


def load(name: str) -> pl.DataFrame | str:
    """A frame if the format has typed columns, or else text. A workbook comes as CSV text."""
    data = read_bytes(name)
    if data.startswith(_PARQUET_START) and b"\0" in data[:4096]:
        try:
            return pl.read_parquet(data)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{name} is a damaged Parquet file. Export it again.") from error
    if data.startswith(workbook.STARTS):
        return workbook.as_csv(data, name, lambda size: _check_size(size, name))
    text = _decode(data, name)
    return jsontable.parse(text, name) if jsontable.is_json(text) else text


def parse_table(
    text: str,
    name: str,
    naming: Collection[str] = (),
    *,
    separator: str | None = None,
    header: bool = True,
) -> pl.DataFrame:
    """The table in delimited text. Cells come as text without outer spaces, or null.

    Titles above the header are skipped; `naming`, the names of columns that the caller expects,
    helps to find it. Without a `header`, columns are named "1", "2" and so on.
    """
    text, declared = delimited.strip_wrapping(text)
    ranked = delimited.rank_separators(delimited.sample_lines(text))
    cells = delimited.split_columns(text, separator or declared or next(iter(ranked), ","), name)
    cells = cells.select(pl.all().str.strip_chars(delimited.BLANK).replace("", None))
    cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    if cells.is_empty():
        raise InputError(f"{name} is empty.")
    sample = cells.head(min(delimited.SAMPLE_ROWS, 30 + _SAMPLE_CELLS // cells.width)).rows()
    position = delimited.find_header(sample, naming) if header else delimited.find_data(sample)
    if position:
        log.info("%s: skipped %d row(s) above the table.", name, position)
    titles = sample[position] if header else [str(n + 1) for n in range(cells.width)]
    body = cells[position + header :]
    if header and len(titles) > 1:  # Files that were joined end to end repeat their header.
        same = (pl.nth(n).eq_missing(title) for n, title in enumerate(titles))
        body = body.filter(~pl.all_horizontal(same))
    return _named(_data_rows(body, name), titles)


def _data_rows(body: pl.DataFrame, name: str) -> pl.DataFrame:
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
    from chardet import detect

    guess = detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    encoding = guess["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(_NOT_TEXT.format(name)) from error
    if "\0" in text[:4096].strip("\0") and text.count("\0", 0, 4096) * 50 > len(text[:4096]):
        raise InputError(_NOT_TEXT.format(name))
    if not encoding.lower().startswith(("utf", "ascii")) and (found := _NOT_ASCII.search(text)):
        start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - 15)
        example = text[start : found.end() + 15].partition("\n")[0].rstrip()
        warn(
            f"{name} is not UTF-8. It was read as {encoding}, which gives {example!r}. "
            "If that is misspelt, save the file as UTF-8."
        )
    return text
