"""The ufuncs that are within 1 ULP. They are also at the top of the package."""

from ._levels import fill as _fill

_fill(globals(), "precise")
