"""Time `cluster`, from raw text to labelled clusters, beside scikit-learn's usual pipeline.

    python benchmarks/clustering_speed.py [CASE...]

Each side runs in a process of its own, warmed on other documents, so that its peak memory is its
own. scikit-learn is told the number of classes. The public corpora are expected in
../shared/data/documents; the other cases are synthetic, made from their sentences.
"""

import functools
import inspect
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import goeswith as gw

CORPORA = Path(__file__).parents[2] / "shared" / "data" / "documents"


def corpus(name):
    table = pl.read_ndjson(CORPORA / f"{name}.jsonl.gz")
    return table.select("label", text=pl.concat_str("title", "text", separator="\n"))


def synthetic(count, sentences):
    """Each document is random sentences of one class, and a rare name, so the vocabulary grows."""
    real = pl.concat(map(corpus, ["bbc", "classic4", "ng20"]))
    pool = real.with_columns(pl.col("text").str.extract_all(r"[^.!?]{30,}[.!?]")).explode("text")
    pool = pool.drop_nulls().filter(pl.col("text").str.len_bytes() < 400).sort("label")
    sizes = pool.group_by("label", maintain_order=True).len()["len"].to_numpy().astype(int)
    random = np.random.default_rng(0)
    classes = random.integers(len(sizes), size=count)
    starts = np.cumsum(sizes) - sizes
    rows = starts[classes, None] + random.integers(sizes[classes, None], size=(count, sentences))
    texts = pool["text"].gather(rows.ravel()).reshape((count, sentences)).arr.join(" ")
    names = " name" + pl.Series(random.integers(count // 2, size=count)).cast(str)
    return pl.DataFrame({"label": classes, "text": texts + names})


CASES = {
    "search": lambda: corpus("ambient").head(100).with_columns(pl.col("label").fill_null("")),
    "bbc": lambda: corpus("bbc"),
    "classic4": lambda: corpus("classic4"),
    "long": lambda: synthetic(200, 250),
    "very-long": lambda: synthetic(200, 2500),
    "very-short": lambda: synthetic(20_000, 1),
    "200k-very-short": lambda: synthetic(200_000, 1),
    "10k": lambda: synthetic(10_000, 8),
    "100k": lambda: synthetic(100_000, 8),
}
ON_REQUEST = {"ng20": lambda: corpus("ng20"), "1m-short": lambda: synthetic(1_000_000, 2)}
TOO_SLOW_FOR_THE_PEER = {"200k-very-short", "1m-short"}
AS_COMMANDS_TOO = {"search", "bbc"}
TEN_TIMES = {"very-long": "long", "200k-very-short": "very-short", "100k": "10k"}


def ours(texts, classes):
    return len(gw.cluster(texts).clusters)


def peer(texts, classes):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    vectors = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(texts)
    reduced = normalize(TruncatedSVD(100, random_state=0).fit_transform(vectors))
    return KMeans(classes, n_init=10, random_state=0).fit(reduced).n_clusters


def measure(side, path):
    """The best time of up to three runs, the peak memory in MB, and the number of clusters."""
    side(corpus("classic3")["text"].head(300).to_list(), 3)
    table = pl.read_parquet(path)
    texts, classes = table["text"].to_list(), table["label"].n_unique()
    del table
    times = []
    while len(times) < 3 and sum(times) < 4:
        start = time.perf_counter()
        clusters = side(texts, classes)
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return min(times), peak / (2**20 if sys.platform == "darwin" else 2**10), clusters


def make(case, path):
    (CASES | ON_REQUEST)[case]().write_parquet(path)


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def process_seconds(*arguments):
    """The better of two runs of a whole Python process."""
    command = [sys.executable, *map(str, arguments)]
    run = functools.partial(subprocess.run, command, check=True, capture_output=True)
    return min(timeit.repeat(run, number=1, repeat=2))


def commands(path):
    """`goeswith cluster`, and a script that reads the same file and calls the peer."""
    script = f"""import polars as pl
{inspect.getsource(peer)}
table = pl.read_parquet({str(path)!r})
peer(table["text"].to_list(), table["label"].n_unique())"""
    return process_seconds("-m", "goeswith", "cluster", path), process_seconds("-c", script)


def main(cases):
    print(f"{'case':18}{'clusters':>9}{'goeswith':>19}{'scikit-learn':>19}{'ratio':>8}")
    taken = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "documents.parquet")
        for case in cases:
            apart(make, case, path)
            taken[case], megabytes, clusters = apart(measure, ours, path)
            line = f"{case:18}{clusters:9}{taken[case]:8.2f} s{megabytes:6.0f} MB"
            if case not in TOO_SLOW_FOR_THE_PEER:
                theirs, megabytes, _ = apart(measure, peer, path)
                line += f"{theirs:8.2f} s{megabytes:6.0f} MB{theirs / taken[case]:7.1f}x"
            print(line, flush=True)
            if case in AS_COMMANDS_TOO:
                seconds, theirs = commands(path)
                name = f"{case}, command"
                print(f"{name:27}{seconds:8.2f} s{theirs:17.2f} s{theirs / seconds:16.1f}x")
    for large, small in TEN_TIMES.items():
        if large in taken and small in taken:
            print(f"{large} takes {taken[large] / taken[small]:.1f} times as long as {small}")


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
