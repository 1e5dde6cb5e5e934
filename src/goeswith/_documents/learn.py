"""From term counts to a model and its seeds, for each seeding and method."""

import numpy as np
from scipy import sparse

from goeswith._documents import centres
from goeswith._documents.models import CentreModel, Model, TopicModel, place
from goeswith._documents.options import Options
from goeswith._documents.refine import Likelihood
from goeswith._documents.sample import n_distinct
from goeswith._documents.seeds import every_maximal_set, nearest_set
from goeswith._documents.topics import TopicSearch
from goeswith._documents.vectors import PrintedWeighting, Weighting, one_hot


def learn_topics(counts: sparse.csr_array, options: Options) -> tuple[Model, sparse.csr_array]:
    """The default seeding. The paper's methods start from the topics that it finds."""
    wanted, method = options.n_clusters or 1, options.method
    weighting = Weighting.learn(counts)
    if wanted > 1 and n_distinct(weighting.vectors(counts)) < wanted:
        weighting = Weighting.learn(counts, every_term=True)
    labels, sets = TopicSearch(counts, weighting, options).run()
    if method == "auto":
        model = TopicModel.learn(counts, weighting, labels)
        if wanted == 1 or len(set(place(model, np.arange(wanted), counts).labels)) == wanted:
            return model, sets
        # A cluster that was asked for is too faint to outweigh the others' sizes.
        method = "vsm"
    return _settle(counts, weighting, one_hot(labels).T, method, options.fuzziness), sets


def learn_as_printed(counts: sparse.csr_array, options: Options) -> tuple[Model, sparse.csr_array]:
    """The paper's algorithms 2 to 5: each maximal set starts a cluster, and none are merged."""
    sets = every_maximal_set(counts, options)
    if options.method != "auto":
        fuzziness = options.fuzziness or centres.TEXTBOOK_FUZZINESS
        return _settle(
            counts, PrintedWeighting.learn(counts), sets, options.method, fuzziness
        ), sets
    weighting = Weighting.learn(counts)
    labels = nearest_set(sets, weighting.vectors(counts))
    labels = Likelihood(weighting.damped(counts)).refine(labels)
    return TopicModel.learn(counts, weighting, labels), sets


def _settle(
    counts: sparse.csr_array,
    weighting: Weighting | PrintedWeighting,
    sets: sparse.csr_array,
    method: str,
    fuzziness: float | None,
) -> CentreModel:
    points = centres.Points(weighting.vectors(counts).astype(np.float64))
    starts = centres.centroids(sets, points.rows)
    rule = centres.Rule(method)
    if method == "fcm":
        rule = centres.Rule(method, fuzziness or centres.safe_fuzziness(points, starts))
    return CentreModel(weighting, centres.settle(points, starts, rule).centres, rule)
