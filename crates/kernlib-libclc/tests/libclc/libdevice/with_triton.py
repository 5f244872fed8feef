"""Has Triton compile a kernel that calls the exports on standard input, one a line, and prints the PTX.

A line is the symbol, the type of the result and those of the parameters. TRITON_LIBDEVICE_PATH names the file.
"""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.language import core
from triton.language.extra import libdevice

EXPORTS = [line.split() for line in sys.stdin]


@core.extern
def call_all(memory, _semantic=None):
    def place(index, ty):
        return core.cast(memory, core.pointer_type(core.dtype(ty)), _semantic=_semantic).__add__(index, _semantic=_semantic)

    for index, (symbol, result, *params) in enumerate(EXPORTS):
        args = [core.load(place(n, ty), volatile=True, _semantic=_semantic) for n, ty in enumerate(params)]
        forms = {tuple(map(core.dtype, params)): (symbol, core.dtype(result))}
        value = core.extern_elementwise("", "", args, forms, is_pure=True, _semantic=_semantic)
        core.store(place(64 + 8 * index * 64 // core.dtype(result).primitive_bitwidth, result), value, _semantic=_semantic)


@triton.jit
def kernel(memory):
    call_all(memory)
    tl.store(memory, tl.sin(libdevice.erfinv(tl.load(memory + 1))))


source = ASTSource(kernel, signature={"memory": "*fp64"})
print(triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["ptx"])
