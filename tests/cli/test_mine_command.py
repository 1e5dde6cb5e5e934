import inspect
import json
import subprocess
import sys

import polars as pl
import pytest
from baskets import make_baskets, write_baskets
from click.testing import CliRunner
from oracles import brute_force

import goeswith as gw
from goeswith._cli.main import main
from goeswith._cli.mine import mine
from goeswith._mining import baskets as basket_files

BASKETS = make_baskets(100)


@pytest.fixture
def file(tmp_path):
    write_baskets(tmp_path / "baskets.csv", len(BASKETS))
    return tmp_path / "baskets.csv"


def run(*arguments):
    return CliRunner().invoke(main, ["mine", *map(str, arguments)], catch_exceptions=False)


def rows(*arguments):
    result = run(*arguments, "--format", "jsonl")
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def counts(*arguments):
    return {frozenset(row["items"]): row["count"] for row in rows(*arguments)}


def test_every_keyword_is_a_flag():
    keywords = {
        *inspect.signature(gw.mine).parameters,
        *inspect.signature(gw.Itemsets.rules).parameters,
    }
    assert keywords - {flag.name for flag in mine.params} == {"self", "data", "executor"}


@pytest.mark.parametrize("threshold", ["--min-support=7%", "--min-support=0.07", "--min-count=7"])
def test_itemsets_come_most_frequent_first(file, threshold):
    found = counts(file, threshold)
    assert found == brute_force(BASKETS, 7)
    assert list(found.values()) == sorted(found.values(), reverse=True)


@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_excel", "write_ndjson"])
def test_a_long_table_in_any_format(tmp_path, write):
    table = pl.DataFrame({"Order No": range(len(BASKETS)), "Product": BASKETS}).explode("Product")
    getattr(table, write)(tmp_path / "table.xlsx")
    found = counts(tmp_path / "table.xlsx", "--by=order_no", "--item=product", "--min-count=7")
    assert found == brute_force(BASKETS, 7)


@pytest.mark.parametrize("layout", ["lists", "long", "one-hot"])
def test_large_parquet_files_are_mined_from_disk(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(basket_files, "LARGE_PARQUET_BYTES", 100)
    monkeypatch.delattr(basket_files, "load")
    table, flags = pl.DataFrame({"Order": range(len(BASKETS)), "Product": BASKETS}), []
    if layout == "long":
        table, flags = table.explode("Product"), ["--by=order", "--item=product"]
    elif layout == "one-hot":
        items = set().union(*BASKETS)
        table = pl.DataFrame({item: [item in basket for basket in BASKETS] for item in items})
    table[:50].write_parquet(tmp_path / "one.parquet")
    table[50:].write_parquet(tmp_path / "two.parquet")
    assert counts(tmp_path, *flags, "--min-count=7") == brute_force(BASKETS, 7)


def test_rules_for_one_item_are_the_librarys_best_first(file):
    found = rows(
        file, "--min-count=5", "--show=rules", "--antecedent=butter", "--measures=phi,cosine"
    )
    expected = gw.mine(BASKETS, min_count=5).rules(antecedent="butter", measures=["phi", "cosine"])
    assert sorted(map(str, found)) == sorted(map(str, expected.to_dicts()))
    assert [row["lift"] for row in found] == sorted(expected["lift"], reverse=True)
    assert "butter" in found[0]["antecedent"]


def test_with_no_threshold_a_rare_item_still_gets_rules(tmp_path):
    path = tmp_path / "baskets.csv"
    write_baskets(path)
    path.write_text(path.read_text() + "caviar,blinis\n" * 3)
    found = rows(path, "--show=rules", "--antecedent=caviar")
    assert [(row["consequent"], row["count"]) for row in found] == [(["blinis"], 3)]


def test_levels(file):
    found = rows(file, "--min-count=7", "--algorithm=modified", "--show=levels")
    assert sum(row["frequent"] for row in found) == len(brute_force(BASKETS, 7))


def test_an_empty_result_succeeds_with_a_hint(file):
    result = run(file, "--min-support=100%")
    assert result.exit_code == 0 and "Try a lower" in result.stderr


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--min-support=5", 2, "such as 0.05 or 5%"),
        ("--min-support=nan", 2, "not a share"),
        ("--show=levels", 2, "needs --algorithm"),
        ("--min-lift=2", 2, "--min-lift needs --show rules"),
        ("--by=a --by=b", 2, "need --item"),
        ("--by=order --item=product", 1, "no column 'order'"),
        ("--show=rules --sort-by=luck", 1, "must be one of"),
        ("--min-count=1 --max-results=5", 1, "Try min_count="),
    ],
)
def test_mistakes_get_a_message(file, flags, status, message):
    result = run(file, *flags.split())
    assert (result.exit_code, result.stdout) == (status, "") and message in result.stderr


def test_standard_input_is_mined_without_the_slow_imports():
    command = [sys.executable, "-X", "importtime", "-m", "goeswith", "mine", "-", "--format=jsonl"]
    result = subprocess.run(
        command, input="007,8\n007\n", capture_output=True, text=True, check=True
    )
    assert json.loads(result.stdout.splitlines()[0])["items"] == ["007"]
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "polars" in imported and not imported & {"pandas", "pyarrow.compute", "sklearn"}


def test_online_retail_from_the_raw_file_to_one_products_rules(shared_data):
    path, product = shared_data / "itemsets" / "onlineretail.csv.gz", "22699"
    flags = ["--by=InvoiceNo", "--item=StockCode", "--show=rules", f"--antecedent={product}"]
    found = rows(path, *flags, "--sort-by=count", "--limit=1")
    invoices = pl.read_csv(path, infer_schema=False).group_by("InvoiceNo").agg("StockCode")
    both = sum({product, "22697"} <= set(codes) for codes in invoices["StockCode"])
    assert [(row["consequent"], row["count"]) for row in found] == [(["22697"], both)]


def test_the_file_on_standard_input_is_not_overwritten(file):
    before = file.read_bytes()
    with file.open() as source:
        command = [sys.executable, "-m", "goeswith", "mine", "-", "-o", file]
        done = subprocess.run(command, stdin=source, capture_output=True, text=True, check=False)
    assert "one of the inputs" in done.stderr and file.read_bytes() == before


def test_one_column_cannot_be_both_basket_and_item(tmp_path):
    (tmp_path / "sales.csv").write_text("order,product\n1,tea\n")
    assert "both name" in run(tmp_path / "sales.csv", "--by", "order", "--item", "Order").stderr
