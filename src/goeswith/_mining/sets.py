"""Many itemsets in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Sets:
    """Set s is `items[offsets[s]:offsets[s + 1]]`: as a rule, item numbers in order."""

    offsets: NDArray[np.int64]
    items: NDArray[Any]

    @classmethod
    def of_sizes(cls, sizes: NDArray[np.integer], items: NDArray[Any]) -> Self:
        return cls(running_total(sizes), items)

    @classmethod
    def of_matrix(cls, matrix: NDArray[Any]) -> Self:
        rows, size = matrix.shape
        return cls(np.arange(rows + 1, dtype=np.int64) * size, matrix.ravel())

    @classmethod
    def of_spans(
        cls, items: NDArray[Any], starts: NDArray[np.int64], stops: NDArray[np.int64]
    ) -> Self:
        offsets = running_total(sizes := stops - starts)
        cells = np.repeat(starts - offsets[:-1], sizes)
        cells += np.arange(offsets[-1])
        return cls(offsets, items[cells])

    @classmethod
    def joined(cls, parts: Sequence["Sets"]) -> Self:
        sizes = np.concatenate([part.sizes for part in parts])
        return cls.of_sizes(sizes, np.concatenate([part.items for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]

    def take(self, rows: NDArray[np.integer]) -> "Sets":
        return Sets.of_spans(self.items, self.offsets[rows], self.offsets[rows + 1])

    def read_only(self) -> "Sets":
        """Arrays from Polars cannot be made writable, and Numba compiles anew for each sort."""
        offsets = np.ascontiguousarray(self.offsets, np.int64).view()
        items = np.ascontiguousarray(self.items).view(np.uint32)
        offsets.flags.writeable = items.flags.writeable = False
        return Sets(offsets, items)

    def holding(self, items: Sequence[int] | NDArray[np.integer]) -> NDArray[np.bool_]:
        """Which sets have every one of `items`."""
        chosen = np.ones(len(self), bool)
        for item in items:
            has_it = np.zeros(len(self), bool)
            cells = np.flatnonzero(self.items == item)
            has_it[self.offsets.searchsorted(cells, "right") - 1] = True
            chosen &= has_it
        return chosen


def blank(size: int, dtype: Any) -> NDArray[Any]:
    """Like `np.empty`, from Arrow's pool, whose memory costs far fewer page faults."""
    return np.frombuffer(pa.allocate_buffer(int(size) * np.dtype(dtype).itemsize), dtype)


def running_total(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each of back-to-back runs of these sizes starts, and where the last ends."""
    totals = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=totals[1:])
    return totals
