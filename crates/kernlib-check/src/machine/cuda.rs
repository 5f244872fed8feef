//! An NVIDIA GPU. Its kernels are compiled ahead, so that its host needs no clang.

use super::kernel::Kernel;
use super::shipped::Shipped;
use super::{Call, Implementation, Machine, Shape, Subject, libdevice, own_subjects};
use crate::{BuildOptions, Case, Error, Result};
use kernlib_builtins::{Accuracy, Definition};
use kernlib_ir::{Primitive, Profile};
use kernlib_run::{Clang, Compiler, Device, Gpu, Program, Source, cuda_target};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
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
    #[serde(default, skip_serializing_if = "BuildOptions::is_empty")]
    options: BuildOptions,
    modules: Vec<Module>,
    /// Each call that the library has but that does not compile with it, and why.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Module {
    kernels: Vec<String>,
    ptx: String,
}

impl Ptx {
    /// The kernels for `calls` of kernlib's builtins at each of `levels`.
    pub fn compile(calls: &[Call], levels: &[Accuracy]) -> Result<Self> {
        let mut modules = Vec::new();
        for &level in levels {
            let shipped = Shipped::new(level)?;
            let compiler = shipped.compiler()?;
            let module = |calls: &[Call]| {
                Module::compile(&compiler, calls, level.name(), |call| call.kernel(level.name(), call.name()))
            };
            modules.extend(calls.par_chunks(KERNELS_IN_A_MODULE).map(module).collect::<Result<Vec<_>, _>>()?);
        }
        Ok(Self { library: None, options: BuildOptions::default(), modules, left_out: Vec::new() })
    }

    /// As [`compile`](Self::compile), where clang gets `options` as it links the libclc file into the kernels.
    pub fn compile_under(calls: &[Call], levels: &[Accuracy], options: BuildOptions) -> Result<Self> {
        let mut modules = Vec::new();
        for &level in levels {
            let (shipped, group) = (Shipped::new(level)?, level.name());
            let module = |calls: &[Call]| {
                let source: String = calls.iter().map(|call| call.kernel(group, call.name())).collect();
                Ok(Module::of(calls, group, shipped.ptx(&source, &options)?))
            };
            modules.extend(calls.par_chunks(KERNELS_IN_A_MODULE).map(module).collect::<Result<Vec<_>>>()?);
        }
        Ok(Self { library: None, options, modules, left_out: Vec::new() })
    }

    /// The options that the kernels were built with.
    pub fn options(&self) -> &BuildOptions {
        &self.options
    }

    /// The kernels for those of `calls` that the bitcode at `path` has, under libclc's names or else libdevice's.
    /// `others` are bitcode that it calls in turn.
    pub fn compile_with(path: &Path, others: &[PathBuf], calls: &[Call]) -> Result<Self> {
        let unusable = |reason: String| Error::Library { path: path.to_owned(), reason };
        let bytes = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
        let files = [path.to_owned()].into_iter().chain(others.iter().cloned());
        let compiler = Compiler::with_libraries(Clang::find()?, cuda_target(), None, files)?;
        compiler.ptx(&Source::opencl_c("")).map_err(|error| unusable(error.to_string()))?;

        // Bitcode since LLVM 5 holds its symbols' names as plain text.
        let names = if String::from_utf8_lossy(&bytes).contains("_Z3sinf") { Names::Libclc } else { Names::Libdevice };
        let calls: Vec<Call> = calls.iter().copied().filter(|call| names.cover(call)).collect();
        let outcomes: Vec<_> =
            calls.par_chunks(KERNELS_IN_A_MODULE).flat_map(|calls| names.compile(&compiler, calls)).collect();
        let library = path.file_name().map(|name| name.to_string_lossy().into_owned());
        let left_out = outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()).collect();
        let modules = outcomes.into_iter().flatten().collect();
        Ok(Self { library, options: BuildOptions::default(), modules, left_out })
    }

    pub(super) fn of_libdevice(modules: Vec<Module>) -> Self {
        Self { library: None, options: BuildOptions::default(), modules, left_out: Vec::new() }
    }

    fn group(&self, level: Accuracy) -> &'static str {
        if self.library.is_some() { FOREIGN } else { level.name() }
    }
}

/// The names by which another's bitcode goes.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    Libclc,
    Libdevice,
}

impl Names {
    /// libdevice follows C, which has no half and no `native_exp`, and whose integer results differ from OpenCL's.
    fn cover(self, call: &Call) -> bool {
        let Definition { params, results, .. } = call.definition;
        self == Self::Libclc
            || (results[..] == params[..1] && params[0] != Primitive::Half && !call.name().contains('_'))
    }

    fn kernel(self, call: &Call) -> String {
        if self == Self::Libclc {
            return call.kernel(FOREIGN, call.name());
        }
        let params: Vec<&str> = call.definition.params.iter().map(|ty| ty.name()).collect();
        let symbol = format!("__nv_{}{}", call.name(), if params[0] == "float" { "f" } else { "" });
        let global_id = "#define get_global_id(x) \
            (__nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x())";
        format!("{global_id}\n{} {symbol}({});\n{}", params[0], params.join(", "), call.kernel(FOREIGN, &symbol))
    }

    /// Modules for as many of `calls` as compile, and the reason for each other that the library has.
    fn compile(self, compiler: &Compiler, calls: &[Call]) -> Vec<Result<Module, String>> {
        let own_symbol = |call: &Call| match self {
            Self::Libclc => call.name().to_owned(),
            Self::Libdevice => format!("__nv_{}", call.name()),
        };
        match (Module::compile(compiler, calls, FOREIGN, |call| self.kernel(call)), calls) {
            (Ok(module), _) => vec![Ok(module)],
            (Err(kernlib_run::Error::Undefined { functions, .. }), [call])
                if functions[0].starts_with(&own_symbol(call)) =>
            {
                vec![]
            }
            (Err(error), [call]) => {
                let reason = error.to_string().lines().take(2).collect::<Vec<_>>().join(" ");
                vec![Err(format!("{} {} is left out: {reason}", call.name(), call.definition.params[0]))]
            }
            _ => calls.chunks(calls.len().div_ceil(2)).flat_map(|half| self.compile(compiler, half)).collect(),
        }
    }
}

impl Module {
    fn compile(
        compiler: &Compiler,
        calls: &[Call],
        group: &str,
        kernel: impl Fn(&Call) -> String,
    ) -> kernlib_run::Result<Self> {
        let ptx = compiler.ptx(&Source::opencl_c(calls.iter().map(kernel).collect::<String>()))?;
        Ok(Self::of(calls, group, ptx))
    }

    pub(super) fn of(calls: &[Call], group: &str, ptx: String) -> Self {
        Self { kernels: calls.iter().map(|call| call.kernel_name(group)).collect(), ptx }
    }
}

/// A GPU with kernels loaded.
pub struct Cuda {
    gpu_name: String,
    ptx: Ptx,
    programs: Vec<Arc<Program>>,
}

impl Cuda {
    /// As [`new_unchecked`](Self::new_unchecked), whose demands hold here too.
    #[deprecated(note = "the machine runs code that nothing has checked; call `new_unchecked`, which is `unsafe`")]
    pub fn new(gpu: &Gpu, ptx: Ptx, calls: &[Call], levels: &[Accuracy]) -> Result<Self> {
        // SAFETY: only the caller can vouch for the kernels, and the deprecation says so.
        unsafe { Self::new_unchecked(gpu, ptx, calls, levels) }
    }

    /// Loads what `ptx` has for `calls` at `levels`.
    ///
    /// # Safety
    /// Each kernel must touch only its own row of its arrays, as a GPU may reach the memory of this process. Those of
    /// [`Ptx::compile`] do. Those that call another's library, or were read from a file, can do anything.
    pub unsafe fn new_unchecked(gpu: &Gpu, ptx: Ptx, calls: &[Call], levels: &[Accuracy]) -> Result<Self> {
        let groups = levels.iter().map(|&level| ptx.group(level)).chain(libdevice::GROUPS);
        let wanted = Vec::from_iter(groups.flat_map(|group| calls.iter().map(move |call| call.kernel_name(group))));
        let modules = ptx.modules.par_iter().filter(|module| module.kernels.iter().any(|name| wanted.contains(name)));
        let load = |module: &Module| Ok(gpu.load(&Source::Ptx(module.ptx.clone()), Accuracy::Fast)?.into());
        Ok(Self { gpu_name: gpu.name().into(), programs: modules.map(load).collect::<Result<_>>()?, ptx })
    }

    pub(super) fn gpu_name(&self) -> &str {
        &self.gpu_name
    }

    /// The kernel for `call` among those of a `group`.
    pub(super) fn kernel(&self, call: Call, group: &str) -> Result<Box<dyn Implementation>> {
        let name = call.kernel_name(group);
        let has_it = |program: &&Arc<Program>| program.kernels().iter().any(|kernel| kernel.name == name);
        match self.programs.iter().find(has_it) {
            Some(program) => Ok(Box::new(Kernel { program: program.clone(), name, shape: Shape::of(call.definition) })),
            None => Err(Error::Lacks { machine: "the PTX".into(), what: format!("kernel {name}") }),
        }
    }
}

impl Machine for Cuda {
    fn name(&self) -> String {
        self.ptx.options.beside(format!("{} {}", self.ptx.library.as_deref().unwrap_or("gpu"), self.gpu_name))
    }

    fn profile(&self) -> Profile {
        cuda_target().profile
    }

    fn runs_kernlib(&self) -> bool {
        self.ptx.library.is_none()
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        self.kernel(call, self.ptx.group(level))
    }

    fn subjects(&self, case: &Case, levels: &[Accuracy]) -> Result<Vec<Subject>> {
        if self.runs_kernlib() {
            return own_subjects(self, case, levels);
        }
        let found = self.load(case.call(), Accuracy::Fast).ok();
        Ok(found
            .map(|implementation| Subject::foreign(case, levels, self.name(), implementation))
            .into_iter()
            .collect())
    }
}
