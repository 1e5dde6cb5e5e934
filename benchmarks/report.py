"""What a report adds to a large run, in time and on disk; and CSV output beside pandas.

    python benchmarks/report.py [logs] [documents] [rules] [csv]

Each command runs as a user would start it, in turn without and with `-o report.html`. A report may
add half of the plain run's time, or two seconds where that is more, and may take 10 MB.
"""

import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from clustering_speed import synthetic

import goeswith as gw
from goeswith._cli.options import Run
from goeswith._cli.output import emit

ROOT = Path(__file__).parents[1]
MUSHROOM = ROOT.parent / "shared" / "data" / "itemsets" / "mushroom.dat.gz"
MIN_COUNT = 900  # Gives a little over a million rules.
REPEATS = 3


def logs(folder):
    sys.path.append(str(ROOT / "examples"))
    import traffic

    site = traffic.Site(visits=21_500, topics=300, articles=20_000)
    for day in range(10):
        traffic.write_log(traffic.simulate(site, seed=day, day=day), folder / "access.log")
    return ["logs", folder / "access.log"]


def documents(folder):
    synthetic(100_000, 8).select("text").write_parquet(folder / "documents.parquet")
    return ["cluster", folder / "documents.parquet"]


def rules(folder):
    return ["mine", MUSHROOM, "--min-count", str(MIN_COUNT), "--show", "rules"]


def medians(*jobs):
    """The jobs take turns, so that a busy moment falls on all alike."""

    def seconds(job):
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    rounds = [[seconds(job) for job in jobs] for _ in range(REPEATS)]
    return map(statistics.median, zip(*rounds, strict=True))


def time_report(make, folder):
    command, path = [sys.executable, "-m", "goeswith", *make(folder)], folder / "report.html"
    run = functools.partial(subprocess.run, check=True, capture_output=True, text=True)
    print(run([*command, "-o", path]).stderr.splitlines()[-2][:99])  # This also warms the caches.
    plain, reported = medians(lambda: run(command), lambda: run([*command, "-o", path]))
    print(
        f"{make.__name__:10} table {plain:.2f} s  report {reported:.2f} s  "
        f"ratio {reported / plain:.2f}  adds {reported - plain:.2f} s of {max(plain / 2, 2):.2f} s "
        f"allowed  {path.stat().st_size / 1e6:.1f} MB",
        flush=True,
    )


def time_csv(folder):
    table = gw.mine(gw.read_baskets(MUSHROOM), min_count=MIN_COUNT).rules()
    path, sides = folder / "rules.csv", ["antecedent", "consequent"]
    frame = table.drop(sides).to_pandas().assign(**{side: table[side].to_list() for side in sides})
    ours, theirs = medians(
        lambda: emit(Run("rules", "csv", path, None, None, None), None, table),
        lambda: frame.assign(**{side: frame[side].map(json.dumps) for side in sides}).to_csv(path),
    )
    print(f"csv of {len(table):,} rules  {ours:.2f} s  pandas {theirs:.2f} s  {theirs / ours:.1f}x")


def main():
    cases = {
        make.__name__: functools.partial(time_report, make) for make in (logs, documents, rules)
    }
    cases["csv"] = time_csv
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder))


if __name__ == "__main__":
    main()
