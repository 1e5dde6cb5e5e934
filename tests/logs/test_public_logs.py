"""Real logs: the samples of each format, and four sites."""

import csv
import json
import re
from datetime import datetime

import polars as pl
import pytest
from log_lines import outcomes

import goeswith as gw


@pytest.fixture(scope="module")
def sites(shared_data):
    files = (shared_data / "logs" / "sites").glob("*.gz")
    return {path.name.split("-")[0]: gw.read_logs(path) for path in files}


def test_every_line_of_every_format_sample_is_read(shared_data):
    samples = sorted((shared_data / "logs" / "formats").glob("*.log"))
    assert len(samples) >= 17
    for path in samples:
        lines = [text for text in path.read_text("utf-8").splitlines() if text[:1] not in "#"]
        assert len(gw.read_requests(path)) == len(lines), path.name


def test_fields_agree_with_filebeat(shared_data):
    compared = 0
    for path in (shared_data / "logs" / "formats").glob("*.expected.json"):
        requests = gw.read_requests(str(path).replace(".expected.json", ".log"))
        requests = requests.with_columns(pl.col("time").dt.truncate("1ms"))
        events = json.loads(path.read_text("utf-8"))
        for ours, event in zip(requests.iter_rows(named=True), events, strict=True):
            raw = event.get("haproxy.http.request.raw_request_line", "").split() or [None, None]
            time, url = event.get("@timestamp"), event.get("url.original", raw[1])
            theirs = {
                "time": time and datetime.fromisoformat(time),
                "method": event.get("http.request.method", raw[0]),
                "status": event.get("http.response.status_code"),
                "bytes": event.get("http.response.body.bytes", event.get("http.response.bytes")),
                "agent": event.get("user_agent.original"),
                "path": url and url.partition("?")[0],
            }
            theirs = {name: value for name, value in theirs.items() if value not in (None, "-")}
            assert {name: ours[name] for name in theirs} == theirs, path.name
            compared += len(theirs)
    assert compared > 550


def test_sites_match_the_reference(shared_data, sites):
    folder = shared_data / "logs" / "sites"
    for row in csv.DictReader((folder / "reference.tsv").read_text().splitlines(), delimiter="\t"):
        name = row.pop("file")
        requests, ledger = gw.read_requests(folder / name), outcomes(sites[name.split("-")[0]])
        seconds = requests["time"].dt.epoch("s")
        assert {name: int(value) for name, value in row.items()} == {
            "lines": sum(ledger.values()),
            "requests": len(requests),
            "unparsed": ledger.get("unparsed", 0),
            "clients": requests["client"].n_unique(),
            **{f"s{n}xx": (requests["status"] // 100 == n).sum() for n in range(2, 6)},
            "bytes": requests["bytes"].sum(),
            "first_utc": seconds.min(),
            "last_utc": seconds.max(),
        }


def pairs(sessions):
    return [(a, b) for (a,), (b,), *_ in sessions.together().rows()]


@pytest.mark.parametrize("name", ["nasa", "fensme", "semicomplete"])
def test_findings_are_about_pages_that_people_read(sites, name):
    found = pairs(sites[name])
    machinery = (
        r"\.(gif|png|jpg|xbm|css|js|ico)$|feed|rss|atom|ajax|sync_comments|battery-in-ubuntu"
    )
    assert found
    assert [page for pair in found[:20] for page in pair if re.search(machinery, page)] == []


def test_nasa_has_an_apollo_13_group(sites):
    groups = sites["nasa"].groups()["pages"].to_list()
    apollo = {f"/history/apollo/apollo-13/apollo-13{end}.html" for end in ("", "-info")}
    assert any(apollo <= set(group) for group in groups)


def test_referrer_spam_makes_no_finding(sites):
    assert not any("windows-8" in page for pair in pairs(sites["semicomplete"]) for page in pair)


def test_a_polled_build_server_has_nothing_to_find(sites, caplog):
    caplog.set_level("INFO", "goeswith")
    assert sites["cask"].together().is_empty()
    assert "Nothing to find" in caplog.text


def test_findings_match_a_count_over_the_sessions(sites):
    visits = [
        (who, set(pages)) for who, pages in sites["nasa"].to_polars()["visitor", "pages"].rows()
    ]
    for (a,), (b,), count, visitors, confidence, lift in sites["nasa"].together()[::10].rows():
        both = [who for who, pages in visits if a in pages and b in pages]
        with_a, with_b = (sum(page in pages for _, pages in visits) for page in (a, b))
        assert (count, visitors) == (len(both), len(set(both)))
        assert confidence == pytest.approx(count / with_a)
        assert lift == pytest.approx(confidence * len(visits) / with_b)
