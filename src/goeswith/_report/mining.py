"""The report on itemsets, on rules, or on both."""

import functools

import polars as pl

from goeswith._core.errors import LimitError
from goeswith._mining.itemsets import Itemsets
from goeswith._report.figures import rules as draw
from goeswith._report.figures.style import Figure
from goeswith._report.parts import ROWS, Card, Chart, Column, Report, Table

# The sets to make rules from. Those of closed and maximal sets need counts from the baskets.
_SETS_FOR_RULES = {"all": 50_000, "closed": 5_000, "maximal": 2_000}
_CONFIDENCES = (0.5, 0.25, 0.1)  # Tried in turn, until there are enough rules to look at.
_ENOUGH_RULES = 20
_MEANINGS = {
    "count": "Baskets that hold both sides",
    "support": "Their share of all baskets",
    "confidence": "Of the baskets with the left side, the share that hold the right side",
    "lift": "How many times more often than in all baskets",
}


class Mining:
    """With no `rules` given, they are made from the `itemsets`."""

    def __init__(self, itemsets: Itemsets | None, rules: pl.DataFrame | None) -> None:
        self._itemsets, self._given = itemsets, rules
        self.figures = {"scatter": self._scatter, "graph": self._graph, "levels": self._levels}

    def report(self) -> Report:
        found, (rules, _) = self._itemsets, self._rules
        if found is None:
            numbers: dict[str, int | str] = {"Rules": len(rules)}
            return Report("Rules", "What goes together", "", numbers, self._rule_cards())
        numbers = {"Baskets": found.n_transactions, "Itemsets": len(found)}
        if self._given is not None or len(found) <= _SETS_FOR_RULES[found.kind]:
            numbers["Rules"] = len(rules)
        kind = "Frequent" if found.kind == "all" else found.kind.title()
        subtitle = f"{kind} itemsets, each in {found.min_count:,} or more baskets"
        cards = self._rule_cards() if len(found) else []
        cards += [_itemset_card(found), *self._level_cards(found.levels)]
        return Report("Baskets", "What goes together", subtitle, numbers, cards)

    @functools.cached_property
    def _rules(self) -> tuple[pl.DataFrame, str]:
        """The rules, and a sentence on which they are."""
        if self._given is not None:
            return self._given, ""
        assert self._itemsets is not None
        head = self._itemsets.head(_SETS_FOR_RULES[self._itemsets.kind])
        for confidence in _CONFIDENCES:
            try:
                rules = head.rules(min_confidence=confidence)
            except LimitError:  # The user's max_results was meant for the itemsets.
                rules = head.rules(min_confidence=confidence, limit=min(len(head), ROWS))
            if len(rules) >= _ENOUGH_RULES:
                break
        is_part = len(head) < len(self._itemsets)
        source = f", from the {len(head):,} most frequent itemsets" * is_part
        return rules, f"Confidence is {confidence:.0%} or more{source}."

    @functools.cached_property
    def _drawable(self) -> pl.DataFrame:
        """A user's table may have gaps, which have no place in a figure."""
        is_finite = pl.col("^(count|support|confidence|lift)$").is_finite()
        has_sides = pl.col("antecedent", "consequent").is_not_null()
        return self._rules[0].filter(pl.all_horizontal(is_finite, has_sides))

    @functools.cached_property
    def _best(self) -> pl.DataFrame:
        """By lift. Of equals, the most frequent and then the simplest come first."""
        size = pl.col("antecedent").list.len() + pl.col("consequent").list.len()
        order = [-pl.col("lift"), -pl.col("count").cast(pl.Float64), size, pl.int_range(pl.len())]
        keys = self._drawable.select(key.alias(str(n)) for n, key in enumerate(order))
        rows = keys.bottom_k(ROWS, by=keys.columns).sort(keys.columns).to_series(-1)
        return self._drawable[rows]

    @property
    def _why_nothing(self) -> str:
        if self._given is not None:
            return "There is no rule. A lower minimum confidence or support may give some."
        return (
            f"These itemsets give no rule with a confidence of {_CONFIDENCES[-1]:.0%}. A rule "
            "needs a set of two or more items, and a lower minimum support may give some."
        )

    def _scatter(self, width: int) -> Figure | str:
        if self._drawable.is_empty():
            return self._why_nothing
        return draw.scatter(draw.sample(self._drawable, self._best))

    def _graph(self, width: int) -> Figure | str:
        return draw.graph(self._best, width) if len(self._drawable) else self._why_nothing

    def _levels(self, width: int) -> Figure | str:
        if self._itemsets is None or self._itemsets.levels.is_empty():
            return 'Only a level-wise algorithm, such as "apriori", leaves a trace of levels.'
        return draw.levels(self._itemsets.levels)

    def _rule_cards(self) -> list[Card]:
        rules, which = self._rules
        if self._drawable.is_empty():
            return [Card("Strongest rules", "", [self._why_nothing])]
        measures = [
            Column(
                name,
                name.replace("_", " ").capitalize(),
                "bar" if name == "lift" else "number",
                is_minor=name not in ("confidence", "lift"),
                help=_MEANINGS.get(name, ""),
            )
            for name in rules.select(pl.selectors.numeric()).columns
        ]
        sides = (
            Column("antecedent", "Baskets with", "items"),
            Column("consequent", "Also hold", "items"),
        )
        sample = (
            f" Shown are {draw.POINTS:,} of {len(rules):,}: the strongest, and a random sample."
        )
        return [
            Card(
                "Strongest rules",
                f"By lift: how many times more often than usual the right side appears. {which}",
                [Table(self._best, *sides, *measures, total=len(rules))],
            ),
            Card(
                "Graph of rules",
                "A diamond is one of the strongest rules. Lines come from the items on its left "
                "side, and an arrow points to what goes with them.",
                [Chart.fitted(self._graph)],
            ),
            Card(
                "Support, confidence and lift",
                "A dot is a rule: commoner to the right, more reliable towards the top."
                + sample * (len(rules) > draw.POINTS),
                [Chart.of(self._scatter(0))],
            ),
        ]

    def _level_cards(self, levels: pl.DataFrame) -> list[Card]:
        if levels.is_empty():
            return []
        table = Table(
            levels,
            Column("size", "Size", "number"),
            Column("candidates", "Candidates", "number"),
            Column("frequent", "Frequent", "number"),
            Column("transactions", "Baskets", "number", is_minor=True),
            Column("seconds", "Seconds", "number"),
        )
        note = (
            "For each size of set, the candidates that were counted and those that were frequent."
        )
        return [Card("Levels", note, [Chart.of(self._levels(0)), table])]


def _itemset_card(found: Itemsets) -> Card:
    if not len(found):
        reason = (
            f"No set that was asked for is in {found.min_count:,} or more baskets. "
            "A lower minimum support may find some."
        )
        return Card("Itemsets", "", [reason])
    table = Table(
        found.head(ROWS).to_polars(),
        Column("items", "Items", "items"),
        Column("size", "Size", "number", is_minor=True),
        Column("count", "Baskets", "bar"),
        Column("support", "Support", "number"),
        total=len(found),
    )
    return Card("Itemsets", "The most frequent first.", [table])
