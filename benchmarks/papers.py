"""Rerun the experiments of both papers, print their tables, and draw their figures into docs/.

python benchmarks/papers.py [extended] [modified] [refiners]
"""

import functools
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import matplotlib as mpl
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

import goeswith as gw
from goeswith._documents.terms import count_terms

DATA = Path(__file__).parents[2] / "shared" / "data"
FIGURES = Path(__file__).parents[1] / "docs" / "figures"

SAMPLE_SIZES = [200, 400, 600, 800, 1000]
PAPER_SUPPORTS = {"cacm": 5, "cisi": 10, "med": 25}
CEILINGS = {"classic3": 1.02, "classic4": 1.02, "lost": 102}
STYLES = {
    "apriori": {"color": "#555555", "marker": "o"},
    "extended": {"color": "#0072b2", "marker": "s"},
    "extended-lossy": {"color": "#d55e00", "marker": "^"},
    "modified": {"color": "#009e73", "marker": "D"},
    "fcm": {"color": "#0072b2", "marker": "s"},
    "kmeans": {"color": "#d55e00", "marker": "^"},
    "vsm": {"color": "#009e73", "marker": "D"},
}


def race(data, min_count, algorithms, kind="all"):
    """Each algorithm's best time of several rounds, taken in turns so that noise hits all alike."""
    rows = {}
    for _ in range(7):
        for algorithm in algorithms:
            start = time.perf_counter()
            found = gw.mine(data, min_count=min_count, kind=kind, algorithm=algorithm)
            taken = 1000 * (time.perf_counter() - start)
            rows[algorithm] = {
                "line": algorithm,
                "ms": min(taken, rows.get(algorithm, {}).get("ms", taken)),
                "sets": len(found),
                "candidates": found.levels["candidates"].sum(),
                "rows": found.levels["transactions"].sum(),
            }
    return list(rows.values())


def extended():
    """The first paper: time against support and against the number of sessions."""
    nasa = gw.read_logs(DATA / "logs" / "sites" / "nasa-19950801.log.gz").to_polars()["pages"]
    msweb = gw.read_baskets(DATA / "itemsets" / "msweb.dat.gz")
    algorithms, rows = ["apriori", "extended", "extended-lossy"], []
    for name, sessions, counts in [
        ("NASA", nasa, [6, 8, 10, 20, 40]),
        ("MSWeb", msweb, [10, 20, 40, 80, 160]),
    ]:
        for count in counts:
            panel = {"panel": f"{name}, {len(sessions):,} sessions", "axis": "support count"}
            rows += [panel | {"x": count} | row for row in race(sessions, count, algorithms)]
        for fifths in range(1, 6):
            first = sessions.head(len(sessions) * fifths // 5)
            panel = {"panel": f"{name}, support count {counts[1]}", "axis": "sessions"}
            rows += [panel | {"x": len(first)} | row for row in race(first, counts[1], algorithms)]
    lost = 100 * (1 - pl.col("sets") / pl.col("sets").max().over("panel", "x"))
    table = pl.DataFrame(rows).with_columns(lost=lost)
    return table, {
        "ms": "time (ms)",
        "rows": "rows in play, all levels",
        "lost": "itemsets lost (%)",
    }


@functools.cache
def corpus(name):
    return pl.read_ndjson(DATA / "documents" / f"{name}.jsonl.gz").sample(
        fraction=1, shuffle=True, seed=0
    )


def keywords_by_document(collection, size):
    """The paper's matrix: stems of nouns are the transactions, documents the items."""
    texts = corpus("classic4").filter(label=collection)["text"].head(size)
    return (count_terms(texts, nouns=True).counts.T > 0).tocsr()


def modified():
    """The second paper: time against the number of documents and against support."""
    runs = [
        (f"{name.upper()}, support {support}", "documents", size, name, size, support)
        for name, support in PAPER_SUPPORTS.items()
        for size in SAMPLE_SIZES
    ]
    runs += [("600 of MED", "support", count, "med", 600, count) for count in (5, 10, 15, 20, 25)]
    rows = []
    for panel, axis, x, name, size, support in runs:
        matrix = keywords_by_document(name, size)
        point = {
            "panel": panel,
            "axis": axis,
            "x": x,
            "filter alone": filter_alone(matrix, support),
        }
        rows += [point | row for row in race(matrix, support, ["apriori", "modified"], "maximal")]
    return pl.DataFrame(rows), {"ms": "time (ms)", "rows": "rows in play, all levels"}


def filter_alone(matrix, support):
    """Candidates of three or more items under the paper's item filter, over Apriori's."""
    found = gw.mine(matrix, min_count=support, algorithm="apriori")
    sets = found.to_polars()
    rank = dict(sets.filter(size=1).select(pl.col("items").list.first(), "count").iter_rows())
    joins = 0
    for (size,), level in sets.filter(pl.col("size") > 1).group_by("size"):
        members = [sorted(items, key=lambda i: (rank[i], i)) for items in level["items"].to_list()]
        occurrences = Counter(item for items in members for item in items)
        kept = [items for items in members if min(map(occurrences.get, items)) >= size - 1]
        joins += sum(n * (n - 1) // 2 for n in Counter(tuple(s[:-1]) for s in kept).values())
    pruned = found.levels.filter(pl.col("size") > 2)["candidates"].sum()
    return joins / pruned if pruned else None


def refiners():
    """The second paper: F-measure of its three ways to refine the seeds."""
    # The engine mines the seeds: they are the same sets, and some are out of reach level by level.
    seedings = {
        f"maximal sets, support {support}": {"seeding": "maximal", "min_shared_terms": support}
        for support in (15, 25)
    }
    seedings["default seeding"] = {}
    rows = [
        {"panel": panel, "axis": "documents", "x": size, "line": method}
        | refine("classic3", size, method=method, **options)
        | refine("classic4", size, method=method, **options)
        for panel, options in seedings.items()
        for size in SAMPLE_SIZES
        for method in ("fcm", "kmeans", "vsm")
    ]
    return pl.DataFrame(rows), {"classic3": "F on Classic3", "classic4": "F on Classic4"}


def refine(name, size, **options):
    sample = corpus(name).head(size)
    found = gw.cluster(sample["text"].to_list(), **options)
    f_measure = found.score(sample["label"].to_list())["f_measure"]
    return {name: f_measure, f"{name} clusters": len(found.clusters)}


def draw(table, measures, path):
    """One column for each panel of the table, and one row for each measure."""
    panels = table.partition_by("panel", maintain_order=True)
    figure = Figure(figsize=(2.7 * len(panels), 0.7 + 2 * len(measures)), layout="constrained")
    grid = figure.subplots(len(measures), len(panels), squeeze=False, sharex="col")
    for column, panel in zip(grid.T, panels, strict=True):
        for axes, measure in zip(column, measures, strict=True):
            for (name,), line in panel.group_by("line", maintain_order=True):
                axes.plot(line["x"], line[measure], label=name, markersize=4, **STYLES[name])
            axes.yaxis.set_major_formatter(EngFormatter(sep="") if measure == "rows" else "{x:g}")
            axes.set_ylim(0, CEILINGS.get(measure, 1.1 * panel[measure].max()))
            axes.spines[["top", "right"]].set_visible(False)
        column[0].set_title(panel["panel"][0], fontsize=10)
        column[-1].set_xlabel(panel["axis"][0])
    for axes, title in zip(grid[:, 0], measures.values(), strict=True):
        axes.set_ylabel(title)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "goeswith"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    warnings.simplefilter("ignore", gw.DataWarning)
    pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=160,
        float_precision=2,
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
    )
    FIGURES.mkdir(parents=True, exist_ok=True)
    for experiment in (extended, modified, refiners):
        if experiment.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table, measures = experiment()
            print(experiment.__doc__, table.drop("axis"), sep="\n", flush=True)
            draw(table, measures, FIGURES / f"{experiment.__name__}.svg")
