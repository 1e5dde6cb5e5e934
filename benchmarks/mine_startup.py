"""The whole `goeswith mine` process on Groceries, beside the least that such a process could take.

That floor is a process that imports Polars and calls one cached Numba function.

    python benchmarks/mine_startup.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from logs import FLOOR

GROCERIES = Path(__file__).parents[2] / "shared" / "data" / "itemsets" / "groceries.csv.gz"


def seconds(arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "floor.py").write_text(FLOOR)
        mine = ["-m", "goeswith", "mine", GROCERIES]
        commands = {
            "floor": [Path(folder, "floor.py")],
            "itemsets": mine,
            "rules": [*mine, "--show", "rules"],
        }
        rounds = [[seconds(command) for command in commands.values()] for _ in range(8)]
    medians = [statistics.median(times) for times in zip(*rounds[1:], strict=True)]
    for name, taken in zip(commands, medians, strict=True):
        print(f"{name:9}{taken:5.2f} s {taken / medians[0]:5.2f}x")
