import math
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import random_baskets, small_baskets

import goeswith as gw
from goeswith._mining import shards, streaming

OPTIONS = [
    {"min_count": 2},
    {"min_count": 1, "kind": "closed"},
    {"min_count": 2, "kind": "maximal"},
    {"min_count": 1, "containing": [0], "excluding": [1], "max_size": 3},
    {"top": 20, "min_size": 2},
    {},
]

pytestmark = pytest.mark.filterwarnings("ignore:No basket holds")


def column(baskets):
    return pl.Series("items", [list(map(int, basket)) for basket in baskets], pl.List(pl.Int64))


def assert_same_in_parts(baskets, parts, **options):
    expected = gw.mine(baskets, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "PART_BASKETS", max(math.ceil(len(baskets) / parts), 1))
        patch.setattr(shards, "SHARD_ITEMS", 1 + baskets.list.len().sum() // 2)
        found = gw.mine(baskets.to_frame().lazy(), **options)
    assert (found.n_transactions, found.min_count) == (len(baskets), expected.min_count)
    assert found.to_polars().equals(expected.to_polars())
    return found, expected


@settings(max_examples=60)
@given(small_baskets, st.sampled_from([1, 2, 7]), st.sampled_from(OPTIONS))
def test_any_number_of_parts_gives_the_same_sets_and_rules(baskets, parts, options):
    found, expected = assert_same_in_parts(column(baskets), parts, **options)
    assert found.rules().equals(expected.rules())


@pytest.mark.parametrize("seed", range(18))
def test_larger_baskets_in_parts_and_on_an_executor(seed):
    baskets, options = column(random_baskets(seed)), OPTIONS[seed % 6]
    _, expected = assert_same_in_parts(baskets, 7, **options)
    with ThreadPoolExecutor(3) as executor:
        assert (
            gw.mine(baskets, executor=executor, **options).to_polars().equals(expected.to_polars())
        )


@pytest.mark.parametrize("parts", [1, 2, 7])
def test_mushroom_closed_in_parts(shared_data, parts):
    baskets = gw.read_baskets(shared_data / "itemsets" / "mushroom.dat.gz")
    found, _ = assert_same_in_parts(baskets, parts, min_count=1, kind="closed")
    assert len(found) == 238_709


def test_a_long_table_whose_baskets_are_scattered_over_files(tmp_path, monkeypatch):
    table = column(random_baskets(1)).to_frame().with_row_index("order").explode("items")
    table = table.with_columns(pl.col("items").cast(str)).sample(fraction=1, shuffle=True, seed=0)
    for number, piece in enumerate(table.iter_slices(len(table) // 3)):
        piece.write_parquet(tmp_path / f"{number}.parquet")
    monkeypatch.setattr(streaming, "PART_ROWS", len(table) // 7)
    expected = gw.mine(table, by="order", item="items", min_count=2).to_polars()
    for source in (tmp_path, f"{tmp_path}/*.parquet", sorted(tmp_path.iterdir())):
        assert gw.mine(source, by="order", item="items", min_count=2).to_polars().equals(expected)


def test_the_limit_holds_over_all_shards():
    with ThreadPoolExecutor(2) as executor, pytest.raises(gw.LimitError, match="Try min_count=2"):
        gw.mine([[0], *([n] for n in range(50))], min_count=1, max_results=40, executor=executor)


def test_unreadable_parquet_is_an_input_error(tmp_path):
    (tmp_path / "bad.parquet").write_text("not Parquet")
    for name in ("bad.parquet", "absent.parquet"):
        with pytest.raises(gw.InputError, match="Cannot read"):
            gw.mine(tmp_path / name)


def test_a_full_disk_is_a_clear_error(monkeypatch):
    try:
        full = Path("/dev/full").open("r+b", buffering=0)  # noqa: SIM115
    except OSError:
        pytest.skip("this system has no /dev/full")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: full)
    monkeypatch.setattr(streaming, "PART_BASKETS", 1)
    with pytest.raises(gw.Error, match="TMPDIR"):
        gw.mine(column([[1], [2]]).to_frame().lazy())
