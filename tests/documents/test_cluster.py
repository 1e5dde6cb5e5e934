"""`cluster` from texts to tables. The mathematics has its own tests."""

import random
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import polars as pl
import pytest
from articles import articles
from hypothesis import given, settings
from hypothesis import strategies as st

import goeswith as gw
from goeswith._documents.english import STOP_WORDS

MAGAZINE = pl.DataFrame(articles())
TEXTS = MAGAZINE["text"].to_list()


@pytest.fixture(scope="module")
def result():
    return gw.cluster(MAGAZINE)


def check_tables(result, count):
    """What holds for any input."""
    clusters, documents, placed = result.clusters, result.documents, result.labels >= 0
    assert clusters.columns == ["cluster", "size", "label", "terms", "summary"]
    assert clusters["cluster"].to_list() == list(range(len(clusters)))
    assert clusters["size"].to_list() == np.bincount(result.labels[placed]).tolist()
    assert clusters["size"].is_sorted(descending=True)
    assert clusters["label"].str.to_lowercase().is_unique().all()
    assert documents.columns == ["id", "title", "cluster", "rank", "score"]
    assert documents["cluster"].to_list() == result.labels.tolist()
    for members in documents.sort("rank").partition_by("cluster"):
        assert members["rank"].to_list() == list(range(1, len(members) + 1))
        assert members["score"].is_sorted(descending=True)
    assert result.memberships.shape == (count, len(clusters))
    assert result.memberships.sum(axis=1) == pytest.approx(placed.astype(float), abs=1e-4)
    assert result.seeds.columns == ["documents", "terms"]


def test_the_sections_are_found_and_named(result):
    check_tables(result, len(MAGAZINE))
    assert result.score(MAGAZINE["section"])["f_measure"] > 0.95
    labels = " ".join(result.clusters["label"]).lower()
    for name in ("bread|dough", "sky|telescope", "garden", "fund", "bike", "password"):
        assert re.search(name, labels)


def test_labels_terms_and_summaries_are_the_clusters_own_words(result):
    for cluster, _, label, terms, summary in result.clusters.iter_rows():
        members = MAGAZINE.filter(result.labels == cluster)
        text = "\n".join(members["title"] + "\n" + members["text"])
        assert all(re.search(rf"\b{phrase}\b", text) for phrase in [*label.split(", "), *terms])
        ends = {phrase.split()[end] for phrase in label.lower().split(", ") for end in (0, -1)}
        assert not STOP_WORDS & {*ends, *terms}
        assert len(set(terms)) == 10
        sentences = re.split(r"(?<=\.) ", summary)
        assert all(sentence in text for sentence in sentences)
        assert 1 < len(set(sentences)) == len(sentences) <= 3


def test_a_label_takes_the_commonest_spelling():
    texts = ["We love New York.", "New York is big.", "Off to new york!", "NEW YORK at night."]
    assert gw.cluster(texts, n_clusters=1).clusters["label"].to_list() == ["New York"]


def test_the_query_is_no_term_and_no_phrase_of_a_label():
    clusters = gw.cluster(MAGAZINE, query="Passwords, bikes").clusters
    said = [*clusters["terms"].explode(), *clusters["label"].str.split(", ").explode()]
    assert not any(re.fullmatch("(password|bike)s?", phrase.lower()) for phrase in said)


def test_seeds_are_documents_that_share_their_terms(result):
    texts = {row["id"]: f"{row['title']} {row['text']}".lower() for row in articles()}
    assert len(result.seeds)
    for ids, terms in result.seeds.iter_rows():
        assert terms
        assert all(term[:3] in texts[id] for id in ids for term in terms)
        assert set(terms) <= set(re.findall(r"\w+", " ".join(texts.values())))


def test_predict(result):
    assert result.predict(MAGAZINE).tolist() == result.labels.tolist()
    baking = result.labels[MAGAZINE["section"].to_list().index("baking")]
    assert result.predict(["Baked loaves of rye", "zzyzx", ""]).tolist() == [baking, -1, -1]
    assert result.predict([]).tolist() == []


@pytest.mark.parametrize("threads", [1, 3])
def test_order_and_threads_change_nothing(result, threads):
    other = gw.cluster(MAGAZINE.sample(fraction=1, shuffle=True, seed=threads), threads=threads)
    assert other.clusters.equals(result.clusters)
    assert other.documents.sort("id").equals(result.documents.sort("id"))


def test_other_processes_give_the_same(result):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert gw.cluster(MAGAZINE, executor=executor).documents.equals(result.documents)


@pytest.mark.parametrize(
    "shape",
    [
        iter,
        np.array,
        pl.Series,
        pd.Series,
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pl.Series(texts).to_arrow(),
        lambda texts: {"text": texts},
        lambda texts: [{"text": text} for text in texts],
        lambda texts: pl.LazyFrame({"text": texts}),
        lambda texts: pl.DataFrame({"text": texts}).to_arrow(),
        lambda texts: pd.DataFrame({"text": texts, 7: [{}] * len(texts)}),
    ],
)
def test_every_shape_of_input(shape):
    documents = gw.cluster(shape(TEXTS[:4])).documents
    assert documents["id"].to_list() == [0, 1, 2, 3]
    assert documents["title"].to_list() == [text[:80].strip() for text in TEXTS[:4]]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "no documents"),
        (MAGAZINE.clear(), "no documents"),
        ("articles.jsonl", "read_documents"),
        ([1, 2], "strings or a table"),
        (None, "strings or a table"),
        ({"stars": [1, 2]}, "no column of text"),
        (["", "the and"], "usable word"),
    ],
)
def test_what_cannot_be_clustered(documents, message):
    with pytest.raises(gw.InputError, match=message):
        gw.cluster(documents)


@pytest.mark.parametrize("copies", [1, 2, 50])
def test_one_text_is_one_cluster_whose_summary_says_it_once(copies):
    found = gw.cluster(["Sourdough bread needs a starter."] * copies)
    check_tables(found, copies)
    assert found.clusters["summary"].to_list() == ["Sourdough bread needs a starter."]
    assert "bread" in found.clusters["label"].item()


@pytest.mark.parametrize(
    ("texts", "query"), [(["slowly"], None), (["jaguar"] * 3, "jaguar"), (["shop.com"], None)]
)
def test_a_cluster_without_a_phrase_has_a_number(texts, query):
    assert gw.cluster(texts, query=query).clusters["label"].to_list() == ["Topic 0"]


def test_a_word_amid_blank_space():
    assert gw.cluster(["bread".center(10**6)]).clusters["label", "summary"].row(0) == ("bread",) * 2


def test_near_copies_do_not_fill_the_summary():
    texts = [f"Your parcel number p{n} has left our warehouse today." for n in range(200)]
    found = gw.cluster(texts)
    assert len(found.clusters) == 1
    assert found.clusters["summary"].item() in texts


def test_only_texts_without_words_are_left_out():
    with pytest.warns(gw.DataWarning, match="-1: 5"):
        found = gw.cluster(["", None, float("nan"), "12 !", "\ud800", "zzyzx", *TEXTS])
    check_tables(found, len(TEXTS) + 6)
    assert np.flatnonzero(found.labels < 0).tolist() == [0, 1, 2, 3, 4]


def test_noise_is_one_cluster():
    choices = random.Random(1).choices
    words = ["".join(choices("bcdfgklmnp", k=6)) for _ in range(1000)]
    assert len(gw.cluster([" ".join(choices(words, k=40)) for _ in range(300)]).clusters) == 1


def test_the_end_of_a_long_document_counts():
    opening = "Welcome, dear reader, to this edition. " * 3000
    found = gw.cluster([opening + text for text in MAGAZINE["title"] + ". " + MAGAZINE["text"]])
    assert found.score(MAGAZINE["section"])["f_measure"] > 0.9
    assert not found.clusters["label"].str.contains("reader|edition|Topic").any()


def test_chinese():
    texts = [
        *("中央银行宣布降低利率。", "银行贷款利率继续下降。", "多家银行调整存款利率。"),
        *("足球球队赢得了比赛。", "球队在足球比赛中失利。", "足球比赛吸引了球队的球迷。"),
    ]
    found = gw.cluster(texts)
    assert found.score([0, 0, 0, 1, 1, 1])["f_measure"] == 1
    assert all(part in "".join(texts) for part in found.clusters["label"].str.split(", ").explode())


@pytest.mark.filterwarnings("ignore::goeswith.DataWarning")
@settings(max_examples=25)
@given(st.lists(st.text() | st.sampled_from(TEXTS), max_size=8))
def test_any_texts_give_sound_tables(texts):
    check_tables(gw.cluster([*texts, "bread"]), len(texts) + 1)
