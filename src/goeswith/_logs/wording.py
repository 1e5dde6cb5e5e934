"""Findings in words, for the terminal and the report alike."""

from collections import Counter

import polars as pl

from goeswith._logs.ledger import Outcome

NOTHING_FOUND = (
    "Nothing to find: no two pages are read together by several people more often than chance "
    "explains. A longer stretch of the log may show some."
)
NO_REFERRERS = "Missing links cannot be found: this log's referrers do not show who clicked where."

_LEFT_OUT = {
    "bot view": [fate for fate in Outcome if fate.name.startswith("BOT_")],
    "asset": [Outcome.ASSET],
    "machine request": [Outcome.FEED, Outcome.ENDPOINT, Outcome.POLLING],
    "unparsed line": [Outcome.UNPARSED],
}


def sentences(findings: pl.DataFrame) -> list[str]:
    """One sentence for each row of `together()` or `missing_links()`."""
    rows = findings.select("antecedent", "consequent", "count", "confidence", "lift").iter_rows()
    return [
        f"Of the {round(count / confidence):,} visits to {' and '.join(antecedent)}, {count:,} "
        f"also saw {' and '.join(consequent)}, {lift:,.{int(lift < 3)}f} times the usual rate."
        for antecedent, consequent, count, confidence, lift in rows
    ]


def summary(lines: Counter[Outcome], visits: int | None, sites: list[str]) -> str:
    kept = counted(lines[Outcome.PAGE_VIEW], "page view")
    if visits is not None:
        kept += f" in {counted(visits, 'visit')}"
    if sites:
        kept += f" on {', '.join(sites) if len(sites) < 5 else counted(len(sites), 'site')}"
    named = {noun: sum(lines[fate] for fate in fates) for noun, fates in _LEFT_OUT.items()}
    named["other line"] = lines.total() - lines[Outcome.PAGE_VIEW] - sum(named.values())
    left_out = ", ".join(counted(count, noun) for noun, count in named.items() if count)
    return f"{counted(lines.total(), 'line')}: {kept}." + f" Left out: {left_out}." * bool(left_out)


def listed(names: list[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
