"""From baskets to the top node of the search."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import kernel, signed, unsigned
from goeswith._mining.kernels.masks import masks_to_rows, merge_as_masks, span_of
from goeswith._mining.kernels.rows import list_rows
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
def build_root(
    offsets: NDArray[np.int64],
    codes: Cells,
    weights: Cells,
    ranks: Cells,
    sort: bool,
    entries: Entries,
    first: int,
    stop: int,
    scratch: Cells,
    holders: Cells,
    masks: Words,
    cells: Cells,
) -> Cells:
    """Store baskets as rows of ranks, and return the list of those rows.

    Entries `first` to `stop` get their own lists. Equal rows are
    merged, unless `masks` is empty. `scratch` starts as zeros.
    """
    rows, size = 0, len(entries)
    free = unsigned(3 * len(weights) if len(masks) else 0)
    for basket in range(len(weights)):
        end = free + unsigned(HEADER)
        for code in codes[offsets[basket] : offsets[basket + 1]]:
            cells[end] = ranks[code]
            end += unsigned((ranks[code] != DROPPED) & (scratch[code] <= basket))
            scratch[code] = basket + 1
        length = end - free - unsigned(HEADER)
        cells[free + unsigned(WEIGHT)], cells[free + unsigned(LENGTH)] = weights[basket], length
        holders[rows] = free
        rows += length > 0
        free = end if length else free
    holders = holders[:rows]
    if len(masks):
        for rank in range(size):
            scratch[rank] = rank
        rows = merge_as_masks(cells, holders, scratch, size, span_of(size), size, masks, cells)
        free = unsigned(masks_to_rows(masks, span_of(size), rows, cells, 0))
        holders, sort = cells[:rows], False
    list_rows(cells, holders, entries[first:stop], first, signed(free), sort, scratch)
    return holders
