"""Sets of item numbers as a Polars list column of labels, without copying where it can."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from goeswith._mining.sets import Sets

# Arrow describes each string with 16 bytes, which point into buffers that all copies can share.
_STRING_VIEW = np.dtype([("head", np.uint64), ("tail", np.uint64)])


class ListColumn:
    """Kernels write item i as `values[i]`, and `wrap` makes the column from what they wrote."""

    def __init__(self, labels: pl.Series) -> None:
        self._labels = labels
        self._arrow = labels.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
        self._direct = len(labels) > 0 and (labels.dtype == pl.String or _is_plain(labels.dtype))
        self.values: NDArray[Any] = np.arange(len(labels), dtype=np.uint32)
        if self._direct:
            is_text = labels.dtype == pl.String
            dtype = _STRING_VIEW if is_text else np.dtype(f"u{self._arrow.type.byte_width}")
            start = self._arrow.offset * dtype.itemsize
            self.values = np.frombuffer(self._arrow.buffers()[1], dtype, len(labels), start).copy()

    def wrap(self, sets: Sets) -> pl.Series:
        if self._direct:
            buffers = [None, pa.py_buffer(sets.items.view(np.uint8)), *self._arrow.buffers()[2:]]
            items = pa.Array.from_buffers(self._arrow.type, len(sets.items), buffers)
        else:
            items = self._labels.gather(sets.items).to_arrow(compat_level=pl.CompatLevel.newest())
        offsets = [None, pa.py_buffer(sets.offsets)]
        lists = pa.Array.from_buffers(
            pa.large_list(items.type), len(sets), offsets, children=[items]
        )
        column = pl.Series(_Exported(lists))
        return column if self._direct else column.cast(pl.List(self._labels.dtype))


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)


class _Exported:
    """An Arrow array seen only through the C interface. Its other route imports Arrow's compute."""

    def __init__(self, array: pa.Array) -> None:
        self.__arrow_c_array__ = array.__arrow_c_array__
