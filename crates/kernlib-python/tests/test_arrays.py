"""The ufuncs behave as NumPy's own do. This needs only NumPy, and is also run with its oldest release."""

import itertools
import os
import pickle
import sys
import threading
import time

import kernlib
import numpy as np
import pytest
from common import FLOATS, IN_NUMPY, UFUNCS, arguments, assert_same, codes, flags, results

EACH = [(ufunc, dtype) for ufunc in UFUNCS.values() for dtype in FLOATS if codes(ufunc, dtype)]


def spread(array, step):
    """A copy whose elements are `step` apart."""
    view = np.zeros(len(array) * abs(step), array.dtype)[::step]
    view[:] = array
    return view


def unaligned(array):
    return np.frombuffer(b" " + array.tobytes(), array.dtype, offset=1)


@pytest.mark.parametrize(("ufunc", "dtype"), EACH)
def test_no_result_depends_on_its_place_its_neighbours_or_the_stride(ufunc, dtype):
    args = arguments(ufunc, dtype, 2100)
    expected = results(ufunc, *args)
    order = np.random.default_rng(1).permutation(2100)
    assert_same(results(ufunc, *(arg[order] for arg in args)), [result[order] for result in expected])
    assert_same(results(ufunc, *map(unaligned, args)), expected)
    assert_same(results(ufunc, *(arg.astype(arg.dtype.newbyteorder()) for arg in args)), expected)
    for step in (-1, 3):
        out = tuple(spread(np.zeros_like(result), step) for result in expected)
        assert_same(results(ufunc, *(spread(arg, step) for arg in args), out=out), expected)
    for row in range(30):
        assert_same(results(ufunc, *(arg[row] for arg in args)), [result[row] for result in expected])
        alone = results(ufunc, *(arg[:40] for arg in args[:-1]), np.broadcast_to(args[-1][row], 40))
        assert_same([result[row] for result in alone], [result[row] for result in expected])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", FLOATS)
def test_overlapping_arrays_give_what_copies_would(threads, dtype):
    kernlib.set_threads(threads)
    count = 5000 if threads == 1 else 300_000
    (base,) = arguments(kernlib.exp, dtype, 2 * count)
    views = [np.s_[:count], np.s_[1 : count + 1], np.s_[::2], np.s_[1::2], np.s_[count - 1 :: -1]]
    for first, target in itertools.product(views, repeat=2):
        memory = base.copy()
        expected = results(kernlib.arctan2, base[first].copy(), base[count:].copy())
        assert_same(results(kernlib.arctan2, memory[first], memory[count:], out=memory[target]), expected)


def test_broadcasting_where_and_at_work():
    x, y = np.linspace(0.1, 3, 12).reshape(3, 1, 4), np.linspace(-2, 2, 5).reshape(5, 1)
    np.testing.assert_array_max_ulp(kernlib.power(x, y), np.power(x, y), 2)
    np.testing.assert_array_max_ulp(kernlib.hypot.outer(x, y), np.hypot.outer(x, y), 2)
    values = np.array([4.0, -1, 16])
    assert kernlib.log2(values, out=np.full(3, 7.0), where=values > 0).tolist() == [2, 7, 4]
    kernlib.log2.at(values, [2, 0, 2])
    assert values.tolist() == [2, -1, 2]
    assert kernlib.exp(np.empty((0, 3))).shape == (0, 3)


@pytest.mark.parametrize("name", ["hypot", "logaddexp", "fmax"])
def test_reductions_go_from_element_to_element(name):
    x = np.random.default_rng(1).normal(size=(40, 50))
    for axis in (0, 1, None):
        np.testing.assert_allclose(UFUNCS[name].reduce(x, axis), getattr(np, name).reduce(x, axis), rtol=1e-14)
    np.testing.assert_allclose(UFUNCS[name].accumulate(x, 1), getattr(np, name).accumulate(x, 1), atol=1e-14)
    assert UFUNCS[name].identity == getattr(np, name).identity


@pytest.mark.parametrize("name", ["exp", "arctan2", "modf", "ldexp"])
def test_types_are_promoted_as_by_numpy(name):
    kinds = [np.ones(2, code) for code in "?bhilBefd"] + [2, 2.0, np.float32(2)]

    def outcome(ufunc, args):
        try:
            return [result.dtype for result in results(ufunc, *args)]
        except TypeError:
            return TypeError

    for args in itertools.product(kinds, repeat=UFUNCS[name].nin):
        assert outcome(UFUNCS[name], args) == outcome(getattr(np, name), args), args


@pytest.mark.parametrize("name", IN_NUMPY)
@pytest.mark.parametrize("dtype", FLOATS)
def test_errors_are_those_that_numpy_reports(name, dtype):
    info = np.finfo(dtype)
    magnitudes = [0, info.tiny * 8, 0.5, 1, 2, 3.5, 30, 1000, info.max / 8, np.inf]
    values = np.array([np.nan, *magnitudes, *(-np.array(magnitudes))], dtype)
    for row in itertools.product(values, repeat=UFUNCS[name].nin):
        ours, theirs = flags(UFUNCS[name], *row), flags(getattr(np, name), *row)
        (result, *_) = results(UFUNCS[name], *row)
        # NumPy's loops compare a NaN in the one, and take a square root in the other.
        if name == "logaddexp" and np.isnan(result) or name == "power" and row == (-np.inf, 0.5):
            theirs.discard("invalid value")
        # C allows underflow at any time, and NumPy's loops differ in that. Ours raise it only with a tiny result.
        if result != 0:
            theirs.discard("underflow")
            ours -= {"underflow"} if 0 < abs(result) < info.tiny else set()
        assert ours == theirs, row


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("threads", [1, 2])
def test_one_element_among_many_raises_its_error(dtype, threads):
    kernlib.set_threads(threads)
    for place in (0, 150_000, -1):
        x = np.tile(np.array([1, -np.inf, np.nan, 0], dtype), 100_000)
        assert flags(kernlib.exp, x) == set()
        for value, error in [(-1000, "underflow"), (1000, "overflow")]:
            x[place] = value
            copy = x.copy()
            assert flags(kernlib.exp, x) == flags(kernlib.exp, copy, copy) == {error}
    with pytest.warns(RuntimeWarning, match="invalid value encountered in arcsin"):
        kernlib.asin(dtype(2))


@pytest.mark.parametrize("level", [kernlib.fast, kernlib, kernlib.exact])
def test_a_ufunc_is_pickled_as_itself(level):
    assert pickle.loads(pickle.dumps(level.asin)) is level.asin


def test_other_threads_run_during_a_call():
    x, ticks = np.linspace(3000, 4000, 50_000), []
    worker = threading.Thread(target=kernlib.jn, args=(2000, x))
    interval = sys.getswitchinterval()
    # Nothing but the release of the lock lets this thread go on before the worker ends.
    sys.setswitchinterval(100)
    try:
        worker.start()
        while worker.is_alive():
            ticks.append(time.sleep(0.001))
    finally:
        sys.setswitchinterval(interval)
    assert len(ticks) > 5


def test_threads_share_the_work_also_after_a_fork():
    x = np.linspace(300, 400, 600_000)
    expected = kernlib.jn(200, x)

    def is_shared_and_right():
        own, whole = time.thread_time(), time.process_time()
        found = kernlib.jn(200, x)
        return time.thread_time() - own < 0.9 * (time.process_time() - whole) and np.array_equal(found, expected)

    assert kernlib.set_threads(4) == 1
    assert is_shared_and_right()
    if (child := os.fork()) == 0:
        os._exit(0 if is_shared_and_right() else 1)
    assert os.waitpid(child, 0)[1] == 0
    with pytest.raises(ValueError, match="at least 1"):
        kernlib.set_threads(0)


@pytest.mark.parametrize("name", IN_NUMPY)
def test_patched_ufuncs_give_our_results_until_unpatched(name):
    theirs = getattr(np, name)
    for dtype in FLOATS:
        args = arguments(UFUNCS[name], dtype, 3000)
        before = results(theirs, *args)
        with kernlib.patched("fast", always=True) as replaced:
            assert f"numpy.{name}({', '.join([np.dtype(dtype).name] * theirs.nin)})" in replaced
            assert_same(results(theirs, *args), results(getattr(kernlib.fast, name), *args))
        assert_same(results(theirs, *args), before)
