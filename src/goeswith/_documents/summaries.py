"""Summarising each cluster in a few of its own sentences."""

import re

import polars as pl

from goeswith._documents.excerpts import Excerpts

_SENTENCES = 3
_ENOUGH_CHARACTERS = 220
_CANDIDATES = 60
# What is left of a keyword's weight once the summary has used it.
_SAID = 0.2
_MAX_OVERLAP = 0.5

_FINISHED = "[.!?\u3002\uff01\uff1f\u0964\u061f]$"
_PROSE = rf"^[\p{{L}}\p{{N}}].*[^0-9A-Z]{_FINISHED}"
_CODE = r"[{}<>=|\\_@*#\[\]]|\(\)|\.\.\.|\u2026|://"
_LEANS_ON_ANOTHER = (
    r"(?i)^(?:and|but|so|also|however|he|she|it|its|they|his|her|their|this|these|those|that"
    r"|such|then|thus|therefore|i|we|see|note|for example|otherwise|meanwhile)(?-u:\b)"
)


def summarise(excerpts: Excerpts, keywords: pl.DataFrame) -> pl.DataFrame:
    """`cluster, summary`: sentences that each add the most keywords not yet used."""
    candidates = _candidates(excerpts, keywords).partition_by("cluster", as_dict=True)
    rows = [(cluster, _summary(sentences)) for (cluster,), sentences in candidates.items()]
    return pl.DataFrame(rows, {"cluster": pl.Int32, "summary": str}, orient="row")


def _candidates(excerpts: Excerpts, keywords: pl.DataFrame) -> pl.DataFrame:
    """The best sentences, each with its `quality`, and its keywords' `stem` and `weight`."""
    words = excerpts.vocabulary.select("stem", "topical")[excerpts.tokens["spelling"]]
    sentence = excerpts.tokens["sentence"]
    words = words.with_columns(sentence, excerpts.sentences["cluster"].gather(sentence))
    words = words.filter("topical").join(keywords, ["cluster", "stem"], maintain_order="left")
    words = words.unique(["sentence", "stem"], keep="first", maintain_order=True)
    sentences = excerpts.sentences.with_row_index("sentence").cast({"sentence": pl.Int32})
    sentences = sentences.with_columns(quality=_quality()).join(
        words.group_by("sentence").agg("stem", "weight"), "sentence"
    )
    score = (pl.col("quality") * pl.col("weight").list.sum()).round(9)
    ordered = sentences.sort("cluster", -score, "sentence")
    return ordered.filter(pl.int_range(pl.len()).over("cluster") < _CANDIDATES)


def _quality() -> pl.Expr:
    """How well a sentence reads on its own. Documents tend to open with what they are about."""
    text, rank = pl.col("text"), pl.col("rank")
    prose = text.str.contains(_PROSE)
    place = prose.cum_sum().over("document").clip(1)
    length = text.str.len_bytes()

    def penalty(condition: pl.Expr, factor: float) -> pl.Expr:
        return pl.when(condition).then(factor).otherwise(1.0)

    return (
        (1 + 1.5 / place)
        * (1 - rank / rank.max().over("cluster") / 2)
        / (length + 80)
        * penalty(pl.len().over("text") > 2, 0.5)
        * penalty(length < 50, 0.3)
        * penalty(~prose, 0.3)
        * penalty(text.str.contains(_CODE), 0.3)
        * penalty(text.str.contains(_LEANS_ON_ANOTHER), 0.5)
        * penalty(text.str.count_matches('["\u201c\u201d]') % 2 == 1, 0.3)
    )


def _summary(candidates: pl.DataFrame) -> str:
    remaining = candidates.to_dicts()
    chosen: list[str] = []
    said: set[str] = set()

    def gain(sentence: dict) -> float:
        pairs = zip(sentence["stem"], sentence["weight"], strict=True)
        return sentence["quality"] * sum(w * (_SAID if stem in said else 1) for stem, w in pairs)

    while remaining and len(chosen) < _SENTENCES and sum(map(len, chosen)) < _ENOUGH_CHARACTERS:
        best = max(remaining, key=gain)
        chosen.append(best["text"])
        if not re.search(_FINISHED, best["text"]):
            break  # The next sentence would run on from it.
        said.update(best["stem"])
        remaining = [
            other
            for other in remaining
            if len(said.intersection(other["stem"])) <= _MAX_OVERLAP * len(other["stem"])
        ]
    return " ".join(chosen)
