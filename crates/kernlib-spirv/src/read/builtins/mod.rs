//! Instructions that become calls of builtins.
//!
//! Each has a function named after it, as [`instructions`] spells it. For an OpenCL environment the other modules
//! have the first say, and give the builtin of OpenCL C where there is one.

mod atomics;
mod enqueue;
mod groups;
mod images;
mod instructions;
mod numbers;
mod opencl_std;
mod pipes;
mod work_item;

pub use work_item::{BuiltInPointer, spirv_name};

use super::Environment;
use super::binary::Instruction;
use super::code::{Code, Operand, Outcome};
use super::error::{Problem, Result};
use super::spelling::{Sign, lanes_param, pointer_param};
use super::types::{Handle, space_of};
use kernlib_ir::{AddressSpace, Attribute, Attributes, Convention, Function, Signature, Type};
use kernlib_llvm::mangle::{Param, Qualifiers};
use spirv::Op;

const PLAIN: Qualifiers = Qualifiers { space: None, is_volatile: false, is_const: false };
const CONST: Qualifiers = Qualifiers { is_const: true, ..PLAIN };
const VOLATILE: Qualifiers = Qualifiers { is_volatile: true, ..PLAIN };

/// An argument, and its type as the symbol shows it.
struct Arg(Operand, Param);

impl Arg {
    /// A number of the enumeration `name`, or a handle of that name.
    fn named(operand: Operand, name: &str) -> Self {
        Self(operand, Param::Named(name.into()))
    }

    /// A pointer to `object`, whatever its type in SPIR-V points to.
    fn pointer(operand: Operand, qualifiers: Qualifiers, object: Param) -> Self {
        Self(operand, pointer_param(space_of(operand.ty).unwrap_or(AddressSpace::Private), qualifiers, object))
    }
}

/// What a builtin may do besides giving its result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    Any,
    /// Work-items must reach it together.
    Collective,
}

/// A translation into OpenCL C's builtins, or `None` where that has none.
type Attempt = Result<Option<Option<Operand>>>;

impl<'a> Code<'_, 'a> {
    pub fn builtin(&mut self, inst: Instruction<'a>) -> Outcome {
        if inst.opcode() == Op::ExtInst {
            return self.opencl_std(&inst);
        }
        if super::refusal(&inst) == Problem::Shader {
            return Err(Problem::Shader);
        }
        if let Some(outcome) = self.intrinsic_instruction(&inst)? {
            return Ok(outcome);
        }
        if let Some(outcome) = self.enqueue(&inst)? {
            return Ok(outcome);
        }
        if self.has_opencl_names() {
            let families = [Self::number_builtin, Self::atomic, Self::barrier, Self::group, Self::image, Self::pipe];
            for family in families {
                if let Some(outcome) = family(self, inst)? {
                    return Ok(outcome);
                }
            }
        }
        self.spirv_builtin(&inst)
    }

    fn has_opencl_names(&self) -> bool {
        self.reader.options.environment != Environment::SpirvIr
    }

    fn arg_with(&self, operand: Operand, sign: Sign, qualifiers: Qualifiers) -> Arg {
        let handles = if self.has_opencl_names() { Handle::opencl_param } else { Handle::spirv_param };
        match operand.type_id {
            0 if space_of(operand.ty).is_some() => Arg::pointer(operand, qualifiers, Param::Void),
            0 => Arg(operand, lanes_param(operand.ty, sign)),
            id => Arg(operand, self.reader.param(id, sign, qualifiers, handles)),
        }
    }

    fn arg(&self, operand: Operand, sign: Sign) -> Arg {
        self.arg_with(operand, sign, PLAIN)
    }

    fn signed(&self, operand: Operand) -> Arg {
        self.arg(operand, Sign::Signed)
    }

    fn unsigned(&self, operand: Operand) -> Arg {
        self.arg(operand, Sign::Unsigned)
    }

    fn result_of(&self, inst: &Instruction) -> Result<Option<Type>> {
        if inst.result_type == 0 { Ok(None) } else { self.reader.result_type(inst.result_type) }
    }

    /// Calls the overload of `name` that takes `args`.
    fn overload(
        &mut self,
        name: &str,
        args: impl IntoIterator<Item = Arg>,
        result: Option<Type>,
        effect: Effect,
    ) -> Outcome {
        let (operands, params): (Vec<_>, Vec<_>) = args.into_iter().map(|Arg(operand, param)| (operand, param)).unzip();
        self.reader.budget.spend(params.len() * params.len() / 16)?;
        self.plain(self.reader.mangled(name, params), &operands, result, effect)
    }

    /// As [`Self::overload`], for a builtin that has a result.
    fn value(&mut self, name: &str, args: impl IntoIterator<Item = Arg>, ty: Type, effect: Effect) -> Result<Operand> {
        self.overload(name, args, Some(ty), effect)?.ok_or(Problem::Unsupported)
    }

    /// Calls the builtin with this very `symbol`.
    fn plain(&mut self, symbol: String, args: &[Operand], result: Option<Type>, effect: Effect) -> Outcome {
        let declaration = self.declaration(symbol, args, result, effect);
        let callee = self.reader.add_function(declaration)?;
        Ok(self.call(callee, args))
    }

    /// Calls an overload that puts its result, of the struct type of `inst`, where a hidden first argument points.
    fn returning_struct(&mut self, name: &str, args: Vec<Arg>, inst: &Instruction) -> Result<Operand> {
        let place = self.allocate(inst.result_type, None)?;
        let (operands, params): (Vec<_>, Vec<_>) = args.into_iter().map(|Arg(operand, param)| (operand, param)).unzip();
        let operands = [&[place], &operands[..]].concat();
        let mut declaration = self.declaration(self.reader.mangled(name, params), &operands, None, Effect::Any);
        declaration.attributes.params.push((0, Attribute::StructReturn(self.reader.ty(inst.result_type)?)));
        let callee = self.reader.add_function(declaration)?;
        self.call(callee, &operands);
        self.load(place, inst.result_type, None)
    }

    fn declaration(&mut self, name: String, args: &[Operand], result: Option<Type>, effect: Effect) -> Function {
        self.reader.functions.converges |= effect == Effect::Collective;
        let function = match effect {
            Effect::None => vec![Attribute::NoUnwind, Attribute::WillReturn, Attribute::ReadNone],
            Effect::Any => vec![Attribute::NoUnwind],
            Effect::Collective => vec![Attribute::NoUnwind, Attribute::Convergent],
        };
        let signature =
            Signature { params: args.iter().map(|arg| arg.ty).collect(), results: result.into_iter().collect() };
        let attributes = Attributes { function, ..Attributes::default() };
        Function { name, signature, convention: Convention::Spir, attributes, ..Function::default() }
    }
}
