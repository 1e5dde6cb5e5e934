"""What to mine, checked once."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from goeswith._core.errors import InputError

# Above any basket's length, and small enough to add to.
ANY_SIZE = 2**31
# Sets may average this many items when there are `max_results` of them.
ITEMS_PER_RESULT = 50


@dataclass(frozen=True)
class Query:
    kind: str
    min_count: int
    min_size: int
    max_size: int
    max_results: int
    top: int | None = None


def max_items(max_results: int) -> int:
    """The most items that all results together may list."""
    return ITEMS_PER_RESULT * max(max_results, 1_000_000)


class TooManyError(Exception):
    """A search passed `max_results`. `mine` works out a threshold that would not."""


def fraction(name: str, value: Any) -> float:
    """A number from 0 to 1, read as the decimal that it prints as."""
    try:
        number = math.nan if isinstance(value, bool | str) else _as_printed(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number <= 1:
        hint = " For a count, use min_count." if name == "min_support" else ""
        raise InputError(f"{name} must be a fraction from 0 to 1; got {value!r}.{hint}")
    return number


def _as_printed(value: Any) -> float:
    is_ratio = isinstance(value, Integral) or hasattr(value, "denominator")
    return float(value if is_ratio else str(value))


def count_for_support(support: float, baskets: int) -> int:
    """The least count whose share of `baskets` reaches `support`.

    Division rounds 7 / 25 to the very float that 0.28 is read as, whereas 0.28 * 25 exceeds 7.
    """
    count = max(math.floor(support * baskets) - 1, 1)
    while count < baskets and count / baskets < support:
        count += 1
    return count
