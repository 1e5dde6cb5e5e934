"""The report on a clustering."""

import functools
from collections import Counter, defaultdict

import numpy as np
import polars as pl

from goeswith._documents.clustering import Clustering
from goeswith._report.figures.documents import DocumentMap, topics_within
from goeswith._report.parts import (
    ROWS,
    WIDTHS,
    Card,
    Chart,
    Column,
    Report,
    Table,
    Topic,
    brief,
    table_or,
)

_OPENED_TOPICS = 100  # The largest so many list their documents.
_DOCUMENT_BYTES = 1_500_000  # For all those lists together.
_SEEDS, _SHARED_WORDS = 4, 10
_RIVAL = 0.1  # A second topic counts once it has this much of the first one's membership.


class Topics:
    """The figure and the report of one clustering."""

    def __init__(self, result: Clustering) -> None:
        self._result = result
        self.figures = {"map": self._map.draw}

    def report(self) -> Report:
        clusters, n_documents = self._result.clusters, len(self._result.labels)
        between = self._between()
        numbers: dict[str, int | str] = {
            "Documents": n_documents,
            "Topics": len(clusters),
            "Between two topics": len(between),
        }
        if wordless := int(np.count_nonzero(self._result.labels < 0)):
            numbers["With no usable word"] = wordless
        topics = Table(
            clusters.with_columns(share=pl.col("size") / n_documents),
            Column("label", "Topic", "topic", group="cluster", terms="terms"),
            Column("summary", "Summary", "prose"),
            Column("size", "Documents", "bar"),
            Column("share", "Share", "number", is_minor=True),
            visible=12,
        )
        torn = table_or(
            "None: every document belongs clearly to one topic.",
            between,
            Column("title", "Document", link="url"),
            Column("label", "Topic", "topic", group="cluster"),
            Column("rival_label", "Also close to", "topic", group="rival"),
            Column("closeness", "Closeness", "number", is_minor=True, help="1 is a tie"),
        )
        some = f" The {_OPENED_TOPICS} largest topics are listed." * (
            len(clusters) > _OPENED_TOPICS
        )
        cards = [
            Card("Topics", "Largest first. A summary quotes typical documents.", [topics]),
            Card("Map of documents", self._map_note(), [Chart.fitted(self._map.draw)]),
            Card("Inside each topic", f"Its most typical documents first.{some}", [self._topics()]),
            Card(
                "Between two topics",
                "Documents that also fit a second topic, the closest first.",
                [torn],
            ),
        ]
        return Report("Documents", "What the documents are about", "", numbers, cards)

    @functools.cached_property
    def _map(self) -> DocumentMap:
        return DocumentMap(self._result)

    @functools.cached_property
    def _documents(self) -> pl.DataFrame:
        title = pl.when(pl.col("title") != "").then("title").otherwise(pl.col("id").cast(pl.String))
        return self._result.documents.with_columns(title=title, url=self._result._urls)

    def _map_note(self) -> str:
        note = (
            "A mark is a document. Typical ones lie in the middle of their topic, and mixed ones "
            "drift towards another. Topics with similar words are neighbours."
        )
        if len(self._result.clusters) > topics_within(WIDTHS[0]):
            note += " Where room is short, the smallest topics are left out."
        if len(self._map.shown) < len(self._documents):
            note += f" The map draws on {len(self._map.shown):,} of the documents."
        return note

    def _topics(self) -> list[Topic]:
        clusters = self._result.clusters.head(_OPENED_TOPICS)
        listed = self._documents.filter(pl.col("rank") <= ROWS).sort("rank")
        members = listed.partition_by("cluster", as_dict=True)
        columns = [
            Column("rank", "Rank", "number"),
            Column("title", "Document", link="url"),
            Column("id", "ID", is_minor=True),
            Column("score", "Score", "number", help="How typical of the topic"),
        ]
        shared, budget = self._shared_words(), _DOCUMENT_BYTES // len(clusters)
        return [
            Topic(
                number,
                brief(label),
                [brief(term) for term in terms],
                shared.get(number, []),
                Table(members[(number,)], *columns, total=size, budget=budget),
            )
            for number, size, label, terms in clusters["cluster", "size", "label", "terms"].rows()
        ]

    def _shared_words(self) -> dict[int, list[list[str]]]:
        """The keywords of each seed, under the topic that most of its documents went to."""
        seeds = self._result.seeds.head(10 * ROWS).with_row_index("seed")
        homes = (
            seeds.select("seed", id="documents")
            .explode("id")
            .join(self._documents.select("id", "cluster"), on="id")
            .group_by("seed")
            .agg(pl.col("cluster").mode().min())
        )
        shared = defaultdict(list)
        for cluster, terms in seeds.join(homes, on="seed").sort("seed")["cluster", "terms"].rows():
            shared[cluster].append(terms)
        telling = dict(self._result.clusters["cluster", "terms"].rows())
        return {
            cluster: _most_telling(seeds, telling[cluster]) for cluster, seeds in shared.items()
        }

    def _between(self) -> pl.DataFrame:
        """The documents with a close second topic, the closest first."""
        memberships, labels = self._result.memberships, self._result.labels
        own = memberships[np.arange(len(labels)), labels]
        rows = np.flatnonzero((labels >= 0) & (own <= 1 / (1 + _RIVAL)))
        others = memberships[rows]
        others[np.arange(len(rows)), labels[rows]] = 0
        names = pl.lit(self._result.clusters["label"])
        return (
            self._documents[rows]
            .with_columns(rival=others.argmax(axis=1), closeness=others.max(axis=1) / own[rows])
            .filter(pl.col("closeness") >= _RIVAL)
            .with_columns(label=names.gather("cluster"), rival_label=names.gather("rival"))
            .sort("closeness", descending=True, maintain_order=True)
        )


def _most_telling(seeds: list[list[str]], terms: list[str]) -> list[list[str]]:
    """A few words of a few seeds: first those that describe the topic, or that seeds repeat."""
    weights = Counter(word.lower() for words in [*seeds, *[terms] * len(seeds)] for word in words)

    def first(words: list[str]) -> list[str]:
        return sorted(words, key=lambda word: -weights[word.lower()])[:_SHARED_WORDS]

    best = sorted(seeds, key=lambda words: -sum(weights[word.lower()] for word in first(words)))
    return [
        [*map(brief, first(words)), *["…"] * (len(words) > _SHARED_WORDS)]
        for words in best[:_SEEDS]
    ]
