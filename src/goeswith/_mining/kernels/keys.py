"""Two 32-bit numbers in one sortable integer, and a sort that compiles quickly."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, signed, subkernel

LOW = 0xFFFFFFFF


@inlined
def by_count(count: int, position: int) -> int:
    """A key that sorts the most frequent first, and equals by position."""
    return (-signed(count) << 32) | position


@inlined
def count_of(key: int) -> int:
    return -(key >> 32)


@subkernel
def sort_keys(keys: NDArray[np.int64], size: int) -> None:
    """Shell sort of keys[:size], which is plain insertion for the short runs that are usual."""
    gap = 1
    while gap < size >> 4:
        gap = 3 * gap + 1
    while gap:
        for last in range(gap, size):
            key, hole = keys[last], last
            while hole >= gap and keys[hole - gap] > key:
                keys[hole] = keys[hole - gap]
                hole -= gap
            keys[hole] = key
        gap //= 3
