"""Where tables wait between the steps: in memory, or as files in a private folder."""

import contextlib
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from goeswith._core.errors import Error, InputError
from goeswith._core.files import PathLike

Stored = pl.DataFrame | Path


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
        """Delete the other files. That takes a while, so it goes on beside the next step."""
        kept = {table for table in tables if isinstance(table, Path)}
        if not kept:
            self.remove()
        elif self._path:
            threading.Thread(target=_delete, args=[set(self._path.iterdir()) - kept]).start()

    def remove(self) -> None:
        if self._finalizer:
            self._finalizer()


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        with contextlib.suppress(OSError):  # It goes with the folder in any case.
            file.unlink()


def _remove(folder: Path) -> None:
    # Renamed first, so that a task still running elsewhere cannot add a file meanwhile.
    with contextlib.suppress(OSError):
        folder = folder.rename(folder.with_suffix(".gone"))
    shutil.rmtree(folder, ignore_errors=True)


def put(table: pl.DataFrame, folder: Path | None) -> Stored:
    """Keep a table, in `folder` if there is one."""
    if folder is None:
        return table
    with new_file(folder) as path:
        table.rechunk().write_ipc(path, record_batch_size=max(len(table), 1))
    return path


def get(table: Stored) -> pl.DataFrame:
    """Of a file, only the rows and the columns that are then used get read."""
    if not isinstance(table, Path):
        return table
    import pyarrow as pa

    with pa.memory_map(str(table)) as file:
        return pl.DataFrame(pa.ipc.open_file(file).read_all())


@contextlib.contextmanager
def new_file(folder: Path) -> Iterator[Path]:
    """A file for the block to write. A task that runs twice writes two."""
    path = folder / secrets.token_hex(8)
    with _writing(folder):
        path.touch(0o600)
        yield path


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
