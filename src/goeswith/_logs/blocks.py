"""Cutting the input into parts that can be read apart, and a part into blocks of whole lines."""

import codecs
import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from goeswith._core.errors import InputError
from goeswith._core.files import is_plain, open_bytes
from goeswith._logs.sources import HEAD_BYTES, Source

BLOCK_BYTES = 4 << 20  # The scanner goes over a block many times, so it should fit in the cache.
PART_BYTES = 64 << 20
LINE_LIMIT = 1 << 20

_COMPRESSION = 12  # About what logs shrink by. It only sizes the parts.
_MOST_PARTS = 2000
_STEP_BYTES = 1 << 18
_W3C_HEADER = re.compile(rb"#Fields:([^\n]*)")
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Piece(NamedTuple):
    """Whole lines from one file, all under the same W3C header if it has any."""

    source: Source
    data: bytearray | memoryview
    header: str | None = None
    problem: str | None = None  # Why the file ends here.


class Span(NamedTuple):
    """The lines that begin in a range of a plain file, or with no `stop` all of any file."""

    source: Source
    start: int = 0
    stop: int | None = None


@dataclass(frozen=True)
class Part:
    """The input of one task. It has about `size` bytes of log, and `offset` precede it."""

    number: int
    offset: int
    size: int
    contents: list[Span | Piece]

    def blocks(self) -> Iterator[list[Piece]]:
        """The pieces, those of small files put together so that each costs little."""
        block: list[Piece] = []
        size = 0
        for content in self.contents:
            for piece in _read(content) if isinstance(content, Span) else [content]:
                if block and piece.header != block[0].header:
                    yield block
                    block, size = [], 0
                block.append(piece)
                size += len(piece.data)
                if 2 * size >= BLOCK_BYTES:
                    yield block
                    block, size = [], 0
        if block:
            yield block


def plan_parts(sources: Sequence[Source], threads: int | None) -> Iterator[Part]:
    """Parts in the order of the lines, for so many local threads or else for an executor."""
    total = sum(source.size or 0 for source in sources)
    # Equal shares for the threads. Past some thousand parts they grow instead, because each leaves
    # a file that every bucket has to open.
    rounds = -(-total // (PART_BYTES * (threads or 1)))
    count = min(max(rounds, 1) * (threads or 1), _MOST_PARTS)
    part_bytes = max(-(-total // count), PART_BYTES // 4)
    contents: list[Span | Piece] = []
    number = offset = size = 0
    for content, length in _contents(sources, part_bytes, local=threads is not None):
        contents.append(content)
        size += length
        # Lines that are already read wait in memory, so they are handed over sooner.
        if size >= (part_bytes if isinstance(content, Span) else PART_BYTES // 3):
            yield Part(number, offset, size, contents)
            contents, number, offset, size = [], number + 1, offset + size, 0
    if contents:
        yield Part(number, offset, size, contents)


def _contents(
    sources: Iterable[Source], part_bytes: int, local: bool
) -> Iterator[tuple[Span | Piece, int]]:
    for source in sources:
        size = source.size
        if size is not None and size * _COMPRESSION <= part_bytes:
            yield Span(source), size * _COMPRESSION
        elif size is not None and _can_be_cut(source):
            for start in range(0, size, part_bytes):
                stop = min(start + part_bytes, size)
                yield Span(source, start, stop), stop - start
        elif size is None or local:  # One reader feeds all the tasks.
            yield from ((piece, len(piece.data)) for piece in _read(Span(source)))
        else:
            yield Span(source), size * _COMPRESSION


def _can_be_cut(source: Source) -> bool:
    try:
        if not is_plain(source.name):
            return False
        with open_bytes(source.name) as file:
            head = file.read(HEAD_BYTES)
    except InputError:
        return False  # Reading it will say why.
    return not (head.startswith(_UTF16) or _W3C_HEADER.search(head) or _ends_lines_in_cr(head))


def _ends_lines_in_cr(head: bytes | bytearray) -> bool:
    return b"\n" not in head and b"\r" in head.rstrip()


def _read(span: Span) -> Iterator[Piece]:
    try:
        with open_bytes(span.source.location) as file:
            if span.stop is None:
                yield from _split_at_headers(span.source, _read_stream(file, span.source))
            else:
                yield from _read_range(file, span.source, span.start, span.stop)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise InputError(
                f"{span.source.location} is not there for the task that reads it. An executor's "
                "workers must see the logs at the same path; or else it was just rotated away."
            ) from error
        if span.source.named:
            raise
        yield Piece(span.source, bytearray(), problem=str(error))
    except OSError as error:
        raise InputError(f"Cannot read {span.source.name}: {error.strerror or error}.") from error


def _read_range(file: BinaryIO, source: Source, start: int, stop: int) -> Iterator[Piece]:
    if start:
        file.seek(start - 1)
        while file.tell() < stop and file.readline(LINE_LIMIT)[-1:] not in b"\n":
            pass  # The line under way belongs to the range before.
    while (position := file.tell()) < stop:
        # With room for the end of the last line, which would otherwise cost a copy of it all.
        wanted = min(BLOCK_BYTES, stop - position)
        buffer = np.empty(wanted + 2 * LINE_LIMIT + 1, np.uint8).data
        size = file.readinto(buffer[:wanted])  # type: ignore[attr-defined]
        if not size:
            return
        if buffer[size - 1] != ord("\n"):
            rest = _rest_of_line(file).removesuffix(b"\n") + b"\n"
            buffer[size : size + len(rest)] = rest
            size += len(rest)
        has_mark = position == 0 and bytes(buffer[: len(codecs.BOM_UTF8)]) == codecs.BOM_UTF8
        yield Piece(source, buffer[len(codecs.BOM_UTF8) * has_mark : size])


def _read_stream(file: BinaryIO, source: Source) -> Iterator[tuple[bytearray, str | None]]:
    decoder, is_first, problem = None, True, None
    while not problem:
        data, problem = _read_block(file, source)
        if not data and not problem:
            return
        if is_first and data.startswith(_UTF16):  # As PowerShell saves a log.
            decoder = codecs.getincrementaldecoder("utf-16")("replace")
        if decoder:
            data += b"" if problem else file.read(len(data) % 2)
            data = bytearray(decoder.decode(data).encode())
        if is_first and _ends_lines_in_cr(data):
            raise InputError(f"The lines of {source.name} end in CR alone. Convert them to LF.")
        if is_first and data.startswith(codecs.BOM_UTF8):
            del data[: len(codecs.BOM_UTF8)]
        if data and not data.endswith(b"\n"):
            data += b"\n"
        yield data, problem
        is_first = False


def _read_block(file: BinaryIO, source: Source) -> tuple[bytearray, str | None]:
    """The next lines of a file that may be compressed, and the fault that ended them, if any."""
    data = bytearray()
    start = 0 if source.size is None else file.tell()
    try:
        while len(data) < BLOCK_BYTES and (more := file.read1(_STEP_BYTES)):  # type: ignore[attr-defined]
            data += more
        if data and not data.endswith(b"\n"):
            data += _rest_of_line(file)
    except Exception as error:  # Each decompressor has errors of its own.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        if source.size is not None:
            data += _last_bytes(source.location, start + len(data))
        fault = "truncated" if isinstance(error, EOFError) else "damaged"
        return data, f"{source.name} is {fault}: only the lines before that point were read."
    return data, None


def _last_bytes(name: str, position: int) -> bytearray:
    """A read that meets a fault loses what it had unpacked, so go there again a byte at a time."""
    data = bytearray()
    with contextlib.suppress(Exception), open_bytes(name) as file:
        read = file.read1  # type: ignore[attr-defined]
        while position and (skipped := read(min(position, _STEP_BYTES))):
            position -= len(skipped)
        while len(data) < 2 * _STEP_BYTES and (byte := read(1)):
            data += byte
    return data


def _split_at_headers(
    source: Source, blocks: Iterable[tuple[bytearray, str | None]]
) -> Iterator[Piece]:
    """Give each line of a W3C file the `#Fields:` that came last before it."""
    header = None
    for number, (data, problem) in enumerate(blocks):
        start = 0
        is_w3c = header or (number == 0 and _W3C_HEADER.search(data, 0, HEAD_BYTES))
        for found in _W3C_HEADER.finditer(data) if is_w3c else ():
            announced = found[1].decode(errors="replace").strip()
            begins_line = found.start() == 0 or data[found.start() - 1] in b"\n\0"
            if begins_line and announced != header:
                cut = data.rfind(b"\n", 0, found.start()) + 1 if header else 0
                if cut > start:
                    yield Piece(source, data[start:cut], header)
                start, header = cut, announced
        yield Piece(source, data[start:] if start else data, header, problem)


def _rest_of_line(file: BinaryIO) -> bytes:
    """Read to the next newline. Of a huge line, only enough is kept to show that it is too long."""
    rest = b""
    while not rest.endswith(b"\n") and (more := file.readline(LINE_LIMIT)):
        rest = (rest + (re.sub(b"\0+", b"\0", more) if 0 in more else more))[-2 * LINE_LIMIT :]
    return rest
