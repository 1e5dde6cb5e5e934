"""From records to sets. A record stands for its fixed items with any of its optional ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, kernel, lowest_bit, popcount, signed, unsigned
from goeswith._mining.kernels.keys import LOW, sort_keys
from goeswith._mining.kernels.state import ONE, Cells

Integers = NDArray[np.int64]


class Output(NamedTuple):
    offsets: Integers
    items: NDArray[Any]
    counts: Integers
    # Empty, unless they are wanted.
    sizes: Integers
    supports: NDArray[np.float64]


@kernel
def measure(
    records: NDArray[np.void], min_size: int, max_size: int, sets: Integers, runs: Integers
) -> int:
    """Count each record's sets within the sizes, and return the number of runs of one task.

    `sets` comes in as the most to take of each, which also keeps 2 ** optional from overflowing.
    A row of `runs` gets its task, its sets and the items in them.
    """
    run = -1
    for index in range(len(records)):
        record = records[index]
        if run < 0 or record["task"] != runs[run, 0]:
            run += 1
            runs[run, 0], runs[run, 1], runs[run, 2] = record["task"], 0, 0
        optional = signed(record["optional"])
        fixed = record["length"] - optional
        found, ways = 0, 1.0
        for extra in range(min(optional, max_size - fixed) + 1):
            if extra:
                is_exact = ways <= 1e15
                ways = (
                    ways * (optional - extra + 1) / extra if is_exact else _choose(optional, extra)
                )
            if fixed + extra >= min_size:
                taken = signed(min(ways + 0.5, sets[index] - found))
                found += taken
                runs[run, 2] += taken * (fixed + extra)
        sets[index] = found
        runs[run, 1] += found
    return run + 1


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
    steps: Cells,
    sets: Integers,
    starts: Integers,
    min_size: int,
    baskets: int,
    values: NDArray[Any],
    scratch: Integers,
    out: Output,
) -> None:
    """Write `sets[r]` sets for each record r, smallest first, with their items in order.

    Each run of records of one task goes to the set and item positions in the next row of `starts`.
    Item i is written as `values[i]`.
    """
    path, first, second = scratch[0], scratch[1], scratch[2]
    length = step = run = row = end = 0
    for index in range(len(records)):
        record = records[index]
        if index == 0 or record["task"] != records[index - 1]["task"]:
            row, end, run = starts[run, 0], starts[run, 1], run + 1
        step = _follow(path, length, record, steps, step)
        length, rows = signed(record["length"]), range(row, row + sets[index])
        extra = max(min_size - length + record["optional"], 0)
        start = end
        if sets[index] and not record["optional"]:
            for position in range(unsigned(length)):
                out.items[unsigned(end) + position] = values[unsigned(path[position] >> 33)]
            end = out.offsets[row + 1] = end + length
        elif sets[index] and length <= 64:
            end = _write_short(path[:length], extra, first, values, out, rows, end)
        elif sets[index]:
            end = _write_long(path[:length], extra, first, second, values, out, rows, end)
        for position in range(unsigned(row), unsigned(row + sets[index])):
            out.counts[position] = record["count"]
            if len(out.sizes):
                stop = out.offsets[position + ONE]
                out.sizes[position], start = stop - start, stop
                out.supports[position] = record["count"] / baskets
        row += sets[index]


@inlined
def _follow(path: Integers, length: int, record: np.void, steps: Cells, step: int) -> int:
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
def _write_short(
    path: Integers,
    extra: int,
    lowest: Integers,
    values: NDArray[Any],
    out: Output,
    rows: range,
    end: int,
) -> int:
    """Write sets from `extra` optional items up, each a mask over the path. Returns the new end.

    No branch here depends on the items, which makes it three times as fast as `_write_long`.
    """
    fixed = optional = unsigned(0)
    size = n_optional = lowest[0] = 0  # lowest[k] is the mask of the first k optional items.
    for position in range(len(path)):
        is_optional = (path[position] >> 32) & 1
        optional |= unsigned(is_optional) << position
        fixed |= unsigned(1 - is_optional) << position
        size, n_optional = size + 1 - is_optional, n_optional + is_optional
        lowest[unsigned(n_optional)] = optional
    picked = unsigned(lowest[extra])
    for row in rows:
        mask = fixed | picked
        for cell in range(unsigned(end), unsigned(end + size + extra)):
            out.items[cell] = values[unsigned(path[unsigned(lowest_bit(mask))] >> 33)]
            mask &= mask - ONE
        end += size + extra
        out.offsets[row + 1] = end
        # The next choice: carry the lowest run of picks one up, and drop the rest to the bottom.
        carried = ((picked | ~optional) + (picked & (~picked + ONE))) & optional
        extra += carried == 0
        picked = carried | unsigned(lowest[unsigned(extra - popcount(carried))])
    return end


@inlined
def _write_long(
    path: Integers,
    extra: int,
    parted: Integers,
    picks: Integers,
    values: NDArray[Any],
    out: Output,
    rows: range,
    end: int,
) -> int:
    """As `_write_short`, by merging, in a time that follows the sets and not the path."""
    n_fixed = 0
    for key in path:
        n_fixed += 1 - ((key >> 32) & 1)
    fixed, optional = 0, n_fixed
    for key in path:  # The fixed items, then the optional ones.
        is_optional = (key >> 32) & 1
        parted[optional if is_optional else fixed] = key >> 33
        fixed, optional = fixed + 1 - is_optional, optional + is_optional
    for pick in range(extra):
        picks[pick] = n_fixed + pick
    for row in rows:
        fixed = pick = 0
        for _ in range(n_fixed + extra):
            is_pick = pick < extra and (fixed == n_fixed or parted[picks[pick]] < parted[fixed])
            out.items[end] = values[parted[picks[pick] if is_pick else fixed]]
            end, pick, fixed = end + 1, pick + is_pick, fixed + 1 - is_pick
        out.offsets[row + 1] = end
        extra = _next_choice(picks, extra, n_fixed, len(path))
    return end


@inlined
def _next_choice(picks: Integers, taken: int, start: int, stop: int) -> int:
    """Step to the next choice of as many, or the first of one more. Returns how many it takes."""
    moved = taken - 1
    while moved >= 0 and picks[moved] == stop - taken + moved:
        moved -= 1
    if moved < 0:
        moved, taken, picks[0] = 0, taken + 1, start - 1
    picks[moved] += 1
    for position in range(moved + 1, taken):
        picks[position] = picks[position - 1] + 1
    return taken
