"""Find what goes together: pages in access logs, topics in documents, items in baskets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from goeswith._core.errors import DataWarning, Error, InputError, LimitError

if TYPE_CHECKING:
    from goeswith._documents.cluster import cluster as cluster
    from goeswith._documents.clustering import Clustering as Clustering
    from goeswith._documents.search import search as search
    from goeswith._documents.sources import read_documents as read_documents
    from goeswith._logs.read import read_logs as read_logs
    from goeswith._logs.requests import read_requests as read_requests
    from goeswith._logs.sessions import Sessions as Sessions
    from goeswith._mining.baskets import read_baskets as read_baskets
    from goeswith._mining.itemsets import Itemsets as Itemsets
    from goeswith._mining.mine import mine as mine
    from goeswith._report.plot import plot as plot
    from goeswith._report.write import write_report as write_report

# Imported on first use, so that no job pays for the libraries of another.
_HOMES = {
    "Clustering": "_documents.clustering",
    "Itemsets": "_mining.itemsets",
    "Sessions": "_logs.sessions",
    "cluster": "_documents.cluster",
    "mine": "_mining.mine",
    "plot": "_report.plot",
    "read_baskets": "_mining.baskets",
    "read_documents": "_documents.sources",
    "read_logs": "_logs.read",
    "read_requests": "_logs.requests",
    "search": "_documents.search",
    "write_report": "_report.write",
}

__all__ = ["DataWarning", "Error", "InputError", "LimitError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'goeswith' has no attribute {name!r}")
    return getattr(import_module(f"goeswith.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
