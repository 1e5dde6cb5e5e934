"""The directions in which documents differ, and how much of that is more than chance.

Chance is measured, not modelled: the same words are dealt out to the documents at random, and the
result shows what this corpus would look like if it had no topics.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from goeswith._documents.vectors import TINY, document_frequency, unit_rows

_POWER_STEPS = 4
_SPARE_DIMENSIONS = 20
_FEWEST_TO_TEST = 20
_BANDS = (2, 5)  # In fewer documents than these, a term is unique or rare.


class Space(NamedTuple):
    """Two views of the documents, in which terms that are used together count as alike.

    `points` are unit rows in the leading singular directions, each scaled by its variance so that
    broad themes lead. `signal` keeps of each only the variance that chance does not explain.
    """

    points: np.ndarray
    signal: np.ndarray
    is_noise: bool


def deal(counts: sparse.csr_array, seed: int) -> sparse.csr_array:
    """The same entries in random rows. Each row keeps its number of rare and of common terms.

    Short documents that each name an order or a person would otherwise look less alike than chance.
    """
    bands = np.digitize(document_frequency(counts), _BANDS).astype(np.uint8)[counts.indices]
    shuffled = np.random.default_rng(seed).permutation(counts.nnz)
    order = np.empty_like(shuffled)
    order[np.argsort(bands, kind="stable")] = shuffled[np.argsort(bands[shuffled], kind="stable")]
    entries = counts.data[order], counts.indices[order], counts.indptr.copy()
    dealt = sparse.csr_array(entries, counts.shape)
    dealt.sum_duplicates()
    return dealt


def find_space(
    vectors: sparse.csr_array, dealt: sparse.csr_array, dimensions: int, seed: int
) -> Space:
    directions, variances = _spectrum(vectors, dimensions + _SPARE_DIMENSIONS, seed)
    points = unit_rows(directions * variances)
    # The first direction is only the mean, and the spare ones are too rough to compare.
    directions, variances = directions[:, 1:dimensions], variances[1:dimensions]
    chance = _spectrum(dealt, dimensions + _SPARE_DIMENSIONS, seed)[1][1:dimensions]
    # Chance at the same rank is too low a bar, since any stock phrase clears it, and chance at its
    # strongest is too high for a small topic. The bar is their geometric mean.
    excess = variances - np.sqrt(chance * chance.max(initial=0))
    signal = directions[:, excess > 0] * np.sqrt(excess[excess > 0])
    signal = unit_rows(signal - signal.mean(axis=0))
    return Space(points, signal, _is_noise(variances, chance, len(points)))


def _is_noise(variances: np.ndarray, chance: np.ndarray, n_documents: int) -> bool:
    """Whether the spectrum as a whole is within the scatter of shuffled corpora of this size."""
    if n_documents < _FEWEST_TO_TEST:  # The scatter would hide even plain topics.
        return False
    scatter = max(0.3 / np.sqrt(n_documents), 0.02)
    return bool(np.linalg.norm(variances) <= (1 + scatter) * np.linalg.norm(chance))


def _spectrum(
    vectors: sparse.csr_array, dimensions: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Leading left singular vectors and squared singular values, by subspace iteration.

    scikit-learn's `randomized_svd` would add a second of importing to every run.
    """
    shape = vectors.shape[0], min(dimensions, *vectors.shape)
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(_POWER_STEPS):
        basis = _orthonormal(vectors @ (vectors.T @ basis))
    terms = vectors.T @ basis
    variances, rotation = np.linalg.eigh(terms.T @ terms)
    return basis @ rotation[:, ::-1], np.maximum(variances[::-1], 0)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis of the columns' span, through their small Gram matrix. Surplus columns become 0."""
    precise = columns.astype(np.float64)
    squares, rotation = np.linalg.eigh(precise.T @ precise)
    scale = np.where(squares > 1e-10 * squares[-1], np.maximum(squares, TINY) ** -0.5, 0)
    return columns @ (rotation * scale).astype(np.float32)
