"""Interest measures. Each is a function of a rule's two-by-two table."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations.


class Cells(NamedTuple):
    """How many baskets hold both sides, the antecedent, the consequent, and how many there are."""

    joint: NDArray[Any]
    antecedent: NDArray[Any]
    consequent: NDArray[Any]
    total: float


def _ratio(above: Any, below: Any, if_undefined: float = 0.0) -> Numbers:
    """A quotient that is `if_undefined` wherever it would divide by zero."""
    return np.divide(above, below, out=np.full(np.shape(below), if_undefined), where=below != 0)


def _floats(cells: Cells) -> tuple[Numbers, Numbers, Numbers, float]:
    joint, antecedent, consequent = (np.asarray(side, np.float64) for side in cells[:3])
    return joint, antecedent, consequent, float(cells.total)


def _excess(c: Cells) -> Numbers:
    """The table's determinant: zero, exactly, where the sides are independent."""
    return c.joint * c.total - c.antecedent * c.consequent


def _phi(c: Cells) -> Numbers:
    _, antecedent, consequent, total = _floats(c)
    spread = antecedent * (total - antecedent) * consequent * (total - consequent)
    return _ratio(_excess(c), np.sqrt(spread))


def _conviction(c: Cells) -> Numbers:
    return _ratio(
        c.antecedent * (c.total - c.consequent), c.total * (c.antecedent - c.joint), np.inf
    )


def _zhangs_metric(c: Cells) -> Numbers:
    bounds = c.joint * (c.total - c.antecedent), c.antecedent * (c.consequent - c.joint)
    return _ratio(_excess(c), np.maximum(*bounds))


def _odds_ratio(c: Cells) -> Numbers:
    agreeing = c.joint * (c.total - _either(c))
    with np.errstate(divide="ignore", invalid="ignore"):
        return agreeing / ((c.antecedent - c.joint) * (c.consequent - c.joint))


def _either(c: Cells) -> Numbers:
    return c.antecedent + c.consequent - c.joint


def _lower_confidence(c: Cells) -> Numbers:
    """The lower end of Wilson's 95% interval."""
    joint, antecedent, _, _ = _floats(c)
    margin = _Z * np.sqrt(joint * (antecedent - joint) / antecedent + _Z**2 / 4)
    return np.maximum(joint + _Z**2 / 2 - margin, 0) / (antecedent + _Z**2)


def _fisher_p(c: Cells) -> Numbers:
    from goeswith._mining.kernels.fisher import upper_tail

    joint, antecedent, consequent = (np.array(side, np.float64) for side in c[:3])
    p = np.empty(len(joint))
    upper_tail(joint, antecedent, consequent, float(c.total), p)
    return p


MEASURES: dict[str, Callable[[Cells], NDArray[Any]]] = {
    "count": lambda c: c.joint,
    "support": lambda c: c.joint / c.total,
    "confidence": lambda c: c.joint / c.antecedent,
    "lift": lambda c: c.joint * c.total / (c.antecedent * c.consequent),
    "antecedent_support": lambda c: c.antecedent / c.total,
    "consequent_support": lambda c: c.consequent / c.total,
    # The share of baskets that can vouch for a rule, which is all: a null is no item here.
    "representativity": lambda c: np.ones(len(c.joint)),
    "leverage": lambda c: _excess(c) / c.total**2,
    "conviction": _conviction,
    "zhangs_metric": _zhangs_metric,
    "jaccard": lambda c: c.joint / _either(c),
    "certainty": lambda c: _ratio(_excess(c), c.antecedent * (c.total - c.consequent)),
    "kulczynski": lambda c: (c.joint / c.antecedent + c.joint / c.consequent) / 2,
    "chi_squared": lambda c: c.total * _phi(c) ** 2,
    "fisher_p": _fisher_p,
    "odds_ratio": _odds_ratio,
    "phi": _phi,
    "cosine": lambda c: c.joint / np.sqrt(c.antecedent * c.consequent),
    "imbalance": lambda c: np.abs(c.antecedent - c.consequent) / _either(c),
    "lower_confidence": _lower_confidence,
}

LOWER_IS_BETTER = ("fisher_p", "imbalance")
