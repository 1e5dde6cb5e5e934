"""JSON and JSON Lines as a table, in the shapes that exports and web services give them."""

import json
import re
from typing import Any

import polars as pl

from goeswith._core import delimited
from goeswith._core.errors import InputError, LimitError
from goeswith._core.garbage import collector_paused

_COMMENT = r"(?:#|//)[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_GAP = rf"(?:\s+|{_COMMENT})*+"
_OBJECT, _ARRAY, _NUMBERS = rf'\{{{_GAP}"', rf'\[{_GAP}["\[{{\]]', r"\[[-\d][-\d\s,.]*+\]"
_START = re.compile(rf"(?:```.*\n)?{_GAP}(?:{_OBJECT}|{_ARRAY}|{_NUMBERS}{_GAP}(?:\[|$))")
_BLANKS = re.compile(r"\s*")
# What people add by hand, and a strict parser stops at. Strings are matched only to pass them over.
_HAND_MADE = re.compile(rf'("(?:[^"\\]++|\\.)*+"?)|{_COMMENT}|,(?={_GAP}[\]}}])')


def is_json(text: str) -> bool:
    return _START.match(text) is not None


@collector_paused()
def parse(text: str, name: str) -> pl.DataFrame:
    """One row for each object or array, whether they stand in an array or one after another."""
    text = delimited.strip_wrapping(text)[0]
    try:
        try:
            values = _values(text)
        except json.JSONDecodeError:
            values = _values(_HAND_MADE.sub(lambda m: m[1] or "\n" * m[0].count("\n"), text))
        records = _records(values[0]) if len(values) == 1 else values
        rows = [_flat(row) if isinstance(row, dict) else {"value": row} for row in records]
        keys = dict.fromkeys(key for row in rows for key in row)
        if len(keys) * len(rows) > 100 * len(text) + 1_000_000:
            raise InputError("its objects do not share their keys")
        return pl.DataFrame({_text(k): _column([row.get(k) for row in rows]) for k in keys})
    except RecursionError as error:
        raise LimitError(f"{name} nests JSON hundreds of levels deep. Flatten it.") from error
    except ValueError as error:
        raise InputError(f"{name} is not a valid JSON table: {error}.") from error


def _values(text: str) -> list[Any]:
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    while (position := _BLANKS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, position = decoder.raw_decode(text, position)
        values.append(value)
    return values


def _records(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    tables = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], dict | list)]
    if len(tables) == 1 and not any(isinstance(p, str) and len(p) > 200 for p in parts):
        return tables[0]  # As in {"count": 2, "results": [...]}.
    if parts and all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        if all(key.isdigit() for key in parts[0]):  # By column, as pandas writes it.
            return [{key: cells[row] for key, cells in document.items()} for row in parts[0]]
        return parts
    return [document]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Nested objects as dotted names: {"a": {"b": 1}} is {"a.b": 1}."""
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{inner}": cell for inner, cell in _flat(value).items()})
        else:
            flat[key] = value
    return flat


def _column(values: list[Any]) -> pl.Series:
    """Values of one plain type keep it, lists stay lists, and anything else becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        items = [item for value in values for item in value or ()]
        lengths = [len(value or ()) for value in values]
        return delimited.nest(
            _column(items) if list not in map(type, items) else _texts(items), lengths
        )
    if len(kinds) == 1 and kinds != {dict}:
        try:
            return pl.Series(values)
        except (OverflowError, TypeError, ValueError):
            pass  # A huge integer, or half of a surrogate pair.
    return _texts(values)


def _texts(values: list[Any]) -> pl.Series:
    return pl.Series([None if v is None else _text(v) for v in values], dtype=pl.String)


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()
