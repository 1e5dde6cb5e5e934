import math
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import as_dict, brute_force_rules, count_all, random_baskets, small_baskets, subsets
from scipy import stats

import goeswith as gw
from goeswith._mining import rules as rules_module
from goeswith._mining.measures import MEASURES, Cells
from goeswith._mining.ruletable import NAMES

kinds = st.sampled_from(["all", "closed", "maximal"])
confidences = st.sampled_from([0, 0.28, 0.5, 0.6, 1])
widths = st.sampled_from([1, 2, None])
few_items = st.sets(st.integers(0, 7), max_size=2)

pytestmark = pytest.mark.filterwarnings("ignore:No (basket|frequent itemset) holds")


def by_sides(frame, *columns):
    rows = frame.select("antecedent", "consequent", *columns).iter_rows()
    found = {(frozenset(left), frozenset(right)): tuple(rest) for left, right, *rest in rows}
    assert len(found) == len(frame)
    return found


@given(small_baskets, kinds, st.integers(1, 3), few_items, confidences, widths)
def test_rules_of_any_result_match_brute_force(baskets, kind, min_size, wanted, confidence, width):
    itemsets = gw.mine(baskets, min_count=1, kind=kind, min_size=min_size, containing=wanted)
    found = itemsets.rules(min_confidence=confidence, max_consequent_size=width)
    expected = brute_force_rules(baskets, as_dict(itemsets), confidence, width)
    assert found.columns == ["antecedent", "consequent", "count", "support", "confidence", "lift"]
    assert by_sides(found, "count", "support", "confidence", "lift") == {
        rule: (both, both / len(baskets), both / left, both * len(baskets) / (left * right))
        for rule, (both, left, right) in expected.items()
    }


@given(small_baskets, few_items, few_items, widths, st.sampled_from([0, 1, 1.25]))
def test_named_sides_and_lift(baskets, left, right, width, lift):
    itemsets = gw.mine(baskets, min_count=1)
    found = itemsets.rules(
        antecedent=left, consequent=right, max_consequent_size=width, min_lift=lift
    )
    expected = brute_force_rules(baskets, as_dict(itemsets), 0.5, width and max(width, len(right)))
    assert by_sides(found).keys() == {
        (a, c)
        for (a, c), (both, n_a, n_c) in expected.items()
        if left <= a and right <= c and both * len(baskets) >= lift * n_a * n_c
    }


@given(small_baskets, kinds, st.sampled_from([1, 2]))
def test_improvement_and_redundancy_consider_every_simpler_rule(baskets, kind, width):
    itemsets, counts = gw.mine(baskets, min_count=1, max_size=5, kind=kind), count_all(baskets)
    options = {"min_confidence": 0.3, "max_consequent_size": width}
    expected = {}
    for left, right in brute_force_rules(baskets, as_dict(itemsets), 0.3, width):
        *simpler, own = (counts[part | right] / counts[part] for part in subsets(left, 0))
        expected[left, right] = (own - max(simpler),)
    assert by_sides(itemsets.rules(measures="improvement", **options), "improvement") == expected
    kept = by_sides(itemsets.rules(redundant=False, **options))
    assert kept.keys() == {rule for rule, (gain,) in expected.items() if gain > 0}


@pytest.mark.parametrize("name", NAMES)
def test_limit_is_the_head_of_the_sorted_table_for_any_threads(name, monkeypatch):
    monkeypatch.setattr(rules_module, "BATCH", 200)
    baskets = np.random.default_rng(1).random((60, 9)) < 0.5
    everything = gw.mine(baskets, min_count=3, threads=1).rules(sort_by=name)
    values = everything[name].cast(float).drop_nans()
    assert values.is_sorted(descending=name not in ("fisher_p", "imbalance"))
    best = gw.mine(baskets, min_count=3, threads=3).rules(sort_by=name, limit=25)
    assert best.equals(everything.head(25))


def test_many_batches_of_wide_consequents(monkeypatch):
    monkeypatch.setattr(rules_module, "BATCH", 50)
    baskets = random_baskets(5)[:150]
    itemsets = gw.mine(baskets, min_count=2, kind="closed")
    expected = brute_force_rules(baskets, as_dict(itemsets), 0.1, None)
    assert (
        by_sides(itemsets.rules(min_confidence=0.1, max_consequent_size=None)).keys()
        == expected.keys()
    )


def test_a_rule_on_the_threshold_is_kept():
    rules = gw.mine([["a", "b"]] * 7 + [["a"]] * 18, min_count=1).rules(min_confidence=0.28)
    assert len(rules) == 2


@st.composite
def tables(draw):
    scale = draw(st.sampled_from([1, 1, 37, 10_000]))
    return [scale * draw(st.integers(least, 6)) for least in (1, 0, 0, 0)]


@given(tables())
def test_measures_match_scipy_and_their_definitions(table):
    both, only_left, only_right, neither = table
    total, left, right = sum(table), both + only_left, both + only_right
    cells = Cells(np.array([both]), np.array([left]), np.array([right]), total)
    square = [[both, only_left], [only_right, neither]]
    p_both, p_left, p_right, confidence = both / total, left / total, right / total, both / left
    varies = left < total and right < total
    leverage = p_both - p_left * p_right
    expected = {
        "count": both,
        "support": p_both,
        "confidence": confidence,
        "lift": confidence / p_right,
        "antecedent_support": p_left,
        "consequent_support": p_right,
        "representativity": 1,
        "leverage": leverage,
        "conviction": (1 - p_right) / (1 - confidence) if only_left else math.inf,
        "zhangs_metric": leverage / max(p_both * (1 - p_left), p_left * (p_right - p_both))
        if left < total
        else 0,
        "jaccard": both / (total - neither),
        "certainty": (confidence - p_right) / (1 - p_right) if right < total else 0,
        "kulczynski": (confidence + both / right) / 2,
        "chi_squared": stats.chi2_contingency(square, correction=False)[0] if varies else 0,
        "fisher_p": stats.fisher_exact(square, "greater").pvalue,
        "odds_ratio": stats.contingency.odds_ratio(square, kind="sample").statistic,
        "phi": np.corrcoef(np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], table, 1))[0, 1]
        if varies
        else 0,
        "cosine": both / math.sqrt(left * right),
        "imbalance": abs(only_left - only_right) / (total - neither),
        "lower_confidence": stats.binomtest(both, left).proportion_ci(method="wilson").low,
    }
    found = {name: measure(cells)[0] for name, measure in MEASURES.items()}
    assert found == pytest.approx(expected, rel=1e-7, abs=1e-9, nan_ok=True)
    assert found["fisher_p"] == pytest.approx(expected["fisher_p"], rel=1e-7, abs=1e-290)


@given(small_baskets, st.sampled_from([0.05, 1]))
def test_max_p_is_fishers_test_at_the_documented_level(baskets, max_p):
    baskets = [basket[:4] for basket in baskets] * 9
    itemsets = gw.mine(baskets, min_count=1)
    listed = as_dict(itemsets)
    items, sizes = sum(len(s) == 1 for s in listed), {len(s) for s in listed} - {1}
    expected = set()
    for (left, right), (both, n_left, n_right) in brute_force_rules(baskets, listed, 0.5).items():
        size = len(left) + 1
        level = max_p / (len(sizes) * math.comb(items, size) * size * 2)
        if stats.hypergeom.sf(both - 1, len(baskets), n_left, n_right) <= level:
            expected.add((left, right))
    assert by_sides(itemsets.rules(max_p=max_p)).keys() == expected


def test_max_p_finds_a_planted_rule_among_rare_items_and_no_flukes():
    baskets = np.random.default_rng(0).integers(0, 1500, (4000, 4)).tolist() + [[1, 2]] * 12
    itemsets = gw.mine(baskets, min_count=2, max_size=2)
    assert len(itemsets.rules(min_confidence=0.1)) > 100
    found = itemsets.rules(min_confidence=0.1, max_p=0.05)
    assert sorted(found["antecedent"].to_list()) == [[1], [2]]


def test_too_many_rules_name_a_threshold_that_works():
    baskets = np.random.default_rng(0).random((200, 12)) < 0.7
    with pytest.raises(gw.LimitError) as caught:
        gw.mine(baskets, min_count=5, max_results=5000).rules()
    count = int(re.search(r"min_count=(\d+)", str(caught.value))[1])
    assert len(gw.mine(baskets, min_count=count, max_results=5000).rules()) > 500
    assert len(gw.mine(baskets, min_count=5, max_results=5000).rules(limit=10)) == 10


def test_every_cut_of_a_long_set_is_refused_early():
    itemsets = gw.mine([range(60)], min_count=1, kind="closed", max_results=100_000)
    with pytest.raises(gw.LimitError):
        itemsets.rules(max_consequent_size=None)


def test_text_items_stay_text():
    rules = gw.mine([["007", "a long name for an item"]], min_count=1).rules(consequent="007")
    assert rules["antecedent"].dtype == pl.List(pl.String)
    assert rules.row(0)[:2] == (["a long name for an item"], ["007"])


@pytest.mark.parametrize(
    "options",
    [
        {"min_confidence": 50},
        {"measures": ["lyft"]},
        {"sort_by": "size"},
        {"limit": -1},
        {"max_p": 5},
        {"min_lift": "1"},
    ],
)
def test_bad_options_are_input_errors(options):
    with pytest.raises(gw.InputError):
        gw.mine([["a", "b"]], min_count=1).rules(**options)
