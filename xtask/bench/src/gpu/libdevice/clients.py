"""Has PyTorch, Triton, JAX and numba-cuda compute with kernlib's libdevice, and proves that they did.

    python clients.py KERNLIB

It needs all four and a GPU. Each client runs three times: as it is, with the file, and with the file at `exact`. At `exact`
every float must be correctly rounded, as NVIDIA's are not. The default file must keep NVIDIA's bounds, with other bits than
NVIDIA's in both types.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The range of each function, its name in NumPy, and the steps from the rounded result that NVIDIA allows float and double.
FUNCTIONS = {
    "sin": (-100, 100, "sin", 2, 2),
    "cos": (-1e6, 1e6, "cos", 2, 2),
    "tan": (-100, 100, "tan", 4, 2),
    "log": (0.01, 10, "log", 1, 1),
    "atan2": (-10, 10, "arctan2", 3, 2),
}
COUNT = 1 << 18


def with_torch(name: str, *args: Array) -> Array:
    import torch

    torch.compiler.reset()
    function = getattr(torch, name)
    return torch.compile(lambda *x: function(*x), dynamic=False)(*(torch.tensor(x).cuda() for x in args)).cpu().numpy()


def with_triton(name: str, *args: Array) -> Array:
    import torch
    import triton
    import triton.language as tl
    from triton.language.extra.cuda import libdevice

    @triton.jit
    def kernel(x: tl.tensor, y: tl.tensor, function: tl.constexpr, is_binary: tl.constexpr) -> None:
        at = tl.program_id(0) * 256 + tl.arange(0, 256)
        if is_binary:
            result = function(tl.load(x + at), tl.load(y + at))
        else:
            result = function(tl.load(x + at))
        tl.store(x + at, result)

    x, y = (torch.tensor(each).cuda() for each in (args[0], args[-1]))
    kernel[(COUNT // 256,)](x, y, getattr(libdevice, name), len(args) == 2)
    return x.cpu().numpy()


def with_jax(name: str, *args: Array) -> Array:
    import jax

    jax.config.update("jax_enable_x64", True)
    assert jax.default_backend() == "gpu"
    return np.asarray(jax.jit(getattr(jax.lax, name))(*args))


def with_numba(name: str, *args: Array) -> Array:
    import math

    from numba import cuda
    from numba.cuda.cudadrv import nvvm

    if "TRITON_LIBDEVICE_PATH" in os.environ:
        with open(os.environ["TRITON_LIBDEVICE_PATH"], "rb") as file:
            nvvm.LibDevice._cache_ = file.read()
    function = getattr(math, name)

    def unary(x: Array, _: Array) -> None:
        x[cuda.grid(1)] = function(x[cuda.grid(1)])

    def binary(x: Array, y: Array) -> None:
        x[cuda.grid(1)] = function(x[cuda.grid(1)], y[cuda.grid(1)])

    x, y = cuda.to_device(args[0]), cuda.to_device(args[-1])
    cuda.jit(binary if len(args) == 2 else unary)[COUNT // 256, 256](x, y)
    return x.copy_to_host()


CLIENTS: dict[str, Callable[..., Array]] = {"torch": with_torch, "triton": with_triton, "jax": with_jax, "numba": with_numba}


def arguments(name: str, ty: str) -> list[Array]:
    random = np.random.default_rng(1)
    return [random.uniform(*FUNCTIONS[name][:2], COUNT).astype(ty) for _ in range(2 if name == "atan2" else 1)]


def compute(client: str, file: str) -> None:
    types = ["float32", "float64"]
    np.savez(file, **{f"{name} {ty}": CLIENTS[client](name, *arguments(name, ty)) for name in FUNCTIONS for ty in types})


def judge(kernlib: str) -> None:
    with_file = [kernlib, "with-libdevice"]
    prefixes: dict[str, list[str]] = {"nvidia": [], "default": [*with_file, "--"], "exact": [*with_file, "--accuracy", "exact", "--"]}
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        runs = [subprocess.Popen([*prefix, sys.executable, __file__, client, f"{folder}/{client}-{way}"], env=environment)
                for client in CLIENTS for way, prefix in prefixes.items()]
        failures += sum(run.wait() != 0 for run in runs)
        for client in CLIENTS:
            if not all(os.path.exists(f"{folder}/{client}-{way}.npz") for way in prefixes):
                continue
            results = [np.load(f"{folder}/{client}-{way}.npz") for way in prefixes]
            for key in results[0]:
                name, ty = key.split()
                wide = (x.astype(np.longdouble) for x in arguments(name, ty))
                truth = getattr(np, FUNCTIONS[name][2])(*wide).astype(ty)
                theirs, ours, exact = (np.abs((each[key] - truth) / np.spacing(truth)).max() for each in results)
                other_bits = int((results[0][key] != results[1][key]).sum())
                has_exact_form = ty == "float32" and name != "atan2"
                holds = ours <= FUNCTIONS[name][3 if ty == "float32" else 4] and other_bits > 0
                holds = holds and (exact == 0 < theirs if has_exact_form else exact <= 1)
                failures += not holds
                print(f"{client} {key}: steps off {theirs:g} with NVIDIA's file, {ours:g} with ours, {exact:g} at exact;",
                      f"{other_bits} results differ{'' if holds else ' FAILED'}")
    sys.exit(f"{failures} failed" if failures else 0)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        compute(*sys.argv[1:])
    else:
        judge(sys.argv[1])
