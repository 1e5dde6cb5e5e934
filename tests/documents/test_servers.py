"""The search clients against stand-ins that answer as the services' documentation says."""

import pytest
from local_server import serving

import goeswith as gw
from goeswith._documents import web


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(web, "FIRST_WAIT", 0.001)


def searxng(total, *, base="", silent=()):
    def answer(request):
        if request.path != f"{base}/search":
            return 404, "<h1>Page not found</h1>"
        if request.params.get("format") != "json":
            return 200, "<html>results</html>"
        start = 10 * (int(request.params.get("pageno", 1)) - 1)
        results = [
            {"url": f"https://example.org/{n}", "title": f"Result {n}", "content": f"Snippet {n}"}
            # Pages overlap, as each merges the results of several engines.
            for n in range(max(start - 2, 0), min(start + 10, total))
        ]
        return 200, {"number_of_results": 0, "results": results, "unresponsive_engines": silent}

    return answer


def index(total, **extra):
    def answer(request):
        start = request.body.get("from", 0)
        hits = [
            {"_index": "pages", "_id": f"d{n}", "_source": {"text": [f"Text {n}", "More"]}}
            for n in range(start, min(start + request.body["size"], total))
        ]
        return 200, {"timed_out": False, "_shards": {"failed": 0}, "hits": {"hits": hits}, **extra}

    return answer


def failing(answer, when, failure):
    return lambda request: failure if when(request) else answer(request)


@pytest.mark.parametrize(("base", "path"), [("", ""), ("", "/search"), ("/searx", "/searx/")])
def test_searxng_is_paged_until_top(base, path):
    with serving(searxng(100, base=base)) as (url, requests):
        results = gw.search("c++ & jaguar?", url + path, top=25)
    assert results["id"].to_list() == [f"https://example.org/{n}" for n in range(25)]
    assert results.row(3) == ("https://example.org/3", "Result 3", "Snippet 3", results["id"][3])
    searches = [request.params for request in requests if request.path.endswith("/search")]
    assert searches == [{"q": "c++ & jaguar?", "format": "json", "pageno": n} for n in "123"]


@pytest.mark.parametrize("total", [0, 10, 17])
def test_searxng_stops_at_a_page_with_nothing_new(total):
    with serving(searxng(total)) as (url, _):
        assert gw.search("jaguar", url).shape == (total, 4)


def test_searxng_keeps_parameters_and_takes_sparse_results():
    page = {"results": [{"url": "https://example.org/", "content": None}, {"title": "No URL"}]}
    with serving(lambda _: (200, page)) as (url, requests):
        results = gw.search("jaguar", f"{url}/search?language=de")
    assert results.select("title", "text").rows() == [("", "")]
    assert requests[0].params["language"] == "de"


def test_searxng_names_engines_that_did_not_answer():
    with (
        serving(searxng(0, silent=[["brave", "CAPTCHA"]])) as (url, _),
        pytest.warns(gw.DataWarning, match=r"brave \(CAPTCHA\)"),
    ):
        gw.search("jaguar", url)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((403, "Forbidden"), "search.formats"),
        ((401, ""), "user name"),
        ((429, "Too Many Requests"), "limits requests"),
        ((500, {"error": "search error"}), "search error"),
        ((200, "<html>A blog</html>"), "SearXNG instance"),
        ((200, "[" * 100_000), "SearXNG instance"),
        ((302, "", {"Location": "https://example.org/"}), "redirects to https://example.org/"),
    ],
)
@pytest.mark.parametrize("path", ["", "/pages/_search"])
def test_errors_name_the_cause_but_not_the_password(answer, message, path):
    with serving(lambda _: answer) as (url, requests), pytest.raises(gw.InputError) as raised:
        gw.search("jaguar", url.replace("//", "//me:secret@") + path)
    assert message in str(raised.value)
    assert "secret" not in str(raised.value)
    assert requests[0].headers["Authorization"].startswith("Basic ")
    assert len(requests) <= web.ATTEMPTS


@pytest.mark.parametrize(("answer", "path"), [(searxng(5), ""), (index(5), "/pages")])
def test_a_passing_rate_limit_is_waited_out(answer, path):
    refusals = iter([True, True])
    limited = failing(answer, lambda _: next(refusals, False), (429, "", {"Retry-After": "0"}))
    with serving(limited) as (url, _):
        assert len(gw.search("jaguar", url + path)) == 5


@pytest.mark.parametrize(
    "when", ["3600", "Tue, 06 Nov 2300 08:49:37 GMT", "Tue Nov  6 08:49:37 2300"]
)
def test_a_long_rate_limit_is_not_waited_for(when):
    with (
        serving(lambda _: (429, "", {"Retry-After": when})) as (url, requests),
        pytest.raises(gw.InputError, match="limits requests"),
    ):
        gw.search("jaguar", url)
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("answer", "path", "kept"), [(searxng(500), "", 10), (index(500), "/pages/_search", 100)]
)
def test_results_before_a_failure_are_kept(answer, path, kept):
    def later(request):
        return request.params.get("pageno") == "2" or (request.body or {}).get("from")

    with (
        serving(failing(answer, later, (429, ""))) as (url, _),
        pytest.warns(gw.DataWarning, match=f"first {kept} results"),
    ):
        assert len(gw.search("jaguar", url + path)) == kept


def test_an_index_is_paged_with_the_query_as_plain_text():
    with serving(index(1000)) as (url, requests):
        results = gw.search('a" OR *', f"{url}/pages/_search", top=250)
    assert results["id"].to_list() == [f"d{n}" for n in range(250)]
    assert results["text"][0] == "Text 0\n\nMore"
    assert [request.body["size"] for request in requests] == [100, 100, 50]
    assert requests[0].body["query"]["multi_match"]["query"] == 'a" OR *'


def test_partial_answers_of_an_index_are_reported():
    with (
        serving(index(3, timed_out=True)) as (url, _),
        pytest.warns(gw.DataWarning, match="may be missing"),
    ):
        gw.search("jaguar", f"{url}/pages")


def test_a_server_that_is_gone():
    with serving(searxng(0)) as (url, _):
        pass
    with pytest.raises(gw.InputError, match="connection failed"):
        gw.search("jaguar", url)
