import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from goeswith._documents.centres import Points, Rule, settle


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(3))
def test_k_means_agrees_with_scikit_learn(container, seed):
    points, _ = make_blobs(400, n_features=6, centers=5, cluster_std=4, random_state=seed)
    theirs = KMeans(5, init=points[:5], n_init=1, tol=0).fit(points)
    ours = settle(Points(container(points)), points[:5], Rule("kmeans"))
    np.testing.assert_allclose(ours.centres, theirs.cluster_centers_)
    np.testing.assert_array_equal(ours.memberships.argmax(axis=0), theirs.labels_)


def test_vsm_goes_by_direction_and_k_means_by_distance():
    point, centres = Points(np.array([[1.0, 0]])), np.array([[9.0, 0], [1, 1]])
    assert Rule("vsm").memberships(point, centres).ravel().tolist() == [1, 0]
    assert Rule("kmeans").memberships(point, centres).ravel().tolist() == [0, 1]


def test_a_centre_without_points_stays_where_it_is():
    fit = settle(Points(np.array([[0.0], [2]])), np.array([[0.5], [50]]), Rule("kmeans"))
    assert fit.centres.tolist() == [[1], [50]]
