"""Codes gathered into the rows of `Transactions`."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._mining.columns import MISSING, Codes
from goeswith._mining.kernels.numbering import group_codes
from goeswith._mining.sets import running_total
from goeswith._mining.transactions import Transactions


def from_pairs(
    rows: NDArray[np.integer], codes: NDArray[np.integer], n_rows: int, labels: pl.Series
) -> Transactions:
    offsets, grouped = np.zeros(n_rows + 2, np.int64), np.empty(len(codes), np.int32)
    group_codes(
        np.require(rows, np.int64, ["C", "W"]),
        np.require(codes, np.int32, ["C", "W"]),
        offsets,
        grouped,
    )
    return without_missing(offsets[:-1], grouped, labels)


def without_missing(offsets: NDArray[np.int64], codes: Codes, labels: pl.Series) -> Transactions:
    if codes.min(initial=0) == MISSING:
        present = codes != MISSING
        offsets, codes = running_total(present)[offsets], codes[present]
    return Transactions(offsets, codes, labels)
