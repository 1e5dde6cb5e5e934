"""Summarising each cluster in a few of its own sentences."""

from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from goeswith._documents.excerpts import LATER, SECTION, TITLE, Excerpts
from goeswith._documents.keywords import Keywords
from goeswith._documents.labels import Label
from goeswith._documents.phrases import Phrases
from goeswith._documents.sentences import STOPS

_SENTENCES = 3
_ENOUGH_CHARACTERS = 200
_SHORT = 50
_CANDIDATES = 60
# What is left of a keyword's weight once the summary has used it.
_SAID = 0.25
_MAX_OVERLAP = 0.5
# A further sentence must add this much beside the first, and read this well by itself.
_LEAST_GAIN, _LEAST_FORM = 0.2, 0.4
_NAMES_THE_TOPIC = 1.0
# For the first sentence of a document whose title is the label.
_INTRODUCES_THE_TOPIC = 15.0
_DEFINES = 2.0
_STRAY = 0.15  # For a document that is about no phrase of the label.

_PROSE = rf"^[\p{{L}}\p{{N}}].*(?:[^0-9A-Z.]|[A-Za-z][A-Z]|[a-z,] [0-9]+)[{STOPS}]$"
_CUT_SHORT = r"^\p{L}.* ?(?:\.\.\.|\u2026)$"
_CODE = r"[{}<>=|\\@*#\[\]]|\(\)|(?:\.\.\.|\u2026).|://"
_DEFINITION = r"^(?:[^ ]+ ){1,6}(?:is|was|are) (?:an?|the|one of) "
_LEANS_ON_ANOTHER = (
    r"(?i-u)^(?:and|but|so|also|however|he|she|it|its|they|his|her|their|this|these|those|that|such"
    r"|then|thus|therefore|see|note|for example|otherwise|meanwhile|here|there|if|both|some"
    r"|finally|the (?:other|following|previous))\b"
)
_SPEAKS_TO_THE_READER = (
    r"(?-u:\b(?:I|[Ww]e|[Yy]our?|[Oo]ur|[Mm]y|[Pp]lease)\b)|[?!]$"
    r"|(?-u:^(?:Buy|Click|Discuss|Download|Find|Get|Listen|Read|Save|Shop|Visit|Watch) )"
)


def summarise(phrases: Phrases, keywords: Keywords, labels: list[Label]) -> list[str]:
    """For each cluster, sentences that each add the most keywords not yet used."""
    excerpts = phrases.excerpts
    in_labels = phrases.uses[[phrase for label in labels for phrase in label.phrases]].tocoo()
    weights = _weights(excerpts, keywords, in_labels)
    standing, form = _judge(excerpts.sentences.with_columns(named=_named(excerpts, in_labels)))
    quality = standing * form * _on_topic(phrases, labels)
    score = (quality * weights.sum(axis=1)).round(12)
    bounds = np.searchsorted(excerpts.sentences["cluster"], np.arange(len(labels) + 1))
    summaries = []
    for start, end in pairwise(bounds):
        best = start + np.argsort(-score[start:end], kind="stable")[:_CANDIDATES]
        some = weights[best]
        texts = [excerpts.texts[sentence] for sentence in best]
        held = some[:, np.unique(some.indices)].toarray()
        summaries.append(_summary(texts, quality[best], form[best] > _LEAST_FORM, held))
    return summaries


def _weights(
    excerpts: Excerpts, keywords: Keywords, in_labels: sparse.coo_array
) -> sparse.csr_array:
    """Sentences x keywords, each counted once in a sentence. A label's phrases are keywords too."""
    term, weight = keywords.term.astype(np.int64), keywords.weight.copy()
    term[in_labels.col] = term.max() + 1 + in_labels.row
    weight[in_labels.col] += _NAMES_THE_TOPIC
    width = term.max(initial=0) + 1
    tokens = np.flatnonzero(weight)
    pairs = excerpts.sentence[tokens] * width + term[tokens]
    tokens = tokens[np.unique(pairs, return_index=True)[1]]
    entries = weight[tokens], (excerpts.sentence[tokens], term[tokens])
    return sparse.csr_array(entries, (len(excerpts.sentences), width))


def _on_topic(phrases: Phrases, labels: list[Label]) -> np.ndarray:
    """For each sentence, how far its document is about the label, above all its first phrase."""
    strands = [(phrase, turn) for label in labels for turn, phrase in enumerate(label.phrases, 1)]
    named, turns = np.array(strands, np.intp).reshape(-1, 2).T
    about = np.minimum(1 / turns @ phrases.about[named].sqrt(), 1)
    return _STRAY + about[phrases.excerpts.sentences["document"]]


def _named(excerpts: Excerpts, in_labels: sparse.coo_array) -> np.ndarray:
    """For each sentence, the share of its document's title that the label's phrases make up."""
    starts, stops = in_labels.col, in_labels.data
    shares = (stops - starts) / np.bincount(excerpts.sentence)[excerpts.sentence[starts]]
    shares *= excerpts.place[starts] == TITLE
    named = np.bincount(excerpts.document[starts], shares, excerpts.first_documents[-1])
    return np.minimum(named, 1)[excerpts.sentences["document"]]


def _judge(sentences: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """How likely each is to say what its cluster is about, and how well it reads on its own."""
    text, document = pl.col("text"), pl.col("document")
    in_text, length = pl.col("place") > TITLE, text.str.len_bytes()
    sentences = sentences.with_columns(
        whole=text.str.contains(_PROSE) & in_text,
        cut=text.str.contains(_CUT_SHORT) & in_text,
        lower=text.str.contains(r"^\p{Ll}"),
    ).with_columns(prose=pl.col("whole") | pl.col("cut"))
    sentences = sentences.with_columns(prose_so_far=pl.col("prose").cum_sum().over(document))
    place = pl.when(pl.col("place") < LATER).then("prose_so_far").otherwise(LATER)
    introduces = pl.col("named") ** 2 * (pl.col("whole") & (place == 1) & (length >= _SHORT))
    capitals = text.str.count_matches(" [A-Z]") > 0.6 * text.str.count_matches(" ", literal=True)
    # A search engine's snippet marks what it left out.
    after_a_gap = text.shift(fill_value="").str.contains(r"(?:\.\.\.|\u2026)$")
    faults = [
        (pl.col("place") == SECTION, 1e-9),  # It may be another cluster's.
        (~pl.col("prose"), 0.2),
        (~in_text, 0.6),
        (pl.col("cut"), 0.3),
        (length < _SHORT, 0.3),
        (length < _SHORT / 2, 0.15),
        (pl.col("copies") > 2, 0.5),
        (pl.col("signed"), 0.45),
        (capitals, 0.5),
        (pl.col("lower"), 0.4),
        (after_a_gap & in_text, 0.7),
        (after_a_gap & pl.col("lower"), 0.05),
        (text.str.contains(_CODE), 0.3),
        (text.str.contains(_LEANS_ON_ANOTHER) & (introduces < 1), 0.3),
        (text.str.contains(_SPEAKS_TO_THE_READER), 0.3),
        (text.str.count_matches(",", literal=True) * 25 > length, 0.5),
        (text.str.count_matches('["()\u201c\u201d]') % 2 == 1, 0.3),
    ]
    opening = 0.6 + 2 / place.clip(1) + _INTRODUCES_THE_TOPIC * introduces
    defines = pl.when(text.str.contains(_DEFINITION)).then(_DEFINES).otherwise(1)
    rank = (document - document.min()).truediv(document.n_unique()).over("cluster")
    marks = sentences.select(
        (opening * defines * (1 - rank / 2) / (length + 80)).alias("standing"),
        *(fault.alias(str(number)) for number, (fault, _) in enumerate(faults)),
    ).to_numpy()
    return marks[:, 0], np.exp(marks[:, 1:] @ np.log([factor for _, factor in faults])).round(9)


def _summary(texts: list[str], quality: np.ndarray, sound: np.ndarray, weights: np.ndarray) -> str:
    """The best sentence. If that one is `sound`, others that are may join it."""
    chosen: dict[str, float] = {}
    held, said = weights > 0, np.zeros(weights.shape[1], bool)
    least = 0.0
    while len(chosen) < _SENTENCES and sum(map(len, chosen)) < _ENOUGH_CHARACTERS:
        new = (held & said).sum(axis=1) <= _MAX_OVERLAP * held.sum(axis=1)
        gains = (new * quality * (weights @ np.where(said, _SAID, 1))).round(12)
        best = gains.argmax()
        if gains[best] <= least:
            break
        chosen[texts[best]] = quality[best]
        if not sound[best]:
            break
        quality = quality * sound
        said |= held[best]
        least = least or gains[best] * _LEAST_GAIN
    # The one that best stands on its own comes first.
    return " ".join(sorted(chosen, key=lambda text: -round(chosen[text], 12)))
