"""Asking a SearXNG instance, or an OpenSearch or Elasticsearch index, page after page."""

import json
import secrets
from collections.abc import Iterator
from itertools import count
from typing import Any

import httpx
import polars as pl

from goeswith._core.errors import InputError, LimitError, warn
from goeswith._documents import web
from goeswith._documents.columns import as_table, pick_columns
from goeswith._documents.pages import without_markup
from goeswith._documents.sources import SCHEMA

_MAX_ANSWER_BYTES = 256 << 20
_HITS_A_PAGE = 100
# The default of the index setting max_result_window.
_MAX_HITS = 10_000
_WHAT_TO_GIVE = (
    "Give the URL of a SearXNG instance, "
    "or of an OpenSearch or Elasticsearch server followed by the name of the index."
)


def search_server(
    query: str, address: str, top: int, text: str | None, id: str | None
) -> pl.DataFrame:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL as error:
        raise InputError(f"{web.shown(address)} is not a valid URL.") from error
    return web.complete(_search(query, url, top, text, id))


async def _search(
    query: str, url: httpx.URL, top: int, text: str | None, id: str | None
) -> pl.DataFrame:
    async with web.new_client() as client:
        server = _Server(client, url)
        if await _is_index(server):
            return await _search_index(server, query, top, text, id)
        return await _search_searxng(server, query, top)


class _RefusedError(InputError):
    """The server answered, but not with results."""

    def __init__(self, server: "_Server", status: int, content: Any) -> None:
        self.status, self.content = status, content
        error = content.get("error") if isinstance(content, dict) else None
        if isinstance(error, dict):
            error = next(iter(_objects(error.get("root_cause"))), error).get("reason")
        advice = {
            401: "Put a user name and password in its URL.",
            403: "For SearXNG, add json to search.formats in its settings.yml; "
            "for an index, check the user's rights.",
            429: "It limits requests: wait, or use a SearXNG of your own with server.limiter off.",
        }.get(status, _WHAT_TO_GIVE)
        said = f" ({str(error)[:200]})" if error else ""
        super().__init__(f"{server.name} answered {status}{said}, with no results. {advice}")


class _Server:
    def __init__(self, client: httpx.AsyncClient, url: httpx.URL) -> None:
        self.client, self.url, self.name = client, url, web.shown(url)
        self.path = url.path.rstrip("/")

    async def ask(self, endpoint: str, key: str, *, params: Any = (), body: Any = None) -> Any:
        """The JSON answer of an endpoint under this URL, which must have `key`."""
        path = self.path.removesuffix(endpoint) + endpoint
        url = self.url.copy_with(path=path).copy_merge_params(params)
        request = self.client.build_request("POST" if body else "GET", url, json=body)
        try:
            answer = await web.exchange(self.client, request, _MAX_ANSWER_BYTES)
        except web.FetchError as error:
            raise InputError(f"Cannot search {self.name}: {error}.") from error
        if moved := answer.headers.get("Location"):
            raise InputError(f"{self.name} redirects to {web.shown(moved)}. Give that address.")
        try:
            content = json.loads(answer.body)
        except (ValueError, RecursionError):
            content = None
        if answer.status != 200 or not isinstance(content, dict) or key not in content:
            raise _RefusedError(self, answer.status, content)
        return content

    async def next_page(self, known: int, endpoint: str, key: str, **request: Any) -> Any:
        """As `ask`, but once some results are `known`, a failure only ends the search."""
        try:
            return await self.ask(endpoint, key, **request)
        except InputError as error:
            if not known:
                raise
            warn(f"Only the first {known:,} results could be had. {error}")
            return None


async def _is_index(server: _Server) -> bool:
    """Tell by the URL where that is enough, or else by how a search for nothing is answered."""
    if server.path.endswith(("/_search", "/search")) or not server.path:
        return server.path.endswith("/_search")
    try:
        await server.ask("/_search", "hits", body={"size": 0})
    except _RefusedError as refusal:
        if isinstance(refusal.content, dict) and "status" in refusal.content:
            raise
        return False
    return True


async def _search_searxng(server: _Server, query: str, top: int) -> pl.DataFrame:
    """It has no page size and no reliable total: read until a page brings nothing new."""
    results: dict[str, tuple[str, ...]] = {}
    silent: dict[str, str] = {}
    for number in count(1):
        params = {"q": query, "format": "json", "pageno": number}
        known = len(results)
        if not (page := await server.next_page(known, "/search", "results", params=params)):
            break
        for result in _objects(page["results"]):
            if url := _text(result.get("url")):
                row = url, _text(result.get("title")), _text(result.get("content")), url
                results.setdefault(url, row)
        silent.update(page.get("unresponsive_engines") or ())
        if len(results) >= top or len(results) == known:
            break
    if silent and len(results) < top:
        engines = ", ".join(f"{engine} ({why})" for engine, why in silent.items())
        warn(f"Some engines of {server.name} did not answer: {engines}.")
    return pl.DataFrame(list(results.values())[:top], SCHEMA, orient="row")


async def _search_index(
    server: _Server, query: str, top: int, text: str | None, id: str | None
) -> pl.DataFrame:
    if top > _MAX_HITS:
        raise LimitError(f"An index gives at most {_MAX_HITS:,} results. Lower top.")
    # Unlike query_string, multi_match has no syntax. Lenient, it passes over numbers and dates.
    match = {"multi_match": {"query": query, "type": "most_fields", "lenient": True}}
    # The same copy of each shard must serve all pages, or ties would change places between them.
    params = {"preference": secrets.token_hex(8)}
    hits: dict[tuple[Any, Any], dict[str, Any]] = {}
    for start in range(0, top, _HITS_A_PAGE):
        size = min(_HITS_A_PAGE, top - start)
        body = {"query": match, "from": start, "size": size}
        page = await server.next_page(len(hits), "/_search", "hits", params=params, body=body)
        if not page:
            break
        if page.get("timed_out") or page.get("_shards", {}).get("failed"):
            warn(f"Part of {server.name} did not answer, so some results may be missing.")
        found = _objects(page["hits"].get("hits"))
        hits |= {(hit.get("_index"), hit.get("_id")): hit for hit in found}
        if len(found) < size:
            break
    if not hits:
        return pl.DataFrame(schema=SCHEMA)
    rows = [dict(_fields(hit.get("_source", {})), _id=hit.get("_id")) for hit in hits.values()]
    documents = pick_columns(as_table(rows), server.name, text, id)
    return documents.with_columns(text=without_markup(documents["text"]))


def _fields(source: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The fields of a hit by their dotted names. Any of them may hold one value or several."""
    for name, value in source.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield prefix + name, "\n\n".join(item for item in value if isinstance(item, str))
        else:
            yield prefix + name, value


def _objects(values: Any) -> list[dict[str, Any]]:
    return (
        [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []
    )


def _text(value: Any) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
