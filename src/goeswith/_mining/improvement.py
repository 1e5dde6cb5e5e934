"""How much more confident a rule is than the best rule with only part of its antecedent."""

import numpy as np
from numpy.typing import NDArray

from goeswith._core.errors import LimitError
from goeswith._mining.measures import MEASURES, Numbers
from goeswith._mining.rules import BATCH, Rules
from goeswith._mining.sets import Sets
from goeswith._mining.supports import Supports, distinct

# Items in one layer of simpler rules. A single antecedent of 25 items comes to about this.
_MAX_LAYER = 2**30 // 4


def improvement(rules: Rules) -> Numbers:
    """The empty antecedent counts as a part, so a rule with a lift of 1 improves on nothing."""
    best = np.zeros(len(rules))
    widths = rules.consequents.sizes
    for width in np.unique(widths):
        alike = np.flatnonzero(widths == width)
        for rows in np.array_split(alike, 1 + len(alike) // BATCH):
            best[rows] = _best_simpler(rules.take(rows))
    return MEASURES["confidence"](rules.cells) - best


def without_redundant(rules: Rules) -> Rules:
    """The rules that improve on every simpler one. Their consequents must be of one size."""
    # Dropping single items exposes nearly all redundant rules, and is not exponential.
    antecedents, confidence = rules.antecedents(), MEASURES["confidence"](rules.cells)
    promising = np.zeros(len(rules), bool)
    for size in np.unique(antecedents.sizes):
        rows = np.flatnonzero(antecedents.sizes == size)
        matrix = _as_matrix(rules, antecedents, rows)
        width = matrix.shape[1] - size
        for column in range(width, matrix.shape[1]):
            better = confidence[rows] > _confidence(
                rules.supports, np.delete(matrix, column, 1), width
            )
            rows, matrix = rows[better], matrix[better]
        promising[rows] = True
    rules = rules.take(np.flatnonzero(promising))
    return rules.take(np.flatnonzero(improvement(rules) > 0))


def _best_simpler(rules: Rules) -> Numbers:
    """Go down through ever shorter antecedents, each listed once, then carry the best back up."""
    antecedents, width = rules.antecedents(), int(rules.consequents.sizes[0])
    longest = int(antecedents.sizes.max())
    simpler = np.zeros((0, width + longest), np.uint32)
    layers = []
    for size in range(longest, 0, -1):
        rows = np.flatnonzero(antecedents.sizes == size)
        layer = np.vstack([_as_matrix(rules, antecedents, rows), simpler]) if len(rows) else simpler
        if layer.size * size > _MAX_LAYER:
            raise LimitError(
                f"Antecedents of {longest} items have too many parts to compare. Set max_size."
            )
        shorter = np.vstack([np.delete(layer, width + column, 1) for column in range(size)])
        firsts, copies = distinct(Sets.of_matrix(shorter))
        simpler = shorter[firsts]
        layers.append((rows, copies.reshape(size, -1), _confidence(rules.supports, simpler, width)))
    best, below = np.zeros(len(rules)), np.zeros(len(simpler))
    for rows, parts, confidence in reversed(layers):
        best_part = np.maximum(confidence, below)[parts].max(0)
        best[rows], below = best_part[: len(rows)], best_part[len(rows) :]
    return best


def _as_matrix(rules: Rules, antecedents: Sets, rows: NDArray[np.intp]) -> NDArray[np.uint32]:
    """Rules of one shape, a row each: the consequent, then the antecedent."""
    sides = rules.consequents.take(rows), antecedents.take(rows)
    return np.hstack([side.items.reshape(len(rows), -1) for side in sides])


def _confidence(supports: Supports, matrix: NDArray[np.uint32], width: int) -> Numbers:
    joint = supports.count(Sets.of_matrix(np.sort(matrix)))
    if matrix.shape[1] == width:
        return joint / supports.total
    return joint / supports.count(Sets.of_matrix(matrix[:, width:]))
