"""Downloading pages: many at once, politely, and never into a private network unasked."""

import asyncio
import ipaddress
import socket
import urllib.request
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from http import HTTPStatus

import httpx
from protego import Protego

from goeswith._core.errors import Error
from goeswith._core.progress import Advance, progress
from goeswith._documents import web
from goeswith._documents.encoding import decode
from goeswith._documents.pages import Page, parse_html, parse_markdown, parse_text
from goeswith._documents.web import Answer, FetchError

Resolver = Callable[[str], Awaitable[list[str]]]

MAX_PAGE_BYTES = 16 << 20
MAX_REDIRECTS = 5
AT_ONCE = 16
AT_ONCE_ON_A_HOST = 2

_PARSERS = {
    "text/html": parse_html,
    "application/xhtml+xml": parse_html,
    "text/markdown": parse_markdown,
    "text/plain": parse_text,
}
# IPv6 ranges whose addresses stand for the IPv4 address in their last four bytes.
_WRAPPING_IPV4 = [ipaddress.ip_network(n) for n in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def fetch_pages(
    urls: Sequence[str],
    *,
    named: bool,
    allow_private: bool,
    resolver: Resolver = _resolve,
    transport: httpx.AsyncBaseTransport | None = None,
) -> list[Page | str]:
    """Each page, or why it was skipped. A URL that the user `named` may be a private one."""

    async def fetch_all(advance: Advance) -> list[Page | str]:
        async with web.new_client(transport) as client:
            fetcher = _Fetcher(client, resolver, allow_private)
            tasks = [asyncio.create_task(fetcher.page(url, named)) for url in urls]
            for task in tasks:
                task.add_done_callback(lambda _: advance(1))
            return await asyncio.gather(*tasks)

    with progress("Fetching", len(urls), "pages") as advance:
        return web.complete(fetch_all(advance))


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if any(ip in network for network in _WRAPPING_IPV4):
            return is_public(str(ipaddress.IPv4Address(ip.packed[-4:])))
        if ip.sixtofour or ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


class _Fetcher:
    def __init__(self, client: httpx.AsyncClient, resolver: Resolver, allow_private: bool) -> None:
        self._client = client
        self._resolver = resolver
        self._allow_private = allow_private
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._host_slots: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(AT_ONCE_ON_A_HOST)
        )
        self._robots: dict[tuple[httpx.URL, bool], asyncio.Task[Protego]] = {}

    async def page(self, address: str, named: bool) -> Page | str:
        try:
            url = httpx.URL(address)
            answer = await self._follow(url, url if named else None, obey_robots=True)
            if answer.status >= HTTPStatus.MULTIPLE_CHOICES:
                return f"the server answered {answer.status}"
            kind = answer.headers.get("Content-Type", "text/html").partition(";")[0].strip().lower()
            if kind not in _PARSERS:
                return f"it is {kind}, not a page"
            return _PARSERS[kind](decode(answer.body, answer.charset))
        except (httpx.InvalidURL, UnicodeError):
            return "it is not a valid URL, or leads to none"
        except (FetchError, Error) as error:
            return str(error)

    async def _follow(self, url: httpx.URL, named: httpx.URL | None, obey_robots: bool) -> Answer:
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 0xFFFF:
                raise FetchError("it does not lead to an http or https address")
            # Only the server that the user named is theirs. A default port is None.
            trusted = named is not None and (url.host, url.port) == (named.host, named.port)
            if obey_robots and not (await self._rules(url, trusted)).can_fetch(str(url), web.AGENT):
                raise FetchError("robots.txt forbids it")
            answer = await self._get(url, trusted)
            if answer.status not in (301, 302, 303, 307, 308) or "Location" not in answer.headers:
                return answer
            url = url.join(answer.headers["Location"])
        raise FetchError(f"it redirects more than {MAX_REDIRECTS} times")

    def _rules(self, url: httpx.URL, trusted: bool) -> asyncio.Task[Protego]:
        async def read(url: httpx.URL) -> Protego:
            answer = await self._follow(url, url if trusted else None, obey_robots=False)
            # By RFC 9309 a missing file allows everything, and a failing server nothing.
            if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR or answer.status == 429:
                raise FetchError(f"the server answered {answer.status} for robots.txt")
            found = answer.status < HTTPStatus.MULTIPLE_CHOICES
            return Protego.parse(answer.body.decode("utf-8-sig", "replace") if found else "")

        key = url.join("/robots.txt"), trusted
        if key not in self._robots:
            self._robots[key] = asyncio.create_task(read(key[0]))
        return self._robots[key]

    async def _get(self, url: httpx.URL, trusted: bool) -> Answer:
        async with self._host_slots[url.host], self._slots:
            request = self._client.build_request("GET", url)
            if not trusted and not self._allow_private:
                await self._pin(request)
            return await web.exchange(self._client, request, MAX_PAGE_BYTES)

    async def _pin(self, request: httpx.Request) -> None:
        """Check the host's addresses, and send to one of those: a second look-up might differ."""
        host = request.url.raw_host.decode()
        try:
            addresses = await asyncio.wait_for(self._resolver(host), web.SECONDS)
        except OSError as error:
            raise FetchError(f"the host {host} was not found") from error
        if not all(map(is_public, addresses)):
            raise FetchError(
                f"it leads to {host}, a private or local address "
                "(allow that with --allow-private or allow_private=True)"
            )
        if not _proxied(request.url):  # A proxy does its own look-up, and needs the name for TLS.
            # IPv4 first, as it is the more often routed.
            request.url = request.url.copy_with(host=min(addresses, key=lambda ip: ":" in ip))
            request.extensions = {**request.extensions, "sni_hostname": host}


def _proxied(url: httpx.URL) -> bool:
    proxies = urllib.request.getproxies()
    return bool(proxies.keys() & {url.scheme, "all"}) and not urllib.request.proxy_bypass(url.host)
