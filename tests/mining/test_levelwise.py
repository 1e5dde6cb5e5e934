import multiprocessing
import pickle
import pkgutil
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import polars as pl
import pytest
from baskets import make_baskets
from hypothesis import given
from hypothesis import strategies as st
from oracles import as_dict, brute_force, random_baskets, small_baskets

import goeswith as gw
from goeswith._mining import levelwise, reductions

EXACT = ["apriori", "extended", "modified"]
KINDS = ["all", "closed", "maximal"]

pytestmark = pytest.mark.filterwarnings("ignore::goeswith.DataWarning")


def levels(baskets, algorithm, column, min_count=2):
    found = gw.mine(list(map(list, baskets.split())), min_count=min_count, algorithm=algorithm)
    return found.levels[column].to_list()


@pytest.mark.parametrize("algorithm", EXACT)
@given(small_baskets, st.integers(1, 4), st.sampled_from(KINDS))
def test_exact_variants_equal_brute_force(algorithm, baskets, min_count, kind):
    found = gw.mine(baskets, min_count=min_count, kind=kind, algorithm=algorithm)
    assert as_dict(found) == brute_force(baskets, min_count, kind)


@pytest.mark.parametrize("algorithm", EXACT)
@given(
    small_baskets,
    st.fixed_dictionaries(
        {"min_count": st.integers(1, 3), "kind": st.sampled_from(KINDS)},
        optional={
            "min_size": st.integers(1, 2),
            "max_size": st.integers(2, 4),
            "containing": st.lists(st.integers(0, 7), max_size=2),
            "excluding": st.lists(st.integers(0, 7), max_size=2),
        },
    ),
)
def test_constraints_mean_what_they_do_for_the_engine(algorithm, baskets, options):
    found = gw.mine(baskets, algorithm=algorithm, **options)
    assert as_dict(found) == as_dict(gw.mine(baskets, **options))


@pytest.mark.parametrize("algorithm", [*EXACT, "extended-lossy"])
def test_an_executor_does_the_counting(algorithm, monkeypatch):
    class Remote(ThreadPoolExecutor):
        def submit(self, task, part):
            shares.append(part)
            return super().submit(pickle.loads(pickle.dumps(task)), part)

    monkeypatch.setattr(levelwise, "_WORDS_WORTH_A_THREAD", 1)
    baskets, shares = make_baskets(200), []
    local = gw.mine(baskets, min_count=3, algorithm=algorithm)
    with Remote(2) as executor:
        remote = gw.mine(baskets, min_count=3, algorithm=algorithm, executor=executor)
    assert remote.to_polars().equals(local.to_polars()) and max(map(len, shares)) > 1
    assert remote.levels.drop("seconds").equals(local.levels.drop("seconds"))


@given(small_baskets, st.integers(1, 20), st.sampled_from(KINDS[:2]))
def test_top_gives_the_highest_counts(baskets, top, kind):
    found = as_dict(gw.mine(baskets, top=top, kind=kind, algorithm="apriori"))
    every = brute_force(baskets, 1, kind)
    assert found.items() <= every.items()
    assert list(found.values()) == sorted(every.values(), reverse=True)[:top]


@pytest.mark.parametrize("algorithm", EXACT)
@pytest.mark.parametrize("seed", range(8))
def test_many_small_batches_on_threads_give_one_result(algorithm, seed, monkeypatch):
    baskets, options = random_baskets(seed), {"min_count": 3, "algorithm": algorithm}
    whole = gw.mine(baskets, threads=1, **options)
    monkeypatch.setattr(levelwise, "_ITEMS_IN_A_BATCH", 1000)
    split = gw.mine(baskets, threads=3, **options)
    assert as_dict(whole) == brute_force(baskets, 3)
    assert whole.to_polars().equals(split.to_polars())
    assert whole.levels.drop("seconds").equals(split.levels.drop("seconds"))


@pytest.mark.parametrize("algorithm", EXACT)
@pytest.mark.parametrize(
    ("name", "min_count"), [("groceries.csv", 10), ("msweb.dat", 20), ("bms1.dat", 60)]
)
def test_public_data_sets_give_the_engines_sets_and_rules(shared_data, name, min_count, algorithm):
    baskets = gw.read_baskets(shared_data / "itemsets" / f"{name}.gz")
    for kind in KINDS:
        found = gw.mine(baskets, min_count=min_count, kind=kind, algorithm=algorithm)
        expected = gw.mine(baskets, min_count=min_count, kind=kind)
        assert as_dict(found) == as_dict(expected)
        assert sorted(found.rules().rows()) == sorted(expected.rules().rows())


def test_a_candidate_with_an_infrequent_subset_is_never_counted():
    # ab and ac join to abc, but bc is infrequent. The same goes for bcd and for abd's pairs.
    baskets = "ab ab ac ac bd bd cd cd"
    assert levels(baskets, "apriori", "candidates") == [4, 6]
    assert levels(baskets, "apriori", "frequent") == [4, 4]
    assert levels(baskets, "apriori", "transactions") == [8, 8]


def test_extended_drops_rows_shorter_than_the_candidates():
    assert levels("abc abc ab a", "extended", "transactions") == [4, 3, 2]


def test_extended_drops_rows_that_held_too_few_candidates():
    # abx is long enough for level 3, but of level 2's candidates it held only ab.
    assert levels("abc abc abx", "extended", "transactions") == [3, 3, 2]


def test_modified_clears_columns_and_then_drops_short_rows():
    # axy has one item left after level 1. abd has two after level 2, as no pair holds d.
    assert levels("abc abc abd axy d", "modified", "transactions") == [5, 3, 2]


def test_modified_joins_only_items_that_are_in_k_sets(monkeypatch):
    joined = []
    spy = (reductions.filter_items, lambda search: joined.append(len(search.joinable)))
    monkeypatch.setitem(reductions.VARIANTS, "modified", spy)
    # L(2) is ab, ac, bc and cd. d is in one set, so cd stays out of the join, yet it is a result.
    assert levels("abc abc cd cd", "modified", "frequent") == [4, 4, 1]
    assert joined[-2:] == [4, 3]


def test_rule_ii_as_printed_loses_itemsets_and_says_so():
    baskets = [list("abcde")] * 3
    with pytest.warns(gw.DataWarning, match="loses itemsets"):
        assert len(gw.mine(baskets, min_count=2, algorithm="extended-lossy")) == 5
    assert len(gw.mine(baskets, min_count=2, algorithm="extended")) == 31


def lossy_as_printed(baskets, min_count):
    rows = [[set(basket), len(set(basket))] for basket in baskets]
    level = found = {s: n for s, n in brute_force(baskets, min_count).items() if len(s) == 1}
    for size in range(2, 10):
        unions = {a | b for a, b in combinations(level, 2) if len(a | b) == size}
        candidates = [c for c in unions if all(c - {item} in level for item in c)]
        rows = [[t, n + sum(c <= t for c in candidates)] for t, n in rows if len(t) >= size]
        rows = [[t, n] for t, n in rows if n >= (2 ** len(t) - 1) / 2]
        counts = Counter(c for t, _ in rows for c in candidates if c <= t)
        level = {c: n for c, n in counts.items() if n >= min_count}
        found = found | level
    return found


@given(st.lists(st.lists(st.integers(0, 5), max_size=6), max_size=30), st.integers(1, 4))
def test_the_lossy_variant_follows_the_papers_prose(baskets, min_count):
    found = gw.mine(baskets, min_count=min_count, algorithm="extended-lossy")
    assert as_dict(found) == lossy_as_printed(baskets, min_count)


@pytest.mark.parametrize("limit", ["max_results", "MAX_JOINS", "MAX_LEVEL_ITEMS"])
def test_a_limit_names_a_threshold_that_works(limit, monkeypatch):
    baskets, options = [range(30)] + [range(3)] * 4, {"algorithm": "apriori"}
    if limit == "max_results":
        options["max_results"] = 1000
    else:
        monkeypatch.setattr(levelwise, limit, 1000)
    with pytest.raises(gw.LimitError, match="Try min_count=") as caught:
        gw.mine(baskets, min_count=1, **options)
    advice = int(re.search(r"Try min_count=(\d+)", str(caught.value))[1])
    assert len(gw.mine(baskets, min_count=advice, **options)) == 7


def test_a_lazy_table_gives_the_same_sets():
    baskets = random_baskets(1)
    found = gw.mine(pl.LazyFrame({"items": baskets}), min_count=3, algorithm="modified")
    assert as_dict(found) == brute_force(baskets, 3)


def test_the_page_on_the_papers_names_functions_that_exist():
    page = (Path(__file__).parents[2] / "docs" / "papers.md").read_text(encoding="utf-8")
    names = re.findall(r"`(_[a-z]+\.[\w.]+)`", page)
    assert len(names) > 20 and all(pkgutil.resolve_name(f"goeswith.{name}") for name in names)


def test_a_top_past_max_results_is_a_limit_error():
    with pytest.raises(gw.LimitError):
        gw.mine([range(12)], top=1000, max_results=10, algorithm="apriori")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_works_in_a_forked_child():
    def mine():
        assert levels("abc abc ab", "extended", "frequent") == [3, 3, 1]

    mine()
    pl.DataFrame({"a": [2, 1]}).group_by("a").len()  # Starts the pool that the child will lack.
    child = multiprocessing.get_context("fork").Process(target=mine)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
