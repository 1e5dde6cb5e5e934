"""The paper's three refiners: fuzzy c-means, K-Means and the vector space model (VSM).

All three alternate between memberships and centres, and differ only in their membership rule.
Memberships are centres by points here, since NumPy reduces across a few long rows far faster than
along many short ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goeswith._core.errors import warn
from goeswith._documents.vectors import TINY, Matrix, dense, one_hot, row_dots, unit_rows

TEXTBOOK_FUZZINESS = 2.0
MAX_ROUNDS = 300
TOLERANCE = 1e-4


class Points:
    """Rows of a matrix, with the squared lengths that every round needs."""

    def __init__(self, rows: Matrix) -> None:
        self.rows = rows
        self.squares = row_dots(rows, rows)

    def squared_distances(self, centres: np.ndarray) -> np.ndarray:
        distances = np.ascontiguousarray(-2 * centres @ self.rows.T)
        distances += row_dots(centres, centres)[:, None]
        distances += self.squares
        return np.maximum(distances, TINY, out=distances)


@dataclass(frozen=True)
class Rule:
    """How points belong to centres. `fuzziness` is the exponent m of fuzzy c-means."""

    method: str
    fuzziness: float = 1.0

    def memberships(self, points: Points, centres: np.ndarray) -> np.ndarray:
        return self.apply(points, centres)[0]

    def apply(self, points: Points, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The memberships, and the weight that each point has in each centre."""
        if self.method == "fcm":
            return fuzzy_memberships(points.squared_distances(centres), self.fuzziness)
        if self.method == "kmeans":
            nearest = points.squared_distances(centres).argmin(axis=0)
        else:
            nearest = (unit_rows(centres) @ points.rows.T).argmax(axis=0)
        crisp = one_hot(nearest, len(centres)).T.toarray()
        return crisp, crisp


class Fit(NamedTuple):
    centres: np.ndarray
    memberships: np.ndarray
    rounds: int


def fuzzy_memberships(
    squared_distances: np.ndarray, fuzziness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Equation 3's memberships u, and the weights u^m of equation 2.

    Each distance is taken relative to the point's smallest. No ratio exceeds 1, so neither a point
    on a centre nor m near 1 can overflow the power.
    """
    ratios = squared_distances.min(axis=0) / squared_distances
    memberships = ratios ** (1 / (fuzziness - 1))
    totals = memberships.sum(axis=0)
    memberships /= totals
    # u^(m-1) is the ratio over total^(m-1), which saves a second power of the whole matrix.
    ratios *= memberships
    ratios *= totals ** (1 - fuzziness)
    return memberships, ratios


def move_centres(points: Points, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Equation 2: weighted means. A centre that no point belongs to stays where it is."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.divide(weights @ points.rows, totals, out=centres.copy(), where=totals > 0)


def settle(
    points: Points,
    centres: np.ndarray,
    rule: Rule,
    *,
    max_rounds: int = MAX_ROUNDS,
    tolerance: float = TOLERANCE,
) -> Fit:
    """Alternate until the memberships change by less than `tolerance`, in Frobenius norm."""
    memberships, weights = rule.apply(points, centres)
    rounds, change = 0, np.inf
    while rounds < max_rounds and change >= tolerance:
        centres = move_centres(points, weights, centres)
        previous = memberships
        memberships, weights = rule.apply(points, centres)
        previous -= memberships
        rounds, change = rounds + 1, float(np.linalg.norm(previous))
    if len(centres) > 1 and np.median(memberships.max(axis=0)) < 1.01 / len(centres):
        warn(
            f"Fuzzy c-means collapsed at fuzziness {rule.fuzziness:g}: memberships are uniform "
            "across clusters, so the labels mean little. Try a fuzziness nearer to 1."
        )
    return Fit(centres, memberships, rounds)


def centroids(sets: Matrix, rows: Matrix) -> np.ndarray:
    """The mean row of each set, given as a matrix of sets by rows."""
    return dense(sets @ rows) / sets.sum(axis=1)[:, None]


def safe_fuzziness(points: Points, centres: np.ndarray) -> float:
    """An m at which these centres do not fall into the mean of the data.

    The mean attracts a centre once m exceeds 1 / (1 - 2λ), with λ the mean squared cosine between
    the centre's direction and the points, seen from the mean. For text, λ is around 0.01. This m
    lies halfway to that bound for the weakest centre.
    """
    mean = points.rows.mean(axis=0)
    directions = unit_rows(centres - mean)
    along = directions @ points.rows.T - (directions @ mean)[:, None]
    spread = (along**2 / points.squared_distances(mean[None])).mean(axis=1)
    return 1 + float(np.clip(spread.min(), 1e-4, 1))
