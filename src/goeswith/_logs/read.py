"""`read_logs`: three steps, each a function of one partition, and the decisions between them."""

import contextlib
import functools
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import polars as pl

from goeswith._core.errors import warn
from goeswith._core.files import PathLike, Paths
from goeswith._core.progress import progress
from goeswith._core.tasks import run_tasks, thread_count
from goeswith._logs import bots, proxies
from goeswith._logs.agents import Agent
from goeswith._logs.background import find_background
from goeswith._logs.blocks import Source, find_sources, plan_parts
from goeswith._logs.buckets import make_buckets
from goeswith._logs.hits import Gathered, gather
from goeswith._logs.index import Dictionary
from goeswith._logs.ledger import Outcome, ledger_table
from goeswith._logs.pages import name_pages, split_queries
from goeswith._logs.sessions import Sessions
from goeswith._logs.settings import Settings
from goeswith._logs.sites import Sites, find_sites
from goeswith._logs.store import Stored, WorkFolder
from goeswith._logs.survey import Numbering, Survey, survey
from goeswith._logs.tally import Account
from goeswith._logs.views import Views
from goeswith._logs.visits import Decisions, visit
from goeswith._logs.wording import counted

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
    sources = sorted(find_sources(paths), key=_oldest_first)
    folder = WorkFolder(work_dir)
    run = functools.partial(run_tasks, threads=threads, executor=executor)
    is_large = work_dir is not None or sum(source.size or 0 for source in sources) > MEMORY_BYTES
    jobs = (
        (part, folder.path if is_large or part.offset > MEMORY_BYTES else None)
        for part in plan_parts(sources, thread_count(threads) if executor is None else None)
    )
    try:
        found = _gather(sources, run(functools.partial(gather, settings), jobs))
        return _sessionise(found, settings, folder, run)
    except BaseException:
        folder.remove()
        raise


def _oldest_first(source: Source) -> tuple[str, int, str]:
    """`access.log.2.gz`, `access.log.1`, `access.log`: this settles ties within one second."""
    rotated = re.fullmatch(r"(.*?)\.(\d{1,4})(?:\.[a-z]\w\w?)?", source.name)
    return (rotated[1], -int(rotated[2]), source.name) if rotated else (source.name, 0, "")


@dataclass
class _Found:
    """All that the first step leaves."""

    account: Account
    hits: list[Stored] = field(default_factory=list)
    signs: list[Stored] = field(default_factory=list)
    rows: int = 0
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
            found.rows += part.rows
            found.hosts.add(part.hosts)
            found.targets.add(part.targets)
            found.outcomes += part.outcomes
            advance(part.size)
    return found


def _sessionise(found: _Found, settings: Settings, folder: WorkFolder, run: Run) -> Sessions:
    warnings = found.account.close()
    hosts, targets = found.hosts.take_texts()["name"], found.targets.take_texts()
    parameters = split_queries(targets)
    nowhere = hosts.to_list().index("")
    values = parameters.select("target", "value")
    numbering = Numbering(found.hosts.index, found.targets.index, nowhere, values)
    buckets = make_buckets(found.hits, found.signs, found.rows, folder.path_if_used)
    found.hits.clear()
    found.signs.clear()

    with progress("Finding visits", 2 * len(buckets), "steps") as advance:
        counts, surveyed = Survey(), []
        for tables, bucket in run(functools.partial(survey, numbering), _draining(buckets)):
            counts.add(tables)
            surveyed.append(bucket)
            advance(1)
        if is_hidden := proxies.hides_visitors(counts):
            warnings.append(proxies.REMEDY)
            warn(proxies.REMEDY)
        sites = find_sites(counts, hosts.to_list(), settings.site)
        names, numbers = name_pages(targets, parameters, counts["values"], settings)
        agents = dict(counts["agents"].iter_rows())
        decisions = Decisions(
            settings,
            sites,
            numbers,
            names if settings.include or settings.exclude else None,
            # Unless the server logs no agents, and so leaves nearly all of them empty.
            empty_agent_is_bot=not settings.keep_bots
            and 10 * agents.get(Agent.BROWSER, 0) > agents.get(Agent.EMPTY, 0),
            judge_behaviour=not settings.keep_bots and not is_hidden,
            assetless=bots.find_assetless(counts.styles, sites),
            background=find_background(counts["targets"]),
        )
        del counts, targets, parameters
        visits = list(_counting(run(functools.partial(visit, decisions), _draining(surveyed)), advance))

    folder.keep_only(bucket.views for bucket in visits)
    lines = sum((bucket.outcomes for bucket in visits), found.outcomes)
    lines[Outcome.IGNORED] = sum(tally.ignored for tally in found.account.logs)
    lines[Outcome.UNPARSED] = sum(tally.unparsed for tally in found.account.logs)
    views = Views(visits, sites.names, names, hosts, folder)
    _log_summary(lines, views, sites, is_hidden)
    broken = pl.concat(bucket.broken for bucket in visits)
    return Sessions(views, broken, ledger_table(lines), found.account.unparsed(), warnings)


def _draining(items: list[Any]) -> Iterator[Any]:
    """Let go of each item as it is handed out."""
    while items:
        yield items.pop(0)


def _counting(results: Iterator[Any], advance: Callable[[float], None]) -> Iterator[Any]:
    for result in results:
        advance(1)
        yield result


def _log_summary(lines: Counter[Outcome], views: Views, sites: Sites, is_hidden: bool) -> None:
    machines = (Outcome.BOT_AGENT, Outcome.BOT_CRAWLER, Outcome.BOT_NO_ASSETS, Outcome.BOT_RATE)
    names = [name for name in sites.names.gather(views.sites) if name]
    where = f" on {', '.join(names) if len(names) < 5 else counted(len(names), 'site')}"
    log.info(
        "%s: %s%s%s. Left out: %s by bots, %s, %s.",
        counted(lines.total(), "line"),
        counted(lines[Outcome.PAGE_VIEW], "page view"),
        "" if is_hidden else f" in {counted(views.n_sessions, 'visit')}",
        where if names else "",
        counted(sum(lines[outcome] for outcome in machines), "view"),
        counted(lines[Outcome.ASSET], "asset"),
        counted(lines[Outcome.UNPARSED], "unparsed line"),
    )
