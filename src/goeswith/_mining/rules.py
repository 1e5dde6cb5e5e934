"""Cutting itemsets into confident rules, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._mining.kernels.lookup import subtract
from goeswith._mining.measures import Cells
from goeswith._mining.sets import Sets, running_total
from goeswith._mining.supports import Supports

# Candidate rules in a batch: enough to amortise Python, few enough to stay in the cache.
BATCH = 1 << 16


@dataclass(frozen=True)
class Rules:
    """Rule r has `consequents[r]` on its right, and the rest of set `owners[r]` on its left."""

    supports: Supports
    owners: NDArray[np.int64]
    consequents: Sets
    cells: Cells

    @classmethod
    def none(cls, supports: Supports) -> "Rules":
        empty = supports.counts[:0]
        consequents = Sets.of_matrix(np.zeros((0, 1), np.uint32))
        cells = Cells(empty, empty, empty, supports.total)
        return cls(supports, np.zeros(0, np.int64), consequents, cells)

    @classmethod
    def joined(cls, supports: Supports, parts: Sequence["Rules"]) -> "Rules":
        if len(parts) < 2:
            return parts[0] if parts else cls.none(supports)
        joint, left, right = (
            np.concatenate([part.cells[side] for part in parts]) for side in range(3)
        )
        return cls(
            supports,
            np.concatenate([part.owners for part in parts]),
            Sets.joined([part.consequents for part in parts]),
            Cells(joint, left, right, supports.total),
        )

    def __len__(self) -> int:
        return len(self.owners)

    def take(self, rows: NDArray[np.integer]) -> "Rules":
        joint, antecedent, consequent, total = self.cells
        cells = Cells(joint[rows], antecedent[rows], consequent[rows], total)
        return Rules(self.supports, self.owners[rows], self.consequents.take(rows), cells)

    def antecedents(self, values: NDArray[Any] | None = None) -> Sets:
        """The left sides, with item i written as `values[i]`, or as itself."""
        return _without(self.supports, self.owners, self.consequents, values)


@dataclass(frozen=True)
class RuleShape:
    """Which cuts of a set to try, and how confident they must be."""

    min_confidence: float = 0.0
    max_consequent_size: int = 1
    antecedent: Sequence[int] = ()
    consequent: Sequence[int] = ()


def owner_batches(supports: Supports, shape: RuleShape) -> list[NDArray[np.int64]]:
    """The listed sets that can give a rule, in batches that are independent of each other."""
    sizes, named = supports.sets.sizes, [*shape.antecedent, *shape.consequent]
    usable = supports.sets.holding(named) & (sizes > max(len(shape.consequent), 1))
    owners = np.flatnonzero(usable & (len(set(named)) == len(named)))
    return [owners[batch] for batch in _batches(sizes[owners])]


def confident_rules(
    supports: Supports, owners: NDArray[np.int64], shape: RuleShape
) -> Iterator[Rules]:
    """Every rule of these sets, in batches whose consequents are of one size."""
    consequents = np.tile(np.array(shape.consequent, np.uint32), (len(owners), 1))
    if shape.consequent:
        yield from _test_and_grow(supports, owners, consequents, shape)
    else:
        yield from _grow(supports, owners, consequents, shape)


def _test_and_grow(
    supports: Supports, owners: NDArray[np.int64], consequents: NDArray[np.uint32], shape: RuleShape
) -> Iterator[Rules]:
    """Moving an item to the right never raises confidence, so only confident rules are grown."""
    ascending = np.sort(consequents) if shape.consequent else consequents
    joint = supports.counts[owners]
    antecedent = supports.count(_without(supports, owners, Sets.of_matrix(ascending)))
    # Division rounds 7 / 25 to the very float that 0.28 is read as: none is lost on the threshold.
    kept = np.flatnonzero(joint / antecedent >= shape.min_confidence)
    owners, right = owners[kept], Sets.of_matrix(ascending[kept])
    cells = Cells(joint[kept], antecedent[kept], supports.count(right), supports.total)
    yield Rules(supports, owners, right, cells)

    size = consequents.shape[1]
    if size < shape.max_consequent_size:
        sizes = supports.sets.offsets[owners + 1] - supports.sets.offsets[owners]
        roomy = np.flatnonzero(sizes > size + 1)
        for batch in _batches(sizes[roomy]):
            yield from _grow(supports, owners[roomy[batch]], consequents[kept[roomy[batch]]], shape)


def _grow(
    supports: Supports, owners: NDArray[np.int64], consequents: NDArray[np.uint32], shape: RuleShape
) -> Iterator[Rules]:
    """Add one more item to each consequent in every way, each time above the one added last."""
    sets = supports.sets.take(owners)
    rows, items = np.repeat(np.arange(len(owners)), sets.sizes), sets.items
    if named := [*shape.antecedent, *shape.consequent]:
        is_free = ~np.isin(items, named)
        rows, items = rows[is_free], items[is_free]
    if consequents.shape[1] > len(shape.consequent):
        is_later = items > consequents[rows, -1]
        rows, items = rows[is_later], items[is_later]
    grown = np.column_stack([consequents[rows], items]) if consequents.size else items[:, None]
    yield from _test_and_grow(supports, owners[rows], grown, shape)


def _batches(sizes: NDArray[np.int64]) -> list[slice]:
    """Runs of sets that have about `BATCH` cuts, or fewer where each cut is long."""
    work = running_total(sizes * (1 + sizes // 32))
    bounds = np.unique(work.searchsorted(np.arange(0, work[-1] + BATCH, BATCH)).clip(0, len(sizes)))
    return list(map(slice, bounds[:-1], bounds[1:]))


def _without(
    supports: Supports, owners: NDArray[np.int64], removed: Sets, values: NDArray[Any] | None = None
) -> Sets:
    sets = supports.sets
    values = supports.identity if values is None else values
    size = (sets.offsets[owners + 1] - sets.offsets[owners]).sum() - len(removed.items)
    offsets, items = np.empty(len(owners) + 1, np.int64), np.empty(size + 1, values.dtype)
    subtract(
        sets.offsets, sets.items, owners, removed.offsets, removed.items, values, offsets, items
    )
    return Sets(offsets, items[:size])
