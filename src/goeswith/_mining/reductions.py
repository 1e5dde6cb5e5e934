"""The papers' variants of Apriori, each a list of steps that shrink the work before a level.

A step runs after L(k) is found and before the candidates of size k + 1 are counted.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from goeswith._mining.counting import Matrix
from goeswith._mining.kernels.candidates import Level
from goeswith._mining.kernels.containment import Integers


@dataclass
class Search:
    """What a step may read and reduce."""

    matrix: Matrix
    in_play: NDArray[np.bool_]  # The rows that no step has dropped. The loop removes the others.
    level: Level  # L(k).
    joinable: NDArray[np.uint32]  # The sets of L(k) that may enter the join.
    tallies: Integers  # Candidates that each row was found to contain. At first, its items.
    # Counts, for each row and up to a number for each, the candidates of size k + 1 in it.
    tally_candidates: Callable[["Search", Integers], Integers]

    @property
    def k(self) -> int:
        return self.level.items.shape[1]

    def occurrences(self) -> Integers:
        """In how many sets of L(k) each item is."""
        return np.bincount(self.level.items.ravel(), minlength=len(self.matrix.item_counts))


def drop_short_rows(search: Search) -> None:
    """Extended's rule (i) and Modified's step 7: a row of k items holds no set of k + 1."""
    search.in_play &= search.matrix.row_lengths > search.k


def drop_rows_with_few_candidates(search: Search) -> None:
    """Extended's rule (ii) made sound: a candidate of size k + 1 has k + 1 below it."""
    search.in_play &= search.tallies > search.k


def drop_rows_under_half_their_subsets(search: Search) -> None:
    """Extended's rule (ii) as printed, which loses itemsets.

    A row goes if the candidates in it, from size 1 to k + 1, are fewer than (2^length - 1) / 2.
    """
    half = 1 << (np.minimum(search.matrix.row_lengths, 62) - 1)
    search.tallies += search.tally_candidates(search, half - search.tallies)
    search.in_play &= search.tallies >= half


def filter_items(search: Search) -> None:
    """Modified's step 5: an item of a frequent set of size k + 1 is in k sets of L(k)."""
    is_rare = search.occurrences() < search.k
    search.joinable = search.joinable[~is_rare[search.level.items[search.joinable]].any(1)]


def clear_columns(search: Search) -> None:
    """Modified's step 6: an item in no set of L(k) is in no larger one."""
    search.matrix = search.matrix.with_items(search.occurrences() > 0)


Step = Callable[[Search], None]

VARIANTS: dict[str, tuple[Step, ...]] = {
    "apriori": (),
    "extended": (drop_short_rows, drop_rows_with_few_candidates),
    "modified": (filter_items, clear_columns, drop_short_rows),
    "extended-lossy": (drop_short_rows, drop_rows_under_half_their_subsets),
}
