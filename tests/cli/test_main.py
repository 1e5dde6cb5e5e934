import subprocess
import sys
from pathlib import Path

import pytest
import traffic
from articles import write as write_articles
from baskets import write_baskets
from click.testing import CliRunner

from goeswith._cli.main import COMMANDS, main

PROGRAM = [sys.executable, "-m", "goeswith"]
HEAVY = {"numpy", "polars", "numba", "pyarrow", "scipy", "sklearn", "plotly", "rich", "jinja2"}
MANY_ROWS = ["mine", "baskets.csv", "-q", "--min-count", "1", "--limit", "20000"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_baskets(Path("baskets.csv"))


def invoke(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in trace.splitlines()}


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("mine baskets.csv", 0, "2,000 baskets"),
        ("mine baskets.csv --min-support 99%", 0, "Try a lower"),
        ("mine absent.csv", 1, "absent.csv does not exist"),
        ("logs baskets.csv", 1, "no access log"),
        ("mine baskets.csv --min-count 1 --max-results 10", 1, "max"),
        ("mine baskets.csv -o absent/x.csv", 1, "does not exist"),
        ("mine baskets.csv -o x.pdf", 2, ".parquet"),
        ("mine baskets.csv --no-such-flag", 2, "No such option"),
        ("dig baskets.csv", 2, "No such command"),
    ],
)
def test_exit_statuses(line, status, message):
    outcome = invoke(line)
    assert outcome.exit_code == status
    assert message in outcome.stderr


def test_an_interrupt_gives_130_and_leaves_no_file(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("goeswith._cli.output._write", interrupt)
    assert invoke("mine baskets.csv -o x.csv").exit_code == 130
    assert [path.name for path in Path().iterdir()] == ["baskets.csv"]


@pytest.mark.parametrize("source", ["baskets.csv", "./baskets.csv", ".", "*.csv", "link.csv"])
def test_an_input_is_never_overwritten(source):
    Path("link.csv").hardlink_to("baskets.csv")
    before = Path("baskets.csv").read_bytes()
    outcome = invoke(f"mine {source} -o baskets.csv")
    assert (outcome.exit_code, Path("baskets.csv").read_bytes()) == (1, before)
    assert "one of the inputs" in outcome.stderr


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("logs access.log", "Read together"),
        ("logs access.log --show rules --min-count 5", "Strongest rules"),
        ("cluster articles.jsonl", "Map of documents"),
        ("mine baskets.csv --algorithm apriori", "Levels"),
        ("mine baskets.csv --show rules --measures leverage", "Leverage"),
    ],
)
def test_each_command_writes_a_report(line, expected):
    traffic.write_log(traffic.simulate(traffic.Site(visits=300)), Path("access.log"))
    write_articles("articles.jsonl")
    outcome = invoke(f"{line} -o report.html")
    assert (outcome.exit_code, outcome.stdout) == (0, "")
    assert f">{expected}<" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_closed_pipe_ends_quietly(format):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, *MANY_ROWS, "--format", format], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
@pytest.mark.parametrize("format", ["table", "jsonl"])
def test_a_full_disk_is_a_clear_error(format):
    with Path("/dev/full").open("wb") as full:
        command = [*PROGRAM, *MANY_ROWS, "--format", format]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr == "Error: Cannot write the output: No space left on device.\n"
    assert done.returncode == 1


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_no_heavy_library(command):
    loaded = imported_by(*command.split(), "--help")
    assert "click" in loaded
    assert not loaded & HEAVY


def test_a_small_run_loads_nothing_for_reports_or_bars():
    assert not imported_by("mine", "baskets.csv") & {"rich", "plotly", "jinja2"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_shows_an_example(command):
    assert f"  goeswith {command} " in invoke(f"{command} --help").stdout.partition("Examples:")[2]
