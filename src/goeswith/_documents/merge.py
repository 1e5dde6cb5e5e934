"""Merging small clusters into topics, which also decides how many topics there are."""

import numpy as np
from scipy import sparse

from goeswith._documents.refine import refine_by_cosine, refine_by_likelihood
from goeswith._documents.vectors import TINY, cluster_sums, renumber

_ALIKE = 0.15


def merge(
    labels: np.ndarray,
    weights: sparse.csr_array,
    vectors: sparse.csr_array,
    space: np.ndarray,
    n_clusters: int | None,
    granularity: float,
) -> np.ndarray:
    fewest, refined = n_clusters or 1, False
    while labels.max() > 0:
        alike = _correlations(vectors, labels)
        kept, joined = np.unravel_index(alike.argmax(), alike.shape)
        if labels.max() >= n_clusters if n_clusters else alike.max() >= _ALIKE * granularity:
            labels = renumber(np.where(labels == joined, kept, labels))
            labels, refined = refine_by_cosine(space, labels, 3, fewest), False
        elif refined:
            break
        else:
            labels, refined = refine_by_likelihood(weights, labels, fewest), True
    return labels


def _correlations(vectors: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """How alike each two clusters are, beyond what all documents have in common."""
    sums, sizes = cluster_sums(vectors, labels), np.bincount(labels)
    totals = sums @ sums.T - np.diag(np.bincount(labels, np.diff(vectors.indptr) > 0))
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    means = np.where(pairs > 0, totals / np.maximum(pairs, 1), 1)
    common = totals.sum(axis=1) / pairs.sum(axis=1) / np.sqrt(max(totals.sum() / pairs.sum(), TINY))
    length = vectors.nnz / len(labels)
    excess = means - length / (length + 5) * np.outer(common, common)
    spread = np.sqrt(np.maximum(np.diag(excess), 1e-4))
    correlations = excess / np.outer(spread, spread)
    np.fill_diagonal(correlations, -np.inf)
    return correlations
