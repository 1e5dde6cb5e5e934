"""goeswith.mlxtend beside mlxtend, and `mine` from plain Python lists beside pyfim.

python benchmarks/adapters.py [itemsets] [rules] [strings] [numbers]
"""

import functools
import statistics
import sys
import warnings

import fim
import pandas as pd
import polars as pl
from engine import DATA, fastest, inputs, public, seconds
from mlxtend import frequent_patterns as mlxtend
from scipy.sparse import csr_array

import goeswith as gw
from goeswith import mlxtend as adapter

# Supports at which mlxtend finishes in seconds: for itemsets, and for rules.
SUPPORTS = {
    "groceries": (0.001, 0.001),
    "msweb": (0.001, 0.001),
    "bms1": (0.001, 0.001),
    "T10I4D100K": (0.02, 0.003),
    "onlineretail": (0.015, 0.01),
    "mushroom": (0.2, 0.35),
    "chess": (0.7, 0.85),
    "connect": (0.92, 0.965),
}
SPARSE_FRAMES = {"bms1", "onlineretail"}
TITLES = {name: name.title() for name in ("groceries", "mushroom", "chess", "connect", "retail")}
TITLES |= {
    "msweb": "MSWeb",
    "bms1": "BMS-1",
    "T10I4D100K": "T10I4D100K",
    "onlineretail": "Online Retail",
}


def one_hot(name, sparse=False):
    offsets, items, _ = inputs(name)[2]
    frame = pd.DataFrame(csr_array(([True] * len(items), items, offsets)).toarray())
    frame = frame.rename(columns="item {}".format)
    return frame.astype(pd.SparseDtype(bool, False)) if sparse else frame


def itemsets():
    for name, (support, _) in SUPPORTS.items():
        options = {
            "df": one_hot(name, name in SPARSE_FRAMES),
            "min_support": support,
            "use_colnames": True,
        }
        ours = functools.partial(adapter.fpgrowth, **options)
        theirs = {
            "fpgrowth": functools.partial(mlxtend.fpgrowth, **options),
            "apriori": functools.partial(mlxtend.apriori, **options, low_memory=True),
        }
        yield name, support, ours, theirs


def rules():
    for name, (_, support) in SUPPORTS.items():
        frame = adapter.fpgrowth(one_hot(name), support, use_colnames=True)
        ours, theirs = (
            functools.partial(module.association_rules, frame, min_threshold=0.5)
            for module in (adapter, mlxtend)
        )
        yield name, support, ours, {"mlxtend": theirs}


def lists(make):
    """Each data set at its highest reference threshold, where the input weighs most."""
    reference = pl.read_csv(DATA / "reference.tsv", separator="\t").filter(target="all")
    highest = reference.group_by("dataset", maintain_order=True).agg(pl.max("min_count"))
    for name, count in highest.iter_rows():
        baskets = make(name)
        theirs = {
            f.__name__: functools.partial(f, baskets, supp=-count)
            for f in (fim.eclat, fim.fpgrowth)
        }
        yield name, count, functools.partial(mine_to_frame, baskets, count), theirs


def strings():
    return lists(lambda name: public(name).to_list())


def numbers():
    return lists(lambda name: inputs(name)[1])


def mine_to_frame(baskets, min_count):
    return gw.mine(baskets, min_count=min_count).to_polars()


def compare(cases):
    print(f"\n| {cases.__name__.title()} | Threshold | Results | Ours (s) | Peer (s) | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    ratios = []
    for name, threshold, ours, theirs in cases():
        results, our_time, peer_time = len(ours()), seconds(ours, 0.3), fastest(theirs)[0]
        ratios.append(peer_time / our_time)
        times = f"{our_time:.3f} | {peer_time:.3f} | {ratios[-1]:.1f}"
        print(f"| {TITLES[name]} | {threshold:,} | {results:,} | {times} |", flush=True)
    print(f"| **Geometric mean** | | | | | **{statistics.geometric_mean(ratios):.1f}** |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for cases in (itemsets, rules, strings, numbers):
        if cases.__name__ in sys.argv[1:] or not sys.argv[1:]:
            compare(cases)
