"""Naming each cluster by the phrase that its documents are about, or by two or three strands."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from goeswith._documents.keywords import Keywords
from goeswith._documents.phrases import Phrases

_CANDIDATES = 40
_MOST_STRANDS = 3
_MOST_CHARACTERS = 44
# With this share of the documents covered, a further strand must add this share of what the first
# did, and be in some of the documents at least. Past that, the label is complete.
_COVERED, _LEAST_GAIN = (0.25, 0.45), (0.08, 0.25)
_LEAST_SHARE = 0.1
_IN_PASSING = 0.1  # A chance this small does not count towards that.
# One word alone is seldom clear, even of the documents that have it.
_LEFT_UNCLEAR = 0.4
_ENOUGH_TO_COMPLETE = 0.25
# Any phrase is in one document, so the first counts for less.
_DISCOUNT = 0.7


class Label(NamedTuple):
    text: str
    phrases: list[int]


class _Strand(NamedTuple):
    phrase: int
    text: str
    terms: set[int]
    size: int
    documents: float

    def completes(self, other: "_Strand") -> bool:
        """As "dog breeds" does "dog", if enough of that word's documents have it."""
        return (
            other.size == 1
            and other.terms <= self.terms
            and self.documents >= _ENOUGH_TO_COMPLETE * other.documents
        )

    def goes_with(self, others: list["_Strand"]) -> bool:
        short = sum(len(strand.text) for strand in (self, *others)) <= _MOST_CHARACTERS
        return all(short and self.terms.isdisjoint(other.terms) for other in others)


def choose_labels(phrases: Phrases, keywords: Keywords, sizes: np.ndarray) -> list[Label]:
    """For each cluster, phrases that no other label has. There may be none."""
    documents = phrases.excerpts.first_documents
    about = phrases.about
    mass = about.sum(axis=1)
    share = mass * (np.sqrt(sizes) / np.diff(documents))[phrases.cluster]
    merit = phrases.merit * (share / np.bincount(phrases.name, share)[phrases.name]) ** 0.7
    score = (merit * (mass - _DISCOUNT * about.max(axis=1).toarray())).round(9)

    taken: set[str] = set()
    labels = []
    bounds = np.searchsorted(phrases.cluster, np.arange(len(sizes) + 1))
    for cluster, (start, end) in enumerate(pairwise(bounds)):
        own = start + np.flatnonzero(score[start:end] > 0)
        best = own[np.argsort(-score[own], kind="stable")[:_CANDIDATES]]
        chances = about[best][:, documents[cluster] : documents[cluster + 1]].toarray()
        labels.append(_cover(best, merit[best], chances, phrases, keywords, taken))
    return labels


def _cover(
    candidates: np.ndarray,
    merit: np.ndarray,
    chances: np.ndarray,
    phrases: Phrases,
    keywords: Keywords,
    taken: set[str],
) -> Label:
    """Take the phrases that each cover the most documents that are still left, until few are.

    They must not be `taken` yet, and are afterwards.
    """
    left, mass = np.ones(chances.shape[1]), chances.sum(axis=1)
    strands: list[_Strand] = []
    first_gain = least = 0.0
    while len(strands) < _MOST_STRANDS and merit.any():
        news = chances * left
        gains = (merit * (news.sum(axis=1) - _DISCOUNT * news.max(axis=1))).round(9)
        pick = gains.argmax()
        if gains[pick] <= least:
            break
        merit[pick] = 0
        new = _strand(candidates[pick], mass[pick], phrases, keywords)
        kept = [old for old in strands if not new.completes(old)]
        if new.text.lower() in taken or not new.goes_with(kept):
            continue
        strands, first_gain = [*kept, new], first_gain or gains[pick]
        taken.add(new.text.lower())
        left *= chances[pick] == 0 if phrases.section[new.phrase] else 1 - chances[pick] ** 0.7
        merit[(chances > _IN_PASSING).mean(axis=1) < _LEAST_SHARE] = 0
        covered = 1 - left.mean()
        if len(strands) == new.size == 1:
            least, left = first_gain * _LEAST_GAIN[0], np.maximum(left, _LEFT_UNCLEAR)
        elif covered < _COVERED[-1]:
            least = first_gain * np.interp(covered, _COVERED, _LEAST_GAIN)
        else:
            break
    return Label(", ".join(one.text for one in strands), [one.phrase for one in strands])


def _strand(phrase: int, mass: float, phrases: Phrases, keywords: Keywords) -> _Strand:
    span = phrases.spans(phrase)[0]
    terms = set(keywords.term[span][keywords.weight[span] > 0].tolist())
    return _Strand(phrase, phrases.spell(phrase), terms, span.stop - span.start, mass)
