"""How long work says where it is. The library prints nothing: a front end installs a display."""

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None, str], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextlib.contextmanager
def progress(description: str, total: float | None, unit: str) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done, in `unit`s such as "bytes"."""
    show = display.get()
    if show is None:
        yield lambda amount: None
    else:
        with show(description, total, unit) as advance:
            yield advance
