"""Which language some texts are in, and what that makes of each word."""

import functools
import unicodedata
from dataclasses import dataclass

import polars as pl
import Stemmer
import stopwordsiso

from goeswith._core.errors import InputError
from goeswith._documents import english
from goeswith._documents.words import bare, tokenise

NAMES = dict(
    entry.split(":")
    for entry in """
    en:English af:Afrikaans ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech da:Danish
    de:German el:Greek eo:Esperanto es:Spanish et:Estonian eu:Basque fa:Persian fi:Finnish
    fr:French ga:Irish gl:Galician gu:Gujarati he:Hebrew hi:Hindi hr:Croatian hu:Hungarian
    hy:Armenian id:Indonesian it:Italian ja:Japanese ko:Korean lt:Lithuanian lv:Latvian mr:Marathi
    ms:Malay ne:Nepali nl:Dutch no:Norwegian pl:Polish pt:Portuguese ro:Romanian ru:Russian
    sk:Slovak sl:Slovenian sr:Serbian st:Sesotho sv:Swedish sw:Swahili ta:Tamil th:Thai tl:Tagalog
    tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese yi:Yiddish zh:Chinese
    """.split()  # noqa: SIM905
)

# For texts with too few stop words to go by, such as keywords or product names.
_BY_SCRIPT = {
    "Latin": "en",
    "Arabic": "ar",
    "Armenian": "hy",
    "Bengali": "bn",
    "Cyrillic": "ru",
    "Devanagari": "hi",
    "Greek": "el",
    "Han": "zh",
    "Hangul": "ko",
    "Hebrew": "he",
    "Katakana": "ja",
    "Tamil": "ta",
    "Thai": "th",
}

# The published stop lists hold these nouns, which can well be what a text is about.
_TOPICAL = frozenset(
    """
    mensch menschen mittel ordnung recht rechte suche force parole valeur acuerdo cuenta empleo
    estado estados tiempo trabajo valor città consiglio forza gruppo mondo paese stato stati tempo
    conselho grupo obra poder povo sistema trabalho kaynak вода война глаз голова голос город
    дверь деньги дом дорога душа жена женщина жизнь земля книга комната лицо мать машина мир мира
    москва народ нога окно отец работа ребенок россия рука русский свет сила слово стол страна
    человек
    """.split()  # noqa: SIM905
)

_KOREAN_NOUN_AND_PARTICLE = "^(.{2,}?)(?:에서|으로|[은는이가을를의에와과로도])$"

_SAMPLE_TEXTS = 300
_SAMPLE_CHARACTERS = 600
# A language is there if this many of its stop words, and this share of all words, are seen.
_MIN_STOP_WORDS = 4
_MIN_STOP_SHARE = 0.03


@dataclass(frozen=True)
class Language:
    """The main language's `code`. The `others` add stop words, and stems for another script."""

    code: str
    others: tuple[str, ...] = ()

    def analyse(self, spellings: pl.Series) -> pl.DataFrame:
        """For each token: its `word` in lower case, its `stem`, and whether it is `topical`."""
        word = pl.col("word")
        words = _fold(spellings, self.code).to_frame("word")
        stop_words = frozenset().union(*map(_stop_words, (self.code, *self.others)))
        topical = (
            word.str.contains(r"^(?:\p{L}.{1,39}|\p{N}{1,4}\p{L}.{0,35}|\p{Han})$")
            # Ordinals, amounts and decades; and Japanese endings, which are all hiragana.
            & ~word.str.contains(r"^(?:[0-9]+(?:st|nd|rd|th|s|k|m|bn|am|pm)|\p{Hiragana}{1,3})$")
            & ~word.is_in(list(stop_words))
        )
        distinct = words.unique().with_columns(topical=topical)
        distinct = distinct.with_columns(stem=self._stem(distinct["word"]))
        return words.join(distinct, on="word", maintain_order="left")

    def _stem(self, words: pl.Series) -> pl.Series:
        # A stemmer leaves other scripts alone, so each script can have its own.
        by_script = {_is_latin(code): code for code in reversed((self.code, *self.others))}
        return functools.reduce(_stem, by_script.values(), words)


def _stem(words: pl.Series, code: str) -> pl.Series:
    if code == "ko":
        return words.str.replace(_KOREAN_NOUN_AND_PARTICLE, "$1")
    try:
        stemmer = Stemmer.Stemmer("sr" if code == "hr" else code, maxCacheSize=0)
    except KeyError:
        return words
    return pl.Series(stemmer.stemWords(words.to_list()), dtype=pl.String)


@functools.cache
def _is_latin(code: str) -> bool:
    return 2 * sum(word[:1].isascii() for word in _stop_words(code)) > len(_stop_words(code))


@functools.lru_cache(16)
def stems_in(text: str, language: Language) -> list[str]:
    if not text:
        return []
    return language.analyse(tokenise(pl.Series([text])).spellings)["stem"].to_list()


def choose_language(name: str, texts: pl.Series) -> Language:
    """The language with this name or ISO 639-1 code, or for "auto" that of `texts`."""
    wanted = str(name).lower().replace("_", "-").partition("-")[0]
    if wanted == "auto":
        return _detect(texts)
    for code, full_name in NAMES.items():
        if wanted in (code, full_name.lower()):
            return Language(code)
    known = ", ".join(sorted(NAMES.values()))
    raise InputError(f'language must be "auto" or the name or code of {known}; got {name!r}.')


def _detect(texts: pl.Series) -> Language:
    """Take the language whose stop words cover most of a sample, then others for what is left."""
    starts = texts.str.head(_SAMPLE_CHARACTERS).to_frame("text")
    # Chosen by content, so that the order of the texts does not matter.
    tokens = tokenise(starts.bottom_k(_SAMPLE_TEXTS, by=pl.col("text").hash()).to_series())
    words = pl.DataFrame({"word": _fold(tokens.spellings, "en"), "count": tokens.frequencies()})
    words = words.filter(pl.col("word").str.contains(r"^(?:\p{L}.|\p{Han}|\p{Hiragana})"))
    words = words.group_by("word").sum()
    total = int(words["count"].sum())

    found: list[str] = []
    hits = _all_stop_words().join(words, on="word")
    # Less its commonest, which may be what the texts are about: "sea" is a Spanish stop word.
    spread = pl.sum("count") - pl.max("count")
    enough = pl.len() >= _MIN_STOP_WORDS, spread >= _MIN_STOP_SHARE * total
    while len(present := hits.group_by("code").having(*enough).agg(pl.sum("count"))):
        best = present.sort(-pl.col("count"), pl.col("code") != "en", "code")["code"][0]
        found.append(best)
        hits = hits.filter(~pl.col("word").is_in(list(_stop_words(best))))

    def written_in(script: str) -> int:
        return int(words["count"].filter(words["word"].str.contains(rf"^\p{{{script}}}")).sum())

    code, *others = found or [_BY_SCRIPT[max(_BY_SCRIPT, key=written_in)]]
    return Language(code, tuple(others))


def _fold(spellings: pl.Series, code: str) -> pl.Series:
    words = bare(spellings).str.normalize("NFKC")
    # Plain lower-casing leaves a loose dot on İ, and in Turkish gives I a dot that it lacks.
    capitals = {"İ": "i", "I": "\N{LATIN SMALL LETTER DOTLESS I}" if code == "tr" else "i"}
    return words.str.replace_many(capitals).str.to_lowercase()


@functools.cache
def _stop_words(code: str) -> frozenset[str]:
    if code == "en":
        return english.STOP_WORDS
    published = stopwordsiso.stopwords("hr" if code == "sr" else code)
    return frozenset(unicodedata.normalize("NFKC", word) for word in published) - _TOPICAL


@functools.cache
def _all_stop_words() -> pl.DataFrame:
    codes = [code for code in NAMES if code != "sr"]  # Its stop words would pass for Croatian.
    rows = [(code, word) for code in codes for word in _stop_words(code)]
    return pl.DataFrame(rows, ["code", "word"], orient="row")
