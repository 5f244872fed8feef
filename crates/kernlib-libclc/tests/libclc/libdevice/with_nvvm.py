"""Has libNVVM link a libdevice into a module, as Numba does, and prints the PTX.

    with_nvvm.py LIBNVVM LIBDEVICE MODULE.ll OPTION...
"""

import ctypes
import sys
from pathlib import Path

nvvm = ctypes.CDLL(sys.argv[1])
program, size = ctypes.c_void_p(), ctypes.c_size_t()


def text_of(what):
    getattr(nvvm, f"nvvmGet{what}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvvm, f"nvvmGet{what}")(program, text)
    return text.value.decode()


def call(function, *args):
    if function(*args) != 0:
        sys.exit(f"{function.__name__} failed: {text_of('ProgramLog')}")


call(nvvm.nvvmCreateProgram, ctypes.byref(program))
for add, file in [(nvvm.nvvmAddModuleToProgram, sys.argv[3]), (nvvm.nvvmLazyAddModuleToProgram, sys.argv[2])]:
    module = Path(file).read_bytes()
    call(add, program, module, ctypes.c_size_t(len(module)), None)
options = (ctypes.c_char_p * len(sys.argv[4:]))(*(option.encode() for option in sys.argv[4:]))
for step in [nvvm.nvvmVerifyProgram, nvvm.nvvmCompileProgram]:
    call(step, program, len(options), options)
print(text_of("CompiledResult"))
