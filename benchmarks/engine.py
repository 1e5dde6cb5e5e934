"""The miner beside pyfim and rusket, on the public data sets and on synthetic extremes.

Each miner starts from its own preferred input, already in memory, and ends at its own finished
result. Ours is a Polars list column in and a Polars frame out.

    python benchmarks/engine.py [--only REGEX] [--synthetic] [--details] [--top]
"""

import argparse
import contextlib
import functools
import gc
import multiprocessing
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path

import fim
import numpy as np
import polars as pl
from rusket._rusket import fpgrowth_from_csr
from synthetic_baskets import as_column, dense_rows, themed_rows

import goeswith as gw

DATA = Path(__file__).parents[2] / "shared" / "data" / "itemsets"
PYFIM_TARGETS = {"all": "s", "closed": "c", "maximal": "m", "rules": "r"}


def public(name):
    if name == "onlineretail":
        table = pl.read_csv(DATA / "onlineretail.csv.gz", infer_schema=False)
        return table.group_by("InvoiceNo", maintain_order=True).agg("StockCode")["StockCode"]
    return gw.read_baskets(DATA / (name + (".csv.gz" if name == "groceries" else ".dat.gz")))


# A maker, and min_count for all, closed, maximal and rules.
SYNTHETIC = {
    "dense-300k": (functools.partial(dense_rows, rows=300_000, items=40), [30_000] * 4),
    "sparse-1m": (functools.partial(themed_rows, rows=10**6, items=5000, length=8), [30] * 4),
    "long-baskets": (
        functools.partial(themed_rows, rows=3000, items=20_000, length=500),
        [1200, 700, 700, 1400],
    ),
    "items-100k": (functools.partial(themed_rows, rows=300_000, items=10**5, length=12), [8] * 4),
}


@functools.lru_cache(1)
def inputs(name):
    """The same baskets as a list column, as Python lists and as CSR arrays."""
    if name in SYNTHETIC:
        row, item = SYNTHETIC[name][0](np.random.default_rng(0))
        table = pl.DataFrame({"row": row, "item": item})
    else:
        table = public(name).to_frame("item").with_row_index("row").explode("item")
    column = as_column(table["row"], table["item"].rank("dense") - 1)
    offsets = np.append(0, column.list.len().cum_sum()).astype(np.int32)
    items = column.explode().to_numpy()
    return column, column.to_list(), (offsets, items, int(items.max()) + 1)


def ours(column, target, min_count, confidence, threads=None):
    kind = "all" if target == "rules" else target
    itemsets = gw.mine(column, min_count=min_count, kind=kind, threads=threads)
    return itemsets.rules(min_confidence=confidence) if target == "rules" else itemsets.to_polars()


def peers(name, target, min_count, confidence, only_count=False):
    _, lists, csr = inputs(name)
    options = {"target": PYFIM_TARGETS[target], "supp": -min_count}
    if target == "rules":
        options |= {"mode": "o", "zmin": 2, "conf": 100 * confidence}
    if only_count:
        options["report"] = "#"
    # The likelier winner goes first, so that the other can be cut off sooner.
    is_dense = len(csr[1]) > 0.1 * len(lists) * csr[2]
    miners = (fim.fpgrowth, fim.eclat) if is_dense else (fim.eclat, fim.fpgrowth)
    runs = {miner.__name__: functools.partial(miner, lists, **options) for miner in miners}
    if target == "all" and not only_count:
        runs["rusket"] = functools.partial(fpgrowth_from_csr, *csr, min_count)
    return runs


def timings(run, budget=0.6):
    """Two to five runs, or one very long one, without garbage collection or freeing the result."""
    times = []
    while sum(times) < (5 if len(times) < 2 else budget) and len(times) < 5:
        gc.disable()
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        yield times[-1]
        del result
        gc.enable()


def seconds(run, budget=0.6):
    return min(timings(run, budget))


def fastest(runs, patience=600):
    """The quickest peer and its time. One that is far behind is cut off, which takes a process.

    If none ends within `patience` seconds, that stands for its time, and the ratio is a floor.
    """
    best = (patience, "cut off")
    context = multiprocessing.get_context("fork")
    for name, run in runs.items():
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=lambda: [*map(sender.send, timings(run))])  # noqa: B023
        process.start()
        sender.close()
        with contextlib.suppress(EOFError):
            while receiver.poll(min(1.6 * best[0] + 0.2, patience)):
                best = min(best, (receiver.recv(), name))
        process.kill()
        process.join()
    return best


def cases(synthetic):
    if synthetic:
        for name, (_, counts) in SYNTHETIC.items():
            for target, count in zip(PYFIM_TARGETS, counts, strict=True):
                yield name, target, count, 0.5
    else:
        yield from pl.read_csv(DATA / "reference.tsv", separator="\t")[:, :4].iter_rows()


def compare_with_peers(chosen, details):
    ratios = defaultdict(list)
    for case in chosen:
        name, target, min_count, _ = case
        run = functools.partial(ours, inputs(name)[0], *case[1:])
        results, our_time = len(run()), seconds(run)
        peer_time, peer = fastest(peers(*case), max(12 * our_time, 5) if name in SYNTHETIC else 600)
        line = f"{name:13}{target:8}{min_count:>6}{results:>10}  ours {our_time:6.3f} s"
        line += f"  {peer:9}{peer_time:6.3f} s {peer_time / our_time:5.1f}x"
        for group in (target, "every case"):
            ratios[group].append(peer_time / our_time)
        if peer_time >= 0.1:
            ratios["peer needs 0.1 s"].append(peer_time / our_time)
        if details:
            single = peer_time / seconds(functools.partial(run, threads=1))
            ratios["one thread"].append(single)
            line += f"  one thread {single:5.1f}x"
        if details and target != "rules":
            counting = fastest(peers(*case, only_count=True))[0] / our_time
            ratios["pyfim only counts"].append(counting)
            line += f"  pyfim only counts {counting:5.1f}x"
        print(line, flush=True)
    for group, values in sorted(ratios.items()):
        mean = statistics.geometric_mean(values)
        print(f"{group:18} geometric mean {mean:4.1f}x, worst {min(values):4.1f}x")


def compare_top_with_threshold(names):
    ratios = []
    for name in names:
        mine = functools.partial(gw.mine, inputs(name)[0])
        count = mine(top=1000).min_count
        top = seconds(lambda: mine(top=1000).to_polars())  # noqa: B023
        told = seconds(lambda: mine(min_count=count).to_polars())  # noqa: B023
        ratios.append(top / told)
        print(
            f"{name:13} top=1000 {top:.4f} s  min_count={count:<7} {told:.4f} s {top / told:4.1f}x"
        )
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x the time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="cases whose 'name target count' matches")
    parser.add_argument("--synthetic", action="store_true", help="the synthetic extremes")
    parser.add_argument("--details", action="store_true", help="also one thread, and bare counting")
    parser.add_argument("--top", action="store_true", help="top=1000 against a known threshold")
    flags = parser.parse_args()
    chosen = [c for c in cases(flags.synthetic) if re.search(flags.only, "{} {} {}".format(*c))]
    if flags.top:
        compare_top_with_threshold(dict.fromkeys(case[0] for case in chosen))
    else:
        compare_with_peers(chosen, flags.details)
