"""Fuzz the reader of basket files: any bytes give baskets or one of our errors.

    pip install atheris
    python tests/fuzz_baskets.py -max_total_time=120

tests/mining/test_baskets.py runs a quick seeded round of the same check.
"""

import contextlib
import random
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

SEEDS = [
    b"milk,bread\nmilk\n\n007,tea,milk\n",
    b'sep=;\r\n"a;b";c\r\n"say ""hi""";c\r\n',
    b"1 2 3\n2 3\n# note\n3\t4\n",
    b"Sales\n\norder,product\n1,milk\n1,tea\n2,milk\nTotal,3\n",
    b"order,a,b,c\n7,1,0,1\n8,0,0,1\n9,1,1,\n",
    b"order,product\n1,\"['a', 'b']\"\n2,[]\n",
    b",0,1\n0,a,b\n1,c,\n",
    b'[["a", "b"], [], [1, null]]',
    b'{"order": 1, "product": ["a", {"b": 2}]}\n{"order": {"x": 1.5}, "product": null}\n',
    '```\n"thé,café"\n"thé"\n```\n'.encode("utf-16"),
]
_PIECES = [
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b'"',
    b"[",
    b"]",
    b"{",
    b"}",
    b"\0",
    b"\xe9",
    b"1",
]
_FLAGS = [
    {},
    {},
    {"separator": ";"},
    {"by": ["order"]},
    {"by": ["1"]},
    {"item": "product"},
    {"by": ["order"], "item": "product"},
]


def check(data, path):
    import goeswith as gw
    from goeswith._mining.baskets import read_for_mine
    from goeswith._mining.inputs import to_transactions

    path.write_bytes(data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gw.DataWarning)
        flags = {"by": [], "item": None, "separator": None} | _FLAGS[zlib.crc32(data) % len(_FLAGS)]
        with contextlib.suppress(gw.Error):
            baskets, columns = read_for_mine(path, **flags)
            assert len(to_transactions(baskets, **columns)) <= len(baskets) <= len(data)


def mutated(seed):
    chance = random.Random(seed)
    data = bytearray(chance.choice(SEEDS))
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        data[start : start + chance.choice([0, 0, 1, 3, 12])] = chance.choice([b"", *_PIECES])
    return bytes(data)


if __name__ == "__main__":
    import atheris

    modules = [
        "_core.tables",
        "_core.delimited",
        "_mining.baskets",
        "_mining.layouts",
        "_mining.signs",
    ]
    with atheris.instrument_imports(include=[f"goeswith.{module}" for module in modules]):
        import goeswith._mining.baskets  # noqa: F401
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(SEEDS):
            (corpus / str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, str(corpus)], lambda data: check(data, Path(folder, "baskets")))
        atheris.Fuzz()
