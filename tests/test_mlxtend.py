import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mlxtend import frequent_patterns as theirs
from mlxtend.preprocessing import TransactionEncoder
from oracles import brute_force

import goeswith as gw
from goeswith import mlxtend as ours

pytestmark = pytest.mark.filterwarnings("ignore")

MINERS = ["apriori", "fpgrowth", "fpmax", "hmine"]
METRICS = inspect.signature(theirs.association_rules).parameters["return_metrics"].default

# No share of up to 12 rows is on these thresholds, where mlxtend's rounding would decide.
supports = st.sampled_from([0.07, 0.21, 0.47, 1.0])
shapes = st.tuples(st.integers(2, 12), st.integers(1, 5))


def frames(cells):
    matrices = arrays(float, shapes, elements=st.sampled_from(cells), fill=st.nothing())
    return matrices.map(lambda matrix: pd.DataFrame(matrix, columns=[*"edcba"][: matrix.shape[1]]))


def as_dict(itemsets):
    assert list(itemsets.columns) == ["support", "itemsets"] and itemsets["itemsets"].is_unique
    return dict(zip(itemsets["itemsets"], itemsets["support"], strict=True))


def assert_same_rules(mine, expected):
    def in_order(rules):
        sides = [str(sorted(a)) + str(sorted(c)) for a, c, *_ in rules.to_numpy()]
        return rules.iloc[np.argsort(sides)].reset_index(drop=True)

    pd.testing.assert_frame_equal(
        in_order(mine), in_order(expected), check_dtype=len(mine) > 0, atol=1e-9
    )


@pytest.mark.parametrize("name", [*MINERS, "association_rules"])
def test_signatures_are_mlxtends(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(parameter.name, parameter.kind, parameter.default) for parameter in found]

    assert parameters(ours) == parameters(theirs)


@pytest.mark.parametrize("name", MINERS)
@settings(max_examples=20)
@given(
    frames([0, 1]),
    st.sampled_from([bool, int, float, pd.SparseDtype(bool, False)]),
    st.fixed_dictionaries({"min_support": supports, "use_colnames": st.booleans()}),
    st.sampled_from([None, 1, 2]),
)
def test_itemsets_are_mlxtends(name, frame, dtype, options, max_len):
    max_len = None if name == "fpmax" else max_len
    found = getattr(ours, name)(frame.astype(dtype), max_len=max_len, **options)
    expected = getattr(theirs, name)(frame.astype(bool), max_len=max_len, **options)
    assert as_dict(found) == as_dict(expected)
    if name == "apriori":
        pd.testing.assert_frame_equal(found, expected)


@settings(max_examples=20)
@given(frames([0, 1]), st.integers(1, 3))
def test_max_len_selects_among_the_maximal_sets(frame, max_len):
    baskets = [np.flatnonzero(row) for row in frame.to_numpy()]
    expected = {s for s in brute_force(baskets, 1, "maximal") if len(s) <= max_len}
    assert set(ours.fpmax(frame, 0.01, max_len=max_len)["itemsets"]) == expected


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=20)
@given(frames([0, 1, 1]), st.sampled_from([-0.013, 0.017, 0.317, 0.817, 1.117]), st.booleans())
def test_rules_are_mlxtends(metric, frame, threshold, use_colnames):
    itemsets = ours.apriori(frame, 0.21, use_colnames)
    assume(len(itemsets))
    options = {"metric": metric, "min_threshold": threshold}
    assert_same_rules(
        ours.association_rules(itemsets, **options), theirs.association_rules(itemsets, **options)
    )


@settings(max_examples=20)
@given(frames([0, 1, 1]), st.sampled_from([METRICS, ["lift", "support"]]))
def test_support_only_serves_maximal_sets(frame, return_metrics):
    itemsets = ours.fpmax(frame, 0.21, use_colnames=True)
    assume(len(itemsets))
    options = {"support_only": True, "min_threshold": 0.3, "return_metrics": return_metrics}
    assert_same_rules(
        ours.association_rules(itemsets, **options), theirs.association_rules(itemsets, **options)
    )


@pytest.mark.parametrize("name", ["fpgrowth", "fpmax"])
@settings(max_examples=20)
@given(frames([0, 1, 1, 1, np.nan]), supports)
def test_itemsets_with_null_values_are_mlxtends(name, frame, min_support):
    found, expected = (getattr(m, name)(frame, min_support, True, True) for m in (ours, theirs))
    assert as_dict(found) == pytest.approx(as_dict(expected))


@pytest.mark.parametrize("use_colnames", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_rules_with_null_values_are_mlxtends(seed, use_colnames):
    cells = np.random.default_rng(seed).choice([0, 1, 1, 1, 1, np.nan], (25, 4))
    frame = pd.DataFrame(cells, columns=[*"dcba"])
    itemsets = ours.fpgrowth(frame, 0.01, True, use_colnames)
    arguments = (itemsets, len(frame), frame, True, "confidence", 0.617, False, METRICS[:-1])
    assert_same_rules(ours.association_rules(*arguments), theirs.association_rules(*arguments))


def test_kulczynski_with_null_values_is_the_mean_of_both_confidences():
    frame = pd.DataFrame({"a": [1, 1, 1, 0, 0, np.nan], "b": [1, 0, np.nan, 1, 1, 1]})
    rules = ours.association_rules(ours.fpgrowth(frame, 0.1, True), 6, frame, True, min_threshold=0)
    assert sorted(rules["confidence"]) == pytest.approx([1 / 3, 1 / 2])
    assert rules["kulczynski"].tolist() == pytest.approx([5 / 12] * 2)


def test_supports_that_rise_with_the_set_lose_no_rule():
    shares = {"a": 0.2, "b": 0.9, "c": 0.9, "ab": 0.9, "ac": 0.9, "bc": 0.9, "abc": 0.2}
    itemsets = pd.DataFrame({"support": shares.values(), "itemsets": map(frozenset, shares)})
    options = {"df": itemsets, "return_metrics": ["confidence"]}
    assert_same_rules(ours.association_rules(**options), theirs.association_rules(**options))


def test_results_on_the_threshold_are_kept():
    assert len(ours.fpgrowth(pd.DataFrame({"a": [True] * 7 + [False] * 18}), 0.28)) == 1
    itemsets = ours.apriori(pd.DataFrame([[1, 1]] * 12 + [[1, 0]] * 3 + [[0, 0]] * 5))
    assert len(ours.association_rules(itemsets, min_threshold=0.8)) == 2  # 0.6 / 0.75 < 0.8


def test_columns_may_have_any_names():
    frame = pd.DataFrame([[True, True, True]], columns=[("size", "L"), 5, "tea"])
    rules = ours.association_rules(ours.apriori(frame, use_colnames=True))
    assert len(rules) == 12 and frozenset({("size", "L"), 5}) in set(rules["antecedents"])


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda m: m.apriori(pd.DataFrame([[1, 2]])), ValueError),
        (lambda m: m.apriori(pd.DataFrame([[1, np.nan]])), ValueError),
        (lambda m: m.apriori(pd.DataFrame([["tea", "jam"]])), ValueError),
        (lambda m: m.fpgrowth(pd.DataFrame([[2, np.nan]]), null_values=True), ValueError),
        (lambda m: m.fpgrowth(pd.DataFrame([[True]]), 0), ValueError),
        (lambda m: m.association_rules(m.apriori(pd.DataFrame([[False]]))), ValueError),
        (lambda m: m.association_rules(m.fpmax(pd.DataFrame([[True, True]]))), KeyError),
        (lambda m: m.association_rules(m.apriori(pd.DataFrame([[1]])), metric="x"), ValueError),
        (lambda m: m.association_rules(pd.DataFrame([[1]]), null_values=True), TypeError),
    ],
)
@pytest.mark.parametrize("module", [ours, theirs])
def test_errors_are_of_mlxtends_types(module, call, error):
    with pytest.raises(error):
        call(module)


def test_an_empty_frame_has_no_itemsets():
    assert as_dict(ours.apriori(pd.DataFrame())) == {}


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from(["tea", "jam", "007"]), max_size=4), min_size=1))
def test_the_encoder_is_mlxtends(baskets):
    assume(any(baskets))
    mine, reference = ours.TransactionEncoder(), TransactionEncoder()
    expected = reference.fit_transform(baskets)
    np.testing.assert_array_equal(mine.fit_transform(baskets), expected, strict=True)
    sparse = mine.transform(baskets, sparse=True)
    assert (sparse.nnz, sparse.toarray().tolist()) == (expected.sum(), expected.tolist())
    assert vars(mine) == vars(reference)
    assert mine.inverse_transform(sparse) == reference.inverse_transform(expected)
    with warnings.catch_warnings(action="error"):
        frame = mine.set_output(transform="pandas").fit_transform(baskets)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected, columns=reference.columns_))


def test_a_repeated_itemset_gives_its_rules_once():
    itemsets = ours.apriori(pd.DataFrame([[True, True]], dtype=object))
    assert len(ours.association_rules(pd.concat([itemsets] * 2))) == 2


def test_a_set_with_too_many_subsets_is_refused():
    with pytest.raises(gw.LimitError, match="max_len"):
        ours.association_rules(ours.fpmax(pd.DataFrame([[True] * 40])), support_only=True)
