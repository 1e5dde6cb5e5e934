"""The awkward files in cases/, each with all that expected.tsv says of it."""

import csv
import itertools
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from log_lines import FIREFOX, outcomes, visits

import goeswith as gw

CASES = Path(__file__).parent / "cases"
with (CASES / "expected.tsv").open(encoding="utf-8") as table:
    EXPECTED = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def case(number):
    return sorted(CASES.glob(f"{number:02}-*"))


def column(number, name):
    return gw.read_requests(case(number))[name].to_list()


def clocks(number):
    return [time.strftime("%H:%M:%S") for time in column(number, "time")]


@pytest.mark.filterwarnings("ignore:.*truncated")
@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["files"].split()[0])
def test_requests_and_unparsed_lines(row):
    files = [CASES / name for name in row["files"].split()]
    ledger = outcomes(gw.read_logs(files))
    assert len(gw.read_requests(files)) == int(row["requests"])
    assert ledger.pop("unparsed", 0) == int(row["unparsed"])
    ledger.pop("blank or comment", 0)
    assert sum(ledger.values()) == int(row["requests"])


@pytest.mark.parametrize(
    ("number", "name", "values"),
    [
        (1, "agent", ['Reader 7" tablet', 'Reader 7" tablet', FIREFOX]),
        (1, "referrer", [None, None, "https://site.example/dir\\"]),
        (2, "method", ["GET", None, None, None, None]),
        (2, "path", ["/a", None, None, None, None]),
        (2, "status", [200, 408, 400, 400, 400]),
        (2, "bytes", [100, None, 0, 0, 0]),
        (4, "user", ["", "test user", "user1@mail.example"]),
        (4, "path", ["/a", "/b", "/c"]),
        (5, "client", ["10.1.0.7", "10.1.0.8", "10.9.0.1"]),
        (6, "client", ["10.1.0.7", "10.1.0.7"]),
        (9, "status", [200, 200]),
        (9, "agent", ["Men\\xfa/2.0", "Menu/2.0"]),
        (14, "path", ["/find", "/b"]),
        (15, "client", ["10.0.0.1"] * 3),
        (15, "agent", [FIREFOX] * 3),
        (16, "path", ["/a", "/c", "/e"]),
        (23, "client", ["10.0.0.1"] * 2),
        (25, "status", [None, 200, 200]),
        (25, "bytes", [100, None, 5_000_000_000]),
        (27, "agent", [FIREFOX, "Mozilla/5.0 (compatible; Yahoo! Slurp)"]),
        (27, "path", ["/c++/intro", "/a"]),
        (28, "agent", [FIREFOX] * 2),
        (30, "host", ["site.example"] * 3),
        (30, "client", ["10.0.0.1"] * 3),
        (32, "client", ["10.0.0.1"] * 3),
    ],
)
def test_fields(number, name, values):
    assert column(number, name) == values


@pytest.mark.parametrize(
    ("number", "sessions"),
    [
        (2, [["/a"]]),
        (6, [["/a", "/b"]]),
        (10, [["/a", "/b"], ["/c"]]),
        (11, [["/a"]] * 3),
        (15, [["/a", "/b", "/c"]]),
        (21, [["/docs"] * 3]),
        (22, [["/a", "/view"]]),
        (23, [["one.example/"], ["two.example/"]]),
        (25, [["/b", "/c"]]),
        (27, [["/c++/intro"]]),
        (28, [["/a", "/b"]]),
        (30, [["/a", "/b", "/c"]]),
        (32, [["/a", "/b", "/c"]]),
    ],
)
def test_sessions(number, sessions):
    assert visits(gw.read_logs(case(number))) == sessions


def test_ledgers():
    assert outcomes(gw.read_logs(case(15))) == {"page view": 3, "blank or comment": 1}
    assert outcomes(gw.read_logs(case(22))) == {"page view": 2, "asset": 2}
    assert outcomes(gw.read_logs(case(27)))["bot: agent"] == 1


def test_times():
    assert clocks(10) == ["00:55:00", "01:05:00", "01:50:00"]
    assert clocks(32) == ["10:00:00", "10:00:02", "10:00:04"]


def test_unparsed_lines_are_reported_by_number():
    assert gw.read_logs(case(12)).unparsed["line"].to_list() == [1]
    assert gw.read_logs(case(16)).unparsed["line"].to_list() == [2, 4]
    ((file, number, text),) = gw.read_logs(case(32)).unparsed.rows()
    assert (Path(file), number, "cache cleaned" in text) == (case(32)[0], 2, True)


def test_no_address_is_looked_up(monkeypatch):
    for name in ("getaddrinfo", "gethostbyname", "gethostbyaddr"):
        monkeypatch.delattr(socket, name)
    assert column(7, "client") == ["host1.example", "2001:db8::1", "unix:"]
    assert len(gw.read_logs(case(7))) == 3


def test_months_are_english_in_a_german_locale(monkeypatch):
    script = """
import locale, sys, goeswith as gw
try:
    locale.setlocale(locale.LC_ALL, "")
except locale.Error:
    sys.exit(77)
print(gw.read_requests(sys.argv[1])["time"].dt.month().to_list(), len(gw.read_logs(sys.argv[1])))
"""
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    run = subprocess.run([sys.executable, "-c", script, *case(11)], capture_output=True, text=True)
    if run.returncode == 77:
        pytest.skip("the locale de_DE.UTF-8 is not installed")
    assert run.stdout == "[5, 10, 12] 3\n"


def test_a_cut_archive_warns_and_names_the_file():
    with pytest.warns(gw.DataWarning, match=r"19-cut-gzip\.log\.gz is truncated"):
        assert "truncated" in gw.read_logs(case(19)).warnings[0]


@pytest.mark.parametrize("files", list(itertools.permutations(case(20))))
def test_rotated_files_in_any_order_and_named_twice(files):
    assert visits(gw.read_logs([*files, files[0]])) == [["/a", "/b2", "/b", "/c"]]


def test_one_page_makes_no_pair():
    assert gw.mine(gw.read_logs(case(21)), min_count=1).to_polars()["size"].to_list() == [1]
