"""What a report adds to a large run, in time and on disk; and CSV output beside pandas.

    python benchmarks/report.py [logs] [documents] [rules] [csv]

Each command runs as a user would start it, in turn without and with `-o report.html`. A report may
add half of the plain run's time, or two seconds where that is more, and may take 10 MB.
"""

import functools
import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import logs_inputs
from clustering_speed import synthetic

import goeswith as gw
from goeswith._cli.options import Run
from goeswith._cli.output import emit

ROOT = Path(__file__).parents[1]
MUSHROOM = ROOT.parent / "shared" / "data" / "itemsets" / "mushroom.dat.gz"
MIN_COUNT = 900  # Gives a little over a million rules.
CSV_RULES = 250_000
REPEATS = 2  # The first round also compiles, and fills the caches.


def logs(folder):
    logs_inputs.write(folder / "2m.log")
    return "`logs`: 2,000,000 synthetic lines", ["logs", folder / "2m.log"]


def documents(folder):
    synthetic(100_000, 8).select("text").write_parquet(folder / "documents.parquet")
    return "`cluster`: 100,000 synthetic documents", ["cluster", folder / "documents.parquet"]


def rules(folder):
    arguments = ["mine", MUSHROOM, "--min-count", str(MIN_COUNT), "--show", "rules"]
    return "`mine --show rules`: a million rules of the mushroom data", arguments


def fastest(*jobs):
    """The jobs take turns, so that a busy moment falls on all alike."""
    rounds = [[timeit.timeit(job, number=1) for job in jobs] for _ in range(REPEATS)]
    return map(min, zip(*rounds, strict=True))


def time_report(make, folder):
    title, arguments = make(folder)
    command, path = [sys.executable, "-m", "goeswith", *arguments], folder / "report.html"
    run = functools.partial(subprocess.run, check=True, capture_output=True)
    reported, plain = fastest(lambda: run([*command, "-o", path]), lambda: run(command))
    times = f"{plain:.2f} s | {reported:.2f} s | {reported - plain:.2f} s | {reported / plain:.2f}"
    print(f"| {title} | {times} | {path.stat().st_size / 1e6:.1f} MB |", flush=True)


def time_csv(folder):
    table = gw.mine(gw.read_baskets(MUSHROOM), min_count=MIN_COUNT).rules().head(CSV_RULES)
    path, sides = folder / "rules.csv", ["antecedent", "consequent"]
    frame = table.drop(sides).to_pandas().assign(**{side: table[side].to_list() for side in sides})
    ours, theirs = fastest(
        lambda: emit(Run("rules", "csv", path, None, None, None), None, table),
        lambda: frame.assign(**{side: frame[side].map(json.dumps) for side in sides}).to_csv(path),
    )
    print("\n| Rules | Ours | pandas | Ratio |\n|--:|--:|--:|--:|")
    print(f"| {len(table):,} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f} |")


def main():
    cases = {
        make.__name__: functools.partial(time_report, make) for make in (logs, documents, rules)
    }
    cases["csv"] = time_csv
    print("| Input | Table | Report | Added | Ratio | File |\n|---|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder))


if __name__ == "__main__":
    main()
