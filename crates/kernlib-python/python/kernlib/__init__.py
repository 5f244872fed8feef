"""NumPy ufuncs that are quick and have stated error bounds.

`kernlib.exp` is within 1 ULP, `kernlib.fast.exp` within 4, and `kernlib.exact.exp` is correctly rounded.
`kernlib.patch()` puts the same loops into NumPy's and SciPy's own ufuncs.
"""

import operator as _operator

from . import _kernlib
from . import exact as exact
from . import fast as fast
from . import precise as precise
from ._kernlib import instruction_set as instruction_set
from ._patch import patch as patch
from ._patch import patched as patched
from ._patch import unpatch as unpatch
from .precise import *

__version__: str = _kernlib.VERSION


def set_threads(count: int) -> int:
    """Let a call on a large array use up to `count` threads, and return the earlier limit. At first that is 1."""
    if _operator.index(count) < 1:
        raise ValueError(f"the count of threads must be at least 1, not {count}")
    return _kernlib.swap_threads(count)
