"""Text with separators: which one it uses, its rows, and where its header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence

import polars as pl

from goeswith._core.errors import InputError, LimitError
from goeswith._core.garbage import collector_paused

SPACES = " "
# With what joining files leaves: the byte-order mark of the next, and the end mark of DOS.
BLANK = " \t\n\0\xa0\u200b\ufeff\x1a"
QUOTED_CELL = "\ufffc"
SAMPLE_ROWS = 1000
MOST_CELLS = 1_000_000
MOST_COLUMNS = 50_000
DIGIT = re.compile(r"\d")

# Rarest inside a cell first, which settles a tie.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 1 << 18
_FEW_LINES = re.compile(r"(?:.*\n){0,30}")
_QUOTED = re.compile(r'(?:^|(?<=[\s,;|]))"[^"]*(?:""[^"]*)*"')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum):? [-+\d.,\s]+")
_MOST_TITLE_ROWS = 20


def strip_wrapping(text: str) -> tuple[str, str | None]:
    """The text with plain line ends and no code fence, and the separator of its `sep=` line."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith("```"):
        text = text.partition("\n")[2].rstrip().removesuffix("```")
    hint = _EXCEL_HINT.match(text)
    return (text[hint.end() :], hint[1]) if hint else (text, None)


def sample_lines(text: str) -> list[str]:
    """The first lines, with every quoted cell reduced to `QUOTED_CELL`."""
    lines = _QUOTED.sub(QUOTED_CELL, text[:_SAMPLE_CHARACTERS]).split("\n", SAMPLE_ROWS)[
        :SAMPLE_ROWS
    ]
    if len(text) > _SAMPLE_CHARACTERS and len(lines) > 1:
        lines.pop()  # Cut short, perhaps inside quotes.
    return [line for line in lines if line.strip()]


def first_rows(text: str) -> str:
    """Enough rows to judge a layout by, however long they are."""
    end = text.find("\n", max(_SAMPLE_CHARACTERS, _FEW_LINES.match(text).end()))  # type: ignore[union-attr]
    return text if end < 0 or text.count('"', 0, end) % 2 else text[:end]


def rank_separators(lines: Sequence[str]) -> dict[str, int]:
    """The separators that occur, likeliest first, each with the number of lines that hold it."""
    holding = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    ranked = sorted(holding, key=holding.__getitem__, reverse=True)
    return {mark: holding[mark] for mark in ranked if holding[mark]}


@collector_paused()
def split_rows(text: str, separator: str, name: str) -> pl.Series:
    """The cells of each row, of any number, as they stand. `SPACES` splits at blanks and tabs."""
    if separator == SPACES:
        text = text.replace("\t", SPACES)
    lines = pl.Series([text]).str.split("\n").explode()
    if (lines.str.len_bytes() >= MOST_CELLS).any():
        too_long = lines.str.count_matches(separator, literal=True) >= MOST_CELLS
        if too_long.any():
            raise LimitError(
                f"{name}, line {too_long.arg_true()[0] + 1}: more than {MOST_CELLS:,} items. "
                "Check that each basket or row has a line of its own."
            )
    if '"' not in text or len(separator) > 1:
        return lines.str.split(separator)
    rows = _parse(text, separator, name)
    return nest(
        pl.Series([cell for row in rows for cell in row], dtype=pl.String), list(map(len, rows))
    )


def nest(cells: pl.Series, lengths: Sequence[int]) -> pl.Series:
    """Rows of the given lengths. Ten times as fast as `pl.Series` on a list of lists."""
    import numpy as np
    import pyarrow as pa

    offsets = np.cumsum([0, *lengths], dtype=np.int64)
    values = cells.to_arrow()
    buffers = [None, pa.py_buffer(offsets)]
    kind = pa.large_list(values.type)
    return pl.Series(pa.Array.from_buffers(kind, len(lengths), buffers, children=[values]))


def _parse(text: str, separator: str, name: str) -> list[list[str]]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 0
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        if separator in "\t ":  # Tab-separated files often take a quote for a plain character.
            return [row.split(separator) for row in text.split("\n")]
        raise InputError(
            f"{name}, line {line + 1}: a cell opens with a quote and does not end with one. "
            'Close it, and write a quote inside a cell as "".'
        ) from error
    return rows


def split_columns(text: str, separator: str, name: str) -> pl.DataFrame:
    """The same cells as `split_rows`, in columns as many as the longest row needs."""
    top = _QUOTED.sub("", _FEW_LINES.match(text)[0])  # type: ignore[index]
    if any(line.count(separator) >= MOST_COLUMNS for line in top.split("\n")):
        raise LimitError(
            f"{name} has more than {MOST_COLUMNS:,} columns. Save it with one item a row."
        )
    if len(separator.encode()) == 1 and separator != SPACES and f'{separator} "' not in text:
        try:
            return pl.read_csv(
                text.encode(), has_header=False, separator=separator, infer_schema=False
            )
        except pl.exceptions.PolarsError:
            pass  # Rows of several lengths, or quotes inside a cell: the slower reader takes those.
    rows = split_rows(text, separator, name)
    if separator == SPACES:
        rows = rows.list.filter(pl.element() != "")
    lengths = rows.list.len().to_numpy()
    width = max(lengths.max(initial=0), 1)
    if width * len(rows) > 100 * lengths.sum() + 1_000_000:
        raise InputError(f"{name} is no table: row {lengths.argmax() + 1} alone has {width} cells.")
    return rows.to_frame("row").select(
        pl.col("row").list.get(column, null_on_oob=True).alias(str(column))
        for column in range(width)
    )


def find_header(rows: Sequence[Sequence[str | None]], naming: Collection[str] = ()) -> int:
    """The first row with all the names in `naming`, or else the first as wide as the data."""
    top, wanted = rows[:_MOST_TITLE_ROWS], set(map(plain_name, naming))
    for position, row in enumerate(top if wanted else ()):
        if wanted <= {plain_name(cell or "") for cell in row}:
            return position
    widths = Counter(sum(map(bool, row)) for row in rows)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    # A saved index has no name, so a header may start with one empty cell.
    wide = (n for n, row in enumerate(top) if 1 + sum(map(bool, row[1:])) >= usual)
    return next(wide, 0)


def find_data(rows: Sequence[Sequence[str | None]]) -> int:
    """The first row of data in a table that is read as having no header, though it may have one."""
    starts = (n for n, row in enumerate(rows[:_MOST_TITLE_ROWS]) if any(row[1:]))
    start = next(starts, 0)
    first, *body = rows[start:]
    is_numbered = len(body) > 1 and all(DIGIT.search(row[0] or "") for row in body[:-1])
    is_header = is_numbered and all(cell and not DIGIT.search(cell) for cell in first)
    return start + is_header


def is_total(row: Sequence[str | None]) -> bool:
    """Whether a row is the word "total" and some sums."""
    return bool(_TOTAL.fullmatch(" ".join(filter(None, row))))


def is_units(row: Sequence[str | None]) -> bool:
    """Whether a row only gives the units of the columns."""
    cells = set(filter(None, row)) - {"-"}
    return bool(cells) and cells <= set("$€£¥%")


def plain_name(name: str) -> str:
    """A column's name without what varies between exports: `Invoice No` is `invoice_no`."""
    return re.sub(r"[\s_-]", "", name).casefold()
