"""Naming pages: which query parameters belong to the name, and which pages the user wants."""

import fnmatch
import re
from collections.abc import Sequence

import polars as pl

from goeswith._logs.index import Index
from goeswith._logs.settings import Settings
from goeswith._logs.store import collect

SEVERAL_VISITORS = 3

_LEAST_SHARED = 0.25  # Of the uses of a parameter, the part that must be of shared values.
_ONE_OFF = "*"


def split_queries(targets: pl.DataFrame) -> pl.DataFrame:
    """A row for each parameter of each target. `value` stands for its path, name and value."""
    text = pl.col("text")
    return (
        targets.lazy()
        .with_columns(target=pl.int_range(pl.len(), dtype=pl.Int32))
        .filter(pl.col("query") != "")
        .select("target", "path", text=pl.col("query").str.split("&"))
        .explode("text")
        .filter(text != "")
        .with_columns(
            # The whole of `view.cgi?Topic` is a value, of a parameter with no name.
            name=text.str.extract("^([^=]*=)").fill_null(""),
            value=(pl.col("path").hash(6) ^ text.hash(7)).reinterpret(signed=True),
        )
        .collect()
    )


def name_pages(
    targets: pl.DataFrame, parameters: pl.DataFrame, visitors: pl.DataFrame, settings: Settings
) -> tuple[pl.Series, pl.Series]:
    """The distinct names of pages, and for each target the position of its name among them."""
    if settings.keep_query == "auto":
        parameters = _shared(parameters, visitors)
    elif not isinstance(settings.keep_query, str):
        listed = pl.col("text").str.replace("=.*", "").is_in(list(settings.keep_query))
        parameters = parameters.filter(listed)
    queries = (
        parameters.lazy()
        .unique(["target", "text"])
        .sort("text")
        .group_by("target")
        .agg("text")
        .select("target", kept="?" + pl.col("text").list.join("&"))
    )
    kept = collect(queries)
    texts = targets["path"].fill_null("")
    texts = texts.scatter(kept["target"], texts.gather(kept["target"]) + kept["kept"])
    codes, firsts = Index().number(texts.hash())
    return texts.gather(firsts), pl.Series(codes, dtype=pl.UInt32)


def _shared(parameters: pl.DataFrame, visitors: pl.DataFrame) -> pl.DataFrame:
    """Keep the parameters whose values visitors share, and hide the values that they do not."""
    is_shared = pl.col("visitors") >= SEVERAL_VISITORS
    counted = parameters.join(visitors, left_on="value", right_on="key", how="left")
    naming = (
        counted.drop_nulls("visitors")
        .unique("value")
        .group_by("path", "name")
        .agg(share=(pl.col("visitors") * is_shared).sum() / pl.sum("visitors"))
        .filter(pl.col("share") >= _LEAST_SHARED)
    )
    text = pl.when(is_shared).then("text").otherwise(pl.col("name") + _ONE_OFF)
    return counted.join(naming, on=["path", "name"], how="semi").with_columns(text=text)


def matches(globs: Sequence[str], site: pl.Expr, name: pl.Expr) -> pl.Expr:
    """Whether a page fits a glob, with or without its host. `/docs/*` covers `/docs` too."""
    if not globs:
        return pl.lit(False)
    pattern = "(?s)^(?:" + "|".join(map(_translate, globs)) + ")$"
    spellings = [start + end for start in (name, site + name) for end in ("", "/")]
    return pl.any_horizontal(spelling.str.contains(pattern) for spelling in spellings)


def _translate(glob: str) -> str:
    """`fnmatch.translate` writes constructs that Polars' regular expressions lack."""
    wildcards = {"*": ".*", "?": "."}
    parts = []
    for token in re.findall(r"\[!?[\w-]+\]|.", glob, re.DOTALL):
        if len(token) > 1:
            fits = [chr(code) for code in range(32, 127) if fnmatch.fnmatchcase(chr(code), token)]
            parts.append("(?:" + "|".join(rf"\x{{{ord(letter):x}}}" for letter in fits) + ")")
        else:
            parts.append(wildcards.get(token, rf"\x{{{ord(token):x}}}"))
    return "".join(parts)
