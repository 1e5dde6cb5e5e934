"""The default method on public corpora, with no option given."""

from statistics import mean

import numpy as np
import polars as pl
import pytest

import goeswith as gw

FLOORS = {"classic3": 0.98, "classic4": 0.93, "bbc": 0.95, "ambient": 0.75, "r8": 0.7, "ng20": 0.55}


def read(shared_data, corpus):
    table = pl.read_ndjson(shared_data / "documents" / f"{corpus}.jsonl.gz")
    return table.with_columns(text=pl.concat_str(pl.col("^(title|text)$"), separator="\n"))


@pytest.fixture(scope="module")
def f_measures(shared_data):
    def f_measure(corpus):
        table = read(shared_data, corpus)
        tasks = table.partition_by("query") if "query" in table else [table]
        return mean(gw.cluster(task["text"]).score(task["label"])["f_measure"] for task in tasks)

    return {corpus: f_measure(corpus) for corpus in FLOORS}


@pytest.mark.parametrize("corpus", FLOORS)
def test_the_classes_of_each_corpus_are_found(f_measures, corpus):
    assert f_measures[corpus] >= FLOORS[corpus]


def test_the_mean_over_corpora(f_measures):
    assert mean(f_measures.values()) >= 0.835


@pytest.mark.parametrize("corpus", ["classic4", "bbc", "ng20"])
@pytest.mark.parametrize("size", [50, 1000])
def test_shuffled_words_are_one_cluster(shared_data, corpus, size):
    texts = [text.split() for text in read(shared_data, corpus)["text"][:size]]
    words = iter(np.random.default_rng(0).permutation(np.concatenate(texts, dtype=object)))
    shuffled = [" ".join(next(words) for _ in text) for text in texts]
    assert gw.cluster(shuffled).labels.max() == 0
