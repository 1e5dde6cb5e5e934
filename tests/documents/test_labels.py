"""Labels and summaries of clusters that the tests set, so that no method decides them."""

import re

import polars as pl
import pytest

import goeswith as gw
from goeswith._documents.columns import as_documents, full_texts
from goeswith._documents.describe import describe
from goeswith._documents.language import choose_language
from goeswith._documents.terms import count_terms
from goeswith._documents.titles import site_names, without_numbering

WEATHER = [
    ("Rain tomorrow", "The weather forecast promises rain over the coast."),
    ("Snow at last", "Our weather forecast has snow for the hills."),
    ("A dry week", "No clouds show in the weather forecast."),
]


def described(*clusters, query="", url=None):
    """Each cluster is a list of (title, text), best first. One about the weather is added."""
    rows = [
        {"title": title, "text": text, "cluster": cluster, "rank": rank, "url": url}
        for cluster, documents in enumerate([*clusters, WEATHER])
        for rank, (title, text) in enumerate(documents, 1)
    ]
    table = pl.DataFrame(rows)
    ranked = as_documents(table).with_columns(table["cluster"], table["rank"])
    language = choose_language("auto", full_texts(ranked))
    return describe(ranked, count_terms(full_texts(ranked), language), language, query)


def label(documents, query=""):
    return described(documents, query=query)["label"][0]


def untitled(*texts):
    return [("", text) for text in texts]


def test_a_phrase_that_all_documents_have_stands_alone():
    assert described()["label"].to_list() == ["weather forecast"]


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("USS Hornet", "hornet"),
        ("El Niño", "niño"),
        ("Battle of the Coral Sea", "coral sea"),
        ("Fahrenheit 451", "fahrenheit"),
        ("Rubik's Cube", "cube"),
        ("Six Nations", ""),
        ("B-52 Stratofortress", "b-52"),
        ("PL/Tcl", ""),
    ],
)
def test_a_name_is_given_whole(name, query):
    texts = [f"They wrote about {name} again.", f"Why {name} mattered.", f"We saw {name}, too."]
    assert label(untitled(*texts), query) == name


def test_a_mixed_cluster_is_named_by_its_strands():
    topics = ["wine"] * 4 + ["hotels"] * 3 + ["bands"] * 2 + ["chess", "yoga", "moss"]
    places = "Lyon Oslo Bern Riga Cork Graz Pisa Faro Kiel Lund Metz Bonn".split()  # noqa: SIM905
    texts = [f"{place} has its {topic}." for topic, place in zip(topics, places, strict=True)]
    assert label(untitled(*texts)) == "wine, hotels, bands"


def test_the_name_of_a_site_is_no_label():
    pages = [
        ("Mirage (1965) - Ripe Melons", "Ripe Melons reviews this thriller."),
        ("Mirage (1995) - Ripe Melons", "A thriller, rated on Ripe Melons."),
        ("Ripe Melons: Mirage", "The thriller at Ripe Melons."),
    ]
    assert label(pages, "mirage") == "thriller"


def test_site_names():
    titles = ["Cats | The Pet Shed", "Dogs - Big Barn", "Hens - Big Barn", "Fish - Feeding"]
    urls = ["https://www.petshed.example/cats", None, None, None]
    names = [["The Pet Shed", "petshed"], ["Big Barn"], ["Big Barn"], []]
    assert site_names(titles, urls, "") == names
    assert site_names(["Art - Parties"], ["http://m.art.co.uk:81/"], "") == [["art"]]


def test_credits_code_and_repeated_headings_are_no_label():
    changes = ["Repaired the cache", "Emptied a stale cache", "The cache is shared", "A cache grew"]
    texts = [
        f"Return Value\n\n{change} (Ada Quill).\n\nconn = open_conn(conn, {n});"
        for n, change in enumerate(changes)
    ]
    assert label(untitled(*texts)) == "cache"


def test_pages_take_the_name_and_the_opening_of_their_table_of_contents(tmp_path):
    sections = {
        "Chapter 2. Herbs of the South": ["Basil", "Thyme", "Sage", "Rosemary"],
        "Chapter 3. Tools": ["Spades", "Rakes", "Shears", "Hoes"],
    }

    def write(title, body, entries=()):
        links = "".join(f'<li><a href="{entry}.html">{entry}</a>' for entry in entries)
        (tmp_path / f"{title}.html").write_text(f"<title>{title}</title><p>{body}<ul>{links}")

    everything = [title for name, pages in sections.items() for title in (name, *pages)]
    write("Home", "", everything)
    write("Site map", "", everything[::-1])
    for (name, pages), word in zip(sections.items(), ["leaves", "handles"], strict=True):
        write(name, f"All have {word}.", pages)
        for page in pages:
            write(page, f"{page} will do well if you look after the {word} in every season.")
    pages = dict(gw.read_documents(tmp_path)["title", "text"].rows())
    herbs, tools = ([(t, pages[t]) for t in (*some, name)] for name, some in sections.items())
    found = described(herbs, tools)
    assert found["label"][0] == "Herbs of the South"
    assert found["label"][1].startswith("Tools")
    assert described(herbs, tools, url="https://herbs.example/")["label"][0] == "Herbs of the South"


def test_a_summary_starts_with_the_document_that_is_named_for_the_topic():
    opening = "A sourdough starter is flour and water in which wild yeast has been left to grow."
    pages = [
        ("Feeding", "Feed the sourdough starter with rye flour and warm water each day."),
        ("Storing", "A sourdough starter keeps for weeks in a jar, with flour on top."),
        ("Sourdough starter", f"{opening} It smells sour."),
    ]
    assert described(pages)["summary"][0].startswith(opening)


def test_a_summary_passes_over_the_scraps_of_a_snippet():
    whole = "The heron will stand for hours in the same place, without so much as a sound."
    snippets = [
        "... heron colony, heron nests and shallow water where the heron takes fish. ...",
        "Heron. ... and then a heron took the fish from the shallow water of the colony.",
        whole,
    ]
    assert described(untitled(*snippets))["summary"][0] == whole


def test_a_summary_comes_from_documents_that_the_label_fits():
    stray = "Harbour Kilns is a pottery with wheels, glazes, clay, classes and open evenings."
    texts = [
        f"At the {place} a grey heron came down again, as it had done so often before."
        for place in ("weir", "lock", "mill", "ford")
    ]
    found = described(untitled(stray, *texts))
    assert "heron" in found["label"][0]
    assert "heron" in found["summary"][0].split(".")[0]


def test_capitals_in_titles_do_not_decide_a_spelling():
    pages = [(f"{verb} Rye Bread", "It is not hard.") for verb in ("Baking", "Storing", "Slicing")]
    assert label([*pages, ("", "We all like rye bread.")]) == "rye bread"


def test_a_heading_in_plain_text_is_no_part_of_the_sentence_after_it():
    sentence = "Tomatoes ripen faster when the lower leaves are taken off\nin late summer."
    summary = described(untitled(f"Ripening\n{sentence}"))["summary"][0]
    assert summary == sentence.replace("\n", " ")


def test_no_two_clusters_share_a_phrase():
    labels = described(WEATHER, WEATHER)["label"].str.split(", ").explode()
    assert labels.is_unique().all()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            [
                "Abra la base de datos y haga lo que quiera.",
                "Una base de datos es para todos los que la usan.",
                "No hay nada en la base de datos, pero se puede ver.",
            ],
            "base de datos",
        ),
        (
            [
                "Ergibt das, was in der Tabelle ist und nicht mehr.",
                "Es ergibt sich aus einer Tabelle, die wir haben.",
                "Die Tabelle ergibt auch nur das, was sie soll.",
            ],
            "Tabelle",
        ),
    ],
)
def test_other_languages(texts, expected):
    assert gw.cluster(texts, n_clusters=1).clusters["label"].item() == expected


@pytest.mark.parametrize(
    ("title", "bare"),
    [
        ("Chapter 53. System Catalogs", "System Catalogs"),
        ("Appendix E. Release Notes", "Release Notes"),
        ("F.12. dblink", "dblink"),
        ("John F. Kennedy", "John F. Kennedy"),
        ("U.S. Navy", "U.S. Navy"),
        ("Apollo 13: the film", "Apollo 13: the film"),
    ],
)
def test_numbering(title, bare):
    assert without_numbering(title) == bare


def test_bbc(shared_data):
    news = pl.read_ndjson(shared_data / "documents" / "bbc.jsonl.gz")
    parts = news.sort("label").partition_by("label")
    labels = described(*(part["title", "text"].rows() for part in parts))["label"]
    wanted = ["econom|market", "film|music", "election|Labour", "game|match", "technology|computer"]
    assert all(map(re.search, wanted, labels))
