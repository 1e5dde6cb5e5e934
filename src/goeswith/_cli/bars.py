"""Progress bars, each with its rate and the time left."""

import contextlib
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.filesize import decimal
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

if TYPE_CHECKING:
    from goeswith._cli.messages import Work


class Bars:
    """Draws a list of work, which changes under it, until stopped. It leaves no trace."""

    def __init__(self, work: "list[Work]") -> None:
        self._work = work
        self._start()

    def stop(self) -> None:
        self._live.stop()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.stop()
        yield
        self._start()

    def _start(self) -> None:
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=self._draw,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)

    def _draw(self) -> Table:
        table = Table.grid(Column(no_wrap=True), Column(), Column(no_wrap=True), padding=(0, 2))
        for work in tuple(self._work):
            bar = ProgressBar(
                work.total, work.done, width=24, complete_style="blue", pulse_style="blue"
            )
            table.add_row(Text(work.description), bar, status(work, time.monotonic() - work.start))
        return table


def status(work: "Work", seconds: float) -> str:
    """As "40%  85.0 MB/s  0:00:12 left", or as much of that as is known."""
    if not work.done or not seconds:
        return _clock(seconds)
    rate = work.done / seconds
    amount = f"{rate:,.{int(rate < 10)}f} {work.unit}"
    speed = f"{decimal(int(rate)) if work.unit == 'bytes' else amount}/s"
    if not work.total:
        return f"{speed}  {_clock(seconds)}"
    done = min(work.done, work.total)
    return f"{done / work.total:.0%}  {speed}  {_clock((work.total - done) / rate)} left"


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
