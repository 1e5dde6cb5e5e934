"""Fetching, from servers on 127.0.0.1 or through a stand-in resolver and transport."""

import gzip
import threading
import time

import httpx
import polars as pl
import pytest
from local_server import serving

import goeswith as gw
from goeswith._documents import fetch, web

PUBLIC = "93.184.216.34"


@pytest.fixture(autouse=True)
def short_waits_and_no_proxy(monkeypatch):
    monkeypatch.setattr(web, "FIRST_WAIT", 0.001)
    monkeypatch.setattr("urllib.request.getproxies", dict)


def site(pages):
    return lambda request: pages.get(request.path, (404, "Not found"))


def read(url):
    (page,) = fetch.fetch_pages([url], named=True, allow_private=False)
    return page if isinstance(page, str) else page.text


class StandIn:
    """A network that exists only here. Each look-up of a host takes its next entry."""

    def __init__(self, hosts, redirects=()):
        self.hosts, self.redirects, self.requests = hosts, dict(redirects), []

    async def resolve(self, host):
        if not (entries := self.hosts.get(host)):
            raise OSError
        return (entries.pop(0) if len(entries) > 1 else entries[0]).split()

    def handle(self, request):
        self.requests.append(request)
        target = self.redirects.get(request.url.path)
        status, headers = (302, {"Location": target}) if target else (200, {})
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(b"<p>content"))

    def fetch(self, url, *, named=False, allow_private=False):
        (page,) = fetch.fetch_pages(
            [url],
            named=named,
            allow_private=allow_private,
            resolver=self.resolve,
            transport=httpx.MockTransport(self.handle),
        )
        return page if isinstance(page, str) else page.text

    @property
    def contacted(self):
        return {request.url.host for request in self.requests}


@pytest.mark.parametrize(
    "addresses",
    [
        *["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"],
        *["0.0.0.0", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "::ffff:10.0.0.1"],
        *["64:ff9b::a00:1", "2002:a00:1::", f"{PUBLIC} 10.0.0.1"],
    ],
)
def test_a_result_may_not_lead_to_a_private_address(addresses):
    network = StandIn({"inner.test": [addresses]})
    assert "private or local" in network.fetch("http://inner.test/")
    assert not network.requests
    assert network.fetch("http://inner.test/", allow_private=True) == "content"
    assert network.fetch("http://inner.test/", named=True) == "content"


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
@pytest.mark.parametrize("named", [False, True])
def test_nor_may_a_redirect(path, named):
    hosts = {"outer.test": [PUBLIC], "inner.test": ["10.0.0.1"]}
    network = StandIn(hosts, {path: "http://inner.test/secret"})
    assert "private or local" in network.fetch("http://outer.test/page", named=named)
    assert network.contacted <= {PUBLIC, "outer.test"}


def test_naming_one_port_does_not_open_another():
    network = StandIn({"inner.test": ["10.0.0.1"]}, {"/page": "http://inner.test:81/"})
    assert "private or local" in network.fetch("http://inner.test/page", named=True)


def test_the_address_that_was_checked_is_the_one_used():
    network = StandIn({"outer.test": [PUBLIC, PUBLIC, "10.0.0.1"]})
    assert network.fetch("https://outer.test/page") == "content"
    assert network.contacted == {PUBLIC}
    assert network.requests[-1].headers["Host"] == "outer.test"
    assert network.requests[-1].extensions["sni_hostname"] == "outer.test"


@pytest.mark.parametrize("target", ["file:///notes.txt", "ftp://outer.test/", "http://[", "/page"])
def test_redirects_that_lead_nowhere(target):
    network = StandIn({"outer.test": [PUBLIC]}, {"/page": target})
    assert network.fetch("http://outer.test/page").startswith(("it ", "the host"))
    assert len(network.requests) <= fetch.MAX_REDIRECTS + 2


def test_robots_txt_is_read_once_and_obeyed_after_redirects_too():
    pages = {
        "/robots.txt": (200, "User-agent: *\nDisallow: /*.private$"),
        "/open": (200, "open"),
        "/moved": (301, "", {"Location": "/a.private"}),
    }
    with serving(site(pages)) as (url, requests), pytest.warns(gw.DataWarning, match="robots.txt"):
        documents = gw.read_documents([f"{url}/{path}" for path in ("open", "moved", "b.private")])
    assert documents.rows() == [(f"{url}/open", "", "open", f"{url}/open")]
    assert sorted(request.path for request in requests) == ["/moved", "/open", "/robots.txt"]


def test_a_failing_robots_txt_forbids_everything():
    with serving(site({"/robots.txt": (503, ""), "/": (200, "open")})) as (url, requests):
        assert "503 for robots.txt" in read(url)
    assert [request.path for request in requests] == ["/robots.txt"] * web.ATTEMPTS


def test_retries_are_for_busy_servers_only():
    answers = iter([(404, ""), (503, ""), (200, "at last"), (404, ""), (410, "")])
    with serving(lambda _: next(answers)) as (url, _):
        assert read(url) == "at last"
        assert read(url) == "the server answered 410"


def test_size_type_and_encoding():
    packed = {"Content-Encoding": "gzip"}
    pages = {
        "/small": (200, gzip.compress(b"<p>unpacked"), packed),
        "/huge": (200, gzip.compress(bytes(fetch.MAX_PAGE_BYTES + 1)), packed),
        "/pdf": (200, "%PDF", {"Content-Type": "application/pdf"}),
        "/koi": (200, "Привет".encode("koi8-r"), {"Content-Type": "text/html; charset=KOI8-R"}),
    }
    with serving(site(pages)) as (url, _):
        assert read(f"{url}/small") == "unpacked"
        assert read(f"{url}/huge") == "it is larger than 16 MB"
        assert read(f"{url}/pdf") == "it is application/pdf, not a page"
        assert read(f"{url}/koi") == "Привет"


def test_a_dripping_server_runs_out_of_time(monkeypatch):
    monkeypatch.setattr(web, "SECONDS", 0.3)
    drips = (time.sleep(0.02) or b" " for _ in range(10_000))
    with serving(lambda _: (200, drips)) as (url, _):
        assert "within 0.3 seconds" in read(url)


def test_a_host_gets_two_requests_at_once_and_no_more():
    pair, running, peaks = threading.Barrier(2), [], []

    def answer(request):
        if request.path != "/robots.txt":
            running.append(request)
            pair.wait(timeout=120)
            time.sleep(0.02)
            peaks.append(len(running))
            running.pop()
        return 200, request.path

    with serving(answer) as (url, _):
        assert len(gw.read_documents([f"{url}/{n}" for n in range(8)])) == 8
    assert max(peaks) == 2


def test_fetched_pages_replace_snippets_where_allowed():
    with serving(site({"/cat": (200, "<nav>Menu</nav><p>The whole page")})) as (url, requests):
        table = pl.DataFrame({"text": ["jaguar one", "jaguar two"], "url": [f"{url}/cat", url]})
        with pytest.warns(gw.DataWarning, match="allow_private"):
            assert gw.search("jaguar", table, fetch=True)["text"].equals(table["text"])
        assert not requests
        with pytest.warns(gw.DataWarning, match="404"):
            results = gw.search("jaguar", table, fetch=True, allow_private=True)
    assert results["text"].to_list() == ["The whole page", "jaguar two"]


def test_a_password_stays_out_of_the_table():
    with serving(site({"/": (200, "text")})) as (url, requests):
        assert gw.read_documents(url.replace("//", "//me:secret@"))["id"].to_list() == [url]
    assert "Authorization" in requests[-1].headers
