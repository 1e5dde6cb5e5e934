"""The one parser: it finds the requests in a block of lines, and where their fields are.

Each NumPy call here lets go of the GIL, and getting it back costs about as much as the call. So the
usual block, in which every line is a request, takes as few as it can.
"""

import bisect
import secrets
from collections.abc import Sequence

import numpy as np

from goeswith._logs.blocks import LINE_LIMIT, Piece
from goeswith._logs.escapes import Escapes
from goeswith._logs.index import Index
from goeswith._logs.kernels.fields import SECOND, Bytes, Field, Ints, Longs
from goeswith._logs.kernels.settle import settle
from goeswith._logs.kernels.text import split_lines
from goeswith._logs.kernels.values import copy_spans, hash_fields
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
        tried, ignored = self._sort_out(lines)
        self._spans = np.zeros((len(Field), len(tried), 2), np.int32)
        self.escapes = Escapes.NONE
        self._rows, numbers = self._match(_some(lines, tried), format)

        midnights = self._midnights(format.date_pattern)
        if midnights.min(initial=0) == _NO_DATE:
            self._rows, midnights = (x[midnights != _NO_DATE] for x in (self._rows, midnights))
        clock, self.status, self.bytes = (_some(values, self._rows) for values in numbers)
        self.time = midnights + clock
        self.tallies = self._tally(block, lines, _some(tried, self._rows), ignored)

    def hashes(self, fields: Sequence[Field]) -> list[Longs | None]:
        """For each field, a hash of each request's text, 0 for no text; or None if none has any."""
        hashes = np.empty((len(fields), len(self._rows)), np.int64)
        counts, wanted = np.empty(len(fields), np.int64), np.array(fields, np.int32)
        hash_fields(self._data, self._spans, wanted, self._rows, _SEED, hashes, counts)
        return [found if count else None for found, count in zip(hashes, counts, strict=True)]

    def text(self, field: Field, among: Ints) -> bytes:
        """The field of some requests, each after a newline."""
        size = copy_spans(self._data, self._spans[field], self._rows, among, self._scratch)
        return self._scratch[:size].tobytes()

    def _sort_out(self, lines: Ints) -> tuple[Longs, Longs]:
        """The lines that may be requests, and those that are blank or comments."""
        starts = lines[:, 0].astype(np.intp)
        lengths = lines[:, 1] - starts
        is_ignored = (lengths == 0) | (self._data.take(starts) == ord("#"))
        may_fit = (lengths >= _SHORTEST_REQUEST) & (lengths <= LINE_LIMIT)
        return np.flatnonzero(may_fit > is_ignored), np.flatnonzero(is_ignored)

    def _match(self, lines: Ints, format: Format) -> tuple[Ints, Longs]:
        """Try each layout on the lines that none before it fitted."""
        numbers = np.empty((3, len(lines)), np.int64)
        rows = np.arange(len(lines), dtype=np.int32)
        left = rows.copy()
        for layout in format.layouts:
            if len(left):
                layout.match(self._data, lines, left, self._spans)
                unfitted = settle(self._data, left, self._spans, numbers)
                if unfitted < len(left):
                    self.escapes |= layout.escapes
                left = left[:unfitted]
        return np.delete(rows, left) if len(left) else rows, numbers

    def _midnights(self, pattern: str | None) -> Longs:
        """When each request's day began: 0 where its clock counts from 1970."""
        of_date, of_zone = self.hashes([Field.DATE, Field.ZONE])
        if of_zone is None:
            return np.zeros(len(self._rows), np.int64)
        codes, firsts = Index().number(of_zone if of_date is None else of_date - 2 * of_zone)
        dates, zones = (self.text(f, firsts).split(b"\n")[1:] for f in (Field.DATE, Field.ZONE))
        times = []
        for first, date, zone in zip(firsts, dates, zones, strict=True):
            text = CLOCK.join(part.decode("latin-1").replace("\\/", "/") for part in (date, zone))
            seconds = midnight(text, pattern) if of_zone[first] else 0
            times.append(_NO_DATE if seconds is None else seconds * SECOND)
        return np.array(times, np.int64).take(codes)

    def _tally(self, block: list[Piece], lines: Ints, parsed: Longs, ignored: Longs) -> list[Tally]:
        """Each piece's tally, from the numbers of the lines that were parsed and ignored."""
        is_unparsed = np.full(len(lines), len(parsed) + len(ignored) < len(lines))
        if is_unparsed.any():
            is_unparsed[parsed] = is_unparsed[ignored] = False
        tallies, first, size = [], 0, 0
        for piece in block:
            size += len(piece.data)
            last = bisect.bisect_left(lines[:, 0], size)
            requests, others = (
                bisect.bisect_left(kind, last) - bisect.bisect_left(kind, first)
                for kind in (parsed, ignored)
            )
            unparsed = np.flatnonzero(is_unparsed[first:last])[:SAMPLE_LINES].tolist()
            sample = [(line + 1, self._show(*lines[first + line])) for line in unparsed]
            counts = last - first, requests, others
            tallies.append(Tally(piece.source, *counts, sample, piece.problem))
            first = last
        return tallies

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
    return found[1] if len(found) == 2 else np.concatenate(found)


def _some(values: np.ndarray, rising: np.ndarray) -> np.ndarray:
    return values if len(rising) == len(values) else values.take(rising, axis=0)
