"""From texts to a matrix that counts each document's terms."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import Stemmer
from scipy import sparse

from goeswith._documents.english import STOP_WORDS, part_of_speech


@dataclass(frozen=True)
class Terms:
    """`counts` has a row for each text and a column for each of `stems`, which are sorted."""

    counts: sparse.csr_array
    stems: pl.Series


def count_terms(texts: pl.Series, *, nouns: bool = False) -> Terms:
    words = texts.str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\p{M}\p{N}]+")
    tokens = words.explode().to_arrow().dictionary_encode()
    vocabulary = pl.Series(tokens.dictionary)
    useful = ~vocabulary.is_in(list(STOP_WORDS))
    if nouns:
        useful &= part_of_speech(vocabulary).str.starts_with("NN")
    stemmed = pl.Series(Stemmer.Stemmer("english", 0).stemWords(vocabulary.to_list())).cast(str)
    stems = stemmed.filter(useful).unique().sort()
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), words.list.len().to_numpy())
    kept = useful.to_numpy()[tokens.indices.to_numpy()]
    columns = stems.search_sorted(stemmed).to_numpy()[tokens.indices.to_numpy()].astype(np.int32)
    entries = np.ones(kept.sum(), np.int32), (rows[kept], columns[kept])
    return Terms(sparse.csr_array(entries, shape=(len(texts), len(stems))), stems)
