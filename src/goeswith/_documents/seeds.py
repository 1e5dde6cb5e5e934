"""Where clusters start: maximal sets of documents that share keywords.

Mining is turned on its side here. Each keyword is a transaction and its items are the documents
that use it, so the support of a set of documents is the number of keywords that they all share.
"""

import logging
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from goeswith._core.errors import InputError, LimitError
from goeswith._documents.options import Options
from goeswith._documents.sample import fingerprints
from goeswith._documents.vectors import Matrix, dense, renumber, unit_rows
from goeswith._mining.mine import mine
from goeswith._mining.transactions import Transactions

log = logging.getLogger(__name__)

_MINED_DOCUMENTS = 1500
_KEYWORDS = 32
_MINED_FOR_A_SEED = 10
_MOST_MINED = 5000
_RECHECKED = 32
_MOST_SETS = 100_000
# As printed, each set has a centre with a weight for every term and a distance to every document.
_MOST_CELLS = 100_000_000


class Seed(NamedTuple):
    """Rows of the documents in a mined set, and columns of the terms that they all hold."""

    documents: np.ndarray
    terms: np.ndarray


def every_maximal_set(counts: sparse.csr_array, options: Options) -> sparse.csr_array:
    """The paper's seeds, as a matrix of sets by documents."""
    longest = int(np.diff(counts.indptr).max())
    workable = _usual_overlap(_overlaps(counts[:_MINED_DOCUMENTS]))
    support = options.min_shared_terms or workable
    if support > longest:
        raise InputError(
            f"No document has {support:,} keywords, so no set of documents shares that many. "
            f"Try min_shared_terms={workable}."
        )
    most = max(_MOST_CELLS // max(counts.shape), 1)
    try:
        sets = _mine(counts, support, options, most=most)
    except LimitError as error:
        raise LimitError(
            f"More sets of documents share {support:,} keywords than memory holds. Try "
            f'min_shared_terms={_support_for_few_sets(counts, support, most)}, or seeding="auto".'
        ) from error
    log.info("%s maximal sets of documents share %s keywords.", f"{sets.shape[0]:,}", support)
    return sets


def _support_for_few_sets(counts: sparse.csr_array, failed: int, most: int) -> int:
    """Raise the support until the sets fit. They do once no document is that long."""
    support = failed
    while True:
        support += max(support // 2, 1)
        try:
            _mine(counts, support, Options(), most=most)
        except LimitError:
            continue
        return support


def select_seeds(
    vectors: sparse.csr_array, points: np.ndarray, n_seeds: int, options: Options
) -> sparse.csr_array:
    """Up to `n_seeds` mined sets that between them lie close to every document."""
    n_mined = max(_MINED_DOCUMENTS, min(_MINED_FOR_A_SEED * n_seeds, _MOST_MINED))
    candidates, points = _candidates(vectors[:n_mined], options)[:n_mined], points[:n_mined]
    return candidates[_cover(unit_rows(candidates @ points) @ points.T, n_seeds)]


def nearest_set(sets: sparse.csr_array, rows: Matrix) -> np.ndarray:
    """Cluster labels from each row's most similar set. The sets are among the first rows."""
    starts = unit_rows(dense(sets @ rows[: sets.shape[1]]))
    return renumber((rows @ starts.T).argmax(axis=1))


def _candidates(vectors: sparse.csr_array, options: Options) -> sparse.csr_array:
    keywords = _heaviest(vectors, max(_KEYWORDS, 2 * (options.min_shared_terms or 0)))
    overlaps = _overlaps(keywords)
    support = options.min_shared_terms or _usual_overlap(overlaps)
    if options.min_shared_terms and support > overlaps.max():
        raise InputError(
            f"No two documents share {support:,} keywords. "
            f"Try min_shared_terms={_usual_overlap(overlaps)}, or leave it unset."
        )
    # Near-copies share keywords in countless combinations, so only the first of them is mined.
    copies = np.tril(overlaps > max(support, keywords.sum(axis=1).max() // 2)).any(axis=1)
    keywords = sparse.diags_array(~copies, dtype=np.float32) @ keywords
    while True:
        try:
            return _mine(keywords, support, options, most=_MOST_SETS)
        except LimitError:
            support += 1


def _heaviest(vectors: sparse.csr_array, n_terms: int) -> sparse.csr_array:
    """Ones at each row's heaviest terms."""
    rows = np.repeat(np.arange(vectors.shape[0]), np.diff(vectors.indptr))
    order = np.lexsort((-vectors.data, rows))
    kept = order[np.arange(len(rows)) - vectors.indptr[rows] < n_terms]
    ones = np.ones(len(kept), np.float32)
    return sparse.csr_array((ones, (rows[kept], vectors.indices[kept])), shape=vectors.shape)


def _overlaps(keywords: sparse.csr_array) -> np.ndarray:
    """How many keywords each document shares with each other one."""
    present = keywords.sign()
    overlaps = (present @ present.T).toarray()
    np.fill_diagonal(overlaps, 0)
    return overlaps


def _usual_overlap(overlaps: np.ndarray) -> int:
    """The largest support at which three quarters of the documents are in a set with another."""
    return max(int(np.quantile(overlaps.max(axis=1), 0.25, method="lower")), 1)


def _mine(
    keywords: sparse.csr_array, support: int, options: Options, *, most: int
) -> sparse.csr_array:
    """Maximal sets by documents, largest first."""
    n_documents, by_keyword = keywords.shape[0], keywords.tocsc()
    transactions = Transactions(
        by_keyword.indptr.astype(np.int64),
        by_keyword.indices.astype(np.int32),
        pl.Series(np.arange(n_documents)),
    )
    found = mine(
        transactions,
        min_count=support,
        kind="maximal",
        algorithm=options.algorithm,
        max_results=most,
        threads=options.threads,
    ).to_polars()
    sizes, supports = (found[name].to_numpy().astype(np.int64) for name in ("size", "count"))
    members = found["items"].explode().to_numpy()
    entries = np.ones(len(members), np.float32), members.copy(), np.append(0, sizes.cumsum())
    sets = sparse.csr_array(entries, shape=(len(found), n_documents))
    sets.sort_indices()
    # Ties fall by content, so that the order does not depend on the algorithm.
    return sets[np.lexsort((fingerprints(sets, 0), -supports, -sizes))]


def _cover(similarity: np.ndarray, n_rows: int) -> list[int]:
    """Greedily take the rows that add most to the sum of the columns' maxima.

    A row's gain only ever falls, so a stale gain is a bound and few rows need a second look.
    """
    best = np.zeros(similarity.shape[1], similarity.dtype)
    bounds = np.maximum(similarity, 0).sum(axis=1)
    chosen: list[int] = []
    while len(chosen) < min(n_rows, len(similarity)):
        leaders = np.argsort(-bounds, kind="stable")[: min(_RECHECKED, len(bounds) - len(chosen))]
        bounds[leaders] = np.maximum(similarity[leaders] - best, 0).sum(axis=1)
        if (row := int(bounds.argmax())) in leaders:
            chosen.append(row)
            best, bounds[row] = np.maximum(best, similarity[row]), -1
    return chosen


def describe(sets: sparse.csr_array, counts: sparse.csr_array, rows: np.ndarray) -> list[Seed]:
    """Sets of rows of `counts` as seeds, whose documents are numbered as in `rows`."""
    holders = sets @ counts[: sets.shape[1]].sign()
    seeds = []
    for number in range(sets.shape[0]):
        members = sets.indices[sets.indptr[number] : sets.indptr[number + 1]]
        held = slice(holders.indptr[number], holders.indptr[number + 1])
        terms = holders.indices[held][holders.data[held] == len(members)]
        seeds.append(Seed(np.sort(rows[members]), np.sort(terms)))
    return seeds
