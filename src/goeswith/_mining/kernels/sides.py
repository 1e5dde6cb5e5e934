"""Cutting sets into the two sides of a rule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import kernel, signed, unsigned
from goeswith._mining.kernels.lookup import Items, Positions
from goeswith._mining.kernels.state import ONE

_ABOVE_ALL = 1 << 32


@kernel
def subtract(
    offsets: Positions,
    items: Items,
    rows: Positions,
    removed_offsets: Positions,
    removed: Items,
    values: NDArray[Any],
    start: int,
    ends: Positions,
    rest: NDArray[Any],
) -> None:
    """Write set `rows[r]` without the r-th removed set, which it holds, from rest[start] on.

    Item i is written as `values[i]`, and `ends` gets where each set ends.
    """
    end = unsigned(start)
    for index in range(len(rows)):
        source, stop = unsigned(offsets[rows[index]]), unsigned(offsets[rows[index] + 1])
        gone, last = removed_offsets[index], removed_offsets[index + 1] - 1
        while gone < last:
            if items[source] == removed[gone]:
                gone += 1
            else:
                rest[end], end = values[items[source]], end + ONE
            source += ONE
        # With at most one item left to skip, which is the usual case, there is no need to branch.
        skipped = removed[last] if gone == last else _ABOVE_ALL
        for cell in range(source, stop - unsigned(gone == last)):
            rest[end] = values[items[cell + unsigned(items[cell] >= skipped)]]
            end += ONE
        ends[index] = end


@kernel
def confident_moves(
    offsets: Positions,
    items: Items,
    counts: Positions,
    joint: Positions,
    lowest: Items,
    is_pinned: NDArray[np.bool_],
    min_confidence: float,
    kept: Positions,
) -> int:
    """List the row and cell of each item whose move off its antecedent gives a confident rule.

    `counts` has, for each cell, the count of what would be left. Row r may only move items from
    `lowest[r]` up. Returns how many were listed.
    """
    size = unsigned(0)
    for row in range(len(joint)):
        for cell in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            kept[0, size], kept[1, size] = row, cell
            may_move = (items[cell] >= lowest[row]) & (not is_pinned[items[cell]])
            # Division rounds 7 / 25 to the very float that 0.28 is read as, so none is lost.
            size += unsigned(may_move & (joint[row] / counts[cell] >= min_confidence))
    return signed(size)
