"""Everything that goes to standard error: counts, notices and warnings."""

import contextlib
import logging
import re
import warnings
from collections.abc import Iterator

import click

from goeswith._core.errors import DataWarning

# Control characters and direction overrides: a stranger's text must not steer the terminal.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def tell(message: str) -> None:
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@contextlib.contextmanager
def telling(*, quiet: bool) -> Iterator[None]:
    """Show the library's warnings and, unless `quiet`, its log."""
    logger, handler = logging.getLogger("goeswith"), _Teller()
    logger.setLevel(logging.ERROR if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
