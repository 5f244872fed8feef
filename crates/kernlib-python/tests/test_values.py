"""Each ufunc is the function that its names say, to the bound that its level says."""

import ast
import json
import math
import subprocess
import sys
from pathlib import Path

import kernlib
import mpmath as mp
import numpy as np
import pytest
import scipy.special
from common import FLOATS, IN_NUMPY, UFUNCS, arguments, assert_same, codes, python, results
from ml_dtypes import bfloat16

mp.mp.prec = 120

TRUTHS = {
    "arccos": mp.acos, "arccosh": mp.acosh, "arcsin": mp.asin, "arcsinh": mp.asinh, "arctan": mp.atan,
    "arctan2": mp.atan2, "arctanh": mp.atanh, "cos": mp.cos, "cosh": mp.cosh, "cospi": mp.cospi, "erf": mp.erf,
    "erfc": mp.erfc, "erfinv": mp.erfinv, "exp": mp.exp, "expm1": mp.expm1, "gamma": mp.gamma, "hypot": mp.hypot,
    "log": mp.log, "log10": mp.log10, "log1p": mp.log1p, "ndtr": mp.ncdf, "power": mp.power, "sin": mp.sin,
    "sinh": mp.sinh, "sinpi": mp.sinpi, "tan": mp.tan, "tanh": mp.tanh,
    "exp10": lambda x: mp.power(10, x),
    "exp2": lambda x: mp.power(2, x),
    "expit": lambda x: 1 / (1 + mp.exp(-x)),
    "gammaln": lambda x: mp.log(abs(mp.gamma(x))),
    "i0": lambda x: mp.besseli(0, x),
    "log2": lambda x: mp.log(x, 2),
    "pown": mp.power,
    "softplus": lambda x: mp.log1p(mp.exp(x)),
}
NEVER_EXACT = ["arctan2", "erfinv", "expit", "hypot", "i0", "ndtr", "power", "pown", "softplus"]


def worst_error(ufunc, truth, args):
    """In ULP, over the rows whose arguments and result are ordinary."""
    (found,) = results(ufunc, *args)
    info = np.finfo(found.dtype)
    ordinary = np.logical_and.reduce([np.isfinite(column) & (column != 0) for column in [found, *args]])
    assert ordinary.sum() > 20

    def error(value, *row):
        true = truth(*map(mp.mpf, row))
        return abs(value - true) / mp.ldexp(1, max(mp.frexp(true)[1] - 1, info.minexp) - info.nmant)

    return max(error(*row) for row in zip(*(column[ordinary].tolist() for column in [found, *args])))


@pytest.mark.parametrize("name", TRUTHS)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("level", "bound"), [(kernlib.fast, 4), (kernlib, 1), (kernlib.exact, 0.5)])
def test_each_level_keeps_its_bound(name, dtype, level, bound):
    ufunc = getattr(level, name, None)
    if ufunc is None or not codes(ufunc, dtype):
        assert level is kernlib.exact
        assert dtype == np.float64 or name in NEVER_EXACT
    else:
        assert worst_error(ufunc, TRUTHS[name], arguments(ufunc, dtype, 150)) <= bound


@pytest.mark.parametrize("name", IN_NUMPY)
@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_every_float_of_16_bits_gets_numpys_double_rounded(name, dtype):
    ufunc, random = UFUNCS[name], np.random.default_rng(1)
    args = [random.permutation(1 << 16).astype(np.uint16).view(dtype) for _ in range(ufunc.nin)]
    with np.errstate(all="ignore"):
        # A signalling NaN has no meaning in C.
        args = [np.where(np.isnan(arg), dtype(np.nan), arg) for arg in args]
        wide = args if name == "nextafter" else [arg.astype(np.float64) for arg in args]
        for ours, theirs in zip(results(ufunc, *args), results(getattr(np, name), *wide), strict=True):
            if ours.dtype == np.int32:
                assert np.array_equal(ours, theirs)
                continue
            assert ours.dtype == dtype
            # The float that is rounded may be off by 1 ULP, and so on the other side of a tie.
            near = [(theirs.astype(np.float64) * (1 + side * 2.0**-22)).astype(dtype) for side in (-1, 1)]
            floor = name == "logaddexp" and np.abs(ours.astype(np.float64) - theirs) < 1e-7
            assert np.all((ours == near[0]) | (ours == near[1]) | np.isnan(ours) & np.isnan(theirs) | floor)


@pytest.mark.parametrize("name", [name for name in UFUNCS if name not in IN_NUMPY and hasattr(scipy.special, name)])
def test_scipys_names_mean_what_they_mean_there(name):
    args = [np.linspace(0.05, 0.95, 7) if code == "d" else np.arange(7) for code in codes(UFUNCS[name], np.float64)]
    np.testing.assert_allclose(UFUNCS[name](*args), getattr(scipy.special, name)(*args), rtol=1e-13, atol=1e-15)


def test_every_function_of_the_catalogue_is_there():
    listing = subprocess.run([Path(sys.executable).with_name("kernlib"), "list", "--json"], capture_output=True, check=True)
    entries = [entry for entry in json.loads(listing.stdout) if entry["chapter"] in ("Math", "Special")]
    names = {entry["name"] for entry in entries if not entry["name"].startswith(("half_", "native_"))}
    assert len(names) > 90
    assert names <= set(kernlib.precise.__all__) == set(kernlib.fast.__all__)
    assert kernlib.pow is kernlib.power is kernlib.precise.pow is not kernlib.fast.pow


@pytest.mark.parametrize("level", [kernlib.fast, kernlib.precise, kernlib.exact])
def test_the_stubs_have_every_ufunc(level):
    stub = ast.parse(Path(level.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    assert [line.target.id for line in stub.body if isinstance(line, ast.AnnAssign)] == level.__all__


def test_a_type_checker_knows_the_names(tmp_path):
    program = "import kernlib\nwith kernlib.patched():\n    kernlib.arcsin(kernlib.fast.exp(1.0))\nkernlib.exact.power\n"
    checked = python("-m", "mypy", "-c", program, cwd=tmp_path)
    assert checked.stdout.startswith('<string>:4: error: Module has no attribute "power"')
    assert "Found 1 error" in checked.stdout


def test_the_docstring_has_the_bound():
    assert "float64: at most 1 ULP" in kernlib.exp.__doc__
    assert "float32: at most 3 ULP" in kernlib.fast.exp.__doc__
    assert "float64: refused" in kernlib.exact.exp.__doc__


def test_exact_refuses_what_it_would_not_round_correctly():
    for refused in [np.ones(3), np.arange(3), 1.0]:
        with pytest.raises(TypeError):
            kernlib.exact.exp(refused)
    with pytest.raises(AttributeError, match="not correctly rounded for any type"):
        kernlib.exact.power(2, 2)
    assert kernlib.exact.sqrt(2.0) == math.sqrt(2)


def test_remainder_and_round_are_those_of_c():
    assert kernlib.remainder(5.0, 3.0) == math.remainder(5, 3) == -1
    assert kernlib.round(2.5) == 3


@pytest.mark.parametrize("dtype", FLOATS)
def test_simple_powers_are_correctly_rounded(dtype):
    (x,) = arguments(kernlib.exp, dtype, 1000)
    with np.errstate(all="ignore"):
        root = np.where(np.isinf(x) | (x == 0), np.abs(x), np.sqrt(x))
        for exponent, expected in [(2, x * x), (1, x), (0, np.ones_like(x)), (-1, 1 / x), (0.5, root)]:
            assert_same(results(kernlib.power, x, dtype(exponent)), [expected])
            assert_same(results(kernlib.power, x, np.full_like(x, exponent)), [expected])


def test_integers_of_64_bits_are_taken_as_far_as_they_can_be():
    exponents = np.array([3, -(2**40), 2**40])
    assert results(kernlib.ldexp, 1.0, exponents)[0].tolist() == [8, 0, np.inf]
    with pytest.warns(RuntimeWarning, match="invalid value"):
        np.testing.assert_array_equal(kernlib.pown(2.0, exponents), [8, np.nan, np.nan])
    assert kernlib.pown(np.full(2000, -1.0), np.arange(2000)).tolist() == [1, -1] * 1000
