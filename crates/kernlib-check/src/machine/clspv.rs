//! The builtins of a clspv, on a Vulkan device, held to OpenCL's limits.

use super::vulkan::{GROUP_SIZE, Vulkan};
use super::{Call, Implementation, Machine, Subject, opencl};
use crate::{BuildOptions, Case, Error, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::{Primitive, Profile};
use kernlib_libclc::Target;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

/// The compiler clspv, with whatever library was built into it, and the device that runs its output.
pub struct Clspv {
    program: PathBuf,
    options: BuildOptions,
    device: Arc<Vulkan>,
}

impl Clspv {
    /// The clspv that `program` starts, with `options`, and the first Vulkan device. `VK_ICD_FILENAMES` chooses another.
    ///
    /// # Safety
    ///
    /// The driver runs in this process, and trusts its input. So `program` must write valid SPIR-V, and each
    /// [`kernel`](Self::kernel) must keep to its arrays.
    pub unsafe fn open(program: impl Into<PathBuf>, options: BuildOptions) -> Result<Self> {
        Ok(Self { program: program.into(), options, device: Vulkan::open()?.into() })
    }

    /// Compiles a kernel with `params`, which all point to global memory, and a `body` that works on row `i`.
    /// The arguments and then the results of a run are its arrays. It has a work-item for each value of the first.
    pub fn kernel(&self, params: &str, body: &str) -> Result<Box<dyn Implementation>> {
        let source = format!(
            "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif
            __attribute__((reqd_work_group_size({GROUP_SIZE}, 1, 1)))
            kernel void each({params}) {{ size_t i = get_global_id(0); {body} }}\n"
        );
        Ok(Box::new(self.device.pipeline(&self.compile(&source)?, c"each", params.split(',').count())?))
    }

    fn compile(&self, source: &str) -> Result<Vec<u32>> {
        let failed = |reason: String| Error::Compile { compiler: self.program.clone(), reason };
        let io = |error: std::io::Error| failed(error.to_string());
        let folder = tempfile::tempdir().map_err(io)?;
        let [input, output] = ["kernel.cl", "kernel.spv"].map(|name| folder.path().join(name));
        fs::write(&input, source).map_err(io)?;
        let mut clspv = Command::new(&self.program);
        let ended = clspv.args(self.options.words()).arg(input).arg("-o").arg(&output).output().map_err(io)?;
        if !ended.status.success() {
            let log = String::from_utf8_lossy(&ended.stderr);
            return Err(failed(format!("it ended with {}\n{}", ended.status, log.trim_end())));
        }
        let spirv = fs::File::open(output).and_then(|mut file| ash::util::read_spv(&mut file));
        spirv.map_err(|error| failed(format!("it wrote no SPIR-V: {error}")))
    }
}

impl Machine for Clspv {
    fn name(&self) -> String {
        self.options.beside(format!("clspv {}", self.device.name()))
    }

    fn profile(&self) -> Profile {
        Target::find("clspv--").expect("this is one of the targets").profile
    }

    fn runs_kernlib(&self) -> bool {
        false
    }

    fn load(&self, call: Call, _: Accuracy) -> Result<Box<dyn Implementation>> {
        self.kernel(&call.arrays(), &call.statements(call.name(), "a0[i]"))
    }

    fn has(&self, ty: Primitive) -> bool {
        self.device.has(ty)
    }

    /// Vulkan may flush the subnormals of every type unless a shader says otherwise, and clspv's do not.
    fn subjects(&self, case: &Case, _: &[Accuracy]) -> Result<Vec<Subject>> {
        opencl::subjects(self, case, false)
    }
}
