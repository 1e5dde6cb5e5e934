"""How much each term says about each cluster."""

import numpy as np
import polars as pl
from scipy import sparse

from goeswith._documents.english import VAGUE_WORDS
from goeswith._documents.language import Language, stems_in
from goeswith._documents.terms import Terms

_KEYWORDS = 300
# Lets frequency decide where nothing sets a cluster apart, as when it is the only one.
_LEAST_CONTRAST = 0.01
_VAGUE = 0.15


def weigh_keywords(
    terms: Terms, labels: np.ndarray, language: Language, query: str
) -> pl.DataFrame:
    """`cluster, stem, weight` for each cluster's best terms, in order; the best weighs 1.

    A term weighs its mean use in the cluster, times the log of that over its mean use in all.
    """
    rows = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[rows])
    # In float64, so that the order of the documents is lost in the rounding below.
    scale = np.diff(terms.counts.indptr + terms.others.indptr)[rows] ** -0.5
    members = sparse.csr_array((scale, (labels[rows], rows)), (len(sizes), len(labels)))
    sums = members @ _damped(terms.counts) + members @ _damped(terms.others)
    overall = sums.sum(axis=0) / len(rows)
    sums = sums.tocoo()
    inside = sums.data / sizes[sums.row]
    weights = inside * np.maximum(np.log(inside / overall[sums.col]), _LEAST_CONTRAST)
    vague = terms.stems.is_in(stems_in(" ".join(VAGUE_WORDS), language)).to_numpy()
    weights[vague[sums.col]] *= _VAGUE

    weight = pl.col("weight")
    table = pl.DataFrame({"cluster": sums.row, "column": sums.col, "weight": weights})
    wanted = ~terms.stems.is_in(stems_in(query, language))
    table = table.filter(wanted.gather(sums.col)).cast({"cluster": pl.Int32})
    table = table.with_columns((weight / weight.max().over("cluster")).round(6))
    table = table.sort("cluster", -weight, "column")
    table = table.filter(pl.int_range(pl.len()).over("cluster") < _KEYWORDS)
    return table.select("cluster", stem=terms.stems.gather(table["column"]), weight=weight)


def _damped(counts: sparse.csr_array) -> sparse.csr_array:
    values = np.log1p(counts.data, dtype=np.float64)
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)
