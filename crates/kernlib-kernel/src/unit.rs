//! The kernels of one or more sources, in the IR.

use crate::{Error, Param, Passing, Result, Signature, Spirv, spirv};
use kernlib_ir::{
    Attribute, Constant, Convention, Function, FunctionId, Layout, Linkage, Metadata, Module, Primitive, Record, Scalar,
};
use kernlib_llvm::bitcode::AddressSpaces;
use kernlib_llvm::read::{self, Translation};
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_128;

/// Kernels and what they call, with the builtins only declared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit {
    /// What messages call it.
    pub name: String,
    /// Its code.
    pub module: Module,
    /// Its kernels.
    pub kernels: Vec<Kernel>,
    /// Whether its float arithmetic may flush subnormals.
    pub may_flush: bool,
    /// What the compiler warned of.
    pub warnings: String,
    /// A hash of the bytes that its code came from.
    pub fingerprint: u128,
}

/// All that is known of what a kernel takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Its name and parameters.
    pub signature: Signature,
    /// For each parameter, the struct that it is or points to, if its layout is known. The list may end early.
    pub records: Vec<Option<Record>>,
}

impl From<Signature> for Kernel {
    fn from(signature: Signature) -> Self {
        Self { signature, records: Vec::new() }
    }
}

impl Kernel {
    /// Those that clang's bitcode defines.
    pub fn all_in(translation: &Translation) -> Vec<Self> {
        let kernel = |id| Self {
            signature: Notes(&translation.module.functions[id]).signature(),
            records: translation.records.get(&id).cloned().unwrap_or_default(),
        };
        Self::ids(&translation.module).map(kernel).collect()
    }

    /// The kernels that `module` defines.
    pub fn ids(module: &Module) -> impl Iterator<Item = FunctionId> {
        // For NVIDIA, clang before release 20 marks a kernel only in a list of notes.
        let is_kernel = |function: &Function| {
            let is_described =
                !function.name.starts_with(KERNEL_BODY) && function.metadata.iter().any(|it| it.0 == SPACES);
            function.body.is_some() && (function.convention == Convention::Kernel || is_described)
        };
        module.functions.iter().filter(move |(_, function)| is_kernel(function)).map(|(id, _)| id)
    }
}

/// Begins the name of the function into which clang 21 and later put a kernel's body.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

const SPACES: &str = "kernel_arg_addr_space";

impl Unit {
    /// From what clang wrote for `spir64` or `spir`.
    pub fn from_bitcode(name: &str, bitcode: &[u8]) -> Result<Self> {
        let unreadable = |source| Error::Unreadable { name: name.to_owned(), source };
        let translation = read::read(bitcode, AddressSpaces::SPIR).map_err(unreadable)?;
        let (kernels, mut module) = (Kernel::all_in(&translation), translation.module);
        // Each unit that includes an `inline` function has a definition of it.
        for function in module.functions.values_mut().filter(|function| function.convention != Convention::Kernel) {
            let is_inline = function.attributes.function.contains(&Attribute::InlineHint);
            if is_inline && function.linkage == Linkage::External && function.body.is_some() {
                function.linkage = Linkage::LinkOnce;
            }
        }
        Self::new(name, module, kernels, bitcode)
    }

    /// From a module whose pointers must have `pointer_bits`.
    pub fn from_spirv(source: &Spirv, pointer_bits: u32) -> Result<Self> {
        Self::from_specialised_spirv(source, pointer_bits, &BTreeMap::new())
    }

    /// As [`from_spirv`](Self::from_spirv), with these bits for the specialisation `constants` of these ids.
    pub fn from_specialised_spirv(source: &Spirv, pointer_bits: u32, constants: &BTreeMap<u32, u64>) -> Result<Self> {
        let module = source.read(pointer_bits, constants)?;
        let layout = Layout::new(&module, (pointer_bits / 8).into());
        let kernel = |id| {
            let (signature, function) = (spirv::signature(&module, id), &module.functions[id]);
            let record = |index| Record::of(&module, &layout, function.passed_by_value(index)?);
            Kernel { records: (0..signature.params.len()).map(record).collect(), signature }
        };
        let kernels = Kernel::ids(&module).map(kernel).collect();
        let chosen = constants.iter().flat_map(|(&id, &bits)| [id.into(), bits]).flat_map(u64::to_le_bytes);
        Self::new(&source.name, module, kernels, &source.bytes.iter().copied().chain(chosen).collect::<Vec<_>>())
    }

    fn new(name: &str, module: Module, kernels: Vec<Kernel>, bytes: &[u8]) -> Result<Self> {
        let is_described = |(id, kernel): (FunctionId, &Kernel)| {
            module.functions[id].signature.params.len() == kernel.signature.params.len()
        };
        if !Kernel::ids(&module).zip(&kernels).all(is_described) {
            let source = read::Error::Damaged("a kernel's parameters are not all described");
            return Err(Error::Unreadable { name: name.to_owned(), source });
        }
        let (name, fingerprint) = (name.to_owned(), xxh3_128(bytes));
        Ok(Self { name, module, kernels, may_flush: false, warnings: String::new(), fingerprint })
    }

    /// One unit of several, which may call each other's functions and use each other's variables.
    pub fn link(name: &str, units: &[&Self]) -> Result<Self> {
        let modules: Vec<&Module> = units.iter().map(|unit| &unit.module).collect();
        let fingerprints: Vec<u8> = units.iter().flat_map(|unit| unit.fingerprint.to_le_bytes()).collect();
        Ok(Self {
            name: name.to_owned(),
            module: kernlib_ir::link(&modules, |_| true)?,
            kernels: units.iter().flat_map(|unit| unit.kernels.iter().cloned()).collect(),
            may_flush: units.iter().all(|unit| unit.may_flush),
            warnings: String::new(),
            fingerprint: xxh3_128(&fingerprints),
        })
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.signature.name == name)
    }
}

/// The function that is the kernel `name` in `module`.
pub fn kernel_id(module: &Module, name: &str) -> Result<FunctionId> {
    Kernel::ids(module).find(|&id| module.functions[id].name == name).ok_or(Error::NoKernel)
}

/// The notes that OpenCL prescribes for a kernel.
pub struct Notes<'a>(pub &'a Function);

impl<'a> Notes<'a> {
    /// The entry for the parameter at `index` in the list of this `kind`, such as `kernel_arg_type`.
    pub fn text(&self, kind: &str, index: usize) -> &'a str {
        if let Some(Metadata::Text(text)) = self.list(kind).get(index) { text } else { "" }
    }

    /// With each `typedef` resolved.
    pub fn signature(&self) -> Signature {
        let param = |(index, space)| {
            let (name, bare_type) = (self.text("kernel_arg_name", index), self.text("kernel_arg_base_type", index));
            let name = if name.is_empty() { &format!("arg{index}") } else { name };
            Param::new(name, Passing::of(space, bare_type), bare_type)
                .with_access(self.text("kernel_arg_access_qual", index))
        };
        Signature {
            name: self.0.name.clone(),
            params: self.numbers(SPACES).enumerate().map(param).collect(),
            required_group: self.numbers("reqd_work_group_size").collect::<Vec<_>>().try_into().ok(),
        }
    }

    /// The kernel's attributes, as OpenCL C spells them.
    pub fn attributes(&self) -> Vec<String> {
        let sizes = ["reqd_work_group_size", "work_group_size_hint"].into_iter().filter_map(|kind| {
            let [x, y, z] = Vec::from_iter(self.numbers(kind))[..] else { return None };
            Some(format!("{kind}({x},{y},{z})"))
        });
        let hint = || {
            let &Metadata::Constant(ty, _) = self.list("vec_type_hint").first()? else { return None };
            let lane = Primitive::numbers().find(|lane| Some(lane.scalar()) == ty.scalar())?;
            let is_unsigned = matches!(lane.scalar(), Scalar::Int(_)) && self.numbers("vec_type_hint").nth(1)? == 0;
            let (sign, lanes) = (if is_unsigned { "u" } else { "" }, Some(ty.lanes()).filter(|&lanes| lanes > 1));
            Some(format!("vec_type_hint({sign}{lane}{})", lanes.map(|it| it.to_string()).unwrap_or_default()))
        };
        sizes.chain(hint()).collect()
    }

    fn numbers(&self, kind: &str) -> impl Iterator<Item = usize> + use<'a> {
        let number =
            |it: &Metadata| if let &Metadata::Constant(_, Constant::Bits(bits)) = it { bits as usize } else { 0 };
        self.list(kind).iter().map(number)
    }

    fn list(&self, kind: &str) -> &'a [Metadata] {
        match self.0.metadata.iter().find(|(key, _)| *key == kind) {
            Some((_, Metadata::Tuple(items))) => items,
            _ => &[],
        }
    }
}
