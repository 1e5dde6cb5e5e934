"""From baskets to the top node of the search."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import kernel, unsigned
from goeswith._mining.kernels.masks import masks_to_rows, merge_as_masks, span_of
from goeswith._mining.kernels.rows import fill_lists, size_lists
from goeswith._mining.kernels.state import DROPPED, HEADER, LENGTH, WEIGHT, Cells, Entries, Words


@kernel
def count_items(
    offsets: NDArray[np.int64], codes: Cells, counts: NDArray[np.int64], seen: NDArray[np.int64]
) -> None:
    """Add to `counts` the rows that hold each code. `seen` starts as zeros."""
    for row in range(1, len(offsets)):
        for code in codes[offsets[row - 1] : offsets[row]]:
            counts[code] += seen[code] != row
            seen[code] = row


@kernel
def encode_block(
    offsets: NDArray[np.int64],
    codes: Cells,
    weights: Cells,
    ranks: Cells,
    size: int,
    listed: Entries,
    first: int,
    scratch: Cells,
    starts: Cells,
    masks: Words,
    cells: Cells,
    start: int,
) -> Cells:
    """Store baskets as rows of ranks below `size` in cells[start:], and return where each starts.

    Equal rows are merged, unless `masks` is empty. The `listed` entries, from position `first` on,
    learn how many of the rows hold them. `scratch` starts as zeros.
    """
    rows, free = 0, unsigned(start + (3 * len(weights) if len(masks) else 0))
    for basket in range(len(weights)):
        end = free + unsigned(HEADER)
        for code in codes[offsets[basket] : offsets[basket + 1]]:
            cells[end] = ranks[code]
            end += unsigned((ranks[code] != DROPPED) & (scratch[code] <= basket))
            scratch[code] = basket + 1
        length = end - free - unsigned(HEADER)
        cells[free + unsigned(WEIGHT)], cells[free + unsigned(LENGTH)] = weights[basket], length
        starts[rows] = free
        rows += length > 0
        free = end if length else free
    starts = starts[:rows]
    if len(masks):
        for rank in range(size):
            scratch[rank] = rank
        span = span_of(size)
        rows = merge_as_masks(cells, starts, scratch, size, span, size, masks, cells[start:])
        masks_to_rows(masks, span, rows, cells, start)
        starts = cells[start : start + rows]
    if len(listed):
        size_lists(cells, starts, listed, first, scratch)
    return starts


@kernel
def list_block(
    cells: Cells, starts: Cells, listed: Entries, first: int, spare: int, sort: bool, ends: Cells
) -> None:
    fill_lists(cells, starts, listed, first, spare, sort, ends)


@kernel
def deal_rows(
    cells: Cells,
    starts: Cells,
    shard_of_rank: Cells,
    cut: bool,
    cursors: NDArray[np.int64],
    lengths: Cells,
    weights: Cells,
    items: Cells,
) -> None:
    """Copy each row to every shard that has one of its items; with `cut`, up to the last of those.

    `cursors[shard]` is its next row, its next item, and the last row that it was given. With no
    room in `items`, only the cursors move.
    """
    for row in starts:
        first = unsigned(row + HEADER)
        whole = cells[row + LENGTH]
        for back in range(whole):
            shard = shard_of_rank[cells[first + unsigned(whole - 1 - back)]]
            if cursors[shard, 2] == row:
                continue
            length = unsigned(whole - back * cut)
            number, end = unsigned(cursors[shard, 0]), unsigned(cursors[shard, 1])
            if len(items):
                lengths[number], weights[number] = length, cells[row + WEIGHT]
                for index in range(length):
                    items[end + index] = cells[first + index]
            cursors[shard, 0], cursors[shard, 1], cursors[shard, 2] = number + 1, end + length, row
