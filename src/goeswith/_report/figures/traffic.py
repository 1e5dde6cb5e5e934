"""Figures of a site's traffic: the map of pages, the flows between them, visits over time."""

from collections import Counter

import polars as pl

from goeswith._logs.wording import counted
from goeswith._report.figures.network import Edge, Node, network
from goeswith._report.figures.style import (
    ACCENT,
    Figure,
    axis,
    figure,
    hover,
    labels,
    literal,
    mark,
)

_PAGES_OF_A_GROUP = 6
_TIES_TO_OTHER_GROUPS = 2
_MOST_BARS = 200
_PERIODS = {  # Each with its length for Polars, and in seconds.
    "minute": ("1m", 60),
    "hour": ("1h", 3600),
    "day": ("1d", 86_400),
    "week": ("1w", 7 * 86_400),
    "month": ("1mo", 30 * 86_400),
    "year": ("1y", 365 * 86_400),
}


def page_map(
    together: pl.DataFrame, groups: pl.DataFrame, pages: pl.DataFrame, width: int
) -> Figure:
    """The main pages of the most visited groups, joined where they are read together."""
    pairs = together.select(pl.col("antecedent", "consequent").list.first())
    group_of = _mapped_pages(pairs, groups, 8 + width // 30)
    names = list(group_of)
    views = dict(pages.filter(pl.col("page").is_in(names)).select("page", "views").iter_rows())
    nodes = [
        Node(
            name,
            hover(name, counted(views[name], "view")),
            round(9 + 15 * (views[name] / max(views.values())) ** 0.5, 1),
            **mark(group_of[name]),
        )
        for name in names
    ]
    edges, ties = [], Counter[str]()
    for one, other in pairs.filter(pl.all_horizontal(pl.all().is_in(names))).iter_rows():
        is_faint = group_of[one] != group_of[other]
        if not is_faint or min(ties[one], ties[other]) < _TIES_TO_OTHER_GROUPS:
            edges.append(
                Edge(names.index(one), names.index(other), "faint" if is_faint else "plain")
            )
            ties.update([one, other] * is_faint)
    return network(nodes, edges, width)


def _mapped_pages(pairs: pl.DataFrame, groups: pl.DataFrame, room: int) -> dict[str, int | None]:
    """The pages to draw, each with its group. Room that is left goes to the best other findings."""
    group_of = _group_of(groups)
    candidates = [pages[:_PAGES_OF_A_GROUP] for pages in groups["pages"].head(room).to_list()]
    shown: dict[str, int | None] = {}
    for pages in [*candidates, *pairs.head(room).rows()]:
        if len(shown) + 2 <= room:
            shown |= {page: group_of.get(page) for page in pages[: room - len(shown)]}
    return shown


def _group_of(groups: pl.DataFrame) -> dict[str, int]:
    return dict(groups.select("pages", "group").explode("pages").iter_rows())


def flows(transitions: pl.DataFrame, groups: pl.DataFrame, width: int) -> Figure:
    """The commonest moves, from left to right, in the colours of the pages' groups."""
    moves = transitions.head(14 if width > 500 else 7)
    sources, targets = (
        moves[side].unique(maintain_order=True).to_list() for side in ("source", "target")
    )
    names = sources + targets
    group_of = _group_of(groups)
    colours = [mark(group_of.get(name))["color"] for name in names]
    starts = [sources.index(page) for page in moves["source"]]
    # A hover template reads %{...} in its own text, but not in the values that it puts in.
    told = {"hovertemplate": "%{customdata}<extra></extra>"}
    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "textfont": {"shadow": "none", "size": 12},
        "node": {
            "label": [
                literal(lines)
                for side in (sources, targets)
                for lines in labels(side, max(20, width // 16))
            ],
            "color": colours,
            "customdata": [hover(name) for name in names],
            "pad": 16 if width > 500 else 28,
            "thickness": 8,
            "line": {"width": 0},
            **told,
        },
        "link": {
            "source": starts,
            "target": [len(sources) + targets.index(page) for page in moves["target"]],
            "value": moves["count"].to_list(),
            "color": [_faded(colours[start], 0.22) for start in starts],
            "customdata": [
                hover(counted(count, "move"), f"from {source}", f"to {target}")
                for source, target, count in moves.select("source", "target", "count").iter_rows()
            ],
            **told,
        },
    }
    height = 60 + (32 if width > 500 else 48) * max(len(sources), len(targets))
    return figure([trace], height, margin={"l": 2, "r": 2, "t": 14, "b": 14})


def period(times: pl.Series) -> str:
    """The shortest period that gives a readable number of bars for a log with these times."""
    span = times.to_frame("time").select(pl.max("time") - pl.min("time")).item().total_seconds()
    fitting = (name for name, (_, seconds) in _PERIODS.items() if span <= _MOST_BARS * seconds)
    return next(fitting, "year")


def over_time(times: pl.Series, noun: str) -> Figure:
    length, seconds = _PERIODS[period(times)]
    counts = times.dt.truncate(length).alias("time").value_counts().sort("time")
    heights = counts["count"].to_list()
    trace = {
        "type": "bar",
        "x": counts["time"].dt.to_string("%Y-%m-%d %H:%M").to_list(),
        "y": heights,
        "width": 0.8 * 1000 * seconds,
        "marker": {"color": ACCENT, "line": {"width": 0}},
        "hovertemplate": f"%{{x}}<br><b>{noun}: %{{y:,}}</b><extra></extra>",
    }
    whole = {"dtick": 1} if max(heights) < 6 else {"nticks": 6}
    return figure(
        [trace],
        220,
        xaxis=axis(type="date", showgrid=False, tickangle=0),
        yaxis=axis(fixedrange=True, tickformat=",", **whole),
        hovermode="x",
    )


def _faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
