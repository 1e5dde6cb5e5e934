"""Baskets and itemsets as Python objects, to arrays and back, with no loop of ours over items."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._core.garbage import collector_paused
from goeswith._mining.sets import Sets, running_total


def number_objects(baskets: Sequence[Collection[Any]]) -> tuple[Sets, list[Any]]:
    """Each basket as codes, and the distinct items in order of first appearance."""
    offsets = running_total(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    code_of: dict[Any, int] = defaultdict(itertools.count().__next__)
    items = itertools.chain.from_iterable(baskets)
    codes = np.fromiter(map(code_of.__getitem__, items), np.int32, offsets[-1])
    return Sets(offsets, codes), list(code_of)


def ascending(sets: Sets) -> Sets:
    """The same sets, each with its items in order."""
    bits = int(sets.items.max(initial=0)).bit_length()
    dtype: Any = np.uint32 if len(sets) << bits < 2**32 else np.uint64
    keys = np.repeat(np.arange(len(sets), dtype=dtype) << bits, sets.sizes)
    keys |= sets.items.astype(dtype)
    keys.sort()
    return Sets(sets.offsets, (keys & ((1 << bits) - 1)).astype(np.uint32))


def _by_size(sets: Sets) -> Iterator[tuple[NDArray[np.intp], NDArray[Any]]]:
    """For each size, which sets have it, and their items: one row for each position in a set."""
    sizes = sets.sizes
    for size in np.flatnonzero(np.bincount(sizes)):
        rows = np.flatnonzero(sizes == size)
        yield rows, sets.items[sets.offsets[rows] + np.arange(size)[:, None]]


def shortlex_order(sets: Sets) -> NDArray[np.intp]:
    """Smaller sets first, and those of one size in the order of a dictionary."""
    narrow = np.min_scalar_type(sets.items.max(initial=0))  # NumPy has a radix sort for these.
    runs = [rows[np.lexsort(items[::-1].astype(narrow))] for rows, items in _by_size(sets)]
    return np.concatenate([np.zeros(0, np.intp), *runs])


def as_frozensets(sets: Sets, labels: Sequence[Any]) -> NDArray[np.object_]:
    """Non-empty sets of positions in `labels`, as frozensets of the labels."""
    objects, frozen = as_objects(labels), np.empty(len(sets), object)
    with collector_paused():
        for rows, items in _by_size(sets):
            members = zip(*objects[items].tolist(), strict=True)
            frozen[rows] = np.fromiter(map(frozenset, members), object, len(rows))
    return frozen


def as_objects(values: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, object, len(values))
