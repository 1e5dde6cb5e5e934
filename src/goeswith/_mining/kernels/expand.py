"""From records to sets. A record stands for its fixed items with any of its optional ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, kernel, signed, unsigned
from goeswith._mining.kernels.keys import LOW, sort_keys


@kernel
def measure(
    records: NDArray[np.void],
    min_size: int,
    max_size: int,
    sets: NDArray[np.int64],
    items: NDArray[np.int64],
) -> None:
    """Count each record's sets within the sizes, and the items in them.

    `sets` comes in as the most to take of each, which also keeps 2 ** optional from overflowing.
    """
    for index in range(len(records)):
        optional = signed(records[index]["optional"])
        fixed = records[index]["length"] - optional
        found = listed = 0
        ways = 1.0
        for extra in range(min(optional, max_size - fixed) + 1):
            if fixed + extra >= min_size:
                taken = signed(min(ways + 0.5, sets[index] - found))
                found += taken
                listed += taken * (fixed + extra)
            ways = (
                _choose(optional, extra + 1)
                if ways > 1e15
                else ways * (optional - extra) / (extra + 1)
            )
        sets[index], items[index] = found, listed


@inlined
def _choose(among: int, taken: int) -> float:
    """The binomial coefficient afresh, for when a running product has lost its last digits."""
    ways = 1.0
    for step in range(min(taken, among - taken, 64)):
        ways = ways * (among - step) / (step + 1)
    return ways


@kernel
def expand(
    records: NDArray[np.void],
    steps: NDArray[np.uint32],
    sets: NDArray[np.int64],
    starts: NDArray[np.int64],
    min_size: int,
    values: NDArray[Any],
    scratch: NDArray[np.int64],
    offsets: NDArray[np.int64],
    items: NDArray[Any],
    counts: NDArray[np.int64],
) -> None:
    """Write `sets[r]` sets for each record r, smallest first, with their items in order.

    Each run of records of one task goes to the set and item positions in the next row of `starts`.
    Item i is written as `values[i]`. `scratch` starts as zeros.
    """
    path, fixed, optional, picks, slots = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    length = step = run = row = 0
    end = unsigned(0)
    for index in range(len(records)):
        record = records[index]
        if index == 0 or record["task"] != records[index - 1]["task"]:
            row, end = starts[run, 0], unsigned(starts[run, 1])
            run += 1
        step = _follow(path, length, record, steps, step)
        length = signed(record["length"])
        last = row + sets[index]
        if record["optional"] == 0 and row < last:
            for position in range(length):
                items[end] = values[unsigned(path[position] >> 33)]
                end += unsigned(1)
            offsets[row + 1], counts[row] = end, record["count"]
            row += 1
        if row == last:
            continue
        n_fixed, n_optional = _separate(path, length, fixed, optional)
        extra = max(min_size - n_fixed, 0)
        for position in range(extra):
            picks[position] = position
        while row < last:
            end = _merge(fixed, n_fixed, optional, picks, extra, slots, values, items, end)
            offsets[row + 1], counts[row] = end, record["count"]
            row += 1
            extra = _next_choice(picks, extra, n_optional)


@inlined
def _follow(
    path: NDArray[np.int64], length: int, record: np.void, steps: NDArray[np.uint32], step: int
) -> int:
    """Move `path`, kept sorted as (step, its position), on to `record`. Returns the next step."""
    kept = unsigned(0)
    for index in range(length):
        key = path[kept] = path[index]
        kept += unsigned((key & LOW) < record["shared"])
    fresh = record["length"] - signed(record["shared"])
    for position in range(signed(record["shared"]), signed(record["length"])):
        key, hole = (signed(steps[step]) << 32) | position, position
        while fresh <= 16 and hole and path[hole - 1] > key:
            path[hole] = path[hole - 1]
            hole -= 1
        path[hole] = key
        step += 1
    if fresh > 16:
        sort_keys(path, signed(record["length"]))
    return step


@inlined
def _separate(
    path: NDArray[np.int64], length: int, fixed: NDArray[np.int64], optional: NDArray[np.int64]
) -> tuple[int, int]:
    """Split the path in two. An optional item is kept with how many fixed ones precede it."""
    n_fixed = n_optional = 0
    for index in range(length):
        item, is_optional = path[index] >> 33, (path[index] >> 32) & 1
        fixed[n_fixed], optional[n_optional] = item, (item << 32) | n_fixed
        n_fixed += 1 - is_optional
        n_optional += is_optional
    return n_fixed, n_optional


@inlined
def _merge(
    fixed: NDArray[np.int64],
    n_fixed: int,
    optional: NDArray[np.int64],
    picks: NDArray[np.int64],
    extra: int,
    slots: NDArray[np.int64],
    values: NDArray[Any],
    items: NDArray[Any],
    end: int,
) -> int:
    """Write the fixed items and the picked optional ones, in order, from items[end] on.

    Both loops run as long as for the set before, and hold no branch: a textbook merge would spend
    its time on mispredictions.
    """
    for pick in range(extra):
        key = optional[unsigned(picks[pick])]
        slots[(key & LOW) + pick] = (key >> 32) + 1
    written = unsigned(0)
    for slot in range(unsigned(n_fixed + extra)):
        picked, slots[slot], next_fixed = slots[slot], 0, fixed[written]
        items[end + slot] = values[unsigned(picked - 1 + (next_fixed + 1) * (picked == 0))]
        written += unsigned(picked == 0)
    return end + unsigned(n_fixed + extra)


@inlined
def _next_choice(picks: NDArray[np.int64], taken: int, among: int) -> int:
    """Step to the next choice of as many, or the first of one more. Returns how many it takes."""
    moved = taken - 1
    while moved >= 0 and picks[moved] == among - taken + moved:
        moved -= 1
    if moved < 0:
        moved, taken, picks[0] = 0, taken + 1, -1
    picks[moved] += 1
    for position in range(moved + 1, taken):
        picks[position] = picks[position - 1] + 1
    return taken
