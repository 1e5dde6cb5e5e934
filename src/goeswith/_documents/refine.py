"""Moving documents to the clusters that suit them best.

A document is always compared with its own cluster as it would be without it. Otherwise its rare
words, which match nothing but themselves, would hold it wherever it first fell.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from goeswith._documents.vectors import TINY, cluster_sums, renumber, row_dots

_ROUNDS = 15
_SETTLED_SHARE = 0.002


def refine_by_cosine(space: np.ndarray, labels: np.ndarray, rounds: int, fewest: int) -> np.ndarray:
    """Spherical k-means."""
    rows, squares = np.arange(len(labels)), row_dots(space, space)

    def cosines(labels: np.ndarray) -> np.ndarray:
        sums = cluster_sums(space, labels)
        sum_squares, fit = row_dots(sums, sums), space @ sums.T
        own = fit[rows, labels]
        fit /= np.sqrt(np.maximum(sum_squares, TINY))
        others = np.maximum(sum_squares[labels] - 2 * own + squares, 1e-4)
        fit[rows, labels] = (own - squares) / np.sqrt(others)
        return fit

    return _reassign(labels, cosines, rounds, fewest)


def refine_by_likelihood(weights: sparse.csr_array, labels: np.ndarray, fewest: int) -> np.ndarray:
    """Give each document to the cluster most likely to have written it.

    Cosines favour tight clusters, and draw the documents of a broad topic into its narrow
    neighbours. Likelihood does not.
    """
    if not labels.any():
        return labels
    rows, lengths = np.arange(len(labels)), weights.sum(axis=1)
    n_terms, columns = np.diff(weights.indptr), weights.indices.astype(np.intp)
    rarity = (weights.sum() / weights.sum(axis=0)[columns]).astype(np.float32)
    own = weights.copy()

    def log_odds(labels: np.ndarray) -> np.ndarray:
        sums = cluster_sums(weights, labels)
        fit = weights @ term_evidence(sums).T
        # The same evidence for each document's own cluster, with the document taken out.
        cells = np.repeat(labels * weights.shape[1], n_terms) + columns
        uses = np.maximum(sums.take(cells) - weights.data, 0)
        uses *= np.repeat(1 / np.maximum(sums.sum(axis=1)[labels] - lengths, 1e-3), n_terms)
        own.data = weights.data * np.log(1 + uses * rarity)
        fit[rows, labels] = own.sum(axis=1)
        return fit + np.log(np.bincount(labels), dtype=np.float32)

    return _reassign(labels, log_odds, _ROUNDS, fewest)


def term_evidence(sums: np.ndarray) -> np.ndarray:
    """How much one use of each term speaks for each cluster, given the clusters' term weights.

    A cluster writes half in its own words and half in the corpus's. This is the logarithm of that
    mixture, less a part that is the same for every cluster.
    """
    own = sums / np.maximum(sums.sum(axis=1, keepdims=True), TINY)
    return np.log(1 + own * (sums.sum() / np.maximum(sums.sum(axis=0), TINY)))


def _reassign(
    labels: np.ndarray, fit: Callable[[np.ndarray], np.ndarray], rounds: int, fewest: int
) -> np.ndarray:
    """Move each document to its best fit, in rounds. Clusters may empty, down to `fewest`."""
    for _ in range(rounds):
        best, n_clusters = fit(labels).argmax(axis=1), labels.max() + 1
        while (alive := np.bincount(best, minlength=n_clusters) > 0).sum() < min(
            fewest, n_clusters
        ):
            spared = alive.argmin()
            best[labels == spared] = spared
        moved, labels = np.mean(best != labels), renumber(best)
        if moved < _SETTLED_SHARE:
            break
    return labels
