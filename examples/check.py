"""Runs the example kernels through `kernlib run`, and compares their results with NumPy's in double precision."""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.generic]


@dataclass
class Out:
    """An output, with the results that are expected and the largest error that rounding explains."""

    expected: Array
    tolerance: float = 0.0
    lanes: int = 1
    # A chaotic iteration turns one other rounding into another result.
    share_allowed_off: float = 0.0


@dataclass
class Launch:
    sizes: str
    arguments: list[Array | Out | float | str]


random = np.random.default_rng(1)


def floats(low: float, high: float, *shape: int) -> NDArray[np.float32]:
    return random.uniform(low, high, shape).astype(np.float32)


def normal_cdf(x: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 * np.fromiter(map(math.erfc, (-x / math.sqrt(2)).tolist()), np.float64)


def black_scholes(options: int) -> Launch:
    inputs = [floats(5, 200, options), floats(5, 200, options), floats(0.1, 5, options)]
    spot, strike, years = (array.astype(np.float64) for array in inputs)
    rate, volatility = 0.02, 0.3
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    put = call - spot + discounted
    # A price is the difference of two terms of up to 200, where floats are 1.5e-5 apart.
    return Launch(f"--global {options}", [*inputs, rate, volatility, Out(call, 1e-4), Out(put, 1e-4)])


def nbody() -> Launch:
    bodies, softening = floats(0, 1, 300, 4), 0.125
    d = bodies[None, :, :3].astype(np.float64) - bodies[:, None, :3]
    pull = bodies[None, :, 3] * ((d**2).sum(axis=2) + softening**2) ** -1.5
    accelerations = np.pad((d * pull[:, :, None]).sum(axis=1), [(0, 0), (0, 1)])
    return Launch("--global 300", [bodies, 300, softening, Out(accelerations, 1e-3, lanes=4)])


def softmax() -> Launch:
    logits = floats(90, 100, 20, 1000)
    powers = np.exp(logits.astype(np.float64))
    return Launch("--global 640 --local 32", [logits, 1000, Out(powers / powers.sum(axis=1, keepdims=True), 2e-8)])


def mandelbrot() -> Launch:
    c = (-2 + 3 * np.arange(96) / 96)[None, :] + 1j * (-1.5 + 3 * np.arange(64) / 64)[:, None]
    z, steps = np.zeros_like(c), np.zeros(c.shape, int)
    for _ in range(50):
        inside = abs(z) <= 2
        z, steps = np.where(inside, z * z + c, z), steps + inside
    return Launch("--global 96,64", [50, Out(steps, share_allowed_off=0.002)])


def stencil() -> Launch:
    before = floats(0, 100, 37, 50)
    after = before.astype(np.float64)
    neighbours = after[:-2, 1:-1] + after[2:, 1:-1] + after[1:-1, :-2] + after[1:-1, 2:]
    after[1:-1, 1:-1] += 0.125 * (neighbours - 4 * after[1:-1, 1:-1])
    return Launch("--global 50,37", [before, 0.125, Out(after, 3e-5)])


def matmul() -> Launch:
    a, b = floats(-1, 1, 48, 64), floats(-1, 1, 64, 32)
    return Launch("--global 32,48", [a, b, 64, Out(a.astype(np.float64) @ b, 1e-5)])


def reduction() -> Launch:
    values = floats(0, 1, 100, 32)
    return Launch("--global 3200 --local 32", [values, "local:128", Out(values.sum(axis=1, dtype=np.float64), 1e-5)])


def histogram() -> Launch:
    values = random.binomial(255, 0.5, 100_003).astype(np.uint8)
    return Launch("--global 1024", [values, values.size, Out(np.bincount(values, minlength=256))])


def passes(command: list[str], launch: Launch, folder: Path) -> bool:
    words: list[str] = []
    outputs: list[tuple[Path, Out]] = []
    for index, argument in enumerate(launch.arguments):
        file = folder / f"{index}.npy"
        if isinstance(argument, Out):
            words.append(f"out:{file}:{argument.expected.size // argument.lanes}")
            outputs.append((file, argument))
        elif isinstance(argument, np.ndarray):
            np.save(file, argument)
            words.append(f"in:{file}")
        else:
            words.append(str(argument))
    if subprocess.run([*command, *launch.sizes.split(), *words], check=False).returncode != 0:
        return False
    verdicts: list[bool] = []
    for file, out in outputs:
        errors = abs(np.load(file).ravel() - out.expected.ravel())
        off = np.count_nonzero(~(errors <= out.tolerance))
        print(f"  {errors.size} results, largest error {errors.max():.2g}, {off} beyond {out.tolerance}", flush=True)
        verdicts.append(off <= out.share_allowed_off * errors.size)
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the examples to run (default: all)")
    parser.add_argument("--kernlib", default="kernlib", help="the command")
    parser.add_argument("--on", help="where to run them")
    parser.add_argument("--compiled", type=Path, metavar="DIR", help="run DIR/NAME.ptx or .spv, not the source")
    parser.add_argument("--options", type=int, default=10_000, help="how many options to price")
    args = parser.parse_args()

    examples: dict[str, Callable[[], Launch]] = {"black_scholes": lambda: black_scholes(args.options)}
    examples |= {make.__name__: make for make in [nbody, softmax, mandelbrot, stencil, matmul, reduction, histogram]}
    if unknown := set(args.names) - set(examples):
        parser.error(f"no example is called {', '.join(unknown)}")
    failed: list[str] = []
    for name in args.names or examples:
        kernel = Path(__file__).with_name(f"{name}.cl")
        if args.compiled:
            ptx = args.compiled / f"{name}.ptx"
            kernel = ptx if ptx.exists() else ptx.with_suffix(".spv")
        command = [args.kernlib, "run", str(kernel), *(["--on", args.on] if args.on else [])]
        with tempfile.TemporaryDirectory() as folder:
            if not passes(command, examples[name](), Path(folder)):
                failed.append(name)
    print(f"failed: {', '.join(failed)}" if failed else "all agree")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
