"""A second opinion on the level, for topics that are many and fall into a few families.

A measure of fit over all pairs of documents is led by the families. Crispness asks only about each
document: are its neighbours in its cluster, and do the two halves of its words name the same one?
That holds however many topics there are, and fails where one is cut in two. On its own it is too
flat to choose a level, so it only overrules one that is far too coarse.
"""

import numpy as np
from scipy import sparse

from goeswith._documents.merge import Corpus, Level
from goeswith._documents.refine import Likelihood
from goeswith._documents.vectors import softmax

_FEWEST_JUDGED = 500
_MOST_JUDGED = 2000
_FAR_FINER = 2
_CRISPER = 1.02
_AS_CRISP = 0.95
# Each half counts as this many words, or long documents would be sure at any level.
_WORDS_IN_A_HALF = 6


def crisper_level(corpus: Corpus, levels: list[Level], labels: np.ndarray) -> np.ndarray:
    """`labels`, unless a level with at least twice their clusters is crisper."""
    counts, found = np.array([level.labels.max() + 1 for level in levels]), labels.max() + 1
    finer = [levels[number].labels for number in np.flatnonzero(counts >= _FAR_FINER * found)]
    if not finer or len(labels) < _FEWEST_JUDGED:
        return labels
    crispness = _Crispness(corpus)
    scores = np.array([crispness(level) for level in finer])
    # Refining flatters a level, so `labels` are judged as they were before it.
    if scores.max() <= _CRISPER * crispness(levels[np.abs(counts - found).argmin()].labels):
        return labels
    return corpus.likelihood.refine(finer[np.argmax(scores >= _AS_CRISP * scores.max())])


class _Crispness:
    """Scores levels on the first documents, which are a fair sample."""

    def __init__(self, corpus: Corpus) -> None:
        weights, points = corpus.likelihood.weights, corpus.space.points
        judged = min(len(points), _MOST_JUDGED)
        # The same share of the sample as √n neighbours are of the whole.
        n_neighbours = round(judged / np.sqrt(len(points)))
        self._neighbours, self._closeness = _nearest(points[:judged], n_neighbours)
        halves = _halves(weights[:judged])
        self._halves = Likelihood(weights, halves, np.tile(np.arange(judged), 2))
        self._scale = _WORDS_IN_A_HALF / np.maximum(halves.sum(axis=1), 1)[:, None]

    def __call__(self, labels: np.ndarray) -> float:
        return self._neighbours_agree(labels[: len(self._neighbours)]) * self._halves_agree(labels)

    def _neighbours_agree(self, labels: np.ndarray) -> float:
        """Cohen's κ: how far neighbours share a cluster, from 0 for chance to 1."""
        within = np.average(labels[self._neighbours] == labels[:, None], weights=self._closeness)
        shares = np.bincount(labels, self._closeness.sum(axis=1)) / self._closeness.sum()
        chance = shares @ shares
        return max(within - chance, 0) / max(1 - chance, 1e-6)

    def _halves_agree(self, labels: np.ndarray) -> float:
        """How much likelier the halves of one document are to agree than those of two."""
        first, second = np.split(softmax(self._halves.log_odds(labels) * self._scale), 2)
        return max(float(np.vdot(first - first.mean(axis=0), second)) / len(first), 0)


def _nearest(points: np.ndarray, n_neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows nearest to each, and their cosines."""
    cosines = points @ points.T
    np.fill_diagonal(cosines, -1)
    nearest = np.argpartition(cosines, -n_neighbours, axis=1)[:, -n_neighbours:].copy()
    return nearest, np.maximum(np.take_along_axis(cosines, nearest, axis=1), 1e-6)


def _halves(weights: sparse.csr_array) -> sparse.csr_array:
    """Every other term of each row, and below those rows the remaining terms."""
    entries, (n_rows, n_terms) = weights.tocoo(), weights.shape
    cells = entries.row + np.arange(entries.nnz) % 2 * n_rows, entries.col
    return sparse.csr_array((entries.data, cells), (2 * n_rows, n_terms))
