"""`goeswith logs`: the pages that people read together."""

import gc
import logging
import re
import signal
import sys
import threading
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from goeswith._cli.mining_options import MINING_TABLES, Mining, mining_options
from goeswith._cli.options import Run, flag_for, given, names_in, shared_options
from goeswith._core.garbage import collector_paused

if TYPE_CHECKING:
    import polars as pl

_FINDINGS = ("together", "groups", "pages", "transitions", "missing-links", "broken-links")
_DETAILS = ("sessions", "views", "ledger", "unparsed")
_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], "seconds"),
    **dict.fromkeys(["", "m", "min", "mins", "minute", "minutes"], "minutes"),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], "hours"),
    **dict.fromkeys(["d", "day", "days"], "days"),
}

log = logging.getLogger(__name__)


def _duration(ctx: click.Context, param: click.Parameter, text: str | None) -> timedelta | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not match or not float(match[1]) or match[2] not in _UNITS:
        raise click.BadParameter(f"{text!r} is not a length of time, such as 90s, 30m or 2h.")
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


def _parameters(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> Any:
    names = names_in(lists)
    return names[0] if names in (("auto",), ("all",), ("none",)) else names


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="PATH...")
@click.option("--log-format", metavar="TEXT", help="An Apache LogFormat or nginx log_format.")
@click.option("--site", metavar="HOST", help="Analyse only this site.")
@click.option(
    "--timeout", metavar="TIME", callback=_duration, help="The pause that ends a visit, as 30m."
)
@click.option("--include", multiple=True, metavar="GLOB", help="Count only these pages.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out these pages.")
@click.option("--keep-bots", is_flag=True, default=None, help="Count bots as visitors.")
@click.option(
    "--keep-query",
    multiple=True,
    metavar="NAMES",
    callback=_parameters,
    help="Query parameters that name a page: auto, all, none, or a list such as p,id.",
)
@click.option("--work-dir", metavar="FOLDER", help="For temporary files; workers must share it.")
@shared_options(*_FINDINGS, *MINING_TABLES, *_DETAILS)
@mining_options
def logs(run: Run, inputs: tuple[str, ...], mining: Mining, **options: Any) -> None:
    """Find the pages that people read together, from a web server's access logs.

    A PATH is a file, a folder, a glob or an s3:// URL, compressed or not. - is standard input.

    \b
    Examples:
      goeswith logs /var/log/nginx
      goeswith logs access.log --show broken-links
      goeswith logs access.log --show rules --antecedent /pricing
    """
    if run.show not in MINING_TABLES and (mining.search or mining.rules):
        flag = flag_for(next(iter(mining.search | mining.rules)))
        raise click.UsageError(f"{flag} needs --show itemsets or --show rules.")
    with collector_paused():
        from goeswith._cli.output import emit
        from goeswith._logs.read import read_logs

        gc.freeze()  # The libraries' objects last, so no collection need walk them.
    if threading.current_thread() is threading.main_thread():
        # By default `kill` ends the process at once, which would leave the temporary files.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sessions = read_logs(inputs, **given(**options), threads=run.threads, executor=run.executor)
    if run.show in MINING_TABLES:
        emit(run, *mining.run(sessions, run))
        return
    member = {"sessions": "scan_sessions", "views": "scan_views"}.get(run.show, run.show)
    found = getattr(sessions, member.replace("-", "_"))
    table = found() if callable(found) else found
    if run.show in ("together", "missing-links") and run.format == "table" and not run.output:
        _print_sentences(table, run.limit)
    else:
        emit(run, sessions, table)


def _print_sentences(findings: "pl.DataFrame", limit: int | None) -> None:
    from goeswith._cli.output import TABLE_ROWS, print_lines
    from goeswith._logs.wording import sentences

    shown = findings.head(TABLE_ROWS if limit is None else limit)
    print_lines(sentences(shown))
    if left_out := len(findings) - len(shown):
        log.info("%s more: use --limit, --show groups, --format csv or -o.", f"{left_out:,}")
