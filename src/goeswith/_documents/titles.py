"""What titles tell: which part of one is the site's name, and which section a page is in."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import polars as pl

# With the breaks in a group, so that a split title can be joined again.
TITLE_BREAK = re.compile(r"( (?:[-|\u00b7\u00bb\u2013\u2014\u2022]+|::|//+) )")

_NUMBERING = re.compile(
    r"^(?:(?:Part|Appendix|Annex) [A-Z]+|\w+ \d+|(?:[A-Z]\.)?\d+(?:\.\d+)*)\.\s+(?=\S)"
)
_HOST = re.compile(r"\b([\w-]{1,63})\.(?:com?|org|net|edu|gov|ac)\b")
# The name before the ending: "bbc" in https://news.bbc.co.uk/.
_URL_HOST = re.compile(
    r"^\w+://(?:[^/.]+\.)*?([\w-]+)\.(?:(?:com?|org|ac|gov)\.)?[a-z]+(?:[/:?]|$)"
)
_LONGEST_NAME = 60
_LONGEST_ENTRY = 250
_FEWEST_LISTED = 3
_LEAST_SHARE_LISTED = 0.04
_LEAST_SHARE_IN_CLUSTER = 0.4
_MOST_SHARE_OF_ALL = 0.6  # More is a site map.
_SECTIONS_EACH = 2


class Section(NamedTuple):
    title: str
    share: float  # Of its pages, in the cluster of the page that it lists.


def without_numbering(title: str) -> str:
    return _NUMBERING.sub("", title)


def site_names(titles: Sequence[str], urls: Sequence[str | None], query: str) -> list[list[str]]:
    """For each page, the names that its site goes by, longest first.

    Those are its host, and an end of its title that spells the host or that other titles share.
    """
    asked = set(re.findall(r"\w+", query.lower()))
    ends = {title: _ends(title, asked) for title in titles}
    shared = Counter(end for title in (titles if asked else ends) for end in ends[title])
    names = []
    for title, url in zip(titles, urls, strict=True):
        hosts = {*_HOST.findall(title.lower()), *_URL_HOST.findall((url or "").lower())} - asked
        own = {
            end
            for end in ends[title]
            if shared[end] > 1 or any(_spells(end, host) for host in hosts)
        }
        names.append(sorted(hosts | own, key=lambda name: (-len(name), name)))
    return names


def _spells(name: str, host: str) -> bool:
    """Whether some run of the name's words is the host: "The Pet Shed" for "petshed"."""
    words = [word.lower() for word in re.findall(r"\w+", name)]
    runs = combinations(range(len(words) + 1), 2)
    return host.replace("-", "") in ("".join(words[start:end]) for start, end in runs)


def _ends(title: str, asked: set[str]) -> set[str]:
    """The parts that could be a site's name. The query tells which end is about the page."""
    parts = TITLE_BREAK.split(title)[::2]
    ends = parts[1:][-1:]
    first, _, rest = parts[0].partition(": ")
    if asked and (rest or ends):
        ends.append(first)
    return {
        end
        for end in ends
        if 0 < len(end) <= _LONGEST_NAME and asked.isdisjoint(re.findall(r"\w+", end.lower()))
    }


def sections(documents: pl.DataFrame) -> dict[str, list[Section]]:
    """For each title, the pages that list it as a table of contents does, the best fit first.

    The pages of a section seldom say its name, which is the one that a reader knows them by.
    """
    pages = documents.filter(pl.col("title") != "").lazy().unique("title", keep="none")
    paragraphs = pages.select("title", listed=pl.col("text").str.split("\n\n"))
    paragraphs = paragraphs.with_columns(length=pl.col("listed").list.len())
    entries = paragraphs.filter(pl.col("length") >= _FEWEST_LISTED).explode("listed")
    entries = entries.filter(pl.col("listed").str.len_bytes() <= _LONGEST_ENTRY)
    # An entry may add a description to the title.
    described = entries.with_columns(pl.col("listed").str.extract("^(.+?) \u2014 "))
    titles = pages.select("cluster", listed="title")
    listings = pl.concat([entries, described]).join(titles, "listed").unique().collect()
    if listings.is_empty():
        return {}
    count, inside = pl.len().over("title"), pl.len().over("title", "cluster")
    listings = listings.with_columns(share=inside / count, fit=inside**2 / count).filter(
        count.is_between(_FEWEST_LISTED, _MOST_SHARE_OF_ALL * len(documents)),
        count >= _LEAST_SHARE_LISTED * pl.col("length"),
        pl.col("title").str.len_chars() <= _LONGEST_NAME,
        pl.col("share") >= _LEAST_SHARE_IN_CLUSTER,
    )
    found = defaultdict(list)
    ordered = listings.sort(-pl.col("fit"), "title").select("listed", "title", "share")
    for listed, *section in ordered.iter_rows():
        found[listed].append(Section(*section))
    return {title: some[:_SECTIONS_EACH] for title, some in found.items()}
