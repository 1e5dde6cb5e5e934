"""Clusters from a matrix of term counts, whatever the order of its rows.

Rows are put in an order that depends only on their content. The model is learnt from the first of
them, which are a fair sample, and then places every document, batch by batch.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from goeswith._core.errors import InputError
from goeswith._core.progress import progress
from goeswith._core.tasks import run_tasks
from goeswith._documents.learn import learn_as_printed, learn_topics
from goeswith._documents.models import Model, Placement, place
from goeswith._documents.options import Options
from goeswith._documents.sample import content_order, learning_sample, n_distinct
from goeswith._documents.seeds import Seed, describe
from goeswith._documents.vectors import divide_rows

_BATCH = 20_000


@dataclass(frozen=True)
class Partition:
    """`labels` are numbered by size, with -1 for an empty row. `scores` rank a cluster's rows."""

    labels: np.ndarray
    memberships: np.ndarray
    scores: np.ndarray
    seeds: list[Seed]
    model: Model
    clusters: np.ndarray  # The model's own number for each label.

    def predict(self, counts: sparse.csr_array) -> np.ndarray:
        # In the model's order, so that a tie falls as it did for the first documents.
        order = np.argsort(self.clusters)
        found = _place_all(self.model, self.clusters[order], _tidy(counts), None, None)
        return np.append(order, -1)[found.labels]


def partition(counts: sparse.csr_array, *, executor: Any = None, **keywords: Any) -> Partition:
    """Cluster the rows of `counts`. The keywords are the fields of `Options`."""
    options, counts = Options(**keywords), _tidy(counts)
    if not counts.nnz:
        raise InputError("No document has a usable word. Check that these are the right texts.")
    if options.seeding == "maximal":
        learn, rows = learn_as_printed, content_order(counts, options.seed)[0]
    else:
        learn, rows = learn_topics, learning_sample(counts, options.n_clusters or 1, options.seed)
    sample = counts[rows]
    if options.n_clusters and options.n_clusters > (distinct := n_distinct(sample)):
        raise _too_few(distinct, options)
    # The products are small. A second BLAS thread gains little, and on a busy machine stalls them.
    with progress("Finding topics", None, "documents"), _pools().limit(limits=1, user_api="blas"):
        model, sets = learn(sample, options)

    found = _place_all(model, np.arange(len(model.centres)), counts, options.threads, executor)
    sizes = np.bincount(found.labels[found.labels >= 0])
    clusters = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if len(clusters) < (options.n_clusters or 0) and options.fuzziness is None:
        raise _too_few(len(clusters), options)
    labels, memberships = _renumbered(found, clusters)
    seeds = describe(sets, sample, rows)
    return Partition(labels, memberships, found.scores, seeds, model, clusters)


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def _tidy(counts: sparse.csr_array) -> sparse.csr_array:
    counts = sparse.csr_array(counts)
    if not counts.has_canonical_format or not counts.data.all():
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return counts


def _too_few(n_groups: int, options: Options) -> InputError:
    return InputError(
        f"n_clusters is {options.n_clusters:,}, but the documents' words tell only {n_groups:,} "
        f"apart. Ask for {n_groups:,} or fewer, or leave n_clusters unset."
    )


def _place_all(
    model: Model, clusters: np.ndarray, counts: sparse.csr_array, threads: int | None, executor: Any
) -> Placement:
    n_rows = counts.shape[0]
    placed = Placement(
        np.empty(n_rows, np.int64),
        np.empty((n_rows, len(clusters)), np.float32),
        np.empty(n_rows, np.float32),
    )
    spans = [slice(start, start + _BATCH) for start in range(0, n_rows, _BATCH)]
    batches = (counts[span] for span in spans)
    results = run_tasks(
        partial(place, model, clusters), batches, threads=threads, executor=executor
    )
    with progress("Placing documents", n_rows, "documents") as advance:
        for span, batch in zip(spans, results, strict=True):
            for whole, part in zip(placed, batch, strict=True):
                whole[span] = part
            advance(len(batch.labels))
    return placed


def _renumbered(found: Placement, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels and memberships for only these clusters, in this order."""
    numbers = np.full(found.memberships.shape[1] + 1, -1)
    numbers[clusters] = np.arange(len(clusters))
    labels, memberships = numbers[found.labels], found.memberships.take(clusters, axis=1)
    memberships = divide_rows(memberships, memberships.sum(axis=1))
    # Rounding can tie the largest membership with another, and the label must stay the arg-max.
    tied = np.flatnonzero((memberships.argmax(axis=1) != labels) & (labels >= 0))
    memberships[tied, labels[tied]] = np.nextafter(memberships[tied].max(axis=1), 1)
    return labels, memberships
