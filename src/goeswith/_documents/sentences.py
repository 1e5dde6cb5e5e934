"""Cutting a text into sentences, and a long one down to a few passages."""

import re

_LATER_PASSAGES = 2
_SHORTEST_PASSAGE = 300

_PARAGRAPH_BREAK = re.compile(r"\n(?:[ \t\r]*\n|[ \t]*[-*>\u2022]+ )")
# Too short to have been wrapped, and before a capital: a heading, or an entry in a list.
_SHORT_LINE = re.compile(r"\n[^\n]{1,45}+(?=\n[ \t]*[A-Z\xc0-\xde\u0391-\u03a9\u0400-\u042f])")
_ABBREVIATIONS = (  # By their length, as a look-behind needs.
    "[A-Z]",
    "Mr|Ms|Dr|St|Mt|Lt|Jr|No|vs",
    r"Mrs|Fig|Inc|Jan|Feb|Aug|Oct|Nov|Dec|e\.g|i\.e|z\.B",
    "Prof|Sept",
)
_CLOSERS = "[\"')\\]\u201d\u2019\u00bb\u300d]*"
_FULL_WIDTH_STOPS = "\u3002\uff01\uff1f"
STOPS = f".!?\u0964\u061f{_FULL_WIDTH_STOPS}"
_END = re.compile(
    f"[{STOPS}]"
    + "".join(rf"(?<!\b(?:{some})\.)" for some in _ABBREVIATIONS)
    + f"(?:(?<=[{_FULL_WIDTH_STOPS}]){_CLOSERS}|{_CLOSERS}(?= ))"
)
# A first heading, and the table of contents that stands between it and the prose.
_HEADINGS = re.compile(r"(.{1,150}\n\n)(?:.{1,150}+(?<![.:\u3002])\n\n){3,500}+(?=.{50})")
LONGEST_SENTENCE = 500
_PIECE = re.compile(r"(?:[^ ]{1,40} ?){1,30}")


def sample_sentences(text: str, allowance: int) -> tuple[list[str], list[str]]:
    """All of a short text. Of a long one, the opening, and passages spread evenly to its end.

    The `allowance` is in characters. The opening and the later sentences are returned apart.
    """
    text = text.strip()
    length = max(allowance // (2 * _LATER_PASSAGES), _SHORTEST_PASSAGE)
    opening = max(allowance // 2, 2 * _SHORTEST_PASSAGE)
    if len(text) > opening and (contents := _HEADINGS.match(text)):
        text = contents[1] + text[contents.end() :]
    if len(text) <= opening + _LATER_PASSAGES * length:
        return _split(text), []
    first, later = _split(text[:opening]), []
    step = (len(text) - opening) // _LATER_PASSAGES
    for end in range(len(text), opening + step - 1, -step)[::-1]:
        later += _split(text[end - length : end])[1 : None if end == len(text) else -1]
    return first[:-1] or first, later


def _split(text: str) -> list[str]:
    text = _SHORT_LINE.sub(lambda line: line[0] + "\n", "\n" + text)
    paragraphs = "\n".join(map(tidy, _PARAGRAPH_BREAK.split(text)))
    sentences = _END.sub(lambda end: end[0] + "\n", paragraphs).split("\n")
    # Text without punctuation is cut every so many words.
    pieces = (_PIECE.findall(s) if len(s) > LONGEST_SENTENCE else (s,) for s in sentences)
    return [piece.strip() for some in pieces for piece in some if piece]


def tidy(text: str) -> str:
    return " ".join(text.split())
