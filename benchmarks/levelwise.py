"""The papers' exact algorithms beside the Apriori of mlxtend, efficient-apriori and pyfim.

Each starts from its own preferred input, already in memory, and ends at its own finished result.

    python benchmarks/levelwise.py
"""

import functools
import statistics
import timeit
from collections import defaultdict

import efficient_apriori
import fim
import pandas as pd
from engine import inputs, seconds
from mlxtend.frequent_patterns import apriori
from scipy.sparse import csr_array

import goeswith as gw

ALGORITHMS = ["apriori", "extended", "modified"]
# Thresholds at which the two slower peers finish in seconds.
CASES = [
    ("groceries", 10),
    ("msweb", 30),
    ("bms1", 90),
    ("T10I4D100K", 1000),
    ("retail", 200),
    ("onlineretail", 400),
    ("mushroom", 1900),
    ("chess", 2400),
    ("connect", 64500),
]


def one_hot(name, min_count):
    """A dense frame of the frequent items only, as the rest would not fit for every data set."""
    offsets, items, _ = inputs(name)[2]
    matrix = csr_array(([True] * len(items), items, offsets))
    return pd.DataFrame(matrix[:, matrix.sum(0) >= min_count].toarray())


def ours(name, min_count, algorithm):
    return gw.mine(inputs(name)[0], min_count=min_count, algorithm=algorithm).to_polars()


def peers(name, min_count):
    lists, frame = inputs(name)[1], one_hot(name, min_count)
    support = (min_count - 0.5) / len(lists)
    rows = list(map(tuple, lists))
    return {
        "mlxtend": lambda: apriori(frame, support, low_memory=True),
        "efficient-apriori": lambda: efficient_apriori.itemsets_from_transactions(
            rows, support, 99
        ),
        "pyfim": lambda: fim.apriori(lists, supp=-min_count),
    }


def peer_seconds(run):
    """The best of three runs, or of as many as begin within a second."""
    times, results = [], []  # Freeing a result is not timed.
    while len(times) < 3 and sum(times) < 1:
        times.append(timeit.timeit(lambda: results.append(run()), number=1))
    return min(times)


def main():
    ratios = defaultdict(lambda: defaultdict(list))
    for name, min_count in CASES:
        line = f"{name:13}{min_count:>6}{len(ours(name, min_count, 'apriori')):>7} sets"
        mine = {a: seconds(functools.partial(ours, name, min_count, a), 0.2) for a in ALGORITHMS}
        theirs = {peer: peer_seconds(run) for peer, run in peers(name, min_count).items()}
        print(line, *(f" {who} {time:.3f}" for who, time in (mine | theirs).items()), flush=True)
        for algorithm, our_time in mine.items():
            for peer, peer_time in theirs.items():
                ratios[algorithm][peer].append(peer_time / our_time)
    print(f"\n| `algorithm` | {' | '.join(theirs)} |\n|---|--:|--:|--:|")
    for algorithm, by_peer in ratios.items():
        cells = (f"{statistics.geometric_mean(r):.1f} ({min(r):.1f})" for r in by_peer.values())
        print(f'| `"{algorithm}"` | {" | ".join(cells)} |')


if __name__ == "__main__":
    main()
