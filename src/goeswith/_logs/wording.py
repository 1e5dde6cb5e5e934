"""Findings in words, for the terminal and the report alike."""

import polars as pl

NOTHING_FOUND = (
    "Nothing to find: no two pages are read together by several people more often than chance "
    "explains. A longer stretch of the log may show some."
)
NO_REFERRERS = "Missing links cannot be found: this log's referrers do not show who clicked where."


def sentences(findings: pl.DataFrame) -> list[str]:
    """One sentence for each row of `together()` or `missing_links()`."""
    rows = findings.select("antecedent", "consequent", "count", "confidence", "lift").iter_rows()
    return [
        f"Of the {round(count / confidence):,} visits to {' and '.join(antecedent)}, {count:,} "
        f"also saw {' and '.join(consequent)}, {lift:,.{int(lift < 3)}f} times the usual rate."
        for antecedent, consequent, count, confidence, lift in rows
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
