"""What goeswith raises and warns with. A message gives the cause, then the next step."""

import warnings
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any


class Error(Exception):
    """Base of every error that goeswith raises on purpose."""


class InputError(Error, ValueError):
    """The data or an option cannot be used."""


class LimitError(Error):
    """The job would outgrow a limit. Nothing was cut short: there is no result."""


class DataWarning(UserWarning):
    """There is a result, but something about the data bears on how to read it."""


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def whole_number(name: str, value: Any, least: int = 1, hint: str = "") -> int:
    """`value` as an int. A float such as 1e6 will do."""
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.{hint}")
    return int(value)  # type: ignore[call-overload]


def quoted(names: Sequence[str], most: int = 20) -> str:
    """The first few names, for a message."""
    return ", ".join(repr(name[:40]) for name in names[:most]) + ", ..." * (len(names) > most)
