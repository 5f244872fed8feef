"""The ufuncs that are correctly rounded, and so give the same bits on every machine.

Each refuses a type for which it would not be. For most that is float64.
"""

from . import precise as _precise
from ._levels import fill as _fill

_fill(globals(), "exact")


def __getattr__(name: str) -> object:
    if name in vars(_precise)["__all__"]:
        raise AttributeError(f"{name} is not correctly rounded for any type; kernlib.{name} is within 1 ULP")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
