"""`read_requests`: the log as a table, with nothing judged or left out."""

import functools

import numpy as np
import polars as pl

from goeswith._core.errors import warn
from goeswith._core.files import Paths
from goeswith._core.tasks import run_tasks, thread_count
from goeswith._logs.addresses import ADDRESS_FIELDS, clients_and_hosts, host_name
from goeswith._logs.agents import AGENT_FIELDS, take_agents
from goeswith._logs.blocks import Part, plan_parts
from goeswith._logs.directives import check_format
from goeswith._logs.kernels.fields import Field
from goeswith._logs.records import Column, Records, read_records
from goeswith._logs.sources import find_sources
from goeswith._logs.tally import Account, Tally

TIME = pl.Datetime("us", "UTC")

_FIELDS = (
    *ADDRESS_FIELDS,
    *(Field.USER, Field.METHOD, Field.PATH, Field.QUERY, Field.REFERRER),
    *AGENT_FIELDS,
)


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
    for results in run_tasks(task, plan_parts(sources, thread_count())):
        for table, tallies in results:
            tables.append(table)
            account.add(tallies)
    for warning in account.close():
        warn(warning)
    return pl.concat(tables)


def _read_part(log_format: str, part: Part) -> list[tuple[pl.DataFrame, list[Tally]]]:
    return [
        (_table(records), records.tallies) for records in read_records(part, log_format, _FIELDS)
    ]


def _table(records: Records) -> pl.DataFrame:
    def text(column: Column) -> pl.Series:
        return column.map(lambda value: pl.when(~value.is_in(["", "-"])).then(value)).to_series()

    def number(values: np.ndarray) -> pl.Series:
        return pl.Series(values).scatter(np.flatnonzero(values < 0), None)

    # Apache writes an empty user name as "", which is not the same as none.
    users = records.take(Field.USER).map(lambda user: user.replace({"-": None, "": None, '""': ""}))
    paths = records.take(Field.PATH).map(lambda path: path.replace("", "/"))
    clients, hosts = clients_and_hosts(records)
    times, statuses, sizes = records.numbers()
    columns = {
        "time": pl.Series(times).cast(TIME),
        "client": text(clients),
        "user": users.to_series(),
        "host": text(hosts.map(host_name)),
        "method": text(records.take(Field.METHOD)),
        "path": text(paths),
        "query": text(records.take(Field.QUERY).map(lambda query: query.str.strip_prefix("?"))),
        "status": number(statuses).cast(pl.Int32),
        "bytes": number(sizes),
        "referrer": text(records.take(Field.REFERRER)),
        "agent": text(take_agents(records)),
    }
    return pl.DataFrame(columns)
