"""Cutting itemsets into confident rules, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from goeswith._mining.kernels.sides import confident_moves
from goeswith._mining.measures import Cells
from goeswith._mining.sets import Sets, running_total
from goeswith._mining.supports import Supports, without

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

    def antecedents(self) -> Sets:
        return without(self.supports.sets, self.owners, self.consequents, self.supports.identity)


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
    if not shape.consequent:
        return _grow(supports, owners, consequents, shape)
    right = _as_sets(consequents, shape)
    counts = supports.count(without(supports.sets, owners, right, supports.identity))
    kept = np.flatnonzero(supports.counts[owners] / counts >= shape.min_confidence)
    return _yield_and_grow(supports, owners[kept], consequents[kept], counts[kept], shape)


def _yield_and_grow(
    supports: Supports,
    owners: NDArray[np.int64],
    consequents: NDArray[np.uint32],
    antecedent_counts: NDArray[np.int64],
    shape: RuleShape,
) -> Iterator[Rules]:
    """Moving an item to the right never raises confidence, so only confident rules are grown."""
    right = _as_sets(consequents, shape)
    cells = Cells(supports.counts[owners], antecedent_counts, supports.count(right), supports.total)
    yield Rules(supports, owners, right, cells)

    if consequents.shape[1] < shape.max_consequent_size:
        ends = supports.sets.offsets[1:][owners]
        sizes = ends - supports.sets.offsets[owners]
        can_grow = sizes > consequents.shape[1] + 1
        if consequents.shape[1] > len(shape.consequent):  # None is above a set's last item.
            can_grow &= consequents[:, -1] < supports.sets.items[ends - 1]
        roomy = np.flatnonzero(can_grow)
        for batch in _batches(sizes[roomy]):
            rows = roomy[batch]
            yield from _grow(supports, owners[rows], consequents.take(rows, 0), shape)


def _grow(
    supports: Supports, owners: NDArray[np.int64], consequents: NDArray[np.uint32], shape: RuleShape
) -> Iterator[Rules]:
    """Move one more item to the right in every way, each time one above the item moved last."""
    left = without(supports.sets, owners, _as_sets(consequents, shape), supports.identity)
    counts, kept = supports.count_subsets(left), np.empty((2, len(left.items)), np.int64)
    has_moved = consequents.shape[1] > len(shape.consequent)
    lowest = consequents[:, -1].copy() if has_moved else np.zeros(len(owners), np.uint32)
    is_pinned = np.zeros(supports.n_items, bool)
    is_pinned[list(shape.antecedent)] = True
    limits = (lowest, is_pinned, shape.min_confidence)
    size = confident_moves(left.offsets, left.items, counts, supports.counts[owners], *limits, kept)
    rows, cells = kept[:, :size]
    grown = np.empty((size, consequents.shape[1] + 1), np.uint32)
    for column in range(consequents.shape[1]):
        grown[:, column] = consequents[:, column][rows]
    grown[:, -1] = left.items[cells]
    return _yield_and_grow(supports, owners[rows], grown, counts[cells], shape)


def _as_sets(consequents: NDArray[np.uint32], shape: RuleShape) -> Sets:
    """Moved items come in order, so only the named ones before them call for a sort."""
    return Sets.of_matrix(np.sort(consequents) if shape.consequent else consequents)


def _batches(sizes: NDArray[np.int64]) -> list[slice]:
    """Runs of sets that have about `BATCH` cuts, or fewer where each cut is long."""
    if not len(sizes) or (sizes.max() < 32 and sizes.sum() <= BATCH):
        return [slice(None)] if len(sizes) else []
    work = running_total(sizes * (1 + sizes // 32))
    bounds = np.unique(work.searchsorted(np.arange(0, work[-1] + BATCH, BATCH)).clip(0, len(sizes)))
    return list(map(slice, bounds[:-1], bounds[1:]))
