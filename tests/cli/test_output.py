import csv
import io
import itertools
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goeswith._cli.options import Run
from goeswith._cli.output import emit
from goeswith._cli.terminal import table_lines
from goeswith._core.cells import cell, printable, text_width, wrap

AWKWARD = ['say "hi", twice', "back\\slash", "naïve 東京", "two\nlines", "\x1b[2J", "}", ""]


def run(format="table", output=None, limit=None):
    return Run("itemsets", format, output, limit, threads=None, executor=None)


@pytest.fixture
def as_csv(capfd):
    def rows(table):
        emit(run("csv"), None, table)
        return list(csv.reader(io.StringIO(capfd.readouterr().out, newline="")))[1:]

    return rows


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_csv_holds_lists_as_json(as_csv, dtype):
    table = pl.DataFrame({"items": [AWKWARD, []], "ids": [[1, -2], [3]]})
    rows = as_csv(table.cast({"items": pl.List(dtype)}))
    assert [tuple(map(json.loads, row)) for row in rows] == table.rows()


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_csv_gives_a_spreadsheet_no_formula(as_csv, dtype):
    written = ["'=1+1", "'+1", "'-2+3", "'@SUM(A1)", "\t'=1", "  '=1", "a;'=1;'+2", "a=b", "a;b"]
    texts = pl.Series([*(text.replace("'", "") for text in written), None], dtype=dtype)
    rows = as_csv(pl.DataFrame({"title": texts, "n": -1.5}))
    assert rows == [[text, "-1.5"] for text in [*written, ""]]


@pytest.mark.parametrize("separator", ",;\t")
def test_csv_gives_no_formula_whatever_it_is_split_at(tmp_path, separator):
    texts = ["".join(chosen) for chosen in itertools.product('=;\t\n\r", a', repeat=4)]
    table = pl.DataFrame({"n": 1, "text": texts, "items": [[text, text] for text in texts]})
    emit(run(output=tmp_path / "x.csv"), None, table)
    with (tmp_path / "x.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith("=")]
    written = pl.read_csv(tmp_path / "x.csv")["items"]
    assert list(map(json.loads, written)) == table["items"].to_list()


@pytest.mark.parametrize("name", ["x.jsonl", "x.PARQUET"])
def test_other_formats_keep_values_exactly(tmp_path, name):
    table = pl.DataFrame({"title": ["=1", "b", "c"], "items": [AWKWARD] * 3, "lift": 1 / 3})
    emit(run(output=tmp_path / name, limit=2), None, table.lazy())
    read = pl.read_ndjson if name == "x.jsonl" else pl.read_parquet
    assert read(tmp_path / name).equals(table.head(2))


@pytest.mark.parametrize("name", ["x.csv", "x.jsonl", "x.parquet"])
def test_a_failure_midway_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(pl.exceptions.InvalidOperationError):
        emit(run(output=tmp_path / name), None, pl.LazyFrame({"a": ["x"]}).cast(pl.Int8))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_only_a_table_has_a_default_limit(capfd, caplog, as_csv):
    caplog.set_level("INFO")
    table = pl.DataFrame({"count": range(1020)})
    emit(run(), None, table)
    assert capfd.readouterr().out.split()[2:] == [str(number) for number in range(20)]
    assert "1,000 more rows" in caplog.text
    assert len(as_csv(table)) == 1020


def test_a_table_spells_out_control_characters(capfd):
    emit(run(), None, pl.DataFrame({"page": ["\x1b]0;x\x07[red]\u202e"], "items": [["\r\x9b"]]}))
    assert capfd.readouterr().out.splitlines()[2] == r"\x1b]0;x\x07[red]\u202e  \r\x9b"


@pytest.mark.parametrize("width", [20, 40, 60, 80, 200])
def test_a_table_fits_and_hides_no_part_of_a_url(width):
    urls = [f"/東京/{'very-long-folder/' * 3}{n}/{'x' * 50}?page=1" for n in (1, 2)]
    lines = list(table_lines(pl.DataFrame({"page": urls, "views": 1000, "share": 0.5}), width))
    assert max(map(text_width, lines)) <= width
    shown = "".join(lines).replace(" ", "").replace("1,000", "").replace("50.0%", "")
    assert all(url in shown for url in urls)


def test_a_list_breaks_between_its_items():
    table = pl.DataFrame({"items": [["citrus fruit", "other vegetables"]]})
    assert list(table_lines(table, 20))[2:] == ["citrus fruit,", "other vegetables"]


@given(st.text("ab /?&-_=.東", max_size=80) | st.text(max_size=40), st.integers(2, 30))
def test_wrapping_loses_nothing(text, width):
    lines = wrap(printable(text), width)
    assert "".join("".join(lines).split()) == "".join(printable(text).split())
    assert max(map(text_width, lines)) <= width


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        ("count", 12345, "12,345"),
        ("id", 12345, "12345"),
        ("items", [12345, 6], "12345, 6"),
        ("support", 0.000012, "0.0012%"),
        ("confidence", 0.99999, "99.9%"),
        ("confidence", 1.0, "100.0%"),
        ("lift", 1234.567, "1,234.57"),
        ("fisher_p", 1.23e-30, "1.2e-30"),
        ("conviction", float("inf"), "inf"),
        ("visitors", None, ""),
    ],
)
def test_values_read_naturally(column, value, text):
    assert cell(column, value) == text
