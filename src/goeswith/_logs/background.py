"""URLs that look like pages, but that a page's scripts or frames fetch by themselves.

Each would make a perfect and useless finding together with the page that loads it.
"""

import polars as pl

from goeswith._logs.kernels.fields import SECOND

_TINY_BYTES = 512  # Even with its headers, which some servers count. No page fits in that.
_PROMPT = 2 * SECOND  # Too soon after the last page for a person to have chosen a link.
_LEAST_PROMPT_VIEWS = 5


def evidence(views: pl.DataFrame) -> pl.DataFrame:
    """For each view, its target, and whether it is a click, prompt, of known size, and tiny."""
    is_prompt = (pl.col("time").diff() <= _PROMPT) & (pl.col("visitor").diff() == 0)
    return views.select(
        "target",
        views=pl.col("target").is_not_null(),
        clicks="clicked",
        prompt=pl.col("clicked") & is_prompt.fill_null(False),
        sized=pl.col("bytes") >= 0,
        tiny=pl.col("bytes").is_between(0, _TINY_BYTES),
    )


def find_background(counts: pl.DataFrame) -> pl.Series:
    """The targets that are only ever reached from a page, and are tiny or come at once.

    Either sign counts only where most of the log's views lack it.
    """
    total = counts.select(pl.exclude("target").cast(pl.Int64).sum()).row(0, named=True)
    views, sized = pl.col("views"), pl.col("sized")
    is_tiny = (pl.col("tiny") == sized) & (sized > 0) & (2 * pl.col("clicks") > views)
    is_prompt = (pl.col("prompt") >= 0.9 * views) & (views >= _LEAST_PROMPT_VIEWS)
    return counts.filter(
        (is_tiny & (4 * total["tiny"] < 3 * total["sized"]))
        | (is_prompt & (4 * total["prompt"] < 3 * total["clicks"]))
    )["target"].cast(pl.Int32)
