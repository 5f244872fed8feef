"""Times NumPy and SciPy with and without kernlib's patch, by turns in one process.

    race.py RANGES RESULTS [FUNCTION]...

RANGES is JSON with the ordinary range of each argument of each function, and RESULTS is the report to write.
"""

import json
import math
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import kernlib
import numpy as np
import scipy
from kernlib._kernlib import Replacement
from kernlib._patch import DTYPES, _winners
from programs import PROGRAMS

IN_CACHE = 16_384
SIZES = [1, 4, 16, 100, 1000, IN_CACHE, 1_000_000, 10_000_000]
STRIDES = [1, 2, -1, 16]
# In elements. Ten million are not raced at the longest stride.
LONGEST_SPAN = 20_000_000

Row = dict[str, Any]


def row(name: str, call: Callable[[], Any], loops: list[Replacement], elements: int) -> Row:
    """The least time of each side counts. There are many short turns, or two long ones."""
    timer, least, results = timeit.Timer(call), [math.inf, math.inf], []
    repeats = max(1, 20_000 // (elements + 100))
    for turn in range(max(2, min(30, 3_000_000 // elements))):
        for side, switch in enumerate([Replacement.undo, Replacement.apply]):
            for loop in loops:
                switch(loop)
            least[side] = min(least[side], timer.timeit(repeats) / repeats)
            if turn == 0:
                outcome = call()
                parts = outcome if isinstance(outcome, tuple) else (outcome,)
                results.append([np.array(np.ravel(part)[:IN_CACHE]) for part in parts])
    for loop in loops:
        loop.undo()
    # SciPy's doubles are themselves hundreds of ULP off in places.
    tolerance = float(np.finfo(results[0][0].dtype).eps) ** 0.6
    agrees = all(np.allclose(ours, theirs, tolerance, tolerance) for theirs, ours in zip(*results))
    theirs, ours = (elements / seconds / 1e9 for seconds in least)
    return {"name": name, "peer_rate": theirs, "entries": [{"rate": ours, "agrees": agrees}]}


def function_rows(name: str, loop: Replacement, ranges: list[list[float]]) -> dict[tuple[int, int], Row]:
    ufunc, dtypes, random = loop.ufunc, [DTYPES[number] for number in loop.types], np.random.default_rng(1)
    patterns = [random.uniform(low, high, 1_000_003).astype(dtype) for (low, high), dtype in zip(ranges, dtypes)]
    memory = [np.resize(pattern, LONGEST_SPAN) for pattern in patterns]
    outputs = [np.ones(max(SIZES), dtype) for dtype in dtypes[ufunc.nin :]]
    library, types = name.partition(".")[0], name.partition("(")[2].rstrip(")")
    rows = {}
    for size in SIZES:
        for stride in STRIDES[: 1 if size == 1 else None]:
            if size * stride <= LONGEST_SPAN:
                operands = [each[::stride][:size] for each in memory] + [each[:size] for each in outputs]
                label = f"{library}.{ufunc.__name__} ({types}; {size:,} at stride {stride})"
                rows[size, stride] = row(label, partial(ufunc, *operands), [loop], size)
    return rows


def table(subject: str, rows: list[Row]) -> dict[str, Any]:
    peer = f"NumPy {np.__version__}, SciPy {scipy.__version__}"
    return {"title": f"{subject}: billions of elements a second", "peer": peer, "contestants": ["kernlib"], "rows": rows}


def race(ranges: dict[str, list[list[float]]], names: list[str]) -> list[dict[str, Any]]:
    winners = _winners("precise")
    ranges = {getattr(kernlib, name).__name__: bounds for name, bounds in ranges.items()}
    tables: dict[str, list[Row]] = {}
    for name, loop in sorted(winners.items()):
        if names and loop.ufunc.__name__ not in names:
            continue
        print(name, file=sys.stderr)
        for (size, stride), each in function_rows(name, loop, ranges[loop.ufunc.__name__]).items():
            dtype = DTYPES[loop.types[0]].name
            if (size, stride) == (IN_CACHE, 1):
                subject = f"16,384 of {dtype}"
            elif size <= 100:
                subject = "1 to 100"
            else:
                subject = "1,000 and more, " + ("packed" if stride == 1 else "with strides")
            tables.setdefault(subject, []).append(each)
    for program in PROGRAMS:
        for dtype in ["float32", "float64"] if not names or program.__name__ in names else []:
            call, elements = program(dtype)
            each = row(f"{program.__name__} ({dtype})", call, list(winners.values()), elements)
            tables.setdefault(f"whole programs in {dtype}", []).append(each)
    return [table(subject, rows) for subject, rows in sorted(tables.items())]


if __name__ == "__main__":
    np.seterr(all="ignore")
    report = {"hardware": kernlib.instruction_set(), "tables": race(json.loads(sys.argv[1]), sys.argv[3:])}
    with open(sys.argv[2], "w", encoding="utf-8") as file:
        json.dump(report, file)
