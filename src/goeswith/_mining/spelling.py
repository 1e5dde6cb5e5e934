"""Items and basket names as people and programs spell them in text. Parquet needs none of this."""

import unicodedata

import polars as pl

from goeswith._core.delimited import BLANK
from goeswith._core.errors import warn

# How R, pandas, Excel and databases write a cell that has no value.
_NO_VALUE = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N")
# Some are items too, among others that are spelt alike: Namibia among countries, a tag among tags.
_KIN = {"NA": "^[A-Z]{2}$", "nan": "^[a-z]+$", "null": "^[a-z]+$"}


def tidy_items(column: pl.Series) -> pl.Series:
    """A column of items, or of lists of them, with invisible differences and non-values removed."""
    is_nested = column.dtype == pl.List(pl.String)
    if not is_nested and column.dtype != pl.String:
        return column
    items = column.explode() if is_nested else column
    # Four times as fast as Series.unique.
    distinct = items.to_frame().lazy().unique().collect().to_series().drop_nulls().sort()
    renamed = _plain_forms(distinct) | _whole_numbers(distinct)
    for word in distinct.filter(distinct.is_in(_NO_VALUE)):
        if _is_padding(word, column) if is_nested else not _has_kin(word, distinct):
            warn(f"{word!r} was taken for an empty cell, and is no item.")
            renamed[word] = None
    _warn_of_alike(distinct.replace(renamed).drop_nulls().unique().sort() if renamed else distinct)
    if not renamed:
        return column
    if is_nested:
        return column.list.eval(pl.element().replace(renamed)).list.drop_nulls()
    return column.replace(renamed)


def tidy_keys(column: pl.Series) -> pl.Series:
    """A column of basket names. Among numbers and codes, NA names no basket, as it may a region."""
    if column.dtype != pl.String or not (is_missing := column.is_in(["", *_NO_VALUE])).any():
        return column
    are_codes = column.filter(~is_missing).str.contains(r"\d").all()
    return column.replace(["", *_NO_VALUE * are_codes], None)


def _is_padding(word: str, baskets: pl.Series) -> bool:
    """Whether a word only fills up the ends of rows, to make them equally long."""
    is_word = pl.element() == word
    is_followed = baskets.list.eval((is_word.shift() & ~is_word).any()).explode().any()
    return baskets.list.len().n_unique() == 1 and not is_followed


def _has_kin(word: str, distinct: pl.Series) -> bool:
    others = distinct.filter(~distinct.is_in(_NO_VALUE))
    return word in _KIN and 2 * others.str.contains(_KIN[word]).sum() > len(others)


def _plain_forms(distinct: pl.Series) -> dict[str, str | None]:
    unusual = distinct.filter(distinct.str.contains(r"[^ -~]|^ | $|^$"))
    plain = (unicodedata.normalize("NFC", old).replace("\xa0", " ") for old in unusual)
    forms = {old: new.strip(BLANK) or None for old, new in zip(unusual, plain, strict=True)}
    return {old: new for old, new in forms.items() if old != new}


def _whole_numbers(distinct: pl.Series) -> dict[str, str]:
    """pandas writes the code 7 as 7.0 in those columns that have an empty cell."""
    dotted = distinct.filter(distinct.str.contains(r"^\d+\.\d+$"))
    if dotted.is_empty() or not dotted.str.ends_with(".0").all():
        return {}
    whole = dotted.str.strip_suffix(".0")
    return dict(zip(dotted, whole, strict=True)) if whole.is_in(distinct.implode()).any() else {}


def _warn_of_alike(distinct: pl.Series) -> None:
    folded = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    folded = folded.str.replace_many({"\u2019": "'", "\u2013": "-", "\u2014": "-"})
    if (alike := folded.is_duplicated()).any():
        one, other, *_ = distinct.filter(folded == folded.filter(alike)[0])
        warn(
            f"{alike.sum():,} items differ only in case or spelling, as {one!r} and {other!r} do. "
            "They count as different items."
        )
