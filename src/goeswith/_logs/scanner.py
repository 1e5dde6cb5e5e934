"""The one parser: it finds the requests in a block of lines, and where their fields are."""

import secrets

import numpy as np
from numpy.typing import NDArray

from goeswith._logs.blocks import LINE_LIMIT, Piece
from goeswith._logs.escapes import Escapes
from goeswith._logs.index import Index
from goeswith._logs.kernels.fields import SECOND, Bytes, Field, Ints, Longs
from goeswith._logs.kernels.settle import settle
from goeswith._logs.kernels.text import split_lines
from goeswith._logs.kernels.values import copy_spans, hash_spans
from goeswith._logs.layouts import Format
from goeswith._logs.tally import SAMPLE_LINES, Tally
from goeswith._logs.times import CLOCK, midnight

_SHORTEST_REQUEST = 12
_SAMPLE_CHARACTERS = 500
_NO_DATE = np.iinfo(np.int64).min
# Texts count as equal if their 64-bit hashes are. No log can aim at a seed that it does not know.
_SEED = secrets.randbits(62)


class Scan:
    """The requests of one block, with their `time`, `status` and `bytes`, and their `escapes`."""

    def __init__(self, block: list[Piece], format: Format) -> None:
        joined = block[0].data if len(block) == 1 else bytearray().join(p.data for p in block)
        self._data = np.frombuffer(joined, np.uint8)
        self._scratch = np.empty_like(self._data)
        lines = _lines(self._data)
        lengths = lines[:, 1] - lines[:, 0]
        ignored = (lengths == 0) | (self._data.take(lines[:, 0]) == ord("#"))
        tried = np.flatnonzero(~ignored & (lengths >= _SHORTEST_REQUEST) & (lengths <= LINE_LIMIT))
        self._spans = np.zeros((len(Field), len(tried), 2), np.int32)
        self.escapes = Escapes.NONE
        self._rows, numbers = self._match(lines.take(tried, axis=0), format)

        midnights = self._midnights(format.date_pattern)
        dated = midnights != _NO_DATE
        self._rows = self._rows[dated]
        clock, self.status, self.bytes = numbers.take(self._rows, axis=1)
        self.time = midnights[dated] * SECOND + clock

        parsed = np.zeros(len(lines), bool)
        parsed[tried.take(self._rows)] = True
        ends = np.searchsorted(lines[:, 0], np.cumsum([len(piece.data) for piece in block]))
        self.tallies = [
            self._tally(piece, lines[start:end], parsed[start:end], ignored[start:end])
            for piece, start, end in zip(block, [0, *ends], ends, strict=False)
        ]

    def has(self, field: Field) -> bool:
        return bool(self._spans[field].max(initial=0))

    def hashes(self, *fields: Field) -> Longs:
        """A hash of the fields' text for each request, and 0 where it has none of them."""
        hashes = np.zeros(len(self._rows), np.int64)
        for field in fields:
            hash_spans(self._data, self._spans[field], self._rows, _SEED, hashes)
        return hashes

    def text(self, field: Field, among: Ints) -> bytes:
        """The field of some requests, each after a newline."""
        size = copy_spans(self._data, self._spans[field], self._rows.take(among), self._scratch)
        return self._scratch[:size].tobytes()

    def _match(self, lines: Ints, format: Format) -> tuple[Ints, Longs]:
        """Try each layout on the lines that none before it fitted."""
        numbers = np.empty((3, len(lines)), np.int64)
        left = np.arange(len(lines), dtype=np.int32)
        for layout in format.layouts:
            if len(left):
                layout.match(self._data, lines, left, self._spans)
                unfitted = settle(self._data, left, self._spans, numbers)
                if unfitted < len(left):
                    self.escapes |= layout.escapes
                left = left[:unfitted]
        return np.delete(np.arange(len(lines), dtype=np.int32), left), numbers

    def _midnights(self, pattern: str | None) -> Longs:
        """The second at which each request's day began: 0 where its clock counts from 1970."""
        hashes = self.hashes(Field.DATE, Field.ZONE)
        codes, firsts = Index().number(hashes)
        dates, zones = (self.text(f, firsts).split(b"\n")[1:] for f in (Field.DATE, Field.ZONE))
        seconds = []
        for first, date, zone in zip(firsts, dates, zones, strict=True):
            text = CLOCK.join(part.decode("latin-1").replace("\\/", "/") for part in (date, zone))
            found = midnight(text, pattern) if hashes[first] else 0
            seconds.append(_NO_DATE if found is None else found)
        return np.array(seconds, np.int64).take(codes)

    def _tally(
        self, piece: Piece, lines: Ints, parsed: NDArray[np.bool_], ignored: NDArray[np.bool_]
    ) -> Tally:
        unparsed = np.flatnonzero(~parsed & ~ignored)[:SAMPLE_LINES].tolist()
        sample = [(line + 1, self._show(*lines[line])) for line in unparsed]
        counts = len(lines), int(np.count_nonzero(parsed)), int(np.count_nonzero(ignored))
        return Tally(piece.source, *counts, sample, piece.problem)

    def _show(self, start: int, end: int) -> str:
        if end - start > LINE_LIMIT:
            return f"(a line of more than {LINE_LIMIT >> 20} MB)"
        text = self._data[start : min(end, start + _SAMPLE_CHARACTERS)].tobytes()
        return text.decode(errors="backslashreplace")


def _lines(data: Bytes) -> Ints:
    found, position = [np.empty((0, 2), np.int32)], 0
    while position < len(data):
        lines = np.empty((len(data) // 64 + 1, 2), np.int32)
        count, position = split_lines(data, position, lines)
        found.append(lines[:count])
    return np.concatenate(found)
