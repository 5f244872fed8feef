"""Where the extra `opencl` is installed, tells pyopencl of our driver, and the driver of Zig's clang.

kernlib.pth imports this as Python starts, so it imports nothing else. An `.icd` file in pyopencl's folder would make
`import pyopencl` succeed where that is not installed.
"""

import os


def register(packages: str) -> None:
    zig, driver = os.path.join(packages, "ziglang", "zig"), os.path.join(packages, "kernlib", "_kernlib.abi3.so")
    if not os.path.exists(zig) or not os.path.isdir(os.path.join(packages, "pyopencl")):
        return
    os.environ.setdefault("KERNLIB_CLANG", zig)
    drivers = [path for path in os.environ.get("OCL_ICD_FILENAMES", "").split(":") if path not in ("", driver)]
    os.environ["OCL_ICD_FILENAMES"] = ":".join([*drivers, driver])


register(os.path.dirname(__file__))
