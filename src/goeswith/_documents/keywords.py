"""How much each term says about each cluster."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from goeswith._documents.english import VAGUE_WORDS
from goeswith._documents.excerpts import Excerpts
from goeswith._documents.language import Language, stems_in
from goeswith._documents.terms import Terms, positions
from goeswith._documents.words import bare, tokenise

_TERMS = 10
# Lets frequency decide where nothing sets a cluster apart, as when it is the only one.
_LEAST_CONTRAST = 0.01
_VAGUE = 0.15


@dataclass(frozen=True)
class Keywords:
    """For each token of the excerpts, its `term` or -1, and that term's `weight` in its cluster.

    A cluster's best term weighs 1, and a word of the query 0.
    """

    term: np.ndarray
    weight: np.ndarray


def weigh_keywords(
    excerpts: Excerpts, terms: Terms, labels: np.ndarray, language: Language, query: str
) -> Keywords:
    weights = _contrasts(terms, labels)
    scale = np.where(terms.stems.is_in(stems_in(VAGUE_WORDS, language)), _VAGUE, 1)
    scale[terms.stems.is_in(stems_in(query, language))] = 0
    weights.data *= scale[weights.indices]
    best = np.maximum(weights.max(axis=1).toarray(), 1e-12)

    vocabulary = excerpts.vocabulary
    columns = positions(vocabulary["stem"], terms.stems)
    term = np.where(vocabulary["topical"].to_numpy(), columns, -1)[excerpts.spelling]
    weight = np.where(term >= 0, weights[excerpts.cluster, term], 0) / best[excerpts.cluster]
    return Keywords(term, weight.round(6))


def _contrasts(terms: Terms, labels: np.ndarray) -> sparse.csr_array:
    """Clusters x terms: the mean use in the cluster, times the log of that over the mean in all."""
    rows = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[rows])
    # In float64, so that the order of the documents is lost in rounding.
    scale = np.diff(terms.counts.indptr + terms.others.indptr)[rows] ** -0.5
    members = sparse.csr_array((scale, (labels[rows], rows)), (len(sizes), len(labels)))
    sums = members @ _damped(terms.counts) + members @ _damped(terms.others)
    sums.sort_indices()
    overall = sums.sum(axis=0) / len(rows)
    inside = sums.data / np.repeat(sizes, np.diff(sums.indptr))
    sums.data = inside * np.maximum(np.log(inside / overall[sums.indices]), _LEAST_CONTRAST)
    return sums


def _damped(counts: sparse.csr_array) -> sparse.csr_array:
    values = np.log1p(counts.data, dtype=np.float64)
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def best_terms(excerpts: Excerpts, keywords: Keywords, n_clusters: int) -> list[list[str]]:
    """Each cluster's weightiest terms, as it most often writes them."""
    encoded = bare(excerpts.vocabulary["spelling"]).to_arrow().dictionary_encode()
    spellings, spelling = pl.Series(encoded.dictionary).to_numpy(), np.from_dlpack(encoded.indices)
    tokens = np.flatnonzero(keywords.weight)
    pairs = excerpts.cluster[tokens] * len(spellings) + spelling[excerpts.spelling[tokens]]
    _, first, counts = np.unique(pairs, return_index=True, return_counts=True)
    tokens = tokens[first]
    cluster, term = excerpts.cluster[tokens], keywords.term[tokens]
    order = np.lexsort((-tokens, -counts, term, -keywords.weight[tokens], cluster))
    order = order[np.diff(term[order], prepend=-1) | np.diff(cluster[order], prepend=-1) != 0]
    words = spellings[spelling[excerpts.spelling[tokens[order]]]]
    bounds = np.searchsorted(cluster[order], np.arange(n_clusters + 1))
    return [words[start:end][:_TERMS].tolist() for start, end in pairwise(bounds)]


def spell_stems(stems: pl.Series, texts: pl.Series, language: Language) -> pl.Series:
    """Each stem as the word that `texts` most often use for it."""
    tokens = tokenise(texts)
    uses = language.analyse(tokens.spellings).with_columns(count=tokens.frequencies())
    totals = uses.filter("topical").group_by("stem", "word").agg(pl.sum("count"))
    words = totals.sort("count", "word", descending=True).unique("stem", keep="first")
    return stems.replace(words["stem"], words["word"])
