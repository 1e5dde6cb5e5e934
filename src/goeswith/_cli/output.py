"""Putting one table on standard output or into a file."""

import json
import logging
import sys
from typing import Any, BinaryIO

import polars as pl

from goeswith._cli.messages import printable
from goeswith._cli.options import Run
from goeswith._core.files import replacing

TABLE_ROWS = 20

log = logging.getLogger(__name__)


def emit(run: Run, result: object, table: pl.DataFrame | pl.LazyFrame) -> None:
    """Show `table`, one view of `result`, where and how the flags ask."""
    rows = table.lazy()
    if run.output is None and run.format == "table":
        _print_table(rows, TABLE_ROWS if run.limit is None else run.limit)
        return
    rows = rows if run.limit is None else rows.head(run.limit)
    if run.output is None:
        _write(rows, run.format, sys.stdout.buffer)
        return
    with replacing(run.output) as temporary, temporary.open("wb") as file:
        _write(rows, run.output.suffix.lower()[1:], file)
    log.info("Wrote %s.", run.output)


def _write(rows: pl.LazyFrame, format: str, file: BinaryIO) -> None:
    if format == "parquet":
        rows.sink_parquet(file)
    elif format == "jsonl":
        rows.sink_ndjson(file)
    else:
        lists = pl.selectors.list().map_elements(lambda v: json.dumps(v.to_list()), pl.String)
        rows.with_columns(lists).sink_csv(file)


def _print_table(rows: pl.LazyFrame, limit: int) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = rows.head(limit).collect()
    table = Table(*shown.columns, box=None)
    for row in shown.iter_rows():
        table.add_row(*(Text(_cell(value)) for value in row))
    Console().print(table)
    if left_out := rows.select(pl.len()).collect().item() - len(shown):
        log.info("%s more rows: use --limit, --format csv or -o.", f"{left_out:,}")


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return f"{value:.3g}" if isinstance(value, float) else printable(str(value))
