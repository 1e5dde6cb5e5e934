"""The most frequent part of a result, for showing one that is too large to list whole."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from goeswith._mining.found import Found

if TYPE_CHECKING:
    from goeswith._mining.itemsets import Itemsets


def most_frequent(result: "Itemsets", number: int) -> "Itemsets":
    """The first sets by falling count. Ties go to the shorter, so subsets come before a set."""
    items = np.arange(len(result._vocabulary.labels), dtype=np.uint32)
    found = result._found if len(result) <= number else _down_to(result._found, number)
    sets, counts = found.expand(items, result._threads)
    order = np.lexsort((sets.sizes, -counts))[:number]
    head = copy.copy(result)
    head._found = Found.listing(sets.take(order), counts[order])
    vars(head).pop("_supports", None)
    return head


def _down_to(found: Found, number: int) -> Found:
    """Silence the records that are rarer than the set with this number."""
    counts = np.concatenate([page.records["count"] for page in found.pages])
    sets = np.concatenate([page.sets for page in found.pages])
    rarer = np.bincount(counts, sets).cumsum()
    cut = rarer.searchsorted(rarer[-1] - number, "right")
    kept = ((page, page.records["count"] >= cut) for page in found.pages)
    pages = [page.cut(page.sets * keep, found.min_size) for page, keep in kept if keep.any()]
    return replace(found, pages=pages)
