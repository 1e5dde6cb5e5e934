"""Accounting for every line of every file."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from goeswith._core.errors import InputError
from goeswith._logs.sources import Source
from goeswith._logs.wording import listed

SAMPLE_LINES = 100

log = logging.getLogger(__name__)


@dataclass
class Tally:
    """What some consecutive lines of one file held."""

    source: Source
    lines: int = 0
    requests: int = 0
    ignored: int = 0  # Blank lines and comments.
    sample: list[tuple[int, str]] = field(default_factory=list)  # Unparsed lines, by number.
    problem: str | None = None

    @property
    def unparsed(self) -> int:
        return self.lines - self.requests - self.ignored

    def extend(self, later: "Tally") -> None:
        room = SAMPLE_LINES - len(self.sample)
        self.sample += [(self.lines + line, text) for line, text in later.sample[:room]]
        self.lines += later.lines
        self.requests += later.requests
        self.ignored += later.ignored
        self.problem = later.problem or self.problem


class Account:
    """The tallies of all files, and what the user should hear about them."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._files = {source: Tally(source) for source in sources}

    def add(self, tallies: Iterable[Tally]) -> None:
        """Count lines. They must come in the order of each file."""
        for tally in tallies:
            self._files[tally.source].extend(tally)

    @property
    def logs(self) -> list[Tally]:
        """The files that are access logs, empty ones included."""
        return [tally for tally in self._files.values() if tally.requests or not tally.unparsed]

    @property
    def tallies(self) -> list[Tally]:
        return list(self._files.values())

    def close(self) -> list[str]:
        """Refuse what is no log. Returns warnings of what was lost."""
        files = self.tallies
        others = [tally for tally in files if tally.unparsed and not tally.requests]
        problems = [tally.problem for tally in files if tally.problem]
        has_requests = any(tally.requests for tally in files)
        for tally in others:
            if tally.source.named or not has_requests:
                raise InputError(_why_no_log(tally))
        if not has_requests:
            raise InputError(problems[0] if problems else "The log is empty: it holds no request.")
        if others:
            log.info("Skipped, as no access logs: %s.", listed([t.source.name for t in others]))
        unparsed = sum(tally.unparsed for tally in self.logs)
        if unparsed > 10 and 20 * unparsed > sum(tally.lines for tally in self.logs):
            file, line, _ = self.unparsed().row(0)
            problems.append(
                f"{unparsed:,} lines could not be read, the first being line {line} of {file}. "
                "See `unparsed` (--show unparsed), and give log_format if they are requests."
            )
        return problems

    def unparsed(self) -> pl.DataFrame:
        rows = [(tally.source.name, *line) for tally in self.logs for line in tally.sample]
        schema = {"file": pl.String, "line": pl.Int64, "text": pl.String}
        return pl.DataFrame(rows[:SAMPLE_LINES], schema, orient="row")


def _why_no_log(tally: Tally) -> str:
    name, first_line = tally.source.name, tally.sample[0][1]
    if name.lower().endswith((".zip", ".7z", ".rar")):
        return f"{name} is an archive of a kind that is not read. Unpack it, and give its folder."
    if name.lower().endswith(".parquet"):
        return f"{name} is Parquet, and logs are read as text. Save it as JSON lines."
    if re.match(r"\[\s*(\{|$)|\{$", first_line):
        return (
            f"{name} is JSON, but not one record a line. Convert it, as with: "
            "jq -c 'if type == \"array\" then .[] else . end'"
        )
    return (
        f"{name} is no access log in a format that is known. Its first line is:\n"
        f"  {first_line[:200]}\nIf it is one, give the server's LogFormat or log_format string as "
        "log_format (--log-format)."
    )
