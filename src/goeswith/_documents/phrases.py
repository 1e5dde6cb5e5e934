"""Finding the runs of a cluster's keywords that could be its label."""

import polars as pl

from goeswith._documents.english import part_of_speech
from goeswith._documents.excerpts import Excerpts
from goeswith._documents.language import Language

_LONGEST = 4

# How well a phrase serves as a name, if it falls short of a phrase of plain nouns, which has 1.
_NO_NOUN_PHRASE = 0.1
_GERUND = 0.5
_JARGON = 0.5
_PROPER_NAME = 0.8


def find_phrases(excerpts: Excerpts, keywords: pl.DataFrame, language: Language) -> pl.DataFrame:
    """One row for each use: `cluster, document, place`, and the `start` and `size` in tokens.

    `phrase` is a hash of the stems, `weight` the sum of their weights, and `form` as above.
    """
    words = _grammar(excerpts.vocabulary, language)[excerpts.tokens["spelling"]]
    sentence = excerpts.tokens["sentence"]
    places = excerpts.sentences.select("cluster", "document", "place")[sentence]
    tokens = words.with_columns(*places, sentence).with_row_index("start")
    tokens = tokens.with_columns(continued=pl.col("hyphenated").shift(-1, fill_value=False))
    weights = keywords.with_columns(pl.col("stem").hash())
    tokens = tokens.filter("topical").join(weights, ["cluster", "stem"], maintain_order="left")
    return pl.concat(_runs(tokens, size) for size in range(1, _LONGEST + 1))


def _grammar(vocabulary: pl.DataFrame, language: Language) -> pl.DataFrame:
    """What each spelling can do in a phrase: stand in it at all, and be its last word or `head`."""
    spelling, word, tag = pl.col("spelling"), pl.col("word"), pl.col("tag")
    tags = part_of_speech(word) if language.code == "en" else pl.lit("NN")
    unknown = (tag == "NNP") & spelling.str.contains("^ [a-z]")
    jargon = pl.when(unknown | word.str.contains("_|^[a-z]{2}$")).then(_JARGON)
    name = pl.when(spelling.str.contains("^ [A-Z]"), language.code == "en").then(_PROPER_NAME)
    noun = pl.when(tag.str.starts_with("NN")).then(1.0).when(tag == "VBG").then(_GERUND)
    return vocabulary.with_columns(tag=tags).select(
        "topical",
        pl.col("stem").hash(),
        hyphenated=spelling.str.contains("^-."),
        fits=tag.str.contains("^(?:NN|JJ$|VB[GN]?$)"),
        head=noun.otherwise(_NO_NOUN_PHRASE) * name.otherwise(1.0),
        plain=jargon.otherwise(1.0),
    )


def _runs(tokens: pl.DataFrame, size: int) -> pl.DataFrame:
    """The phrases of `size` keywords that stood side by side, none of them twice."""

    def each(name: str) -> list[pl.Expr]:
        return [pl.col(name).shift(-offset).alias(f"{name}{offset}") for offset in range(size)]

    def last(name: str) -> pl.Expr:
        return each(name)[-1]

    stems = each("stem")
    form = pl.when(*each("fits")).then(last("head")).otherwise(_NO_NOUN_PHRASE)
    usable = pl.all_horizontal(
        last("start") == pl.col("start") + size - 1,
        last("sentence") == pl.col("sentence"),
        ~pl.col("hyphenated") & ~last("continued"),
        *(stem != earlier for index, stem in enumerate(stems) for earlier in stems[:index]),
    )
    runs = tokens.select(
        "cluster",
        "document",
        "place",
        "start",
        size=size,
        phrase=pl.struct(stems).hash(),
        weight=pl.sum_horizontal(each("weight")),
        form=form * pl.min_horizontal(each("plain")),
        usable=usable,
    )
    return runs.filter("usable").drop("usable")
