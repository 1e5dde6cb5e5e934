"""FuzzyCMeans beside scikit-fuzzy: the same data, start and number of rounds."""

import statistics
import time

import numpy as np
import skfuzzy
from sklearn.datasets import make_blobs

from goeswith.sklearn import FuzzyCMeans

ROUNDS = 20
# Points, features, clusters and fuzziness.
CASES = [
    (1_000, 2, 3, 2.0),
    (100_000, 2, 5, 2.0),
    (20_000, 20, 10, 2.0),
    (20_000, 20, 10, 1.7),
    (7_000, 100, 20, 1.1),
    (1_000, 3_000, 8, 1.1),
]


def best_of_three(run):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def compare(n_points, n_features, n_clusters, fuzziness):
    points, _ = make_blobs(n_points, n_features, centers=n_clusters, random_state=0)
    starts = points[:n_clusters] + 0.1
    first = skfuzzy.cmeans_predict(points.T, starts, fuzziness, 0, 1)[0]
    model = FuzzyCMeans(n_clusters, fuzziness=fuzziness, init=starts, max_iter=ROUNDS, tol=0)
    ours, _ = best_of_three(lambda: model.fit(points))
    theirs, (centres, *_) = best_of_three(
        lambda: skfuzzy.cmeans(points.T, n_clusters, fuzziness, 0, ROUNDS, init=first)
    )
    np.testing.assert_allclose(model.cluster_centers_, centres, atol=1e-6)
    return ours, theirs


def main():
    print("  points features clusters    m   goeswith  scikit-fuzzy  ratio")
    ratios = []
    for case in CASES:
        ours, theirs = compare(*case)
        ratios.append(theirs / ours)
        described = "{:8,} {:8,} {:8} {:4}".format(*case)
        print(f"{described} {ours:8.3f} s {theirs:11.3f} s {ratios[-1]:5.1f}x")
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main()
