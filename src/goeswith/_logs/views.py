"""The page views of all buckets as one table, which stays where it is until it is asked for."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from goeswith._core.tasks import run_tasks
from goeswith._logs.requests import TIME
from goeswith._logs.store import WorkFolder, get
from goeswith._logs.visits import Visits

BATCH_VIEWS = 500_000


class Views:
    """Sessions and visitors are numbered by their first view, whatever the buckets were."""

    def __init__(
        self,
        visits: Sequence[Visits],
        sites: pl.Series,
        names: pl.Series,
        hosts: pl.Series,
        folder: WorkFolder,
    ) -> None:
        self._visits, self._sites, self._names, self._hosts = visits, sites, names, hosts
        self._folder = folder  # It lasts as long as something holds it.
        self.n_sessions = sum(len(bucket.sessions) for bucket in visits)
        self.sites = sorted({site for bucket in visits for site in bucket.sites})
        self.site_names = [sites[site] for site in self.sites if sites[site]]

    def starts(self) -> pl.Series:
        """When each session began, in no order."""
        return pl.concat([bucket.sessions["start"] for bucket in self._visits]).cast(TIME)

    def page(self, name: str) -> pl.Expr:
        """The text of the page in the column `name`, with its host if there are several sites."""
        text = pl.lit(self._names).gather(pl.col(name))
        return pl.lit(self._sites).gather(pl.col("site")) + text if len(self.sites) > 1 else text

    def per_bucket(self, step: Callable[[pl.DataFrame], pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Apply `step` to each bucket's views. Those of a session are together, in time order."""
        return run_tasks(lambda bucket: step(get(bucket.views)), self._visits)

    def scan(self, shape: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.LazyFrame:
        """A table that streams: `shape` gets whole sessions in order, their pages as text."""
        schema = shape(self._labelled(self._between(0, 0))).schema

        def source(
            columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, _: int | None
        ) -> Iterator[pl.DataFrame]:
            for batch in self.batches():
                table = shape(self._labelled(batch))
                if rows is not None:
                    table = table.head(rows)
                    rows -= len(table)
                table = table if predicate is None else table.filter(predicate)
                yield table if columns is None else table.select(columns)
                if rows == 0:
                    return

        return register_io_source(source, schema=schema)

    def batches(self) -> Iterator[pl.DataFrame]:
        """The views in the order of their sessions, some whole sessions at a time."""
        ordered = self._sessions.sort("session")
        batch = (ordered["length"].cast(pl.Int64).cum_sum() // BATCH_VIEWS).rle_id()
        starts = ordered["start"].filter(batch.is_first_distinct()).unique(maintain_order=True)
        for low, high in itertools.pairwise([*starts, 1 << 62]):
            yield self._between(low, high)

    @functools.cached_property
    def _sessions(self) -> pl.DataFrame:
        """Every bucket's sessions, one after another, each with its final numbers."""
        sessions = pl.concat(bucket.sessions for bucket in self._visits).with_row_index("row")
        return (
            sessions.sort("start", "order")
            .with_columns(session=pl.int_range(pl.len()))
            .with_columns(visitor=pl.col("first_order").is_first_distinct().cum_sum() - 1)
            .with_columns(pl.col("visitor").first().over("first_order").cast(pl.Int64))
            .sort("row")
        )

    def _between(self, low: int, high: int) -> pl.DataFrame:
        """The views of the sessions that start from the time `low` up to `high`."""
        offsets = np.cumsum([0, *(len(bucket.sessions) for bucket in self._visits)]).tolist()
        views = pl.concat(
            _starting(get(bucket.views), low, high).with_columns(pl.col("session") + offset)
            for bucket, offset in zip(self._visits, offsets, strict=False)
        )
        numbers = self._sessions.select("session", "visitor")[views["session"]]
        return views.with_columns(numbers).sort("session", maintain_order=True)

    def _labelled(self, views: pl.DataFrame) -> pl.DataFrame:
        # Of another site only the name is kept: the rest of its URL may be personal.
        host = pl.lit(self._hosts.replace("", None)).gather(pl.col("from_host"))
        return views.select(
            "session",
            "visitor",
            time=pl.col("time").cast(TIME),
            page=self.page("name"),
            referrer=pl.coalesce(self.page("from_name"), host),
        )


def _starting(views: pl.DataFrame, low: int, high: int) -> pl.DataFrame:
    start, stop = views["start"].search_sorted(pl.Series([low, high]))
    return views[start:stop]
