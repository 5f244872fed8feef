"""Libraries that wrap arrays take our ufuncs as they take NumPy's."""

import dask.array
import kernlib
import numpy as np
import pandas as pd
import xarray as xr
from ml_dtypes import bfloat16

X = np.linspace(1, 9, 12)


def test_pandas_keeps_its_index():
    series = pd.Series(X, index=list("abcdefghijkl"))
    pd.testing.assert_series_equal(kernlib.gammaln(series), pd.Series(kernlib.gammaln(X), series.index))
    pd.testing.assert_series_equal(kernlib.remainder(series, 4.0), pd.Series(kernlib.remainder(X, 4.0), series.index))
    pd.testing.assert_frame_equal(kernlib.exp(series.to_frame()), pd.DataFrame(kernlib.exp(X), series.index))


def test_xarray_aligns_by_name():
    found = kernlib.hypot(xr.DataArray(X, dims="x"), xr.DataArray(X[:3], dims="y"))
    xr.testing.assert_identical(found, xr.DataArray(kernlib.hypot.outer(X, X[:3]), dims=["x", "y"]))


def test_dask_stays_lazy_and_tells_the_levels_apart():
    x = np.linspace(1, 9, 1000, dtype=np.float32)
    lazy = [level.tan(dask.array.from_array(x, chunks=500)) for level in (kernlib.fast, kernlib.exact)]
    fast, exact = dask.compute(*lazy, scheduler="processes", num_workers=1)
    assert np.array_equal(fast, kernlib.fast.tan(x))
    assert np.array_equal(exact, kernlib.exact.tan(x))
    assert not np.array_equal(fast, exact)


def test_masked_arrays_keep_their_mask():
    assert kernlib.log2(np.ma.array([2.0, 3, 8], mask=[0, 1, 0])).tolist() == [1, None, 3]


def test_bfloat16_goes_with_integers_and_strides():
    x = np.array([1, 9, 3, 9, 0.75], bfloat16)[::2]
    assert kernlib.ldexp(x, 2).dtype == kernlib.exact.exp(x).dtype == bfloat16
    assert kernlib.pown(x, np.array([5, 2, 1])).tolist() == [1, 9, 0.75]
    assert kernlib.frexp(x)[1].tolist() == [1, 2, 0]
