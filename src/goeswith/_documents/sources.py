"""Reading documents from files, folders and URLs."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import polars as pl

from goeswith._core import tables
from goeswith._core.errors import Error, InputError, warn
from goeswith._core.files import STANDARD_INPUT, Paths, find_files
from goeswith._core.progress import progress
from goeswith._documents import columns, pages
from goeswith._documents.encoding import decode
from goeswith._documents.pages import Page
from goeswith._documents.sites import without_repeats

SCHEMA = dict.fromkeys(["id", "title", "text", "url"], pl.String)

_KINDS = {
    suffix: kind
    for kind, suffixes in {
        "html": ".html .htm .xhtml .shtml",
        "markdown": ".md .markdown .mdx",
        "text": ".txt .text .rst",
        "table": ".csv .tsv .xlsx .xlsm .xls .ods .json .jsonl .ndjson .parquet",
    }.items()
    for suffix in suffixes.split()
}
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|!--)", re.IGNORECASE)
# Beside a built site's pages lie copies of their sources, and other people's files.
_NOT_THE_SITE = {"_sources", "_static", "node_modules"}
_NAMED_IN_A_WARNING = 5
_NOTHING_TO_READ = (
    "There is no document to read. Give HTML, Markdown or text files, "
    "or a CSV, Excel, JSON or Parquet table."
)

log = logging.getLogger(__name__)


class _Document(NamedTuple):
    name: str
    page: Page
    site: str | None = None  # Only web pages have one. All local HTML counts as one site.


_Found = _Document | pl.DataFrame | Error


def read_documents(
    sources: Paths, *, text: str | None = None, id: str | None = None, allow_private: bool = False
) -> pl.DataFrame:
    """Read documents into a table of `id, title, text, url`.

    Args:
        sources: One or several files, folders, globs or URLs. An HTML, Markdown or text file is
            one document; a CSV, TSV, Excel, JSON, JSON Lines or Parquet file has one in each row.
        text: The column of a table that holds the text, if it cannot be told by itself.
        id: The column that identifies a row, if it is not called "id".
        allow_private: Follow redirects to other private or local addresses than those given.
    """
    found: list[_Found] = []
    for online, names in groupby(source_names(sources), is_url):
        if online:
            found += _download(list(dict.fromkeys(names)), allow_private)
        else:
            found += _read_files(list(names), text, id)
    failures = [one for one in found if isinstance(one, Error)]
    if len(failures) == len(found):
        raise failures[0] if failures else InputError(_NOTHING_TO_READ)
    warn_of([str(failure) for failure in failures], "Skipped as unreadable")
    return columns.number(pl.concat(_frames(found), how="vertical_relaxed"))


def source_names(sources: Paths) -> list[str]:
    names = [sources] if isinstance(sources, str | os.PathLike) else sources
    try:
        return [os.fspath(name) for name in names]
    except TypeError as error:
        raise InputError("sources must be files, folders or URLs.") from error


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def warn_of(failures: Sequence[str], heading: str) -> None:
    """One warning for all failures, which names the first few. The log has the others."""
    if failures:
        warn("\n  ".join([f"{heading}: {len(failures):,}.", *failures[:_NAMED_IN_A_WARNING]]))
    for failure in failures[_NAMED_IN_A_WARNING:]:
        log.info("  %s", failure)


def site_of(url: str) -> str:
    return urlsplit(url).netloc.lower()


def _download(urls: list[str], allow_private: bool) -> list[_Found]:
    from goeswith._documents.fetch import fetch_pages
    from goeswith._documents.web import shown

    fetched = fetch_pages(urls, named=True, allow_private=allow_private)
    return [
        _Document(url, page, site_of(url))
        if isinstance(page, Page)
        else InputError(f"Cannot fetch {url}: {page}.")
        for url, page in zip(map(shown, urls), fetched, strict=True)
    ]


def _read_files(names: list[str], text: str | None, id: str | None) -> list[_Found]:
    files = find_files(names)
    above = {part for name in names for part in Path(name).parts}
    wanted = [
        name
        for name, outright in files.items()
        if outright or (_kind(name) and not _NOT_THE_SITE.intersection(Path(name).parts) - above)
    ]
    if len(wanted) < len(files):
        log.info("Files left out as no documents: %s.", f"{len(files) - len(wanted):,}")
    found = []
    with progress("Reading", len(wanted), "files") as advance:
        for name in wanted:
            found.append(_read_file(name, text, id, outright=files[name]))
            advance(1)
    return found


def _kind(name: str) -> str | None:
    """What a file's name says that it holds. Saved pages and mail often have no ending."""
    suffix = Path(_COMPRESSED.sub("", name.lower())).suffix.partition("?")[0]
    return _KINDS.get(suffix) or ("text" if not suffix or suffix[1:].isdigit() else None)


def _read_file(name: str, text: str | None, id: str | None, *, outright: bool) -> _Found:
    try:
        content = _load(name, text, id)
        if not isinstance(content, pl.DataFrame):
            return _parse(name, content)
        table = columns.pick_columns(content, name, text, id)
        return table.with_columns(text=pages.without_markup(table["text"]))
    except columns.ColumnError as error:
        if outright:  # The file is sound, and an option will get at its text.
            raise
        return error
    except Error as error:
        # What parses a page does not know its name.
        return error if name in str(error) else type(error)(f"Cannot read {name}: {error}.")


def _load(name: str, text: str | None, id: str | None) -> pl.DataFrame | str:
    """A file's table, or its text. Where the name does not say which, the content does."""
    kind = _kind(name)
    if kind not in ("table", None) and name != STANDARD_INPUT and Path(name).is_file():
        return decode(tables.read_bytes(name, pages.MAX_DOCUMENT_BYTES))
    content = tables.load(name)
    if isinstance(content, pl.DataFrame):
        return content
    if kind == "table" or columns.has_header(content, text):
        return tables.parse_table(content, name, columns.expected(text, id))
    if name == STANDARD_INPUT and not _HTML_START.match(content):
        lines = [line for line in content.splitlines() if line.strip()]
        return pl.DataFrame({"text": lines}, {"text": pl.String})
    return content


def _parse(name: str, content: str) -> _Document:
    if _kind(name) == "markdown":
        return _Document(name, pages.parse_markdown(content))
    if _kind(name) == "html" or _HTML_START.match(content):
        return _Document(name, pages.parse_html(content), site="")
    return _Document(name, pages.parse_text(content))


def _frames(found: list[_Found]) -> Iterator[pl.DataFrame]:
    documents = [one for one in found if isinstance(one, _Document)]
    cleaned = without_repeats({d.name: (d.site, d.page) for d in documents if d.site is not None})
    rows = (_row(one.name, cleaned.get(one.name, one.page)) for one in documents)
    for kind, run in groupby(found, type):
        if kind is _Document:
            yield pl.DataFrame([next(rows) for _ in run], SCHEMA, orient="row")
        else:
            yield from (one for one in run if isinstance(one, pl.DataFrame))


def _row(name: str, page: Page) -> tuple[str, str, str, str | None]:
    # A file's name can hold bytes that are no text.
    id = name.encode(errors="replace").decode()
    return id, page.title, page.text, name if is_url(name) else None
