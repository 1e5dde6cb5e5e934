"""Labelled clustering tasks: public corpora, and seeded re-mixes of them.

Each corpus is cut in two by position (each AMBIENT search goes whole to one side). Re-mixes of one
half are for developing the method. Those of the other are only for confirming a finished idea.
"""

import gzip
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

CORPORA = Path(__file__).parents[2] / "shared" / "data" / "documents"
WHOLE = ("classic3", "classic4", "bbc", "ambient", "r8", "ng20")
PARTS = ("develop", "confirm")
SNIPPET_WORDS = 25


class Task(NamedTuple):
    family: str
    texts: list[str]
    classes: list[str | None]


class Document(NamedTuple):
    text: str
    label: str | None
    query: str | None


@cache
def read(corpus: str) -> list[Document]:
    with gzip.open(CORPORA / f"{corpus}.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = map(json.loads, lines)
        return [
            Document(f"{row.get('title', '')}\n{row['text']}", row["label"], row.get("query"))
            for row in rows
        ]


def whole(corpus: str) -> list[Task]:
    """A corpus as published: one task, or one for each search of AMBIENT."""
    searches: dict[str | None, list[Document]] = {}
    for document in read(corpus):
        searches.setdefault(document.query, []).append(document)
    return [_task(corpus, documents) for documents in searches.values()]


def remixes(part: str) -> Iterator[Task]:
    side = PARTS.index(part)
    random = np.random.default_rng(side)
    classic, bbc, r8, ng20 = (
        _by_class(read(name)[side::2]) for name in WHOLE[1:] if name != "ambient"
    )
    searches = whole("ambient")[side::2]
    by_search = {str(number): task.texts for number, task in enumerate(searches)}
    everything = classic | bbc | r8 | ng20

    def draw(family, classes, n_classes, size, skew=0.0, words=None):
        return _draw(random, family, classes, n_classes, size, skew, words)

    for classes, n_classes in [(classic, 2), (classic, 4), (bbc, 2), (bbc, 3), (bbc, 5), (r8, 4)]:
        yield draw("even", classes, n_classes, 1000)
    for n_classes in (2, 3, 5, 8):
        yield draw("even", ng20, n_classes, 150 * n_classes)
    for classes, n_classes in [(classic, 4), (bbc, 5), (r8, 6), (ng20, 6), (ng20, 12)] * 2:
        yield draw("uneven", classes, n_classes, 1000, skew=1.5)
    for prefixes in [("comp", "rec"), ("sci", "talk"), ("rec", "talk"), ("comp", "sci", "soc")]:
        family = {name: texts for name, texts in ng20.items() if name.startswith(prefixes)}
        yield draw("nested", family, len(family), 1600)
    for classes in (bbc | classic, bbc | r8):
        yield draw("nested", classes, len(classes), 2000)
    for size in (30, 60, 100, 200):
        for classes, n_classes in [(classic, 3), (bbc, 4), (ng20, 4)]:
            yield draw("small", classes, n_classes, size)
    for classes, n_classes in [(classic, 4), (bbc, 5), (r8, 4), (ng20, 5), (ng20, 10)]:
        yield draw("snippets", classes, n_classes, 1500, words=SNIPPET_WORDS)
    yield draw("many", ng20, 20, 3000)
    yield draw("many", by_search, len(by_search), 2200)
    yield draw("many", everything, len(everything), 10_000, skew=0.5)
    yield draw("many", everything | by_search, len(everything | by_search), 5000)
    senses = _by_class(
        Document(*row, None)
        for task in searches
        for row in zip(task.texts, task.classes, strict=True)
    )
    yield draw(
        "many", {name: texts for name, texts in senses.items() if len(texts) >= 3}, 100, 3000
    )
    yield from (task._replace(family="searches") for task in searches)


def _draw(random, family, classes, n_classes, size, skew, words) -> Task:
    """Draw classes whose sizes fall as rank ** -skew, as far as their documents go."""
    names = random.permutation(sorted(classes))[:n_classes].tolist()
    if skew:
        names.sort(key=lambda name: -len(classes[name]) // 200)
    shares = np.arange(1.0, len(names) + 1) ** -skew
    documents = [
        Document(" ".join(classes[name][row].split()[:words]), name, None)
        for name, share in zip(names, shares / shares.sum(), strict=True)
        for row in random.permutation(len(classes[name]))[: round(size * share)]
    ]
    return _task(family, documents)


def _by_class(documents) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for document in documents:
        if document.label is not None:
            classes.setdefault(document.label, []).append(document.text)
    return classes


def _task(family: str, documents: list[Document]) -> Task:
    return Task(family, [d.text for d in documents], [d.label for d in documents])
