"""Races PyTorch programs under torch.compile, with NVIDIA's libdevice and with kernlib's.

    python torch_programs.py KERNLIB NVIDIA_LIBDEVICE RESULTS.json

It needs PyTorch and a GPU. Several processes compile at once, and then take turns to time.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable

import torch
from torch import Tensor
from triton.testing import do_bench

ROWS, COLUMNS = 1 << 14, 1 << 12
WORKERS = 7
TURNS = 3
TYPES = {"float": torch.float32, "double": torch.float64}

# Each program gets a column `a`, `b` and a row `p`, `q` of numbers from 0 to 1.
Program = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def option_book(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    spot, volatility, strike, years = 50 + 100 * a, 0.1 + b / 2, 50 + 100 * p, 0.1 + 2 * q
    spread = volatility * years.sqrt()
    d = (torch.log(spot / strike) + 0.03 * years) / spread + spread / 2
    normal = torch.distributions.Normal(0.0, 1.0, validate_args=False)
    return (spot * normal.cdf(d) - strike * torch.exp(-0.03 * years) * normal.cdf(d - spread)).sum(1)


def great_circles(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    north, east, other_north, other_east = 3 * a - 1.5, 6 * b, 3 * p - 1.5, 6 * q
    across = north.cos() * other_north.cos() * torch.sin((east - other_east) / 2) ** 2
    return torch.asin((torch.sin((north - other_north) / 2) ** 2 + across).clamp(max=1).sqrt()).sum(1)


def kernel_density(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return torch.exp(-((a - p) ** 2 + (b - q) ** 2) * 30).mean(1)


def student_likelihood(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return torch.distributions.StudentT(1 + 10 * a, 4 * b, 0.5 + q, validate_args=False).log_prob(10 * p).sum(1)


def count_likelihood(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    model = torch.distributions.NegativeBinomial(0.5 + 20 * a, logits=b - q, validate_args=False)
    return model.log_prob((50 * p).floor()).sum(1)


def probit_likelihood(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return torch.log(torch.erfc(2 * (a * p - b * q)) / 2).sum(1)


def monte_carlo(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    normal = torch.sqrt(-2 * torch.log(1 - (a + p).frac())) * torch.cos(2 * math.pi * (b + q))
    return (100 * torch.exp(0.01 + 0.2 * normal) - 100).relu().mean(1)


def structure_factor(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    phase = 50 * (a * p + b * q)
    return phase.cos().sum(1) ** 2 + phase.sin().sum(1) ** 2


def additive_attention(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return (q * torch.tanh(4 * (a - p) + b)).sum(1)


def ranking_loss(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return (b * q * torch.nn.functional.softplus(10 * (a - p))).sum(1)


def minkowski_distances(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return (((a - p).abs() ** 2.7 + (b - q).abs() ** 2.7) ** (1 / 2.7)).sum(1)


def hyperbolic_distances(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return torch.acosh(1 + ((a - p) ** 2 + (b - q) ** 2) * (1 + a) * (1 + p)).sum(1)


def kepler_orbits(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    eccentricity, mean = 0.6 * a, 2 * math.pi * (b + p).frac() - math.pi
    anomaly = mean
    for _ in range(4):
        anomaly = anomaly - (anomaly - eccentricity * anomaly.sin() - mean) / (1 - eccentricity * anomaly.cos())
    true = 2 * torch.atan2((1 + eccentricity).sqrt() * (anomaly / 2).sin(), (1 - eccentricity).sqrt() * (anomaly / 2).cos())
    return (q * true.cos()).sum(1)


def activations(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> Tensor:
    x = 8 * (a * p - b * q)
    return torch.nn.functional.gelu(x) + torch.nn.functional.mish(x)


PROGRAMS: list[Program] = [
    activations, additive_attention, count_likelihood, great_circles, hyperbolic_distances, kepler_orbits, kernel_density,
    minkowski_distances, monte_carlo, option_book, probit_likelihood, ranking_loss, structure_factor, student_likelihood,
]


def work(number: int) -> None:
    """Compiles a share of the programs, and times them once for each line of input."""
    ready = []
    for program in PROGRAMS[number::WORKERS]:
        for name, dtype in TYPES.items():
            torch.manual_seed(1)
            args = [torch.rand(shape, dtype=dtype, device="cuda") for shape in [(ROWS, 1)] * 2 + [(1, COLUMNS)] * 2]
            compiled = torch.compile(program, dynamic=False)
            # Eager PyTorch uses no libdevice file.
            got, expected = compiled(*args)[:256], program(args[0][:256], args[1][:256], args[2], args[3])
            error = (got - expected).abs().max() / expected.abs().max()
            ready.append((f"{name} {program.__name__}", compiled, args, bool(error < 1024 * torch.finfo(dtype).eps)))
    print(json.dumps(torch.cuda.get_device_name()), flush=True)
    for _ in sys.stdin:
        times = {name: (do_bench(lambda f=f, args=args: f(*args), 10, 40, return_mode="median"), agrees)
                 for name, f, args, agrees in ready}
        print(json.dumps(times), flush=True)


def race(kernlib: str, nvidia_libdevice: str, results: str) -> None:
    def start(prefix: list[str], number: int) -> subprocess.Popen[str]:
        settings = {"TRITON_LIBDEVICE_PATH": os.path.abspath(nvidia_libdevice), "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        settings["TORCHINDUCTOR_CACHE_DIR"] = cache
        command = [*prefix, sys.executable, __file__, str(number)]
        return subprocess.Popen(command, env=os.environ | settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def answer(worker: subprocess.Popen[str], request: str) -> str:
        assert worker.stdin and worker.stdout
        print(request, end="", file=worker.stdin, flush=True)
        return worker.stdout.readline()

    entries: list[dict[str, tuple[float, bool]]] = [{}, {}]
    with tempfile.TemporaryDirectory() as cache:
        prefixes: list[list[str]] = [[], [kernlib, "with-libdevice", "--"]]
        workers = [(side, start(prefix, number)) for number in range(WORKERS) for side, prefix in enumerate(prefixes)]
        (hardware,) = {json.loads(answer(worker, "")) for _, worker in workers}
        for side, worker in workers * TURNS:
            for name, (time, agrees) in json.loads(answer(worker, "\n")).items():
                entries[side][name] = max((1000 / time, agrees), entries[side].get(name, (0.0, agrees)))
        for _, worker in workers:
            worker.communicate()

    def row(ty: str, name: str) -> dict[str, object]:
        (peer_rate, _), (rate, agrees) = (side[f"{ty} {name}"] for side in entries)
        print(f"{ty} {name}: {rate / peer_rate:.2f}{'' if agrees else ', other results'}")
        return {"name": name, "peer_rate": peer_rate, "entries": [{"rate": rate, "agrees": agrees}]}

    tables = [{"title": f"{ty}: runs a second", "peer": "libdevice 13.5", "contestants": ["kernlib's libdevice"],
               "rows": [row(ty, program.__name__) for program in PROGRAMS]} for ty in TYPES]
    with open(results, "w", encoding="utf-8") as file:
        json.dump({"hardware": hardware, "tables": tables}, file)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        work(int(sys.argv[1]))
    else:
        race(*sys.argv[1:])
