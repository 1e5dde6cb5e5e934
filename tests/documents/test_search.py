import polars as pl
import pytest
from articles import articles, write
from hypothesis import given
from hypothesis import strategies as st

import goeswith as gw

MAGAZINE = pl.DataFrame(articles())


def found(query, texts, **options):
    return gw.search(query, pl.DataFrame({"text": texts}), **options)["id"].to_list()


def test_files_are_searched_by_stem_with_titles_first(tmp_path):
    write(tmp_path / "articles.jsonl")
    results = gw.search("Telescopes", tmp_path)
    assert results.columns == ["id", "title", "text", "url"]
    assert results["title"][0] == "Choosing a first telescope"
    assert set(results["id"]) == {row["id"] for row in articles() if "telescope" in row["text"]}
    assert gw.search("Telescopes", tmp_path, top=3).equals(results.head(3))


def test_documents_with_every_word_lead():
    texts = ["jaguar jaguar jaguar", "cars", "an old jaguar among many other fine cars", "dogs"]
    assert found("the jaguar cars", texts)[0] == 2
    assert sorted(found("the jaguar cars", texts)) == [0, 1, 2]


def test_short_documents_lead_long_ones():
    assert found("jaguar", ["jaguar " + "filler " * 50, "jaguar cubs", "a", "b", "c"]) == [1, 0]


def test_numbers_stop_words_and_unspaced_scripts_can_be_found():
    assert found("404", ["error 404", "error 500"]) == [0]
    assert found("The Who", ["the who play", "a band plays"]) == [0]
    assert found("利率", ["银行宣布降低利率", "球队赢得了比赛"]) == [0]


@pytest.mark.parametrize("query", ['"saturn', "saturn AND (", "NOT saturn", "x:saturn*", "-saturn"])
def test_the_query_is_never_syntax(query):
    assert gw.search(query, MAGAZINE)["title"].to_list() == ["The rings of Saturn"]


@given(st.text(min_size=1).filter(str.strip))
def test_any_query_is_answered(query):
    assert set(found(query, ["one text", "another"])) <= {0, 1}


@pytest.mark.parametrize(("query", "top"), [(" ", 5), (None, 5), ("x", 0), ("x", 1.5)])
def test_bad_options(query, top):
    with pytest.raises(gw.InputError, match="must be"):
        gw.search(query, MAGAZINE, top=top)
