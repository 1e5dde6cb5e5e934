"""Which report and which figures a result gets."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import polars as pl

from goeswith._core.errors import InputError
from goeswith._core.foreign import is_a
from goeswith._report.figures.style import Figure
from goeswith._report.parts import Report

_RULE_SIDES = ("antecedent", "consequent")
_RULE_MEASURES = ("count", "confidence", "lift")


class Subject(Protocol):
    @property
    def figures(self) -> Mapping[str, Callable[[int], Figure | str]]:
        """For each kind, the main one first: the figure at a width, or why there is none."""

    def report(self) -> Report: ...


def subject_of(result: Any, rules: pl.DataFrame | None = None) -> Subject:
    """`rules` stand in for those that the report on itemsets would make by itself."""
    if is_a(result, "goeswith._documents.clustering.Clustering"):
        from goeswith._report.topics import Topics

        return Topics(result)
    if rules is None and is_a(result, "goeswith._logs.sessions.Sessions"):
        from goeswith._report.logs import Traffic

        return Traffic(result)
    from goeswith._report.mining import Mining

    if is_a(result, "goeswith._mining.itemsets.Itemsets"):
        return Mining(result, rules)
    return Mining(None, _checked_rules(result) if rules is None else rules)


def _checked_rules(table: Any) -> pl.DataFrame:
    table = pl.from_pandas(table) if is_a(table, "pandas.DataFrame") else table
    if not isinstance(table, pl.DataFrame):
        raise InputError(
            f"Cannot show a {type(table).__name__}. Pass the result of read_logs, cluster or mine, "
            "or a table of rules."
        )
    faulty = [name for name in _RULE_SIDES if table.schema.get(name) != pl.List]
    faulty += [name for name in _RULE_MEASURES if not table.schema.get(name, pl.Null).is_numeric()]
    if faulty:
        raise InputError(
            "A table of rules has lists in antecedent and consequent, and numbers in count, "
            f"confidence and lift. This one lacks {', '.join(faulty)}. Pass a table from rules(), "
            "or the whole result."
        )
    return table
