"""Arguments for the ufuncs, and what they are compared with."""

import subprocess
import sys
import zlib

import kernlib
import numpy as np
from numpy.testing import assert_array_equal

FLOATS = [np.float16, np.float32, np.float64]
UFUNCS = {ufunc.__name__: ufunc for ufunc in map(kernlib.precise.__dict__.get, kernlib.precise.__all__)}

# Their arguments are all floats, and NumPy has them under the same name.
IN_NUMPY = [
    name for name, ufunc in UFUNCS.items() if isinstance(getattr(np, name, None), np.ufunc) and name != "ldexp"
]


def codes(ufunc, dtype):
    """The type of each argument, in the first loop that gives or takes `dtype`."""
    char = np.dtype(dtype).char
    return next((types.split("->")[0] for types in ufunc.types if char in types), None)


def arguments(ufunc, dtype, count):
    """Ordinary numbers of many sizes, mixed with special ones."""
    random = np.random.default_rng(zlib.crc32(ufunc.__name__.encode()))

    def column(code):
        if np.dtype(code).kind != "f":
            return random.integers(0, 9, count).astype(code)
        values = random.uniform(-0.6, 1, count) * 2.0 ** random.integers(-3, 7, count)
        special = random.choice([0, -0.0, 1, 2, 0.5, -1, np.inf, -np.inf, np.nan, np.finfo(code).tiny / 4], count)
        return np.where(random.random(count) < 0.1, special, values).astype(code)

    return [column(code) for code in codes(ufunc, dtype)]


def results(ufunc, *args, **options):
    with np.errstate(all="ignore"):
        found = ufunc(*args, **options)
    return found if isinstance(found, tuple) else (found,)


def assert_same(found, expected):
    """Equal types and bits, or a NaN in both."""
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.dtype == theirs.dtype
        assert_array_equal(ours, theirs)
        assert_array_equal(np.signbit(ours) & ~np.isnan(ours), np.signbit(theirs) & ~np.isnan(theirs))


def flags(ufunc, *args):
    """The errors that NumPy reports for the call."""
    seen = set()
    with np.errstate(all="call", call=lambda error, _: seen.add(error)):
        ufunc(*args)
    return seen


def python(*args, **options):
    return subprocess.run([sys.executable, *args], capture_output=True, text=True, check=False, **options)
