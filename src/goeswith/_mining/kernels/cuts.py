"""Cutting sets in two, in a table that lists every subset of its sets."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import kernel, lowest_bit

Rows = NDArray[np.int64]


@kernel
def confident_cuts(
    offsets: Rows,
    below: Rows,
    shares: NDArray[np.float64],
    wholes: Rows,
    min_confidence: float,
    row_of_mask: Rows,
    cuts: Rows,
) -> int:
    """Write the rows of each confident cut's whole, left and right, and return how many there are.

    `below[offsets[s] + p]` is the row of set s without its item p. A subset of a whole is a bit
    mask. If its first clear bit is p, it is the subset with that bit set, less its own item p.
    """
    one, written = np.uint64(1), np.uint64(0)
    for whole in wholes:
        full = (one << np.uint64(offsets[whole + 1] - offsets[whole])) - one
        row_of_mask[full] = whole
        for removed in range(one, full):
            position = np.uint64(lowest_bit(removed))
            parent = np.uint64(row_of_mask[(full ^ removed) | (one << position)])
            row_of_mask[full ^ removed] = below[np.uint64(offsets[parent]) + position]
        for removed in range(one, full):
            left = row_of_mask[full ^ removed]
            cuts[0, written], cuts[1, written], cuts[2, written] = whole, left, row_of_mask[removed]
            written += np.uint64(shares[whole] >= min_confidence * shares[np.uint64(left)])
    return int(written)
