import pytest
from selectolax.lexbor import LexborHTMLParser

import goeswith as gw


def first_row(result):
    page = LexborHTMLParser(result._repr_html_())
    assert page.css_first("strong").text() == repr(result).strip("<>")
    assert len(page.css("tr")) <= 9
    return [cell.text() for cell in page.css("tr:nth-child(2) td")]


def test_each_result_shows_its_best_rows(sessions, clustering, itemsets):
    assert first_row(sessions)[0] == sessions.together()["antecedent"][0][0]
    assert first_row(clustering)[2] == clustering.clusters["label"][0]
    assert first_row(itemsets)[2] == f"{itemsets.to_polars()['count'].max():,}"
    assert first_row(gw.mine([["a"], ["b"]], min_count=2)) == []


def test_markup_stays_text():
    assert first_row(gw.mine([["<img src=x>\x1b"]], min_count=1))[0] == "<img src=x>\\x1b"


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("number", [1, 7, 100, 10_000])
def test_the_head_of_a_result_is_the_head_of_its_sorted_table(kind, number):
    baskets = [[item for item in range(2, 40) if n % item == 0] for n in range(1, 500)]
    found = gw.mine(baskets, min_count=4, kind=kind)
    expected = found.to_polars().sort(
        ["count", "size"], descending=[True, False], maintain_order=True
    )
    assert found.head(number).to_polars().equals(expected.head(number))
