"""Naming each cluster with a phrase from its documents."""

import polars as pl

from goeswith._documents.excerpts import Excerpts
from goeswith._documents.language import Language
from goeswith._documents.phrases import find_phrases
from goeswith._documents.words import tokenise

_TERMS = 10
_CANDIDATES = 30


def spell_terms(excerpts: Excerpts, keywords: pl.DataFrame) -> pl.DataFrame:
    """`cluster, terms`: the best keywords, each as the cluster most often writes it."""
    uses = excerpts.tokens.select(
        "spelling", cluster=excerpts.sentences["cluster"].gather(excerpts.tokens["sentence"])
    )
    uses = uses.group_by("cluster", "spelling").len()
    words = excerpts.vocabulary[uses["spelling"]].with_columns(uses["cluster"], uses["len"])
    words = words.filter("topical").with_columns(pl.col("spelling").str.replace(r"^\s?-?", ""))
    spelled = keywords.join(
        _commonest(words, "cluster", "stem"), ["cluster", "stem"], maintain_order="left"
    )
    return spelled.group_by("cluster").agg(terms=pl.col("spelling").head(_TERMS))


def spell_stems(stems: pl.Series, texts: pl.Series, language: Language) -> pl.Series:
    """Each stem as the word that `texts` most often use for it."""
    tokens = tokenise(texts)
    uses = language.analyse(tokens.spellings).with_columns(len=tokens.frequencies())
    words = _commonest(uses.filter("topical").rename({"word": "spelling"}), "stem")
    return stems.replace(words["stem"], words["spelling"])


def choose_labels(excerpts: Excerpts, keywords: pl.DataFrame, language: Language) -> pl.DataFrame:
    """`cluster, label`: the best phrase that neither holds nor is part of an earlier label."""
    phrases = find_phrases(excerpts, keywords, language)
    best, key = _best(phrases), ["cluster", "phrase"]
    spelled = best.join(_spell(phrases.join(best, key), excerpts), key, maintain_order="left")
    candidates = spelled.group_by("cluster", maintain_order=True).agg("spelling", "stems")

    taken: list[frozenset[str]] = []
    labels = {}
    for cluster, spellings, stems in candidates.iter_rows():
        options = list(zip(spellings, (frozenset(some.split()) for some in stems), strict=True))
        unlike = (o for o in options if not any(o[1] <= old or old <= o[1] for old in taken))
        unequal = (option for option in options if option[1] not in taken)
        if choice := next(unlike, None) or next(unequal, None):
            labels[cluster] = choice[0]
            taken.append(choice[1])
    return pl.DataFrame(list(labels.items()), {"cluster": pl.Int32, "label": str}, orient="row")


def _best(phrases: pl.DataFrame) -> pl.DataFrame:
    """`cluster, phrase`, best first: weighty, in many of its documents and few of the others'."""
    document, documents, size = pl.col("document"), pl.col("documents"), pl.col("size")
    counted = phrases.group_by("cluster", "phrase").agg(
        pl.first("weight", "size", "start"),
        pl.mean("form"),
        documents=document.n_unique(),
        titles=document.filter(pl.col("place") == 0).n_unique(),
    )
    # Any run of words occurs once, so one document counts for little, and then length does too.
    spread = documents - 0.9 + pl.col("titles") * (1 - 0.5 / documents)
    length = size ** (0.7 / documents**2) * (size / 2).clip(1) ** 0.6
    ownership = documents / documents.sum().over("phrase")
    score = pl.col("weight") / length * pl.col("form") * spread**0.35 * ownership**0.5
    ordered = counted.sort("cluster", -score.round(9), "start", "size")
    best = ordered.filter(pl.int_range(pl.len()).over("cluster") < _CANDIDATES)
    return best.select("cluster", "phrase")


def _spell(uses: pl.DataFrame, excerpts: Excerpts) -> pl.DataFrame:
    """`cluster, phrase, stems`, and the phrase's commonest `spelling`."""
    span = pl.int_ranges("start", pl.col("start") + pl.col("size"))
    parts = uses.with_row_index("use").with_columns(token=span).explode("token")
    words = excerpts.vocabulary[excerpts.tokens["spelling"].gather(parts["token"])]
    spelled = (
        parts.with_columns(words["spelling"], words["stem"])
        .group_by("use")
        .agg(
            pl.first("cluster", "phrase"),
            pl.col("spelling").str.join().str.strip_chars(),
            stems=pl.col("stem").str.join(" "),
            len=1,
        )
    )
    return _commonest(spelled, "cluster", "phrase", "stems")


def _commonest(uses: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """For each value of the `keys`, the `spelling` with the greatest total `len`."""
    totals = uses.group_by(*keys, "spelling").agg(pl.sum("len"))
    ordered = totals.sort("len", "spelling", descending=True)
    return ordered.unique(keys, keep="first").drop("len")
