"""What all figures share: colours, safe text and a plain layout."""

import html
import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from goeswith._core.cells import printable, shorten, text_width, wrap

Figure = dict[str, Any]

# From Okabe and Ito's palette for colour-blind readers: those that show on white and on black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
SHAPES = ("circle", "diamond", "square", "triangle-up")
ACCENT = "#2f7fc1"
GREY = "#8b949e"
LINE = "rgba(139,148,158,0.45)"
GRID = "rgba(139,148,158,0.18)"
# Blue to orange, rising in lightness throughout, so that it also reads without its hues.
SCALE = ((0, "#31629f"), (0.5, "#a9779b"), (1, "#f5a01e"))

_CHARACTER, _LINE_HEIGHT = 6.8, 16  # Pixels, at the labels' size.
_LABEL_COLUMNS, _HOVER_COLUMNS = 25, 44


def mark(group: int | None) -> dict[str, str]:
    """A group's colour and shape. Once the colours run out, the shape changes."""
    if group is None or group < 0:
        return {"color": GREY, "symbol": SHAPES[0]}
    lap, colour = divmod(group, len(COLOURS))
    return {"color": COLOURS[colour], "symbol": SHAPES[lap % len(SHAPES)]}


def literal(lines: Iterable[str]) -> str:
    """Text that Plotly shows as it is, though it reads tags, and $...$ as a formula."""
    escaped = (html.escape(printable(line), quote=False) for line in lines)
    return "<br>".join(escaped).replace("$", "&#36;")


def hover(title: str, *details: str) -> str:
    heading, *rest = (
        literal(wrap(printable(shorten(text, 4 * _HOVER_COLUMNS)), _HOVER_COLUMNS))
        for text in (title, *details)
    )
    return "<br>".join([f"<b>{heading}</b>", *rest])


def labels(names: Iterable[str], columns: int = _LABEL_COLUMNS) -> list[list[str]]:
    """Each name in one or two short lines: the briefest form that no other name shares."""
    forms = [_forms(shorten(printable(name), 300), columns) for name in names]
    uses = Counter(lines for own in forms for lines in set(map(tuple, own)))
    return [next((lines for lines in own if uses[tuple(lines)] == 1), own[-1]) for own in forms]


def _forms(name: str, columns: int) -> list[list[str]]:
    """Ways to shorten a name. A path loses its first folders, and other text its end."""
    whole = wrap(name, columns)
    ends = whole if len(whole) <= 2 else [whole[0] + "…", whole[-1]]
    if " " in name or "/" not in name:
        return [ends] if len(whole) <= 2 else [[whole[0], whole[1] + "…"], ends]
    slashes = [at for at, letter in enumerate(name.rstrip("/")) if letter == "/" and at]
    tails = [whole, *(wrap("…" + name[at:], columns) for at in slashes[-6:])]
    fitting = ([tail for tail in tails if len(tail) == lines][:1] for lines in (1, 2))
    return [*itertools.chain(*fitting), ends]


def label_size(lines: list[str]) -> tuple[float, float]:
    return _CHARACTER * max(map(text_width, lines), default=0), _LINE_HEIGHT * len(lines)


def axis(title: str | None = None, /, **settings: Any) -> dict[str, Any]:
    plain = {"gridcolor": GRID, "zeroline": False, "automargin": True, "ticklabelstandoff": 6}
    return {"title": {"text": title, "standoff": 10, "font": {"size": 12}}, **plain, **settings}


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    plain = {"margin": {"l": 4, "r": 4, "t": 8, "b": 4}, "showlegend": False}
    return {"data": traces, "layout": {"height": height, "hovermode": "closest", **plain, **layout}}


def canvas(traces: list[dict[str, Any]], width: int, height: int, **layout: Any) -> Figure:
    """A figure without axes, whose coordinates are pixels."""
    return figure(
        traces,
        height,
        xaxis={"visible": False, "range": [0, width]},
        yaxis={"visible": False, "range": [0, height]},
        margin=dict.fromkeys("lrtb", 0),
        **layout,
    )


def points(places: np.ndarray, texts: list[str], **marker: Any) -> dict[str, Any]:
    """A trace of markers. `texts` are from `hover`; a hover template would interpret them."""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
        "hovertext": texts,
        "hoverinfo": "text",
        "marker": {"opacity": 1, "line": {"width": 0}, **marker},
    }
