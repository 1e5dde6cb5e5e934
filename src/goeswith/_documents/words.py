"""Cutting texts into tokens: words, numbers and single punctuation marks.

Texts are only split at white space. All else is done once for each distinct chunk, of which there
are far fewer. A token keeps the space or hyphen before it, so that joined tokens spell the text.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

_ADDRESS = r"(?:https?://|www\.)[!-~]+|[0-9A-Za-z_.+-]+@[0-9A-Za-z_-]+\.[!-~]+"
_INVISIBLE = r"[\u00ad\u200d-\u200f\u2060\ufeff]|\x1b\[[0-9;]*m"  # And a terminal's colours.
_WORD = r"-?(?:O['\u2019])?[\p{L}\p{N}](?:_*[\p{L}\p{M}\p{N}\u200c])*(?:\+\+|#(?-u:\B))?"
_DOMAIN_ENDING = r"\.(?:com|org|net|edu|gov)(?-u:\b)"
_TOKEN = rf"{_DOMAIN_ENDING}|\s?(?:{_WORD}|[^\s\u200b])"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


@dataclass(frozen=True)
class Tokens:
    """The tokens of some texts, as two matrices whose rows keep their order and their repeats."""

    chunks: sparse.csr_array  # texts x distinct chunks
    parts: sparse.csr_array  # distinct chunks x spellings
    spellings: pl.Series

    def count(self, columns: np.ndarray, width: int) -> sparse.csr_array:
        """Count each text's tokens in the column of their spelling, unless that is -1."""
        counted = columns >= 0
        starts = np.concatenate([[0], np.cumsum(counted)])
        counts = self.chunks @ (self.parts @ _rows(starts, columns[counted], width))
        counts.sort_indices()
        return counts

    def frequencies(self) -> np.ndarray:
        """How often each spelling occurs."""
        return self.chunks.sum(axis=0) @ self.parts

    def in_order(self) -> tuple[np.ndarray, np.ndarray]:
        """For each token, the position of its text and of its spelling."""
        parts = self.parts[self.chunks.indices]
        lengths = np.diff(parts.indptr[self.chunks.indptr])
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), parts.indices


def tokenise(texts: pl.Series) -> Tokens:
    chunks, distinct = _encode(pc.ascii_split_whitespace(texts.to_arrow()))
    distinct = distinct.str.replace_all(_INVISIBLE, "").str.replace_all(_ADDRESS, "@")
    tokens = (" " + _segment(distinct)).str.extract_all(_TOKEN)
    return Tokens(chunks, *_encode(tokens.to_arrow()))


def bare(spellings: pl.Series) -> pl.Series:
    """Tokens without the space or hyphen before them."""
    return spellings.str.strip_chars_start().str.strip_prefix("-")


def _encode(lists: pa.Array) -> tuple[sparse.csr_array, pl.Series]:
    encoded = lists.flatten().dictionary_encode()
    starts = np.from_dlpack(lists.offsets)
    matrix = _rows(starts - starts[0], np.from_dlpack(encoded.indices), len(encoded.dictionary))
    return matrix, pl.Series(encoded.dictionary)


def _rows(starts: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    entries = np.ones(len(columns), np.int32), columns.astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(starts) - 1, width))


def _segment(chunks: pl.Series) -> pl.Series:
    """Put a zero-width space between words that are written with none, by ICU's dictionaries."""
    unspaced = chunks.str.contains(_UNSPACED).arg_true()
    if unspaced.is_empty():
        return chunks
    from icu4py.breakers import WordBreaker

    words = WordBreaker("\n".join(chunks.gather(unspaced)), "")
    segmented = pl.Series("\u200b".join(words).split("\n")).str.strip_chars("\u200b")
    return chunks.scatter(unspaced, segmented)
