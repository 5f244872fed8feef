//! The records that declare a module's variables and functions.

use super::Reader;
use super::codes;
use super::constants::{Known, Slot};
use super::error::{Error, Result, ensure};
use super::stream::{Block, Operands, Record};
use crate::bitcode::symbols as code;
use kernlib_ir::{Constant, Convention, Function, FunctionId, Global, GlobalId, Signature, Type};

const ALIAS: u32 = 14;
const INDIRECT_FUNCTION: u32 = 15;

/// Those of NVIDIA, SPIR and AMD.
const KERNEL_CONVENTIONS: [u64; 3] = [71, 76, 91];

const MAX_PARAMS: usize = 1024;

/// A function as the module lists it.
pub struct Listed<'a> {
    pub name: String,
    pub prototype: u64,
    pub has_body: bool,
    record: &'a Record<'a>,
    /// An intrinsic enters the IR only when a call of it stays a call.
    id: Option<FunctionId>,
}

impl<'a> Reader<'a> {
    /// Declares the symbols of `module`, whose names are in `strings`. Gives each variable that has first contents,
    /// with their id.
    pub(super) fn declare(&mut self, module: &'a Block<'a>, strings: &[u8]) -> Result<Vec<(GlobalId, u64)>> {
        let (mut contents, mut room) = (Vec::new(), strings.len());
        let mut name = |operands: &mut Operands| {
            let [start, length] = operands.array()?.map(|number| number as usize);
            let name = strings.get(start..).and_then(|rest| rest.get(..length)).filter(|_| length <= room);
            room = room.saturating_sub(length);
            name.map(|name| String::from_utf8_lossy(name).into_owned()).ok_or(Error::Damaged("a name is missing"))
        };
        for record in &module.records {
            let mut operands = record.cursor();
            let slot = match record.code {
                code::VARIABLE => {
                    let (global, initial) = self.variable(name(&mut operands)?, operands)?;
                    let (pointer, id) = (Type::pointer(global.space), self.module.globals.push(global));
                    contents.extend(initial.map(|initial| (id, initial)));
                    Slot::Known(Known::new(pointer.into(), Constant::Global(id)))
                }
                code::FUNCTION => {
                    let (name, [prototype, _, is_declaration]) = (name(&mut operands)?, operands.array()?);
                    let (index, is_intrinsic) = (self.listed.len(), name.starts_with("llvm."));
                    self.listed.push(Listed { name, prototype, has_body: is_declaration == 0, record, id: None });
                    if !is_intrinsic {
                        self.function(index)?;
                    }
                    Slot::Function(index)
                }
                ALIAS | INDIRECT_FUNCTION => Slot::Unsupported("a symbol that stands for another"),
                _ => continue,
            };
            self.slots.push(slot);
        }
        Ok(contents)
    }

    pub(super) fn initialise(&mut self, global: GlobalId, contents: u64) -> Result<()> {
        let Known { held, constant, .. } = self.constant(contents)?;
        self.module.globals[global].initial = Some(constant);
        ensure(held.ty == self.module.globals[global].ty, "a variable's contents have another type")
    }

    /// The function at `index` of those listed, which is added to the IR if it is new.
    pub(super) fn function(&mut self, index: usize) -> Result<FunctionId> {
        let listed = &self.listed[index];
        if let Some(id) = listed.id {
            return Ok(id);
        }
        let [_, _, _, convention, _, linkage, attributes] = listed.record.cursor().array()?;
        let declaration = self.declaration(listed.prototype)?;
        let function = Function {
            name: listed.name.clone(),
            linkage: codes::linkage(linkage),
            convention: match convention {
                code::SPIR_FUNCTION_CONVENTION => Convention::Spir,
                _ if KERNEL_CONVENTIONS.contains(&convention) => Convention::Kernel,
                _ => Convention::C,
            },
            attributes: self.attributes.get(attributes, declaration.signature.params.len())?,
            ..declaration
        };
        Ok(*self.listed[index].id.insert(self.module.functions.push(function)))
    }

    /// A function that has nothing but its type.
    pub(super) fn declaration(&self, prototype: u64) -> Result<Function> {
        let prototype = self.types.prototype(prototype)?;
        let params: Vec<Type> = prototype.params.iter().map(|param| param.ty).collect();
        ensure(params.len() <= MAX_PARAMS, "a function has over 1,024 parameters")?;
        let signature = Signature { params, results: prototype.result.iter().map(|result| result.ty).collect() };
        Ok(Function { signature, variadic: prototype.variadic, ..Function::default() })
    }

    fn variable(&self, name: String, mut operands: Operands) -> Result<(Global, Option<u64>)> {
        let [ty, form, initial, linkage, align] = operands.array()?;
        let [_section, _visibility, _thread_local, mergeable, opaque] = [(); 5].map(|()| operands.optional());
        let global = Global {
            linkage: codes::linkage(linkage),
            read_only: form & 1 != 0,
            align: codes::alignment(align)?,
            mergeable: mergeable != 0,
            opaque: opaque != 0,
            ..Global::new(name, self.types.value(ty)?.ty, self.types.space(form >> 2)?)
        };
        Ok((global, initial.checked_sub(1)))
    }
}
