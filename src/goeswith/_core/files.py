"""Finding, opening and safely writing files."""

import contextlib
import glob
import io
import os
import re
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from goeswith._core.errors import Error, InputError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

STANDARD_INPUT = "-"

_REMOTE = re.compile(r"(?!https?:)[a-z][a-z0-9]+://")  # Web pages are fetched, not opened.


def find_files(paths: Paths) -> dict[str, bool]:
    """Expand folders and globs. Maps each file, once, to whether it was named outright."""
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    found: dict[str, bool] = {}
    first_name: dict[str, str] = {}
    for name in (os.fspath(path) for path in names):
        for file in _expand_remote(name) if _REMOTE.match(name) else _expand(name):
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


def _expand_remote(name: str) -> list[str]:
    with _remote(name) as (system, path):
        system.invalidate_cache()
        files = system.glob(path) if glob.has_magic(path) else [path]
        files = [found for file in files for found in system.find(file)]
    if not files:
        raise InputError(f"{name} does not exist.")
    scheme = name.partition("://")[0]
    return [f"{scheme}://{file}" for file in sorted(files) if not file.endswith("/")]


@contextlib.contextmanager
def _remote(name: str) -> Iterator[tuple[Any, str]]:
    """The fsspec file system that holds a URL such as s3://bucket/key, and the path within it."""
    try:
        import fsspec

        yield fsspec.url_to_fs(name)
    except ImportError as error:
        raise InputError(
            f"Reading {name} needs a package. For s3://, install goeswith with its [s3] extra; "
            "for other stores, their fsspec package."
        ) from error
    except Exception as error:  # Each store's client has errors of its own.
        raise InputError(f"Cannot read {name}: {error}") from error


def located(name: str) -> str:
    """A name that does not depend on the working folder, for a process that has another."""
    return name if name == STANDARD_INPUT or _REMOTE.match(name) else str(Path(name).absolute())


def file_size(name: str) -> int | None:
    """The bytes that a file takes, or None for a pipe, which can be read only once."""
    if _REMOTE.match(name):
        with _remote(name) as (system, path):
            return system.size(path)
    return Path(name).stat().st_size if name != STANDARD_INPUT and Path(name).is_file() else None


def is_plain(name: str) -> bool:
    """Whether a file is not compressed, so that it can be read from any position."""
    with _open_raw(name) as raw, _unpacked(raw) as file:
        return file is raw


@contextlib.contextmanager
def open_bytes(name: str) -> Iterator[BinaryIO]:
    """Open a file or standard input, undoing gzip, bzip2, xz or zstd whatever its name."""
    with _open_raw(name) as raw, _unpacked(raw) as file:
        yield file


class _Nameless(io.BufferedReader):
    """Leaves xopen no name to go by, so that it looks at the content."""

    name = ""


def _open_raw(name: str) -> BinaryIO:
    if _REMOTE.match(name):
        with _remote(name) as (system, path):
            return _Nameless(system.open(path, "rb", block_size=1 << 20))
    try:
        if name == STANDARD_INPUT:
            return _Nameless(io.FileIO(sys.stdin.fileno(), closefd=False))
        return _Nameless(io.FileIO(name))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error


def _unpacked(raw: BinaryIO) -> BinaryIO:
    from xopen import xopen

    return xopen(raw, "rb", threads=0)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` if the block succeeds, and vanishes if not."""
    target = Path(path).resolve()
    temporary = target.parent / f".{target.name}.{secrets.token_hex(4)}"
    try:
        if Path(path).exists() and not target.is_file():  # A pipe or a device must stay one.
            yield Path(path)
            return
        mode = target.stat().st_mode if target.exists() else 0o666
        if not mode & stat.S_IWUSR:  # Renaming would get round that.
            raise Error(f"Cannot write {path}: it is read-only.")
        temporary.touch(mode, exist_ok=False)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise Error(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
