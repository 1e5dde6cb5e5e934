"""What chance alone would give, against which pairs of pages are tested."""

import numpy as np
from numpy.typing import NDArray

from goeswith._logs.kernels.fields import Longs

_FALSE_DISCOVERIES = 0.05


def discoveries(p: NDArray[np.float64], tests: int) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's procedure, where the tests that are not listed have failed."""
    ranked = np.sort(p)
    passed = ranked[ranked * tests <= _FALSE_DISCOVERIES * np.arange(1, len(p) + 1)]
    return p <= passed.max(initial=-1)


class Chance:
    """How often two pages would meet if people chose pages independently.

    Plain lift will not do: any two pages meet in long sessions and are both absent from short ones,
    so it is above 1 for all. Here a session of k pages holds a page with probability
    `1 - exp(-weight * effort[k])`, fitted so that every page and every size keeps its count.
    """

    _ROUNDS = 40

    def __init__(self, page_counts: Longs, sizes: Longs) -> None:
        self._counts, pages = np.unique(page_counts[page_counts > 0], return_counts=True)
        lengths, sessions = np.unique(sizes, return_counts=True)
        weight, effort = self._counts / self._counts.dot(pages), lengths.astype(np.float64)
        for _ in range(self._ROUNDS):
            weight *= self._counts / (-np.expm1(-np.outer(weight, effort)) * sessions).sum(axis=1)
            holds = -np.expm1(-np.outer(effort, weight))
            effort *= lengths / (holds * pages).sum(axis=1)
        self._holds = -np.expm1(-np.outer(effort, weight))[lengths > 1]
        self._sessions = sessions[lengths > 1]

    def expected(self, one: Longs, other: Longs) -> NDArray[np.float64]:
        """The sessions with both of two pages, given each page's own count."""
        one, other = np.searchsorted(self._counts, one), np.searchsorted(self._counts, other)
        expected = np.zeros(len(one))
        for sessions, holds in zip(self._sessions, self._holds, strict=True):
            expected += sessions * holds[one] * holds[other]
        return expected
