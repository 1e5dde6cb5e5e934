"""A list that lives on disk."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import Any, TypeVar

from goeswith._core.errors import Error

Value = TypeVar("Value")


class Spool(Sequence[Value]):
    """Values in one temporary file that has no name, so that even a crash leaves nothing behind."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._starts: list[int] = []
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, value: Value) -> int:
        """Store a value, and return its index."""
        with self._lock:
            start = self._file.seek(0, 2)
            try:
                with open(self._file.fileno(), "wb", closefd=False) as writer:
                    pickle.dump(value, writer, protocol=5)
            except OSError as error:
                raise Error(
                    f"Cannot write to {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from error
            self._starts.append(start)
            return len(self._starts) - 1

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        with self._lock:
            self._file.seek(self._starts[index])
            with open(self._file.fileno(), "rb", closefd=False) as reader:
                return pickle.load(reader)
