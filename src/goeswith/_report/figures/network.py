"""A graph with a label under each named node."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from goeswith._report.figures.arrange import arrange, frame_for, path_lengths
from goeswith._report.figures.style import (
    COLOURS,
    GRID,
    LINE,
    Figure,
    canvas,
    label_size,
    labels,
    literal,
    points,
)

ARROW = COLOURS[1]

_PADDING = 10
_FARTHEST = 3.5  # Edges. Nodes that are not connected are kept about this far apart.


@dataclass(frozen=True)
class Node:
    name: str
    hover: str
    size: float
    color: str
    symbol: str


@dataclass(frozen=True)
class Edge:
    source: int
    target: int
    kind: Literal["plain", "faint", "arrow"] = "plain"


def network(nodes: list[Node], edges: list[Edge], width: int) -> Figure:
    names = [lines if any(lines) else [] for lines in labels(node.name for node in nodes)]
    texts = np.array([label_size(lines) for lines in names])
    marks = np.array([node.size for node in nodes])
    sizes = np.column_stack([np.maximum(texts[:, 0], marks), texts[:, 1] + marks]) + _PADDING
    lengths = np.full((len(nodes), len(nodes)), np.inf)
    for edge in edges:
        lengths[edge.source, edge.target] = 2.5 if edge.kind == "faint" else 1
    frame = frame_for(sizes, width, min(180 + 12 * len(nodes), 500))
    places = arrange(path_lengths(lengths, _FARTHEST), sizes, frame)
    places[:, 1] += texts[:, 1] / 2
    places = places.round(1)

    marker = {key: [getattr(node, key) for node in nodes] for key in ("size", "color", "symbol")}
    arrows = [edge for edge in edges if edge.kind == "arrow"]
    traces = [
        _lines([edge for edge in edges if edge.kind == "faint"], places, color=GRID, width=1),
        _lines([edge for edge in edges if edge.kind == "plain"], places, color=LINE, width=1.4),
        _lines(arrows, places, color=ARROW, width=1.4),
        _arrowheads(arrows, places),
        points(places, [node.hover for node in nodes], **marker),
    ]
    under = {"showarrow": False, "yanchor": "top", "xanchor": "center", "borderpad": 0}
    annotations = [
        {"x": x, "y": y, "yshift": -node.size / 2 - 1, "text": literal(lines), **under}
        for node, lines, (x, y) in zip(nodes, names, places.tolist(), strict=True)
        if lines
    ]
    return canvas(traces, *frame.tolist(), annotations=annotations)


def _lines(edges: list[Edge], places: np.ndarray, **line: Any) -> dict[str, Any]:
    x, y = (
        [value for edge in edges for value in (axis[edge.source], axis[edge.target], None)]
        for axis in places.T.tolist()
    )
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def _arrowheads(edges: list[Edge], places: np.ndarray) -> dict[str, Any]:
    """Halfway along each edge, where no label hides it. A head points away from a hidden mark."""
    ends = np.array([places[[edge.source, edge.target]] for edge in edges]).reshape(-1, 2, 2)
    ends[:, 1] = ends.mean(axis=1)
    marker = {"symbol": "arrow", "angleref": "previous", "size": [0, 12] * len(edges)}
    return points(ends.reshape(-1, 2), [], color=ARROW, **marker) | {"hoverinfo": "skip"}
