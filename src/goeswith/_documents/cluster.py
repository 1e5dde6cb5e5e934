"""The whole document job: texts -> terms -> a partition -> ranked, named clusters."""

import logging
from typing import Any

import numpy as np
import polars as pl

from goeswith._core.errors import InputError, warn
from goeswith._documents.clustering import Clustering
from goeswith._documents.columns import as_documents, full_texts
from goeswith._documents.describe import describe
from goeswith._documents.language import NAMES, choose_language
from goeswith._documents.options import Options
from goeswith._documents.partition import partition
from goeswith._documents.terms import count_terms

log = logging.getLogger(__name__)


def cluster(
    documents: Any,
    *,
    n_clusters: int | None = None,
    granularity: float = Options.granularity,
    method: str = Options.method,
    seeding: str = Options.seeding,
    min_shared_terms: int | None = None,
    algorithm: str = Options.algorithm,
    fuzziness: float | None = None,
    language: str = "auto",
    query: str | None = None,
    seed: int = Options.seed,
    threads: int | None = None,
    executor: Any = None,
) -> Clustering:
    """Group documents into topics, and label, rank and summarise each.

    Args:
        documents: Strings, or a table with `text` and optionally `id` and `title`.
        n_clusters: How many clusters to make. By default the documents decide.
        granularity: More than 1 gives finer topics, less gives coarser ones.
        method: "auto", or plain "fcm" (fuzzy c-means), "kmeans" or "vsm" (cosine).
        seeding: "auto" selects and merges the mined sets of documents that share keywords;
            with "maximal", every one of them starts a cluster.
        min_shared_terms: How many keywords the documents of such a set must share.
        algorithm: The miner that finds those sets, as in `mine`.
        fuzziness: The exponent of fuzzy c-means, above 1.
        language: A name or ISO 639-1 code, or "auto" to detect it.
        query: The search that found the documents. It is no term, and alone no label.
        seed: Decides the random choices. The same seed gives the same clusters.
        threads: How many threads to use. By default, one for each core.
        executor: A Dask client or a `concurrent.futures` executor to run the batches on.
    """
    options = Options(
        n_clusters=n_clusters,
        granularity=granularity,
        method=method,
        seeding=seeding,
        min_shared_terms=min_shared_terms,
        algorithm=algorithm,
        fuzziness=fuzziness,
        seed=seed,
        threads=threads,
    )
    table = as_documents(documents)
    if table.is_empty():
        raise InputError("There are no documents to cluster.")
    texts = full_texts(table)
    spoken = choose_language(language, texts)
    terms = count_terms(texts, spoken, threads=threads, executor=executor)
    del texts
    found = partition(terms.counts, executor=executor, **vars(options))
    ranked = _rank(table, found.labels, found.scores)
    clusters = describe(ranked, terms, spoken, query or "")
    log.info(
        "Documents: %s, in %s. Clusters: %s.",
        f"{len(table):,}",
        NAMES[spoken.code],
        f"{len(clusters):,}",
    )
    if wordless := np.count_nonzero(found.labels < 0):
        warn(f"Documents with no usable word, and so with cluster -1: {wordless:,}.")
    return Clustering(ranked, clusters, terms, spoken, found)


def _rank(documents: pl.DataFrame, labels: np.ndarray, scores: np.ndarray) -> pl.DataFrame:
    """Add `cluster, rank, score`. Ties go by content, so that input order decides nothing."""
    scored = documents.with_columns(cluster=labels.astype(np.int32), score=scores.astype(float))
    content = pl.struct("title", "text").hash()
    order = scored.select(
        pl.arg_sort_by("cluster", -pl.col("score"), content, "id", maintain_order=True)
    )
    position = np.empty(len(documents), np.int64)
    position[order.to_series().to_numpy()] = np.arange(len(documents))
    rank = pl.col("rank")
    return scored.with_columns(rank=position).with_columns(rank - rank.min().over("cluster") + 1)
