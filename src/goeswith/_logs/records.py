"""The one parser: a block of lines becomes requests, whose text is only read on demand."""

import re
import secrets
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from goeswith._logs.blocks import LINE_LIMIT, Piece
from goeswith._logs.kernels.fields import Bytes, Field, Ints, Longs
from goeswith._logs.kernels.scan import split_lines
from goeswith._logs.kernels.settle import SECOND, settle
from goeswith._logs.kernels.values import decode_percent, intern
from goeswith._logs.layouts import Format
from goeswith._logs.tally import SAMPLE_LINES, Tally
from goeswith._logs.times import CLOCK as CLOCK_MARK
from goeswith._logs.times import midnight

_SHORTEST_REQUEST = 12
_SAMPLE_CHARACTERS = 500
_SEED = secrets.randbits(62)  # So that no log can be made to collide in the hash tables.
_ESCAPE = re.compile(rb'\\(?:x([0-9a-fA-F]{2})|(["\\/])|u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F]\w\w)?)')
_ONLY_NULL = pl.Series([None], dtype=pl.String)
_CONTROLS = bytes([*range(32), 127])


class Column(NamedTuple):
    """A field of many requests: row r holds `values[codes[r]]`, and `values[0]` is null."""

    codes: Ints
    values: pl.Series

    def map(self, change: Callable[[pl.Expr], pl.Expr]) -> "Column":
        return Column(self.codes, self.values.to_frame().select(change(pl.first())).to_series())

    def take(self, among: Longs) -> "Column":
        """Some of the rows, with only the values that they use."""
        codes = self.codes.take(among)
        is_used = np.zeros(len(self.values), bool)
        is_used[codes] = is_used[0] = True
        return Column((np.cumsum(is_used, dtype=np.int32) - 1)[codes], self.values.filter(is_used))

    def to_series(self) -> pl.Series:
        return self.values.gather(self.codes)

    def to_numpy(self) -> np.ndarray:
        return self.values.to_numpy().take(self.codes)


class Records:
    """The requests of one block. Methods that take `among` look only at those requests."""

    def __init__(self, block: list[Piece], format: Format) -> None:
        self.format = format
        joined = block[0].data if len(block) == 1 else bytearray().join(p.data for p in block)
        self._data = np.frombuffer(joined, np.uint8)
        self._scratch = np.empty_like(self._data)
        lines = _lines(self._data)
        lengths = lines[:, 1] - lines[:, 0]
        ignored = (lengths == 0) | (self._data.take(lines[:, 0]) == ord("#"))
        tried = np.flatnonzero(~ignored & (lengths >= _SHORTEST_REQUEST) & (lengths <= LINE_LIMIT))
        numbers = self._match(lines.take(tried, axis=0))

        midnights = self._midnights()
        dated = midnights != _NO_DATE
        self._rows: Ints = self._rows[dated]
        clock, self.status, self.bytes = numbers.take(self._rows, axis=1)
        self.time = midnights[dated] * SECOND + clock

        parsed = np.zeros(len(lines), bool)
        parsed[tried[self._rows]] = True
        ends = np.searchsorted(lines[:, 0], np.cumsum([len(piece.data) for piece in block]))
        self.tallies = [
            self._tally(piece, lines[start:end], parsed[start:end], ignored[start:end])
            for piece, start, end in zip(block, [0, *ends], ends, strict=False)
        ]

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, field: Field, among: Longs | None = None, keep: bytes | None = None) -> Column:
        """A field's text. With `keep`, percent escapes are undone, but for those bytes."""
        rows = self._rows if among is None else self._rows.take(among)
        spans, codes = self._spans[field], np.zeros(len(rows), np.int32)
        if not spans.any():
            return Column(codes, _ONLY_NULL)
        table = np.zeros(2 << len(rows).bit_length(), np.int32)
        hashes = np.empty(len(rows) + 1, np.int64)
        size = intern(self._data, spans, rows, _SEED, table, hashes, codes, self._scratch)
        text = self._unescape(self._scratch[:size].tobytes(), field)
        if keep is not None:
            text = _decode_percent(text, keep)
        return Column(codes, _split(text.decode(errors="backslashreplace")))

    def _unescape(self, text: bytes, field: Field) -> bytes:
        if self.format.backslashes and b"\\" in text:
            text = _ESCAPE.sub(_unescaped, text)
        if self.format.plus_for_space and field in (Field.AGENT, Field.FORWARDED, Field.USER):
            text = text.replace(b"+", b" ")
        if self.format.encoded_again:
            text = re.sub(rb"%25(?=[0-9A-Fa-f]{2})", b"%", text)
            if field in (Field.AGENT, Field.FORWARDED):
                text = _decode_percent(text, b"")
        return text

    def _match(self, lines: Ints) -> Longs:
        """Try each layout on the lines that none before it fitted."""
        self._spans = np.zeros((len(Field), len(lines), 2), np.int32)
        numbers = np.empty((3, len(lines)), np.int64)
        left = np.arange(len(lines), dtype=np.int32)
        for layout in self.format.layouts:
            if len(left):
                layout.match(self._data, lines, left, self._spans)
                left = left[: settle(self._data, left, self._spans, numbers)]
        self._rows = np.delete(np.arange(len(lines), dtype=np.int32), left)
        return numbers

    def _midnights(self) -> Longs:
        """The second at which each request's day began: 0 where its clock counts from 1970."""
        dates, zones = self.column(Field.DATE), self.column(Field.ZONE)
        keys = dates.codes.astype(np.int64) * len(zones.values) + zones.codes
        starts = np.flatnonzero(np.diff(keys, prepend=-1))  # A date stays the same for long runs.
        pairs, runs = np.unique(keys[starts], return_inverse=True)
        date_texts, zone_texts = dates.values.to_list(), zones.values.to_list()
        seconds = []
        for date, zone in zip(*divmod(pairs, len(zone_texts)), strict=True):
            text = f"{date_texts[date] or ''}{CLOCK_MARK}{zone_texts[zone]}"
            found = midnight(text, self.format.date_pattern) if zone else 0
            seconds.append(_NO_DATE if found is None else found)
        return np.repeat(np.array(seconds, np.int64)[runs], np.diff(starts, append=len(keys)))

    def _tally(self, piece: Piece, lines: Ints, parsed: np.ndarray, ignored: np.ndarray) -> Tally:
        unparsed = np.flatnonzero(~parsed & ~ignored)[:SAMPLE_LINES].tolist()
        sample = [(line + 1, self._show(*lines[line])) for line in unparsed]
        counts = len(lines), int(parsed.sum()), int(ignored.sum())
        return Tally(piece.source, *counts, sample, piece.problem)

    def _show(self, start: int, end: int) -> str:
        if end - start > LINE_LIMIT:
            return f"(a line of more than {LINE_LIMIT >> 20} MB)"
        text = self._data[start : min(end, start + _SAMPLE_CHARACTERS)].tobytes()
        return text.decode(errors="backslashreplace")


_NO_DATE = np.iinfo(np.int64).min


def _lines(data: Bytes) -> Ints:
    found, position = [np.empty((0, 2), np.int32)], 0
    while position < len(data):
        lines = np.empty((len(data) // 64 + 1, 2), np.int32)
        count, position = split_lines(data, position, lines)
        found.append(lines[:count])
    return np.concatenate(found)


def _split(text: str) -> pl.Series:
    """A null, and then what follows each newline."""
    if len(text) < 50_000:  # A call into Polars costs as much as a thousand strings.
        return pl.Series([None, *text.split("\n")[1:]], dtype=pl.String)
    return pl.Series([text]).str.split("\n")[0].scatter(0, None)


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


def _decode_percent(text: bytes, keep: bytes) -> bytes:
    if b"%" not in text:
        return text
    kept = np.zeros(256, np.uint8)
    kept[list(_CONTROLS + keep)] = 1
    buffer = np.frombuffer(bytearray(text), np.uint8)
    return buffer[: decode_percent(buffer, kept)].tobytes()
