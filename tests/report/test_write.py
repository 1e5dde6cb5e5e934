import random
import re

import polars as pl
import pytest
import traffic
from articles import articles
from baskets import make_baskets
from selectolax.lexbor import LexborHTMLParser

import goeswith as gw
from goeswith._logs import wording


@pytest.fixture
def write(tmp_path):
    def parsed(result):
        gw.write_report(result, tmp_path / "report.html")
        assert (tmp_path / "report.html").stat().st_size < 10_000_000
        return LexborHTMLParser((tmp_path / "report.html").read_text("utf-8"))

    return parsed


def texts(page, selector):
    return [node.text() for node in page.css(selector)]


def test_a_log_leads_with_its_findings(write, sessions):
    page = write(sessions)
    assert texts(page, "h1") == ["kitchen.example"]
    assert page.css_first("section").id == "read-together"
    assert texts(page, "#read-together td.sentence") == wording.sentences(sessions.together())
    assert texts(page, "#missing-links td.sentence") == wording.sentences(sessions.missing_links())
    lines = [int(cell.attributes["data-value"]) for cell in page.css("#ledger td.bar")]
    assert sorted(lines) == sorted(sessions.ledger["lines"])


def test_no_address_or_user_name_is_in_the_file(write, requests, tmp_path):
    (tmp_path / "ottoline at home").mkdir()
    log = traffic.write_log(requests, tmp_path / "ottoline at home" / "access.log")
    log.write_text(
        log.read_text().replace(" - - [", " - ottoline [") + "203.0.113.77 ottoline\n" * 3000
    )
    with pytest.warns(gw.DataWarning, match="ottoline"):
        page = write(gw.read_logs(log)).html
    assert "of access.log" in page
    assert "ottoline" not in page
    words = set(re.findall(r"[\w.:]+", page))
    assert not words & {*requests["client"], "203.0.113.77"}


def test_a_log_behind_a_proxy_warns_and_shows_what_holds(write, read_log):
    with pytest.warns(gw.DataWarning):
        sessions = read_log(traffic.simulate(traffic.Site(visits=500, behind_cdn=True)))
    page = write(sessions)
    assert sessions.warnings[0] in page.css_first(".warning").text()
    assert "Visits" not in texts(page, "dt")
    assert texts(page, "#top-pages th") == ["Page", "Views"]
    assert page.css("#page-views-over-time .chart")


def test_empty_results_say_why(write, read_log, requests, rules):
    independent = read_log(traffic.simulate(traffic.Site(visits=300, independent=True)))
    for result, reason in [
        (independent, wording.NOTHING_FOUND),
        (read_log(requests.head(500), include=["/nowhere"]), "No line of this log is a page view"),
        (gw.mine([["a"], ["b"]], min_count=2), "A lower minimum support"),
        (gw.mine([["a"], ["b"]], min_count=1), "give no rule"),
        (rules.clear(), "There is no rule"),
    ]:
        assert reason in write(result).css_first(".empty").text()
        assert gw.plot(result).layout.annotations[0].text


def test_each_topic_lists_its_documents_and_seeds(write, clustering):
    page = write(clustering)
    assert texts(page, "#topics td.prose") == clustering.clusters["summary"].to_list()
    shared = [set(words) for words in clustering.seeds["terms"]]
    for (topic,), members in clustering.documents.sort("rank").group_by("cluster"):
        assert texts(page, f"#topic-{topic} td:nth-child(3)") == members["id"].to_list()
    listed = [set(words.split(", ")) - {"…"} for words in texts(page, ".seeds li")]
    assert listed
    assert all(any(words <= seed for seed in shared) for words in listed)


def test_a_mixed_document_sits_between_its_two_topics(write):
    rows = articles()
    first = {row["section"]: row["text"] for row in rows}
    one, other = list(first.values())[:2]
    page = write(gw.cluster([*rows, {"id": "mix", "title": "Both", "text": f"{one} {other}"}]))
    assert texts(page, "#between-two-topics td:first-child")[0] == "Both"


@pytest.mark.filterwarnings("ignore::goeswith.DataWarning")
@pytest.mark.parametrize(
    ("documents", "options"),
    [
        (["apple pie"], {}),
        (["apple pie", "apple pie", ""], {}),
        (["apple pie", "fast car"], {"n_clusters": 2}),
        (articles(), {"n_clusters": 1}),
        (articles(), {"n_clusters": 50, "method": "kmeans"}),
    ],
)
def test_odd_clusterings_have_a_report(write, documents, options):
    result = gw.cluster(documents, **options)
    page = write(result)
    assert len(page.css("details")) == len(result.clusters)
    assert "NaN" not in page.css_first(".chart script").text()


def test_a_huge_result_shows_its_best_part_and_says_so(write):
    found = gw.mine([range(17)] * 2 + [range(3)], min_count=2)
    page = write(found)
    assert "the first 1,000 of 131,071 rows" in page.css_first("#itemsets .cut").text()
    assert texts(page, "#itemsets td.bar")[:8] == ["3"] * 7 + ["2"]
    assert "from the 50,000 most frequent" in page.css_first("#strongest-rules .note").text()


def test_rules_are_ranked_by_lift_whatever_their_order(write, rules):
    lifts = write(rules.reverse()).css("#strongest-rules td.bar")
    best = rules["lift"].sort(descending=True).head(1000)
    assert [float(cell.attributes["data-value"]) for cell in lifts] == best.to_list()


def test_long_texts_cannot_swell_the_file(write):
    names = [f"{number}{'<&' * 150}" for number in range(60)]
    sides = [random.Random(seed).sample(names, 21) for seed in range(2500)]
    rules = pl.DataFrame(
        {"antecedent": [s[1:] for s in sides], "consequent": [s[:1] for s in sides]}
    )
    page = write(rules.with_columns(count=1, confidence=0.5, lift=2.0))
    assert "of 2,500 rows" in page.css_first(".cut").text()


def test_long_titles_cannot_swell_the_file(write):
    rows = [
        {"title": "<&" * 300, "text": f"{row['text']} copy{copy}"}
        for copy in range(40)
        for row in articles()
    ]
    assert "The map draws on" in write(gw.cluster(rows)).css_first("#map-of-documents").text()


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_condensed_itemsets_give_their_own_rules(write, kind):
    found = gw.mine(make_baskets(), min_count=40, kind=kind)
    assert len(write(found).css("#strongest-rules tbody tr")) == len(found.rules())


def test_other_tables_of_rules_are_accepted(write, sessions, rules):
    gaps = rules.head(30).with_columns(
        lift=pl.Series([None, float("nan"), *range(28)], dtype=float)
    )
    for table, count in [(sessions.together(), None), (rules.head(9).to_pandas(), 9), (gaps, 28)]:
        assert len(write(table).css("#strongest-rules tbody tr")) == (count or len(table))


def test_a_wrong_argument_is_named_and_leaves_the_old_file(sessions, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(gw.InputError, match="Cannot show a list"):
        gw.write_report([], path)
    with pytest.raises(gw.InputError, match="lacks antecedent"):
        gw.write_report(sessions.pages, path)
    with pytest.raises(gw.Error, match="Cannot write"):
        gw.write_report(sessions, tmp_path / "absent" / "report.html")
    assert path.read_text() == "old"
