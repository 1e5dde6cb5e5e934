"""How well clusters agree with known classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goeswith._core.errors import InputError


def score(truth: Iterable[Any], labels: ArrayLike) -> dict[str, float]:
    """Compare cluster labels with classes, leaving out documents whose class is missing.

    Precision, recall and F are those of each class's best cluster, weighted by class size.
    """
    from sklearn import metrics

    classes, clusters = _number_classes(truth), np.asarray(labels)
    if len(classes) != len(clusters):
        raise InputError(
            f"truth has {len(classes):,} classes for {len(clusters):,} documents. "
            "Give one for each document, in input order, and None where it is unknown."
        )
    known = classes >= 0
    if not known.any():
        raise InputError("Every class in truth is missing. Give the class of some documents.")
    classes, clusters = classes[known], clusters[known]

    shared = metrics.cluster.contingency_matrix(classes, clusters)
    class_sizes, cluster_sizes = shared.sum(axis=1), shared.sum(axis=0)
    f_measures = 2 * shared / np.add.outer(class_sizes, cluster_sizes)
    best = f_measures.argmax(axis=1)
    hits = shared[np.arange(len(shared)), best]
    return {
        "f_measure": float(np.average(f_measures.max(axis=1), weights=class_sizes)),
        "precision": float(np.average(hits / cluster_sizes[best], weights=class_sizes)),
        "recall": float(hits.sum() / class_sizes.sum()),
        "nmi": float(metrics.normalized_mutual_info_score(classes, clusters)),
        "ari": float(metrics.adjusted_rand_score(classes, clusters)),
    }


def _number_classes(truth: Iterable[Any]) -> np.ndarray:
    numbers: dict[Any, int] = {}
    return np.array(
        [-1 if _is_missing(name) else numbers.setdefault(name, len(numbers)) for name in truth]
    )


def _is_missing(name: Any) -> bool:
    # NaN differs from itself, and pandas' NA answers the comparison with NA.
    same = name == name
    return name is None or not isinstance(same, bool | np.bool_) or not same
