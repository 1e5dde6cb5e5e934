"""From confident rules to the table that was asked for: filtered, ranked, labelled."""

import math
import threading
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goeswith._core.errors import InputError, LimitError, check_choice, whole_number
from goeswith._core.progress import progress
from goeswith._core.tasks import run_tasks
from goeswith._mining.improvement import improvement, without_redundant
from goeswith._mining.kernels.sides import subtract
from goeswith._mining.listcolumn import ListColumn
from goeswith._mining.measures import LOWER_IS_BETTER, MEASURES
from goeswith._mining.query import ANY_SIZE, fraction, max_items
from goeswith._mining.rules import BATCH, Rules, RuleShape, confident_rules, owner_batches
from goeswith._mining.sets import Sets, blank, running_total
from goeswith._mining.supports import Supports
from goeswith._mining.vocabulary import as_items, positions_in, warn_of_absent

NAMES = (*MEASURES, "improvement")
_ALWAYS = ("count", "support", "confidence", "lift")

Filter = Callable[[Rules], Rules]


def rule_table(
    supports: Supports,
    labels: pl.Series,
    *,
    min_confidence: float,
    min_lift: float | None,
    max_consequent_size: int | None,
    antecedent: Any,
    consequent: Any,
    measures: Iterable[str] | str,
    redundant: bool,
    max_p: float | None,
    sort_by: str | None,
    limit: int | None,
    max_results: int,
    threads: int,
) -> pl.DataFrame:
    """The work of `Itemsets.rules`, which describes the arguments."""
    columns = [*_ALWAYS, *as_items(measures), *as_items(sort_by)]
    for name in columns:
        check_choice("A measure", name, NAMES)
    if limit is not None:
        limit, sort_by = whole_number("limit", limit, 0), sort_by or "lift"
    shape = _shape(labels, min_confidence, max_consequent_size, antecedent, consequent)
    filters = _filters(supports, min_lift, max_p, redundant)
    keep_best = None if limit is None else lambda rules: _best(rules, str(sort_by), limit)
    parts = find_rules(supports, shape, filters, max_results, threads, keep_best) if shape else []
    if sort_by is not None:
        ranked = _best(Rules.joined(supports, parts), sort_by, limit)
        parts = list(
            map(ranked.take, np.array_split(np.arange(len(ranked)), 1 + len(ranked) // BATCH))
        )
    return _table(parts or [Rules.none(supports)], ListColumn(labels), columns, threads)


def find_rules(
    supports: Supports,
    shape: RuleShape,
    filters: Iterable[Filter],
    max_results: int,
    threads: int | None,
    keep_best: Filter | None = None,
) -> list[Rules]:
    """The rules that pass `filters`, in batches. `keep_best` thins them out as they come."""
    batches, sizes = owner_batches(supports, shape), supports.sets.sizes
    stop, lock, tally = threading.Event(), threading.Lock(), np.zeros(2, np.int64)

    def search(owners: NDArray[np.int64]) -> Rules:
        parts: list[Rules] = []
        for rules in confident_rules(supports, owners, shape):
            for keep in filters:
                rules = keep(rules)
            parts.append(rules)
            if keep_best:
                parts = [keep_best(Rules.joined(supports, parts))]
            else:
                with lock:
                    tally[:] += len(rules), sizes[rules.owners].sum()
                check(*tally)
            if stop.is_set():
                break
        return Rules.joined(supports, parts)

    def check(rules: int, items: int) -> None:
        if rules > max_results or items > max_items(max_results):
            raise LimitError(_too_many(supports, shape, max_results))

    found: list[Rules] = []
    with progress("Finding rules", len(batches), "batches") as advance:
        threaded = run_tasks(search, batches, threads=threads, interrupt=stop.set)
        for rules in threaded if len(batches) > 1 else map(search, batches):
            found.append(rules)
            if keep_best and sum(map(len, found[1:])) > len(found[0]):
                found = [keep_best(Rules.joined(supports, found))]
                check(len(found[0]), sizes[found[0].owners].sum())
            advance(1)
    if keep_best:
        found = [keep_best(Rules.joined(supports, found))]
        check(len(found[0]), sizes[found[0].owners].sum())
    return found


def _shape(
    labels: pl.Series, min_confidence: Any, max_size: Any, antecedent: Any, consequent: Any
) -> RuleShape | None:
    """The checked shape, or None where it names an item that no listed set holds."""
    confidence = fraction("min_confidence", min_confidence)
    size = ANY_SIZE if max_size is None else whole_number("max_consequent_size", max_size)
    sides: list[Any] = [positions_in(labels, named) for named in (antecedent, consequent)]
    if any(None in side for side in sides):
        warn_of_absent(labels, as_items(antecedent) + as_items(consequent), "frequent itemset")
        return None
    return RuleShape(confidence, size, *sides)


def _filters(supports: Supports, min_lift: Any, max_p: Any, redundant: bool) -> list[Filter]:
    filters: list[Filter] = []
    if min_lift is not None:
        if not isinstance(min_lift, Real) or math.isnan(min_lift):
            raise InputError(f"min_lift must be a number; got {min_lift!r}.")
        filters.append(where(lambda rules: _measure(rules, "lift") >= float(min_lift)))
    if max_p is not None:
        filters.append(_significant(supports, fraction("max_p", max_p)))
    if not redundant:
        filters.append(without_redundant)
    return filters


def where(test: Callable[[Rules], NDArray[np.bool_]]) -> Filter:
    return lambda rules: rules.take(np.flatnonzero(test(rules)))


def _significant(supports: Supports, max_p: float) -> Filter:
    """Bonferroni's correction over every rule that the frequent items could form.

    Correcting only for the listed rules would pass flukes, since those were picked for their high
    counts. Each size of set gets an equal share of `max_p`, or the countless long rules would leave
    nothing for the short ones.
    """
    sizes = supports.sets.sizes
    listed = np.flatnonzero(np.bincount(sizes)[2:]) + 2
    log_sets = np.zeros(sizes.max(initial=0) + 1)
    log_sets[listed] = [math.log(math.comb(supports.n_items, size)) for size in listed]

    def test(rules: Rules) -> NDArray[np.bool_]:
        size, width = sizes[rules.owners], rules.consequents.sizes
        # Consequents of 1, 2, 3... items get a half, a quarter, an eighth... of that share.
        log_cuts = _log_choose(size, width) + width * math.log(2)
        critical = max_p / max(len(listed), 1) * np.exp(-log_sets[size] - log_cuts)
        return _measure(rules, "fisher_p") <= critical

    return where(test)


def _log_choose(among: NDArray[np.int64], taken: NDArray[np.int64]) -> NDArray[np.float64]:
    log_factorial = np.log(np.arange(among.max(initial=0) + 1).clip(1)).cumsum()
    return log_factorial[among] - log_factorial[taken] - log_factorial[among - taken]


def _measure(rules: Rules, name: str) -> NDArray[Any]:
    return improvement(rules) if name == "improvement" else MEASURES[name](rules.cells)


def _best(rules: Rules, name: str, limit: int | None) -> Rules:
    """Best first, then most frequent first, then as they were."""
    badness = _measure(rules, name) * (1 if name in LOWER_IS_BETTER else -1)
    rows = np.arange(len(rules))
    if limit is not None and limit < len(rules):
        rows = np.flatnonzero(~(badness > np.partition(badness, limit)[limit]))
    return rules.take(rows[np.lexsort((-rules.cells.joint[rows], badness[rows]))[:limit]])


def _table(
    parts: list[Rules], writer: ListColumn, columns: list[str], threads: int
) -> pl.DataFrame:
    """Allocate each column once, and let every part fill its own stretch."""
    sets, values = parts[0].supports.sets, writer.values
    sizes = sets.sizes
    rows = running_total(np.array([len(part) for part in parts]))
    rights = running_total(np.array([len(part.consequents.items) for part in parts]))
    lefts = running_total(np.array([sizes[part.owners].sum() for part in parts])) - rights
    left, right = (
        Sets(blank(rows[-1] + 1, np.int64), blank(cells[-1], values.dtype))
        for cells in (lefts, rights)
    )
    left.offsets[0] = right.offsets[0] = 0
    numbers = {name: blank(rows[-1], int if name == "count" else float) for name in columns}

    def fill(index: int) -> None:
        rules, mine = parts[index], slice(rows[index], rows[index + 1])
        removed = rules.consequents
        source = (sets.offsets, sets.items, rules.owners, removed.offsets, removed.items, values)
        subtract(*source, lefts[index], left.offsets[1:][mine], left.items)
        right.offsets[1:][mine] = removed.offsets[1:] + rights[index]
        right.items[rights[index] : rights[index + 1]] = values[removed.items]
        for name, column in numbers.items():
            column[mine] = _measure(rules, name)

    list(run_tasks(fill, range(len(parts)), threads=threads))
    sides = {"antecedent": writer.wrap(left), "consequent": writer.wrap(right)}
    return pl.DataFrame(sides | numbers)


def _too_many(supports: Supports, shape: RuleShape, max_results: int) -> str:
    """Name a threshold that would fit even if every cut of every set were a rule."""
    order = np.argsort(-supports.counts, kind="stable")
    sizes = supports.sets.sizes[order].astype(float)
    with np.errstate(over="ignore"):
        cuts = np.minimum(2**sizes, sizes**shape.max_consequent_size)
        over = (cuts.cumsum() > max_results) | ((cuts * sizes).cumsum() > max_items(max_results))
    count = supports.counts[order[over.argmax()]] + 1
    threshold = f"mine with min_count={count}, " if count <= supports.counts.max() else ""
    return (
        f"The rules pass max_results={max_results:,}. To get fewer, {threshold}"
        "raise min_confidence, or keep the best with limit."
    )
