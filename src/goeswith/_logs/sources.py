"""The input files, and what their names say about rotation."""

import contextlib
import logging
import re
from collections.abc import Container
from typing import NamedTuple

from goeswith._core.files import Paths, file_size, find_files, located, open_bytes
from goeswith._logs.wording import listed

HEAD_BYTES = 1 << 16  # Enough of a file to tell what it is.

_ARCHIVE = re.compile(r"\.(?:gz|bz2|xz|zst)$")
_NUMBER_OR_DATE = re.compile(
    r"(?<=\.log)[._-]\d[^/\\]*$|\.\d+(?=\.log|$)"
    r"|[._-]?\d{4}[-_./]\d\d(?:[-_./T]\d\d)*|[._-]?\d{6,}"
)

log = logging.getLogger(__name__)


class Source(NamedTuple):
    """One input file."""

    name: str
    named: bool  # Given outright, and not found in a folder or by a glob.
    size: int | None
    location: str

    @property
    def series(self) -> str:
        """The name less what rotation adds, which all the files of one log share."""
        return _NUMBER_OR_DATE.sub("", _ARCHIVE.sub("", self.name))


def find_sources(paths: Paths) -> list[Source]:
    files = find_files(paths)
    if copies := {name for name in files if _is_packed_copy(name, files)}:
        log.info("Skipped, as also there unpacked: %s.", listed(sorted(copies)))
    return [
        Source(name, named, file_size(name), located(name))
        for name, named in files.items()
        if name not in copies
    ]


def oldest_first(source: Source) -> tuple[str, int, str]:
    """`access.log.2.gz`, `access.log.1`, `access.log`: this settles ties within one second."""
    rotated = re.fullmatch(r"(.*)\.(\d{1,4})", _ARCHIVE.sub("", source.name))
    return (rotated[1], -int(rotated[2]), source.name) if rotated else (source.name, 0, "")


def _is_packed_copy(name: str, names: Container[str]) -> bool:
    """`gunzip -k` leaves both files, and so does a rotation that is under way."""
    plain = _ARCHIVE.sub("", name)
    if plain == name or plain not in names:
        return False
    with contextlib.suppress(Exception), open_bytes(name) as packed, open_bytes(plain) as unpacked:
        head = packed.read(HEAD_BYTES)
        return unpacked.read(len(head)) == head
    return False  # Reading it will say what is wrong.
