"""`Sessions`: people's visits, and what they show."""

import functools
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from goeswith._core.errors import InputError
from goeswith._core.notebook import summary
from goeswith._logs import traffic, wording
from goeswith._logs.groups import find_groups
from goeswith._logs.pairs import find_baskets, find_pairs
from goeswith._logs.proxies import REMEDY
from goeswith._logs.views import Views
from goeswith._mining.transactions import Transactions

if TYPE_CHECKING:
    import pandas as pd

_LEAST_CONFIDENCE_FOR_A_LINK = 0.1

log = logging.getLogger(__name__)


class Sessions:
    """What `read_logs` returns. Each table is worked out when it is first asked for.

    Attributes:
        ledger: `outcome, lines`: what became of every line that was read.
        unparsed: `file, line, text` for the first lines that could not be read.
        warnings: What was warned of while reading, each with its remedy.
    """

    def __init__(
        self,
        views: Views,
        broken: pl.DataFrame,
        ledger: pl.DataFrame,
        unparsed: pl.DataFrame,
        warnings: Sequence[str],
        files: Sequence[str],
    ) -> None:
        self._views, self._broken, self._files = views, broken, files
        self.ledger, self.unparsed, self.warnings = ledger, unparsed, tuple(warnings)
        self._knows_visitors = REMEDY not in warnings

    def __len__(self) -> int:
        return self._views.n_sessions

    def __repr__(self) -> str:
        views = self.ledger.filter(outcome="page view")["lines"].item()
        counts = wording.counted(len(self), "session"), wording.counted(views, "page view")
        return f"<Sessions: {', '.join(counts)}>"

    def _repr_html_(self) -> str:
        if len(self._pairs):
            return summary(self, "Read together", self.together(), *self.warnings)
        return summary(self, "Pages", self.pages, *self.warnings or [wording.NOTHING_FOUND])

    def to_polars(self) -> pl.DataFrame:
        """`session, visitor, start, end, pages`, by start. `pages` is in order, repeats kept."""
        return self.scan_sessions().collect()

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_polars().to_pandas()

    @functools.cached_property
    def views(self) -> pl.DataFrame:
        """`session, visitor, time, page, referrer`. A referrer is a page or another site's name."""
        return self.scan_views().collect()

    def scan_sessions(self) -> pl.LazyFrame:
        """`to_polars()` as a lazy table, which can be written out without fitting in memory."""
        return self._views.scan(
            lambda views: views.group_by("session", maintain_order=True).agg(
                pl.first("visitor"), start=pl.first("time"), end=pl.last("time"), pages="page"
            )
        )

    def scan_views(self) -> pl.LazyFrame:
        """`views` as a lazy table, which can be written out without fitting in memory."""
        return self._views.scan(lambda views: views)

    @property
    def pages(self) -> pl.DataFrame:
        """`page, views, visitors, entries, exits`, the most viewed first."""
        pages = self._pages.drop("site", "name")
        return self._without_visitors(pages, "visitors", "entries", "exits")

    def together(self) -> pl.DataFrame:
        """The pages that people read together, best first.

        `count` sessions of `visitors` people saw both pages: a share `confidence` of those that saw
        the `antecedent`, and `lift` times the share of all sessions that saw the `consequent`.
        """
        self._explain_if_empty()
        return _rules(self._pairs)

    def groups(self) -> pl.DataFrame:
        """`group, pages, size, count, visitors`: sets of pages that are read together.

        `count` and `visitors` are the sessions and the people that saw at least two of the pages.
        """
        self._explain_if_empty()
        return find_groups(self._pairs, find_baskets(self._views), self._views.page("name"))

    def transitions(self) -> pl.DataFrame:
        """`source, target, count, visitors, share`: how people move from page to page.

        By referrer where the log has one, else by order. `share` is of the moves from `source`.
        """
        share = pl.col("count") / pl.sum("count").over("source")
        moves = traffic.link_table(self._views, self._transitions).with_columns(share=share)
        return self._without_visitors(moves, "visitors")

    def missing_links(self) -> pl.DataFrame:
        """The strong rows of `together()` where nobody clicked from either page to the other."""
        self._explain_if_empty()
        is_strong = pl.col("lower_confidence") >= _LEAST_CONFIDENCE_FOR_A_LINK
        pairs = self._pairs.filter("is_certain", is_strong)
        if len(pairs) and not self._has_clicks:
            log.info(wording.NO_REFERRERS)
            return _rules(pairs.clear())
        for ends in (["from_name", "name"], ["name", "from_name"]):
            keys = {"left_on": ["site", "left", "right"], "right_on": ["site", *ends]}
            pairs = pairs.join(self._transitions, how="anti", maintain_order="left", **keys)  # type: ignore[arg-type]
        return _rules(pairs)

    def broken_links(self) -> pl.DataFrame:
        """`source, target, count, visitors`: what was not found, and the site's page that links."""
        links = self._broken.group_by("site", "from_name", "name").sum()
        return self._without_visitors(traffic.link_table(self._views, links), "visitors")

    @functools.cached_property
    def transactions(self) -> Transactions:
        """The sessions as baskets of pages, which is how `mine` reads them."""
        if not self._knows_visitors:
            raise InputError(REMEDY)
        codes = self._pages.select("site", "name", code=pl.int_range(pl.len(), dtype=pl.Int32))
        sizes, pages = [np.zeros(1, np.int64)], [np.zeros(0, np.int32)]
        for batch in self._views.batches():
            sizes.append(batch["session"].rle().struct.field("len").to_numpy())
            coded = batch.join(codes, on=["site", "name"], maintain_order="left")
            pages.append(coded["code"].to_numpy())
        offsets = np.cumsum(np.concatenate(sizes))
        return Transactions(offsets, np.concatenate(pages), self._pages["page"])

    @property
    def _site_names(self) -> list[str]:
        return self._views.site_names

    @property
    def _starts(self) -> pl.Series:
        return self._views.starts()

    @functools.cached_property
    def _pages(self) -> pl.DataFrame:
        return traffic.count_pages(self._views)

    @functools.cached_property
    def _pairs(self) -> pl.DataFrame:
        baskets = find_baskets(self._views)
        return find_pairs(self._views, baskets if self._knows_visitors else baskets.clear())

    @functools.cached_property
    def _has_clicks(self) -> bool:
        return traffic.has_clicks(self._views)

    @functools.cached_property
    def _transitions(self) -> pl.DataFrame:
        by_referrer = self._has_clicks or not self._knows_visitors
        return traffic.count_transitions(
            self._views, by_referrer=by_referrer, by_order=self._knows_visitors
        )

    def _explain_if_empty(self) -> None:
        if self._knows_visitors and self._pairs.is_empty():
            log.info(wording.NOTHING_FOUND)

    def _without_visitors(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Blank the counts that would be wrong behind a proxy."""
        if self._knows_visitors:
            return table
        return table.with_columns(pl.lit(None, pl.Int64).alias(name) for name in columns)


def _rules(pairs: pl.DataFrame) -> pl.DataFrame:
    sides = (
        pl.concat_list("source").alias("antecedent"),
        pl.concat_list("target").alias("consequent"),
    )
    return pairs.select(*sides, "count", "visitors", "confidence", "lift")
