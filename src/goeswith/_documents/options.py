"""The options of clustering, checked before any work starts."""

import math
from dataclasses import dataclass
from numbers import Real

from goeswith._core.errors import InputError, check_choice, whole_number
from goeswith._mining.mine import ALGORITHMS

METHODS = ("auto", "fcm", "kmeans", "vsm")
SEEDINGS = ("auto", "maximal")


@dataclass
class Options:
    n_clusters: int | None = None
    granularity: float = 1.0
    method: str = "auto"
    seeding: str = "auto"
    min_shared_terms: int | None = None
    algorithm: str = "auto"
    fuzziness: float | None = None
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("seeding", self.seeding, SEEDINGS)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        check_above("granularity", self.granularity, 0)
        self.seed = whole_number("seed", self.seed, 0)
        for name in ("n_clusters", "min_shared_terms", "threads"):
            if getattr(self, name) is not None:
                setattr(self, name, whole_number(name, getattr(self, name)))
        if self.fuzziness is not None:
            check_above("fuzziness", self.fuzziness, 1)
        self._check_combination()

    def _check_combination(self) -> None:
        if self.n_clusters and self.granularity != 1:
            raise InputError("n_clusters and granularity both set the level. Give only one.")
        if self.seeding == "maximal" and (self.n_clusters or self.granularity != 1):
            raise InputError(
                'With seeding="maximal" every mined set starts a cluster, so n_clusters and '
                'granularity do not apply. Set min_shared_terms, or use seeding="auto".'
            )


def check_above(name: str, value: object, bound: float) -> None:
    if not isinstance(value, Real) or not bound < float(value) < math.inf:
        raise InputError(f"{name} must be a number above {bound}; got {value!r}.")
