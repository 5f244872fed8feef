"""Chooses the loops of NumPy and SciPy that ours replace, and keeps track of them."""

import contextlib
import functools
import importlib
import math
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from ._kernlib import Replacement, replacements

Level = Literal["fast", "precise", "exact"]

# How many times as quick ours must be. With this margin, noise seldom changes the choice.
LEAST_GAIN = 1.25
TRIAL_LENGTH = 2048
TRIAL_TURNS = 5

DTYPES: dict[int, np.dtype[Any]] = {np.dtype(code).num: np.dtype(code) for code in "efdilq"}

_lock = threading.RLock()
_applied: Sequence[Replacement] = ()


def patch(level: Level = "precise", *, always: bool = False) -> list[str]:
    """Put our loops into the ufuncs of NumPy, and of SciPy if that is installed, for the whole process.

    A loop is left alone unless a short trial finds ours quicker, or `always` is set.
    Returns those that were replaced, such as "numpy.exp(float32)".
    """
    with _lock:
        candidates = _candidates(level)
        _switch_to(())
        chosen = candidates if always else _winners(level)
        _switch_to(list(chosen.values()))
        return list(chosen)


def unpatch() -> None:
    """Give NumPy and SciPy their own loops back."""
    _switch_to(())


@contextlib.contextmanager
def patched(level: Level = "precise", *, always: bool = False) -> Iterator[list[str]]:
    """`patch` for the length of a `with` statement, after which all is as before."""
    before = _applied
    try:
        yield patch(level, always=always)
    finally:
        _switch_to(before)


def _switch_to(loops: Sequence[Replacement]) -> None:
    global _applied
    with _lock:
        for loop in _applied:
            loop.undo()
        _applied = loops
        for loop in loops:
            loop.apply()


@functools.cache
def _candidates(level: Level) -> dict[str, Replacement]:
    libraries = {"numpy": np}
    with contextlib.suppress(ImportError):
        # The public names may be wrappers around these.
        libraries["scipy.special"] = importlib.import_module("scipy.special._ufuncs")
    return {
        f"{name}.{ufunc.__name__}({', '.join(DTYPES[number].name for number in loop.types[: ufunc.nin])})": loop
        for name, library in libraries.items()
        for ufunc in dict.fromkeys(value for value in vars(library).values() if isinstance(value, np.ufunc))
        for loop in replacements(ufunc, level, is_of_scipy=library is not np)
    }


@functools.cache
def _winners(level: Level) -> dict[str, Replacement]:
    return {name: loop for name, loop in _candidates(level).items() if all(_is_quicker(loop, step) for step in (1, 2))}


def _is_quicker(loop: Replacement, step: int) -> bool:
    """Race the two loops on ordinary numbers that lie `step` elements apart."""
    ufunc = loop.ufunc
    fractions = np.arange(1, 1 + TRIAL_LENGTH * step) * 0.618034 % 0.9 + 0.05
    numbers = fractions + 1 if ufunc is np.arccosh else fractions
    operands = [np.roll(numbers, index).astype(DTYPES[number]) for index, number in enumerate(loop.types)]
    operands = [each[::step] if index < ufunc.nin else each[:TRIAL_LENGTH] for index, each in enumerate(operands)]

    def seconds() -> float:
        start = time.perf_counter()
        ufunc(*operands)
        return time.perf_counter() - start

    theirs = ours = math.inf
    with np.errstate(all="ignore"):
        for _ in range(TRIAL_TURNS):
            theirs = min(theirs, seconds())
            loop.apply()
            try:
                ours = min(ours, seconds())
            finally:
                loop.undo()
    return theirs > LEAST_GAIN * ours
