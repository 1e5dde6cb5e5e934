"""mlxtend's frequent-pattern functions, with their signatures and frames, on goeswith's engine.

    from goeswith.mlxtend import TransactionEncoder, apriori, association_rules

`verbose`, `low_memory` and `n_jobs` are accepted and ignored: the engine prints nothing, holds no
candidates and uses every core.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from goeswith._core.errors import InputError, check_choice
from goeswith._mining.mine import mine
from goeswith._mining.objects import as_frozensets, as_objects, number_objects, shortlex_order
from goeswith._mining.onehot import from_one_hot
from goeswith._mining.sets import Sets
from goeswith._mining.supporttable import MAX_RESULTS, SupportTable
from goeswith._mining.transactions import Transactions
from goeswith._mining.unknowns import Unknowns

__all__ = ["TransactionEncoder", "apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

_METRICS = [
    "antecedent support",
    "consequent support",
    "support",
    "confidence",
    "lift",
    "representativity",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
]
# Supports arrive rounded, so a rule that is exactly on the threshold may seem this far below it.
_ROUNDING = 1e-13


def apriori(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """The frequent itemsets of a one-hot frame: `support`, and `itemsets` as frozensets."""
    return _itemsets(df, "all", min_support, use_colnames, max_len)


def fpgrowth(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """As `apriori`. With `null_values`, a row with NaN in a set's items has no say on that set."""
    return _itemsets(df, "all", min_support, use_colnames, max_len, null_values)


def fpmax(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """As `fpgrowth`, but only the itemsets that no larger frequent one contains."""
    return _itemsets(df, "maximal", min_support, use_colnames, max_len, null_values)


def hmine(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """The same result as `apriori`."""
    return _itemsets(df, "all", min_support, use_colnames, max_len)


def _itemsets(
    df: pd.DataFrame,
    kind: str,
    min_support: float,
    use_colnames: bool,
    max_len: int | None,
    null_values: bool = False,
) -> pd.DataFrame:
    if not 0 < min_support <= 1:
        raise InputError(f"`min_support` must be above 0 and at most 1. Got {min_support}.")
    unknowns = Unknowns(df) if null_values else None
    data = unknowns.possible(min_support) if unknowns else _one_hot(df)
    found = mine(
        data, min_support=min_support, kind=kind, max_size=max_len or None, max_results=MAX_RESULTS
    ).to_polars()
    items = found["items"].to_arrow().values.to_numpy().astype(np.uint32)
    sets, support = Sets.of_sizes(found["size"].to_numpy(), items), found["support"].to_numpy()
    order = shortlex_order(sets)
    if unknowns:
        support = unknowns.support(sets)
        order = order[support[order] >= min_support]
    labels = list(df.columns if use_colnames else range(df.shape[1]))
    itemsets = as_frozensets(sets.take(order), labels)
    return pd.DataFrame({"support": support[order], "itemsets": itemsets})


def _one_hot(df: pd.DataFrame) -> Transactions:
    """The frame's baskets, with column numbers for items, since names may repeat or mix types."""
    kinds = {getattr(dtype, "subtype", dtype) for dtype in df.dtypes.tolist()}
    are_whole = all(isinstance(kind, np.dtype) and kind.kind in "biu" for kind in kinds)
    if not are_whole and df.isna().any(axis=None):
        raise InputError("NaN values are not permitted in the DataFrame when null_values=False.")
    return from_one_hot(df, pl.Series(np.arange(df.shape[1], dtype=np.uint32)))


def association_rules(
    df: pd.DataFrame,
    num_itemsets: int | None = 1,
    df_orig: pd.DataFrame | None = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: Sequence[str] = _METRICS,
) -> pd.DataFrame:
    """The rules in a frame of itemsets whose `metric` reaches `min_threshold`.

    `null_values` needs the one-hot frame as `df_orig`, and its length as `num_itemsets`.
    `support_only` is for a frame that lacks the subsets of its itemsets, such as `fpmax` gives.
    """
    if null_values and (df_orig is None or num_itemsets == 1):
        raise TypeError("If null values exist, df_orig and num_itemsets must be provided.")
    if not len(df):
        raise InputError("The input DataFrame `df` containing the frequent itemsets is empty.")
    if not {"support", "itemsets"} <= set(df.columns):
        raise InputError("The DataFrame needs to contain the columns 'support' and 'itemsets'.")
    metric = "support" if support_only else metric
    for name in (metric, *return_metrics):
        check_choice("A metric", name, _METRICS)
    table = SupportTable(df, df_orig if null_values else None, support_only)
    rules = table.rules(metric, min_threshold - _ROUNDING * max(abs(min_threshold), 1))
    order = table.order(rules)
    columns = {
        "antecedents": table.frozensets(rules.antecedents(), order),
        "consequents": table.frozensets(rules.consequents, order),
    }
    measure = table.measuring(rules, order)
    for name in [*return_metrics, *["support"] * support_only]:
        is_known = name == "support" or not support_only
        columns[name] = measure(name) if is_known else np.full(len(order), np.nan)
    return pd.DataFrame(columns, copy=False)


class TransactionEncoder(TransformerMixin, BaseEstimator):
    """Turns lists of items into a one-hot array, whose sorted items are in `columns_`."""

    def fit(self, X: Iterable[Iterable[Any]]) -> Self:  # noqa: N803
        self.columns_: list[Any] = sorted(set().union(*X))
        self.columns_mapping_ = {item: column for column, item in enumerate(self.columns_)}
        return self

    def transform(self, X: Iterable[Any], sparse: bool = False) -> Any:  # noqa: N803
        rows, items = number_objects(list(X))
        columns = np.array([self.columns_mapping_[item] for item in items], np.int32)[rows.items]
        ticks = (np.ones(len(columns), bool), columns, rows.offsets)
        matrix = csr_matrix(ticks, shape=(len(rows), len(self.columns_)))
        if not sparse:
            return matrix.toarray()
        matrix.sum_duplicates()
        return matrix

    def fit_transform(self, X: Iterable[Any], sparse: bool = False) -> Any:  # noqa: N803
        baskets = list(X)
        return self.fit(baskets).transform(baskets, sparse=sparse)

    def inverse_transform(self, array: Any) -> list[list[Any]]:
        rows = csr_matrix(array if issparse(array) else np.asarray(array), dtype=bool)
        return [[self.columns_[column] for column in row] for row in rows.tolil().rows]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self, "columns_")
        return as_objects(self.columns_)
