"""The title and the text of one HTML page, Markdown file or plain text."""

import re
from typing import NamedTuple

import polars as pl
from selectolax.lexbor import LexborHTMLParser, LexborNode

from goeswith._core.errors import InputError, LimitError

MAX_DOCUMENT_BYTES = 128 << 20
# Parsing takes time in proportion to the number of tags times their depth.
MAX_DEPTH = 5000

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
_MARKUP = r"(?i)^\s*<(?:!doctype|!--|[a-z][a-z0-9]*[ >])(?s:.)*</[a-z][a-z0-9]*>|</p>|<br ?/?>"
_TAG = r"</?[A-Za-z][A-Za-z0-9-]*"
_NEVER_CLOSED = (
    "^(area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|source|td|th|tr|track"
    "|wbr|circle|line|path|polygon|polyline|rect|stop|use)$"
)
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\r?\n(.*?)\r?\n\1\s*?(?:\n|\Z)", re.DOTALL)
_TITLE_ENTRY = re.compile(r"""^title\s*[:=]\s*["']?(.*?)["']?\r?$""", re.MULTILINE)
_DECLARED = re.compile(rb"""<(?:meta[^>]*charset|\?xml[^>]*encoding)\s*=\s*["']?([\w-]+)""", re.I)


class Page(NamedTuple):
    title: str
    blocks: list[str]
    # For each block, whether it is mostly links, as a menu is.
    linked: list[bool]

    @property
    def text(self) -> str:
        return "\n\n".join(self.blocks)


def decode(data: bytes, charset: str | None = None) -> str:
    """Text in the given encoding, or the one that a page declares, or else the likeliest one."""
    import webencodings
    from charset_normalizer import from_bytes

    declared = _DECLARED.search(data, 0, 8192)
    # A declaration that can be read as ASCII cannot be right in saying UTF-16.
    label = charset or (declared[1].decode().lower().replace("utf-16", "utf-8") if declared else "")
    if encoding := webencodings.lookup(label):
        return webencodings.decode(data, encoding)[0]
    readings = from_bytes(data, preemptive_behaviour=False)
    usual = (r for e in ("utf_8", "cp1252") for r in readings if e in r.could_be_from_charset)
    text = str(next(usual, readings.best()) or data.decode(errors="replace"))
    if "\0" in text[:4096]:
        raise InputError("it is not text")
    return text


def parse_html(html: str) -> Page:
    _check_depth(html)
    tree = LexborHTMLParser(html)
    tree.strip_tags(_NEVER_TEXT, recursive=True)
    title = tree.css_first("title")
    content = _content(tree)
    if not (title and title.text(strip=True)):
        title = tree.css_first("h1") or title
    heading = " ".join(title.text().split()) if title else ""
    return Page(heading, *_blocks(content)) if content else Page(heading, [], [])


def parse_markdown(markdown: str) -> Page:
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(markdown)
    body = markdown[front.end() :] if front else markdown
    page = parse_html(MarkdownIt("commonmark").enable("table").render(body))
    title = front and _TITLE_ENTRY.search(front[2])
    return page._replace(title=title[1]) if title else page


def parse_text(text: str) -> Page:
    return Page("", [text.replace("\r\n", "\n").strip()], [False])


def without_markup(texts: pl.Series) -> pl.Series:
    """Texts from a table or an index, where content systems often leave them as HTML."""
    marked = texts.str.contains(_MARKUP).arg_true()
    plain = [parse_html(html).text for html in texts.gather(marked)]
    return texts.clone().scatter(marked, plain) if plain else texts


def _content(tree: LexborHTMLParser) -> LexborNode | None:
    """The page's main part, without what its markup calls navigation."""
    mains = tree.css("main, [role=main]")
    content = max(mains, key=_length) if any(map(_length, mains)) else tree.body
    if content is None:
        return None
    # A wrapper such as <div class="has-sidebar"> matches too, but it holds most of the prose.
    prose = _prose(content)
    for node in reversed(content.css(_FURNITURE)):
        certain = node.tag in ("nav", "footer", "a")
        if node.mem_id != content.mem_id and (certain or _prose(node) <= prose / 2):
            node.decompose()
    return content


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


def _check_depth(html: str) -> None:
    if html.count("<") <= MAX_DEPTH:
        return
    tag, name = pl.col("tag"), pl.col("name")
    tags = pl.Series("tag", [html]).str.extract_all(_TAG).explode().to_frame()
    tags = tags.select(
        name=tag.str.strip_chars("</").str.to_lowercase(),
        step=pl.when(tag.str.starts_with("</")).then(-1).otherwise(1),
    )
    # Counted for each name apart, because an end tag closes nothing but its own kind.
    level = pl.col("step").cum_sum()
    deepest = (level - level.cum_min().clip(upper_bound=0)).max()
    depths = tags.filter(~name.str.contains(_NEVER_CLOSED)).group_by("name").agg(depth=deepest)
    if depths["depth"].sum() > MAX_DEPTH:
        raise LimitError(f"its tags are nested more than {MAX_DEPTH:,} deep")
