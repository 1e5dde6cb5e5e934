"""Slow versions that are plainly right, and random baskets to compare on."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import strategies as st


def subsets(items, smallest=1):
    items = sorted(items)
    return [
        frozenset(chosen)
        for size in range(smallest, len(items) + 1)
        for chosen in combinations(items, size)
    ]


def count_all(baskets):
    counts = Counter()
    for basket, copies in Counter(map(frozenset, baskets)).items():
        for itemset in subsets(basket, 0):
            counts[itemset] += copies
    return counts


def brute_force(baskets, min_count, kind="all"):
    """The frequent itemsets of that kind, as a dict from frozenset to count."""
    frequent = {s: count for s, count in count_all(baskets).items() if s and count >= min_count}
    spoiled = set()
    for itemset, count in frequent.items():
        for item in itemset:
            smaller = itemset - {item}
            if kind == "maximal" or (kind == "closed" and frequent.get(smaller) == count):
                spoiled.add(smaller)
    return {s: count for s, count in frequent.items() if s not in spoiled}


def brute_force_rules(baskets, itemsets, min_confidence, max_consequent_size=1):
    """A dict from (antecedent, consequent) to the counts of both, the first and the second."""
    counts = count_all(baskets)
    return {
        (itemset - right, right): (counts[itemset], counts[itemset - right], counts[right])
        for itemset in itemsets
        for right in subsets(itemset)
        if len(right) <= min(max_consequent_size or len(itemset), len(itemset) - 1)
        and Fraction(counts[itemset], counts[itemset - right]) >= Fraction(str(min_confidence))
    }


def as_dict(itemsets):
    """A result in the form of `brute_force`. No set may be listed twice."""
    frame = itemsets.to_polars()
    found = dict(zip(map(frozenset, frame["items"].to_list()), frame["count"], strict=True))
    assert len(found) == len(frame) == len(itemsets)
    return found


small_baskets = st.lists(st.lists(st.integers(0, 7), max_size=8), max_size=14)


def random_baskets(seed):
    """From a few dense rows to thousands of sparse or repeated ones, to reach every storage."""
    rng = np.random.default_rng(seed)
    rows, items = rng.choice([30, 300, 3000]), rng.choice([9, 14, 60, 600])
    popularity = rng.dirichlet(np.full(items, rng.choice([0.2, 1, 20])))
    lengths = rng.integers(0, rng.choice([5, 9]), rows)
    baskets = [rng.choice(items, length, p=popularity).tolist() for length in lengths]
    for basket in baskets:
        basket += [items] * (0 in basket) + [items + 1] * int(seed % 3 == 0)
    return baskets + baskets[:20] * int(rng.choice([0, 3, 90]))
