//! An NVIDIA GPU. Its kernels are compiled ahead, so that its host needs no clang.

use super::kernel::Kernel;
use super::{Call, Implementation, Machine, Subject, own_subjects};
use crate::{Case, Error, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::{Primitive, Profile};
use kernlib_run::{Clang, Compiler, Device, Gpu, Program, Source, cuda_target};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

/// Enough to spread the cost of starting clang, and few enough to keep all cores busy.
const KERNELS_IN_A_MODULE: usize = 16;

/// The group of the kernels that call another's library. Those that call kernlib's are grouped by level.
const FOREIGN: &str = "foreign";

/// Compiled kernels that call builtins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ptx {
    /// The name of the library that they call, unless that is kernlib.
    library: Option<String>,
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
            let kernel = |call: &Call| (call.kernel_name(level.name()), call.kernel(level.name(), call.name));
            modules.extend(Module::compile(&compiler, calls.iter().map(kernel).collect())?);
        }
        Ok(Self { library: None, modules })
    }

    /// The kernels for those of `calls` that the first of the bitcode `files` has, under libclc's names or else
    /// libdevice's. The other files serve what it calls in turn.
    pub fn compile_with(files: &[PathBuf], calls: &[Call]) -> Result<Self> {
        let Some(path) = files.first() else { return Ok(Self { library: None, modules: Vec::new() }) };
        let bytes =
            std::fs::read(path).map_err(|error| Error::Library { path: path.clone(), reason: error.to_string() })?;
        // Bitcode holds its symbols' names as plain text.
        let text = String::from_utf8_lossy(&bytes);
        let is_libclc = text.contains("_Z3sinf");
        let kernel = |call: &Call| {
            let (symbol, source) = if is_libclc { in_libclc(call) } else { in_libdevice(call) }?;
            text.contains(&symbol).then(|| (call.kernel_name(FOREIGN), source))
        };
        let compiler = Compiler::with_libraries(Clang::find()?, cuda_target(), None, files.iter().cloned())?;
        let library = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Ok(Self { library, modules: Module::compile(&compiler, calls.iter().filter_map(kernel).collect())? })
    }

    fn kernel_name(&self, call: Call, level: Accuracy) -> String {
        call.kernel_name(if self.library.is_some() { FOREIGN } else { level.name() })
    }
}

/// How the symbol of `call` starts, and its kernel.
fn in_libclc(call: &Call) -> Option<(String, String)> {
    let code = match call.definition.params[0] {
        Primitive::Half => "Dh",
        Primitive::Float => "f",
        Primitive::Double => "d",
        _ => return None,
    };
    Some((format!("_Z{}{}{code}", call.name.len(), call.name), call.kernel(FOREIGN, call.name)))
}

/// The symbol of `call`, and its kernel. libdevice follows C, whose second results and `ilogb` differ from OpenCL's.
fn in_libdevice(call: &Call) -> Option<(String, String)> {
    let (result, suffix) = match call.definition.results[..] {
        [ty @ Primitive::Float] if call.definition.params[0] == ty => (ty, "f"),
        [ty @ Primitive::Double] if call.definition.params[0] == ty => (ty, ""),
        _ => return None,
    };
    let symbol = format!("__nv_{}{suffix}", call.name);
    let params: Vec<&str> = call.definition.params.iter().map(|ty| ty.name()).collect();
    let source = format!("{result} {symbol}({});\n{}", params.join(", "), call.kernel(FOREIGN, &symbol));
    Some((symbol, source))
}

impl Module {
    /// `kernels` holds the name and the source of each.
    fn compile(compiler: &Compiler, kernels: Vec<(String, String)>) -> Result<Vec<Self>> {
        let module = |kernels: Vec<(String, String)>| {
            let (kernels, source): (Vec<String>, String) = kernels.into_iter().unzip();
            Ok(Self { kernels, ptx: compiler.ptx(&Source::opencl_c(source))? })
        };
        kernels.into_par_iter().chunks(KERNELS_IN_A_MODULE).map(module).collect()
    }
}

/// A GPU with kernels loaded.
pub struct Cuda {
    gpu_name: String,
    ptx: Ptx,
    programs: Vec<Arc<Program>>,
}

impl Cuda {
    /// Loads what `ptx` has for `calls` at `levels`.
    pub fn new(gpu: &Gpu, ptx: Ptx, calls: &[Call], levels: &[Accuracy]) -> Result<Self> {
        let wanted: Vec<String> = calls
            .iter()
            .flat_map(|&call| levels.iter().map(move |&level| (call, level)))
            .map(|(call, level)| ptx.kernel_name(call, level))
            .collect();
        let modules = ptx.modules.par_iter().filter(|module| module.kernels.iter().any(|name| wanted.contains(name)));
        let load = |module: &Module| Ok(gpu.load(&Source::Ptx(module.ptx.clone()), Accuracy::Fast)?.into());
        Ok(Self { gpu_name: gpu.name().into(), programs: modules.map(load).collect::<Result<_>>()?, ptx })
    }
}

impl Machine for Cuda {
    fn name(&self) -> String {
        format!("{} {}", self.ptx.library.as_deref().unwrap_or("gpu"), self.gpu_name)
    }

    fn profile(&self) -> Profile {
        cuda_target().profile
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        let name = self.ptx.kernel_name(call, level);
        let has_it = |program: &&Arc<Program>| program.kernels().iter().any(|kernel| kernel.name == name);
        match self.programs.iter().find(has_it) {
            Some(program) => Ok(Box::new(Kernel { program: program.clone(), name })),
            None => Err(Error::Lacks { machine: "the PTX".into(), what: format!("kernel {name}") }),
        }
    }

    fn subjects(&self, case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
        if self.ptx.library.is_none() {
            return own_subjects(self, case, levels);
        }
        let found = self.load(case.call(), Accuracy::Fast).ok();
        Ok(found
            .map(|implementation| Subject::foreign(case, levels, self.name(), implementation))
            .into_iter()
            .collect())
    }
}
