"""Fills the module of a level with its ufuncs."""

import contextlib
from typing import Any

import numpy as np

from . import _kernlib

try:
    import ml_dtypes

    BFLOAT16: int | None = np.dtype(ml_dtypes.bfloat16).num
except ImportError:
    BFLOAT16 = None


def fill(namespace: dict[str, Any], level: str) -> None:
    ufuncs = _kernlib.make_ufuncs(level, BFLOAT16)
    namespace.update(ufuncs, __all__=list(ufuncs))
    # This tells pickle where to look. Before NumPy 2.2 a ufunc takes no attributes, and pickle searches.
    with contextlib.suppress(AttributeError):
        for ufunc in ufuncs.values():
            ufunc.__module__ = namespace["__name__"]
