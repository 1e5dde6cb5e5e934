"""Excel and OpenDocument workbooks as CSV text."""

import io
import logging
import re
import zipfile
from collections.abc import Callable

from goeswith._core.errors import InputError, LimitError

_ZIP_START, _OLD_EXCEL_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
STARTS = (_ZIP_START, _OLD_EXCEL_START)
# The reader allocates every cell up to the farthest one in use, and aborts the process if it can't.
MOST_CELLS = 100_000_000

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_USED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')

log = logging.getLogger(__name__)


def as_csv(data: bytes, name: str, check_size: Callable[[int], None]) -> str:
    """The largest sheet, with the rows of any other that has the same first row."""
    import fastexcel

    try:
        if data.startswith(_ZIP_START):
            archive = zipfile.ZipFile(io.BytesIO(data))
            check_size(sum(part.file_size for part in archive.infolist()))
            for part in archive.namelist():
                if part.startswith("xl/worksheets/") and part.endswith(".xml"):
                    _check_extent(archive, part, name)
        book = fastexcel.read_excel(data)
        loaded = [book.load_sheet(n, header_row=None, dtypes="string") for n in book.sheet_names]
        sheets = {s.name: s.to_polars() for s in loaded if s.height and s.visible == "visible"}
    except (LimitError, MemoryError):
        raise
    except Exception as error:  # The archive, its compression and the reader each have their own.
        raise InputError(
            f"{name} is a zip archive or a damaged workbook. Unpack it, or save it again."
        ) from error
    if not sheets:
        return ""
    largest = max(sheets.values(), key=lambda sheet: sheet.height * sheet.width)
    alike = {title: sheet for title, sheet in sheets.items() if sheet.row(0) == largest.row(0)}
    if len(sheets) > 1:
        log.info("%s: read %s of its %d sheets.", name, ", ".join(map(repr, alike)), len(sheets))
    return "sep=,\n" + "".join(sheet.write_csv(include_header=False) for sheet in alike.values())


def _check_extent(archive: zipfile.ZipFile, sheet: str, name: str) -> None:
    with archive.open(sheet) as file:
        start = file.read(4096)
        # The stated extent includes cells that are only formatted, so it can only clear a sheet.
        if (stated := _EXTENT.search(start)) and _area(*stated.groups()) <= MOST_CELLS:
            return
        column, row = b"A", 0
        for cell in _USED_CELL.finditer(start + file.read()):
            column = max(column, cell[1], key=lambda letters: (len(letters), letters))
            row = max(row, int(cell[2]))
    if _area(column, row) > MOST_CELLS:
        raise LimitError(
            f"A sheet of {name} reaches column {column.decode()} and row {row:,}, which is over "
            f"{MOST_CELLS:,} cells. Delete any stray cell out there, or save the sheet as CSV."
        )


def _area(column: bytes, row: bytes | int) -> int:
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(column)))
    return width * int(row)
