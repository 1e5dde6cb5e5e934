"""Synthetic matrices of documents by term counts."""

import numpy as np
from scipy import sparse


def topical(sizes, *, length=40, own_share=0.5, own_terms=60, common_terms=500, seed=0):
    """Documents that draw on their class's terms and on common ones, and the class of each."""
    random = np.random.default_rng(seed)
    classes = np.repeat(np.arange(len(sizes)), sizes)
    shape = len(classes), length
    own = common_terms + own_terms * classes[:, None] + _zipf(random, own_terms, shape)
    terms = np.where(random.random(shape) < own_share, own, _zipf(random, common_terms, shape))
    entries = np.ones(terms.size, np.int32), (np.indices(shape)[0].ravel(), terms.ravel())
    n_terms = common_terms + own_terms * len(sizes)
    return sparse.csr_array(entries, shape=(len(classes), n_terms)), classes


def shuffle_words(counts, seed=0):
    """Deal all the words out again, so that documents keep only their lengths."""
    entries = counts.tocoo()
    rows, terms = np.repeat(entries.row, entries.data), np.repeat(entries.col, entries.data)
    dealt = rows, np.random.default_rng(seed).permutation(terms)
    return sparse.csr_array((np.ones(len(rows), np.int32), dealt), shape=counts.shape)


def _zipf(random, n_terms, shape):
    weights = 1 / np.arange(3, n_terms + 3)
    return random.choice(n_terms, shape, p=weights / weights.sum())
