"""The tables that count views and clicks."""

import polars as pl

from goeswith._logs.views import Views

_COUNT = pl.len().cast(pl.Int64)
_VISITORS = pl.col("visitor").n_unique().cast(pl.Int64)
_IS_ENTRY = pl.col("session").ne_missing(pl.col("session").shift())
_IS_EXIT = pl.col("session").ne_missing(pl.col("session").shift(-1))


def count_pages(views: Views) -> pl.DataFrame:
    """`site, name, page, views, visitors, entries, exits`, the most viewed first."""

    def count(bucket: pl.DataFrame) -> pl.DataFrame:
        return (
            bucket.with_columns(entries=_IS_ENTRY, exits=_IS_EXIT)
            .group_by("site", "name")
            .agg(_COUNT.alias("views"), _VISITORS.alias("visitors"), pl.sum("entries", "exits"))
            .cast({"entries": pl.Int64, "exits": pl.Int64})
        )

    pages = pl.concat(views.per_bucket(count)).group_by("site", "name").sum()
    pages = pages.insert_column(2, views.page("name").alias("page"))
    return pages.sort("views", "page", descending=[True, False])


def has_clicks(views: Views) -> bool:
    """Whether referrers say which page a view came from.

    A strict referrer policy cuts them all to the home page, which says nothing.
    """
    is_home = views.page("from_name").str.ends_with("/")
    origins = pl.concat(
        views.per_bucket(
            lambda bucket: (
                bucket.filter(pl.col("from_name") != pl.col("name"))
                .group_by("site", "from_name")
                .agg(clicks=_COUNT)
            )
        )
    )
    return 20 * origins.filter(~is_home)["clicks"].sum() > origins["clicks"].sum()


def count_transitions(views: Views, *, by_referrer: bool, by_order: bool) -> pl.DataFrame:
    """`site, from_name, name, count, visitors`. Order counts only where there is no referrer."""
    previous = pl.when(by_order, ~_IS_ENTRY).then(pl.col("name").shift())
    source = pl.when(by_referrer, "has_referrer_field").then("from_name").otherwise(previous)

    def count(bucket: pl.DataFrame) -> pl.DataFrame:
        return (
            bucket.with_columns(from_name=source)
            .filter(pl.col("from_name") != pl.col("name"))
            .group_by("site", "from_name", "name")
            .agg(count=_COUNT, visitors=_VISITORS)
        )

    return pl.concat(views.per_bucket(count)).group_by("site", "from_name", "name").sum()


def link_table(views: Views, links: pl.DataFrame) -> pl.DataFrame:
    """Counted links with their pages as text, the most followed first."""
    pages = views.page("from_name").alias("source"), views.page("name").alias("target")
    table = links.select(*pages, pl.exclude("site", "from_name", "name"))
    return table.sort("count", "source", "target", descending=[True, False, False])
