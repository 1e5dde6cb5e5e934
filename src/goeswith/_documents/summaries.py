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
# A further sentence must be this good beside the first: better one sentence than one and rubbish.
_LEAST_GAIN = 0.2
_NAMES_THE_TOPIC = 1.0
# For the first sentence of a document whose title is the label.
_INTRODUCES_THE_TOPIC = 15.0

_PROSE = rf"^[\p{{L}}\p{{N}}].*(?:[^0-9A-Z.]|[A-Za-z][A-Z])[{STOPS}]$"
_CODE = r"[{}<>=|\\@*#\[\]]|\(\)|\.\.\.|\u2026|://"
_LEANS_ON_ANOTHER = (
    r"(?i-u)^(?:and|but|so|also|however|he|she|it|its|they|his|her|their|this|these|those|that|such"
    r"|then|thus|therefore|see|note|for example|otherwise|meanwhile|here|if|both|some|the other)\b"
)
_SPEAKS_TO_THE_READER = r"(?-u:\b(?:I|[Ww]e|[Yy]our?|[Oo]ur|[Mm]y)\b)|[?!]$"


def summarise(phrases: Phrases, keywords: Keywords, labels: list[Label]) -> list[str]:
    """For each cluster, sentences that each add the most keywords not yet used."""
    excerpts = phrases.excerpts
    in_labels = phrases.uses[[phrase for label in labels for phrase in label.phrases]].tocoo()
    weights = _weights(excerpts, keywords, in_labels)
    quality = _quality(excerpts.sentences.with_columns(named=_named(excerpts, in_labels)))
    score = (quality * weights.sum(axis=1)).round(12)
    bounds = np.searchsorted(excerpts.sentences["cluster"], np.arange(len(labels) + 1))
    summaries = []
    for start, end in pairwise(bounds):
        best = start + np.argsort(-score[start:end], kind="stable")[:_CANDIDATES]
        some = weights[best]
        texts = [excerpts.texts[sentence] for sentence in best]
        summaries.append(_summary(texts, quality[best], some[:, np.unique(some.indices)].toarray()))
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


def _named(excerpts: Excerpts, in_labels: sparse.coo_array) -> np.ndarray:
    """For each sentence, the share of its document's title that the label's phrases make up."""
    starts, stops = in_labels.col, in_labels.data
    shares = (stops - starts) / np.bincount(excerpts.sentence)[excerpts.sentence[starts]]
    shares *= excerpts.place[starts] == TITLE
    named = np.bincount(excerpts.document[starts], shares, excerpts.first_documents[-1])
    return np.minimum(named, 1)[excerpts.sentences["document"]]


def _quality(sentences: pl.DataFrame) -> np.ndarray:
    """How well each reads on its own. Documents tend to open with what they are about."""
    text, document = pl.col("text"), pl.col("document")
    sentences = sentences.with_columns(prose=text.str.contains(_PROSE) & (pl.col("place") > TITLE))
    sentences = sentences.with_columns(prose_so_far=pl.col("prose").cum_sum().over(document))
    place = pl.when(pl.col("place") < LATER).then("prose_so_far").otherwise(LATER)
    length = text.str.len_bytes()
    introduces = pl.col("named") ** 2 * (pl.col("prose") & (place == 1) & (length >= _SHORT))
    capitals = text.str.count_matches(" [A-Z]") > 0.6 * text.str.count_matches(" ", literal=True)
    faults = [
        (pl.col("place") == SECTION, 1e-9),  # It may be another cluster's.
        (~pl.col("prose"), 0.25),
        (length < _SHORT, 0.3),
        (pl.col("copies") > 2, 0.5),
        (pl.col("signed"), 0.4),
        (capitals, 0.5),
        (text.str.contains("^[a-z]"), 0.5),
        (text.str.contains(_CODE), 0.3),
        (text.str.contains(_LEANS_ON_ANOTHER) & (introduces < 1), 0.3),
        (text.str.contains(_SPEAKS_TO_THE_READER), 0.6),
        (text.str.count_matches(",", literal=True) * 25 > length, 0.5),
        (text.str.count_matches('["()\u201c\u201d]') % 2 == 1, 0.3),
    ]
    opening = 0.6 + 2 / place.clip(1) + _INTRODUCES_THE_TOPIC * introduces
    rank = (document - document.min()).truediv(document.n_unique()).over("cluster")
    marks = sentences.select(
        (opening * (1 - rank / 2) / (length + 80)).alias("quality"),
        *(fault.alias(str(number)) for number, (fault, _) in enumerate(faults)),
    ).to_numpy()
    return marks[:, 0] * np.exp(marks[:, 1:] @ np.log([factor for _, factor in faults]))


def _summary(texts: list[str], quality: np.ndarray, weights: np.ndarray) -> str:
    chosen: dict[str, float] = {}
    held, said = weights > 0, np.zeros(weights.shape[1], bool)
    finished = np.array([text[-1] in STOPS and not text.endswith("..") for text in texts])
    least = 0.0
    while len(chosen) < _SENTENCES and sum(map(len, chosen)) < _ENOUGH_CHARACTERS:
        new = (held & said).sum(axis=1) <= _MAX_OVERLAP * held.sum(axis=1)
        gains = (new * quality * (weights @ np.where(said, _SAID, 1))).round(12)
        best = gains.argmax()
        if gains[best] <= least:
            break
        chosen[texts[best]] = quality[best]
        if not finished[best]:
            break  # The next sentence would run on from it.
        quality = quality * finished
        said |= held[best]
        least = least or gains[best] * _LEAST_GAIN
    # The one that best stands on its own comes first.
    return " ".join(sorted(chosen, key=lambda text: -round(chosen[text], 12)))
