//! CUDA that calls nothing but a libdevice, and so compiles without NVIDIA's headers.

use crate::Clang;
use crate::clang::scratch_file;
use kernlib_kernel::Result;
use std::path::Path;

/// CUDA's keywords and variables, and OpenCL's names for the types.
const PRELUDE: &str = "#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#include <__clang_cuda_builtin_vars.h>
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
#line 1
";

impl Clang {
    /// The PTX of the CUDA `source` for a `gpu` such as sm_90, with the functions of the file `libdevice`.
    /// Its arithmetic is that of nvcc's defaults, unless it `flushes` subnormal floats.
    pub fn cuda_ptx(&self, source: &str, libdevice: &Path, gpu: &str, flushes: bool) -> Result<String> {
        let (mut command, source) = (self.command(), scratch_file(format!("{PRELUDE}{source}").as_bytes())?);
        command.args(["-x", "cuda", "--cuda-device-only", "-nogpuinc", "-nogpulib", "--cuda-path=", "-O3", "-S"]);
        command.args(["--cuda-feature=+ptx80", &format!("--cuda-gpu-arch={gpu}"), "-o", "-"]);
        if self.release().major() >= 21 {
            command.args(["-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"]);
        }
        command.args(flushes.then_some("-fgpu-flush-denormals-to-zero"));
        command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(libdevice).arg(source.path());
        Ok(String::from_utf8_lossy(&self.run(&mut command, "the CUDA source")?.0).into_owned())
    }
}
