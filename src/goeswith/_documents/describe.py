"""What a reader is told of each cluster: its label, its terms and its summary."""

import numpy as np
import polars as pl

from goeswith._documents.excerpts import take_excerpts
from goeswith._documents.grammar import find_words
from goeswith._documents.keywords import best_terms, weigh_keywords
from goeswith._documents.labels import choose_labels
from goeswith._documents.language import Language
from goeswith._documents.phrases import find_phrases
from goeswith._documents.summaries import summarise
from goeswith._documents.terms import Terms


def describe(ranked: pl.DataFrame, terms: Terms, language: Language, query: str) -> pl.DataFrame:
    """`cluster, size, label, terms, summary`, from documents with a `cluster` and a `rank`."""
    labels = ranked["cluster"].to_numpy()
    sizes = np.bincount(labels[labels >= 0])
    excerpts = take_excerpts(ranked.filter(labels >= 0), language, query)
    keywords = weigh_keywords(excerpts, terms, labels, language, query)
    phrases = find_phrases(excerpts, find_words(excerpts, language, query), keywords)
    names = choose_labels(phrases, keywords, sizes)
    return pl.DataFrame(
        {
            "cluster": np.arange(len(sizes), dtype=np.int32),
            "size": sizes.astype(np.int64),
            # Documents that hold nothing but the query, or the words of other labels, have no name.
            "label": [name.text or f"Topic {cluster}" for cluster, name in enumerate(names)],
            "terms": pl.Series(best_terms(excerpts, keywords, len(sizes)), dtype=pl.List(str)),
            "summary": summarise(phrases, keywords, names),
        }
    )
