"""The index client against a real server, which `make test-opensearch` starts."""

import json
import os

import httpx
import pytest
from articles import articles

import goeswith as gw

URL = os.environ.get("OPENSEARCH_URL")

pytestmark = pytest.mark.skipif(not URL, reason="no OpenSearch server: run make test-opensearch")


def make_index(name, documents, **settings):
    httpx.put(f"{URL}/{name}", json={"settings": settings}, timeout=120).raise_for_status()
    lines = [json.dumps(p) for id, row in documents.items() for p in ({"index": {"_id": id}}, row)]
    answer = httpx.post(
        f"{URL}/{name}/_bulk?refresh=true",
        content="\n".join(lines) + "\n",
        headers={"Content-Type": "application/x-ndjson"},
        timeout=120,
    )
    assert not answer.json()["errors"]
    return f"{URL}/{name}"


@pytest.fixture(scope="module")
def magazine():
    return make_index("magazine", {row.pop("id"): row for row in articles()})


def test_results_come_best_first(magazine):
    results = gw.search("Saturn telescope", magazine)
    assert results.columns == ["id", "title", "text", "url"]
    assert results["title"][0] == "The rings of Saturn"
    wanted = {row["id"] for row in articles() if "telescope" in row["text"]}
    assert set(results["id"]) == wanted
    assert gw.search("Saturn telescope", f"{magazine}/_search").equals(results)


def test_results_cluster(magazine):
    results = gw.search("telescope dough password", magazine)
    sections = {row["id"]: row["section"] for row in articles()}
    assert gw.cluster(results).score([sections[id] for id in results["id"]])["f_measure"] > 0.9


def test_paging_through_ties_loses_and_repeats_nothing():
    rows = {
        f"n{n}": {"page": {"body": "the very same words on every single page"}, "views": n}
        for n in range(350)
    }
    index = make_index("ties", rows, number_of_shards=3)
    assert len(gw.search("words", index, top=230)["id"].unique()) == 230
    assert sorted(gw.search("words", index, top=1000)["id"]) == sorted(rows)


@pytest.mark.parametrize("query", ['"saturn', "saturn AND (", "nofield:x saturn", "-saturn ~ /"])
def test_the_query_is_never_syntax(magazine, query):
    assert "The rings of Saturn" in gw.search(query, magazine)["title"]


def test_no_results(magazine):
    assert gw.search("xylophone", magazine).shape == (0, 4)


def test_errors_give_the_servers_reason():
    with pytest.raises(gw.InputError, match="no such index"):
        gw.search("saturn", f"{URL}/missing")
    narrow = make_index("narrow", {"1": {"text": "saturn"}}, max_result_window=5)
    with pytest.raises(gw.InputError, match="Result window is too large"):
        gw.search("saturn", narrow)


def test_a_server_without_an_index_name_says_what_to_add():
    with pytest.raises(gw.InputError, match="name of the index"):
        gw.search("saturn", URL)
