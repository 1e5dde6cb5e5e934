"""Each report as a reader meets it, in Chromium."""

import itertools

import polars as pl
import pytest
from articles import articles
from baskets import make_baskets

import goeswith as gw

RESULTS = {"sessions": 3, "clustering": 1, "itemsets": 3, "rules": 2}  # With their charts.
MARKS = ".point, .sankey-link"
MARKUP = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(1)",
    "<a href='//x.test'>y</a>",
    "<i>a</i><br>&amp;$x$",
    "<!--%{x}{{7*7}}\"'",
]


def column(table, number):
    return table.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()


def numbers(table, number):
    return [float(text.replace(",", "")) for text in column(table, number)]


def assert_no_markup_took_effect(page):
    assert page.locator("img, .chart a, .chart tspan[style*=italic], td i:not(.mark)").count() == 0
    assert page.locator("script:not([type])").count() == 2


def hover_texts(page, chart):
    """What the tooltips of a chart's markers say."""
    return page.locator(chart).evaluate(
        """(chart) => chart.data.flatMap((trace, curveNumber) =>
            (trace.hovertext ?? []).slice(0, 15).map((_, pointNumber) => {
                Plotly.Fx.hover(chart, [{ curveNumber, pointNumber }]);
                const text = chart.querySelector(".hovertext").textContent;
                Plotly.Fx.unhover(chart);
                return text;
            }))"""
    )


@pytest.mark.parametrize("width", [1200, 360])
@pytest.mark.parametrize("name", RESULTS)
def test_charts_are_drawn_and_all_fits(visit, request, name, width):
    page = visit(request.getfixturevalue(name), width)
    charts = page.locator(".chart").all()
    assert len(charts) == RESULTS[name]
    assert all(chart.locator(MARKS).count() > 3 for chart in charts)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for chart in charts:
        boxes = chart.locator(".annotation-text").evaluate_all(
            "(texts) => texts.map((text) => text.getBoundingClientRect().toJSON())"
        )
        for a, b in itertools.combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0


@pytest.mark.parametrize(
    ("name", "card", "heading", "number", "word"),
    [
        ("sessions", "#top-pages", "Views", 2, "COFFEE"),
        ("clustering", "#topic-0", "Rank", 1, "bread"),
        ("itemsets", "#itemsets", "Baskets", 3, "jam"),
        ("rules", "#strongest-rules", "Count", 3, "red wine"),
    ],
)
def test_tables_sort_and_filter(visit, request, name, card, heading, number, word):
    table = visit(request.getfixturevalue(name)).locator(card)
    cells = table.locator(f"td:nth-child({number})").all_text_contents()
    every, ranked = sorted(float(text.replace(",", "")) for text in cells), numbers(table, number)
    for expected in (every[::-1][:10], every[:10], ranked):
        table.get_by_role("button", name=heading).click()
        assert numbers(table, number) == expected

    table.get_by_role("button", name="Show more").click()
    assert len(column(table, 1)) == min(35, len(every))

    rows = table.locator("tbody tr").all_text_contents()
    matching = [row for row in rows if word.lower() in row.lower()]
    assert 0 < len(matching) < len(rows)
    table.get_by_role("searchbox").fill(word)
    assert table.locator("tbody tr:visible").all_text_contents() == matching[:35]
    table.get_by_role("searchbox").fill("no such words")
    assert table.locator("output").inner_text() == "No match"


def test_a_topics_label_opens_its_documents(visit, clustering):
    page = visit(clustering)
    page.locator("#topics a").nth(2).click()
    best = clustering.documents.filter(cluster=2).sort("rank")["title"]
    assert column(page.locator("#topic-2"), 2) == best.head(10).to_list()


def test_the_page_and_its_charts_follow_the_theme(visit, sessions):
    page = visit(sessions, color_scheme="dark")
    look = """() => [getComputedStyle(document.body).color,
                     getComputedStyle(document.querySelector(".annotation-text")).fill]"""
    assert page.evaluate(look) == ["rgb(228, 233, 239)"] * 2
    page.locator("#theme").click()
    assert page.evaluate(look) == ["rgb(31, 35, 40)"] * 2


def test_markup_in_items_stays_text(visit):
    names = dict(zip(["pasta", "tomatoes", "cheese", "red wine", "beer"], MARKUP, strict=True))
    baskets = [[names[item] for item in basket if item in names] for basket in make_baskets()]
    page = visit(gw.mine([*baskets, *[MARKUP[:1] + MARKUP[-1:]] * 900], min_count=5))
    assert set(page.locator("#itemsets td.items span").all_text_contents()) == set(MARKUP)
    assert set(page.locator("#strongest-rules td span").all_text_contents()) == set(MARKUP)
    drawn = page.locator(".annotation-text").all_text_contents()
    assert drawn
    assert {text.replace(" ", "") for text in drawn} <= {text.replace(" ", "") for text in MARKUP}
    for chart in ("#graph-of-rules .chart", "#support-confidence-and-lift .chart"):
        assert any("<img src=x" in text for text in hover_texts(page, chart))
    assert_no_markup_took_effect(page)


def test_markup_in_pages_stays_text(visit, read_log, requests):
    tag = "<i>%{x}&amp;<img>"
    marked = pl.col("url", "referrer").str.replace("/(bread|coffee|pasta)/", f"/$1/{tag}")
    page = visit(read_log(requests.with_columns(marked), exclude=["/articles/*", "/"]))
    cards = ["read-together", "map-of-pages", "flows", "top-pages", "entry-pages", "exit-pages"]
    for card in [*cards, "missing-links", "broken-links"]:
        assert tag in page.locator(f"#{card} table").text_content()
    for labels in (".annotation-text", ".node-label"):
        assert any(tag in text for text in page.locator(labels).all_text_contents())
    assert any(tag in text for text in hover_texts(page, "#map-of-pages .chart"))
    page.locator(".sankey-node", has_text=tag).first.locator(".node-rect").hover(force=True)
    assert tag in page.locator("#flows .hovertext").first.text_content()
    assert_no_markup_took_effect(page)


def test_markup_in_documents_stays_text_and_only_the_web_is_linked(visit):
    urls = ['https://a.test/"><img>', "javascript:alert(1)", " JaVaScRiPt:1", "data:,x", "//a.test"]
    rows = [
        {**row, "id": f"{text}{number}", "title": text, "url": url}
        for number, (row, text, url) in enumerate(
            zip(articles(), itertools.cycle(MARKUP), itertools.cycle(urls))
        )
    ]
    result = gw.cluster(pl.DataFrame(rows))
    result.clusters = result.clusters.with_columns(
        label=pl.lit(MARKUP[3]), summary=pl.lit(MARKUP[1]), terms=pl.lit(MARKUP)
    )
    page = visit(result)
    assert set(page.locator("details td:nth-child(2)").all_text_contents()) == set(MARKUP)
    assert set(page.locator("details td:nth-child(3)").all_text_contents()) == {
        row["id"] for row in rows
    }
    assert set(page.locator("td.prose").all_text_contents()) == {MARKUP[1]}
    assert set(page.locator("#topics small, summary span").all_text_contents()) == {
        ", ".join(MARKUP)
    }
    labels = page.locator("td.topic a, summary b, .annotation-text").all_text_contents()
    assert set(labels) == {MARKUP[3]}
    assert all(any(map(text.startswith, MARKUP)) for text in hover_texts(page, ".chart"))
    links = page.locator("a:not([href^='#'])").evaluate_all(
        "a => a.map(a => a.getAttribute('href'))"
    )
    assert set(links) == {urls[0]}
    assert_no_markup_took_effect(page)
