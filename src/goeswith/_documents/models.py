"""What clustering learns: enough to place any document, seen before or not."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from goeswith._documents.centres import Points, Rule
from goeswith._documents.refine import term_evidence
from goeswith._documents.vectors import (
    PrintedWeighting,
    Weighting,
    cluster_sums,
    softmax,
    unit_rows,
)


@dataclass(frozen=True)
class TopicModel:
    """The default method's clusters, each a distribution over terms."""

    weighting: Weighting
    centres: np.ndarray
    evidence: np.ndarray
    log_sizes: np.ndarray

    @classmethod
    def learn(
        cls, counts: sparse.csr_array, weighting: Weighting, labels: np.ndarray
    ) -> "TopicModel":
        return cls(
            weighting,
            cluster_sums(weighting.vectors(counts), labels),
            term_evidence(cluster_sums(weighting.damped(counts), labels)),
            np.log(np.bincount(labels), dtype=np.float32),
        )

    def memberships(self, counts: sparse.csr_array, clusters: np.ndarray) -> np.ndarray:
        weights = self.weighting.damped(counts)
        log_odds = weights @ self.evidence[clusters].T + self.log_sizes[clusters]
        # Words are not independent evidence. Taken as such, they make every membership 0 or 1.
        return softmax(log_odds / np.sqrt(np.maximum(weights.sum(axis=1), 1))[:, None])


@dataclass(frozen=True)
class CentreModel:
    """The paper's clusters, each a point among the TF-IDF vectors."""

    weighting: Weighting | PrintedWeighting
    centres: np.ndarray
    rule: Rule

    def memberships(self, counts: sparse.csr_array, clusters: np.ndarray) -> np.ndarray:
        points = Points(self.weighting.vectors(counts))
        return self.rule.memberships(points, self.centres[clusters]).T


Model = TopicModel | CentreModel


class Placement(NamedTuple):
    labels: np.ndarray
    memberships: np.ndarray
    scores: np.ndarray


def place(model: Model, clusters: np.ndarray, counts: sparse.csr_array) -> Placement:
    """Place documents among `clusters`. A score is the cosine to the centre of the one chosen."""
    memberships = model.memberships(counts, clusters)
    labels = memberships.argmax(axis=1)
    cosines = unit_rows(model.weighting.vectors(counts)) @ unit_rows(model.centres[clusters]).T
    scores = np.minimum(cosines[np.arange(len(labels)), labels], 1)
    empty = np.diff(counts.indptr) == 0
    labels[empty], memberships[empty] = -1, 0
    return Placement(labels, memberships, scores)
