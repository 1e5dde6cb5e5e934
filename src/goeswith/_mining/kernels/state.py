"""The memory of the depth-first search. Kernels allocate nothing: they say what they lack.

A *node* is an itemset, reached by adding one item at a time. Its *entries* are the items that are
still frequent among its rows: first the *candidates*, most frequent first, then the items that
were *passed* over on the way, which only closed and maximal searches keep. Branching on candidate
c makes a child whose candidates come from before c, and to which everything after c is passed.
An item in all of a node's rows is a *perfect* extension, and is never branched on.

Indexes are unsigned wherever they are loaded from memory, which spares Numba's test for negative
ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import unsigned

Cells = NDArray[np.uint32]
Words = NDArray[np.uint64]
Entries = NDArray[np.void]

ONE = unsigned(1)
DROPPED = 0xFFFFFFFF  # The position of an entry that a node does not keep.

ALL, CLOSED, MAXIMAL = range(3)

# Why the search returned.
DONE, NEEDS_PAGE, NEEDS_ENTRIES, NEEDS_CELLS, NEEDS_MASKS, NEEDS_WORDS = range(6)

# Positions in `Job.control`. A task's threshold is (BAR + task) >> 32, so that one number can say
# "this count, and one more from that task on", which is how ties for the last top place are cut.
BAR, NEXT_TASK = range(2)
# A task is a part of a top-level branch, numbered branch * MOST_PARTS + part.
MOST_PARTS = 8

# A row among `cells` is its weight, its length, then its entries' positions.
WEIGHT, LENGTH, HEADER = range(3)

ENTRY = np.dtype(
    [
        ("item", np.uint32),
        ("count", np.uint32),
        ("place", np.uint32),  # Start of the list of rows that hold it, or its bit in a mask.
        ("rows", np.uint32),  # Length of that list.
    ]
)

FRAME = np.dtype(
    [
        ("first", np.uint32),  # Its entries are entries[first : first + size].
        ("size", np.uint32),
        ("next", np.uint32),  # Branches next to stop - 1 are still to be taken.
        ("stop", np.uint32),
        ("leap", np.uint32),  # This branch takes all earlier candidates with it.
        ("leap_count", np.uint32),
        ("length", np.uint32),  # Its items are path[:length].
        ("optional", np.uint32),  # How many of those a listed set may leave out.
        ("width", np.uint32),  # Words in a bitset, or 0 if the node is stored as rows.
        ("span", np.uint32),  # Words in a mask.
        ("bits", np.uint32),  # Start of the bitset of its rows, which its passed mask follows.
        ("free", np.uint32),  # First cell that no node of rows uses.
    ]
)

CURSOR = np.dtype(
    [
        ("depth", np.uint32),
        ("task", np.uint32),
        ("shared", np.uint32),  # How much of the path is as the last record left it.
        ("records", np.uint32),  # How much of the page is used.
        ("steps", np.uint32),
    ]
)

# One node of the result. Its path is the first `shared` steps of the path before it, and then the
# page's next `length - shared` steps. A step is 2 * item, plus 1 if the item is optional.
RECORD = np.dtype(
    [
        ("task", np.uint32),
        ("count", np.uint32),
        ("shared", np.uint32),
        ("length", np.uint32),
        ("optional", np.uint32),
    ]
)


class Job(NamedTuple):
    """What all threads share."""

    root: NDArray[np.uint32]  # The cells of the top node.
    control: NDArray[np.int64]  # Raising BAR prunes, or stops, a running search.
    tasks: int
    first_branch: int
    parts: int
    kind: int
    min_size: int
    max_size: int


class Workspace(NamedTuple):
    """What one thread owns. A search resumes from exactly this."""

    cursor: NDArray[np.void]
    frames: NDArray[np.void]
    entries: Entries
    path: Cells
    cells: Cells
    masks: Words
    words: Words
    records: NDArray[np.void]
    steps: Cells
    # Scratch with a slot for each item. `tally` is all zero between uses.
    tally: Cells
    touched: Cells
    renumber: Cells
    keys: NDArray[np.int64]
