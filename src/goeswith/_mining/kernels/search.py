"""The depth-first search, on a stack of its own so that it can pause for memory and resume.

A step changes nothing that lasts until it knows that it has room, so it can simply be taken again.
"""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import atomic_add, atomic_read, inlined, kernel, signed
from goeswith._mining.kernels.bits import (
    count_common,
    count_in_bits,
    fill_bitsets,
    intersect,
    longest_frequent_prefix,
    plan_planes,
)
from goeswith._mining.kernels.keys import LOW, count_of, sort_keys
from goeswith._mining.kernels.rows import (
    Cells,
    count_in_rows,
    list_rows,
    merge_rows,
    room_for_rows,
)
from goeswith._mining.kernels.state import (
    ALL,
    CLOSED,
    DONE,
    MAXIMAL,
    MIN_COUNT,
    NEEDS_CELLS,
    NEEDS_ENTRIES,
    NEEDS_PAGE,
    NEEDS_WORDS,
    NEXT_TASK,
    Job,
    Workspace,
)

# Wider bitsets fall out of the cache, and one more round of merging rows is the better buy.
_MAX_WIDTH = 2048
# With no more rows than this, merging them cannot save enough words to pay for itself.
_FEW_ROWS = 256


@kernel
def search(job: Job, work: Workspace) -> int:
    """Take tasks and write their records, until none is left or `work` lacks room."""
    cursor = work.cursor[0]
    while True:
        min_count = atomic_read(job.control, MIN_COUNT)
        frame = work.frames[cursor["depth"]]
        # Candidates are sorted, so if the threshold has risen past one it has passed the rest.
        if (
            frame["next"] < frame["stop"]
            and work.entries[frame["first"] + frame["next"]]["count"] >= min_count
        ):
            status = _take_branch(job, work, min_count)
            if status != DONE:
                return status
            frame["next"] += 1
        elif cursor["depth"]:
            cursor["depth"] -= 1
        else:
            task = atomic_add(job.control, NEXT_TASK, 1)
            if task >= job.tasks:
                return DONE
            cursor["task"], cursor["shared"] = task, 0
            frame["next"] = job.first_branch + task // job.parts
            frame["stop"] = frame["next"] + 1


@inlined
def _take_branch(job: Job, work: Workspace, min_count: int) -> int:
    """Visit the top frame's next child: record it if it is a result, and open it if it has more."""
    cursor = work.cursor[0]
    parent, child = work.frames[cursor["depth"]], work.frames[cursor["depth"] + 1]
    siblings = work.entries[parent["first"] : parent["first"] + parent["size"]]
    branch = signed(parent["next"])
    if parent["length"] + 1 + branch < job.min_size:
        return DONE
    if parent["first"] + parent["size"] + parent["size"] > len(work.entries):
        return NEEDS_ENTRIES
    if cursor["records"] == len(work.records) or cursor["steps"] + len(work.path) > len(work.steps):
        return NEEDS_PAGE

    entry, source = siblings[branch], work.cells if cursor["depth"] else job.root
    holders = source[entry["place"] : entry["place"] + entry["rows"]]
    seen_below = branch if job.kind == ALL else len(siblings)
    total, chosen, passed, items = signed(entry["count"]), 0, 0, 0
    if job.kind == ALL and (
        branch == 0 or parent["length"] - parent["optional"] + 1 >= job.max_size
    ):
        pass  # No item can follow.
    elif parent["width"]:
        total = _enter_bits(work.words, parent, child, siblings, branch)
        chosen, passed = count_in_bits(
            work, siblings, branch, child["bits"], parent["width"], total, job.kind, min_count
        )
    else:
        chosen, passed, items = count_in_rows(work, source, holders, branch, seen_below, min_count)
        for key in work.passed[:passed]:
            if count_of(key) == total:
                return DONE
    if passed < 0:
        return DONE

    candidates = _adopt(work, parent, child, siblings, total, chosen, passed, job.kind == ALL)
    if child["length"] - child["optional"] > job.max_size:
        return DONE
    if candidates and child["length"] + candidates >= job.min_size:
        if parent["width"] == 0:
            status = _store(job, work, parent, child, source, holders, seen_below, items)
            if status != DONE:
                return status
        _open(job, work, child, min_count)
    is_result = job.kind != MAXIMAL or child["size"] == 0
    is_repeat = parent["first"] == 0 and cursor["task"] % job.parts != 0
    if is_result and not is_repeat and child["length"] >= job.min_size:
        _record(work, child, total)
    return DONE


@inlined
def _enter_bits(
    words: NDArray[np.uint64],
    parent: np.void,
    child: np.void,
    siblings: NDArray[np.void],
    branch: int,
) -> int:
    """Push the bitset of the child's rows, and return their weight."""
    width = child["width"] = parent["width"]
    child["bits"] = parent["bits"] + width
    intersect(words, parent["bits"], siblings[branch]["place"], child["bits"], width)
    if branch == 0 or branch != parent["leap"]:
        return siblings[branch]["count"]
    for position in range(branch):
        intersect(words, child["bits"], siblings[position]["place"], child["bits"], width)
    return count_common(words, child["bits"], child["bits"], width)


@inlined
def _adopt(
    work: Workspace,
    parent: np.void,
    child: np.void,
    siblings: NDArray[np.void],
    total: int,
    chosen: int,
    passed: int,
    perfect_is_optional: bool,
) -> int:
    """Turn the counted items into the child's path and entries. Returns its candidates."""
    cursor, length = work.cursor[0], parent["length"]
    cursor["shared"] = min(cursor["shared"], length)
    work.path[length] = 2 * siblings[parent["next"]]["item"]
    child["first"] = parent["first"] + parent["size"]
    if chosen > 1:
        sort_keys(work.chosen, chosen)
    size = perfect = 0
    for index in range(chosen + passed):
        key = work.chosen[index] if index < chosen else work.passed[index - chosen]
        sibling = siblings[key & LOW]
        if count_of(key) == total:
            perfect += 1
            work.path[length + perfect] = 2 * sibling["item"] + perfect_is_optional
        else:
            entry = work.entries[child["first"] + size]
            entry["item"], entry["place"] = sibling["item"], sibling["place"]
            entry["count"], entry["rows"] = count_of(key), 0
            work.renumber[key & LOW] = size
            size += 1
    child["size"], child["stop"] = size, chosen - perfect
    child["length"] = length + 1 + perfect
    child["optional"] = parent["optional"] + perfect * perfect_is_optional
    return chosen - perfect


@inlined
def _store(
    job: Job,
    work: Workspace,
    parent: np.void,
    child: np.void,
    source: Cells,
    holders: Cells,
    seen_below: int,
    items: int,
) -> int:
    """Store the child of a node of rows: as bitsets where that looks cheaper, else as rows."""
    size, candidates = signed(child["size"]), signed(child["stop"])
    entries = work.entries[child["first"] : child["first"] + size]
    start = signed(parent["free"])
    if start + room_for_rows(len(holders), items) > len(work.cells):
        return NEEDS_CELLS
    kept = 0
    for index in range(size):
        kept += entries[index]["count"]
    length = kept / work.entries[parent["first"] + parent["next"]]["count"]

    rows, free = len(holders), start
    if rows > _FEW_ROWS or not _bitsets_win(size, (rows + 63) >> 6, rows, length):
        identifying = candidates if job.kind == CLOSED else size
        rows, free = merge_rows(
            source,
            holders,
            work.renumber,
            seen_below,
            identifying,
            work.marks,
            size,
            work.cells,
            start,
        )
        source, holders, seen_below = work.cells, work.cells[start : start + rows], size
        for position in range(size):
            work.renumber[position] = position
    plane_rows = work.touched
    top, width = plan_planes(source, holders, plane_rows)
    if free > start and not _bitsets_win(size, width, rows, length):
        child["width"] = 0
        child["free"] = list_rows(work.cells, holders, entries[:candidates], free)
        return DONE
    # The shifts, the entries, and a stack as deep as the candidates can make it.
    if (1 + size + candidates + 2) * width > len(work.words):
        return NEEDS_WORDS
    fill_bitsets(
        source, holders, work.renumber, seen_below, plane_rows, top, width, entries, work.words
    )
    child["width"], child["bits"] = width, (size + 1) * width
    return DONE


@inlined
def _bitsets_win(size: int, width: int, rows: int, length: float) -> bool:
    """Compare the cost of counting all pairs of `size` entries each way."""
    return width <= _MAX_WIDTH and size * size * (1 + width / 8) < 6 * rows * length * (length + 8)


@inlined
def _open(job: Job, work: Workspace, child: np.void, min_count: int) -> None:
    """Make `child` the top frame, and settle which of its branches to take."""
    cursor, candidates = work.cursor[0], child["stop"]
    child["leap"] = 0
    if job.kind == MAXIMAL and child["width"]:
        # No part of a frequent set is maximal, so the branches before its last item lead nowhere.
        entries = work.entries[child["first"] : child["first"] + candidates]
        child["leap"] = longest_frequent_prefix(
            work.words, entries, child["bits"], child["width"], min_count
        )
    child["next"] = child["leap"]
    if cursor["depth"] == 0:
        # Parts must agree on their bounds, and a rising threshold leaves each other candidates.
        part, most = cursor["task"] % job.parts, work.frames[0]["next"]
        child["next"] = max(child["leap"], most * part // job.parts)
        child["stop"] = min(candidates, most * (part + 1) // job.parts)
    cursor["depth"] += 1


@inlined
def _record(work: Workspace, node: np.void, count: int) -> None:
    cursor = work.cursor[0]
    record = work.records[cursor["records"]]
    record["task"], record["count"], record["shared"] = cursor["task"], count, cursor["shared"]
    record["length"], record["optional"] = node["length"], node["optional"]
    for index in range(cursor["shared"], node["length"]):
        work.steps[cursor["steps"]] = work.path[index]
        cursor["steps"] += 1
    cursor["records"] += 1
    cursor["shared"] = node["length"]
