"""Merging small clusters into topics, and choosing the level at which to stop."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from goeswith._documents.refine import Likelihood, refine_by_cosine
from goeswith._documents.space import Space
from goeswith._documents.vectors import TINY, cluster_sums, renumber, row_dots

# Clusters that correlate below the first stay apart, and above the second are one topic.
_UNRELATED = 0.05
_SAME_TOPIC = 0.25
# In a corpus of few words, chance alone gives correlations of about 1 / √words.
_STANDARD_ERRORS = 2.5
_HALVES = 0.5
_CLEARLY_BETTER = 1.03
_AS_GOOD = 0.99
_ROUNDS_AFTER_MERGE = 3
_CLUSTERS_FOR_A_MERGE = 10
_SHORT_DOCUMENT = 5
# Levels are compared after a few rounds of refining, and only the chosen one gets the rest.
_TRIAL_ROUNDS = 3


class Corpus(NamedTuple):
    """The documents as draws of words, as unit TF-IDF vectors, and in few dimensions."""

    likelihood: Likelihood
    vectors: sparse.csr_array
    space: Space


class Level(NamedTuple):
    labels: np.ndarray
    likeness: float  # The highest correlation between two of its clusters.


def merge_to(corpus: Corpus, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    *_, last = _path(corpus, labels, fewest=n_clusters)
    return corpus.likelihood.refine(last.labels, fewest=n_clusters)


def merge_related(corpus: Corpus, labels: np.ndarray) -> list[Level]:
    """Ever coarser levels, down to the one whose clusters are all unrelated."""
    unrelated = max(_UNRELATED, _STANDARD_ERRORS / np.sqrt(corpus.vectors.nnz))
    return list(_path(corpus, labels, least=unrelated))


def best_fitting_level(corpus: Corpus, levels: list[Level]) -> np.ndarray:
    """The last level, whose clusters are unrelated, unless an earlier one fits clearly better."""
    *finer, last = levels
    # The signal cannot judge more clusters than it has directions to tell apart.
    most = corpus.space.signal.shape[1] + 1
    rivals = [
        corpus.likelihood.refine(level.labels, rounds=_TRIAL_ROUNDS)
        for level in finer
        if level.likeness < _SAME_TOPIC and level.labels.max() < most
    ]
    unrelated = corpus.likelihood.refine(last.labels)
    fits = np.array([_fit(corpus, one) for one in rivals])
    better = np.flatnonzero(fits > _CLEARLY_BETTER * _fit(corpus, unrelated))
    # Of levels that fit about equally, the finest goes first: a mixed cluster is the worse fault.
    ranks = np.minimum(fits[better], _AS_GOOD * fits.max(initial=0))
    for rival in better[np.argsort(-ranks, kind="stable")]:
        labels = corpus.likelihood.refine(rivals[rival])
        # Refining can expose two halves of one topic. Lesser rises in likeness are usual.
        if _correlations(corpus.vectors, labels).max() < _HALVES:
            return labels
    return unrelated


def _path(
    corpus: Corpus, labels: np.ndarray, *, fewest: int = 1, least: float = -np.inf
) -> Iterator[Level]:
    """Ever coarser levels, down to `fewest` clusters or until no two correlate by `least`."""
    while True:
        alike = _correlations(corpus.vectors, labels)
        yield Level(labels, alike.max())
        if len(alike) <= fewest or alike.max() < least:
            return
        n_pairs = min(max(len(alike) // _CLUSTERS_FOR_A_MERGE, 1), len(alike) - fewest)
        labels = _join(labels, alike, n_pairs, least)
        labels = refine_by_cosine(corpus.space.points, labels, _ROUNDS_AFTER_MERGE, fewest)


def _join(labels: np.ndarray, alike: np.ndarray, n_pairs: int, least: float) -> np.ndarray:
    """Join the most alike of the pairs in which each cluster is the other's first choice."""
    clusters, partners, likeness = np.arange(len(alike)), alike.argmax(axis=1), alike.max(axis=1)
    mutual = (partners[partners] == clusters) & (clusters < partners)
    firsts = np.flatnonzero(mutual & (likeness >= least))
    firsts = firsts[np.argsort(-likeness[firsts], kind="stable")[:n_pairs]]
    clusters[partners[firsts]] = firsts
    return renumber(clusters[labels])


def _correlations(vectors: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """How alike each two clusters are, beyond what all documents have in common.

    It starts from the mean cosine between distinct documents of two clusters, which unlike the
    cosine of their centroids does not depend on their sizes.
    """
    if not labels.any():
        return np.full((1, 1), -np.inf)
    sums, sizes = cluster_sums(vectors, labels), np.bincount(labels)
    totals = sums @ sums.T - np.diag(np.bincount(labels, np.diff(vectors.indptr) > 0))
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    means = np.where(pairs > 0, totals / np.maximum(pairs, 1), 1)
    overall = max(totals.sum() / pairs.sum(), TINY)
    common = totals.sum(axis=1) / pairs.sum(axis=1) / np.sqrt(overall)
    # Short documents gather round single words. Some common ground is left in to rejoin them.
    length = vectors.nnz / len(labels)
    excess = means - length / (length + _SHORT_DOCUMENT) * np.outer(common, common)
    spread = np.sqrt(np.maximum(np.diag(excess), 1e-4))
    correlations = (excess + excess.T) / (2 * np.outer(spread, spread))
    np.fill_diagonal(correlations, -np.inf)
    return correlations


def _fit(corpus: Corpus, labels: np.ndarray) -> float:
    """Over all pairs of documents, how well sharing a cluster correlates with being similar.

    This is Hubert's Γ, less the factors that are the same at every level. A short document counts
    for less, as its similarities are less certain.
    """
    if not labels.any():
        return 0.0
    lengths, signal = np.diff(corpus.vectors.indptr), corpus.space.signal
    trust = lengths / (lengths + lengths.mean())
    shares = (trust / trust.sum()).astype(signal.dtype)
    weighted = (signal - shares @ signal) * shares[:, None]
    sums = cluster_sums(weighted, labels)
    within = row_dots(sums, sums).sum() - row_dots(weighted, weighted).sum()
    together = float(np.sum(np.bincount(labels, shares) ** 2))
    return within / np.sqrt(max(together * (1 - together), 1e-6))
