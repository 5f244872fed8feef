"""Patching NumPy and SciPy, and running scripts so."""

import re
import warnings
from pathlib import Path

import kernlib
import numpy as np
import pytest
import scipy.special
from common import UFUNCS, arguments, assert_same, flags, python, results
from kernlib import _patch

X = np.linspace(0.1, 20, 2000)
IN_SCIPY = [name for name, ufunc in UFUNCS.items() if ufunc.nin == 1 and name in vars(scipy.special._ufuncs)]


def level_in_use():
    levels = {"fast": kernlib.fast, "precise": kernlib}
    return next((name for name, level in levels.items() if np.array_equal(np.tan(X), level.tan(X))), None)


def test_patches_nest_and_are_undone_whatever_happens():
    assert level_in_use() is None
    kernlib.patch(always=True)
    kernlib.patch(always=True)
    with pytest.raises(KeyError), kernlib.patched("fast", always=True):
        assert level_in_use() == "fast"
        raise KeyError
    with pytest.raises(ValueError, match="the levels are"):
        kernlib.patch("quick")
    assert level_in_use() == "precise"
    kernlib.unpatch()
    kernlib.unpatch()
    assert level_in_use() is None


def test_exact_replaces_only_what_it_rounds_correctly():
    replaced = kernlib.patch("exact", always=True)
    assert "numpy.exp(float32)" in replaced
    assert "numpy.exp(float64)" not in replaced


def test_a_loop_that_is_not_quicker_is_left_alone():
    replaced = kernlib.patch()
    # Both have one instruction for it.
    assert "numpy.fmax(float32, float32)" not in replaced
    assert "scipy.special.i0(float32)" in replaced
    assert_same(results(scipy.special.i0, X.astype(np.float32)), results(kernlib.i0, X.astype(np.float32)))
    assert set(replaced) < set(_patch._candidates("precise"))


def test_reductions_and_simple_powers_stay_numpys():
    def compute():
        with np.errstate(all="ignore"):
            return [np.logaddexp.reduce(X.reshape(100, 20), axis=1), np.power(np.array([-0.0, -np.inf, 3]), 0.5)]

    before = compute()
    kernlib.patch(always=True)
    assert_same(compute(), before)


@pytest.mark.parametrize("name", IN_SCIPY)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scipy_keeps_its_own_edges_and_errors(name, dtype):
    theirs, (x,) = getattr(scipy.special, name), arguments(UFUNCS[name], dtype, 3000)

    def compute(x):
        with warnings.catch_warnings(record=True) as caught, scipy.special.errstate(all="warn"):
            warnings.simplefilter("always")
            return theirs(x), {str(warning.message) for warning in caught}

    (ours,) = results(UFUNCS[name], x)
    is_normal = np.isfinite(ours) & (np.abs(ours) >= np.finfo(dtype).tiny)
    # Beside a normal result, SciPy's complaints are of its own intermediate steps.
    before, complaints = compute(x)[0], compute(x[~is_normal])[1]
    kernlib.patch(always=True)
    assert_same([compute(x)[0]], [np.where(is_normal, ours, before)])
    assert compute(x)[1] == complaints
    assert flags(theirs, x) == set()


def test_importing_changes_nothing():
    program = """
import sys, numpy
x = numpy.linspace(0.1, 20, 2000)
before = numpy.tan(x), numpy.geterr()
import kernlib
assert (numpy.tan(x) == before[0]).all() and numpy.geterr() == before[1] and "scipy" not in sys.modules
"""
    assert python("-c", program).returncode == 0


def test_a_script_runs_patched_with_its_arguments_and_neighbours(tmp_path):
    folder = tmp_path / "mes données"
    folder.mkdir()
    (folder / "beside.py").write_text("import numpy\nX = numpy.linspace(0.1, 20, 2000)\n")
    (folder / "job.py").write_bytes(
        b"import sys, kernlib, numpy\r\nfrom beside import X\r\n"
        b"print(__name__, sys.argv[1:], (numpy.tan(X) == kernlib.fast.tan(X)).all())\r\nsys.exit(3)\r\n"
    )
    for program, where in [([folder / "job.py"], tmp_path), (["-m", "job"], folder)]:
        ran = python("-m", "kernlib", "--accuracy", "fast", "--always", *program, "-m", "--always", cwd=where)
        assert (ran.stdout, ran.returncode) == ("__main__ ['-m', '--always'] True\n", 3), ran.stderr
    missing = python("-m", "kernlib", "none.py")
    assert missing.returncode == 2
    assert "there is no script none.py" in missing.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_the_manual_run(page):
    examples = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / page).read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        ran = python("-W", "error::RuntimeWarning", "-c", example)
        assert ran.returncode == 0, ran.stderr
