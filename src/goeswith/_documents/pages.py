"""The title and the text of one HTML page, Markdown file or plain text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
from selectolax.lexbor import LexborHTMLParser, LexborNode

from goeswith._documents.markup import cheap_to_parse

MAX_DOCUMENT_BYTES = 128 << 20

# Control characters that mark blocks and links in the extracted text.
_BLOCK, _LINK, _END_OF_LINK = "\x01", "\x02", "\x03"
_BLOCKS = (
    "p, div, li, dt, dd, tr, pre, blockquote, section, article, h1, h2, h3, h4, h5, h6, header,"
    "table, ul, ol, dl, hr, figcaption, address, summary, center, form, br + br"
)
_NEVER_TEXT = ["script", "style", "template", "noscript", "svg", "iframe", "select", "button", "rt"]
_FURNITURE = (
    "nav, footer, aside, dialog, body > header, [hidden], [aria-hidden=true], [role=navigation],"
    "[role=banner], [role=contentinfo], [role=complementary], [role=search], .headerlink,"
    + ",".join(
        f"[{attribute}*={name} i]"
        for attribute in ("class", "id")
        for name in ("navbar", "navheader", "navigation", "sidebar", "footer", "breadcrumb")
    )
)
_MARKUP = r"(?i)^\s*<(?:!doctype|!--|[a-z][a-z0-9]*[ >])(?s:.)*</[a-z][a-z0-9]*>|</p>\s*$|<br ?/?>"
_NOT_SHOWN = re.compile(r"\x00|\x1b\[[0-9;]*m")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n(.*?)\n\1(?:\n|\Z)", re.DOTALL)
_TITLE_ENTRY = re.compile(r"""^title\s*[:=]\s*["']?(.*?)["']?$""", re.MULTILINE)


class Page(NamedTuple):
    title: str
    blocks: list[str]
    # For each block, whether it is mostly links, as a menu is.
    linked: list[bool]

    @property
    def text(self) -> str:
        return "\n\n".join(self.blocks)


def parse_html(html: str) -> Page:
    tree = LexborHTMLParser(cheap_to_parse(html))
    tree.strip_tags(_NEVER_TEXT, recursive=True)
    title = tree.css_first("title")
    content = _content(tree)
    if not (title and title.text(strip=True)):
        title = tree.css_first("h1") or title
    heading = " ".join(title.text().split()) if title else ""
    return Page(heading, *_blocks(content)) if content else Page(heading, [], [])


def parse_markdown(markdown: str) -> Page:
    from cmarkgfm import Options, markdown_to_html_with_extensions

    markdown = _tidy(markdown)
    front = _FRONT_MATTER.match(markdown)
    body = markdown[front.end() :] if front else markdown
    # "Unsafe" keeps the HTML that the file holds, of which only the text is taken.
    page = parse_html(markdown_to_html_with_extensions(body, Options.CMARK_OPT_UNSAFE, ["table"]))
    title = front and _TITLE_ENTRY.search(front[2])
    return page._replace(title=title[1]) if title else page


def parse_text(text: str) -> Page:
    return Page("", [_tidy(text)], [False])


def without_markup(texts: pl.Series) -> pl.Series:
    """Texts from a table or an index, where content systems often leave them as HTML."""
    marked = texts.str.contains(_MARKUP).arg_true()
    plain = [parse_html(html).text for html in texts.gather(marked)]
    return texts.clone().scatter(marked, plain) if plain else texts


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in _NOT_SHOWN.sub("", text).splitlines()).strip()


def _content(tree: LexborHTMLParser) -> LexborNode | None:
    """The page's main part, without what its markup calls navigation."""
    mains = tree.css("main, [role=main]")[:3]
    content = max(mains, key=_length) if any(map(_length, mains)) else tree.body
    if content is None:
        return None
    # A wrapper such as <div class="has-sidebar"> matches too, but it holds most of the prose.
    prose = _prose(content)
    wrappers = {content.mem_id}
    for node in reversed(content.css(_FURNITURE)):
        if node.mem_id in wrappers:
            continue
        if node.tag in ("nav", "footer", "a") or _prose(node) <= prose / 2:
            node.decompose()
        else:
            wrappers.update(ancestor.mem_id for ancestor in _ancestors(node))
    return content


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while parent := node.parent:
        yield (node := parent)


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _prose(node: LexborNode) -> int:
    return _length(node) - sum(map(_length, node.css("a")))


def _blocks(content: LexborNode) -> tuple[list[str], list[bool]]:
    marks = [(_BLOCKS, _BLOCK, _BLOCK), ("a[href]", _LINK, _END_OF_LINK), ("br, td, th", " ", " ")]
    for selector, before, after in marks:
        for node in content.css(selector):
            node.insert_before(before)
            node.insert_after(after)
    blocks, linked = [], []
    for marked in content.text().split(_BLOCK):
        if block := " ".join(marked.replace(_LINK, "").replace(_END_OF_LINK, "").split()):
            in_links = sum(len(part.partition(_END_OF_LINK)[0]) for part in marked.split(_LINK)[1:])
            blocks.append(block)
            linked.append(2 * in_links > len(block))
    return blocks, linked
