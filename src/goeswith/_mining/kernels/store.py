"""Choosing how to store a node whose parent is stored as rows."""

import numpy as np

from goeswith._core.kernel import inlined, signed
from goeswith._mining.kernels.bits import masks_to_bitsets, plan_planes
from goeswith._mining.kernels.masks import MERGING_SPAN, masks_to_rows, merge_as_masks, span_of
from goeswith._mining.kernels.rows import copy_rows, fill_lists, size_lists
from goeswith._mining.kernels.state import (
    ALL,
    CLOSED,
    DONE,
    HEADER,
    MAXIMAL,
    NEEDS_CELLS,
    NEEDS_MASKS,
    NEEDS_WORDS,
    Cells,
    Workspace,
)

# Wider bitsets fall out of the cache, and one more round of merging rows is the better buy. Not so
# for maximal sets in dense rows: those hardly merge, and only bitsets leap over a frequent prefix.
_MAX_WIDTH = 2048
_DENSE = 0.25


@inlined
def store(
    work: Workspace,
    node: np.void,
    total: int,
    kind: int,
    source: Cells,
    holders: Cells,
    seen_below: int,
    items: int,
) -> int:
    """Store `node`, whose `holders` weigh `total` and have `items`, from its first free cell on."""
    size, candidates, start = signed(node["size"]), signed(node["stop"]), signed(node["free"])
    entries = work.entries[node["first"] : node["first"] + size]
    span, rows = span_of(size), len(holders)
    if start + (3 + HEADER) * rows + 2 * items + 4 > len(work.cells):
        return NEEDS_CELLS
    length = 0.0  # Of an average row.
    for index in range(size):
        length += entries[index]["count"] / total
    node["width"] = 0
    if span > MERGING_SPAN and not _bitsets_win(candidates, span, span_of(rows), rows, length):
        rows, free = copy_rows(
            source, holders, work.renumber, seen_below, candidates, work.cells, start
        )
        is_sorted = False
    else:
        if (rows + 3) * span > len(work.masks):
            return NEEDS_MASKS
        identifying = candidates if kind == CLOSED else size
        scratch = work.cells[start:]
        rows = merge_as_masks(
            source, holders, work.renumber, seen_below, span, identifying, work.masks, scratch
        )
        top, width = plan_planes(scratch[:rows], work.touched)
        fits = width <= _MAX_WIDTH or (kind == MAXIMAL and length > _DENSE * size)
        if fits and _bitsets_win(candidates, span, width, rows, length):
            node["width"], node["span"], node["free"] = width, span, start + rows
            return _store_bitsets(work, node, scratch[:rows], top)
        free, is_sorted = masks_to_rows(work.masks, span, rows, work.cells, start), True
    holders, sort = work.cells[start : start + rows], kind == ALL and not is_sorted
    size_lists(work.cells, holders, entries[:candidates], 0, work.touched)
    for index in range(candidates):
        entries[index]["place"], free = free, free + entries[index]["rows"]
    fill_lists(work.cells, holders, entries[:candidates], 0, free, sort, work.touched)
    node["free"] = free
    return DONE


@inlined
def _bitsets_win(candidates: int, span: int, width: int, rows: int, length: float) -> bool:
    """Compare what each form would cost to build and to count all pairs of candidates in.

    The constants were fitted to timings, and halving or doubling one changes little.
    """
    as_bitsets = candidates * candidates * (1 + width / 3) + 24 * span * width
    return as_bitsets < 2.5 * (rows + 4) * length * (length + 8)


@inlined
def _store_bitsets(work: Workspace, node: np.void, weights: Cells, top: int) -> int:
    width, size = signed(node["width"]), signed(node["size"])
    if node["free"] + 64 * width > len(work.cells):
        return NEEDS_CELLS
    # The shifts, the entries, and a stack as deep as the candidates can make it.
    if (1 + size) * width + (node["stop"] + 2) * (width + node["span"]) > len(work.words):
        return NEEDS_WORDS
    node["bits"] = (1 + size) * width
    for index in range(size):
        work.entries[node["first"] + index]["place"] = index
    mask_of_bit = work.cells[node["free"] :]
    masks_to_bitsets(work.masks, weights, work.touched, top, node, mask_of_bit, work.words)
    return DONE
