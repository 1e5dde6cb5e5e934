"""Recognising the objects of libraries that may not be loaded, or even installed."""

import sys
from typing import Any


def is_a(value: Any, class_path: str) -> bool:
    """`isinstance` for a class such as "pandas.DataFrame", without importing its module."""
    module, _, name = class_path.rpartition(".")
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
