"""Everything that goes to standard error: counts, notices, warnings and progress."""

import contextlib
import logging
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from goeswith._core import progress
from goeswith._core.cells import printable
from goeswith._core.errors import DataWarning

if TYPE_CHECKING:
    from goeswith._cli.bars import Bars

PATIENCE = 0.7  # Seconds. Work that ends sooner shows no bar, and never loads Rich.


def tell(message: str) -> None:
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)


@contextlib.contextmanager
def telling(*, quiet: bool) -> Iterator[None]:
    """Show the library's warnings and, unless `quiet`, its log and its progress."""
    logger, teller = logging.getLogger("goeswith"), _Teller()
    logger.setLevel(logging.ERROR if quiet else logging.INFO)
    logger.addHandler(teller)
    token = progress.display.set(teller.track if sys.stderr.isatty() and not quiet else None)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = lambda message, *_, **__: teller.say(f"Warning: {message}")
            yield
    finally:
        progress.display.reset(token)
        logger.removeHandler(teller)
        logger.setLevel(logging.NOTSET)


class Work:
    """One stage of a job. Its own thread advances it, and the bars read it."""

    def __init__(self, description: str, total: float | None, unit: str) -> None:
        self.description, self.total, self.unit = description, total, unit
        self.done, self.start = 0.0, time.monotonic()

    def advance(self, amount: float) -> None:
        self.done += amount


class _Teller(logging.Handler):
    """Shares standard error between messages and the bars, which stay below them."""

    def __init__(self) -> None:
        super().__init__()
        self._work: list[Work] = []
        self._bars: Bars | None = None
        self._screen = threading.RLock()
        self._last = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())

    def say(self, message: str) -> None:
        with self._screen:
            if message != self._last:  # A report asks again for tables that explain themselves.
                with self._bars.paused() if self._bars else contextlib.nullcontext():
                    tell(message)
            self._last = message

    @contextlib.contextmanager
    def track(self, description: str, total: float | None, unit: str) -> Iterator[progress.Advance]:
        work = Work(description, total, unit)
        timer = threading.Timer(PATIENCE, self._show_bars)
        timer.daemon = True
        self._work.append(work)
        timer.start()
        try:
            yield work.advance
        finally:
            timer.cancel()
            self._work.remove(work)
            if not self._work:
                self._hide_bars()

    def _show_bars(self) -> None:
        from goeswith._cli.bars import Bars

        with self._screen:
            if self._work and not self._bars:
                self._bars = Bars(self._work)

    def _hide_bars(self) -> None:
        with self._screen:
            if self._bars:
                self._bars.stop()
            self._bars = None
