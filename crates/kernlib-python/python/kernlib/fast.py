"""The ufuncs that are within 4 ULP."""

from ._levels import fill as _fill

_fill(globals(), "fast")
