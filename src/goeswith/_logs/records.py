"""Many requests in columns, each distinct text held once so that it is also judged once."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from goeswith._logs.blocks import Part
from goeswith._logs.directives import compile_format
from goeswith._logs.formats import w3c_format
from goeswith._logs.index import Index
from goeswith._logs.kernels.fields import Field, Ints, Longs
from goeswith._logs.kernels.values import decode_percent
from goeswith._logs.layouts import Format
from goeswith._logs.scanner import Scan
from goeswith._logs.tally import Tally

Text = bytes | bytearray

_MOST_REQUESTS = 400_000
_FEW_VALUES = 1000
_ESCAPE = re.compile(rb'\\(?:x([0-9a-fA-F]{2})|(["\\/])|u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F]\w\w)?)')
_CONTROLS = bytes([*range(32), 127])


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
        self.index, self.text = Index(), bytearray()
        self.codes: list[Ints] = []
        self.index.add([0])  # The hash of no field.

    def add(self, scan: Scan, field: Field) -> None:
        if scan.has(field):
            codes, firsts = self.index.number(scan.hashes(field))
            self.text += scan.text(field, firsts)
        else:
            codes = np.zeros(len(scan.time), np.int32)
        self.codes.append(codes)


class Records:
    """Consecutive requests in one format, with the text of the given fields."""

    def __init__(self, format: Format, fields: Iterable[Field]) -> None:
        self.format = format
        self.tallies: list[Tally] = []
        self._values = {field: _Values() for field in fields}
        self._numbers: list[tuple[Longs, ...]] = []

    def __len__(self) -> int:
        return sum(len(times) for times, _, _ in self._numbers)

    def add(self, scan: Scan) -> None:
        for field, values in self._values.items():
            values.add(scan, field)
        self._numbers.append((scan.time, scan.status.astype(np.int16), scan.bytes.copy()))
        self.tallies += scan.tallies

    def numbers(self) -> list[Longs]:
        """Each request's time in microseconds, status and size."""
        return [np.concatenate(parts) for parts in zip(*self._numbers, strict=True)]

    def take(self, field: Field, keep: bytes | None = None) -> Column:
        """Hand over a field. With `keep`, percent escapes are undone, but for those bytes."""
        values = self._values.pop(field)
        text = self._unescape(values.text, field)
        if keep is not None:
            text = _decode_percent(text, keep)
        valid = text if text.isascii() else text.decode(errors="backslashreplace").encode()
        texts = pl.read_lines(bytes(valid) + b"\n").to_series()
        null = pl.Series([None], dtype=pl.String)
        return Column(np.concatenate(values.codes), null.append(texts.slice(1)).rechunk())

    def _unescape(self, text: Text, field: Field) -> Text:
        if self.format.backslashes and b"\\" in text:
            text = _ESCAPE.sub(_unescaped, text)
        if self.format.plus_for_space and field in (Field.AGENT, Field.FORWARDED, Field.USER):
            text = text.replace(b"+", b" ")
        if self.format.encoded_again:
            text = re.sub(rb"%25(?=[0-9A-Fa-f]{2})", b"%", text)
            if field in (Field.AGENT, Field.FORWARDED):
                text = _decode_percent(text, b"")
        return text


def read_records(part: Part, log_format: str, fields: Iterable[Field]) -> Iterator[Records]:
    records = None
    for block in part.blocks():
        header = block[0].header
        format = compile_format(log_format) if header is None else w3c_format(header)
        if records is not None and (records.format is not format or len(records) > _MOST_REQUESTS):
            yield records
            records = None
        if records is None:
            records = Records(format, fields)
        records.add(Scan(block, format))
    if records is not None:
        yield records


def _unescaped(escape: re.Match[bytes]) -> bytes:
    """What an escape stands for. Control characters stay escaped: a value is always one line."""
    if escape[2]:
        return escape[2]
    try:
        digits = (escape[1] or escape[0].replace(b"\\u", b"")).decode()
        meant = bytes.fromhex(digits)
        meant = meant if escape[1] else meant.decode("utf-16-be").encode()
    except ValueError:
        return escape[0]
    return escape[0] if meant[0] in _CONTROLS else meant


def _decode_percent(text: Text, keep: bytes) -> Text:
    if b"%" not in text:
        return text
    kept = np.zeros(256, np.uint8)
    kept[list(_CONTROLS + keep)] = 1
    buffer = np.frombuffer(bytearray(text), np.uint8)
    return buffer[: decode_percent(buffer, kept)].tobytes()
