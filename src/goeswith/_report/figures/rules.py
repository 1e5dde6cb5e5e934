"""Figures of mining: the rules by their measures, the strongest as a graph, and the levels."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from goeswith._core.cells import cell
from goeswith._report.figures.network import ARROW, Edge, Node, network
from goeswith._report.figures.style import (
    ACCENT,
    GREY,
    SCALE,
    Figure,
    axis,
    figure,
    hover,
    points,
)

POINTS = 2000


def sample(rules: pl.DataFrame, best: pl.DataFrame) -> pl.DataFrame:
    """All rules, or the very `best` and a random share of the rest. The strongest come last."""
    if len(rules) > POINTS:
        rules = pl.concat([best.head(POINTS // 10), rules.sample(POINTS - POINTS // 10, seed=0)])
    return rules.sort("lift", maintain_order=True)


def scatter(rules: pl.DataFrame) -> Figure:
    """Support against confidence, coloured by lift."""
    frequency = "support" if "support" in rules.columns else "count"
    x, lift = rules[frequency].to_numpy(), rules["lift"].to_numpy().clip(1e-9)
    low, high = lift.min() / 1.01, lift.max() * 1.01
    digits = 2 if high > 2 * low else 3
    ticks = np.unique([float(f"{tick:.{digits}g}") for tick in np.geomspace(low, high, 9)[1::2]])
    trace = points(
        np.column_stack([x, rules["confidence"].to_numpy().round(4)]),
        [_hover(rule) for rule in rules.iter_rows(named=True)],
        size=9 if len(rules) < 300 else 6,
        opacity=0.85,
        color=np.log(lift).round(4).tolist(),
        colorscale=SCALE,
        cmin=math.log(low),
        cmax=math.log(high),
        colorbar={
            "title": {"text": "Lift<br> ", "font": {"size": 12}},
            "tickvals": np.log(ticks).tolist(),
            "ticktext": [f"{tick:,g}" for tick in ticks],
            "thickness": 10,
            "outlinewidth": 0,
        },
    )
    is_spread = 0 < 20 * x.min() < x.max()
    along = {"type": "log", "dtick": "D2"} if is_spread else {}
    share = ".3~%" if frequency == "support" else ","
    return figure(
        [trace],
        420,
        xaxis=axis(frequency.title(), tickformat=share, **along),
        yaxis=axis("Confidence", tickformat=".1~%"),
    )


def graph(best: pl.DataFrame, width: int) -> Figure:
    """Each rule is a dot, with lines from its antecedent and arrows to its consequent."""
    rules = list(_distinct(best, 8 + width // 26))
    items = list(dict.fromkeys(item for rule in rules for item in _items(rule)))
    names = [str(item) for item in items]
    nodes = [Node(name, hover(name), 13, ACCENT, "circle") for name in names]
    edges = []
    for dot, rule in enumerate(rules, len(items)):
        nodes.append(Node("", _hover(rule), 10, ARROW, "diamond"))
        edges += [Edge(items.index(item), dot) for item in rule["antecedent"]]
        edges += [Edge(dot, items.index(item), "arrow") for item in rule["consequent"]]
    return network(nodes, edges, width)


def levels(trace: pl.DataFrame) -> Figure:
    """The candidates that each level counted, and those that proved frequent."""
    bars = [
        {
            "type": "bar",
            "name": name.title(),
            "x": trace["size"].to_list(),
            "y": trace[name].to_list(),
            "marker": {"color": colour, "line": {"width": 0}},
        }
        for name, colour in (("candidates", GREY), ("frequent", ACCENT))
    ]
    return figure(
        bars,
        280,
        xaxis=axis("Items in a set", dtick=1, showgrid=False),
        yaxis=axis("Sets (log scale)", type="log", dtick=1, tickformat=","),
        showlegend=True,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
    )


def _distinct(best: pl.DataFrame, room: int) -> Iterator[dict[str, Any]]:
    """The first rules, up to `room` edges, less any whose items hold or lie within an earlier's."""
    shown: list[set[Any]] = []
    for rule in best.iter_rows(named=True):
        items = set(_items(rule))
        if not shown:  # One rule is always drawn, if only in part.
            rule |= {side: rule[side][:room] for side in ("antecedent", "consequent")}
        elif any(items >= earlier or items <= earlier for earlier in shown):
            continue
        elif sum(map(len, shown)) + len(items) > room:
            return
        shown.append(items)
        yield rule


def _items(rule: dict[str, Any]) -> list[Any]:
    return rule["antecedent"] + rule["consequent"]


def _hover(rule: dict[str, Any]) -> str:
    sides = " → ".join(cell(side, rule[side]) for side in ("antecedent", "consequent"))
    measures = (f"{name} {cell(name, rule[name])}" for name in ("count", "confidence", "lift"))
    return hover(sides, ", ".join(measures))
