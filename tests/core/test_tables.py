import csv
import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import goeswith as gw
from goeswith._core import tables
from goeswith._core.tables import find_column, load, parse_table

COLUMNS = {"order": ["007", "008", "009"], "item": ["crème, 1 l", '12" pizza', "tea"]}
RECORDS = pl.DataFrame(COLUMNS).to_dicts()
CSV = 'order,item\n007,"crème, 1 l"\n008,"12"" pizza"\n009,tea\n'
SEMICOLONS = 'order;item\n007;crème, 1 l\n008;12" pizza\n009;tea\n'


def read_table(name, naming=()):
    content = load(name)
    return parse_table(content, name, naming) if isinstance(content, str) else content


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet(table):
    file = io.BytesIO()
    table.write_parquet(file)
    return file.getvalue()


ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
SAVED = {
    "csv": CSV,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", " | "),
    "space after comma": CSV.replace(',"', ', "'),
    "windows": CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Orders of May\n\n" + CSV,
    "empty rows": CSV.replace("009", "\n  \n,\n009") + ",\n\n",
    "trailing separator": CSV.replace("\n", ",\n"),
    "units and totals": CSV.replace("007", "-,$\n007") + "Total,3\n",
    "fenced": f"```csv\n{CSV}```\n",
    "joined": CSV.replace("009", "order,item\n009"),
    "joined with their marks": CSV.replace("009", "\ufefforder,item\n009") + "\x1a",
    "gzip": gzip.compress(CSV.encode()),
    "json": json.dumps(RECORDS, indent=2),
    "json envelope": json.dumps({"count": 3, "results": RECORDS}),
    "json by column": pl.DataFrame(COLUMNS).to_pandas().to_json(),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "json, commented": "// Orders\n/* of\nMay */ [ # first\n" + json.dumps(RECORDS)[1:-1] + ",\n]",
    "json lines, commented": "".join(f"# order\n{json.dumps(row)} // ok\n" for row in RECORDS),
    "parquet": parquet(pl.DataFrame(COLUMNS)),
    "excel": workbook(notes=[["Read me"]], orders=[["Orders"], [], *ROWS]),
    "excel in two sheets": workbook(may=ROWS[:3], june=[ROWS[0], ROWS[3]]),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_is_saved(saved, way):
    assert read_table(saved(SAVED[way])).to_dict(as_series=False) == COLUMNS


def test_expected_names_find_the_header_below_rows_as_wide(saved):
    table = read_table(saved("Exported,today\n" + CSV), naming=["Item"])
    assert table.to_dict(as_series=False) == COLUMNS


def test_numbers_in_a_workbook_read_as_they_are_shown(saved):
    table = read_table(saved(workbook(sheet=[["a", "b"], [71053, "85123A"], [2.5, 22633]])))
    assert table.rows() == [("71053", "85123A"), ("2.5", "22633")]


def test_json_columns_keep_one_type_and_turn_several_into_text(saved):
    rows = [{"n": 1, "mixed": 1, "items": [1, 2]}, {"n": 2, "mixed": "a\ud800", "more": {"b": 1}}]
    assert read_table(saved(json.dumps(rows))).rows() == [
        (1, "1", [1, 2], None),
        (2, "a?", [], 1),
    ]


@given(st.lists(st.lists(st.text('ab,;"\n ', max_size=5), min_size=1, max_size=3), max_size=5))
def test_cells_survive_the_csv_module(rows):
    file = io.StringIO()
    csv.writer(file).writerows([["x", "y", "z"], *rows])
    expected = [tuple(cell.strip() or None for cell in [*row, "", ""][:3]) for row in rows]
    table = parse_table(file.getvalue(), "file", ["x"], separator=",")
    assert table.rows() == [row for row in expected if any(row)]


def test_quotes_inside_cells_do_not_join_rows():
    table = parse_table('a,b\n1,12" pizza\n2,tea\n3,9" pizza\n', "file")
    assert table["b"].to_list() == ['12" pizza', "tea", '9" pizza']


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff\0")))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "text"
    path.write_bytes(b"a" + text.encode())
    assert load(str(path)) == "a" + text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "café,crème brûlée\nthé,£5 voucher\n"),
        ("cp1250", "mleko,masło\nżółty ser,wędlina\n"),
        ("cp1251", "молоко,хлеб\nмасло,чай\n"),  # noqa: RUF001
        ("cp932", "牛乳,パン\nりんご,お茶\n"),
    ],
)
def test_an_older_encoding_is_read_and_the_guess_is_shown(saved, encoding, text):
    with pytest.warns(gw.DataWarning, match=f"is not UTF-8.*{text[:4]}"):
        assert load(saved(text.encode(encoding))) == text


def test_what_looks_like_a_comment_in_a_json_string_stays(saved):
    assert load(saved('# note\n{"a": "x\\" // y,] # z"}')).item() == 'x" // y,] # z'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('a,b\n1,"open\n2,x\n', "line 2: a cell opens with a quote"),
        ('a,b\n1,"open\n2,"x"\n', "line 2: a cell opens with a quote"),
        ('{"a": 1}\n{"a": ', "line 2"),
        ('/* a\nnote */\n{"a": ', "JSON.*line 3"),
        ("[" * 100_000, "levels deep"),
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (SAVED["parquet"][:-9], "damaged Parquet"),
        (SAVED["excel"][:-90], "damaged workbook"),
        (b"\x7fELF\2\1\1\0\0\0\0\0\0\0\0\0\3", "not text"),
        ("a," * 50_000 + "\n", "more than 50,000 columns"),
        ("a\n" * 5000 + "," * 5000, "no table"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(gw.Error, match=message):
        read_table(saved(content))


def test_a_file_that_unpacks_to_far_more_is_refused(saved, monkeypatch):
    monkeypatch.setattr(tables, "UNPACKED_BYTES", 1 << 20)
    with pytest.raises(gw.LimitError, match="unpacks to more than 1 MB"):
        read_table(saved(gzip.compress(b"a,b\n" * 1_000_000)))


@pytest.mark.parametrize("stray", ["x", None])
def test_a_stray_cell_far_out_is_refused_unless_it_is_only_formatted(saved, stray):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["item", "tea"])
        sheet.write(1_048_575, 16_383, stray, book.add_format({"bold": True}))
    if stray:
        with pytest.raises(gw.LimitError, match="column XFD and row 1,048,576"):
            read_table(saved(file.getvalue()))
    else:
        assert read_table(saved(file.getvalue())).item() == "tea"


def test_a_column_is_found_whatever_its_case_and_spacing():
    assert find_column(["Invoice No", "item"], "invoice_no") == "Invoice No"
    assert find_column(["Item", "ITEM"], "item") is None
