"""NumPy's and SciPy's own tests pass with every loop patched, as they do without."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from common import python

NUMPY = Path(np.__file__).parent / "_core/tests"
SCIPY = Path(scipy.special.__file__).parent / "tests"


def outcomes(launcher, files, folder):
    command = [*launcher, "-m", "pytest", "-q", "-rfE", "-p", "no:cacheprovider", "-m", "not slow and not xslow", *files]
    report = python(*command, cwd=folder).stdout
    passed = re.search(r"(\d+) passed", report.splitlines()[-1])
    return int(passed[1]) if passed else 0, set(re.findall(r"^(?:FAILED|ERROR) (\S+)", report, re.MULTILINE))


@pytest.mark.parametrize(
    "files",
    [
        [NUMPY / f"test_{name}.py" for name in ["umath", "umath_accuracy", "ufunc", "half"]],
        [SCIPY],
    ],
    ids=["numpy", "scipy"],
)
def test_patching_fails_no_test(files, tmp_path):
    passed, failed = outcomes(["-m", "kernlib", "--always"], files, tmp_path)
    assert passed > 5000
    assert not failed or failed <= outcomes([], files, tmp_path)[1]
