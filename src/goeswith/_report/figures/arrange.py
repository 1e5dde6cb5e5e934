"""Placing a few dozen boxes in a frame, so that related ones are near and none overlap."""

import numpy as np

_STRESS_ROUNDS = 150
_SPREAD_ROUNDS = 30
_PUSH_ROUNDS = 400
_FILLED = 0.5  # Of the frame. Past this, boxes have no room to make way for each other.


def frame_for(sizes: np.ndarray, width: int, least_height: int) -> np.ndarray:
    """The width and height that boxes of these sizes need."""
    return np.array([width, max(least_height, round(sizes.prod(axis=1).sum() / _FILLED / width))])


def arrange(distances: np.ndarray, sizes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """The centre of each box, given how far apart each two should be, in any unit."""
    if len(sizes) == 1:
        return frame[None] / 2
    places = _least_stress(distances)
    if frame[1] > frame[0]:
        places = places[:, ::-1]
    low, span = places.min(axis=0), np.ptp(places, axis=0).clip(1e-9)
    margin = np.maximum(sizes.mean(axis=0) / 2, frame / (2 + len(sizes)))
    places = margin + (places - low) / span * (frame - 2 * margin)
    return _push_apart(_spread(places, frame), sizes, frame)


def path_lengths(lengths: np.ndarray, farthest: float) -> np.ndarray:
    """Shortest paths (Floyd and Warshall). The cap keeps separate parts from flying apart."""
    paths = np.minimum(np.minimum(lengths, lengths.T), farthest)
    np.fill_diagonal(paths, 0)
    for via in range(len(paths)):
        paths = np.minimum(paths, paths[:, via, None] + paths[via])
    return paths


def _least_stress(distances: np.ndarray) -> np.ndarray:
    """Stress majorisation from classical scaling. The longer extent comes out horizontal."""
    squares = distances**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    places = vectors[:, -2:] * np.sqrt(values[-2:].clip(0))
    places += np.random.default_rng(0).normal(0, 0.05 * distances.mean() + 1e-6, places.shape)
    weights = (1 - np.eye(len(places))) / squares.clip(1e-4)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(_STRESS_ROUNDS):
        apart = np.hypot(*(axis[:, None] - axis for axis in places.T))
        pulls = weights * distances / apart.clip(1e-9)
        places = inverse @ (pulls.sum(axis=1)[:, None] * places - pulls @ places)
    return places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]


def _spread(places: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Move each place some way to the middle of the space nearest to it, to use the corners."""
    grid = (np.indices((30, 30)).reshape(2, -1).T + 0.5) / 30 * frame
    for _ in range(_SPREAD_ROUNDS):
        nearest = ((places**2).sum(axis=1) - 2 * grid @ places.T).argmin(axis=1)
        sums = places.copy()
        np.add.at(sums, nearest, grid)
        middles = sums / (1 + np.bincount(nearest, minlength=len(places)))[:, None]
        places = places + 0.03 * (middles - places)
    return places


def _push_apart(places: np.ndarray, sizes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Move overlapping boxes apart, along the line between them, until all are clear."""
    reach = (sizes[:, None] + sizes) / 2
    jitter = np.random.default_rng(0)
    for _ in range(_PUSH_ROUNDS):
        places = places.clip(sizes / 2, frame - sizes / 2)
        apart = places[:, None] - places
        depth = (reach - np.abs(apart)).min(axis=2)
        np.fill_diagonal(depth, 0)
        one, other = np.nonzero(depth > 0)
        if not len(one):
            break
        # A little noise frees boxes that are wedged in a row against the frame.
        away = apart[one, other] / reach[one, other] + jitter.normal(0, 0.1, (len(one), 2))
        away /= np.hypot(*away.T)[:, None]
        np.add.at(places, one, away * (0.6 * depth[one, other, None] + 1))
    return places.clip(sizes / 2, frame - sizes / 2)
