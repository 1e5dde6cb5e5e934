"""What goeswith raises and warns with. A message gives the cause, then the next step."""

import warnings
from collections.abc import Collection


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
