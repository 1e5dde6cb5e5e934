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


class Likelihood:
    """How likely each cluster is to have written each document, or each of some parts of them.

    `parts` has a row of weights for each part, and `documents` tells whose part it is.
    """

    def __init__(
        self,
        weights: sparse.csr_array,
        parts: sparse.csr_array | None = None,
        documents: np.ndarray | slice = slice(None),
    ) -> None:
        self.weights, self._documents = weights, documents
        self._rows = rows = weights if parts is None else parts
        self._own, self._columns = rows.copy(), rows.indices.astype(np.intp)
        self._lengths = weights.sum(axis=1)[documents]
        self._rarity = (weights.sum() / weights.sum(axis=0)[self._columns]).astype(np.float32)

    def refine(self, labels: np.ndarray, *, fewest: int = 1, rounds: int = _ROUNDS) -> np.ndarray:
        """Give each document to the cluster most likely to have written it.

        Cosines favour tight clusters, and draw the documents of a broad topic into its narrow
        neighbours. Likelihood does not.
        """
        return _reassign(labels, self.log_odds, rounds, fewest) if labels.any() else labels

    def log_odds(self, labels: np.ndarray) -> np.ndarray:
        sums, rows = cluster_sums(self.weights, labels), self._rows
        odds = rows @ term_evidence(sums).T
        # The same evidence for each document's own cluster, with the document taken out.
        own, n_terms = labels[self._documents], np.diff(rows.indptr)
        cells = np.repeat(own * rows.shape[1], n_terms) + self._columns
        uses = np.maximum(sums.take(cells) - rows.data, 0)
        uses *= np.repeat(1 / np.maximum(sums.sum(axis=1)[own] - self._lengths, 1e-3), n_terms)
        self._own.data = rows.data * np.log(1 + uses * self._rarity)
        odds[np.arange(len(odds)), own] = self._own.sum(axis=1)
        return odds + np.log(np.bincount(labels), dtype=np.float32)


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
