"""Which documents to learn from: a sample that depends on their content and not on their order."""

import numpy as np
from scipy import sparse

_SAMPLE = 12_000
_SAMPLE_FOR_A_CLUSTER = 40
_NEAR_COPIES = 30
_SKETCHES = 4
_HASHES_IN_A_SKETCH = 6


def content_order(counts: sparse.csr_array, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are not empty, sorted by their fingerprints, and those fingerprints."""
    prints, rows = fingerprints(counts, seed), np.flatnonzero(np.diff(counts.indptr))
    rows = rows[np.argsort(prints[rows], kind="stable")]
    return rows, prints[rows]


def learning_sample(counts: sparse.csr_array, n_clusters: int, seed: int) -> np.ndarray:
    """The first rows in content order, with copies and near-copies thinned out.

    A text that is repeated at length would pass for what the corpus has in common, and beside it
    all other topics would look alike. Enough of its copies stay to form a cluster.
    """
    rows, prints = content_order(counts, seed)
    earlier, copies = _count_equals(prints)
    rows = rows[earlier**2 < copies][: max(_SAMPLE, _SAMPLE_FOR_A_CLUSTER * n_clusters)]
    sample = counts[rows]
    near = [_count_equals(_sketches(sample, seed + turn))[0] for turn in range(_SKETCHES)]
    return rows[np.max(near, axis=0) < _NEAR_COPIES * n_clusters]


def _count_equals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value, how many equal ones come before it, and how many there are in all."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    places = np.empty_like(groups)
    places[np.argsort(groups, kind="stable")] = np.arange(len(values))
    return places - (sizes.cumsum() - sizes)[groups], sizes[groups]


def fingerprints(counts: sparse.csr_array, seed: int) -> np.ndarray:
    """A pseudo-random number for each row, the same for equal rows."""
    keys = np.random.default_rng(seed).integers(2**64, size=counts.shape[1], dtype=np.uint64)
    # Fixed point keeps fractional weights apart. Odd, so that no bit of a key is shifted out.
    values = (counts.data * np.float32(2**16)).astype(np.uint64) * np.uint64(2) + np.uint64(1)
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape) @ keys


def _sketches(counts: sparse.csr_array, seed: int) -> np.ndarray:
    """A number for each row, likely the same for rows with nearly the same terms (MinHash).

    No row may be empty.
    """
    shape = _HASHES_IN_A_SKETCH, counts.shape[1]
    hashes = np.random.default_rng(seed).integers(2**32, size=shape, dtype=np.uint32)
    least = [np.minimum.reduceat(keys.take(counts.indices), counts.indptr[:-1]) for keys in hashes]
    return np.array(least, np.uint64).sum(axis=0)


def n_distinct(vectors: sparse.csr_array) -> int:
    """The number of different rows, empty ones aside."""
    return int(np.count_nonzero(np.unique(fingerprints(vectors, 0))))
