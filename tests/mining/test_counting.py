import numpy as np
import pytest
from oracles import random_baskets

from goeswith._mining.counting import SetCounter
from goeswith._mining.inputs import to_transactions
from goeswith._mining.sets import Sets


@pytest.mark.parametrize("seed", range(15))
def test_any_sets_in_any_order_are_counted(seed):
    rng, baskets = np.random.default_rng(seed), random_baskets(seed)
    transactions = to_transactions(baskets)
    labels = rng.permutation(transactions.labels.to_numpy())[1:].tolist()
    id_of = {label: number for number, label in enumerate(labels)}
    id_of_code = np.array([id_of.get(label, -1) for label in transactions.labels], np.int32)
    rows = [{id_of[item] for item in basket if item in id_of} for basket in baskets]
    wanted = [sorted(row)[: rng.integers(1, 6)] for row in rows[:200] if row]
    wanted += [sorted(set(rng.integers(len(labels), size=3))) for _ in range(50)]
    sets = Sets.of_sizes(np.array(list(map(len, wanted))), np.concatenate(wanted).astype(np.uint32))

    counter = SetCounter(transactions, id_of_code, len(labels))

    expected = [sum(row.issuperset(items) for row in rows) for items in wanted]
    assert counter.count(sets.offsets, sets.items).tolist() == expected
    assert counter.count(sets.offsets[:1], sets.items[:0]).tolist() == []
