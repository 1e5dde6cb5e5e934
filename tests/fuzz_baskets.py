"""Fuzz the reader of basket files: any bytes give baskets or one of our errors.

    pip install atheris
    python tests/fuzz_baskets.py -runs=100000

tests/mining/test_baskets.py runs a quick seeded round of the same check.
"""

import contextlib
import itertools
import os
import random
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

SEEDS = [
    b"milk,bread\nmilk\n\n007,tea,milk\n",
    b'sep=;\r\n"a;b";c\r\n"say ""hi""";c\r\n',
    b"1 2 3\n2 3\n# note\n3\t4\n",
    b"Sales\n\norder,product\n1,milk\n1,tea\n2,milk\nTotal,3\n",
    b"order,a,b,c\n7,1,0,1\n8,0,0,1\n9,1,1,\n",
    b"order,product\n1,\"['a', 'b']\"\n2,[]\n",
    b",0,1\n0,a,b\n1,c,\n",
    b"day,id,a,b,c\n1/5/24,7,x,,x\n1/5/24,8,NA,x,\n",
    b'# note\n{"n": 1, /* and */ "rows": [{"order": 1, "product": "a"},]}',
    b'[["a", "b"], [], [1, null]]',
    b'{"order": 1, "product": ["a", {"b": 2}]}\n{"order": {"x": 1.5}, "product": null}\n',
    '```\n"thé,café"\n"thé"\n```\n'.encode("utf-16"),
]
_PIECES = [bytes([byte]) for byte in b',;\t \n\r"[]{}#/\0\xe91']
_FLAGS = [
    {},
    {"separator": "space"},
    {"separator": ";"},
    {"by": ["order"]},
    {"by": ["1"]},
    {"item": "product"},
    {"by": ["order"], "item": "product"},
    {"by": ["1"], "item": "2"},
]


@contextlib.contextmanager
def checking():
    """Yield the check. It reads from memory, since finding and opening a file is a third of it."""
    import goeswith as gw
    from goeswith._core import tables
    from goeswith._mining import baskets
    from goeswith._mining.inputs import to_transactions

    content = [b""]

    def check(data):
        """The first byte chooses the flags, and the rest is the file."""
        content[0] = data[1:]
        flags = {"by": [], "item": None, "separator": None} | _FLAGS[sum(data[:1]) % len(_FLAGS)]
        with contextlib.suppress(gw.Error):
            table, columns = baskets.read_for_mine("file", **flags)
            found = to_transactions(table, **columns)
            assert len(found) <= len(table) <= len(data)
            assert all(str(item).strip(" \t\n") == str(item) != "" for item in found.labels)

    with (
        mock.patch.object(tables, "read_bytes", lambda name: content[0]),
        mock.patch.multiple(baskets, find_files=lambda name: [name], parquet_size=lambda name: 0),
        warnings.catch_warnings(action="ignore", category=gw.DataWarning),
    ):
        yield check


def mutated(seed):
    chance = random.Random(seed)
    data = bytearray(chance.choice(SEEDS))
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        data[start : start + chance.choice([0, 0, 1, 3, 12])] = chance.choice([b"", *_PIECES])
    return bytes([chance.randrange(len(_FLAGS))]) + data


if __name__ == "__main__":
    import atheris

    os.environ["POLARS_MAX_THREADS"] = "1"  # Waking its threads takes longer than these files do.
    modules = "_core.tables _core.delimited _core.jsontable _mining.baskets _mining.layouts"
    modules += " _mining.signs _mining.spelling"
    with atheris.instrument_imports(include=[f"goeswith.{name}" for name in modules.split()]):
        import goeswith._mining.baskets  # noqa: F401
    with tempfile.TemporaryDirectory() as corpus, checking() as check:
        for flags, seed in itertools.product(range(len(_FLAGS)), SEEDS):
            Path(corpus, f"{flags}-{SEEDS.index(seed)}").write_bytes(bytes([flags]) + seed)
        atheris.Setup([sys.argv[0], "-max_len=160", *sys.argv[1:], corpus], check)
        atheris.Fuzz()
