"""From texts to a matrix that counts each document's terms, a batch at a time."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow.compute as pc
from scipy import sparse

from goeswith._core.progress import progress
from goeswith._core.tasks import run_tasks, thread_count
from goeswith._documents.english import parts_of_speech
from goeswith._documents.language import Language
from goeswith._documents.words import tokenise

# Each batch stems its own vocabulary, so small ones repeat work. Large ones hold memory.
_MIN_BATCH_BYTES = 1 << 19
_MAX_BATCH_BYTES = 1 << 24


@dataclass(frozen=True)
class Terms:
    """Two matrices with a row for each text and a column for each of `stems`, which are sorted.

    `counts` is what clusters are made from: in English, the nouns, unless a text has none.
    `others` counts the remaining topical words, which labels need too.
    """

    counts: sparse.csr_array
    others: sparse.csr_array
    stems: pl.Series

    def over(self, stems: pl.Series) -> "Terms":
        """With other sorted `stems` for columns. Any that those lack are left out."""
        columns = positions(self.stems, stems)
        known = columns >= 0

        def moved(matrix: sparse.csr_array) -> sparse.csr_array:
            matrix = matrix if known.all() else matrix[:, known]
            entries = matrix.data, columns[known][matrix.indices], matrix.indptr
            return sparse.csr_array(entries, shape=(matrix.shape[0], len(stems)))

        return Terms(moved(self.counts), moved(self.others), stems)


def count_terms(
    texts: pl.Series,
    language: Language = Language("en"),  # noqa: B008 (frozen)
    *,
    nouns: bool = True,
    threads: int | None = None,
    executor: Any = None,
) -> Terms:
    """Count the stems of the topical words. Without `nouns`, all of them go into `counts`."""
    task = functools.partial(_count_batch, language=language, nouns=nouns)
    counted: list[Terms] = []
    with progress("Counting words", len(texts), "documents") as advance:
        for batch in run_tasks(task, batches(texts, threads), threads=threads, executor=executor):
            counted.append(batch)
            advance(batch.counts.shape[0])
    stems = pl.concat(batch.stems for batch in counted).unique().sort()
    counted = [batch.over(stems) for batch in counted]
    return Terms(
        sparse.vstack([batch.counts for batch in counted], "csr"),
        sparse.vstack([batch.others for batch in counted], "csr"),
        stems,
    )


def positions(values: pl.Series, among: pl.Series) -> np.ndarray:
    """Where each value stands in `among`, or -1."""
    found = pc.index_in(values.to_arrow(), among.to_arrow())
    return pl.Series(found).fill_null(-1).to_numpy(writable=True)


def batches(texts: pl.Series, threads: int | None = None) -> Iterator[pl.Series]:
    """Runs of texts, about equal in bytes."""
    ends = np.cumsum(texts.str.len_bytes().to_numpy() + 1, dtype=np.int64)
    total = int(ends[-1]) if len(ends) else 0
    count = max(min(thread_count(threads), total // _MIN_BATCH_BYTES), total // _MAX_BATCH_BYTES, 1)
    cuts = np.unique(np.searchsorted(ends, np.linspace(0, total, count + 1)[1:-1]))
    return (texts[start:end] for start, end in pairwise([0, *cuts.tolist(), len(texts)]))


def _count_batch(texts: pl.Series, language: Language, nouns: bool) -> Terms:
    tokens = tokenise(texts)
    words = language.analyse(tokens.spellings)
    terms = words.select(pl.when("topical").then("stem")).to_series()
    stems = terms.drop_nulls().unique().sort()
    columns, width = positions(terms, stems), len(stems)
    if nouns and language.code == "en":
        tags = parts_of_speech(words["word"])
        columns[(columns >= 0) & ~tags.str.starts_with("NN").to_numpy()] += width
    both = tokens.count(columns, 2 * width)
    # Nouns come first in a row, so one that starts with another word has none.
    lengths = np.diff(both.indptr)
    starts = both.indices[both.indptr[:-1][lengths > 0]]
    both.indices[np.repeat(starts >= width, lengths[lengths > 0])] -= width
    return Terms(both[:, :width], both[:, width:], stems)
