"""Has libNVVM link a libdevice into a module, as Numba does, and prints the PTX.

    with_nvvm.py LIBNVVM LIBDEVICE MODULE.ll OPTION...

With -gen-lto, the nvJitLink that NVJITLINK names makes the PTX.
"""

import ctypes
import os
import sys
from pathlib import Path

nvvm = ctypes.CDLL(sys.argv[1])
program, size = ctypes.c_void_p(), ctypes.c_size_t()


def bytes_of(library, name, handle):
    getattr(library, f"{name}Size")(handle, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    getattr(library, name)(handle, buffer)
    return buffer.raw


def strings(words):
    return len(words), (ctypes.c_char_p * len(words))(*(word.encode() for word in words))


def call(function, *args):
    if function(*args) != 0:
        sys.exit(f"{function.__name__} failed: {bytes_of(nvvm, 'nvvmGetProgramLog', program)}")


call(nvvm.nvvmCreateProgram, ctypes.byref(program))
for add, file in [(nvvm.nvvmAddModuleToProgram, sys.argv[3]), (nvvm.nvvmLazyAddModuleToProgram, sys.argv[2])]:
    module = Path(file).read_bytes()
    call(add, program, module, ctypes.c_size_t(len(module)), None)
for step in [nvvm.nvvmVerifyProgram, nvvm.nvvmCompileProgram]:
    call(step, program, *strings(sys.argv[4:]))
result = bytes_of(nvvm, "nvvmGetCompiledResult", program)
if "-gen-lto" in sys.argv:
    linker, link, lto_ir = ctypes.CDLL(os.environ["NVJITLINK"]), ctypes.c_void_p(), 3
    settings = [option.replace("compute_", "sm_") for option in sys.argv[4:] if option != "-gen-lto"]
    call(linker.nvJitLinkCreate, ctypes.byref(link), *strings([*settings, "-lto", "-ptx"]))
    call(linker.nvJitLinkAddData, link, lto_ir, result, ctypes.c_size_t(len(result)), b"kernels")
    call(linker.nvJitLinkComplete, link)
    result = bytes_of(linker, "nvJitLinkGetLinkedPtx", link)
print(result.decode().rstrip("\0"))
