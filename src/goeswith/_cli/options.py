"""The flags that every command shares."""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from goeswith._cli.messages import telling
from goeswith._core.errors import Error, InputError
from goeswith._core.files import STANDARD_INPUT, find_files

Command = Callable[..., None]

SUFFIXES = (".csv", ".jsonl", ".parquet", ".html")
ALGORITHM = click.Choice(["auto", "apriori", "extended", "modified", "extended-lossy"])


@dataclass(frozen=True)
class Run:
    """What the shared flags asked for."""

    show: str
    format: str
    output: Path | None
    limit: int | None
    threads: int | None
    executor: Any


def shared_options(*tables: str) -> Callable[[Command], Command]:
    """Add the shared flags to a command, which gets a `Run`, its `inputs`, and its own flags."""
    flags = [
        click.option(
            "--show",
            type=click.Choice(tables),
            default=tables[0],
            show_default=True,
            help="The table to print.",
        ),
        click.option(
            "--format",
            type=click.Choice(["table", "csv", "jsonl"]),
            default="table",
            show_default=True,
            help="How to print it.",
        ),
        click.option(
            "-o",
            "--output",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write it to a .csv, .jsonl or .parquet file, or a whole report to .html.",
        ),
        click.option("--limit", type=click.IntRange(0), metavar="N", help="Keep the first N rows."),
        click.option("--threads", type=click.IntRange(1), metavar="N", help="Use N threads."),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        click.option("-q", "--quiet", is_flag=True, help="No counts, notices or progress."),
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def start(inputs: tuple[str, ...], scheduler: str | None, quiet: bool, **own: Any) -> None:
            shared = {name: own.pop(name) for name in ("show", "format", "output", "limit")}
            threads = own.pop("threads")
            if shared["output"]:
                _check_output(shared["output"], inputs)
            if threads:  # Read when Polars and NumPy are first imported, which is after this.
                os.environ.update(POLARS_MAX_THREADS=str(threads), OMP_NUM_THREADS=str(threads))
            with telling(quiet=quiet), _connected(scheduler) as executor:
                command(Run(**shared, threads=threads, executor=executor), inputs, **own)

        return functools.reduce(lambda wrapped, flag: flag(wrapped), reversed(flags), start)

    return decorate


def given(**flags: Any) -> dict[str, Any]:
    """The flags that the user set. The library's own signatures hold the defaults."""
    return {name: value for name, value in flags.items() if value is not None and value != ()}


def flag_for(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def names_in(lists: tuple[str, ...]) -> tuple[str, ...]:
    """The names given to a flag that may be repeated, and takes several parted by commas."""
    return tuple(" ".join(lists).replace(",", " ").split())


def _check_output(output: Path, inputs: tuple[str, ...]) -> None:
    if output.suffix.lower() not in SUFFIXES:
        raise click.BadParameter(f"use a name ending in {', '.join(SUFFIXES)}.", param_hint="-o")
    if not output.parent.is_dir():
        raise Error(f"Cannot write {output}: the folder {output.parent} does not exist.")
    if not output.exists() and not os.access(output.parent, os.W_OK):
        raise Error(f"Cannot write {output}: the folder {output.parent} is read-only.")
    if not output.exists():
        return
    for name in inputs:
        with contextlib.suppress(InputError, OSError):  # URLs are no files.
            files = [sys.stdin.fileno()] if name == STANDARD_INPUT else find_files(name)
            if any(os.path.samestat(output.stat(), os.stat(file)) for file in files):  # noqa: PTH116
                raise Error(f"{output} is one of the inputs. Choose another name for -o.")


@contextlib.contextmanager
def _connected(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise Error("--scheduler needs Dask. Install goeswith with its [dask] extra.") from error
    # Dask logs tracebacks of failures that reach us as errors anyway.
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).info("Waiting for workers to join %s.", scheduler)
        yield client
