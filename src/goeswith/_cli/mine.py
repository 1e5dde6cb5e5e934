"""`goeswith mine`: itemsets and rules from basket files and tables."""

import threading
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from goeswith._cli.mining_options import MINING_TABLES, Mining, mining_options
from goeswith._cli.options import Run, shared_options
from goeswith._core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

_ITEM_KEYWORDS = ("containing", "excluding", "antecedent", "consequent")


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="In a table, the column that names the basket. Repeat for several.",
)
@click.option("--item", metavar="COLUMN", help="In a table, the column of items.")
@click.option("--separator", metavar="TEXT", help="What stands between items, as ',' or tab.")
@shared_options(*MINING_TABLES)
@mining_options
def mine(
    run: Run,
    inputs: tuple[str, ...],
    by: tuple[str, ...],
    item: str | None,
    separator: str | None,
    mining: Mining,
) -> None:
    """Find the items that occur together in baskets.

    A FILE holds one basket a line, a table of 0 and 1, or one item a row (with --by and --item),
    as CSV, Excel, JSON or Parquet, compressed or not. - is standard input.

    \b
    Examples:
      goeswith mine baskets.csv --min-support 1%
      goeswith mine orders.xlsx --by order --item product --show rules --antecedent milk
    """
    if len(by) > 1 and item is None:
        raise click.UsageError("Several --by need --item, the column of items.")
    from goeswith._cli.output import emit
    from goeswith._mining.baskets import read_long, read_wide

    # Numba takes longer to load than most files take to read.
    loading = threading.Thread(target=import_module, args=["goeswith._mining.mine"])
    loading.start()
    data: pl.DataFrame | pl.Series
    try:
        if by and item:
            data = read_long(inputs, by=by, item=item, separator=separator)
            columns, dtype = {"by": list(by), "item": item}, data[item].dtype
        else:
            data = read_wide(inputs, separator=separator, by=next(iter(by), None), item=item)
            columns, dtype = {}, data.head(0).explode().dtype
    finally:
        loading.join()
    mining = replace(mining, search=_typed(mining.search, dtype), rules=_typed(mining.rules, dtype))
    emit(run, *mining.run(data, run, **columns))


def _typed(keywords: dict[str, Any], dtype: "pl.DataType") -> dict[str, Any]:
    """A command line has only text, while Parquet and JSON files may have numbers for items."""
    import polars as pl

    typed = dict(keywords)
    for keyword in keywords.keys() & _ITEM_KEYWORDS if dtype.is_numeric() else ():
        try:
            typed[keyword] = pl.Series(keywords[keyword]).cast(dtype).to_list()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"The items are numbers, so --{keyword} must name one.") from error
    return typed
