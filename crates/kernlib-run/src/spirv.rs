//! Kernels in SPIR-V.

use crate::pointee::accessed_type;
use crate::{Accuracy, Error, Param, Passing, Result, Signature};
use kernlib_builtins::Platform;
use kernlib_ir::{Constant, Convention, FunctionId, Linkage, Metadata, Module};
use kernlib_llvm::mangle::name_in;
use kernlib_spirv::read::{self, Environment, Options};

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
    pub(crate) fn read(&self, pointer_bits: u32) -> Result<Module> {
        let name = self.name.clone();
        let options = Options { environment: Environment::Kernlib, argument_names: true, ..Options::default() };
        match read::read(&self.bytes, &options) {
            Ok(translation) if translation.pointer_bits == pointer_bits => Ok(translation.module),
            Ok(translation) => Err(Error::PointerWidth { name, has: translation.pointer_bits, needs: pointer_bits }),
            Err(source) => Err(Error::Spirv { name, source }),
        }
    }

    /// The module in the IR, with a body for each builtin that it calls. It may still call `llvm.memcpy`.
    pub fn link(&self, platform: Platform, level: Accuracy) -> Result<Module> {
        let mut module = self.read(platform.size.bits())?;
        let helpers = module.functions.values_mut().filter(|function| function.convention != Convention::Kernel);
        helpers.filter(|function| function.body.is_some()).for_each(|function| function.linkage = Linkage::Internal);
        kernlib_libclc::link(&mut module, platform, level)?;

        let declared =
            module.functions.values().filter(|function| function.body.is_none()).map(|function| &function.name);
        let imported = module.globals.values().filter(|global| global.initial.is_none()).map(|global| &global.name);
        let missing = declared.chain(imported).filter(|symbol| !symbol.starts_with("llvm."));
        let mut functions: Vec<String> = missing.map(|symbol| name_in(symbol).unwrap_or(symbol).to_owned()).collect();
        functions.sort();
        functions.dedup();
        if functions.is_empty() { Ok(module) } else { Err(Error::Undefined { name: self.name.clone(), functions }) }
    }
}

/// The kernels of a module that [`Spirv::link`] gave.
pub fn signatures(module: &Module) -> Vec<Signature> {
    let kernels = module.functions.iter().filter(|(_, function)| function.convention == Convention::Kernel);
    kernels.map(|(id, _)| signature(module, id)).collect()
}

fn signature(module: &Module, id: FunctionId) -> Signature {
    let kernel = &module.functions[id];
    let list = |kind| match kernel.metadata.iter().find(|(key, _)| *key == kind) {
        Some((_, Metadata::Tuple(items))) => &items[..],
        _ => &[],
    };
    let text = |kind, index| if let Some(Metadata::Text(text)) = list(kind).get(index) { text.as_str() } else { "" };
    let number =
        |item: &Metadata| if let &Metadata::Constant(_, Constant::Bits(bits)) = item { bits as usize } else { 0 };
    let param = |(index, space)| {
        let name = Some(text("kernel_arg_name", index).to_owned()).filter(|name| !name.is_empty());
        let (name, bare_type) = (name.unwrap_or(format!("arg{index}")), text("kernel_arg_base_type", index));
        let passing = Passing::of(number(space), bare_type);
        // Some producers keep the types of the source. The module's own have no sign.
        let declared = Param::new(&name, passing, text("kernel_arg_type", index));
        if declared.numeric().is_some() && text("kernel_arg_type", index) != bare_type {
            return declared;
        }
        let accessed = (bare_type == "char*").then(|| accessed_type(module, id, index));
        Param { is_signless: true, ..Param::new(&name, passing, accessed.as_deref().unwrap_or(bare_type)) }
    };
    Signature {
        name: kernel.name.clone(),
        params: list("kernel_arg_addr_space").iter().enumerate().map(param).collect(),
        required_group: list("reqd_work_group_size").iter().map(number).collect::<Vec<_>>().try_into().ok(),
    }
}
