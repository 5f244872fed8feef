"""`python -m kernlib script.py` runs a script with NumPy and SciPy patched."""

import argparse
import os
import runpy
import sys
from typing import get_args

from ._patch import Level, patch


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m kernlib", description="Run a script with NumPy and SciPy patched.")
    parser.add_argument("--accuracy", choices=get_args(Level), default="precise", help="the level; by default precise")
    parser.add_argument("--always", action="store_true", help="also replace the loops that are as quick as ours")
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument("program", nargs=argparse.REMAINDER, help="the script, and its arguments")
    args = parser.parse_args()
    if not args.program:
        parser.error("name a script")
    name = args.program[0]
    if not args.is_module and not os.path.exists(name):
        parser.error(f"there is no script {name}")

    patch(args.accuracy, always=args.always)
    sys.argv[:] = args.program
    if args.is_module:
        runpy.run_module(name, run_name="__main__", alter_sys=True)
    else:
        # As under `python script.py`, it imports from its own folder, and not from the current one.
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = os.path.dirname(os.path.realpath(name))
        runpy.run_path(name, run_name="__main__")


if __name__ == "__main__":
    main()
