"""Many requests in columns, each distinct text held once so that it is also judged once."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from goeswith._logs.blocks import Part
from goeswith._logs.directives import compile_format
from goeswith._logs.escapes import Escapes, unescape, unquote
from goeswith._logs.formats import w3c_format
from goeswith._logs.index import Index
from goeswith._logs.kernels.fields import Field, Ints, Longs
from goeswith._logs.scanner import Scan
from goeswith._logs.tally import Tally

_MOST_REQUESTS = 400_000
_FEW_VALUES, _USUAL_VALUES = 1000, 4000


class Column(NamedTuple):
    """A field of many requests: row r holds `values[codes[r]]`, and `values[0]` is null."""

    codes: Ints
    values: pl.Series

    def map(self, change: Callable[[pl.Expr], pl.Expr]) -> "Column":
        return Column(self.codes, self.values.to_frame().select(change(pl.first())).to_series())

    def take(self, among: Longs) -> "Column":
        """Some of the rows. Of many values, only those that they use are kept."""
        codes = self.codes.take(among)
        if len(self.values) < _FEW_VALUES:
            return Column(codes, self.values)
        is_used = np.zeros(len(self.values), bool)
        is_used[codes] = is_used[0] = True
        renumbered = np.cumsum(is_used, dtype=np.int32) - 1
        return Column(renumbered.take(codes), self.values.filter(is_used))

    def replace(self, where: np.ndarray, other: "Column") -> "Column":
        codes = np.where(where, other.codes + len(self.values), self.codes)
        return Column(codes, pl.concat([self.values, other.values]))

    def to_series(self) -> pl.Series:
        return self.values.gather(self.codes)

    def to_numpy(self) -> np.ndarray:
        return self.values.to_numpy().take(self.codes)


class _Values:
    """The codes and the distinct raw texts of one field, as they are gathered block by block."""

    def __init__(self) -> None:
        self.index, self.text = Index(_USUAL_VALUES), bytearray()
        self.codes: list[Ints] = []
        self.index.add([0])  # The hash of no field.

    def add(self, scan: Scan, field: Field, hashes: Longs | None) -> None:
        if hashes is None:
            codes = np.zeros(len(scan.time), np.int32)
        else:
            codes, firsts = self.index.number(hashes)
            self.text += scan.text(field, firsts) if len(firsts) else b""
        self.codes.append(codes)


class Records:
    """Consecutive requests that are spelled in one way, with the text of the given fields."""

    def __init__(self, escapes: Escapes, fields: Iterable[Field]) -> None:
        self.escapes = escapes
        self.tallies: list[Tally] = []
        self._values = {field: _Values() for field in fields}
        self._numbers: list[tuple[Longs, ...]] = []

    def __len__(self) -> int:
        return sum(len(times) for times, _, _ in self._numbers)

    @property
    def is_full(self) -> bool:
        return len(self) > _MOST_REQUESTS

    def add(self, scan: Scan) -> None:
        fields = list(self._values)
        for field, hashes in zip(fields, scan.hashes(fields), strict=True):
            self._values[field].add(scan, field, hashes)
        self._numbers.append((scan.time, scan.status.astype(np.int16), scan.bytes.copy()))
        self.tallies += scan.tallies

    def numbers(self) -> list[Longs]:
        """Each request's time in microseconds, status and size."""
        return [np.concatenate(parts) for parts in zip(*self._numbers, strict=True)]

    def take(self, field: Field, keep: bytes | None = None) -> Column:
        """Hand over a field. With `keep`, percent escapes are undone, but for those bytes."""
        values = self._values.pop(field)
        texts = pl.Series([None], dtype=pl.String)
        if values.text:
            text = unescape(values.text, self.escapes, field)
            text = text if keep is None else unquote(text, keep)
            valid = text if text.isascii() else text.decode(errors="backslashreplace").encode()
            texts = texts.append(pl.read_lines(bytes(valid) + b"\n").to_series().slice(1)).rechunk()
        return Column(np.concatenate(values.codes), texts)


def read_records(part: Part, log_format: str, fields: Iterable[Field]) -> Iterator[Records]:
    records = None
    for block in part.blocks():
        header = block[0].header
        scan = Scan(block, compile_format(log_format) if header is None else w3c_format(header))
        if records is not None and (records.escapes != scan.escapes or records.is_full):
            yield records
            records = None
        if records is None:
            records = Records(scan.escapes, fields)
        records.add(scan)
        del scan  # Or two blocks would be in memory at once.
    if records is not None:
        yield records
