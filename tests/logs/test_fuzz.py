"""A quick, seeded run of the checks in fuzz_logs.py."""

import random

import pytest
from fuzz_logs import FORMATS, LINES, check_file, check_format, check_lines

TOKENS = (
    b'" \\ \0 \r \n [ ] { } : , % $ ? - . / # \xff \\x \\u \\ud83d %{ }t ${ 999999999999'.split(
        b" "
    )
)


def mutate(data, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        copied = data[chance.randrange(len(data) + 1) :][:20]
        inserted = chance.choice([b"", b" ", chance.choice(TOKENS), chance.choice(TOKENS), copied])
        data = data[:start] + inserted + data[start + chance.choice([0, 1, 1, 5, 300]) :]
    return data


@pytest.mark.parametrize("seed", range(3))
def test_lines(tmp_path, seed):
    chance = random.Random(seed)
    lines = b"".join(LINES).splitlines()
    check_lines(b"\n".join(mutate(chance.choice(lines), chance) for _ in range(20_000)), tmp_path)


def test_files(tmp_path):
    chance = random.Random(0)
    for data in LINES:
        check_file(mutate(data, chance), tmp_path)


def test_formats(tmp_path):
    chance = random.Random(0)
    for data in FORMATS * 25:
        check_format(mutate(data, chance), tmp_path)
