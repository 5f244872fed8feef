"""The wheel, in fresh environments outside the checkout. `cargo xtask pytest` names it, and folders of other wheels."""

import os
import subprocess
import sys
from pathlib import Path

KERNEL = """
import numpy as np, pyopencl as cl, pyopencl.array, pyopencl.clmath
(platform,) = [platform for platform in cl.get_platforms() if platform.name == "kernlib"]
queue = cl.CommandQueue(cl.Context(platform.get_devices()))
x = np.linspace(0, 3, 1000)
on_device = cl.array.to_device(queue, x)
assert np.allclose(cl.clmath.sin(on_device).get(), np.sin(x))
assert np.isclose(cl.array.sum(on_device).get(), 1500)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *requirements):
    """Gives a way to run the programs of a new environment, which see no compiler, no linker and no OpenCL driver."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    run(*pip, "install", "--no-index", "--no-compile", *requirements)
    settings = {"PATH": "", "HOME": str(folder), "OCL_ICD_VENDORS": str(folder)}
    return lambda program, *args: run(folder / "bin" / program, *args, cwd=folder, env=settings)


def test_with_the_extra_a_ufunc_the_command_and_a_kernel_run(tmp_path):
    folder = tmp_path / "un répertoire"
    start = install(folder, os.environ["KERNLIB_WHEEL"] + "[opencl]")
    assert start("python", "-c", "import kernlib; print(kernlib.exp2(3.0))") == "8.0\n"
    start("python", "-c", KERNEL)
    (folder / "roots.cl").write_text("kernel void roots(global float *x) { x[get_global_id(0)] = sqrt(4.0f); }")
    start("kernlib", "run", "roots.cl", "--on", "cpu", "--global", "3", "out:roots.npy")
    assert start("python", "-c", "import numpy; print(numpy.load('roots.npy'))") == "[2. 2. 2.]\n"


def test_with_numpy_1_and_nothing_else_the_ufuncs_work(tmp_path):
    start = install(tmp_path, os.environ["KERNLIB_WHEEL"], "numpy<2", "pytest")
    assert start("python", "-c", "import os; print(os.getenv('OCL_ICD_FILENAMES'), os.getenv('KERNLIB_CLANG'))") == "None None\n"
    start("python", "-m", "pytest", "-q", "-p", "no:cacheprovider", Path(__file__).with_name("test_arrays.py"))
    assert start("kernlib", "--version").startswith("kernlib ")
