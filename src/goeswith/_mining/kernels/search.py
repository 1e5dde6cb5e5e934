"""The depth-first search, on a stack of its own so that it can pause for memory and resume.

A step changes nothing that lasts until it knows that it has room, so it can simply be taken again.
"""

import numpy as np

from goeswith._core.kernel import (
    atomic_add,
    atomic_read,
    inlined,
    kernel,
    signed,
    unsigned,
)
from goeswith._mining.kernels.bits import (
    count_in_bits,
    enter_branch,
    is_covered,
    is_spoiled,
    leap_to,
    longest_frequent_prefix,
    mark_passed,
)
from goeswith._mining.kernels.keys import LOW, count_of, sort_keys
from goeswith._mining.kernels.rows import count_in_rows
from goeswith._mining.kernels.state import (
    ALL,
    BAR,
    DONE,
    MAXIMAL,
    MOST_PARTS,
    NEEDS_ENTRIES,
    NEEDS_PAGE,
    NEXT_TASK,
    Job,
    Workspace,
)
from goeswith._mining.kernels.store import store


@kernel
def search(job: Job, work: Workspace) -> int:
    """Take tasks and write their records, until none is left or `work` lacks room."""
    cursor = work.cursor[0]
    while True:
        min_count = (atomic_read(job.control, BAR) + cursor["task"]) >> 32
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
            frame["next"] = job.first_branch + task // job.parts
            frame["stop"] = frame["next"] + 1
            cursor["task"], cursor["shared"] = frame["next"] * MOST_PARTS + task % job.parts, 0


@inlined
def _take_branch(job: Job, work: Workspace, min_count: int) -> int:
    """Visit the top frame's next child: record it if it is a result, and open it if it has more."""
    cursor = work.cursor[0]
    parent, child = work.frames[cursor["depth"]], work.frames[cursor["depth"] + 1]
    if parent["first"] + 2 * parent["size"] > len(work.entries):
        return NEEDS_ENTRIES
    if cursor["records"] == len(work.records) or cursor["steps"] + len(work.path) > len(work.steps):
        return NEEDS_PAGE
    branch, entry = signed(parent["next"]), work.entries[parent["first"] + parent["next"]]
    total, source = signed(entry["count"]), work.cells if cursor["depth"] else job.root
    holders = source[entry["place"] : entry["place"] + entry["rows"]]
    seen_below = branch if job.kind == ALL else signed(parent["size"])
    chosen = passed = items = 0
    if job.kind == ALL and signed(parent["length"] - parent["optional"]) + 1 >= job.max_size:
        pass  # No item can follow.
    elif parent["width"]:
        total, chosen = _count_in_bits(job, work, parent, child, min_count)
    else:
        scratch = (work.tally, work.touched, work.renumber, work.keys)
        chosen, passed, items = count_in_rows(
            source, holders, branch, seen_below, min_count, *scratch
        )
    if chosen < 0 or not _adopt(work, parent, child, total, chosen, passed, job.kind == ALL):
        return DONE
    smallest, largest = child["length"] - child["optional"], child["length"] + child["stop"]
    if smallest > job.max_size or largest < job.min_size:
        return DONE

    if child["stop"]:
        if parent["width"] == 0:
            status = store(work, child, total, job.kind, source, holders, seen_below, items)
            if status != DONE:
                return status
        _open(job, work, child, min_count)
    is_result = job.kind != MAXIMAL or child["size"] == 0
    is_repeat = parent["first"] == 0 and cursor["task"] % MOST_PARTS != 0
    if is_result and not is_repeat and child["length"] >= job.min_size:
        _record(work, child, total)
    return DONE


@inlined
def _count_in_bits(
    job: Job, work: Workspace, parent: np.void, child: np.void, min_count: int
) -> tuple[int, int]:
    """The child's count and its number of frequent candidates, or -1 if it can give no result."""
    words, mask_of_bit = work.words, work.cells[parent["free"] :]
    entry = work.entries[parent["first"] + parent["next"]]
    earlier = work.entries[parent["first"] : parent["first"] + parent["next"]]
    total = signed(entry["count"])
    if job.kind == ALL and len(earlier) == 0:
        return total, 0
    enter_branch(words, parent, child, entry["place"])
    if len(earlier) == parent["leap"] > 0:
        leap_to(words, child, earlier)
        total = signed(parent["leap_count"])
    if job.kind != ALL and is_spoiled(words, work.masks, mask_of_bit, child, 0, work.touched):
        return total, -1
    # At a count of 1 a maximal set is a whole row, and none below here can hold a passed item.
    if job.kind == MAXIMAL and min_count == 1 and is_covered(words, child):
        return total, -1
    chosen = count_in_bits(words, child, total, earlier, min_count, work.keys)
    if job.kind == MAXIMAL and total > min_count:
        for key in work.keys[:chosen]:
            if count_of(key) < total:
                return total, chosen
        if is_spoiled(words, work.masks, mask_of_bit, child, total - min_count, work.touched):
            return total, -1
    return total, chosen


@inlined
def _adopt(
    work: Workspace,
    parent: np.void,
    child: np.void,
    total: int,
    chosen: int,
    passed: int,
    is_optional: bool,
) -> bool:
    """Turn the counted items into the child's path and entries. False if it is not closed."""
    cursor, length, keys = work.cursor[0], parent["length"], work.keys
    cursor["shared"] = min(cursor["shared"], length)
    work.path[length] = 2 * work.entries[parent["first"] + parent["next"]]["item"]
    child["first"], child["free"] = parent["first"] + parent["size"], parent["free"]
    for index in range(passed):
        if count_of(keys[len(keys) - 1 - index]) == total:
            return False
    if chosen > 1:
        sort_keys(keys, chosen)
    size = perfect = 0
    for index in range(chosen + passed):
        key = keys[unsigned(index if index < chosen else len(keys) - 1 - index + chosen)]
        sibling = work.entries[parent["first"] + (key & LOW)]
        if count_of(key) < total:
            entry = work.entries[child["first"] + size]
            entry["item"], entry["place"] = sibling["item"], sibling["place"]
            entry["count"], entry["rows"] = count_of(key), 0
            work.renumber[key & LOW] = size
            size += 1
        else:
            perfect += 1
            work.path[length + perfect] = 2 * sibling["item"] + is_optional
    child["size"], child["stop"] = size, chosen - perfect
    child["length"] = length + 1 + perfect
    child["optional"] = parent["optional"] + perfect * is_optional
    return True


@inlined
def _open(job: Job, work: Workspace, child: np.void, min_count: int) -> None:
    """Make `child` the top frame, and settle which of its branches to take."""
    cursor, entries = work.cursor[0], work.entries[child["first"] : child["first"] + child["size"]]
    child["leap"] = 0
    if job.kind == MAXIMAL and child["width"] and child["stop"] > 1:
        # No part of a frequent set is maximal, so the branches before its last item lead nowhere.
        prefix = longest_frequent_prefix(work.words, child, entries[: child["stop"]], min_count)
        child["leap"], child["leap_count"] = prefix
    child["next"] = max(child["leap"], job.min_size - child["length"] - 1)
    if cursor["depth"] == 0:
        # Parts must agree on their bounds, and a rising threshold leaves each other candidates.
        part, most = cursor["task"] % MOST_PARTS, work.frames[0]["next"]
        child["next"] = max(child["next"], most * part // job.parts)
        child["stop"] = min(child["stop"], most * (part + 1) // job.parts)
    if job.kind != ALL and child["width"]:
        mark_passed(work.words, child, entries[child["next"] :])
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
