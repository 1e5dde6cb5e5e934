"""scikit-learn estimators: `SeededClustering` for a document-term matrix, and `FuzzyCMeans`."""

# ruff: noqa: N803 (scikit-learn names its input X)

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from goeswith._core.errors import InputError, check_choice, whole_number
from goeswith._documents import centres
from goeswith._documents.options import Options, check_above
from goeswith._documents.partition import partition

__all__ = ["FuzzyCMeans", "SeededClustering"]


class _SparseClusterer(ClusterMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _checked(self, X: ArrayLike, *, reset: bool, dtype: Any) -> Any:
        if not reset:
            check_is_fitted(self)
        rows = validate_data(self, X, accept_sparse="csr", dtype=dtype, reset=reset)
        return sparse.csr_array(rows) if sparse.issparse(rows) else rows


class SeededClustering(_SparseClusterer):
    """The clustering of `goeswith.cluster`, on a matrix of documents by term counts.

    The parameters are those of `goeswith.cluster`, with `random_state` for its `seed`.

    Attributes:
        labels_: Each row's cluster, numbered by size, or -1 for a row of zeros.
        memberships_: Rows by clusters. A row sums to 1, and its largest entry is its label.
        n_clusters_: The number of clusters found.
    """

    def __init__(
        self,
        n_clusters: int | None = Options.n_clusters,
        *,
        granularity: float = Options.granularity,
        method: str = Options.method,
        seeding: str = Options.seeding,
        min_shared_terms: int | None = Options.min_shared_terms,
        algorithm: str = Options.algorithm,
        fuzziness: float | None = Options.fuzziness,
        random_state: Any = Options.seed,
    ) -> None:
        self.n_clusters = n_clusters
        self.granularity = granularity
        self.method = method
        self.seeding = seeding
        self.min_shared_terms = min_shared_terms
        self.algorithm = algorithm
        self.fuzziness = fuzziness
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        options = self.get_params()
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        self._partition = partition(self._counts(X, reset=True), seed=seed, **options)
        self.labels_ = self._partition.labels
        self.memberships_ = self._partition.memberships
        self.n_clusters_ = self.memberships_.shape[1]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        counts = self._counts(X, reset=False)
        return self._partition.predict(counts)

    def _counts(self, X: ArrayLike, *, reset: bool) -> sparse.csr_array:
        """Negative entries, as `HashingVectorizer` makes, count as terms of their own."""
        signed = sparse.csr_array(self._checked(X, reset=reset, dtype=np.float32))
        return sparse.hstack([signed.maximum(0), (-signed).maximum(0)], format="csr")


class FuzzyCMeans(_SparseClusterer):
    """Textbook fuzzy c-means, for dense or sparse data. It warns if memberships collapse.

    Args:
        n_clusters: The number of centres.
        fuzziness: The exponent m, above 1. Near 1 the result is that of K-Means.
        init: "k-means++", or an array of starting centres.
        max_iter: The most rounds to run.
        tol: Stop once memberships change by less than this, in Frobenius norm.
        random_state: Seeds "k-means++".

    Attributes:
        cluster_centers_: Clusters by features.
        memberships_: Rows by clusters. A row sums to 1.
        labels_: Each row's largest membership.
        n_iter_: The rounds that were run.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzziness: float = centres.TEXTBOOK_FUZZINESS,
        init: str | ArrayLike = "k-means++",
        max_iter: int = centres.MAX_ROUNDS,
        tol: float = centres.TOLERANCE,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        n_clusters = whole_number("n_clusters", self.n_clusters)
        max_rounds = whole_number("max_iter", self.max_iter)
        check_above("fuzziness", self.fuzziness, 1)
        rows = self._checked(X, reset=True, dtype=np.float64)
        # Distances come from dot products, which lose their digits far from the origin.
        self._origin = 0.0 if sparse.issparse(rows) else rows.mean(axis=0)
        points = self._points(rows)
        fit = centres.settle(
            points,
            self._starts(points, n_clusters),
            centres.Rule("fcm", self.fuzziness),
            max_rounds=max_rounds,
            tolerance=self.tol,
        )
        self.cluster_centers_ = fit.centres + self._origin
        self.memberships_ = fit.memberships.T
        self.labels_ = fit.memberships.argmax(axis=0)
        self.n_iter_ = fit.rounds
        return self

    def predict_memberships(self, X: ArrayLike) -> np.ndarray:
        """The memberships of new rows."""
        points = self._points(self._checked(X, reset=False, dtype=np.float64))
        rule = centres.Rule("fcm", self.fuzziness)
        return rule.memberships(points, self.cluster_centers_ - self._origin).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_memberships(X).argmax(axis=1)

    def _points(self, rows: Any) -> centres.Points:
        return centres.Points(rows if sparse.issparse(rows) else rows - self._origin)

    def _starts(self, points: centres.Points, n_clusters: int) -> np.ndarray:
        if isinstance(self.init, str):
            check_choice("init", self.init, ["k-means++"])
            return kmeans_plusplus(points.rows, n_clusters, random_state=self.random_state)[0]
        starts, shape = check_array(self.init), (n_clusters, points.rows.shape[1])
        if starts.shape != shape:
            raise InputError(f"init must have shape {shape}, a row a cluster; got {starts.shape}.")
        return starts - self._origin
