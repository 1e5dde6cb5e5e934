"""The `cluster` command."""

import logging
from typing import Any

import click

import goeswith as gw
from goeswith._cli.options import ALGORITHM, Run, given, shared_options

_COLUMNS = {
    "clusters": ["cluster", "size", "label", "terms", "summary"],
    "documents": ["id", "title", "cluster", "rank", "score"],
    "seeds": ["documents", "terms"],
}

log = logging.getLogger(__name__)


@click.command()
@click.argument("inputs", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--text", metavar="COLUMN", help="The column of a table that holds the text.")
@click.option("--id", metavar="COLUMN", help="The column that identifies a document.")
@click.option("--query", metavar="WORDS", help="Search SOURCE, and cluster the results.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Take the best N results.")
@click.option("--fetch", is_flag=True, default=None, help="Download the results' pages.")
@click.option("--allow-private", is_flag=True, help="Let results and redirects be local addresses.")
@click.option("--language", metavar="NAME", help="A name or code, in place of detecting it.")
@click.option("--n-clusters", type=click.IntRange(1), metavar="N", help="Make N clusters.")
@click.option(
    "--granularity",
    type=click.FloatRange(0, min_open=True),
    metavar="X",
    help="Above 1 for finer topics, below 1 for coarser ones.",
)
@click.option(
    "--method",
    type=click.Choice(["auto", "fcm", "kmeans", "vsm"]),
    help="How the seeds grow into clusters.",
)
@click.option(
    "--seeding",
    type=click.Choice(["auto", "maximal"]),
    help="With maximal, every mined set of documents starts a cluster.",
)
@click.option(
    "--min-shared-terms",
    type=click.IntRange(1),
    metavar="N",
    help="The keywords that the documents of a seed must share.",
)
@click.option("--algorithm", type=ALGORITHM, help="The miner that finds the seeds.")
@click.option(
    "--fuzziness",
    type=click.FloatRange(1, min_open=True),
    metavar="M",
    help="The exponent of fuzzy c-means.",
)
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Decides the random choices.")
@shared_options(*_COLUMNS)
def cluster(run: Run, inputs: tuple[str, ...], **flags: Any) -> None:
    """Group documents into named topics.

    SOURCE is a folder or file of HTML, Markdown or text, a table with a column of text, a URL, or
    - for standard input. With --query it can also be the URL of a SearXNG instance or of an
    OpenSearch or Elasticsearch index.

    \b
    Examples:
      goeswith cluster public/
      goeswith cluster tickets.csv --text body --show documents -o topics.csv
      goeswith cluster http://localhost:8888 --query jaguar --fetch
    """
    reading = given(**{name: flags.pop(name) for name in ("text", "id", "allow_private")})
    searching = given(**{name: flags.pop(name) for name in ("top", "fetch")})
    query = flags["query"]
    if query is None and searching:
        raise click.UsageError(f"--{next(iter(searching))} needs --query.")

    import polars as pl

    from goeswith._cli.output import emit

    if query is None:
        documents = gw.read_documents(inputs, **reading)
        if len(documents) == 1:
            log.info("That is one document. For one in each line: goeswith cluster - < FILE")
    else:
        documents = gw.search(
            query, inputs, **reading, **searching, **given(language=flags["language"])
        )
        if documents.is_empty():
            log.info("Nothing to cluster. Try other words.")
            if not (run.output and run.output.suffix.lower() == ".html"):
                emit(run, None, pl.DataFrame(schema=_COLUMNS[run.show]))
            return
    result = gw.cluster(documents, threads=run.threads, executor=run.executor, **given(**flags))
    table = getattr(result, run.show)
    if run.show == "documents":
        table = table.sort(table["cluster"] < 0, "cluster", "rank")
    emit(run, result, table)
