"""The result of `cluster`."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from goeswith._core.notebook import summary
from goeswith._documents.columns import as_documents, full_texts
from goeswith._documents.keywords import spell_stems
from goeswith._documents.language import Language
from goeswith._documents.partition import Partition
from goeswith._documents.terms import Terms, count_terms

_OPENING_CHARACTERS = 80


class Clustering:
    """Documents grouped into topics.

    Attributes:
        labels: Each document's cluster, in input order. Clusters are numbered from 0, largest
            first; -1 is for a document with no usable word.
        memberships: Documents x clusters. A row sums to 1, and is largest at the label.
        clusters: `cluster, size, label, terms, summary`.
    """

    def __init__(
        self,
        ranked: pl.DataFrame,
        clusters: pl.DataFrame,
        terms: Terms,
        language: Language,
        partition: Partition,
    ) -> None:
        self.labels: np.ndarray = partition.labels
        self.memberships: np.ndarray = partition.memberships
        self.clusters = clusters
        self._ranked = ranked
        self._terms = terms
        self._language = language
        self._partition = partition

    def __repr__(self) -> str:
        return f"<Clustering of {len(self.labels):,} documents in {len(self.clusters):,} clusters>"

    def _repr_html_(self) -> str:
        return summary(self, "Topics", self.clusters.drop("summary"))

    @functools.cached_property
    def documents(self) -> pl.DataFrame:
        """`id, title, cluster, rank, score`, in input order. Rank 1 is a cluster's most typical.

        A document without a title shows how its text begins.
        """
        opening = pl.col("text").str.head(_OPENING_CHARACTERS).str.replace_all(r"\s+", " ")
        title = pl.when(pl.col("title") != "").then("title").otherwise(opening.str.strip_chars())
        return self._ranked.select("id", title, "cluster", "rank", "score")

    @functools.cached_property
    def seeds(self) -> pl.DataFrame:
        """`documents, terms`: the ids in each mined set that was used, and the words they share."""
        seeds = self._partition.seeds
        rows, columns = [seed.documents for seed in seeds], [seed.terms for seed in seeds]
        texts = full_texts(self._ranked[np.unique([row[0] for row in rows]).astype(int)])
        words = spell_stems(self._terms.stems, texts, self._language)
        return pl.DataFrame(
            {"documents": _lists(self._ranked["id"], rows), "terms": _lists(words, columns)}
        )

    def predict(self, documents: Any) -> np.ndarray:
        """The cluster of each new document, or -1 if it has no word that the clusters know."""
        terms = count_terms(full_texts(as_documents(documents)), self._language)
        return self._partition.predict(terms.over(self._terms.stems).counts)

    def score(self, truth: Iterable[Any]) -> dict[str, float]:
        """Compare with known classes: `f_measure, precision, recall, nmi, ari`.

        `truth` has a class for each document, in input order, or None where it is not known.
        """
        from goeswith._documents.scores import score

        return score(truth, self.labels)

    @property
    def _counts(self) -> sparse.csr_array:
        return self._terms.counts

    @property
    def _urls(self) -> pl.Series:
        return self._ranked["url"]


def _lists(values: pl.Series, positions: list[np.ndarray]) -> pl.Series:
    return pl.Series([values.gather(some) for some in positions], dtype=pl.List(values.dtype))
