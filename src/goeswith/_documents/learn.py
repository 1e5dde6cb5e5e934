"""From term counts to a model: seeds first, then one of the methods."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from goeswith._documents import centres
from goeswith._documents.merge import merge
from goeswith._documents.models import CentreModel, Model, TopicModel, place
from goeswith._documents.options import Options
from goeswith._documents.refine import refine_by_cosine, refine_by_likelihood
from goeswith._documents.seeds import every_maximal_set, select_seeds
from goeswith._documents.vectors import (
    PrintedWeighting,
    Weighting,
    fingerprints,
    latent_space,
    one_hot,
    renumber,
    unit_rows,
)


def learn_topics(counts: sparse.csr_array, options: Options) -> tuple[Model, sparse.csr_array]:
    """Select seeds, merge them into topics and refine those. Returns the seeds too."""
    wanted = options.n_clusters or 1
    weighting = _weighting_for(counts, wanted)
    vectors, n_documents = weighting.vectors(counts), counts.shape[0]
    if vectors.nnz:
        n_seeds = int(max(min(2 * math.sqrt(n_documents), 60), 2 * wanted))
        n_seeds = max(min(n_seeds, n_documents // 2), wanted)
        space = latent_space(vectors, min(n_seeds, *vectors.shape), options.seed)
        sets = select_seeds(vectors, space, n_seeds, options)
        labels = refine_by_cosine(space, _split_to(wanted, _nearest_set(sets, space)), 10, wanted)
        weights = weighting.damped(counts)
        labels = merge(labels, weights, vectors, space, options.n_clusters, options.granularity)
    else:
        sets, labels = sparse.csr_array((0, n_documents)), np.zeros(n_documents, np.intp)
    if options.method == "auto":
        model = TopicModel.learn(counts, weighting, labels)
        if wanted == 1 or len(set(place(model, np.arange(wanted), counts).labels)) == wanted:
            return model, sets
        # Some cluster that was asked for is too faint to outweigh the others' sizes.
        options = replace(options, method="vsm")
    return _settle(counts, weighting, one_hot(labels).T, options, options.fuzziness), sets


def learn_as_printed(counts: sparse.csr_array, options: Options) -> tuple[Model, sparse.csr_array]:
    """The paper's algorithms 2 to 5: each maximal set starts a cluster, and none are merged."""
    sets = every_maximal_set(counts, options)
    if options.method != "auto":
        fuzziness = options.fuzziness or centres.TEXTBOOK_FUZZINESS
        return _settle(counts, PrintedWeighting.learn(counts), sets, options, fuzziness), sets
    weighting = Weighting.learn(counts)
    labels = _nearest_set(sets, weighting.vectors(counts))
    if labels.any():
        labels = refine_by_likelihood(weighting.damped(counts), labels, 1)
    return TopicModel.learn(counts, weighting, labels), sets


def _weighting_for(counts: sparse.csr_array, wanted: int) -> Weighting:
    """The usual weighting, unless it takes every term to tell `wanted` documents apart."""
    weighting = Weighting.learn(counts)
    if wanted == 1:
        return weighting
    distinct = np.count_nonzero(np.unique(fingerprints(weighting.vectors(counts), 0)))
    return weighting if distinct >= wanted else Weighting.learn(counts, every_term=True)


def _split_to(wanted: int, labels: np.ndarray) -> np.ndarray:
    """Where too few sets were mined, let documents of the largest clusters start their own."""
    for label in range(labels.max() + 1, wanted):
        labels[np.argmax(labels == np.bincount(labels).argmax())] = label
    return labels


def _nearest_set(sets: sparse.csr_array, rows: np.ndarray | sparse.csr_array) -> np.ndarray:
    starts = unit_rows(centres.centroids(sets, rows[: sets.shape[1]]))
    return renumber((rows @ starts.T).argmax(axis=1))


def _settle(
    counts: sparse.csr_array,
    weighting: Weighting | PrintedWeighting,
    sets: sparse.csr_array,
    options: Options,
    fuzziness: float | None,
) -> CentreModel:
    points = centres.Points(weighting.vectors(counts).astype(np.float64))
    starts = centres.centroids(sets, points.rows)
    rule = centres.Rule(options.method)
    if options.method == "fcm":
        rule = centres.Rule("fcm", fuzziness or centres.safe_fuzziness(points, starts))
    return CentreModel(weighting, centres.settle(points, starts, rule).centres, rule)
