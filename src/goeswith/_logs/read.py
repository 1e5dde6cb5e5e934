"""`read_logs`: three steps, each a function of one partition, and the decisions between them."""

import contextlib
import functools
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import polars as pl

from goeswith._core.errors import warn
from goeswith._core.files import PathLike, Paths
from goeswith._core.progress import Advance, progress
from goeswith._core.tasks import run_tasks, thread_count
from goeswith._logs.blocks import plan_parts
from goeswith._logs.buckets import Bucket, Shelf, count_buckets, make_buckets
from goeswith._logs.decisions import Decisions, decide
from goeswith._logs.hits import Gathered, gather
from goeswith._logs.index import Dictionary
from goeswith._logs.ledger import Outcome, ledger_table
from goeswith._logs.pages import name_pages, split_queries
from goeswith._logs.proxies import REMEDY
from goeswith._logs.sessions import Sessions
from goeswith._logs.settings import Settings
from goeswith._logs.sources import Source, find_sources, oldest_first
from goeswith._logs.store import WorkFolder
from goeswith._logs.survey import Numbering, Survey, Surveyed, survey
from goeswith._logs.tally import Account
from goeswith._logs.views import Views
from goeswith._logs.visits import visit
from goeswith._logs.wording import summary

MEMORY_BYTES = 600 << 20  # With more log than this, the tables go to disk.

log = logging.getLogger(__name__)

Run = Callable[..., Iterator[Any]]


def read_logs(
    paths: Paths,
    *,
    log_format: str = "auto",
    site: str | None = None,
    timeout: timedelta = timedelta(minutes=30),
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    keep_bots: bool = False,
    keep_query: str | Iterable[str] = "auto",
    threads: int | None = None,
    executor: Any = None,
    work_dir: PathLike | None = None,
) -> Sessions:
    """Read access logs, keep the pages that people viewed, and cut them into sessions.

    Args:
        paths: Files, folders, globs, or URLs such as `s3://bucket/logs/`. They may be compressed.
        log_format: An Apache `LogFormat` or nginx `log_format` string, for a format of your own.
        site: The host name to analyse. Unset, the sites are inferred, and kept apart.
        timeout: A longer pause than this ends a session.
        include: Globs. If given, exactly the pages that match count, even ones like assets.
        exclude: Globs for pages to leave out. They win over `include`.
        keep_bots: Count bots as visitors.
        keep_query: Which query parameters are part of a page's name: "auto", "all", "none", or a
            list of their names.
        threads: How many tasks to run at once. The result does not depend on it.
        executor: A Dask client or `concurrent.futures` executor to run on.
        work_dir: A folder for temporary files, which all the executor's workers can reach.
    """
    settings = Settings.check(log_format, site, timeout, include, exclude, keep_bots, keep_query)
    sources = sorted(find_sources(paths), key=oldest_first)
    folder = WorkFolder(work_dir)
    run = functools.partial(run_tasks, threads=threads, executor=executor)
    is_large = work_dir is not None or sum(source.size or 0 for source in sources) > MEMORY_BYTES
    jobs = (
        (part, folder.path if is_large or part.offset > MEMORY_BYTES else None)
        for part in plan_parts(sources, thread_count(threads) if executor is None else None)
    )
    try:
        found = _gather(sources, run(functools.partial(gather, settings), jobs))
        n_buckets = count_buckets(found.hits, thread_count(threads))
        return _sessionise(found, n_buckets, settings, folder, run)
    except BaseException:
        folder.remove()
        raise


@dataclass
class _Found:
    """All that the first step leaves."""

    account: Account
    hits: list[Shelf] = field(default_factory=list)
    signs: list[Shelf] = field(default_factory=list)
    hosts: Dictionary = field(default_factory=Dictionary)
    targets: Dictionary = field(default_factory=Dictionary)
    outcomes: Counter[Outcome] = field(default_factory=Counter)


def _gather(sources: list[Source], parts: Iterator[Gathered | None]) -> _Found:
    found = _Found(Account(sources))
    total = sum(source.size or 0 for source in sources)
    with progress("Reading", total or None, "bytes") as advance, contextlib.closing(parts):  # type: ignore[type-var]
        for part in filter(None, parts):
            found.account.add(part.tallies)
            found.hits.append(part.hits)
            found.signs.append(part.signs)
            found.hosts.add(part.hosts)
            found.targets.add(part.targets)
            found.outcomes += part.outcomes
            advance(part.size)
    return found


def _sessionise(
    found: _Found, n_buckets: int, settings: Settings, folder: WorkFolder, run: Run
) -> Sessions:
    warnings = found.account.close()
    hosts = found.hosts.take_texts()["name"]
    with progress("Finding visits", 2 * n_buckets, "steps") as advance:
        run = functools.partial(_run_and_count, run, advance)
        buckets = make_buckets(found.hits, found.signs, n_buckets, folder.path_if_used)
        found.hits, found.signs = [], []  # Their memory goes with the last bucket.
        surveyed, names, decisions = _survey(found, hosts, buckets, settings, run)
        folder.keep_only(table for bucket in surveyed for table in (bucket.hits, bucket.visitors))
        visits = list(run(functools.partial(visit, decisions), _emptying(surveyed)))
    folder.keep_only(bucket.views for bucket in visits)

    lines = sum((bucket.outcomes for bucket in visits), found.outcomes)
    lines[Outcome.IGNORED] = sum(tally.ignored for tally in found.account.logs)
    lines[Outcome.UNPARSED] = sum(tally.unparsed for tally in found.account.logs)
    if decisions.hides_visitors:
        warnings.append(REMEDY)
    for warning in warnings:
        warn(warning)
    views = Views(visits, decisions.sites.names, names, hosts, folder)
    known_visits = None if decisions.hides_visitors else views.n_sessions
    log.info(summary(lines, known_visits, views.site_names))
    broken = pl.concat(bucket.broken for bucket in visits)
    files = [tally.source.name for tally in found.account.tallies]
    return Sessions(views, broken, ledger_table(lines), found.account.unparsed(), warnings, files)


def _survey(
    found: _Found, hosts: pl.Series, buckets: Iterable[Bucket], settings: Settings, run: Run
) -> tuple[list[Surveyed], pl.Series, Decisions]:
    """The buckets after the second step, the names of the pages, and the decisions."""
    targets = found.targets.take_texts()
    parameters = split_queries(targets)
    values = parameters.select("target", "value")
    numbering = Numbering(found.hosts.index, found.targets.index, hosts.to_list().index(""), values)
    counts, surveyed = Survey(), []
    for tables, bucket in run(functools.partial(survey, numbering), buckets):
        counts.add(tables)
        surveyed.append(bucket)
    names, name_of_target = name_pages(targets, parameters, counts["values"], settings)
    return surveyed, names, decide(counts, hosts, names, name_of_target, settings)


def _run_and_count(run: Run, advance: Advance, task: Any, buckets: Iterable[Any]) -> Iterator[Any]:
    for result in run(task, buckets):
        advance(1)
        yield result


def _emptying(buckets: list[Surveyed]) -> Iterator[Surveyed]:
    """So that a finished bucket's memory is free."""
    while buckets:
        yield buckets.pop(0)
