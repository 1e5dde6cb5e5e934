"""Keeping from the HTML parser what would take it quadratic time, or gigabytes."""

import re

import polars as pl

from goeswith._core.errors import LimitError

MAX_TAGS = 2_000_000
MAX_DEPTH = 5000
MAX_ATTRIBUTES = 5000

_SMALL_PAGE = 100_000
_STYLING = r"(?:[bisu]|big|code|em|font|nobr|small|strike|strong|tt)(?=[\s/>])"
_NEEDS_NO_END_TAG = (
    r"^(?:a|area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|source|td|th|tr"
    r"|track|wbr)$"
)
_SHAPE = r"(?s)^<(?:circle|ellipse|g|line|path|polygon|polyline|rect|stop|use)(?-u:\b).*/$"


def cheap_to_parse(html: str) -> str:
    """The same text in markup that parses quickly, or else a `LimitError`."""
    if html.count("<") > MAX_TAGS:
        raise LimitError(f"it has more than {MAX_TAGS:,} tags")
    # Left open, these are opened anew in every later paragraph. A span is not.
    for opening in ("<", "</"):
        html = re.sub(opening + _STYLING, opening + "span", html, flags=re.IGNORECASE)
    if len(html) > _SMALL_PAGE:
        tags = pl.Series([html]).str.extract_all(r"</?[A-Za-z][^>]*").explode().str.to_lowercase()
        if _depth(tags) > MAX_DEPTH:
            raise LimitError(f"its tags are nested more than {MAX_DEPTH:,} deep")
        long = tags.filter(tags.str.len_bytes() > MAX_ATTRIBUTES)
        if (long.str.count_matches(r"""\s[^\s=]+(?:="[^"]*"|='[^']*')?""") > MAX_ATTRIBUTES).any():
            raise LimitError(f"one of its tags has more than {MAX_ATTRIBUTES:,} attributes")
    return html


def _depth(tags: pl.Series) -> int:
    """At least the depth of nesting: each name counts apart, as an end tag closes only its own."""
    tag, name = pl.first(), pl.col("name")
    steps = tags.to_frame().select(
        name=tag.str.extract(r"^</?([^\s/]+)"),
        step=pl.when(tag.str.starts_with("</")).then(-1).otherwise(~tag.str.contains(_SHAPE)),
    )
    level = pl.col("step").cum_sum()
    deepest = (level - level.cum_min().clip(upper_bound=0)).max()
    depths = steps.filter(~name.str.contains(_NEEDS_NO_END_TAG)).group_by("name").agg(deepest)
    return int(depths["step"].sum())
