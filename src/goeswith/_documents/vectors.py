"""Documents as vectors, and the few operations on them that every stage needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any  # A NumPy array or a SciPy CSR array, with a row for each document.

TINY = 1e-30


@dataclass(frozen=True)
class Weighting:
    """The terms that documents share, and the inverse document frequency of each."""

    columns: np.ndarray
    idf: np.ndarray

    @classmethod
    def learn(cls, counts: sparse.csr_array, *, every_term: bool = False) -> "Weighting":
        frequency = document_frequency(counts)
        columns = np.flatnonzero(frequency >= (1 if every_term else 2))
        return cls(columns, np.log((counts.shape[0] + 1) / frequency[columns], dtype=np.float32))

    def damped(self, counts: sparse.csr_array) -> sparse.csr_array:
        """1 + ln(count): a term's first use in a document says more than its repeats."""
        kept = counts[:, self.columns].astype(np.float32)
        kept.data = np.where(kept.data > 1, 1 + np.log(kept.data), kept.data)
        return kept

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        """TF-IDF rows of length 1, or 0 for a document with none of the terms."""
        weights = self.damped(counts)
        weights.data *= self.idf[weights.indices]
        return unit_rows(weights)


@dataclass(frozen=True)
class PrintedWeighting:
    """The paper's TF-IDF: a term's share of its document, times ln(N / df)."""

    idf: np.ndarray

    @classmethod
    def learn(cls, counts: sparse.csr_array) -> "PrintedWeighting":
        frequency = document_frequency(counts)
        return cls(np.log(counts.shape[0] / np.maximum(frequency, 1)) * (frequency > 0))

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        weights = divide_rows(counts.astype(np.float64), counts.sum(axis=1))
        weights.data *= self.idf[weights.indices]
        return weights


def document_frequency(counts: sparse.csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def row_dots(left: Matrix, right: Matrix) -> np.ndarray:
    if sparse.issparse(left):
        return (left.power(2) if left is right else left * right).sum(axis=1)
    return np.einsum("ij,ij->i", left, right)


def divide_rows(matrix: Matrix, divisors: np.ndarray) -> Matrix:
    divisors = np.maximum(divisors, TINY)
    if not sparse.issparse(matrix):
        return matrix / divisors[:, None]
    data = matrix.data / np.repeat(divisors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit_rows(matrix: Matrix) -> Matrix:
    return divide_rows(matrix, np.sqrt(row_dots(matrix, matrix)))


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def one_hot(labels: np.ndarray, width: int | None = None) -> sparse.csr_array:
    """Documents by clusters, so that `one_hot(labels).T @ vectors` sums each cluster."""
    shape = len(labels), width or labels.max() + 1
    return sparse.csr_array((np.ones(shape[0], np.float32), labels, np.arange(shape[0] + 1)), shape)


def cluster_sums(matrix: Matrix, labels: np.ndarray) -> np.ndarray:
    """The sum of each cluster's rows."""
    if not sparse.issparse(matrix):
        return one_hot(labels).T @ matrix
    # Entries that land on one cell are added as the array is made dense.
    cells = np.repeat(labels.astype(matrix.indices.dtype), np.diff(matrix.indptr)), matrix.indices
    return sparse.coo_array((matrix.data, cells), (labels.max() + 1, matrix.shape[1])).toarray()


def renumber(labels: np.ndarray) -> np.ndarray:
    """Close the gaps that emptied clusters leave."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
