"""`plot`: one figure of a result."""

from typing import Any

import plotly.graph_objects as go

from goeswith._core.cells import wrap
from goeswith._core.errors import check_choice
from goeswith._report.figures.style import canvas, literal
from goeswith._report.subjects import subject_of

_WIDTH = 900
_LOOK = {
    "font": {"family": "system-ui, Helvetica, Arial, sans-serif", "size": 12, "color": "#1f2328"},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "annotationdefaults": {"bgcolor": "rgba(255,255,255,0.8)"},
}


def plot(result: Any, kind: str | None = None) -> go.Figure:
    """Draw a result as a Plotly figure. An empty result gives a figure that says why.

    Args:
        result: `Sessions`, a `Clustering`, `Itemsets`, or a table of rules.
        kind: For sessions "map", "flows" or "visits"; for a clustering "map"; for itemsets and
            rules "scatter", "graph" or "levels". By default, the first of these.
    """
    figures = subject_of(result).figures
    kind = next(iter(figures)) if kind is None else kind
    check_choice("kind", kind, figures)
    drawn = figures[kind](_WIDTH)
    if isinstance(drawn, str):
        reason = {"text": literal(wrap(drawn, 80)), "x": _WIDTH / 2, "y": 60, "showarrow": False}
        drawn = canvas([], _WIDTH, 120, annotations=[reason])
    return go.Figure(drawn["data"], {**drawn["layout"], "template": {"layout": _LOOK}})
