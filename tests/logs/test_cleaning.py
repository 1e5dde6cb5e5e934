"""From requests to page views: pages' names, bots, sites and proxies."""

import itertools
import random
import re
from datetime import timedelta

import pytest
from log_lines import FIREFOX, line, outcomes, person, visit, visits, write

import goeswith as gw


@pytest.fixture
def read(tmp_path):
    def read(lines, **options):
        sessions = gw.read_logs(write(tmp_path / "access.log", lines), **options)
        assert sessions.ledger["lines"].sum() == len(lines)
        return sessions

    return read


def pages(sessions):
    return dict(sessions.pages["page", "views"].rows())


def crowd(visitors, pages=("/", "/a"), first=0, **options):
    return [text for n in range(first, first + visitors) for text in visit(n, pages, **options)]


@pytest.mark.parametrize(
    ("url", "page"),
    [
        ("/docs/", "/docs"),
        ("//docs//index.php", "/docs"),
        ("/Default.aspx", "/"),
        ("/cart;jsessionid=A1", "/cart"),
        ("/a%20b+c", "/a b+c"),
        ("/100%", "/100%"),
        ("/line%0Abreak", "/line%0Abreak"),
        ("/docs/api/intro", "/docs/api/intro"),
        ("/feeding-cats", "/feeding-cats"),
        ("/manual.pdf", "/manual.pdf"),
    ],
)
def test_the_name_of_a_page(read, url, page):
    assert visits(read([line(url)])) == [[page]]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (line("/a.WOFF2?v=1"), "asset"),
        (line("/_next/image?url=x"), "asset"),
        (line("/blog/feed/"), "feed"),
        (line("/?feed=rss2"), "feed"),
        (line("/api/cart"), "machine endpoint"),
        (line("/a?_rsc=1x"), "machine endpoint"),
        (line("/wp-admin/admin-ajax.php"), "machine endpoint"),
        (line("/wp-admin/post.php"), "machine endpoint"),
        (line(status=204), "machine endpoint"),
        (line(method="POST"), "not a GET"),
        (line(status=302), "redirect"),
        (line(status=404), "error"),
        (line(status=304), "page view"),
        (
            line(agent="Mozilla/5.0 (KHTML, like Gecko; compatible; ChatGPT-User/1.0)"),
            "bot: agent",
        ),
        (line(agent=f"{FIREFOX} NeverHeardOfBot/1"), "bot: agent"),
        (line(agent="Go-http-client/2.0"), "bot: agent"),
        (
            line(agent="Mozilla/5.0 (Linux; Android 9; CUBOT X19) AppleWebKit/537.36 Chrome/120"),
            "page view",
        ),
        (line(agent="Lynx/2.9.0 SSL-MM/1.4.1"), "page view"),
    ],
)
def test_the_outcome_of_a_line(read, text, outcome):
    sessions = read([text])
    assert outcomes(sessions) == {outcome: 1}
    tables = sessions.together(), sessions.groups(), sessions.transitions(), sessions.broken_links()
    assert all(table.is_empty() for table in (*tables, sessions.missing_links()))
    assert len(sessions.views) == len(sessions.pages) == len(sessions) == (outcome == "page view")


QUERIES = [
    *(f"/?p={n % 2}&utm_source=mail&ver=3" for n in range(8)),
    "/?p=77",
    *(f"/reset?ticket=secret{n}" for n in range(4)),
    *(["/view.cgi?Topic"] * 3),
    *(["/a?to=ann%40mail.example"] * 3),
]


def test_only_shared_query_values_name_a_page(read):
    found = pages(read([line(url, client=person(n)) for n, url in enumerate(QUERIES)]))
    assert found == {"/?p=0": 4, "/?p=1": 4, "/?p=*": 1, "/reset": 4, "/view.cgi?Topic": 3, "/a": 3}


def test_one_visitor_cannot_share_a_value(read):
    assert pages(read([line(f"/a?ticket=x&n={n}", 60 * n * n) for n in range(5)])) == {"/a": 5}


@pytest.mark.parametrize(
    ("keep", "page"), [("none", "/a"), ("all", "/a?b=1&utm_id=2"), (["utm_id"], "/a?utm_id=2")]
)
def test_keep_query(read, keep, page):
    assert visits(read([line("/a?utm_id=2&b=1")], keep_query=keep)) == [[page]]


def test_include_and_exclude(read):
    lines = [line(url) for url in ("/docs/", "/docs/a.png", "/docs/old[1]", "/b", "/b.png")]
    sessions = read(lines, include=["/docs/*"], exclude="*/o[k-m]d*")
    assert visits(sessions) == [["/docs", "/docs/a.png"]]
    assert outcomes(sessions) == {"page view": 2, "asset": 1, "excluded": 2}


def test_a_session_ends_after_more_than_the_timeout(read):
    lines = [
        line("/a", 0),
        line("/b", 600),
        line("/c", 1201),
        line("/d", 1201, agent=FIREFOX + "1"),
    ]
    sessions = read(lines, timeout=timedelta(minutes=10))
    assert sessions.to_polars()["visitor", "pages"].rows() == [
        (0, ["/a", "/b"]),
        (0, ["/c"]),
        (1, ["/d"]),
    ]


def uneven(count, low, high):
    chance = random.Random(0)
    return itertools.accumulate(chance.randint(low, high) for _ in range(count))


STYLE = line("/site.css")
BOTS = {
    "bot: agent": [line(agent="-")],
    "bot: robots.txt or probes": [line("/robots.txt"), STYLE, line()],
    "bot: no assets": [line(f"/{at}", at) for at in uneven(3, 20, 90)],
    "bot: rate": [STYLE, *(line(f"/{n}", at) for n, at in enumerate(uneven(40, 0, 3)))],
    "polling": [STYLE, *(line("/scores", 300 * n) for n in range(12))],
}


@pytest.mark.parametrize("outcome", BOTS)
def test_bots_by_behaviour(read, outcome):
    lines = crowd(30) + BOTS[outcome]
    ledger = outcomes(read(lines))
    assert ledger["page view"] == 60
    assert outcomes(read(lines, keep_bots=True))["page view"] == 60 + ledger[outcome]


def unlinked(pages, client="10.0.0.1"):
    return [line(f"/{n}", at, client) for n, at in enumerate(uneven(pages, 20, 200))]


def test_with_assets_on_a_cdn_many_pages_and_no_referrer_mark_a_bot(read):
    people = crowd(30, assets=False) + unlinked(5, person(90))
    people += [line("/", 90_000 * day + day**3, person(91)) for day in range(8)]
    people += [*unlinked(9, person(92)), line("/site.css", client=person(92))]
    ledger = outcomes(read(people + unlinked(6)))
    assert (ledger["page view"], ledger["bot: no referrers"]) == (60 + 5 + 8 + 9, 6)


def test_a_site_that_strips_its_referrers_loses_nobody(read):
    lines = [re.sub('"https://site[^"]*"', '"-"', text) for text in crowd(30, assets=False)]
    assert outcomes(read(lines + unlinked(9))) == {"page view": 69}


def test_the_ranges_of_one_file_are_one_view(read):
    lines = [line("/a.pdf"), line("/b", 3), line("/a.pdf", 5, person(1), status=206)]
    lines += [line("/a.pdf", at, status=206) for at in (*range(40), 9000)]
    sessions = read(lines)
    assert visits(sessions) == [["/a.pdf", "/b"], ["/a.pdf"], ["/a.pdf"]]
    assert outcomes(sessions) == {"page view": 4, "further range": 40}


@pytest.mark.parametrize("client", ["3.172.64.9", "167.82.230.1", "2a04:4e42::7", "35.191.2.2"])
def test_a_cdn_is_known_by_its_addresses(read, client):
    with pytest.warns(gw.DataWarning, match="cannot tell visitors apart"):
        read([line(client=client)])


def test_rules_stand_down_where_the_log_cannot_bear_them(read):
    assert outcomes(read([line(client=person(n), agent="-") for n in range(5)])) == {"page view": 5}
    cached = crowd(25) + crowd(75, first=25, assets=False)
    assert outcomes(read(cached))["page view"] == 200
    unlinked = [re.sub('"https[^"]*"', '"-"', text) for text in cached[:140] + crowd(45, first=100)]
    assert outcomes(read(unlinked))["page view"] == 180
    common = [text.split(' "https')[0] for text in crowd(30) + crowd(5, first=30, assets=False)]
    assert outcomes(read(common))["page view"] == 70


@pytest.mark.parametrize(("delay", "size"), [(1, 9000), (12, 48)])
def test_what_a_page_fetches_by_itself_is_no_page(read, delay, size):
    lines = crowd(30)
    for n in range(30):
        lines.append(
            line("/a/likes", 57 + delay, person(n), referrer="https://site.example/a", size=size)
        )
    assert pages(read(lines)) == {"/": 30, "/a": 30}
    assert "/a/likes" in pages(read(lines, include="/a*"))


def test_sites_in_one_folder_stay_apart(tmp_path):
    write(tmp_path / "access.log.shop.1", crowd(3, site="www.shop.example"))
    write(tmp_path / "access.log.shop", [line("/late", 9000)])
    write(tmp_path / "access.log.blog", crowd(2, site="blog.example"))
    assert pages(gw.read_logs(tmp_path)) == {
        **{"shop.example/": 3, "shop.example/a": 3, "shop.example/late": 1},
        **{"blog.example/": 2, "blog.example/a": 2},
    }
    blog = gw.read_logs(tmp_path, site="https://WWW.blog.example/")
    assert (pages(blog), outcomes(blog)["other site"]) == ({"/": 2, "/a": 2}, 7)
    with pytest.raises(gw.InputError, match=r"They cover shop\.example, blog\.example"):
        gw.read_logs(tmp_path, site="news.example")


def test_a_stray_host_does_not_make_a_second_site(read):
    sessions = read([*crowd(60), line("http://elsewhere.example/")])
    assert (pages(sessions), outcomes(sessions)["other site"]) == ({"/": 60, "/a": 60}, 1)


def behind_proxy(forwarded):
    return [
        line(page, 100 * n + 40 * step, "10.9.0.1", agent=f"{FIREFOX}.{n % 12}", referrer=referrer)
        + f' "{person(n)}"' * forwarded
        for n in range(100)
        for step, (page, referrer) in enumerate([("/a", "-"), ("/b", "https://site.example/a")])
    ]


def test_a_proxy_gives_the_remedy_in_place_of_findings(read):
    with pytest.warns(gw.DataWarning, match="set_real_ip_from"):
        sessions = read(behind_proxy(forwarded=False))
    assert sessions.pages["page", "views", "visitors"].rows() == [
        ("/a", 100, None),
        ("/b", 100, None),
    ]
    assert sessions.transitions()["source", "target", "count"].rows() == [("/a", "/b", 100)]
    with pytest.raises(gw.InputError, match="cannot tell visitors apart"):
        gw.mine(sessions)
    assert len(read(behind_proxy(forwarded=True))) == 100


def test_a_scraper_that_changes_its_agent_is_no_proxy(read):
    scraper = [line(f"/{n}", 7 * n, agent=f"{FIREFOX}.{n % 40}") for n in range(200)]
    sessions = read(crowd(50) + scraper)
    assert (sessions.warnings, outcomes(sessions)["page view"]) == ((), 100)


@pytest.mark.parametrize(
    "options",
    [{"timeout": 30}, {"keep_query": "p"}, {"include": [1]}, {"site": 1}, {"work_dir": "absent"}],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(gw.InputError, match=next(iter(options))):
        read([line()], **options)
