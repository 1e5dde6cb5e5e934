"""Where tables wait between the steps: in memory, or as files in a private folder."""

import contextlib
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from goeswith._core.errors import Error, InputError
from goeswith._core.files import PathLike

Stored = pl.DataFrame | Path

_ROW_GROUPS = 32


class WorkFolder:
    """A folder that only its owner can read. It is made on first use, and goes with this object."""

    def __init__(self, parent: PathLike | None) -> None:
        if parent is not None and not Path(parent).is_dir():
            raise InputError(f"work_dir must be a folder that exists; {parent} is not.")
        self._parent = parent
        self._path: Path | None = None
        self._finalizer: weakref.finalize | None = None

    @property
    def path(self) -> Path:
        if self._path is None:
            with _writing(self._parent or tempfile.gettempdir()):
                self._path = Path(tempfile.mkdtemp(prefix="goeswith-", dir=self._parent)).resolve()
            self._finalizer = weakref.finalize(self, _remove, self._path)
        return self._path

    @property
    def path_if_used(self) -> Path | None:
        return self._path

    def keep_only(self, tables: Iterable[Stored]) -> None:
        kept = {table for table in tables if isinstance(table, Path)}
        if not kept:
            self.remove()
        elif self._path:
            for file in set(self._path.iterdir()) - kept:
                file.unlink()

    def remove(self) -> None:
        if self._finalizer:
            self._finalizer()


def _remove(folder: Path) -> None:
    # Renamed first, so that a task still running elsewhere cannot add a file meanwhile.
    with contextlib.suppress(OSError):
        folder = folder.rename(folder.with_suffix(".gone"))
    shutil.rmtree(folder, ignore_errors=True)


def put(table: pl.DataFrame, folder: Path | None, sorted_by: str | None = None) -> Stored:
    """Keep a table, in `folder` if there is one. A task that runs twice writes two files.

    A range of `sorted_by` can be read without the rest. A table that is only ever read whole is
    written as Arrow, in a quarter of the time.
    """
    if folder is None:
        return table
    path = folder / f"{secrets.token_hex(8)}.{'parquet' if sorted_by else 'arrow'}"
    with _writing(folder):
        path.touch(0o600)
        if sorted_by:
            _write_parquet(table, path, sorted_by)
        else:
            table.write_ipc(path)
    return path


def _write_parquet(table: pl.DataFrame, path: Path, sorted_by: str) -> None:
    import pyarrow.parquet

    # Polars' writer would spend as long again on dictionaries and statistics that hashes defeat.
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": [sorted_by]}
    rows = max(len(table) // _ROW_GROUPS, 4096)
    pyarrow.parquet.write_table(table.to_arrow(), path, rows, **plain)


def scan(table: Stored | list[Path]) -> pl.LazyFrame:
    if isinstance(table, pl.DataFrame):
        return table.lazy()
    is_arrow = isinstance(table, Path) and table.suffix == ".arrow"
    return (pl.scan_ipc if is_arrow else pl.scan_parquet)(table, glob=False)


def collect(query: pl.LazyFrame) -> pl.DataFrame:
    """For a query on one bucket. That fits in memory, where the older engine is twice as fast."""
    return query.collect(engine="in-memory")


@contextlib.contextmanager
def _writing(folder: PathLike) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise Error(
            f"A worker cannot see {folder}. Set work_dir (--work-dir) to a folder that all share."
        ) from error
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Error(
            f"Cannot write temporary files in {folder}: {cause}. "
            "Free some space there, or choose another work_dir (--work-dir)."
        ) from error
