"""The sentences that labels and summaries are drawn from: a bounded sample of each cluster."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from goeswith._documents.language import Language
from goeswith._documents.titles import Section, sections, site_names, without_numbering
from goeswith._documents.words import tokenise

# A text's first sentence has place 1. Passages after a gap are numbered from LATER.
SECTION, TITLE, LATER = -1, 0, 1_000_000

_DOCUMENTS = 1000  # In all, but within these bounds for each cluster:
_DOCUMENTS_EACH = (30, 200)
_CHARACTERS_A_DOCUMENT = 700
_LATER_PASSAGES = 2
_SHORTEST_PASSAGE = 300

_PARAGRAPH_BREAK = re.compile(r"\n(?:[ \t\r]*\n|[ \t]*[-*>\u2022]+ )")
# Too short to have been wrapped, and before a capital: a heading, or an entry in a list.
_SHORT_LINE = re.compile(r"\n[^\n]{1,45}+(?=\n[ \t]*[A-Z\xc0-\xde\u0391-\u03a9\u0400-\u042f])")
_ABBREVIATIONS = (  # By their length, as a look-behind needs.
    "[A-Z]",
    "Mr|Ms|Dr|St|Mt|Lt|Jr|No|vs",
    r"Mrs|Fig|Inc|Jan|Feb|Aug|Oct|Nov|Dec|e\.g|i\.e|z\.B",
    "Prof|Sept",
)
_CLOSERS = "[\"')\\]\u201d\u2019\u00bb\u300d]*"
_FULL_WIDTH_STOPS = "\u3002\uff01\uff1f"
STOPS = f".!?\u0964\u061f{_FULL_WIDTH_STOPS}"
_END = re.compile(
    f"([{STOPS}]"
    + "".join(rf"(?<!\b(?:{some})\.)" for some in _ABBREVIATIONS)
    + f"(?:(?<=[{_FULL_WIDTH_STOPS}]){_CLOSERS}|{_CLOSERS}(?= )))"
)
# A first heading, and the table of contents that stands between it and the prose.
_HEADINGS = re.compile(r"(.{1,150}\n\n)(?:.{1,150}+(?<![.:\u3002])\n\n){3,500}+(?=.{50})")
_LONGEST_SENTENCE = 500
_ENOUGH_TO_COMPARE = 50
_COLUMNS = {"cluster": pl.Int64, "document": pl.Int64, "place": pl.Int64, "text": pl.String}
_PIECE = re.compile(r"(?:[^ ]{1,40} ?){1,30}")


@dataclass(frozen=True)
class Excerpts:
    """Sentences in order of cluster, rank and place, and their tokens."""

    # cluster, document, place, text; the number of `copies`, which start alike; whether it is
    # `signed` with the name of its site, or names a `section`; and that section's `share`.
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
    sites = site_names(sample["title"].to_list(), sample["url"].to_list(), query)
    rows = [
        (cluster, document, place, share, sentence, _without(sites[document], sentence))
        for document, (cluster, title, text, _, allowance) in enumerate(sample.iter_rows())
        for place, share, sentence in _placed(above.get(title, []), title, text, allowance)
    ]
    cluster, document, place, share, texts, unsigned = map(list, zip(*rows, strict=True))
    sentences = pl.DataFrame([cluster, document, place, texts], _COLUMNS, orient="col")
    tokens = tokenise(pl.Series(unsigned))
    sentence, spelling = tokens.in_order()
    return Excerpts(
        sentences.with_columns(
            copies=pl.len().over(pl.col("text").str.head(_ENOUGH_TO_COMPARE), pl.col("place") > 0),
            section=pl.col("text").is_in(list(map(_heading, contents)))
            & (pl.col("place") <= TITLE),
            share=pl.Series(share),
            signed=pl.col("text") != pl.Series(unsigned),
        ),
        texts,
        language.analyse(tokens.spellings).with_columns(spelling=tokens.spellings),
        tokens.spellings.to_numpy(),
        np.cumsum([0, *np.bincount(sample["cluster"])]),
        spelling,
        sentence,
        *(sentences[name].to_numpy()[sentence] for name in ("cluster", "document", "place")),
    )


def _placed(
    above: list[Section], title: str, text: str, allowance: int
) -> Iterator[tuple[int, float, str]]:
    for place, heading, share in [*((SECTION, *section) for section in above), (TITLE, title, 1.0)]:
        if heading := _heading(heading):
            yield place, share, heading
    opening, later = _sentences(text, allowance)
    places: dict[str, int] = {}
    for place, sentence in (*enumerate(opening, 1), *enumerate(later, LATER)):
        if places.setdefault(sentence, place) == place:
            yield place, 1.0, sentence


def _sample(documents: pl.DataFrame, contents: list[str]) -> pl.DataFrame:
    """Documents from all through each cluster's ranking, most densely from its top, and those
    with a title among the `contents`.

    Each has an `allowance` of characters, which is larger in a small cluster.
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


def _sentences(text: str, allowance: int) -> tuple[list[str], list[str]]:
    """All of a short text. Of a long one, the opening, and passages spread evenly to its end."""
    length = max(allowance // (2 * _LATER_PASSAGES), _SHORTEST_PASSAGE)
    opening = max(allowance // 2, 2 * _SHORTEST_PASSAGE)
    if len(text) > opening and (contents := _HEADINGS.match(text)):
        text = contents[1] + text[contents.end() :]
    if len(text) <= opening + _LATER_PASSAGES * length:
        return _split(text), []
    first, later = _split(text[:opening]), []
    step = (len(text) - opening) // _LATER_PASSAGES
    for end in range(len(text), opening + step - 1, -step)[::-1]:
        later += _split(text[end - length : end])[1 : None if end == len(text) else -1]
    return first[:-1] or first, later


def _split(text: str) -> list[str]:
    text = _SHORT_LINE.sub(lambda line: line[0] + "\n", "\n" + text)
    paragraphs = "\n".join(map(_tidy, _PARAGRAPH_BREAK.split(text)))
    sentences = _END.sub(lambda end: end[0] + "\n", paragraphs).split("\n")
    # Text without punctuation is cut every so many words.
    pieces = (_PIECE.findall(s) if len(s) > _LONGEST_SENTENCE else (s,) for s in sentences)
    return [piece.strip() for some in pieces for piece in some if piece]


def _heading(title: str) -> str:
    return without_numbering(_tidy(title[:_LONGEST_SENTENCE]))


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _without(names: list[str], text: str) -> str:
    for name in names:
        if name.lower() in text.lower():
            text = re.sub(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", "|", text)
    return text
