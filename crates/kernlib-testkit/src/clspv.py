#!/usr/bin/python3 -S
"""The command clspv, made of the Python module `clspv.so` beside this file, whose own interface takes no options."""

import ctypes
import os
import sys

module = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "clspv.so"))
words: list[bytes] = [os.fsencode(word) for word in sys.argv]
status: int = module["_ZN5clspv7CompileEiPKPKc"](len(words), (ctypes.c_char_p * len(words))(*words))
sys.exit(status != 0)
