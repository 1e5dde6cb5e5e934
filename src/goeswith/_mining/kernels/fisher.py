"""Fisher's exact test, which SciPy has only one slow table at a time, behind a slow import."""

import math

import numpy as np
from numpy.typing import NDArray

from goeswith._core.kernel import inlined, kernel

Numbers = NDArray[np.float64]


@kernel
def upper_tail(joint: Numbers, left: Numbers, right: Numbers, total: float, p: Numbers) -> None:
    """The chance that independent sides of these sizes share at least `joint` rows."""
    for row in range(len(p)):
        both, first, second = joint[row], left[row], right[row]
        # Sum away from the mode, where terms shrink. The lower tail is the upper one of the
        # first side against the second's complement.
        flipped = both * total <= first * second
        if flipped:
            both, second = first - both + 1, total - second
        tail = term = 0.0
        if both <= min(first, second):
            ways = _log_choose(second, both) + _log_choose(total - second, first - both)
            term = math.exp(ways - _log_choose(total, first))
        while term > tail * 1e-17:
            tail += term
            term *= (first - both) * (second - both)
            both += 1
            term /= both * (total - first - second + both)
        p[row] = max(1 - tail, 0.0) if flipped else min(tail, 1.0)


@inlined
def _log_choose(among: float, taken: float) -> float:
    return math.lgamma(among + 1) - math.lgamma(taken + 1) - math.lgamma(among - taken + 1)
