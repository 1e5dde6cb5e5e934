import random
import re
from datetime import date
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import as_dict, brute_force, random_baskets, small_baskets

import goeswith as gw
from goeswith._mining import depthfirst, root, thresholds

KINDS = ["all", "closed", "maximal"]
kinds = st.sampled_from(KINDS)
few_items = st.sets(st.integers(0, 7), max_size=2)

pytestmark = pytest.mark.filterwarnings("ignore:No basket holds")


@given(small_baskets, st.integers(1, 4), kinds)
def test_matches_brute_force(baskets, min_count, kind):
    found = gw.mine(baskets, min_count=min_count, kind=kind)
    assert as_dict(found) == brute_force(baskets, min_count, kind)
    assert found.n_transactions == len(baskets)


@pytest.mark.parametrize("seed", range(40))
def test_matches_brute_force_in_every_storage_when_short_of_memory(seed, monkeypatch):
    monkeypatch.setattr(depthfirst, "_FIRST_STACK", 1)
    monkeypatch.setattr(depthfirst, "_FIRST_PAGE", 1)
    baskets, min_count = random_baskets(seed), [1, 2, 3, 8][seed % 4]
    for kind in KINDS:
        found = gw.mine(baskets, min_count=min_count, kind=kind)
        assert as_dict(found) == brute_force(baskets, min_count, kind)


@pytest.mark.parametrize("seed", range(12))
def test_matches_brute_force_in_blocks_and_with_twin_items(seed, monkeypatch):
    monkeypatch.setattr(root, "_BLOCK_ITEMS", 1)
    monkeypatch.setattr(root, "_LONG_ROW", 1)
    baskets, min_count = random_baskets(seed), [1, 2, 3][seed % 3]
    baskets = [[*basket, *(-1 - item for item in basket if item == 1)] for basket in baskets]
    for kind in KINDS:
        found = gw.mine([[], *baskets, []], min_count=min_count, kind=kind, threads=2 + seed)
        assert as_dict(found) == brute_force(baskets, min_count, kind)


@given(
    small_baskets,
    st.integers(1, 3),
    kinds,
    st.integers(1, 4),
    st.integers(0, 3),
    few_items,
    few_items,
)
def test_constraints_select_among_the_results(baskets, count, kind, least, more, wanted, unwanted):
    expected = brute_force([set(basket) - unwanted for basket in baskets], count, kind)
    found = gw.mine(
        baskets,
        min_count=count,
        kind=kind,
        min_size=least,
        max_size=least + more,
        containing=wanted,
        excluding=unwanted,
    )
    assert as_dict(found) == {
        s: n for s, n in expected.items() if least <= len(s) <= least + more and wanted <= s
    }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_one_order_for_any_threads_and_any_order_of_baskets(seed, kind):
    baskets = random_baskets(seed)
    expected = gw.mine(baskets, min_count=2, kind=kind, threads=1).to_polars()
    assert expected["items"].equals(expected["items"].list.sort())
    for threads in (2, 7, 32):
        random.Random(threads).shuffle(baskets)
        assert (
            gw.mine(baskets, min_count=2, kind=kind, threads=threads).to_polars().equals(expected)
        )


def assert_top_is_head_of_everything(baskets, top, **options):
    everything = gw.mine(baskets, **{"min_count": 1, **options}).to_polars()
    expected = everything.sort("count", descending=True, maintain_order=True).head(top)
    assert gw.mine(baskets, top=top, **options).to_polars().equals(expected)


@given(small_baskets, st.integers(1, 40), kinds, st.integers(1, 3), few_items)
def test_top_is_the_most_frequent_with_ties_cut_in_order(baskets, top, kind, min_size, wanted):
    threshold = {"min_count": 2} if kind == "maximal" else {}
    options = {"kind": kind, "min_size": min_size, "containing": wanted, **threshold}
    assert_top_is_head_of_everything(baskets, top, **options)


@pytest.mark.parametrize("seed", range(12))
def test_top_while_the_threshold_rises(seed, monkeypatch):
    monkeypatch.setattr(thresholds, "_guess", lambda *_: 1)
    monkeypatch.setattr(depthfirst, "_FIRST_PAGE", 4)
    assert_top_is_head_of_everything(random_baskets(seed), 50, kind=KINDS[seed % 2], threads=3)


def test_top_survives_countless_ties():
    found = gw.mine([range(200)] * 3, top=10, min_size=30)
    assert (len(found), found.min_count) == (10, 3)
    assert set(found.to_polars()["size"]) == {30}


def test_countless_ties_over_many_items_end_the_search_for_the_top():
    assert len(gw.mine([range(100_000)] * 2, top=10)) == 10
    with pytest.raises(gw.LimitError, match="No threshold gives fewer"):
        gw.mine([range(100_000)] * 2, min_count=2)


@pytest.mark.parametrize("copies", [1, 5])
def test_no_threshold_is_readable_even_if_everything_ties(copies):
    with pytest.warns(gw.DataWarning, match="tie at the highest count"):
        assert len(gw.mine([range(40)] * copies)) == 2500


def test_sizes_near_the_length_of_a_long_basket():
    assert len(gw.mine([range(120)], min_count=1, min_size=118)) == 1 + 120 + 120 * 119 // 2
    assert len(gw.mine([range(900)], min_count=1, max_size=2)) == 900 * 901 // 2


def test_closed_sets_of_huge_baskets():
    baskets = [range(100_000), range(0, 200_000, 2), [0, 1], [0, 100_002]]
    found = gw.mine(baskets, min_count=1, kind="closed").to_polars().sort("size")
    expected = [(1, 4), (2, 2), (2, 2), (50_000, 2), (100_000, 1), (100_000, 1)]
    assert found.select("size", "count").rows() == expected


def test_closed_sets_nested_deeply():
    found = gw.mine([range(length) for length in range(1, 400)], min_count=1, kind="closed")
    assert as_dict(found) == {frozenset(range(size)): 400 - size for size in range(1, 400)}


@pytest.mark.parametrize(
    ("support", "baskets", "count"),
    [
        (0.28, 25, 7),
        (0.07, 100, 7),
        (np.float32(0.07), 100, 7),
        (Fraction(1, 3), 9, 3),
        (5 / 6, 6, 5),
        (0.281, 25, 8),
        (1, 9, 9),
        (0, 9, 1),
    ],
)
def test_support_is_converted_exactly(support, baskets, count):
    assert gw.mine([["a"]] * baskets, min_support=support).min_count == count


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_no_threshold_gives_a_readable_and_complete_result(seed, kind):
    baskets = random_baskets(seed)
    found = gw.mine(baskets, kind=kind)
    assert as_dict(found) == brute_force(baskets, found.min_count, kind)
    assert found.min_count >= 2
    assert 0 < len(found) <= 2500


@pytest.mark.parametrize("kind", KINDS)
def test_a_limit_names_a_threshold_that_works(kind):
    baskets = np.random.default_rng(0).random((400, 30)) < 0.5
    with pytest.raises(gw.LimitError, match="max_results=1,000") as caught:
        gw.mine(baskets, min_count=20, kind=kind, max_results=1000)
    count = int(re.search(r"Try min_count=(\d+)", str(caught.value))[1])
    assert 100 < len(gw.mine(baskets, min_count=count, kind=kind, max_results=1000)) <= 1000


def test_the_limit_is_inclusive():
    assert len(gw.mine([range(4)], min_count=1, max_results=15)) == 15
    with pytest.raises(gw.LimitError, match="No threshold gives fewer"):
        gw.mine([range(4)], min_count=1, max_results=14)


def test_few_but_very_long_sets_are_refused():
    with pytest.raises(gw.LimitError):
        gw.mine([range(3000)], min_count=1, min_size=2998)


@pytest.mark.parametrize(
    "items",
    [
        pl.Series(["b", "a label too long to be stored inline", "é"]),
        pl.Series([-5, 2**40, 0]),
        pl.Series([3, 2, 200], dtype=pl.UInt8),
        pl.Series([0.5, -1.5, 2.0]),
        pl.Series([date(2020, 1, day) for day in (3, 1, 2)]),
    ],
)
def test_items_keep_their_type(items):
    frame = gw.mine(items.implode(), min_count=1, kind="closed").to_polars()
    assert frame["items"].dtype == pl.List(items.dtype)
    assert frame["items"].to_list() == [sorted(items)]


@pytest.mark.parametrize("baskets", [[], [[]], [["a"], ["b"]]])
def test_an_empty_result_has_its_columns(baskets):
    found = gw.mine(baskets, min_count=2)
    assert list(found.to_pandas().columns) == ["items", "size", "count", "support"]
    assert len(found) == len(found.rules(measures="improvement", limit=3, max_p=0.1)) == 0


def test_a_misspelt_item_is_pointed_out():
    with pytest.warns(gw.DataWarning, match="Did you mean 'milk'"):
        assert len(gw.mine([["milk"]], min_count=1, containing="Milc")) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 5}, "use min_count"),
        ({"min_support": float("nan")}, "fraction"),
        ({"min_count": 0.05}, "use min_support"),
        ({"min_count": 0}, "1 or more"),
        ({"min_count": 1, "min_support": 0.1}, "not both"),
        ({"kind": "largest"}, "all, closed, maximal"),
        ({"kind": "maximal", "top": 3}, "threshold"),
        ({"min_size": 3, "max_size": 2}, "max_size"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_options_name_the_likely_mistake(options, message):
    with pytest.raises(gw.InputError, match=message):
        gw.mine([["a"]], **options)
