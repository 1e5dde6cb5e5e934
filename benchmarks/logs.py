"""Time `goeswith logs`, whole process and from file to findings, beside GoAccess and DuckDB.

    python benchmarks/logs.py [--folder FOLDER] [CASE ...]

The synthetic logs take 9 GB. They are kept if a folder is given.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

GOACCESS_FORMATS = {
    "combined": ["--log-format=COMBINED"],
    "w3c": ["--log-format=%d %t %h %m %U %q %s %b %R %u", "--date-format=%F", "--time-format=%T"],
    "json": [
        '--log-format={"time":"%dT%t+%^","remote_addr":"%h","request":"%r","status":"%s",'
        '"body_bytes_sent":"%b","http_referer":"%R","http_user_agent":"%u"}',
        "--date-format=%Y-%m-%d",
        "--time-format=%T",
    ],
}

# Only parses and cuts sessions: no bots, no pages' names, no findings.
DUCKDB = r"""
import sys, duckdb
print(duckdb.sql('''
    WITH requests AS (
        SELECT client, agent, split_part(request, ' ', 2) AS url, status,
               strptime(day || zone, '[%d/%b/%Y:%H:%M:%S%z]') AS time
        FROM read_csv($path, delim=' ', quote='"', escape='\\', header=false, auto_detect=false,
            columns={client: 'TEXT', ident: 'TEXT', name: 'TEXT', day: 'TEXT', zone: 'TEXT',
                     request: 'TEXT', status: 'INT', bytes: 'BIGINT', referrer: 'TEXT',
                     agent: 'TEXT'})),
    views AS (
        SELECT *, coalesce(time - lag(time) OVER visitor > INTERVAL 30 MINUTE, true) AS starts
        FROM requests
        WHERE status = 200 AND NOT regexp_matches(url, '\.(css|js|woff2|svg|webp)')
        WINDOW visitor AS (PARTITION BY client, agent ORDER BY time)),
    numbered AS (
        SELECT *, sum(starts::INT) OVER (PARTITION BY client, agent ORDER BY time) AS session
        FROM views)
    SELECT count(*), sum(len(pages))
    FROM (SELECT list(url) AS pages FROM numbered GROUP BY client, agent, session)
''', params={"path": sys.argv[1]}).fetchall())
"""

FLOOR = """
import numba, polars

@numba.njit(cache=True)
def add(a, b):
    return a + b

add(1, 2)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


def measure(command, repeats=3, **environment):
    """The fastest of some runs, and the most memory. This process stays small: children inherit
    its peak."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as said:
            start = time.perf_counter()
            child = subprocess.Popen(
                command, stdout=said, stderr=said, env=os.environ | environment
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                said.seek(0)
                sys.exit(f"{command[:4]} failed:\n{said.read().decode()[-2000:]}")
        runs.append(Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)))
    return Run(min(run.seconds for run in runs), max(run.megabytes for run in runs))


def log(folder, name):
    path = folder / name
    if not path.exists():
        if path.suffix == ".gz":
            log(folder, path.stem)
        writer = Path(__file__).with_name("logs_inputs.py")
        subprocess.run([sys.executable, writer, path], check=True)
    return path


def ours(path):
    return [sys.executable, "-m", "goeswith", "logs", path]


def in_turn(one, other, rounds):
    """Two commands run alternately, so that a slow minute hits both."""
    runs = [(measure(one, 1), measure(other, 1)) for _ in range(rounds)]
    return [
        Run(min(run.seconds for run in side), max(run.megabytes for run in side))
        for side in zip(*runs, strict=True)
    ]


def show(case, run, peer, other, ratio):
    cells = (f"{each.seconds:.2f} s | {each.megabytes:,.0f} MB" for each in (run, other))
    print(f"| {case} | {next(cells)} | {peer} | {next(cells)} | {ratio} |", flush=True)


def show_lead(case, run, peer, other):
    show(case, run, peer, other, f"{other.seconds / run.seconds:.2f}x as fast")


def show_cost(case, run, base, other):
    show(case, run, base, other, f"{run.seconds / other.seconds:.2f}x the time")


def against_goaccess(title, name, layout="combined"):
    def case(folder):
        if not shutil.which("goaccess"):
            print(f"{name}: skipped, as GoAccess is not installed")
            return
        path = log(folder, name)
        options = [*GOACCESS_FORMATS[layout], "--no-global-config", "-o", folder / "report.json"]
        command = ["goaccess", path, *options]
        if path.suffix == ".gz":  # It reads no archives itself.
            command = ["sh", "-c", 'gzip -dc "$0" | goaccess - "$@"', path, *options]
        show_lead(f"2 million lines, {title}", measure(ours(path)), "GoAccess", measure(command, 1))

    return case


def against_duckdb(folder):
    path = log(folder, "10m.log")
    run, other = in_turn(ours(path), [sys.executable, "-c", DUCKDB, path], rounds=3)
    show_lead("10 million lines", run, "DuckDB", other)
    show_cost("10 million lines", run, "goeswith, 1 million", measure(ours(log(folder, "1m.log"))))


def scale(folder):
    large, small = in_turn(ours(log(folder, "20m.log")), ours(log(folder, "2m.log")), rounds=2)
    show_cost("20 million lines", large, "goeswith, 2 million", small)


def start_up(folder):
    path, script = log(folder, "10k.log"), folder / "floor.py"
    script.write_text(FLOOR)
    run, floor = in_turn(ours(path), [sys.executable, script], rounds=6)
    show_cost("10,000 lines", run, "The floor", floor)
    with tempfile.TemporaryDirectory() as cache:
        first = measure(ours(path), 1, NUMBA_CACHE_DIR=cache)
    show_cost("10,000 lines, first run", first, "The floor", floor)


CASES = {
    "combined": against_goaccess("combined", "2m.log"),
    "gzip": against_goaccess("gzip", "2m.log.gz"),
    "w3c": against_goaccess("W3C", "2m-w3c.log", "w3c"),
    "json": against_goaccess("JSON", "2m-json.log", "json"),
    "distinct": against_goaccess("nearly all URLs distinct", "2m-distinct.log"),
    "duckdb": against_duckdb,
    "scale": scale,
    "start-up": start_up,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    print("| Log | goeswith | Memory | Compared with | Its time | Its memory | Ratio |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        measure(ours(log(folder, "10k.log")), 1)  # Compiles.
        for name in arguments.cases or CASES:
            CASES[name](folder)
