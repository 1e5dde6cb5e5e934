"""Findings, on small logs and on simulated traffic whose truth is known."""

import polars as pl
import pytest
from log_lines import line, person, visit, write
from traffic import Site, shares_kept, simulate, write_log

import goeswith as gw
from goeswith._logs.wording import sentences

SEEDS = (401, 402, 403)


def read_simulated(tmp_path, site, seed):
    requests = simulate(site, seed)
    return requests, gw.read_logs(write_log(requests, tmp_path / "access.log"))


def as_sets(groups):
    return {frozenset(group) for group in groups}


@pytest.mark.parametrize("seed", SEEDS)
def test_planted_groups_are_found_and_bots_dropped(tmp_path, seed):
    requests, sessions = read_simulated(tmp_path, Site(), seed)
    people, bots = shares_kept(requests, sessions.views)
    assert people >= 0.98
    assert bots <= 0.05
    assert as_sets(sessions.groups()["pages"]) == as_sets(Site().groups)
    assert sessions.broken_links()["source", "target"].rows() == [("/pasta/ragu", "/pasta/lasagne")]
    missing = sessions.missing_links().select(pl.concat_list("antecedent", "consequent"))
    others = ("/coffee/pour-over", "/coffee/espresso", "/coffee/cold-brew")
    assert as_sets(missing.to_series()) == as_sets((page, "/coffee/grinders") for page in others)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("share", [0.9, 1.0])
def test_people_are_kept_when_a_cdn_serves_the_assets(tmp_path, share, seed):
    requests, sessions = read_simulated(tmp_path, Site(assets_on_cdn=share), seed)
    people, bots = shares_kept(requests, sessions.views)
    assert people >= 0.98
    assert bots <= 0.16  # A ninth of their views are single ones, like those of people.


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("visits", [300, 15_000])
def test_independent_pages_give_no_findings(tmp_path, visits, seed):
    _, sessions = read_simulated(tmp_path, Site(visits, independent=True), seed)
    assert len(sessions) > 0.9 * visits
    assert sessions.together().is_empty()
    assert sessions.groups().is_empty()


@pytest.mark.parametrize("seed", SEEDS)
def test_clients_hidden_by_a_cdn_give_no_findings(tmp_path, seed):
    with pytest.warns(gw.DataWarning, match="cannot tell visitors apart"):
        _, sessions = read_simulated(tmp_path, Site(behind_cdn=True), seed)
    assert all(
        t.is_empty() for t in (sessions.together(), sessions.groups(), sessions.missing_links())
    )
    assert ("/pasta/ragu", "/pasta/lasagne") in sessions.broken_links()["source", "target"].rows()


def test_two_busy_sites_do_not_make_each_other_look_associated(tmp_path):
    for seed in SEEDS:
        requests = simulate(Site(independent=True), seed)
        named = requests.with_columns(pl.col("referrer").str.replace("kitchen", f"site{seed}"))
        write_log(named, tmp_path / f"site{seed}.log")
    sessions = gw.read_logs(tmp_path)
    assert sessions.pages["page"].str.extract("^site(...)").n_unique() == len(SEEDS)
    assert sessions.together().is_empty()


def background():
    return [text for n in range(100, 200) for text in visit(n, [f"/other/{n % 20}"])]


def test_a_finding_reads_as_a_sentence(tmp_path):
    lines = [text for n in range(12) for text in visit(n, ["/b", "/a"][n // 10 :])]
    lines += [text for n in range(12, 20) for text in visit(n, ["/b"])]
    sessions = gw.read_logs(write(tmp_path / "log", lines + background()))
    assert sentences(sessions.together()) == [
        "Of the 12 visits to /a, 10 also saw /b, 6 times the usual rate."
    ]
    assert sessions.groups()["pages", "count", "visitors"].rows() == [(["/a", "/b"], 10, 10)]
    assert sessions.missing_links().is_empty()


def test_two_peoples_habit_is_no_finding(tmp_path):
    days = [text for n in range(16) for text in visit(n % 2, ["/a", "/b"], at=4000 * n * n)]
    sessions = gw.read_logs(write(tmp_path / "log", days + background()))
    assert sessions.pages.row(0) == ("/a", 16, 2, 16, 0)
    assert sessions.together().is_empty()


def test_a_hub_does_not_swamp_the_list(tmp_path):
    lines = [text for n in range(150) for text in visit(n, ["/hub", f"/spoke/{n % 10}"])]
    lines += [text for n in range(150, 170) for text in visit(n, ["/a", "/b"][: 1 + (n < 160)])]
    lines += [text for n in range(170, 180) for text in visit(n, ["/b"])]
    lines += [text for n in range(200, 1200) for text in visit(n, [f"/other/{n % 50}"])]
    found = gw.read_logs(write(tmp_path / "log", lines)).together()["consequent"].explode()
    assert found.to_list() == ["/hub"] * 3 + ["/b"] + ["/hub"] * 7


def test_transitions_trust_the_referrer_and_else_the_order(tmp_path):
    tabs = [
        *visit(1, ["/list", "/a"]),
        line("/b", 99, person(1), referrer="http://site.example/list"),
    ]
    sessions = gw.read_logs(write(tmp_path / "combined", tabs))
    assert sessions.transitions().rows() == [("/list", "/a", 1, 1, 0.5), ("/list", "/b", 1, 1, 0.5)]
    assert sessions.views["referrer"].to_list() == ["google.com", "/list", "/list"]
    common = gw.read_logs(write(tmp_path / "common", [text.split(' "http')[0] for text in tabs]))
    assert common.transitions()["source", "target"].rows() == [("/a", "/b"), ("/list", "/a")]


def test_missing_links_need_referrers_that_name_pages(tmp_path, caplog):
    caplog.set_level("INFO", "goeswith")
    lines = [text for n in range(12) for text in visit(n, ["/a", "/b"])] + background()
    origin_only = [text.replace("example/a", "example/") for text in lines]
    sessions = gw.read_logs(write(tmp_path / "log", origin_only))
    assert (len(sessions.together()), len(sessions.missing_links())) == (1, 0)
    assert "referrers do not show" in caplog.text


def test_only_the_sites_own_links_can_be_broken(tmp_path):
    lines = visit(1, ["/a"]) + [
        line(url, 99, person(1), 404, referrer)
        for url, referrer in [
            ("/gone", "https://www.site.example/a/"),
            ("/gone.png", "https://site.example/a"),
            ("/favicon.ico", "https://site.example/a"),
            ("/typo", "https://forum.example/thread"),
        ]
    ]
    broken = gw.read_logs(write(tmp_path / "log", lines)).broken_links()
    assert broken.rows() == [("/a", "/gone", 1, 1), ("/a", "/gone.png", 1, 1)]
