"""What each word of the excerpts can do in a phrase."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import polars as pl

from goeswith._documents.english import JOINING_WORDS, STOP_WORDS, VAGUE_WORDS, parts_of_speech
from goeswith._documents.excerpts import TITLE, Excerpts
from goeswith._documents.language import Language, stems_in

# How well a word serves in a name, where a plain noun has 1.
_NO_NOUN = 0.05
_DOUBTFUL = 0.5
_JARGON = 0.4
_PROPER_NAME = 0.75
_MOST_JOINING = 2
_IDENTIFIER = "_|^ ?[a-z]+[A-Z0-9].|^ ?[a-z]{2}$"


@dataclass(frozen=True)
class Words:
    """The tokens that phrases are made of, in order. Each array has an entry for each of them."""

    token: np.ndarray
    stop: np.ndarray  # The token after it.
    stem: np.ndarray  # A hash.
    section: np.ndarray  # Whether it is the whole name of one.
    follows: np.ndarray  # Whether it can continue a phrase that the word before it is in,
    joined: np.ndarray  # and whether that is by way of small words, such as "of the".
    # How well it serves in each place, from 0 to 1:
    as_first: np.ndarray
    as_last: np.ndarray
    as_any: np.ndarray
    # What it says. It may be none of these, as "news" and the B of "B-52" are.
    asked: np.ndarray
    telling: np.ndarray
    number: np.ndarray


def find_words(excerpts: Excerpts, language: Language, query: str) -> Words:
    tokens = _tokens(excerpts, language, query)
    token = np.flatnonzero(tokens.usable)
    words = SimpleNamespace(**{name: role[token] for name, role in vars(tokens).items()})
    sentence, in_title = excerpts.sentence[token], excerpts.place[token] <= TITLE
    gap = np.diff(token, prepend=-1) - 1
    same_sentence = np.diff(sentence, prepend=-1) == 0
    adjacent = (gap == 0) & same_sentence
    both_capitals = words.capital & _before(words.capital)

    def gap_is(marks: np.ndarray) -> np.ndarray:
        seen = np.cumsum(marks)
        return seen[token - 1] - _before(seen[token]) == gap

    joined = gap_is(tokens.joins_any) | gap_is(tokens.joins_names) & (both_capitals | in_title)
    joined &= (gap > 0) & (gap <= _MOST_JOINING) & _before(words.as_last > _NO_NOUN) & ~words.number

    as_first, as_last = words.as_first, words.as_last
    as_last[words.brief & ~(adjacent & _before(words.capital))] *= _JARGON
    if language.code == "en":
        # "Greek" before "myth" only qualifies it, and "Cup" after "World" is the end of a name.
        as_last[_after(adjacent & (as_last == 1) & words.telling)] *= _DOUBTFUL
        as_first[adjacent & both_capitals & ~in_title] *= _DOUBTFUL
        # A name covers less of a topic than a noun does, but it tells the senses of a query apart.
        as_last[words.capital & ~in_title] *= 1 if query else _PROPER_NAME
    names = excerpts.sentences["text"].hash().to_numpy()
    return Words(
        token,
        np.where(words.section, np.searchsorted(excerpts.sentence, sentence, "right"), token + 1),
        np.where(words.section, names[sentence], words.stem),
        words.section,
        adjacent | (joined | words.bound) & same_sentence,
        joined,
        as_first,
        as_last,
        np.where(words.jargon & ~in_title | words.identifier, _JARGON, 1),
        words.asked,
        words.telling,
        words.number & ~words.asked,
    )


def _tokens(excerpts: Excerpts, language: Language, query: str) -> SimpleNamespace:
    """The roles of each token, and whether it is `usable` as a word."""
    roles = _roles(excerpts.vocabulary, language, query)
    tokens = SimpleNamespace(**{role.name: role.to_numpy()[excerpts.spelling] for role in roles})
    opens = np.diff(excerpts.sentence, prepend=-1) != 0
    # Bound to the word before, as the ends of "B-52", "9/11" and "Node.js" are.
    tie = tokens.tie & _before(tokens.solid) & _after(tokens.solid & tokens.unspaced)
    tokens.bound = tokens.hyphenated & _before(tokens.solid) | _before(tie)
    # A phrase quotes the query whole or not at all.
    inseparable = (tokens.bound | tokens.asked & _before(tokens.asked)) & ~opens
    tokens.as_first[inseparable | tokens.number] = tokens.as_last[_after(inseparable)] = 0

    usable = tokens.fits | tokens.bound | _after(tokens.bound) & tokens.solid
    usable |= tokens.number & _before(tokens.capital) | tokens.letter & ~_after(tokens.tie)
    # A section's name counts as one word, unless it says no more than the query.
    size = len(excerpts.sentences)
    informative = np.bincount(excerpts.sentence, tokens.solid & ~tokens.asked, size) > 0
    tokens.section = (excerpts.sentences["section"].to_numpy() & informative)[excerpts.sentence]
    tokens.usable = np.where(tokens.section, opens, usable & ~_after(tokens.domain))
    return tokens


def _roles(vocabulary: pl.DataFrame, language: Language, query: str) -> pl.DataFrame:
    """What can be told of each spelling, wherever it stands."""
    spelling, word, stem, topical = map(pl.col, ("spelling", "word", "stem", "topical"))
    capital = spelling.str.contains(r"^ ?-?\p{Lu}")
    number = word.str.contains("^[0-9]{1,4}$")
    asked = stem.is_in(stems_in(query, language))
    vague = stem.is_in(stems_in(VAGUE_WORDS, language))
    if language.code == "en":
        grammar = _english(pl.lit(parts_of_speech(vocabulary["word"])), word, capital)
    else:
        vague |= word.is_in(list(STOP_WORDS))  # From a few pages that were not translated.
        grammar = _elsewhere(word, capital, language)
    return vocabulary.with_columns(**grammar).select(
        "as_first",
        "joins_any",
        "joins_names",
        stem=stem.hash(),
        solid=word.str.contains(r"^[\p{L}\p{N}]"),
        unspaced=~spelling.str.starts_with(" "),
        hyphenated=spelling.str.contains("^-."),
        tie=spelling.is_in(["/", "."]),
        domain=spelling.str.contains(r"^\.."),
        letter=spelling.str.contains("^ [B-HJ-Z]$"),
        brief=word.str.contains("^[a-z]{1,2}$"),
        capital=capital & topical,
        number=number,
        asked=asked,
        telling=topical & ~asked & ~vague,
        fits=pl.col("fits") | topical & asked,
        jargon=pl.col("jargon") & ~asked,
        identifier=spelling.str.contains(_IDENTIFIER) & ~asked,
        as_last=pl.when(asked | number).then(1.0).otherwise("as_last").fill_null(_NO_NOUN),
    )


def _english(tag: pl.Expr, word: pl.Expr, capital: pl.Expr) -> dict[str, pl.Expr]:
    noun, verb = tag.str.starts_with("NN"), tag.is_in(["VB", "VBN"])
    perhaps_noun = capital & tag.str.contains("^(?:JJ|VB|FW)") | (tag == "VBG")
    numeral = capital & (tag == "CD") & word.str.contains("^[a-z]")  # As in "Six Nations".
    return {
        "fits": pl.col("topical") & (noun | perhaps_noun | verb | (tag == "JJ")) | numeral,
        "as_first": pl.when(verb).then(_DOUBTFUL).otherwise(1.0),
        "as_last": pl.when(noun).then(1.0).when(perhaps_noun).then(_DOUBTFUL),
        "jargon": (tag == "NNP") & ~capital,
        "joins_any": word == "of",
        "joins_names": word.is_in(JOINING_WORDS),
    }


def _elsewhere(word: pl.Expr, capital: pl.Expr, language: Language) -> dict[str, pl.Expr]:
    """Without a lexicon, any topical word may be a noun, unless the language marks its nouns."""
    small = ~pl.col("topical") & word.str.contains(r"^(?:\p{L}{1,3}|['\u2019&])$")
    return {
        "fits": pl.col("topical"),
        "as_first": pl.lit(1.0),
        "as_last": pl.when(capital.all().over(word) | (language.code != "de")).then(1.0),
        "jargon": pl.lit(False),
        "joins_any": small,
        "joins_names": small,
    }


def _before(values: np.ndarray) -> np.ndarray:
    return np.concatenate([[False], values])[:-1]


def _after(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, [False]])[1:]
