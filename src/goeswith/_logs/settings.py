"""The options of `read_logs`, checked once and handed to every task."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from goeswith._core.errors import InputError, check_choice
from goeswith._logs.addresses import site_name
from goeswith._logs.directives import check_format


@dataclass(frozen=True)
class Settings:
    log_format: str
    site: str | None
    timeout: int  # Microseconds.
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    keep_bots: bool
    keep_query: str | tuple[str, ...]

    @classmethod
    def check(
        cls,
        log_format: str,
        site: str | None,
        timeout: timedelta,
        include: str | Iterable[str],
        exclude: str | Iterable[str],
        keep_bots: bool,
        keep_query: str | Iterable[str],
    ) -> "Settings":
        check_format(log_format)
        if not isinstance(timeout, timedelta) or timeout <= timedelta(0):
            raise InputError(
                f"timeout must be a positive timedelta, as timedelta(hours=1); got {timeout!r}."
            )
        if isinstance(keep_query, str):
            check_choice("keep_query, unless it is a list,", keep_query, ("auto", "all", "none"))
        else:
            keep_query = _strings("keep_query", keep_query)
        if site is not None:
            if not isinstance(site, str) or not site:
                raise InputError(f"site must be a host name, such as example.com; got {site!r}.")
            site = pl.select(site_name(pl.lit(re.sub(r"^\w+://|/.*", "", site)))).item()
        microseconds = min(timeout // timedelta(microseconds=1), 1 << 62)
        globs = _strings("include", include), _strings("exclude", exclude)
        return cls(log_format, site, microseconds, *globs, bool(keep_bots), keep_query)


def _strings(name: str, given: str | Iterable[str]) -> tuple[str, ...]:
    values = (
        tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    )
    if not all(isinstance(value, str) for value in values):
        raise InputError(f"{name} must be a list of strings; got {given!r}.")
    return values
