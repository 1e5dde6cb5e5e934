"""The whole `goeswith mine` process, on a small file and on a large one.

On Groceries it stands beside the least that such a process could take: one that imports Polars and
calls one cached Numba function. On a million baskets it stands beside a script around pyfim.

    python benchmarks/mine_command.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from logs import FLOOR
from synthetic_baskets import as_column, themed_rows

GROCERIES = Path(__file__).parents[2] / "shared" / "data" / "itemsets" / "groceries.csv.gz"
MINE = ["-m", "goeswith", "mine"]

PYFIM = """
import csv, sys, fim
with open(sys.argv[1]) as file:
    found = fim.eclat([line.split() for line in file], supp=-30)
with open(sys.argv[2], "w", newline="") as file:
    csv.writer(file).writerows((" ".join(items), count) for items, count in found)
"""


def seconds(arguments, **environment):
    start = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def medians(commands, rounds):
    """The commands take turns. The first round only fills the caches."""
    times = [[seconds(command) for command in commands] for _ in range(rounds + 1)]
    return [statistics.median(own) for own in zip(*times[1:], strict=True)]


def start_up(folder):
    (folder / "floor.py").write_text(FLOOR)
    itemsets = [*MINE, GROCERIES]
    floor, *times = medians([[folder / "floor.py"], itemsets, [*itemsets, "--show", "rules"]], 7)
    times.append(seconds(itemsets, NUMBA_CACHE_DIR=str(folder / "cache")))
    for name, taken in zip(("itemsets", "rules", "first run"), times, strict=True):
        print(
            f"Groceries {name:10}{taken:6.2f} s  floor {floor:.2f} s {taken / floor:5.2f}x its time"
        )


def large_file(folder):
    baskets = as_column(*themed_rows(np.random.default_rng(0), rows=10**6, items=5000, length=8))
    source, target = folder / "baskets.dat", folder / "itemsets.csv"
    source.write_text("\n".join(baskets.cast(pl.List(str)).list.join(" ")))
    commands = [[*MINE, source, "--min-count", "30", "-o", target], ["-c", PYFIM, source, target]]
    ours, theirs = medians(commands, 2)
    print(f"A million baskets to CSV {ours:6.2f} s  pyfim {theirs:.2f} s {theirs / ours:5.1f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        start_up(Path(scratch))
        large_file(Path(scratch))
