"""`read_requests`: the log as a table, with nothing judged or left out."""

import functools
from collections.abc import Iterator

import numpy as np
import polars as pl

from goeswith._core.errors import InputError
from goeswith._core.files import Paths
from goeswith._core.tasks import run_tasks
from goeswith._logs.addresses import clients, host_name
from goeswith._logs.blocks import Part, find_sources, plan_parts
from goeswith._logs.directives import compile_format
from goeswith._logs.formats import w3c_format
from goeswith._logs.kernels.fields import Field
from goeswith._logs.records import Column, Records
from goeswith._logs.tally import Account, Tally

TIME = pl.Datetime("us", "UTC")


def read_requests(paths: Paths, *, log_format: str = "auto") -> pl.DataFrame:
    """Parse access logs into one row a request, in file order.

    `paths` is one or several files, folders, globs or URLs such as `s3://bucket/logs/`, and
    `log_format` an Apache `LogFormat` or nginx `log_format` string where the format is not a known
    one. The columns are `time` (UTC), `client`, `user`, `host`, `method`, `path`, `query`,
    `status`, `bytes`, `referrer` and `agent`, null where the log has none.
    """
    check_format(log_format)
    sources = find_sources(paths)
    account, tables = Account(sources), []
    task = functools.partial(_read_part, log_format)
    for results in run_tasks(task, plan_parts(sources, local=True)):
        for table, tallies in results:
            tables.append(table)
            account.add(tallies)
    account.close()
    return pl.concat(tables)


def check_format(log_format: str) -> None:
    if not isinstance(log_format, str):
        raise InputError(f"log_format must be a string; got {log_format!r}.")
    compile_format(log_format)


def parse_part(part: Part, log_format: str) -> Iterator[Records]:
    for block in part.blocks():
        header = block[0].header
        yield Records(block, compile_format(log_format) if header is None else w3c_format(header))


def _read_part(log_format: str, part: Part) -> list[tuple[pl.DataFrame, list[Tally]]]:
    return [(_table(records), records.tallies) for records in parse_part(part, log_format)]


def _table(records: Records) -> pl.DataFrame:
    def text(column: Column) -> pl.Series:
        return column.map(lambda value: pl.when(~value.is_in(["", "-"])).then(value)).to_series()

    def number(values: np.ndarray) -> pl.Series:
        return pl.Series(values).scatter(np.flatnonzero(values < 0), None)

    # Apache writes an empty user name as "", which is not the same as none.
    users = records.column(Field.USER).map(
        lambda user: user.replace({"-": None, "": None, '""': ""})
    )
    paths = records.column(Field.PATH).map(lambda path: path.replace("", "/"))
    columns = {
        "time": pl.Series(records.time).cast(TIME),
        "client": text(clients(records)),
        "user": users.to_series(),
        "host": text(records.column(Field.HOST).map(host_name)),
        "method": text(records.column(Field.METHOD)),
        "path": text(paths),
        "query": text(records.column(Field.QUERY).map(lambda query: query.str.strip_prefix("?"))),
        "status": number(records.status).cast(pl.Int32),
        "bytes": number(records.bytes),
        "referrer": text(records.column(Field.REFERRER)),
        "agent": text(records.column(Field.AGENT)),
    }
    return pl.DataFrame(columns)
