"""`goeswith logs`."""

import gzip
import json
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner
from log_lines import line, write
from traffic import Site, simulate, write_log

import goeswith as gw
from goeswith._cli.main import main


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return write_log(simulate(Site(1500), 1), tmp_path_factory.mktemp("logs") / "access.log")


def run(*arguments):
    return CliRunner().invoke(main, ["logs", *map(str, arguments)], catch_exceptions=False)


def test_findings_are_sentences_and_counts_go_to_standard_error(log):
    result = run(log, "--limit", 3)
    assert [text.startswith("Of the ") for text in result.stdout.splitlines()] == [True] * 3
    assert "visits on kitchen.example" in result.stderr
    assert f"{len(gw.read_logs(log).together()) - 3} more" in result.stderr


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("together", "lift"),
        ("groups", "pages"),
        ("pages", "exits"),
        ("transitions", "share"),
        ("missing-links", "antecedent"),
        ("broken-links", "target"),
        ("itemsets", "items"),
        ("rules", "support"),
        ("sessions", "start"),
        ("views", "referrer"),
        ("ledger", "outcome"),
    ],
)
def test_every_table(log, table, column):
    (row,) = run(log, "--show", table, "--format", "jsonl", "--limit", 1).stdout.splitlines()
    assert column in json.loads(row)
    assert run(log, "--show", table).stdout.strip()


def test_options_reach_the_library(tmp_path):
    lines = [line("/a?p=1&q=2"), line("/b", 100), line("/c", 100), line("/d", 101, agent="curl/8")]
    options = "--timeout 90s --keep-query p --exclude /c --keep-bots --show sessions --format jsonl"
    rows = run(write(tmp_path / "log", lines), *options.split()).stdout.splitlines()
    assert [json.loads(row)["pages"] for row in rows] == [["/a?p=1"], ["/b"], ["/d"]]


def test_parquet_from_disk_leaves_only_the_output(log, tmp_path):
    command = [
        sys.executable,
        "-m",
        "goeswith",
        "logs",
        "-",
        "--show",
        "views",
        "-o",
        "views.parquet",
    ]
    archive = gzip.compress(log.read_bytes())
    subprocess.run([*command, "--work-dir", "."], input=archive, cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["views.parquet"]
    assert pl.read_parquet(tmp_path / "views.parquet").equals(gw.read_logs(log).views)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without asking")
def test_being_killed_leaves_no_temporary_files(log, tmp_path):
    command = [sys.executable, "-m", "goeswith", "logs", "-", "--work-dir", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while not list(tmp_path.iterdir()):
            process.stdin.write(log.read_bytes())
        process.terminate()
    assert process.returncode == 143
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--timeout", "soon"], 2, "not a length of time"),
        (["--min-count", "3"], 2, "--min-count needs --show itemsets"),
        (["--log-format", "%t|%r"], 1, "Its first line is"),
        (["--site", "other.example"], 1, "They cover kitchen.example"),
    ],
)
def test_mistakes_get_a_message(log, arguments, status, message):
    result = run(log, *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
