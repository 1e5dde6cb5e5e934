"""The flags of `mine` and `rules`, which `goeswith mine` and `goeswith logs` share."""

import functools
import logging
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from goeswith._cli.options import ALGORITHM, Command, Run, flag_for, given, names_in

if TYPE_CHECKING:
    import polars as pl

    from goeswith._mining.itemsets import Itemsets

MINING_TABLES = ("itemsets", "rules", "levels")

_THRESHOLDS = {"min_support", "min_count"}

log = logging.getLogger(__name__)


class _Share(click.ParamType):
    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        try:
            # In decimal, so that 7% is the same number as 0.07.
            share = Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            if 0 <= share <= 1:
                return float(share)
        except ArithmeticError:
            pass
        raise click.BadParameter(f"{value!r} is not a share from 0 to 1, such as 0.05 or 5%.")


def _number(help: str) -> dict[str, Any]:
    return {"type": click.IntRange(1), "metavar": "N", "help": help}


def _items(help: str) -> dict[str, Any]:
    return {"multiple": True, "metavar": "ITEM", "help": f"{help} Repeat for several."}


_SEARCH_FLAGS = {
    "min_support": {"type": _Share(), "help": "Least share of the baskets, as 0.01 or 1%."},
    "min_count": _number("Least number of baskets. With no threshold, one is chosen."),
    "top": _number("The N most frequent itemsets."),
    "kind": {"type": click.Choice(["all", "closed", "maximal"]), "help": "Which itemsets to list."},
    "min_size": _number("Fewest items in a set."),
    "max_size": _number("Most items in a set."),
    "containing": _items("Only sets with this item."),
    "excluding": _items("Take this item out of the data."),
    "algorithm": {
        "type": ALGORITHM,
        "metavar": "NAME",
        "help": "auto (the fastest), apriori, extended, modified or extended-lossy.",
    },
    "max_results": _number("Stop with an error past N itemsets or rules."),
}
_RULE_FLAGS = {
    "min_confidence": {"type": _Share(), "help": "Least confidence of a rule, as 0.5 or 50%."},
    "min_lift": {"type": click.FloatRange(0), "metavar": "X", "help": "Least lift of a rule."},
    "max_consequent_size": _number("Most items on a rule's right side."),
    "antecedent": _items("Only rules with this item on the left."),
    "consequent": _items("Only rules with this item on the right."),
    "measures": {
        "multiple": True,
        "metavar": "NAMES",
        "callback": lambda ctx, param, lists: names_in(lists),
        "help": "More columns for rules, as leverage,conviction.",
    },
    "redundant": {"default": None, "help": "Keep or drop rules no better than a simpler one."},
    "max_p": {"type": _Share(), "help": "Only rules that pass Fisher's test at this level."},
    "sort_by": {"metavar": "MEASURE", "help": "Rank the rules by this measure, not by lift."},
}


@dataclass(frozen=True)
class Mining:
    """The keywords that the user set for `mine` and for `rules`."""

    search: dict[str, Any]
    rules: dict[str, Any]

    def run(self, data: Any, run: Run, **columns: Any) -> "tuple[Itemsets, pl.DataFrame]":
        """Mine `data`. Returns the result and its table for `run.show`, best rows first."""
        from goeswith._mining.mine import mine

        search = self._search_for(run.show)
        found = mine(data, **search, **columns, threads=run.threads, executor=run.executor)
        log.info(
            "Itemsets: %s, each in at least %s of %s baskets.",
            *(f"{number:,}" for number in (len(found), found.min_count, found.n_transactions)),
        )
        if not len(found):
            log.info("Try a lower --min-support or --min-count.")
        if run.show == "levels":
            return found, found.levels
        if run.show == "itemsets":
            return found, found.to_polars().sort("count", descending=True, maintain_order=True)
        rules = found.rules(**{"sort_by": "lift", **self.rules}, limit=run.limit or None)
        if len(found) and rules.is_empty():
            log.info("No rule passed. Try a lower --min-confidence, --min-support or --min-count.")
        return found, rules

    def check(self, show: str) -> None:
        """Refuse flags that could not affect the table to be shown."""
        if show == "levels" and self.search.get("algorithm", "auto") == "auto":
            raise click.UsageError("--show levels needs --algorithm apriori, extended or modified.")
        if show in ("itemsets", "levels") and self.rules:
            raise click.UsageError(f"{flag_for(next(iter(self.rules)))} needs --show rules.")

    def _search_for(self, show: str) -> dict[str, Any]:
        search = dict(self.search)
        if show == "rules":
            # Only sets with a rule's items are mined, so a chosen threshold suits those items.
            sides = (*self.rules.get("antecedent", ()), *self.rules.get("consequent", ()))
            search["containing"] = tuple(dict.fromkeys((*search.get("containing", ()), *sides)))
            if not _THRESHOLDS & search.keys() and search.get("max_size") != 1:
                search.setdefault("min_size", 2)
        return search


def mining_options(command: Command) -> Command:
    """Add the flags to a command under `shared_options`. It gets them as `mining`, a `Mining`."""

    @functools.wraps(command)
    def start(run: Run, *arguments: Any, **flags: Any) -> None:
        search = given(**{keyword: flags.pop(keyword) for keyword in _SEARCH_FLAGS})
        mining = Mining(search, given(**{keyword: flags.pop(keyword) for keyword in _RULE_FLAGS}))
        mining.check(run.show)
        command(run, *arguments, mining=mining, **flags)

    decorated: Callable[..., None] = start
    for keyword, settings in reversed((_SEARCH_FLAGS | _RULE_FLAGS).items()):
        flag = "--redundant/--no-redundant" if keyword == "redundant" else flag_for(keyword)
        decorated = click.option(flag, **settings)(decorated)
    return decorated
