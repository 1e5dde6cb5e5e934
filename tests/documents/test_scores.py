import numpy as np
import pandas as pd
import pytest

from goeswith import InputError
from goeswith._documents.scores import score


def test_each_class_takes_its_best_cluster_and_counts_by_size():
    # Class a (4) matches cluster 0 with precision 1 and recall 3/4; b (2) cluster 1 with 2/3 and 1.
    found = score(list("aaaabb"), [0, 0, 0, 1, 1, 1])
    assert found["precision"] == pytest.approx((4 * 1 + 2 * 2 / 3) / 6)
    assert found["recall"] == pytest.approx((4 * 3 / 4 + 2 * 1) / 6)
    assert found["f_measure"] == pytest.approx((4 * 6 / 7 + 2 * 4 / 5) / 6)
    assert 0 < found["ari"] < 1 and 0 < found["nmi"] < 1


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_documents_of_unknown_class_are_left_out(missing):
    found = score(["a", missing, 7, 7], [1, 1, 0, 0])
    assert found == dict.fromkeys(["f_measure", "precision", "recall", "nmi", "ari"], 1.0)


@pytest.mark.parametrize(("truth", "cause"), [(["a"], "1 classes for 2"), ([None] * 2, "missing")])
def test_unusable_truth_is_refused(truth, cause):
    with pytest.raises(InputError, match=cause):
        score(truth, [0, 1])
