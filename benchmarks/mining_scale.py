"""What ten times as many synthetic baskets cost, from Parquet and in memory.

python benchmarks/mining_scale.py [FOLDER]
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import engine
import numpy as np
import polars as pl
from synthetic_baskets import as_column, themed_rows

MINE = """
import json, resource, sys, time
start = time.perf_counter()
import goeswith as gw
sets = len(gw.mine(sys.argv[2:], min_support=1e-4, kind=sys.argv[1]).to_polars())
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps([sets, time.perf_counter() - start, peak]))
"""


def write_files(folder, millions):
    files = [folder / f"baskets-{number}.parquet" for number in range(millions)]
    for seed, file in enumerate(files):
        if not file.exists():
            pairs = themed_rows(np.random.default_rng(seed), rows=10**6, items=20_000, length=8)
            pl.DataFrame({"items": as_column(*pairs)}).write_parquet(file)
    return files


def measure(files, kind):
    command = [sys.executable, "-c", MINE, kind, *files]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def from_parquet(files):
    measure(files[:2], "closed")  # Compiles.
    for kind in ("all", "closed"):
        times = []
        for millions in (2, 20):
            sets, seconds, peak = measure(files[:millions], kind)
            times.append(seconds)
            print(f"{kind:7}{millions:3} million {sets:9,} sets {seconds:6.1f} s {peak:6.0f} MB")
        print(f"{kind:7}ten times the baskets take {times[1] / times[0]:.1f}x the time")


def in_memory(files):
    baskets = pl.read_parquet(files[:2])["items"].rechunk()
    for target in ("all", "closed", "maximal", "rules"):
        small, large = (
            engine.seconds(partial(engine.ours, baskets[:rows], target, rows // 10_000, 0.1), 2)
            for rows in (200_000, 2_000_000)
        )
        print(f"{target:8}in memory {small:.3f} s and {large:.3f} s: {large / small:.1f}x the time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        # Children inherit this process's peak memory, so it must stay small.
        with ProcessPoolExecutor(1, get_context("spawn")) as writer:
            files = writer.submit(write_files, folder, 20).result()
        from_parquet(files)
        in_memory(files)
