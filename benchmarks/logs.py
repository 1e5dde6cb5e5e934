"""Time `goeswith logs`, whole process and from file to findings, beside GoAccess and DuckDB.

    python benchmarks/logs.py [--folder FOLDER] [CASE ...]

The synthetic logs take 9 GB. They are written to the folder, and kept if one is given.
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


def ours(path, repeats=3, **environment):
    return measure([sys.executable, "-m", "goeswith", "logs", path], repeats, **environment)


def show(case, run, peer, other):
    print(
        f"{case:<24} goeswith {run.seconds:6.2f} s {run.megabytes:5.0f} MB   "
        f"{peer:<11} {other.seconds:6.2f} s {other.megabytes:5.0f} MB   "
        f"theirs/ours {other.seconds / run.seconds:5.2f}   "
        f"ours/theirs {run.seconds / other.seconds:5.2f}",
        flush=True,
    )


def against_goaccess(name, layout):
    def case(folder):
        if not shutil.which("goaccess"):
            print(f"{name}: skipped, as GoAccess is not installed")
            return
        path = log(folder, name)
        options = [*GOACCESS_FORMATS[layout], "--no-global-config", "-o", folder / "report.json"]
        command = ["goaccess", path, *options]
        if path.suffix == ".gz":  # It reads no archives itself.
            command = ["sh", "-c", 'gzip -dc "$0" | goaccess - "$@"', path, *options]
        show(name, ours(path), "GoAccess", measure(command, repeats=1))

    return case


def against_duckdb(folder):
    path = log(folder, "10m.log")
    show(path.name, ours(path, 2), "DuckDB", measure([sys.executable, "-c", DUCKDB, path], 2))


def scale(folder):
    small, large = log(folder, "2m.log"), log(folder, "20m.log")
    show(large.name, ours(large, 1), small.name, ours(small))


def start_up(folder):
    path, script = log(folder, "10k.log"), folder / "floor.py"
    script.write_text(FLOOR)
    floor = measure([sys.executable, script], repeats=6)
    show(path.name, ours(path, 5), "floor", floor)
    with tempfile.TemporaryDirectory() as cache:
        show("10k.log, first run", ours(path, 1, NUMBA_CACHE_DIR=cache), "floor", floor)


CASES = {
    "combined": against_goaccess("2m.log", "combined"),
    "gzip": against_goaccess("2m.log.gz", "combined"),
    "w3c": against_goaccess("2m-w3c.log", "w3c"),
    "json": against_goaccess("2m-json.log", "json"),
    "distinct": against_goaccess("2m-distinct.log", "combined"),
    "duckdb": against_duckdb,
    "scale": scale,
    "start-up": start_up,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.cases or CASES:
            CASES[name](arguments.folder or Path(temporary))
