"""Other ways to cluster texts, set up as their users usually do."""

import igraph
import leidenalg
import numpy as np
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.decomposition import NMF, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.preprocessing import normalize


def peer_labels(texts: list[str], n_classes: int) -> dict[str, np.ndarray]:
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2, max_df=0.5)
    tfidf = vectorizer.fit_transform(texts)
    space = _lsa(tfidf, 100)
    return {
        "Leiden, √n neighbours": _leiden(space, round(len(texts) ** 0.5)),
        "Leiden, 15 neighbours": _leiden(space, 15),
        "HDBSCAN": _hdbscan(_lsa(tfidf, 20)),
        "K-Means, told k": KMeans(n_classes, n_init=10, random_state=0).fit_predict(space),
        "NMF, told k": NMF(n_classes, random_state=0).fit_transform(tfidf).argmax(axis=1),
    }


def _lsa(tfidf, dimensions):
    svd = TruncatedSVD(min(dimensions, min(tfidf.shape) - 1), random_state=0)
    return normalize(svd.fit_transform(tfidf))


def _leiden(space, n_neighbours):
    nearest = kneighbors_graph(space, n_neighbours, mode="distance", metric="cosine")
    nearest.data = np.maximum(1 - nearest.data, 1e-6)
    graph = igraph.Graph.Weighted_Adjacency(nearest.maximum(nearest.T), mode="upper")
    found = leidenalg.find_partition(
        graph, leidenalg.ModularityVertexPartition, weights="weight", seed=0
    )
    return np.array(found.membership)


def _hdbscan(space):
    """Outliers join their nearest cluster, which scores better than leaving them out."""
    labels = HDBSCAN(min_cluster_size=max(3, len(space) // 50), copy=True).fit_predict(space)
    inside = labels >= 0
    if not inside.any():
        return np.zeros_like(labels)
    return KNeighborsClassifier(1).fit(space[inside], labels[inside]).predict(space)
