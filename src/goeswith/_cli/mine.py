"""`goeswith mine`: itemsets and rules from basket files and tables."""

import threading
from importlib import import_module

import click

from goeswith._cli.mining_options import MINING_TABLES, Mining, mining_options
from goeswith._cli.options import Run, shared_options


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
    from goeswith._mining.baskets import read_for_mine

    # Numba takes longer to load than most files take to read.
    loading = threading.Thread(target=import_module, args=["goeswith._mining.mine"])
    loading.start()
    try:
        data, columns = read_for_mine(inputs, by=by, item=item, separator=separator)
    finally:
        loading.join()
    emit(run, *mining.run(data, run, **columns))
