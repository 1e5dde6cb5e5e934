import datetime
import itertools
import multiprocessing
import types
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import goeswith as gw
from goeswith._mining.inputs import to_transactions

LONG_NAME = "semi-finished bread"
BASKETS = [["milk", LONG_NAME], [], ["007", "milk"], [LONG_NAME]]
NAMES = ["007", "milk", LONG_NAME]
MATRIX = np.array([[name in basket for name in NAMES] for basket in BASKETS])
LONG = {
    "order": [5, 9, 70_000, 5, 80_000, 70_000],
    "product": ["milk", None, "007", LONG_NAME, LONG_NAME, "milk"],
}


def baskets_of(data, **columns):
    found = to_transactions(data, **columns)
    labels = found.labels.to_list()
    assert len(set(labels)) == len(labels) and None not in labels
    assert (found.offsets.dtype, found.codes.dtype) == (np.int64, np.int32)
    assert (found.offsets[0], found.offsets[-1]) == (0, len(found.codes))
    return [{labels[c] for c in found.codes[a:b]} for a, b in itertools.pairwise(found.offsets)]


def named_shapes():
    column = pl.Series(BASKETS)
    one_hot = pd.DataFrame(MATRIX, columns=NAMES)
    return {
        "lists": BASKETS,
        "sets": [set(basket) for basket in BASKETS],
        "dict": dict(enumerate(BASKETS)),
        "arrays": [np.array(basket) for basket in BASKETS],
        "padded": np.array([(basket + [np.nan] * 2)[:2] for basket in BASKETS], object),
        "polars": column,
        "polars chunks": pl.concat([column[:1], column[1:]]),
        "polars slice": pl.Series([["x"], *BASKETS, ["y"]])[1:-1],
        "polars categories": column.cast(pl.List(pl.Categorical)),
        "polars enum": column.cast(pl.List(pl.Enum(NAMES))),
        "polars frame": column.to_frame(),
        "arrow": pa.array(BASKETS),
        "arrow chunks": pa.chunked_array([BASKETS[:1], BASKETS[1:]]),
        "pandas": pd.Series(BASKETS),
        "pandas frame": pd.DataFrame({"items": BASKETS}),
        "pandas arrow": pd.Series(BASKETS, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
        "one-hot": one_hot,
        "one-hot floats": one_hot.astype(float).replace(0, np.nan),
        "one-hot mixed": one_hot.astype({"007": "Int8", "milk": "boolean"}),
        "one-hot sparse": one_hot.astype(pd.SparseDtype(bool, False)),
        "one-hot sparse ones": one_hot.astype(pd.SparseDtype(int, 1)),
        "one-hot polars": pl.from_pandas(one_hot),
        "one-hot arrow": pa.Table.from_pandas(one_hot.astype(int)),
        "sessions": types.SimpleNamespace(transactions=to_transactions(BASKETS)),
    }


@pytest.mark.parametrize("shape", named_shapes())
def test_every_shape_gives_the_same_baskets(shape):
    assert baskets_of(named_shapes()[shape]) == list(map(set, BASKETS))


@pytest.mark.parametrize(
    "shape", [np.array, np.asfortranarray, sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
)
@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
def test_the_items_of_a_matrix_are_its_column_numbers(shape, dtype):
    assert baskets_of(shape(MATRIX.astype(dtype))) == [{1, 2}, set(), {0, 1}, {2}]


def test_a_stored_zero_is_no_item():
    assert baskets_of(sparse.csr_array(([0, 1], [0, 1], [0, 2]))) == [{1}]


@pytest.mark.parametrize("table", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_a_long_table_is_grouped(table):
    assert baskets_of(table(LONG), by="order", item="product") == list(map(set, BASKETS))


def test_several_columns_can_name_the_basket():
    table = pl.DataFrame({"who": [1, 1, 3, 1, 3], "day": [*"abaa", None], "what": [*"vwxyz"]})
    with pytest.warns(gw.DataWarning, match="1 of 5 rows name no basket"):
        assert baskets_of(table, by=["who", "day"], item="what") == [{"v", "y"}, {"w"}, {"x"}]


def test_codes_that_are_partly_numbers_become_text():
    table = pd.DataFrame({"order": [1, 1, "C2", 1], "code": [71053, "85123A", 71053, None]})
    assert baskets_of(table, by="order", item="code") == [{"71053", "85123A"}, {"71053"}]


def test_a_masked_cell_is_no_item():
    assert baskets_of(np.ma.array([[1, 1]], mask=[[0, 1]])) == [{0}]


ITEMS = [
    (st.text("ab\0é", max_size=30) | st.text("ab", max_size=2).map(("x" * 20).__add__), pl.String),
    (st.integers(0, 9), pl.Int64),
    (st.integers(-128, 127), pl.Int8),
    (st.integers(0, 2**64 - 1), pl.UInt64),
    (st.floats(allow_nan=False), pl.Float64),
    (st.dates(datetime.date(2020, 1, 1)), pl.Date),
]


@given(st.data(), st.sampled_from(ITEMS), st.booleans())
def test_items_keep_their_value_and_type(data, items, nulls):
    values, dtype = items
    null = st.none() if nulls else st.nothing()
    baskets = data.draw(st.lists(st.lists(values | null) | null))
    expected = [set(basket or ()) - {None} for basket in baskets]
    column = pl.Series(baskets, dtype=pl.List(dtype))
    assert baskets_of(column) == expected
    assert to_transactions(column).labels.dtype == dtype
    assert baskets_of(iter(baskets)) == expected


def test_many_distinct_strings_in_many_buffers():
    baskets = [[f"/products/category/{n}", f"{n % 5000}"] for n in range(40_000)] * 2
    assert baskets_of(pl.Series(baskets)) == list(map(set, baskets))


@pytest.mark.parametrize(
    ("data", "columns", "message"),
    [
        ("baskets.csv", {}, "read_baskets"),
        (5, {}, "got int"),
        ([[True, False]], {}, "one-hot rows"),
        ([[2**70]], {}, "Use str"),
        (["milk,bread"], {}, "list of items"),
        (pl.Series(["milk,bread"]), {}, "must hold lists"),
        ([["a", 1]], {}, "int and str"),
        ([[1, "a"]], {}, "int and str"),
        ([[["a"]]], {}, "An item must be"),
        ([[("a", "b")]], {}, "got tuple"),
        (np.array([[1, 2], [3, 4]]), {}, "holds 2"),
        (pl.DataFrame(LONG), {}, "by= and item="),
        (pl.DataFrame(LONG), {"by": "order"}, "item must name"),
        (pl.DataFrame(LONG), {"item": "product"}, "with by"),
        (pl.DataFrame(LONG), {"by": "Order", "item": "product"}, "no column 'Order'"),
        (pd.DataFrame([[1, 0]], columns=["a", "a"]), {}, "more than one"),
        (pd.DataFrame({"a": [1, 1], "b": [1, ["x"]]}), {"by": "a", "item": "b"}, "mixes types"),
        (BASKETS, {"by": "a", "item": "b"}, "columns of a table"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(data, columns, message):
    with pytest.raises(gw.InputError, match=message):
        to_transactions(data, **columns)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_conversion_works_in_a_forked_child():
    shapes, long = named_shapes(), pl.DataFrame(LONG)
    shapes["nulls"] = pl.Series([[*basket, None] if basket else None for basket in BASKETS])
    long.group_by("order").len().sort("order")  # Starts the thread pool that the child will lack.

    def convert():
        found = [*map(baskets_of, shapes.values()), baskets_of(long, by="order", item="product")]
        assert all(baskets == list(map(set, BASKETS)) for baskets in found)

    child = multiprocessing.get_context("fork").Process(target=convert)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("convert", [pl.DataFrame, pd.DataFrame, pa.table])
def test_columns_that_describe_one_hot_rows_are_left_out(convert):
    flags = {"a": [1, 1, 0], "b": [True, False, True], "c": [1, 0, 0]}
    table = convert({"order": [11, 12, 13], "shop": ["A", "A", "B"], **flags})
    with pytest.warns(gw.DataWarning, match="left out: .'order', 'shop'"):
        found = gw.mine(table, min_count=1)
    assert found.to_polars().equals(gw.mine(convert(flags), min_count=1).to_polars())


ORDERS, PRODUCTS = [1, 1, 2, 2, 3], [*"ababc"]
SALES = pd.DataFrame({"order": ORDERS, "product": PRODUCTS, "quantity": 1})


@pytest.mark.parametrize(
    "table",
    [
        SALES.assign(order=pd.PeriodIndex.from_ordinals(ORDERS, freq="M")),
        SALES.assign(order=pd.cut(ORDERS, 3)),
        SALES.assign(order=[uuid.UUID(int=order) for order in ORDERS]),
        SALES.assign(order=[1, 1.0, "C2", "C2", 3]),
        SALES.set_index("order"),
        SALES.groupby(["order", "product"]).sum(),
    ],
)
def test_the_keys_that_pandas_makes_name_baskets(table):
    found = gw.mine(table, by="order", item="product", min_count=2)
    assert (found.n_transactions, found.to_polars()["count"].to_list()) == (3, [2, 2, 2])


@pytest.mark.parametrize("dtype", [float, "category"])
def test_an_unstacked_frame_is_one_hot(dtype):
    table = SALES.groupby(["order", "product"]).sum().unstack().astype(dtype)
    assert sorted(gw.mine(table, min_count=2).to_polars()["items"].to_list()) == [
        ["a"],
        ["a", "b"],
        ["b"],
    ]


@pytest.mark.parametrize("convert", [list, pl.Series, lambda rows: np.array(rows, object)])
def test_one_hot_rows_are_not_mined_as_the_items_0_and_1(convert):
    with pytest.raises(gw.InputError, match="one-hot rows"):
        gw.mine(convert([[1, 1, 0], [0, 1, 1]]))


def test_items_that_would_round_to_one_are_refused():
    with pytest.raises(gw.InputError, match="Use str"):
        gw.mine([[2**53, 2**53 + 1, 0.5]])


@pytest.mark.parametrize("late", [7, -7, 7.5, None, 2**40, 2**63])
def test_one_unusual_number_far_down_is_kept_as_it_is(late):
    found = gw.mine([[1, 2]] * 300 + [[late]], min_count=1, max_size=1).to_polars()
    assert set(found["items"].explode()) == {1, 2, late} - {None}


def test_text_far_below_numbers_is_refused():
    with pytest.raises(gw.InputError, match="all text, all numbers"):
        gw.mine([[1]] * 256 + [["a\0b"]] * 256)
