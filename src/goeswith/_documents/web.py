"""One HTTP exchange, with limits on its time, its size and its retries."""

import asyncio
import contextlib
import zlib
from collections.abc import Coroutine
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx

from goeswith._core.tasks import run_tasks

Result = TypeVar("Result")

AGENT = "goeswith"
SECONDS = 20.0
ATTEMPTS = 3
FIRST_WAIT = 0.5
LONGEST_WAIT = 15.0
_WORTH_RETRYING = (429, 500, 502, 503, 504)


class FetchError(Exception):
    """Why there is no answer, in words that follow the name of a page."""


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    charset: str | None
    body: bytes


def new_client(transport: httpx.AsyncBaseTransport | None = None) -> httpx.AsyncClient:
    headers = {"User-Agent": AGENT, "Accept-Encoding": "gzip"}
    # A kept connection would serve another host at the same address, its certificate unchecked.
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.AsyncClient(headers=headers, timeout=None, limits=limits, transport=transport)


def complete(work: Coroutine[Any, Any, Result]) -> Result:
    """Run `work` to its end, on a thread of its own because a notebook's has a loop already."""
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        task = loop.create_task(work)

        def cancel() -> None:
            loop.call_soon_threadsafe(task.cancel)

        (result,) = run_tasks(loop.run_until_complete, [task], threads=1, interrupt=cancel)
        return result


async def exchange(client: httpx.AsyncClient, request: httpx.Request, max_bytes: int) -> Answer:
    """Send `request`, again if the server is busy or the connection breaks."""
    for attempt in range(ATTEMPTS - 1):
        wait = FIRST_WAIT * 2**attempt
        with contextlib.suppress(_BrokenError):
            answer = await _send(client, request, max_bytes)
            wait = max(wait, _retry_after(answer))
            if answer.status not in _WORTH_RETRYING or wait > LONGEST_WAIT:
                return answer
        await asyncio.sleep(wait)
    return await _send(client, request, max_bytes)


def shown(url: str | httpx.URL) -> str:
    """A URL without its user name and password."""
    scheme, _, rest = str(url).partition("://")
    authority, slash, path = rest.partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}" if rest else scheme


class _BrokenError(FetchError):
    """A failure that may pass."""


async def _send(client: httpx.AsyncClient, request: httpx.Request, max_bytes: int) -> Answer:
    try:
        # One limit for the whole exchange: a limit for each read would let a server drip.
        async with asyncio.timeout(SECONDS):
            async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                body = await _read(response, max_bytes)
    except TimeoutError as error:
        raise FetchError(f"no full answer within {SECONDS:g} seconds") from error
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise _BrokenError(f"the connection failed ({error or type(error).__name__})") from error
    return Answer(response.status_code, response.headers, response.charset_encoding, body)


async def _read(response: httpx.Response, max_bytes: int) -> bytes:
    # Unpacked here, since httpx would unpack each chunk in full, however large it turns out.
    packed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = bytearray()
    async for chunk in response.aiter_raw():
        try:
            body += unpacker.decompress(chunk, max_bytes + 1 - len(body)) if packed else chunk
        except zlib.error as error:
            raise FetchError("its compression is damaged") from error
        if len(body) > max_bytes:
            raise FetchError(f"it is larger than {max_bytes / 2**20:g} MB")
    return bytes(body)


def _retry_after(answer: Answer) -> float:
    value = answer.headers.get("Retry-After", "")
    with contextlib.suppress(ValueError):
        return int(value)
    with contextlib.suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(value)
        # One of HTTP's three forms of date names no zone.
        return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return 0
