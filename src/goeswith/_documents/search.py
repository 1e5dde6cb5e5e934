"""The best results for a query, from local documents or from a search server."""

import contextlib
import logging
import sqlite3
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from goeswith._core.errors import InputError, whole_number
from goeswith._documents.columns import as_documents, full_texts
from goeswith._documents.language import Language, choose_language
from goeswith._documents.pages import Page
from goeswith._documents.sites import without_repeats
from goeswith._documents.sources import is_url, read_documents, site_of, source_names, warn_of
from goeswith._documents.terms import batches, positions
from goeswith._documents.words import tokenise

_TITLE_WEIGHT = 3.0

log = logging.getLogger(__name__)


def search(
    query: str,
    source: Any,
    *,
    top: int = 200,
    fetch: bool = False,
    text: str | None = None,
    id: str | None = None,
    language: str = "auto",
    allow_private: bool = False,
) -> pl.DataFrame:
    """The best results for `query`, best first, as a table of `id, title, text, url`.

    Args:
        query: The words to look for.
        source: The URL of a SearXNG instance or of an OpenSearch or Elasticsearch index; or local
            documents, as files and folders or as a table.
        top: The most results to return.
        fetch: Download each result's page, and take its text in place of the snippet.
        text: The column or field that holds the text, if it cannot be told by itself.
        id: The column or field that identifies a document.
        language: The language of local documents, as in `cluster`.
        allow_private: Let `fetch` go to private and local addresses.
    """
    if not isinstance(query, str) or not query.strip():
        raise InputError(f"query must be some words to look for; got {query!r}.")
    top = whole_number("top", top)
    query = query.encode(errors="replace").decode()
    if hasattr(source, "columns") or isinstance(source, dict):
        results = _search_table(query, as_documents(source, text, id), top, language)
    elif len(names := source_names(source)) == 1 and is_url(names[0]):
        from goeswith._documents.servers import search_server

        results = search_server(query, names[0], top, text, id)
    else:
        documents = read_documents(names, text=text, id=id, allow_private=allow_private)
        results = _search_table(query, documents, top, language)
    log.info("Results for %r: %s.", query, f"{len(results):,}")
    return _with_pages(results, allow_private) if fetch else results


def _search_table(query: str, documents: pl.DataFrame, top: int, language: str) -> pl.DataFrame:
    """Rank by BM25 the documents that have any word of the query, those with all of them first."""
    spoken = choose_language(language, full_texts(documents))
    words = spoken.analyse(tokenise(pl.Series([query])).spellings)
    words = words.filter(pl.col("word").str.contains(r"^[\p{L}\p{N}]"))
    telling = words.filter(pl.col("topical") | pl.col("word").str.contains(r"\d"))
    stems = (telling if len(telling) else words)["stem"].unique().sort()
    if stems.is_empty() or documents.is_empty():
        return documents.clear()
    # The index and the query hold only numbers that stand for words, so no text becomes syntax.
    numbers = [str(number) for number in range(len(stems))]
    with contextlib.closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE documents USING fts5(title, text, content='')")
        rows = zip(*(_coded(documents[c], stems, spoken) for c in ("title", "text")), strict=True)
        index.executemany("INSERT INTO documents VALUES (?, ?)", rows)
        ranked = (
            row - 1
            for operator in (" AND ", " OR ")
            for (row,) in index.execute(
                "SELECT rowid FROM documents(?) ORDER BY bm25(documents, ?), rowid LIMIT ?",
                (operator.join(numbers), _TITLE_WEIGHT, min(top, len(documents))),
            )
        )
        return documents[list(dict.fromkeys(ranked))[:top]]


def _coded(texts: pl.Series, stems: pl.Series, language: Language) -> Iterator[str]:
    """Each text as the positions in `stems` of its words, with a filler for each other word."""
    for batch in batches(texts):
        tokens = tokenise(batch)
        columns = positions(language.analyse(tokens.spellings)["stem"], stems)
        counts = tokens.count(columns, len(stems))
        lengths = np.diff(tokens.chunks.indptr)
        for length, (start, end) in zip(
            lengths.tolist(), pairwise(counts.indptr.tolist()), strict=True
        ):
            found = zip(counts.indices[start:end], counts.data[start:end], strict=True)
            yield "".join(f"{column} " * count for column, count in found) + "x " * length


def _with_pages(results: pl.DataFrame, allow_private: bool) -> pl.DataFrame:
    """Put each result's page in place of its snippet. Where that fails, the snippet stays."""
    from goeswith._documents.fetch import fetch_pages
    from goeswith._documents.web import shown

    urls = results["url"].drop_nulls().unique(maintain_order=True).to_list()
    fetched = dict(
        zip(urls, fetch_pages(urls, named=False, allow_private=allow_private), strict=True)
    )
    failures = [f"{shown(url)}: {why}." for url, why in fetched.items() if isinstance(why, str)]
    warn_of(failures, "Pages not fetched, whose results keep their own text")
    pages = {url: (site_of(url), page) for url, page in fetched.items() if isinstance(page, Page)}
    texts = {url: page.text for url, page in without_repeats(pages).items() if page.blocks}
    page_text = pl.col("url").replace_strict(texts, default=None, return_dtype=pl.String)
    return results.with_columns(text=pl.coalesce(page_text, "text"))
