"""The one container that every input becomes and every miner reads."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class Transactions:
    """Baskets as sparse rows: row r holds `codes[offsets[r]:offsets[r + 1]]`.

    A code is a position in `labels`, which has no repeats and no nulls, and may list items that no
    row holds. Within a row, codes come in any order and may repeat.
    """

    offsets: NDArray[np.int64]
    codes: NDArray[np.int32]
    labels: pl.Series

    def __len__(self) -> int:
        return len(self.offsets) - 1
