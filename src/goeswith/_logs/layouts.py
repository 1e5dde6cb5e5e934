"""A log format as data: the tables that the scanner follows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goeswith._logs.escapes import Escapes
from goeswith._logs.kernels import json, text
from goeswith._logs.kernels.fields import Bytes, Field, Ints


def fields_named(names: Sequence[str], sources: Mapping[Field, str]) -> list[Field]:
    """The field that each of a log's names gives. `sources` has each field's names, best first."""
    fields = [Field.SKIP] * len(names)
    for field, candidates in sources.items():
        if found := [name for name in candidates.split() if name in names]:
            fields[names.index(found[0])] = field
    return fields


class Step(NamedTuple):
    """One field and the literal text after it."""

    field: Field
    mode: int
    literal: str
    inside: int = 0  # How often the literal's first character occurs within the field.


@dataclass(frozen=True)
class TextLayout:
    steps: Ints
    literals: Bytes
    required: int
    escapes: Escapes

    @classmethod
    def of(cls, steps: Sequence[Step], required: int, escapes: Escapes) -> "TextLayout":
        table, literals = [], b""
        for step in steps:
            literal = step.literal.encode(errors="replace")
            table.append((step.field, step.mode, step.inside, len(literals), len(literal)))
            literals += literal
        return cls(np.array(table, np.int32), np.array(list(literals), np.uint8), required, escapes)

    @classmethod
    def parse(cls, template: str, escapes: Escapes = Escapes.BACKSLASH) -> "TextLayout":
        """Compile a template such as `$client [$time~] $request" $status? $tail`.

        After a field's name, `"` says that it is quoted, `,` that it may be a list, and `~` that it
        is free text. `?` says that the line may end there.
        """
        modes = {"": text.WORD, ",": text.LIST, "~": text.TEXT, '"': text.QUOTED}
        found = re.findall(r'\$([a-z]+)([,~"]?)(\??)([^$]*)', template)
        steps = [Step(Field[name.upper()], modes[mark], gap) for name, mark, _, gap in found]
        may_end = [bool(question_mark) for _, _, question_mark, _ in found]
        return cls.of(steps, may_end.index(True) + 1, escapes)

    def match(self, data: Bytes, lines: Ints, rows: Ints, spans: Ints) -> None:
        text.match_text(data, lines, rows, spans, self.steps, self.literals, self.required)


@dataclass(frozen=True)
class JsonLayout:
    trie: Ints
    meanings: Ints
    escapes: Escapes

    @classmethod
    def of(cls, names: Mapping[Field, str], escapes: Escapes) -> "JsonLayout":
        """Compile each field's keys, best first. Case, `_`, `-`, `.` and `@` do not count."""
        states = {"": json.TRIE_ROOT}
        meanings = {}
        for field, keys in names.items():
            for rank, key in enumerate(re.sub(r"[-_.@]", "", keys).lower().split()):
                for end in range(1, len(key) + 1):
                    states.setdefault(key[:end], len(states) + 1)
                meanings[states[key]] = (field, rank)
        trie = np.zeros((len(states) + 1, 256), np.int32)
        trie[:, list(b"-_.@")] = np.arange(len(trie))[:, None]
        for prefix, state in list(states.items())[1:]:
            parent, letter = states[prefix[:-1]], prefix[-1]
            trie[parent, ord(letter)] = trie[parent, ord(letter.upper())] = state
        table = np.zeros((len(trie), 2), np.int32)
        table[list(meanings)] = list(meanings.values())
        return cls(trie, table, escapes)

    def match(self, data: Bytes, lines: Ints, rows: Ints, spans: Ints) -> None:
        ends = lines[rows, 1]
        last_two = data.take([ends - 1, ends - 2])
        if (last_two == json.CLOSE_BRACE).any():  # Else it need not be compiled.
            ranks = np.zeros(len(Field), np.int32)
            json.match_json(data, lines, rows, spans, self.trie, self.meanings, ranks)


@dataclass(frozen=True)
class Format:
    """The layouts to try on each line, in order."""

    layouts: tuple[TextLayout | JsonLayout, ...]
    date_pattern: str | None = None  # A regular expression, where the usual ones do not fit.
