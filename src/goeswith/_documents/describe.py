"""What a reader is told of each cluster: its label, its terms and its summary."""

import polars as pl

from goeswith._documents.excerpts import take_excerpts
from goeswith._documents.keywords import weigh_keywords
from goeswith._documents.labels import choose_labels, spell_terms
from goeswith._documents.language import Language
from goeswith._documents.summaries import summarise
from goeswith._documents.terms import Terms


def describe(ranked: pl.DataFrame, terms: Terms, language: Language, query: str) -> pl.DataFrame:
    """`cluster, size, label, terms, summary`, from documents with `cluster, rank, title, text`."""
    keywords = weigh_keywords(terms, ranked["cluster"].to_numpy(), language, query)
    placed = ranked.select("cluster", "rank", "title", "text").filter(pl.col("cluster") >= 0)
    excerpts = take_excerpts(placed, language)
    clusters = placed.group_by("cluster").len("size")
    for part in (
        choose_labels(excerpts, keywords, language),
        spell_terms(excerpts, keywords),
        summarise(excerpts, keywords),
    ):
        clusters = clusters.join(part, "cluster", how="left")
    # Documents that hold nothing but the query, or the words of other labels, have no name.
    return clusters.sort("cluster").with_columns(
        pl.col("size").cast(pl.Int64),
        pl.col("label").fill_null(pl.format("Topic {}", "cluster")),
        pl.col("terms").fill_null([]),
        pl.col("summary").fill_null(""),
    )
