//! Kernels in SPIR-V.

use crate::pointee::accessed_type;
use crate::unit::Notes;
use crate::{Accuracy, Error, Kernel, Param, Result, Signature, Unit};
use kernlib_builtins::Platform;
use kernlib_ir::builder::width;
use kernlib_ir::{FunctionId, Module};
use kernlib_spirv::read::{self, Environment, Options};
use std::collections::BTreeMap;

/// A SPIR-V module with kernels in it.
#[derive(Clone, Debug)]
pub struct Spirv {
    /// The module, in either byte order.
    pub bytes: Vec<u8>,
    /// What messages call it.
    pub name: String,
}

impl Spirv {
    /// The module in the IR, with its builtins only declared, if its pointers have `pointer_bits`.
    pub(crate) fn read(&self, pointer_bits: u32, constants: &BTreeMap<u32, u64>) -> Result<Module> {
        let (name, spec_constants) = (self.name.clone(), constants.clone());
        let options =
            Options { environment: Environment::Kernlib, argument_names: true, spec_constants, ..Options::default() };
        match read::read(&self.bytes, &options) {
            Ok(translation) if translation.pointer_bits == pointer_bits => Ok(translation.module),
            Ok(translation) => Err(Error::PointerWidth { name, has: translation.pointer_bits, needs: pointer_bits }),
            Err(source) => Err(Error::Spirv { name, source }),
        }
    }

    /// The bytes of each of its specialisation constants, by its id. Fails if the module cannot be read.
    pub fn constant_sizes(&self) -> Result<BTreeMap<u32, usize>> {
        let options = Options { environment: Environment::Kernlib, ..Options::default() };
        let read = read::read(&self.bytes, &options).map_err(|source| Error::Spirv { name: self.name.clone(), source });
        Ok(read?.spec_constants.iter().map(|it| (it.id, width(it.ty.into()).div_ceil(8) as usize)).collect())
    }

    /// The module in the IR, with a body for each builtin that it calls. It may still call `printf` and `llvm.memcpy`.
    pub fn link(&self, platform: Platform, level: Accuracy) -> Result<Module> {
        let unit = Unit::from_spirv(self, platform.size.bits())?;
        unit.with_builtins(|symbol| unit.kernel(symbol).is_some(), platform, level)
    }
}

/// The kernels of a module that [`Spirv::link`] gave.
pub fn signatures(module: &Module) -> Vec<Signature> {
    Kernel::ids(module).map(|id| signature(module, id)).collect()
}

pub(crate) fn signature(module: &Module, id: FunctionId) -> Signature {
    let notes = Notes(&module.functions[id]);
    let mut signature = notes.signature();
    for (index, param) in signature.params.iter_mut().enumerate().filter(|(_, param)| !param.is_for_images()) {
        let [source_type, bare_type] = ["kernel_arg_type", "kernel_arg_base_type"].map(|kind| notes.text(kind, index));
        // Some producers keep the types of the source. The module's own have no sign.
        let declared = Param::new(&param.name, param.passing, source_type);
        if declared.numeric().is_some() && source_type != bare_type {
            *param = declared;
            continue;
        }
        let accessed = (bare_type == "char*").then(|| accessed_type(module, id, index));
        let type_name = accessed.as_deref().unwrap_or(bare_type);
        *param = Param { is_signless: true, ..Param::new(&param.name, param.passing, type_name) };
    }
    signature
}
