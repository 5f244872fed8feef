"""Times SciPy's or NumPy's form of each function that a line of JSON asks for, and answers with a line."""

import json
import sys
import time
from typing import Any

import numpy as np
from scipy import special

TYPES: dict[str, Any] = {"int": np.int64, "float": np.float32, "double": np.float64}

FUNCTIONS: dict[str, Any] = {
    **vars(np),
    **vars(special),
    "normcdf": special.ndtr,
    "normcdfinv": special.ndtri,
    "sinpi": special._ufuncs._sinpi,
    "cospi": special._ufuncs._cospi,
}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    arguments = {
        each["name"]: np.array(each["bits"], np.uint64).view(np.float64).astype(TYPES[each["type"]])
        for each in request["arguments"]
    }
    function: Any = FUNCTIONS.get(request["name"])
    if function is None:
        formulas, names = compile(f"[{', '.join(request['formulas'])}]", "formula", "eval"), FUNCTIONS | arguments

        def call() -> list[Any]:
            return list(eval(formulas, names))
    else:
        out = function(*arguments.values())

        def call() -> list[Any]:
            return [function(*arguments.values(), out=out)]

    def nanoseconds() -> int:
        start = time.perf_counter_ns()
        call()
        return time.perf_counter_ns() - start

    # An integer argument makes SciPy answer in double.
    precision = TYPES[request["arguments"][-1]["type"]]
    return {
        "is_formula": function is None,
        "nanoseconds": min(nanoseconds() for _ in range(request["rounds"])),
        "results": [each.astype(precision).astype(np.float64).view(np.uint64).tolist() for each in call()],
    }


np.seterr(all="ignore")
for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
