"""Write one of the synthetic logs that `logs.py` times: `python logs_inputs.py FOLDER/NAME`."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from xopen import xopen

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from traffic import Site, simulate, write_log

SITE = Site(visits=22_000, topics=400, articles=150_000, new_articles=2000)
DAYS, LINES = 10, 2_000_000


def stretches(folder: Path, count: int) -> Iterator[pl.DataFrame]:
    """Two million requests at a time. Each stretch is later, and has new clients and articles."""
    saved = folder / "requests.parquet"
    if not saved.exists():
        days = pl.concat(simulate(SITE, seed=1, day=day) for day in range(DAYS))
        days.head(LINES).write_parquet(saved)
    requests = pl.read_parquet(saved)
    assert len(requests) == LINES and requests["url"].n_unique() > 100_000
    for stretch in range(count):
        yield requests.with_columns(
            pl.col("time") + pl.duration(days=stretch * DAYS),
            pl.col("client")
            .str.replace(r"^10\.", f"{stretch + 11}.")
            .str.replace("::", f":{stretch}::"),
            pl.col("url", "referrer").str.replace("/articles/", f"/articles/{stretch}-"),
        )


def write(path: Path) -> None:
    name, folder = path.name, path.parent
    unfinished = path.with_name("unfinished")
    unfinished.unlink(missing_ok=True)
    if name == "10k.log":
        write_log(simulate(Site(visits=1200), seed=1).head(10_000), unfinished)
    elif name.endswith(".gz"):
        with path.with_suffix("").open("rb") as plain, xopen(unfinished, "wb", format="gz") as out:
            shutil.copyfileobj(plain, out)
    else:
        millions, _, kind = path.stem.partition("m")
        for requests in stretches(folder, -(-int(millions) // 2)):
            requests = requests.head(int(millions) * 1_000_000)
            if kind == "-distinct":
                unique = pl.format("/{}{}", pl.int_range(pl.len()), "url")
                is_kept = pl.col("url").str.starts_with("/series")
                requests = requests.with_columns(url=pl.when(is_kept).then("url").otherwise(unique))
            write_log(requests, unfinished, {"-w3c": "w3c", "-json": "json"}.get(kind, "combined"))
    unfinished.rename(path)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
