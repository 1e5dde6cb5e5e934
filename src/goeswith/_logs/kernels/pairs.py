"""Counting the sessions and the visitors behind given pairs of pages."""

from goeswith._core.kernel import kernel
from goeswith._logs.kernels.fields import Ints, Longs

SESSIONS, VISITORS, _LAST_VISITOR = range(3)


@kernel
def count_pairs(
    offsets: Longs,
    pages: Ints,
    visitors: Longs,
    first_pair: Longs,
    partners: Ints,
    last_seen: Longs,
    counts: Longs,
) -> None:
    """Add to `counts[pair]`. Page p has the pairs from `first_pair[p]` to `first_pair[p + 1]`.

    A session lists a page once, a visitor's sessions are consecutive, and `visitors` counts from 1.
    """
    for session in range(len(visitors)):
        start, end = offsets[session], offsets[session + 1]
        for index in range(start, end):
            last_seen[pages[index]] = session + 1
        for index in range(start, end):
            for pair in range(first_pair[pages[index]], first_pair[pages[index] + 1]):
                if last_seen[partners[pair]] == session + 1:
                    counts[pair, SESSIONS] += 1
                    counts[pair, VISITORS] += counts[pair, _LAST_VISITOR] != visitors[session]
                    counts[pair, _LAST_VISITOR] = visitors[session]
