"""Ordinary uses of packages that have OpenCL kernels. The argument names one."""

import ctypes
import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl.array import Array, to_device

RANDOM = np.random.default_rng(1)


def new_queue() -> cl.CommandQueue:
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def floats(queue: cl.CommandQueue, *shape: int) -> Array:
    return to_device(queue, RANDOM.random(shape, np.float32))


def command(words: str) -> None:
    subprocess.run(words.split(), check=True)


def clblast() -> None:
    queue, library, n = new_queue(), ctypes.CDLL("libclblast.so.1"), 1024
    row_major, plain, transposed = 101, 111, 112

    def call(name: str, *args: float | Array) -> None:
        def passed(arg: float | Array) -> ctypes.c_size_t | ctypes.c_float:
            if isinstance(arg, float):
                return ctypes.c_float(arg)
            return ctypes.c_size_t(arg if isinstance(arg, int) else arg.data.int_ptr)

        handle = ctypes.byref(ctypes.c_void_p(queue.int_ptr))
        if status := getattr(library, f"CLBlast{name}")(*map(passed, args), handle, None):
            sys.exit(f"{name} gives {status}")

    a, b, c = (floats(queue, n, n) for _ in range(3))
    x, y = floats(queue, n), floats(queue, n)
    for side in (n, 200):
        matrices = (a, 0, n, b, 0, n, 0.5, c, 0, n)
        call("Sgemm", row_major, plain, plain, side, side, side, 1.0, *matrices)
    for form in (plain, transposed):
        call("Sgemv", row_major, form, n, n, 1.0, a, 0, n, x, 0, 1, 0.5, y, 0, 1)
    call("Ssymv", row_major, 121, n, 1.0, a, 0, n, x, 0, 1, 0.5, y, 0, 1)
    call("Sger", row_major, n, n, 1.0, x, 0, 1, y, 0, 1, a, 0, n)
    call("Saxpy", n * n, 2.0, a, 0, 1, b, 0, 1)
    call("Sdot", n * n, x, 0, a, 0, 1, b, 0, 1)
    call("iSamax", n * n, x, 0, a, 0, 1)
    call("Somatcopy", row_major, transposed, n, n, 2.0, a, 0, n, b, 0, n)
    queue.finish()


def clfft() -> None:
    from gpyfft.fft import FFT

    queue = new_queue()
    for length, is_forward in ((1024, True), (1000, False)):
        signals = to_device(queue, RANDOM.random((256, length)).astype(np.complex64))
        FFT(queue.context, queue, signals, axes=(1,)).enqueue(is_forward)
    queue.finish()


def clpeak() -> None:
    command("clpeak --compute-sp")


def examples() -> None:
    queue, m = new_queue(), 1 << 20

    def uniform(count: int, low: float, high: float) -> cl.Buffer:
        return (floats(queue, count) * (high - low) + low).data

    def out(count: int) -> cl.Buffer:
        return uniform(count, 0, 0)

    def run(name: str, sizes: list[int], group: list[int], *args: object) -> None:
        source = Path(__file__).parents[4] / "examples" / f"{name}.cl"
        program = cl.Program(queue.context, source.read_text()).build()
        cl.Kernel(program, name)(queue, sizes, group, *args).wait()

    whole, real, n = np.int32, np.float32, 4 * m
    options = uniform(n, 5, 200), uniform(n, 5, 200), uniform(n, 0.1, 5)
    run("black_scholes", [n], [256], *options, real(0.02), real(0.3), out(n), out(n))
    run("mandelbrot", [1024, 1024], [32, 8], whole(256), out(m))
    bodies = uniform(4 * 8192, 0, 1)
    run("nbody", [8192], [128], bodies, whole(8192), real(0.125), out(4 * 8192))
    run("stencil", [2048, 2048], [256, 1], uniform(n, 0, 100), real(0.125), out(n))
    a, b = uniform(m, -1, 1), uniform(m, -1, 1)
    run("matmul", [1024, 1024], [16, 16], a, b, whole(1024), out(m))
    values, scratch = uniform(16 * m, 0, 1), cl.LocalMemory(1024)
    run("reduction", [16 * m], [256], values, scratch, out(m // 16))
    noise = to_device(queue, RANDOM.integers(0, 256, 16 * m, np.uint8)).data
    run("histogram", [65536], [256], noise, whole(16 * m), out(256))
    run("softmax", [1024 * 256], [256], uniform(n, 0, 10), whole(4096), out(n))


def ffmpeg() -> None:
    source = "-init_hw_device opencl -f lavfi -i testsrc2=size=1280x720 -frames:v 1"
    for name in ("avgblur", "convolution", "nlmeans", "sobel", "transpose", "unsharp"):
        settings = {"avgblur": "=3", "nlmeans": "=r=3"}.get(name, "")
        chain = f"format=yuv420p,hwupload,{name}_opencl{settings},hwdownload"
        command(f"ffmpeg -loglevel error {source} -vf {chain},format=yuv420p -f null -")


def hashcat() -> None:
    hash_of_aaaa0 = hashlib.sha256(b"aaaa0").hexdigest()
    settings = "--force --potfile-disable --quiet -D1 -O -n 256 -u 256 -T 1"
    command(f"hashcat {settings} -m 1400 -a 3 {hash_of_aaaa0} ?l?l?l?l?d")


def openmm() -> None:
    import openmm as mm
    from openmm import app

    field = app.ForceField("tip3p.xml")
    water = app.Modeller(app.Topology(), [])
    water.addSolvent(field, boxSize=mm.Vec3(3, 3, 3))
    system = field.createSystem(water.topology, nonbondedMethod=app.PME)
    integrator = mm.LangevinMiddleIntegrator(300, 1, 0.002)
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(water.positions)
    integrator.step(2)


def pyfai() -> None:
    import pyFAI

    geometry = {"dist": 0.1, "poni1": 0.04, "poni2": 0.04, "wavelength": 1e-10}
    integrator = pyFAI.AzimuthalIntegrator(detector="Pilatus300k", **geometry)
    image = RANDOM.poisson(100, integrator.detector.shape).astype(np.float32)
    for split, way in (("bbox", "csr"), ("bbox", "lut"), ("no", "histogram")):
        integrator.integrate1d(image, 500, method=(split, way, "opencl"))
    method = ("no", "csr", "opencl")
    integrator.sigma_clip_ng(image, 500, method=method, error_model="poisson")


def pyopencl() -> None:
    from pyopencl import array, clmath, clrandom
    from pyopencl.algorithm import RadixSort
    from pyopencl.bitonic_sort import BitonicSort

    queue, n = new_queue(), 1 << 19
    context, x = queue.context, floats(queue, n)
    keys = to_device(queue, RANDOM.integers(0, 1 << 16, n, np.int32))
    array.cumsum(keys)
    array.dot(x, x)
    array.take(x, keys)
    clmath.tanh(x)
    z = to_device(queue, RANDOM.random(n).astype(np.complex64))
    z / (z + 1j)
    clrandom.PhiloxGenerator(context, seed=1).uniform(queue, n, np.float32)
    clrandom.ThreefryGenerator(context, seed=1).normal(queue, n, np.float64)
    RadixSort(context, "int *keys", "keys[i]", ["keys"])(keys, key_bits=16)
    BitonicSort(context)(x)
    queue.finish()


def silx() -> None:
    from silx.opencl.backprojection import Backprojection
    from silx.opencl.convolution import Convolution
    from silx.opencl.image import ImageProcessing
    from silx.opencl.medfilt import medfilt2d
    from silx.opencl.projection import Projection
    from silx.opencl.statistics import Statistics

    image = RANDOM.random((512, 512), np.float32)
    small = image[:128, :128].copy()
    medfilt2d(small, 5)
    for shape in ((9,), (5, 5)):
        Convolution(image.shape, RANDOM.random(shape, np.float32))(image)
    Statistics(template=image)(image)
    ImageProcessing(template=image).histogram(image)
    angles = np.linspace(0, np.pi, 128, endpoint=False, dtype=np.float32)
    sinogram = Projection(small.shape, angles).projection(small)
    Backprojection(sinogram.shape).backprojection(sinogram)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
