"""The sentences that labels and summaries are drawn from: a bounded sample of each cluster."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from goeswith._documents.language import Language
from goeswith._documents.words import tokenise

_DOCUMENTS = 1500  # In all, but within these bounds for each cluster:
_DOCUMENTS_EACH = (30, 200)
_CHARACTERS_EACH = 120_000
_OPENING_SENTENCES = 3

_ABBREVIATION = r"(?-u:\b)(?:[A-Z]|Mrs?|Ms|Dr|St|Prof|No|Fig|vs|e\.g|i\.e|z\.B)\. "
_CLOSERS = "[\"')\\]\u201d\u2019\u00bb\u300d]*"
_END = rf"[.!?\u0964\u061f]{_CLOSERS} |[\u3002\uff01\uff1f]{_CLOSERS}|$"
_SENTENCE = rf"(?:{_ABBREVIATION}|.)+?(?:{_END})"
_LONGEST_SENTENCE = 500


@dataclass(frozen=True)
class Excerpts:
    """`sentences` has `cluster, document, rank, place, text`, with place 0 for a title.

    `tokens` has a row for each of their tokens, in order: its `sentence` and its `spelling`, which
    is a row of `vocabulary`. That has `spelling, word, stem, topical`.
    """

    sentences: pl.DataFrame
    tokens: pl.DataFrame
    vocabulary: pl.DataFrame


def take_excerpts(documents: pl.DataFrame, language: Language) -> Excerpts:
    """Sample a table of `cluster, rank, title, text`."""
    sentences = _thinned(_sentences(_sample(documents)))
    tokens = tokenise(sentences["text"])
    sentence, spelling = tokens.in_order()
    return Excerpts(
        sentences,
        pl.DataFrame({"sentence": sentence, "spelling": spelling}),
        language.analyse(tokens.spellings).with_columns(spelling=tokens.spellings),
    )


def _sample(documents: pl.DataFrame) -> pl.DataFrame:
    """Documents from all through each cluster's ranking, most densely from its top."""
    wanted = int(np.clip(_DOCUMENTS // documents["cluster"].n_unique(), *_DOCUMENTS_EACH))
    rank, size = pl.col("rank"), pl.len().over("cluster")

    def step(rank: pl.Expr) -> pl.Expr:
        return ((rank / size).sqrt() * wanted).ceil()

    chosen = documents.filter((size <= wanted) | (step(rank) > step(rank - 1)))
    return chosen.sort("cluster", "rank").with_row_index("document")


def _sentences(documents: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text")
    paragraphs = text.str.replace_all(r"\n[ \t\r]*\n|\n[ \t]*[-*>\u2022]+ ", "\0").str.split("\0")
    tidy = text.str.replace_all(r"\s{2,}|[\t\n\r]", " ").str.strip_chars()
    body = (
        documents.with_columns(paragraphs)
        .explode("text")
        .with_columns(tidy.str.extract_all(_SENTENCE))
        .explode("text")
    )
    # Text without punctuation is cut every so many words.
    overlong = text.str.len_chars() > _LONGEST_SENTENCE
    pieces = pl.when(overlong).then(text).str.extract_all(r"(?:[^ ]+ ?){1,40}")
    body = body.with_columns(text=pl.coalesce(pieces, pl.concat_list(text))).explode("text")
    body = body.unique(["document", "text"], keep="first", maintain_order=True)
    body = body.with_columns(place=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("document"))
    titles = documents.with_columns(text="title").with_columns(tidy, place=pl.lit(0, pl.Int32))
    sentences = pl.concat([titles, body]).drop("title").sort("document", "place")
    sentences = sentences.with_columns(text.str.head(_LONGEST_SENTENCE).str.strip_chars())
    return sentences.filter(text != "")


def _thinned(sentences: pl.DataFrame) -> pl.DataFrame:
    """Each document's opening, and sentences spread evenly over the rest, up to its allowance."""
    allowance = _CHARACTERS_EACH / pl.col("document").n_unique().over("cluster")
    share = allowance / pl.col("text").str.len_chars().sum().over("document")
    place = pl.col("place")
    spread = (place * share).floor() > ((place - 1) * share).floor()
    return sentences.filter((place <= _OPENING_SENTENCES) | spread)
