"""The map of documents: an island for each topic, near the topics that use the same words."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from goeswith._documents.vectors import Matrix, Weighting, cluster_sums, unit_rows
from goeswith._report.figures.arrange import arrange, frame_for
from goeswith._report.figures.style import (
    Figure,
    canvas,
    hover,
    label_size,
    labels,
    literal,
    mark,
    points,
)

if TYPE_CHECKING:
    from goeswith._documents.clustering import Clustering

TOPICS = 40
POINTS = 2500

_TITLE_CHARACTERS = 120
_TITLE_BYTES = 200_000  # For all tooltips, once escaped. With long titles, fewer are drawn.
_ROOMIEST = 13  # Pixels of radius for each document, so that a few do not scatter.
_COVERED = 0.26  # Of the frame, by islands.
_DRIFT = 0.8  # A document moves this much of the way to where its memberships alone would put it.


def topics_within(width: int) -> int:
    return min(TOPICS, 2 + width // 26)


class DocumentMap:
    """Within an island, typical documents are in the middle and like ones lie on one side."""

    def __init__(self, result: "Clustering") -> None:
        self._topics = result.clusters.head(TOPICS)
        documents = result.documents.with_row_index("row").filter(
            pl.col("cluster").is_between(0, TOPICS - 1)
        )
        # Every so many by rank is a fair sample, and leaves out no topic.
        title = pl.col("title")
        weight = (title.str.len_bytes() + 9 * title.str.count_matches("[<>&$']")).cast(pl.Int64)
        documents = documents.with_columns(title.str.head(_TITLE_CHARACTERS))
        excess = max(len(documents) / POINTS, documents.select(weight.sum()).item() / _TITLE_BYTES)
        step = math.ceil(excess)
        self.shown = documents.filter((pl.col("rank") - 1) % step == 0).sort("cluster", "rank")
        rows, self._topic = self.shown["row"].to_numpy(), self.shown["cluster"].to_numpy()
        counts = result._counts[rows]
        vectors = Weighting.learn(counts, every_term=len(rows) < 20).vectors(counts)
        centres = unit_rows(cluster_sums(vectors, self._topic))
        self._distances = _contrasted(1 - centres @ centres.T)
        self._memberships = result.memberships[rows, :TOPICS]
        self._offsets = np.concatenate(
            [_island(vectors[self._topic == topic]) for topic in range(len(self._topics))]
        )
        names = self._topics["label"].to_list()
        self._texts = np.array(
            [
                hover(title, f"No. {rank:,} in {names[topic]}")
                for title, rank, topic in self.shown.select("title", "rank", "cluster").iter_rows()
            ],
            dtype=object,
        )

    def draw(self, width: int) -> Figure:
        topics = self._topics.head(topics_within(width))
        names = labels(topics["label"])
        texts = np.array([label_size(lines) for lines in names]) * (1.15, 1)
        height = min(280 + 25 * len(topics) + len(self.shown) // 10, 560)
        shares = topics["size"].to_numpy() / topics["size"].sum()
        radii = np.sqrt(_COVERED * width * height * shares / np.pi).clip(10, min(width, height) / 3)
        radii = np.minimum(radii, _ROOMIEST * np.sqrt(topics["size"].to_numpy()))
        sizes = np.column_stack([np.maximum(texts[:, 0], 2 * radii), texts[:, 1] + 2 * radii]) + 14
        frame = frame_for(sizes, width, height)
        centres = arrange(self._distances[: len(topics), : len(topics)], sizes, frame)
        centres[:, 1] -= texts[:, 1] / 2
        traces = [self._trace(topic, centres, radius) for topic, radius in enumerate(radii)]
        above = {"showarrow": False, "xanchor": "center", "yanchor": "bottom", "borderpad": 1}
        annotations = [
            {"x": x, "y": y + radius + 3, "text": f"<b>{literal(lines)}</b>", **above}
            for lines, (x, y), radius in zip(names, centres.tolist(), radii.tolist(), strict=True)
        ]
        drawn = canvas(traces, *frame.tolist(), annotations=annotations)
        drawn["layout"]["yaxis"]["scaleanchor"] = "x"  # Islands stay round in a wider frame.
        return drawn

    def _trace(self, topic: int, centres: np.ndarray, radius: float) -> dict[str, Any]:
        own = self._topic == topic
        # Squared, so that only a real rival draws a document away, not the sum of all the others.
        pulls = self._memberships[own, : len(centres)].astype(float) ** 2
        pulls /= pulls.sum(axis=1, keepdims=True)
        places = centres[topic] + _DRIFT * (pulls @ centres - centres[topic])
        places += radius * self._offsets[own] * pulls[:, [topic]]
        size = np.clip(1.1 * radius / np.sqrt(own.sum()), 3.5, 11)
        marker = {"size": round(float(size), 1), "opacity": 0.85, **mark(topic)}
        return points(places.round(1), self._texts[own].tolist(), **marker)


def _contrasted(distances: np.ndarray) -> np.ndarray:
    """Distances from 1 to 4 in the same order, since all topics are nearly equally far apart."""
    upper = np.triu_indices(len(distances), 1)
    ranks = np.zeros(distances.shape)
    ranks[upper] = np.linspace(1, 4, len(upper[0]))[distances[upper].argsort().argsort()]
    return ranks + ranks.T


def _island(vectors: Matrix) -> np.ndarray:
    """Places in the unit disc for documents in order of rank, by their two main directions."""
    count = vectors.shape[0]
    plane = np.random.default_rng(0).normal(size=(count, 2))
    for _ in range(8 if count > 2 else 0):
        plane -= plane.mean(axis=0)
        plane = vectors @ (vectors.T @ plane)
        plane = np.linalg.qr(plane - plane.mean(axis=0))[0]
    turns, steps = np.arctan2(*plane.T), np.arange(count) + 0.5
    angles = np.empty(count)
    # Ring by ring, the documents keep their order around the centre but are spaced evenly.
    rings = np.sqrt(steps / 3).astype(int)
    for ring in np.unique(rings):
        members = np.flatnonzero(rings == ring)
        angles[members[turns[members].argsort()]] = (steps[: len(members)] + ring) / len(members)
    angles, radii = 2 * np.pi * angles, (steps / count) ** 0.55
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
