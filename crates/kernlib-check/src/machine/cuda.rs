//! An NVIDIA GPU. Its kernels are compiled ahead, so that its host needs no clang.

use super::kernel::Kernel;
use super::{Call, Implementation, Machine};
use crate::{Error, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::Profile;
use kernlib_run::{Clang, Compiler, Device, Gpu, Program, Source, cuda_target};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Enough to spread the cost of starting clang, and few enough to keep all cores busy.
const KERNELS_IN_A_MODULE: usize = 16;

/// Compiled kernels that call builtins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ptx {
    modules: Vec<Module>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Module {
    kernels: Vec<String>,
    ptx: String,
}

impl Ptx {
    /// The kernels for `calls` of kernlib's builtins at each of `levels`.
    pub fn compile(calls: &[Call], levels: &[Accuracy]) -> Result<Self> {
        let mut modules = Vec::new();
        for &level in levels {
            let compiler = Compiler::new(Clang::find()?, cuda_target(), None, level)?;
            modules.extend(Module::compile(&compiler, calls, level.name())?);
        }
        Ok(Self { modules })
    }
}

impl Module {
    fn compile(compiler: &Compiler, calls: &[Call], group: &str) -> Result<Vec<Self>> {
        let module = |calls: &[Call]| {
            let source: String = calls.iter().map(|call| call.kernel(group, call.name)).collect();
            let kernels = calls.iter().map(|call| call.kernel_name(group)).collect();
            let source = Source::opencl_c(source);
            Ok(Self { kernels, ptx: compiler.ptx(&source)? })
        };
        calls.par_chunks(KERNELS_IN_A_MODULE).map(module).collect()
    }
}

/// A GPU with kernels loaded.
pub struct Cuda {
    name: String,
    programs: Vec<Arc<Program>>,
}

impl Cuda {
    /// Loads what `ptx` has for `calls` at `levels`.
    pub fn new(gpu: &Gpu, ptx: &Ptx, calls: &[Call], levels: &[Accuracy]) -> Result<Self> {
        let wanted: Vec<String> =
            calls.iter().flat_map(|call| levels.iter().map(|level| call.kernel_name(level.name()))).collect();
        let modules = ptx.modules.par_iter().filter(|module| module.kernels.iter().any(|name| wanted.contains(name)));
        let load = |module: &Module| Ok(gpu.load(&Source::Ptx(module.ptx.clone()), Accuracy::Fast)?.into());
        Ok(Self { name: format!("gpu {}", gpu.name()), programs: modules.map(load).collect::<Result<_>>()? })
    }
}

impl Machine for Cuda {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn profile(&self) -> Profile {
        cuda_target().profile
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        let name = call.kernel_name(level.name());
        let has_it = |program: &&Arc<Program>| program.kernels().iter().any(|kernel| kernel.name == name);
        match self.programs.iter().find(has_it) {
            Some(program) => Ok(Box::new(Kernel { program: program.clone(), name })),
            None => Err(Error::Lacks { machine: "the PTX".into(), what: format!("kernel {name}") }),
        }
    }
}
