"""The contract that every method and seeding keeps."""

import re
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from term_counts import shuffle_words, topical

from goeswith import DataWarning, InputError, LimitError
from goeswith._documents import partition as partition_module
from goeswith._documents import sample, seeds
from goeswith._documents.options import METHODS
from goeswith._documents.partition import partition
from goeswith._documents.scores import score
from goeswith._documents.vectors import PrintedWeighting

COUNTS, CLASSES = topical([60, 45, 30, 15])
PRINTED = {"seeding": "maximal", "min_shared_terms": 12, "fuzziness": 1.05}
WAYS = [{"method": method} | way for way in ({}, PRINTED) for method in METHODS]


def f_measure(classes, found):
    return score(classes, found.labels)["f_measure"]


def check_contract(counts, found):
    filled = np.diff(counts.indptr) > 0
    sizes = np.bincount(found.labels[filled])
    assert ((found.labels >= 0) == filled).all()
    assert sizes.all() and (np.diff(sizes) <= 0).all()
    assert found.memberships.shape == (len(filled), len(sizes))
    np.testing.assert_allclose(found.memberships.sum(axis=1), filled, atol=1e-5)
    assert (found.memberships.argmax(axis=1) == found.labels)[filled].all()
    assert ((found.scores >= 0) & (found.scores <= 1)).all()
    assert (found.predict(counts) == found.labels).all()
    for seed in found.seeds:
        shared = np.flatnonzero(counts[seed.documents].toarray().all(axis=0))
        assert len(shared) and seed.terms.tolist() == shared.tolist()


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_order_and_threads_change_nothing(way):
    counts = sparse.vstack([COUNTS, COUNTS[:9], COUNTS[:2] * 0], format="csr")
    counts.eliminate_zeros()
    order = np.random.default_rng(0).permutation(counts.shape[0])
    found, shuffled = (
        partition(counts, threads=1, **way),
        partition(counts[order], threads=3, **way),
    )
    check_contract(counts, found)
    np.testing.assert_array_equal(shuffled.labels, found.labels[order])
    np.testing.assert_allclose(shuffled.memberships, found.memberships[order], atol=1e-6)


@pytest.mark.filterwarnings("ignore::goeswith.DataWarning")
@settings(max_examples=150)
@given(
    arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 2)),
    st.sampled_from(METHODS),
    st.sampled_from([{}, {"seeding": "maximal"}, {"granularity": 4}]),
)
def test_any_small_matrix_gets_an_answer(cells, method, way):
    cells[0, 0] = 1
    counts = sparse.csr_array(cells)
    check_contract(counts, partition(counts, method=method, **way))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_topics(method):
    found = partition(COUNTS, method=method)
    assert f_measure(CLASSES, found) > 0.98
    assert found.memberships.max(axis=1).mean() > 0.6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_clusters", [1, 2, 4, 9, 40, 100, 150])
def test_n_clusters_is_exact(method, n_clusters):
    assert partition(COUNTS, n_clusters=n_clusters, method=method).labels.max() + 1 == n_clusters


def test_documents_with_nothing_in_common_can_still_be_split():
    assert len(set(partition(sparse.eye_array(5), n_clusters=3).labels)) == 3


def test_more_clusters_than_distinct_documents_is_refused():
    with pytest.raises(InputError, match="Ask for 2 or fewer"):
        partition(COUNTS[[0, 0, 1, 1]], n_clusters=3)


@pytest.mark.parametrize("rows", [[0], [0] * 50])
def test_one_text_is_one_cluster(rows):
    assert not partition(COUNTS[rows]).labels.any()


def test_a_tiny_corpus_splits_by_topic():
    counts, classes = topical([4, 3], own_share=0.8, own_terms=8, length=8)
    assert f_measure(classes, partition(counts)) == 1


@pytest.mark.parametrize(("n_documents", "length"), [(30, 40), (100, 12), (400, 100), (2000, 20)])
@pytest.mark.parametrize("seed", range(3))
def test_noise_is_one_cluster(n_documents, length, seed):
    counts, _ = topical([n_documents // 5] * 5, length=length, seed=seed)
    assert not partition(shuffle_words(counts, seed)).labels.any()


def test_rare_names_in_short_documents_neither_hide_topics_nor_make_them():
    counts, classes = topical([600] * 5, length=4, own_share=0.8)
    names = sparse.eye_array(1500, dtype=np.int32, format="csr")
    names = names[np.random.default_rng(0).permutation(3000) // 2]
    found = partition(sparse.hstack([counts, names], format="csr"))
    assert score(classes, found.labels)["f_measure"] > 0.95
    assert not partition(sparse.hstack([shuffle_words(counts), names], format="csr")).labels.any()


def test_copies_of_two_texts_are_two_clusters():
    assert partition(COUNTS[[0] * 20 + [-1] * 10]).labels.tolist() == [0] * 20 + [1] * 10


def test_granularity_scales_the_number_of_clusters():
    found = [partition(COUNTS, granularity=g).labels.max() + 1 for g in (1e-9, 0.5, 0.9, 1, 1.1, 3)]
    assert found == [1, 2, 3, 4, 5, 12]
    assert partition(COUNTS, granularity=1e300).labels.max() < 150


def test_near_copies_stay_together_and_leave_the_other_topics_whole():
    changes, _ = topical([600], length=3, own_share=0, own_terms=240)
    found = partition(sparse.vstack([COUNTS, COUNTS[[0] * 600] + changes]))
    assert len(set(found.labels[150:])) == 1
    assert score(CLASSES, found.labels[:150])["f_measure"] > 0.95


def test_many_topics_are_all_found():
    counts, classes = topical([20] * 150, common_terms=2000)
    assert f_measure(classes, partition(counts)) > 0.95


def test_a_sample_serves_for_the_whole_on_any_executor(monkeypatch):
    monkeypatch.setattr(sample, "_SAMPLE", 300)
    monkeypatch.setattr(partition_module, "_BATCH", 700)
    counts, classes = topical([900, 700, 400])
    found = partition(counts)
    assert f_measure(classes, found) > 0.99
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        remote = partition(counts, executor=executor)
    np.testing.assert_array_equal(remote.memberships, found.memberships)


@pytest.mark.parametrize("algorithm", ["auto", "modified"])
@pytest.mark.parametrize("support", [3, 5, 8])
def test_printed_seeds_are_every_maximal_set(support, algorithm):
    present = np.random.default_rng(support).random((9, 20)) < 0.45
    groups = (group for size in range(1, 10) for group in combinations(range(9), size))
    frequent = [set(group) for group in groups if present[list(group)].all(axis=0).sum() >= support]
    expected = sorted(sorted(one) for one in frequent if not any(one < other for other in frequent))
    found = partition(
        present * 1, seeding="maximal", min_shared_terms=support, method="vsm", algorithm=algorithm
    )
    assert sorted(seed.documents.tolist() for seed in found.seeds) == expected


def test_printed_weights_are_term_share_times_log_idf():
    counts = sparse.csr_array([[3, 1, 0], [0, 2, 2]])
    expected = np.log(2) * np.array([[3 / 4, 0, 0], [0, 0, 2 / 4]])
    np.testing.assert_allclose(PrintedWeighting.learn(counts).vectors(counts).toarray(), expected)


def test_textbook_fuzziness_collapses_on_text_and_says_so():
    with pytest.warns(DataWarning, match="collapsed"):
        partition(COUNTS, method="fcm", fuzziness=2)


@pytest.mark.parametrize(
    ("seeding", "support", "error"),
    [("maximal", 500, InputError), ("auto", 500, InputError), ("maximal", 3, LimitError)],
)
def test_an_unworkable_support_names_one_that_works(monkeypatch, seeding, support, error):
    monkeypatch.setattr(seeds, "_MOST_CELLS", 500_000)
    with pytest.raises(error) as refusal:
        partition(COUNTS, seeding=seeding, min_shared_terms=support)
    suggested = int(re.search(r"min_shared_terms=(\d+)", str(refusal.value))[1])
    assert partition(COUNTS, seeding=seeding, min_shared_terms=suggested).seeds


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"n_clusters": 2.5},
        {"granularity": 0},
        {"granularity": float("nan")},
        {"method": "lda"},
        {"seeding": "random"},
        {"algorithm": "eclat"},
        {"min_shared_terms": 0},
        {"fuzziness": 1},
        {"seed": -1},
        {"threads": 0},
        {"n_clusters": 3, "granularity": 2},
        {"n_clusters": 3, "seeding": "maximal"},
    ],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        partition(COUNTS, **options)


def test_no_words_at_all_is_refused():
    with pytest.raises(InputError, match="usable word"):
        partition(sparse.csr_array((3, 0)))


def test_topics_in_a_few_families_are_found_and_not_only_the_families():
    sizes = [100] * 24
    topics, classes = topical(sizes, length=12, own_share=0.6, own_terms=20)
    families, _ = topical([800] * 3, length=12, own_share=0.9, own_terms=20, seed=1)
    assert f_measure(classes, partition(sparse.hstack([topics, families]))) > 0.9
