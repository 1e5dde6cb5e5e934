"""The answers on which two independent miners agreed."""

import polars as pl
import pytest

import goeswith as gw

DATASETS = "chess connect mushroom retail T10I4D100K bms1 msweb groceries onlineretail".split()  # noqa: SIM905


def read(folder, name):
    if name == "onlineretail":
        table = pl.read_csv(folder / "onlineretail.csv.gz", infer_schema=False)
        return table.group_by("InvoiceNo").agg("StockCode")["StockCode"]
    return gw.read_baskets(folder / (name + (".csv.gz" if name == "groceries" else ".dat.gz")))


@pytest.mark.parametrize("name", DATASETS)
def test_every_row_of_the_reference(shared_data, name):
    reference = pl.read_csv(shared_data / "itemsets" / "reference.tsv", separator="\t")
    rows = reference.filter(dataset=name).rows()
    # As small integers, the largest results take a quarter of the memory.
    baskets = read(shared_data / "itemsets", name)
    labels = baskets.explode().unique()
    baskets = baskets.cast(pl.List(pl.Enum(labels))).to_physical()
    assert rows
    for _, target, min_count, confidence, results, total, _ in rows:
        itemsets = gw.mine(baskets, min_count=min_count, kind=target.replace("rules", "all"))
        frame = itemsets.rules(min_confidence=confidence) if confidence else itemsets.to_polars()
        assert (len(frame), frame["count"].sum()) == (results, total), (target, min_count)


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_chess_at_one_is_refused_with_a_threshold_to_try(shared_data, kind):
    baskets = read(shared_data / "itemsets", "chess")
    limit = {} if kind == "all" else {"max_results": 500_000}
    with pytest.raises(gw.LimitError, match=r"Try min_count=1\d\d\d "):
        gw.mine(baskets, min_count=1, kind=kind, **limit)
