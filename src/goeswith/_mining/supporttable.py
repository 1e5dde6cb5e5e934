"""Rules from a bare table of frozensets and their supports, which is all that mlxtend passes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goeswith._core.errors import LimitError
from goeswith._mining.kernels.lookup import ABSENT
from goeswith._mining.measures import MEASURES, Cells
from goeswith._mining.objects import as_frozensets, as_objects, ascending, number_objects
from goeswith._mining.query import ANY_SIZE
from goeswith._mining.rules import Rules, RuleShape
from goeswith._mining.ruletable import Filter, find_rules, where
from goeswith._mining.sets import Sets
from goeswith._mining.supports import Supports, distinct
from goeswith._mining.unknowns import Unknowns

# Past these, the frames would take tens of gigabytes.
MAX_RESULTS = 50_000_000
MAX_SET_SIZE = 24


class SupportTable:
    """A pandas frame of itemsets, whose shares stand in for counts out of a total of 1.

    `cells` is the one-hot frame, if it has null values.
    """

    def __init__(self, df: Any, cells: Any, support_only: bool) -> None:
        given = list(map(frozenset, df["itemsets"].tolist()))
        sets, labels = number_objects(given)
        if sets.sizes.max() > MAX_SET_SIZE:
            raise LimitError(
                f"Itemsets of over {MAX_SET_SIZE} items give too many rules. Set max_len."
            )
        self._given, self._labels, self._support_only = as_objects(given), labels, support_only
        self._unknowns = None
        if cells is not None:
            chosen = cells[labels] if set(labels) <= set(cells.columns) else cells.iloc[:, labels]
            self._unknowns = Unknowns(chosen)
        shares = df["support"].to_numpy(float, copy=True)
        self._supports = Supports(ascending(sets), shares, 1.0, len(labels), self._unlisted_shares)

    def rules(self, metric: str, least: float) -> Rules:
        """The rules whose `metric` is `least` or more."""
        if metric == "confidence" and least <= 1 and not self._unknowns:
            rules = self._search(least)
            # Pruning needs supports that fall as sets grow. With null values they may not.
            if (rules.cells.joint <= rules.cells.antecedent).all():
                return rules

        def passes(rules: Rules) -> NDArray[np.bool_]:
            return self.measuring(rules, np.arange(len(rules)))(metric) >= least

        return self._search(0.0, where(passes))

    def _search(self, min_confidence: float, *filters: Filter) -> Rules:
        shape = RuleShape(min_confidence, ANY_SIZE)
        try:
            parts = find_rules(self._supports, shape, filters, MAX_RESULTS, None)
        except LimitError as error:
            raise LimitError(
                f"The rules pass the limit of {MAX_RESULTS:,}. Raise min_threshold or min_support."
            ) from error
        return Rules.joined(self._supports, parts)

    def order(self, rules: Rules) -> NDArray[np.intp]:
        """The rules in the order of their itemsets, less those of an itemset's repeats."""
        order = np.argsort(rules.owners, kind="stable")
        owners = rules.owners[order]
        return order[self._supports.index.first_equal[owners] == owners]

    def measuring(self, rules: Rules, rows: NDArray[np.intp]) -> Callable[[str], NDArray[Any]]:
        if unknowns := self._unknowns:
            rules = rules.take(rows)
            sides = self._supports.sets.take(rules.owners), rules.antecedents(), rules.consequents
            return lambda name: unknowns.measure(name.replace(" ", "_"), rules.cells, *sides)
        joint, antecedent, consequent, total = rules.cells
        cells = Cells(joint[rows], antecedent[rows], consequent[rows], total)
        return lambda name: MEASURES[name.replace(" ", "_")](cells)

    def frozensets(self, sets: Sets, order: NDArray[np.intp]) -> NDArray[np.object_]:
        """The frame's own frozensets where it has them, since making one takes long."""
        rows = self._supports.index.find(sets)[order]
        frozen = self._given[rows]
        if len(places := np.flatnonzero(rows == ABSENT)):
            lacking = sets.take(order[places])
            firsts, copies = distinct(lacking)
            frozen[places] = as_frozensets(lacking.take(firsts), self._labels)[copies]
        return frozen

    def _unlisted_shares(self, sets: Sets) -> NDArray[np.float64]:
        if self._unknowns:
            return self._unknowns.support(sets)
        if self._support_only:
            return np.ones(len(sets))
        lacking = {self._labels[item] for item in sets.items[: sets.offsets[1]]}
        raise KeyError(
            f"The DataFrame lacks the support of {lacking}, which a rule needs. "
            "Use `support_only=True`, or goeswith.mine(...).rules(), which counts it."
        )
