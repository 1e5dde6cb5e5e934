"""Synthetic baskets, as the rows and items of a long table."""

import numpy as np
import polars as pl


def dense_rows(rng, rows, items):
    """Answers to a survey, by eight types of people."""
    leaning = rng.beta(0.9, 0.7, (8, items))[rng.integers(8, size=rows)]
    return (rng.random(leaning.shape) < leaning).nonzero()


def themed_rows(rng, rows, items, length):
    """Half of a basket is drawn by popularity, and half from the stretch of items of its theme."""
    row = np.repeat(np.arange(rows), rng.poisson(length, rows))
    popular = (items ** rng.random(len(row))).astype(int) - 1
    theme = (rng.random(rows) ** 2 * (items // 10)).astype(int) * 7919
    themed = (theme[row] + rng.geometric(1 / length, len(row))) % items
    return row, np.where(rng.random(len(row)) < 0.5, popular, themed)


def as_column(row, item):
    table = pl.DataFrame({"row": row, "item": item}).cast({"item": pl.Int32})
    return table.group_by("row").agg(pl.col("item").unique().sort()).sort("row")["item"].rechunk()
