"""The default method: mined seeds start many small clusters, which merge into topics."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from goeswith._documents.crispness import crisper_level
from goeswith._documents.merge import Corpus, best_fitting_level, merge_related, merge_to
from goeswith._documents.options import Options
from goeswith._documents.refine import Likelihood, refine_by_cosine
from goeswith._documents.sample import n_distinct
from goeswith._documents.seeds import nearest_set, select_seeds
from goeswith._documents.space import deal, find_space
from goeswith._documents.vectors import Weighting

_FIRST_SEEDS = 60
_MOST_SEEDS = 480
_MOST_DIMENSIONS = 240
_FIRST_ROUNDS = 10


class Topics(NamedTuple):
    labels: np.ndarray
    sets: sparse.csr_array  # The seeds, by documents.


class _Start(NamedTuple):
    corpus: Corpus
    labels: np.ndarray
    sets: sparse.csr_array
    n_seeds: int


class TopicSearch:
    """The search for the topics of one corpus."""

    def __init__(self, counts: sparse.csr_array, weighting: Weighting, options: Options) -> None:
        self._options = options
        self._size = counts.shape[0]
        self._likelihood = Likelihood(weighting.damped(counts))
        self._vectors = weighting.vectors(counts)
        self._dealt = weighting.vectors(deal(counts, options.seed))

    def run(self) -> Topics:
        if not self._vectors.nnz:
            return self._one_topic()
        if self._options.n_clusters:
            return self._exactly(self._options.n_clusters)
        return self._at_granularity(self._options.granularity)

    def _one_topic(self) -> Topics:
        return Topics(np.zeros(self._size, np.intp), sparse.csr_array((0, self._size)))

    def _exactly(self, n_clusters: int, start: _Start | None = None) -> Topics:
        if start is None or start.labels.max() + 1 < n_clusters:
            start = self._start(2 * n_clusters, n_clusters)
        return Topics(merge_to(start.corpus, start.labels, n_clusters), start.sets)

    def _at_granularity(self, granularity: float) -> Topics:
        start, natural = self._natural()
        found = natural.labels.max() + 1
        # Rounded away from the natural level, so that any other granularity changes it.
        scaled = min(round(found * granularity, 6), self._size)
        wanted = max(math.ceil(scaled) if granularity > 1 else math.floor(scaled), 1)
        if wanted > found:
            wanted = min(wanted, n_distinct(self._vectors), 2 * _MOST_SEEDS)
        return natural if wanted == found else self._exactly(wanted, start)

    def _natural(self) -> tuple[_Start, Topics]:
        start = self._start(0, 1)
        if start.corpus.space.is_noise:
            return start, self._one_topic()
        while True:
            levels = merge_related(start.corpus, start.labels)
            labels = best_fitting_level(start.corpus, levels)
            # Where most seeds became topics, there may be more topics than there were seeds.
            crowded = 2 * labels.max() >= start.n_seeds
            if not crowded or 2 * start.n_seeds > min(_MOST_SEEDS, self._size // 4):
                return start, Topics(crisper_level(start.corpus, levels, labels), start.sets)
            start = self._start(2 * start.n_seeds, 1)

    def _start(self, n_seeds: int, fewest: int) -> _Start:
        """Small clusters around `n_seeds` seeds, or the usual number if that is more."""
        usual = min(int(2 * math.sqrt(self._size)), _FIRST_SEEDS)
        n_seeds = max(min(max(n_seeds, usual), self._size // 2), fewest)
        dimensions = min(n_seeds, _MOST_DIMENSIONS)
        space = find_space(self._vectors, self._dealt, dimensions, self._options.seed)
        sets = select_seeds(self._vectors, space.points, n_seeds, self._options)
        labels = _split_to(fewest, nearest_set(sets, space.points))
        labels = refine_by_cosine(space.points, labels, _FIRST_ROUNDS, fewest)
        return _Start(Corpus(self._likelihood, self._vectors, space), labels, sets, n_seeds)


def _split_to(fewest: int, labels: np.ndarray) -> np.ndarray:
    """Where too few sets were mined, let documents of the largest clusters start their own."""
    for label in range(labels.max() + 1, fewest):
        labels[np.argmax(labels == np.bincount(labels).argmax())] = label
    return labels
