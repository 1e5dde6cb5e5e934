"""The sentences that labels and summaries are drawn from: a bounded sample of each cluster."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from goeswith._documents.language import Language
from goeswith._documents.sentences import LONGEST_SENTENCE, sample_sentences, tidy
from goeswith._documents.titles import Section, sections, site_names, without_numbering
from goeswith._documents.words import tokenise

# A text's first sentence has place 1. Passages after a gap are numbered from LATER.
SECTION, TITLE, LATER = -1, 0, 1_000_000

_DOCUMENTS = 1000  # In all, but within these bounds for each cluster:
_DOCUMENTS_EACH = (30, 200)
_CHARACTERS_A_DOCUMENT = 700
_ENOUGH_TO_COMPARE = 50
_COLUMNS = {
    "cluster": pl.Int64,
    "document": pl.Int64,
    "place": pl.Int64,
    "text": pl.String,
    "unsigned": pl.String,  # Without the name of its site. The tokens are those of this text.
    "section": pl.Boolean,  # Whether it is the name of one,
    "share": pl.Float64,  # and how much of that lies in this cluster.
}


@dataclass(frozen=True)
class Excerpts:
    """Sentences in order of cluster, rank and place, and their tokens."""

    # The columns above; its `copies`, which start alike; whether it is `signed` by its site.
    sentences: pl.DataFrame
    texts: list[str]
    vocabulary: pl.DataFrame  # spelling, word, stem, topical
    spellings: np.ndarray
    first_documents: np.ndarray  # Of each cluster, and then the number of documents.
    # For each token:
    spelling: np.ndarray
    sentence: np.ndarray
    cluster: np.ndarray
    document: np.ndarray
    place: np.ndarray


def take_excerpts(documents: pl.DataFrame, language: Language, query: str) -> Excerpts:
    """Sample a table of `cluster, rank, title, text, url`."""
    above = sections(documents)
    contents = list({section.title for some in above.values() for section in some})
    sample = _sample(documents, contents)
    sentences = _sentences(sample, above, set(map(_heading, contents)), query)
    tokens = tokenise(sentences["unsigned"])
    sentence, spelling = tokens.in_order()
    text = pl.col("text")
    copies = pl.len().over(text.str.head(_ENOUGH_TO_COMPARE), pl.col("place") > TITLE)
    return Excerpts(
        sentences.with_columns(copies=copies, signed=text != pl.col("unsigned")),
        sentences["text"].to_list(),
        language.analyse(tokens.spellings).with_columns(spelling=tokens.spellings),
        tokens.spellings.to_numpy(),
        np.cumsum([0, *np.bincount(sample["cluster"])]),
        spelling,
        sentence,
        *(sentences[name].to_numpy()[sentence] for name in ("cluster", "document", "place")),
    )


def _sentences(
    sample: pl.DataFrame, above: dict[str, list[Section]], section_names: set[str], query: str
) -> pl.DataFrame:
    titles = sample["title"].str.head(LONGEST_SENTENCE).to_list()
    sites = site_names(titles, sample["url"].to_list(), query)
    rows = []
    for document, (cluster, title, text, _, allowance) in enumerate(sample.iter_rows()):
        for place, share, sentence in _placed(above.get(title, []), title, text, allowance):
            section = place <= TITLE and sentence in section_names
            unsigned = sentence if section else _without(sites[document], sentence)
            rows.append((cluster, document, place, sentence, unsigned, section, share))
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _placed(
    above: list[Section], title: str, text: str, allowance: int
) -> Iterator[tuple[int, float, str]]:
    for place, heading, share in [*((SECTION, *section) for section in above), (TITLE, title, 1.0)]:
        if heading := _heading(heading):
            yield place, share, heading
    opening, later = sample_sentences(text, allowance)
    places: dict[str, int] = {}
    for place, sentence in (*enumerate(opening, 1), *enumerate(later, LATER)):
        if places.setdefault(sentence, place) == place:
            yield place, 1.0, sentence


def _sample(documents: pl.DataFrame, contents: list[str]) -> pl.DataFrame:
    """Documents from all through each cluster's ranking, most densely from its top.

    Those with a title among the `contents` are always taken. Each has an `allowance` of characters,
    which is larger in a small cluster.
    """
    cluster, rank = documents["cluster"].to_numpy(), documents["rank"].to_numpy()
    sizes = np.bincount(cluster)
    wanted, size = np.clip(_DOCUMENTS // len(sizes), *_DOCUMENTS_EACH), sizes[cluster]
    step, previous = np.ceil(np.sqrt([rank / size, (rank - 1) / size]) * wanted)
    heads = documents["title"].is_in(contents).to_numpy()
    rows = np.flatnonzero((size <= wanted) | (step > previous) | heads)
    rows = rows[np.lexsort((rank[rows], cluster[rows]))]
    allowances = _CHARACTERS_A_DOCUMENT * wanted // np.bincount(cluster[rows])
    sample = documents.select("cluster", "title", "text", "url")[rows]
    return sample.with_columns(allowance=allowances[cluster[rows]])


def _heading(title: str) -> str:
    return without_numbering(tidy(title.strip()[:LONGEST_SENTENCE]))


def _without(names: list[str], text: str) -> str:
    for name in names:
        if name.lower() in text.lower():
            text = re.sub(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", "|", text)
    return text
