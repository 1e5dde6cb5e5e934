import io
import logging
import sys
import threading
import time

import pytest

from goeswith._cli import messages
from goeswith._cli.bars import status
from goeswith._core.progress import display, progress


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        deadline = time.monotonic() + 300
        while text not in self.getvalue():
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def use(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    return lambda stream: monkeypatch.setattr(sys, "stderr", stream) or stream


def test_long_work_shows_a_bar_below_the_messages(use, monkeypatch):
    monkeypatch.setattr(messages, "PATIENCE", 0)
    screen = use(Terminal())
    with messages.telling(quiet=False), progress("Reading", 1000, "files") as advance:
        advance(250)
        screen.wait_for("25%")
        logging.getLogger("goeswith").info("A notice.")
    before, after = screen.getvalue().split("A notice.\n")
    assert before.endswith("\x1b[2K")  # The bar's line was erased first.
    assert "Reading" in after
    assert "files/s" in after
    assert after.rindex("\x1b[?25h") > after.rindex("\x1b[?25l")  # The cursor is back.


def test_short_work_shows_nothing(use, monkeypatch):
    monkeypatch.setattr(messages, "PATIENCE", 600)
    screen = use(Terminal())
    with messages.telling(quiet=False), progress("Reading", 1, "files") as advance:
        advance(1)
        timers = [thread for thread in threading.enumerate() if isinstance(thread, threading.Timer)]
    assert screen.getvalue() == ""
    assert [timer.finished.is_set() for timer in timers] == [True]


@pytest.mark.parametrize(("stream", "quiet"), [(Terminal, True), (io.StringIO, False)])
def test_there_are_no_bars_when_quiet_or_in_a_pipe(use, stream, quiet):
    use(stream())
    with messages.telling(quiet=quiet):
        assert display.get() is None


@pytest.mark.parametrize(
    ("total", "done", "unit", "text"),
    [
        (1e9, 2e8, "bytes", "20%  50.0 MB/s  0:00:16 left"),
        (10, 2, "pages", "20%  0.5 pages/s  0:00:16 left"),
        (None, 8000, "documents", "2,000 documents/s  0:00:04"),
        (None, 0, "documents", "0:00:04"),
    ],
)
def test_a_bar_gives_the_rate_and_the_time_left(total, done, unit, text):
    work = messages.Work("Reading", total, unit)
    work.advance(done)
    assert status(work, seconds=4) == text
