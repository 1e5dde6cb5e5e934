"""Naming each cluster with a phrase from its documents."""

import polars as pl

from goeswith._documents.english import part_of_speech
from goeswith._documents.excerpts import Excerpts
from goeswith._documents.language import Language
from goeswith._documents.words import tokenise

_TERMS = 10
_LONGEST_PHRASE = 4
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
    taken: list[frozenset[str]] = []
    labels = {}
    candidates = _candidates(excerpts, keywords, language)
    for cluster, spellings, stems in candidates.iter_rows():
        options = list(zip(spellings, map(frozenset, stems), strict=True))
        unlike = (o for o in options if not any(o[1] <= old or old <= o[1] for old in taken))
        unequal = (option for option in options if option[1] not in taken)
        if choice := next(unlike, None) or next(unequal, None):
            labels[cluster] = choice[0]
            taken.append(choice[1])
    return pl.DataFrame(list(labels.items()), {"cluster": pl.Int32, "label": str}, orient="row")


def _candidates(excerpts: Excerpts, keywords: pl.DataFrame, language: Language) -> pl.DataFrame:
    """For each cluster in turn, lists of the `spelling` and `stems` of its best phrases."""
    phrases = _phrases(excerpts, keywords, language)
    sampled = excerpts.sentences.group_by("cluster").agg(sampled=pl.col("document").n_unique())
    document = pl.col("document")
    scored = phrases.group_by("cluster", "phrase").agg(
        pl.first("weight", "size", "start"),
        pl.mean("form"),
        documents=document.n_unique(),
        titles=document.filter(pl.col("place") == 0).n_unique(),
    )
    documents = pl.col("documents")
    coverage = (documents - 0.9 + pl.col("titles") * (documents - 0.5) / documents) / pl.col(
        "sampled"
    )
    ownership = documents / documents.sum().over("phrase")
    # Length speaks for a phrase only if it recurs. Any run of words occurs once.
    weight = pl.col("weight") / pl.col("size") ** (0.7 / documents**2)
    score = weight * coverage**0.35 * ownership**0.5 * pl.col("form")
    best = (
        scored.join(sampled, "cluster")
        .with_columns(score=score.round(9))
        .sort("cluster", -pl.col("score"), "start", "size")
        .filter(pl.int_range(pl.len()).over("cluster") < _CANDIDATES)
        .select("cluster", "phrase")
    )
    uses = phrases.join(best, ["cluster", "phrase"])
    words = excerpts.vocabulary[excerpts.tokens["spelling"]]
    span = pl.int_ranges("start", pl.col("start") + pl.col("size"))
    parts = uses.with_row_index("use").with_columns(token=span).explode("token")
    parts = parts.with_columns(words.select("spelling", "stem")[parts["token"]])
    spelled = parts.group_by("use").agg(
        pl.first("cluster", "phrase"), pl.col("spelling").str.join().str.strip_chars(), "stem"
    )
    stems = spelled.group_by("cluster", "phrase").agg(stems=pl.first("stem"))
    for table in (_commonest(spelled.with_columns(len=1), "cluster", "phrase"), stems):
        best = best.join(table, ["cluster", "phrase"], maintain_order="left")
    return best.group_by("cluster", maintain_order=True).agg("spelling", "stems")


def _phrases(excerpts: Excerpts, keywords: pl.DataFrame, language: Language) -> pl.DataFrame:
    """Each run of keywords that could be a label: where it is, and a number for its stems."""
    spelling, stem = pl.col("spelling"), pl.col("stem")
    tag = part_of_speech(pl.col("word")) if language.code == "en" else pl.lit("NN")
    vocabulary = excerpts.vocabulary.select(
        "topical",
        stem=stem.hash(),
        hyphenated=spelling.str.contains("^-."),
        head=pl.when(tag.str.starts_with("NN"))
        .then(1.0)
        .when(tag == "VBG")
        .then(0.5)
        .otherwise(0.1),
        cryptic=pl.col("word").str.contains("_|^[a-z]{2}$")
        | ((tag == "NNP") & spelling.str.contains("^ [a-z]")),
        modifier=tag.str.contains("^(?:NN|JJ$|VB[GN]?$)"),
    )
    tokens = pl.concat(
        [
            vocabulary[excerpts.tokens["spelling"]],
            excerpts.sentences.select("cluster", "document", "place")[excerpts.tokens["sentence"]],
            excerpts.tokens.select("sentence"),
        ],
        how="horizontal",
    )
    tokens = tokens.with_row_index("start").with_columns(
        continued=pl.col("hyphenated").shift(-1, fill_value=False)
    )
    weights = keywords.with_columns(stem.hash())
    tokens = tokens.filter("topical").join(weights, ["cluster", "stem"], maintain_order="left")
    return pl.concat(_runs(tokens, size) for size in range(1, _LONGEST_PHRASE + 1))


def _runs(tokens: pl.DataFrame, size: int) -> pl.DataFrame:
    def last(name: str) -> pl.Expr:
        return pl.col(name).shift(1 - size)

    def each(name: str) -> list[pl.Expr]:
        return [pl.col(name).shift(-offset).alias(f"{name}{offset}") for offset in range(size)]

    stems = each("stem")
    unbroken = (last("start") == pl.col("start") + size - 1) & (
        last("sentence") == pl.col("sentence")
    )
    whole = ~pl.col("hyphenated") & ~last("continued")
    distinct = [a != b for index, a in enumerate(stems) for b in stems[:index]]
    form = pl.when(*each("modifier")).then(last("head")).otherwise(0.1)
    runs = tokens.select(
        "cluster",
        "document",
        "place",
        "start",
        size=size,
        phrase=pl.struct(stems).hash(),
        weight=pl.sum_horizontal(each("weight")),
        form=form * pl.when(pl.any_horizontal(each("cryptic"))).then(0.5).otherwise(1.0),
        usable=pl.all_horizontal(unbroken, whole, *distinct),
    )
    return runs.filter("usable")


def _commonest(uses: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """For each value of the `keys`, the `spelling` with the greatest total `len`."""
    totals = uses.group_by(*keys, "spelling").agg(pl.sum("len"))
    ordered = totals.sort("len", "spelling", descending=True)
    return ordered.unique(keys, keep="first").drop("len")
