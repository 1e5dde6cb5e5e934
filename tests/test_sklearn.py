import numpy as np
import pytest
import skfuzzy
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from term_counts import topical

from goeswith import DataWarning, InputError
from goeswith._documents.scores import score
from goeswith.sklearn import FuzzyCMeans, SeededClustering

POINTS, _ = make_blobs(300, n_features=5, centers=4, cluster_std=3, random_state=0)
STARTS = POINTS[:4] + 0.5


@pytest.mark.filterwarnings("ignore::goeswith.DataWarning")
@parametrize_with_checks([FuzzyCMeans(), SeededClustering()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fuzziness", [1.2, 2, 3])
@pytest.mark.parametrize("rounds", [1, 40])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_fuzzy_c_means_agrees_with_scikit_fuzzy(fuzziness, rounds, container):
    first = skfuzzy.cmeans_predict(POINTS.T, STARTS, fuzziness, 0, 2)[0]
    centres, memberships, *_ = skfuzzy.cmeans(POINTS.T, 4, fuzziness, 0, rounds, init=first)
    ours = FuzzyCMeans(4, fuzziness=fuzziness, init=STARTS, max_iter=rounds, tol=0)
    ours.fit(container(POINTS))
    np.testing.assert_allclose(ours.cluster_centers_, centres, atol=1e-9)
    np.testing.assert_allclose(ours.memberships_, memberships.T, atol=1e-9)
    np.testing.assert_allclose(ours.predict_memberships(POINTS), memberships.T, atol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fuzziness", [1 + 1e-9, 1.001, 2])
def test_points_on_their_centres_belong_to_them_in_full(fuzziness):
    points = np.repeat([[0.0, 0], [3, 4]], 5, axis=0)
    fit = FuzzyCMeans(2, fuzziness=fuzziness, init=points[[0, -1]]).fit(points)
    np.testing.assert_allclose(fit.memberships_, np.repeat(np.eye(2), 5, axis=0), atol=1e-12)


def test_data_far_from_the_origin_keeps_its_memberships():
    near = FuzzyCMeans(4, init=STARTS).fit(POINTS)
    far = FuzzyCMeans(4, init=STARTS + 1e9).fit(POINTS + 1e9)
    np.testing.assert_allclose(far.memberships_, near.memberships_, atol=1e-5)


def test_collapse_is_reported():
    noise = np.random.default_rng(0).normal(size=(200, 100))
    with pytest.warns(DataWarning, match="collapsed"):
        FuzzyCMeans(3, random_state=0).fit(noise)


@pytest.mark.parametrize("options", [{"fuzziness": 1}, {"init": "random"}, {"init": STARTS[:2]}])
def test_bad_parameters_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        FuzzyCMeans(4, **options).fit(POINTS)


@pytest.mark.parametrize(
    "vectorizer", [CountVectorizer(), TfidfVectorizer(), HashingVectorizer(norm=None)], ids=repr
)
def test_seeded_clustering_follows_a_vectorizer(vectorizer):
    counts, classes = topical([60, 50, 40])
    texts = [" ".join(f"w{term}" for term in np.repeat(row.indices, row.data)) for row in counts]
    pipeline = make_pipeline(vectorizer, SeededClustering()).fit(texts[::2])
    assert pipeline[-1].n_clusters_ == 3
    assert score(classes[1::2], pipeline.predict(texts[1::2]))["f_measure"] > 0.95
