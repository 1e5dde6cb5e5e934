"""The report on an access log."""

import functools
import re
from pathlib import PurePath

import polars as pl

from goeswith._core.cells import percent
from goeswith._logs import wording
from goeswith._logs.proxies import REMEDY
from goeswith._logs.sessions import Sessions
from goeswith._report.figures import traffic
from goeswith._report.figures.style import Figure
from goeswith._report.parts import ROWS, Card, Chart, Column, Report, Table, table_or

_NO_VIEWS = "No line of this log is a page view by a person. The ledger shows what the lines were."
_NO_VISITORS = "Findings need visits, and this log cannot tell visitors apart."
_NO_GROUPS = "No set of pages is read together often enough to count as a group."
_NO_MOVES = "Nobody went from one page to another."
_VISITORS = Column("visitors", "Visitors", "number", is_minor=True)


class Traffic:
    """The tables of one log, each worked out once, and the figures and the report made of them."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._has_visits = REMEDY not in sessions.warnings
        self._views = sessions.ledger.filter(outcome="page view")["lines"].item()
        self.figures = {"map": self._map, "flows": self._flows, "visits": self._visits}

    def report(self) -> Report:
        pages = self._sessions.pages
        numbers: dict[str, int | str] = {"Page views": self._views, "Pages": len(pages)}
        if self._has_visits:
            visits = len(self._sessions)
            numbers = {"Visits": visits, **numbers, "Findings": len(self._together)}
        lines = int(self._sessions.ledger["lines"].sum())
        numbers |= {"Log lines": lines, "Lines that are views": percent(self._views / lines)}
        cards = [*self._findings(), *self._traffic(pages), *self._links(), self._ledger()]
        warnings = [self._without_folders(warning) for warning in self._sessions.warnings]
        title = _site_title(self._sessions._site_names)
        return Report("Access log", title, self._dates(), numbers, cards, warnings)

    def _without_folders(self, warning: str) -> str:
        """A file's folders may name its owner."""
        for file in sorted(self._sessions._files, key=len, reverse=True):
            warning = warning.replace(file, PurePath(file).name)
        return warning

    @functools.cached_property
    def _together(self) -> pl.DataFrame:
        return self._sessions.together()

    @functools.cached_property
    def _groups(self) -> pl.DataFrame:
        return self._sessions.groups()

    @functools.cached_property
    def _transitions(self) -> pl.DataFrame:
        return self._sessions.transitions()

    @functools.cached_property
    def _times(self) -> pl.Series:
        if self._has_visits:
            return self._sessions._starts
        return self._sessions.scan_views().select("time").collect().to_series()

    @property
    def _why_nothing(self) -> str:
        if not self._views:
            return _NO_VIEWS
        return wording.NOTHING_FOUND if self._has_visits else _NO_VISITORS

    def _map(self, width: int) -> Figure | str:
        if self._together.is_empty():
            return self._why_nothing
        return traffic.page_map(self._together, self._groups, self._sessions.pages, width)

    def _flows(self, width: int) -> Figure | str:
        if self._transitions.is_empty():
            return _NO_MOVES
        return traffic.flows(self._transitions, self._groups, width)

    def _visits(self, width: int) -> Figure | str:
        if not self._views:
            return _NO_VIEWS
        return traffic.over_time(self._times, "Visits" if self._has_visits else "Page views")

    def _dates(self) -> str:
        if not self._views:
            return ""
        days = (f"{time.day} {time:%b %Y}" for time in self._times.sort().gather([0, -1]))
        return " to ".join(dict.fromkeys(days))

    def _findings(self) -> list[Card]:
        title = "Read together"
        if self._together.is_empty():
            return [Card(title, "", [self._why_nothing])]
        groups = table_or(
            _NO_GROUPS,
            self._groups,
            Column("pages", "Group", "items", group="group"),
            Column("count", "Visits", "number", help="Visits that saw two or more of the pages"),
            _VISITORS,
            visible=6,
        )
        return [
            Card(
                title,
                "Pages that share visits more often than chance explains, best first.",
                [_sentences(self._together)],
            ),
            Card(
                "Map of pages",
                "A line joins pages that are read together, and a larger mark means more views. "
                "The most visited groups each have their own mark; grey pages are in no group.",
                [Chart.fitted(self._map), groups],
            ),
        ]

    def _traffic(self, pages: pl.DataFrame) -> list[Card]:
        if not self._views:
            return []
        moves = table_or(
            _NO_MOVES,
            self._transitions,
            Column("source", "From"),
            Column("target", "To"),
            Column("count", "Moves", "bar"),
            Column("share", "Share", "number", is_minor=True, help="Of the moves from that page"),
            visible=5,
        )
        flows = [Chart.fitted(self._flows)] if len(self._transitions) else []
        views = Table(pages, Column("page", "Page"), Column("views", "Views", "bar"), _VISITORS)
        title = "Visits over time" if self._has_visits else "Page views over time"
        cards = [
            Card(
                title,
                f"Each {traffic.period(self._times)}, in UTC.",
                [Chart.of(self._visits(0))],
            ),
            Card("Flows", "The commonest moves from one page to the next.", [*flows, moves]),
            Card("Top pages", "What people read most.", [views]),
        ]
        if self._has_visits:
            cards += [
                Card("Entry pages", "Where visits begin.", [_ranked(pages, "entries")], True),
                Card("Exit pages", "Where visits end.", [_ranked(pages, "exits")], True),
            ]
        return cards

    def _links(self) -> list[Card]:
        broken = table_or(
            "None: nobody followed a link on this site to a page that was not found."
            if self._sessions._has_clicks
            else "None found. It takes referrers to tell which page holds a broken link.",
            self._sessions.broken_links(),
            Column("source", "On the page"),
            Column("target", "Link to"),
            Column("count", "Times", "bar"),
            _VISITORS,
        )
        cards = [Card("Broken links", "Links on this site to what was not found.", [broken])]
        if len(self._together):
            missing = self._sessions.missing_links()
            reason = "None: people click between all the pages that strongly go together."
            part = reason if self._sessions._has_clicks else wording.NO_REFERRERS
            note = "Often read together, yet nobody clicked from one to the other. A link may help."
            cards.insert(
                0, Card("Missing links", note, [_sentences(missing) if len(missing) else part])
            )
        return cards

    def _ledger(self) -> Card:
        ledger = self._sessions.ledger.with_columns(share=pl.col("lines") / pl.sum("lines"))
        table = Table(
            ledger.sort(pl.col("outcome") == "page view", "lines", descending=True),
            Column("outcome", "Outcome"),
            Column("lines", "Lines", "bar"),
            Column("share", "Share", "number"),
            visible=len(ledger),
        )
        note = "What became of every line of the log. The rest of this report counts page views."
        return Card("Ledger", note, [table])


def _sentences(findings: pl.DataFrame) -> Table:
    """The findings in words, each cut into its plain parts and the names between them."""
    shown = findings.head(ROWS)
    sides = ("antecedent", "consequent")
    blanks = shown.with_columns(pl.lit([f"<{side}>"]).alias(side) for side in sides)
    parts = [
        [" and ".join(row[part]) if part in sides else part for part in re.split("[<>]", sentence)]
        for sentence, row in zip(wording.sentences(blanks), shown.to_dicts(), strict=True)
    ]
    return Table(
        shown.with_columns(sentence=pl.Series(parts)),
        Column("sentence", "Finding", "sentence"),
        Column("confidence", "Share", "bar", is_minor=True, help="Of the visits to the first page"),
        Column("lift", "Lift", "number", is_minor=True, help="Times the usual rate"),
        _VISITORS,
        total=len(findings),
        visible=6,
    )


def _ranked(pages: pl.DataFrame, count: str) -> Table:
    rows = pages.filter(pl.col(count) > 0).sort(count, descending=True, maintain_order=True)
    return Table(rows, Column("page", "Page"), Column(count, count.title(), "bar"), visible=8)


def _site_title(hosts: list[str]) -> str:
    names = [host for host in hosts if not re.fullmatch(r"[\d.]+|.*:.*", host)]  # No addresses.
    if len(names) > 2:
        return wording.counted(len(hosts), "site")
    return " and ".join(names) or "What people read together"
