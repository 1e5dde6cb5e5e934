"""The phrases of each cluster, and how good a name each would make."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from goeswith._documents.excerpts import SECTION, TITLE, Excerpts
from goeswith._documents.grammar import Words
from goeswith._documents.keywords import Keywords

_LONGEST = 4

# The chance that a document is about a phrase, from one use of it at these places:
_PLACES = (TITLE, 1, 3, 4)
_CHANCES = (0.8, 0.4, 0.35, 0.2)
_ASIDE = 0.2  # Times that: in code, in brackets, or where a site speaks of itself.
_CODE = r"[{}=\\]|[A-Za-z0-9][_(][A-Za-z0-9_)]|;$"

# What a phrase of 0 to 4 telling words is worth. Two say much more than one, but any run of words
# occurs once, so length is no virtue in a phrase that a single document has.
_WORTH_IF_SHARED = (0, 1, 2.3, 2.5, 2.5)
_WORTH_IF_NOT = (0, 1, 1.2, 1, 0.6)
_IN_NO_TITLE = (0.6, 0.15)  # Again if shared, and if not.
_FOR_EACH_JOIN = (0.75, 0.3)
_FRAGMENT = 0.2
_SECTION = (2.5, 1.5)  # With a name of several words, and of one.

# What a use counts towards the spelling, in a title or at the start of a sentence.
_IF_CAPITALS_ARE_FORCED = 0.125

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CLUSTER_BITS = 20


@dataclass(frozen=True)
class Phrases:
    """Phrases in order of their cluster. Those with the same stems in one cluster are one."""

    cluster: np.ndarray
    name: np.ndarray  # The same number for the same phrase in another cluster.
    merit: np.ndarray
    section: np.ndarray  # Whether it is the name of one.
    about: sparse.csr_array  # Phrases x documents: the chance that it is about the phrase.
    uses: sparse.csr_array  # Phrases x tokens: at the first of each use, the one after its last.
    excerpts: Excerpts

    def spans(self, phrase: int) -> list[slice]:
        """The tokens of each use."""
        uses = slice(*self.uses.indptr[phrase : phrase + 2])
        return list(map(slice, self.uses.indices[uses].tolist(), self.uses.data[uses].tolist()))

    def spell(self, phrase: int) -> str:
        """Its commonest spelling, unless that shouts and another is nearly as common."""
        excerpts = self.excerpts
        written: dict[str, float] = defaultdict(float)
        for span in self.spans(phrase):
            opens = excerpts.sentence[span.start] != excerpts.sentence[span.start - 1]
            forced = opens or excerpts.place[span.start] <= TITLE
            text = "".join(excerpts.spellings[excerpts.spelling[span]]).lstrip(" -")
            written[text] += _IF_CAPITALS_ARE_FORCED if forced else 1
        shouts = {text: text.isupper() and " " in text for text in written}
        return max(written, key=lambda text: written[text] / (1 + 3 * shouts[text]))


def find_phrases(excerpts: Excerpts, words: Words, keywords: Keywords) -> Phrases:
    uses = _Uses(excerpts, words)
    about = uses.matrix(np.log1p(-uses.chance), excerpts.document, excerpts.first_documents[-1])
    about.data = -np.expm1(about.data)
    shared = np.diff(about.indptr) > 1

    fit = words.as_first[uses.first] * words.as_last[uses.last]
    form = uses.mean(fit * np.exp(uses.total(np.log(words.as_any))))
    joins = uses.mean(uses.total(words.joined) - words.joined[uses.first])
    sound = (form > _FRAGMENT) * np.where(shared, 1, 0.9 * (joins == 0))
    weight = uses.total(keywords.weight[words.token])[uses.example]
    titled = uses.mean(excerpts.place[uses.start] <= TITLE) > 0
    merit = (
        form
        * _worth(uses, words, shared)
        * (1 - (1 - _FRAGMENT) * uses.share_within(sound) ** 2)
        * np.where(shared, *_FOR_EACH_JOIN) ** joins
        * np.where(titled, 1, np.where(shared, *_IN_NO_TITLE))
        * (0.1 + np.minimum(weight, 1)) ** 0.4
    )
    # The name of a section was made to be one.
    section = words.section[uses.first[uses.example]]
    merit[section] = np.where(uses.stop - uses.start > 1, *_SECTION)[uses.example[section]]
    return Phrases(
        excerpts.cluster[uses.start[uses.example]],
        np.unique(uses.hash[uses.example], return_inverse=True)[1],
        merit,
        section,
        about,
        uses.matrix(uses.stop, np.arange(len(excerpts.place)), len(excerpts.place)),
        excerpts,
    )


class _Uses:
    """Every run of words, from its `first` to its `last`, as a use of some `phrase`."""

    def __init__(self, excerpts: Excerpts, words: Words) -> None:
        follows = np.append(words.follows, False)
        firsts, hashes, parts = [np.arange(len(words.stem))], [words.stem], []
        # One word more than a label may have, to tell which of those are cut short.
        for size in range(1, _LONGEST + 1):
            grown = np.flatnonzero(follows[firsts[-1] + size])
            parts.append(sum(map(len, firsts[:-1])) + np.array([grown, grown + 1]))
            firsts.append(firsts[-1][grown])
            hashes.append(hashes[-1][grown] * _MIXER ^ words.stem[firsts[-1] + size])
        self.first, self.hash = np.concatenate(firsts), np.concatenate(hashes)
        self.last = np.concatenate([first + extra for extra, first in enumerate(firsts)])
        self.start, self.stop = words.token[self.first], words.stop[self.last]
        self.chance = _chances(excerpts)[self.start]
        # For each use of several words, the two that are one word shorter.
        self._parts = np.hstack(parts)

        clusters = excerpts.cluster[self.start].astype(np.uint64) << (64 - _CLUSTER_BITS)
        keys, self.phrase = np.unique(clusters | self.hash >> _CLUSTER_BITS, return_inverse=True)
        self.example = np.empty(len(keys), np.intp)
        self.example[self.phrase] = np.arange(len(self.phrase))
        self._mass = np.bincount(self.phrase, self.chance)

    def matrix(self, of_uses: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        """A row for each phrase, with the sum of its uses in the column of their first token."""
        entries = of_uses, (self.phrase, columns[self.start])
        return sparse.csr_array(entries, (len(self.example), width))

    def total(self, of_words: np.ndarray) -> np.ndarray:
        """For each use, the sum over its words."""
        sums = np.concatenate([[0], np.cumsum(of_words)])
        return sums[self.last + 1] - sums[self.first]

    def mean(self, of_uses: np.ndarray) -> np.ndarray:
        """For each phrase, the mean over its uses."""
        return np.bincount(self.phrase, of_uses * self.chance) / self._mass

    def share_within(self, counted: np.ndarray) -> np.ndarray:
        """For each phrase, the largest share of its uses that lies within one longer phrase."""
        longer = self.phrase[self.last > self.first]
        within = np.zeros(len(self._mass))
        for part in self._parts:
            np.maximum.at(within, self.phrase[part], (counted * self._mass)[longer])
        return np.minimum(within / self._mass, 1)


def _worth(uses: _Uses, words: Words, shared: np.ndarray) -> np.ndarray:
    """By how much a phrase says. The query says something only beside another word."""
    telling, asked, numbers = (
        uses.total(marks)[uses.example] for marks in (words.telling, words.asked, words.number)
    )
    size, last = (uses.last - uses.first + 1)[uses.example], uses.last[uses.example]
    vague = size - telling - asked - numbers
    # "Search engine" gains more by its vague word than "engine news" does.
    said = (
        telling
        + 0.5 * numbers
        + vague * np.where(words.telling[last], 0.6, 0.05 + 0.1 * (telling > 0))
    )
    said += 0.4 * (asked > 0) * (telling + numbers > 0)
    steps = np.arange(_LONGEST + 1)
    worth = np.interp(said, steps, _WORTH_IF_SHARED), np.interp(said, steps, _WORTH_IF_NOT)
    return np.where(shared, *worth) * (size <= _LONGEST)


def _chances(excerpts: Excerpts) -> np.ndarray:
    """For each token, the chance that its document is about a phrase that starts there."""
    place, copies, text, signed = excerpts.sentences["place", "copies", "text", "signed"]
    chance = np.interp(place, _PLACES, _CHANCES) * excerpts.sentences["share"].to_numpy()
    chance[((text.str.contains(_CODE) | signed) & (place > TITLE)).to_numpy()] *= _ASIDE
    # A sentence that several documents have is a template's or a quotation, and counts once.
    chance /= copies.to_numpy() ** np.interp(place, (SECTION, TITLE, 1), (0, 0.5, 1))

    word = excerpts.vocabulary["word"]
    steps = (word == "(").to_numpy().astype(int) - (word == ")").to_numpy()
    depth = np.concatenate([[0], np.cumsum(steps[excerpts.spelling])])
    starts = np.searchsorted(excerpts.sentence, np.arange(len(place)))
    aside = (depth[1:] > depth[starts][excerpts.sentence]) & (excerpts.place > TITLE)
    return chance[excerpts.sentence] * np.where(aside, _ASIDE, 1)
