"""Finding, opening and safely writing files."""

import contextlib
import glob
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from goeswith._core.errors import Error, InputError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

STANDARD_INPUT = "-"


def find_files(paths: Paths) -> dict[str, bool]:
    """Expand folders and globs. Maps each file, once, to whether it was named outright."""
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    found: dict[str, bool] = {}
    first_name: dict[str, str] = {}
    for name in (os.fspath(path) for path in names):
        for file in _expand(name):
            known = first_name.setdefault(os.path.realpath(file), file)
            found[known] = found.get(known, False) or file == name
    if not found:
        raise InputError("No file was given.")
    return found


def _expand(name: str) -> list[str]:
    path = Path(name).expanduser()
    if name == STANDARD_INPUT or (Path(name).exists() and not path.is_dir()):
        return [name]
    matches = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    files = [file for match in sorted(matches) for file in _files_under(match)]
    if not files:
        raise InputError(f"{name} holds no file." if matches else f"{name} does not exist.")
    return files


def _files_under(name: str) -> list[str]:
    if not Path(name).is_dir():
        return [name]
    inside = glob.glob("**", root_dir=name, recursive=True)  # noqa: PTH207 (skips hidden files)
    return [str(path) for path in sorted(Path(name, part) for part in inside) if path.is_file()]


@contextlib.contextmanager
def open_bytes(name: str) -> Iterator[BinaryIO]:
    """Open a file or standard input, undoing gzip, bzip2, xz or zstd whatever its name."""
    from xopen import xopen

    with contextlib.ExitStack() as stack:
        try:
            raw = sys.stdin.buffer if name == STANDARD_INPUT else Path(name).open("rb")  # noqa: SIM115
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from error
        if name != STANDARD_INPUT:
            stack.enter_context(raw)
        # Reopened by number, so that xopen has no name to go by and looks at the content.
        nameless = stack.enter_context(open(raw.fileno(), "rb", closefd=False))
        yield stack.enter_context(xopen(nameless, "rb", threads=0))


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` if the block succeeds, and vanishes if not."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        temporary.touch(target.stat().st_mode if target.exists() else 0o666, exist_ok=False)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise Error(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
