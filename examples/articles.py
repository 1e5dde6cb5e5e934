"""Write the demo's documents: python examples/articles.py articles.jsonl

They are the synthetic, model-written articles in articles.txt, an imaginary magazine with six
sections. Each row has an id, a title, a text, and the section, to compare the clusters with.
"""

import json
import random
import sys
from pathlib import Path


def articles() -> list[dict[str, str]]:
    rows = []
    for block in Path(__file__).with_suffix(".txt").read_text("utf-8").strip().split("\n\n"):
        section, *lines = block.splitlines()
        for line in lines:
            title, text = line.split(" | ")
            rows.append({"title": title, "text": text, "section": section})
    random.Random(0).shuffle(rows)
    return [{"id": f"article-{number}", **row} for number, row in enumerate(rows, 1)]


def write(path: str | Path) -> None:
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in articles()), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write(sys.argv[1])
