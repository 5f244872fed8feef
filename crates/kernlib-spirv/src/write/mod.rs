//! Writes a module as a SPIR-V library for OpenCL: version 1.0, with the `Kernel` and `Linkage` capabilities.
//!
//! It takes what builtins are made of: arithmetic, vectors, tables, loads and stores, calls, work-item queries and
//! barriers. Attributes and metadata, which never change a result, are left out.

mod arithmetic;
mod body;
mod declarations;
mod memory;
mod section;
mod strict;

use body::BodyWriter;
use cranelift_entity::PrimaryMap;
use declarations::Declarations;
use kernlib_ir::{Function, FunctionId, Linkage, Module, Type};
use section::Section;
use spirv::{AddressingModel, Decoration, FunctionControl, LinkageType, MemoryModel, Op, Word};

/// The name of [`Aggregate::Handle`](kernlib_ir::Aggregate::Handle) that stands for OpenCL's `event_t`.
pub const EVENT: &str = "spirv.Event";

const VERSION_1_0: Word = 0x0001_0000;
const UNREGISTERED_GENERATOR: Word = 0;

/// A function holds something that a library of builtins has no use for.
#[derive(Debug, thiserror::Error)]
#[error("cannot write `{function}` as SPIR-V: it uses {what}")]
pub struct Error {
    /// The function's name.
    pub function: String,
    /// What it holds.
    pub what: String,
}

/// What cannot be written, before the function is known.
struct Unsupported(String);

impl Unsupported {
    fn new(what: impl std::fmt::Debug) -> Self {
        Self(format!("{what:?}"))
    }
}

type Result<T, E = Unsupported> = std::result::Result<T, E>;

/// The bytes of `module`, which must pass the verifier, for a device with addresses of `pointer_bits`: 32 or 64.
pub fn write(module: &Module, pointer_bits: u32) -> Result<Vec<u8>, Error> {
    let blame = |function: &Function, Unsupported(what)| Error { function: function.name.clone(), what };
    let mut declarations = Declarations::new(module, pointer_bits);
    let mut prototypes = PrimaryMap::new();
    for function in module.functions.values() {
        let prototype = Prototype::new(function, &prototypes, &mut declarations);
        prototypes.push(prototype.map_err(|what| blame(function, what))?);
    }

    let mut code = Section::default();
    let (imports, definitions): (Vec<_>, Vec<_>) = module.functions.iter().partition(|(_, each)| each.body.is_none());
    for (id, function) in imports.into_iter().chain(definitions) {
        let prototype = &prototypes[id];
        let params = prototype.open(&mut code, &mut declarations);
        if let Some(body) = &function.body {
            let writer = BodyWriter::new(body, prototype, &prototypes, &mut declarations);
            code.append(&writer.write(&params).map_err(|what| blame(function, what))?);
        }
        code.push(Op::FunctionEnd, &[]);
    }
    Ok(assemble(declarations, &code))
}

/// How a function is called.
struct Prototype {
    id: Word,
    result_type: Word,
    param_types: Vec<Word>,
    /// What each parameter points to, where the body tells.
    pointees: Vec<Option<Type>>,
}

type Prototypes = PrimaryMap<FunctionId, Prototype>;

impl Prototype {
    fn new(function: &Function, earlier: &Prototypes, declarations: &mut Declarations) -> Result<Self> {
        let id = declarations.new_id();
        // Mesa links by this name alone, also a function that is not exported.
        declarations.names.push_text(Op::Name, &[id], &function.name, &[]);
        if !matches!(function.linkage, Linkage::Internal | Linkage::Private) {
            let direction = if function.body.is_some() { LinkageType::Export } else { LinkageType::Import };
            let target = [id, Decoration::LinkageAttributes as Word];
            declarations.decorations.push_text(Op::Decorate, &target, &function.name, &[direction as Word]);
        }
        let pointees = memory::pointees_of_params(function, earlier);
        let params = function.signature.params.iter().zip(&pointees);
        let param_types = params.map(|(&ty, &pointee)| declarations.pointing_to(ty, pointee)).collect::<Result<_>>()?;
        Ok(Self { id, result_type: declarations.packed(&function.signature.results)?, param_types, pointees })
    }

    /// Starts the function, and gives its parameters.
    fn open(&self, code: &mut Section, declarations: &mut Declarations) -> Vec<Word> {
        let ty = declarations.intern_type(Op::TypeFunction, &[&[self.result_type], &self.param_types[..]].concat());
        code.push(Op::Function, &[self.result_type, self.id, FunctionControl::NONE.bits(), ty]);
        let param = |&ty: &Word| {
            let id = declarations.new_id();
            code.push(Op::FunctionParameter, &[ty, id]);
            id
        };
        self.param_types.iter().map(param).collect()
    }
}

/// Joins the sections in the order that the specification demands.
fn assemble(mut declarations: Declarations, code: &Section) -> Vec<u8> {
    declarations.close_groups();
    let addressing =
        if declarations.pointer_bits == 32 { AddressingModel::Physical32 } else { AddressingModel::Physical64 };
    let mut file = Section::default();
    for &capability in &declarations.capabilities {
        file.push(Op::Capability, &[capability as Word]);
    }
    file.push_text(Op::ExtInstImport, &[Declarations::OPENCL_STD], "OpenCL.std", &[]);
    file.push(Op::MemoryModel, &[addressing as Word, MemoryModel::OpenCL as Word]);
    for section in [&declarations.names, &declarations.decorations, &declarations.globals, code] {
        file.append(section);
    }
    let header = [spirv::MAGIC_NUMBER, VERSION_1_0, UNREGISTERED_GENERATOR, declarations.new_id(), 0];
    header.iter().chain(file.words()).flat_map(|word| word.to_le_bytes()).collect()
}
