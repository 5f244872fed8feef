//! kernlib's libdevice, held to the bounds that NVIDIA documents.

use super::shipped::{failed, file_of};
use super::{Call, Cuda, Implementation, Machine, Ptx, Subject};
use crate::{Case, Contract, Error, Result};
use kernlib_builtins::{Accuracy, Bound, cuda};
use kernlib_ir::interpret::Program;
use kernlib_ir::{Linkage, Module, Primitive, Profile, Tree};
use kernlib_libclc::libdevice::{self, Export, Group, Param};
use kernlib_run::Clang;
use rayon::prelude::*;
use std::sync::Arc;

/// The groups of the kernels that keep subnormals and of those that flush them.
pub(super) const GROUPS: [&str; 2] = ["libdevice", "libdevice_ftz"];

/// The bounds of float rest on the hardware's estimates, which are better than documented. The interpreter spoils them as far
/// as the documents allow, which costs up to this many ULP. So only a GPU holds floats to the bounds themselves.
const SPOILED_ESTIMATES: f64 = 0.5;

/// What makes CUDA of [`Call::kernel`].
const AS_CUDA: &str = "#undef __global__
#define kernel extern \"C\" __attribute__((__global__))
#define global
#define get_global_id(dimension) ((ulong)blockIdx.x * blockDim.x + threadIdx.x)
#define as_float(x) __builtin_bit_cast(float, x)
#define as_int(x) __builtin_bit_cast(int, x)
typedef ulong size_t;
";

/// The functions of the file in one treatment of subnormals.
pub struct Libdevice {
    profile: Profile,
    /// Without one, what the file is traced from is interpreted.
    gpu: Option<Arc<Cuda>>,
}

impl Libdevice {
    /// Both treatments, on a `gpu` that has the kernels of [`Ptx::compile_for_libdevice`] or else in the interpreter.
    pub fn in_both_modes(gpu: Option<Cuda>) -> [Self; 2] {
        let gpu = gpu.map(Arc::new);
        libdevice::profiles().map(|profile| Self { profile, gpu: gpu.clone() })
    }

    fn group(&self) -> &'static str {
        GROUPS[usize::from(!self.profile.subnormals)]
    }

    fn tree(&self, call: Call) -> Tree {
        cuda::form(call.builtin, call.definition).trace(self.profile, Accuracy::Fast)
    }
}

impl Machine for Libdevice {
    fn name(&self) -> String {
        format!("{} {}", self.group().replace('_', "-"), self.gpu.as_ref().map_or("interp", |gpu| gpu.gpu_name()))
    }

    fn profile(&self) -> Profile {
        self.profile
    }

    fn has(&self, ty: Primitive) -> bool {
        ty != Primitive::Half && (ty != Primitive::Double || self.profile.subnormals)
    }

    fn load(&self, call: Call, _: Accuracy) -> Result<Box<dyn Implementation>> {
        if let Some(gpu) = &self.gpu {
            return gpu.kernel(call, self.group());
        }
        let function = self.tree(call).lower(call.name(), Linkage::External);
        // The file's own arithmetic keeps subnormals in either mode.
        Ok(Box::new(Program::new(&Module::default(), &function, libdevice::profiles()[0])?))
    }

    fn subjects(&self, case: &Case, _: &[Accuracy]) -> Result<Vec<Subject>> {
        let Some(ulp) = cuda::bound(case.name(), case.format).filter(|_| self.has(case.ty)) else {
            return Ok(Vec::new());
        };
        let is_modelled = self.gpu.is_none() && case.ty == Primitive::Float;
        let ulp = if is_modelled { ulp + SPOILED_ESTIMATES } else { ulp };
        Ok(vec![Subject {
            place: self.name(),
            level: "nvidia",
            contract: Contract { bound: Bound::Ulp(ulp), flushes: !self.profile.subnormals },
            tree: Some(self.tree(case.call())),
            implementation: self.load(case.call(), Accuracy::Fast)?,
        }])
    }
}

impl Ptx {
    /// The kernels for those of `calls` that have a bound in the file of `build --target libdevice`.
    pub fn compile_for_libdevice(calls: &[Call]) -> Result<Self> {
        let (clang, exports) = (Clang::find()?, libdevice::exports());
        let file = file_of(&libdevice::library(None).map_err(failed)?)?;
        let calls = calls.iter().filter_map(|&call| Some((call, exports.iter().find(|export| serves(export, call))?)));
        let kernels = calls.flat_map(|(call, export)| {
            let modes = if call.types().any(|ty| ty == Primitive::Double) { 1 } else { 2 };
            GROUPS.into_iter().take(modes).map(move |group| (call, export, group))
        });
        let module = |(call, export, group): (Call, &Export, &str)| {
            let source = format!("{AS_CUDA}{}\n{}", adapter(call, export), call.kernel(group, "function"));
            let ptx = clang.cuda_ptx(&source, file.path(), "sm_75", group == GROUPS[1])?;
            Ok::<_, Error>(super::cuda::Module::of(&[call], group, ptx))
        };
        Ok(Self::of_libdevice(Vec::from_iter(kernels).into_par_iter().map(module).collect::<Result<_>>()?))
    }
}

fn serves(export: &Export, call: Call) -> bool {
    matches!(export.group, Group::Bounded(builtin) if builtin.name == call.name())
        && call.definition.params.iter().zip(&export.params).all(|(&ty, &param)| param == Param::Value(ty))
}

/// Defines `function` as the `export` in OpenCL's form, which returns the first result.
fn adapter(call: Call, export: &Export) -> String {
    let (symbol, ty) = (export.symbol(), call.definition.results[0]);
    let function = match export.result {
        Some(_) => format!("#define function {symbol}"),
        None => {
            format!("__device__ inline {ty} function({ty} x, {ty} *second) {{ {symbol}(x, &x, second); return x; }}")
        }
    };
    format!("extern \"C\" __device__ {export};\n{function}")
}
