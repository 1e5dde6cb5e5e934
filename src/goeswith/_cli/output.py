"""Putting a result on standard output or into a file."""

import contextlib
import errno
import io
import logging
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from goeswith._cli.options import Run
from goeswith._cli.terminal import table_lines
from goeswith._core.cells import printable
from goeswith._core.errors import Error
from goeswith._core.files import replacing

TABLE_ROWS = 20

# What a spreadsheet would run, not show, at the start of a cell. One that splits at semicolons or
# tabs ignores our quotes, so for it a cell also starts after those, and after a line break.
_CELL_START = r"(?:^|[;\t\r\n])"
_IGNORED = r'[\s"]*'
_FORMULA = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"

log = logging.getLogger(__name__)


def emit(run: Run, result: object, table: pl.DataFrame | pl.LazyFrame) -> None:
    """Show `table`, one view of `result`, where and how the flags ask."""
    rows = table.lazy() if run.limit is None else table.lazy().head(run.limit)
    if run.output is not None:
        _save(run.output, result, rows, is_rules=run.show == "rules")
        log.info("Wrote %s.", run.output)
    elif run.format == "table":
        _print_table(table.lazy(), TABLE_ROWS if run.limit is None else run.limit)
    else:
        with _standard_output():
            _write(rows, run.format, sys.stdout.buffer)


def print_lines(lines: Iterable[str]) -> None:
    """Print text for a person to read. What the terminal cannot show is spelt out."""
    encoding = sys.stdout.encoding or "utf-8"
    with _standard_output():
        for line in lines:
            print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def _print_table(rows: pl.LazyFrame, limit: int) -> None:
    shown = rows.head(limit).collect()
    # Into a pipe a row stays on one line, for grep.
    has_width = sys.stdout.isatty() or "COLUMNS" in os.environ
    print_lines(table_lines(shown, shutil.get_terminal_size().columns if has_width else None))
    if len(shown) == limit and (more := rows.select(pl.len()).collect().item() - limit):
        noun = "row" if more == 1 else "rows"
        log.info("%s more %s: use --limit, --format csv or -o.", f"{more:,}", noun)


def _save(path: Path, result: object, rows: pl.LazyFrame, *, is_rules: bool) -> None:
    format = path.suffix.lower()[1:]
    if format == "html":
        from goeswith._report.subjects import subject_of
        from goeswith._report.write import save

        save(subject_of(result, rows.collect() if is_rules else None).report(), path)
        return
    with replacing(path) as temporary, temporary.open("wb") as file:
        _write(rows, format, file)


def _write(rows: pl.LazyFrame, format: str, file: BinaryIO) -> None:
    """Stream the rows, so that they need not fit in memory."""
    sink: Any = _Sink(file)
    try:
        if format == "parquet":
            rows.sink_parquet(sink)
        elif format == "jsonl":
            rows.sink_ndjson(sink)
        else:
            fields = (_csv_field(name, dtype) for name, dtype in rows.collect_schema().items())
            rows.select(fields).sink_csv(sink)
    finally:
        if sink.error:
            raise sink.error


def _csv_field(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if dtype == pl.List:
        # Polars encodes only structs, so the array is cut out of {"_":[...]}.
        encoded = pl.struct(_=column).struct.json_encode()
        array = encoded.str.strip_prefix('{"_":').str.strip_suffix("}")
        # JSON escapes tabs and line breaks already, and this escape keeps the items exact too.
        return array.str.replace_all(f";({_IGNORED}{_FORMULA})", r"\u003b$1").alias(name)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        text = column.cast(pl.String)
        return text.str.replace_all(f"({_CELL_START}{_IGNORED})({_FORMULA})", "$1'$2")
    return column


class _Sink(io.RawIOBase):
    """A file that remembers why a write failed, which Polars passes on only as text."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.error = error
            raise


@contextlib.contextmanager
def _standard_output() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # The reader has all that it wants, and `main` ends quietly.
    except OSError as error:
        if error.errno == errno.EINVAL and sys.platform == "win32":  # Its word for a closed pipe.
            raise BrokenPipeError from error
        with contextlib.suppress(OSError):
            sys.stdout.close()  # Or Python would try the write again as it exits.
        raise Error(f"Cannot write the output: {error.strerror}.") from error
