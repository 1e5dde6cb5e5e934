import inspect
import json
import subprocess
import sys

import pytest
from articles import articles, write
from click.testing import CliRunner

import goeswith as gw
from goeswith._cli.cluster import cluster
from goeswith._cli.main import main
from goeswith._documents.options import METHODS, SEEDINGS
from goeswith._mining.mine import ALGORITHMS


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("articles.jsonl")
    return lambda *arguments: CliRunner().invoke(main, ["cluster", *arguments])


def rows(outcome):
    assert outcome.exit_code == 0, outcome.output
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def test_the_clusters_are_the_librarys(run):
    outcome = run("articles.jsonl", "--format", "jsonl")
    assert rows(outcome) == gw.cluster(articles()).clusters.to_dicts()
    assert "English" in outcome.stderr


def test_documents_come_in_rank_order(run):
    shown = rows(run("articles.jsonl", "--n-clusters=3", "--show=documents", "--format=jsonl"))
    order = [(row["cluster"], row["rank"]) for row in shown]
    assert order == sorted(order)
    assert (len(order), order[-1][0]) == (len(articles()), 2)


def test_a_search_is_clustered(run):
    shown = rows(run(".", "--query", "telescope dough", "--top", "12", "--format", "jsonl"))
    assert sum(row["size"] for row in shown) == 12
    assert not {"telescope", "dough"} & {term for row in shown for term in row["terms"]}


@pytest.mark.parametrize("table", ["clusters", "documents", "seeds"])
def test_a_search_without_results_gives_an_empty_table(run, table):
    outcome = run("articles.jsonl", "--query", "xylophone", "--format", "csv", "--show", table)
    header = ",".join(getattr(gw.cluster(["bread"]), table).columns)
    assert (outcome.exit_code, outcome.stdout) == (0, header + "\n")
    assert "other words" in outcome.stderr


@pytest.mark.parametrize("header", ["", "text\n"])
def test_lines_or_a_table_on_standard_input(header):
    command = [sys.executable, "-m", "goeswith", "cluster", "-", "--format=jsonl"]
    lines = header + "Rye bread\n\nWheat bread\nBread rolls\n"
    shown = subprocess.run(command, input=lines, text=True, capture_output=True, check=True).stdout
    assert sum(json.loads(line)["size"] for line in shown.splitlines()) == 3


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing"], 1, "does not exist"),
        (["articles.jsonl", "--text", "body"], 1, "no column 'body'"),
        (["articles.jsonl", "--language", "xx"], 1, "language must be"),
        (["articles.jsonl", "--fetch"], 2, "--fetch needs --query"),
        (["articles.jsonl", "--n-clusters", "0"], 2, "--n-clusters"),
    ],
)
def test_errors(run, arguments, status, message):
    outcome = run(*arguments)
    assert (outcome.exit_code, outcome.stdout) == (status, "")
    assert message in outcome.stderr


def test_each_keyword_is_a_flag():
    functions = gw.read_documents, gw.search, gw.cluster
    keywords = {name for function in functions for name in inspect.getfullargspec(function)[4]}
    assert keywords - {flag.name for flag in cluster.params} == {"executor"}


def test_the_choices_are_the_librarys():
    """The command spells them out, so that --help need not import the library."""
    choices = {flag.name: getattr(flag.type, "choices", None) for flag in cluster.params}
    assert choices["method"] == METHODS
    assert choices["seeding"] == SEEDINGS
    assert choices["algorithm"] == ALGORITHMS
