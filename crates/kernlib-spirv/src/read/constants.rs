//! Constants, and the other values that are defined outside functions.

use super::binary::{self, Id, Instruction};
use super::builtins::BuiltInPointer;
use super::error::{Problem, Result, ensure};
use super::{Reader, limits, refusal, types};
use kernlib_ir::builder::ones;
use kernlib_ir::{AddressSpace, Aggregate, Compound, Constant, Global, Linkage, Scalar, Type};
use spirv::{Decoration, Op};

/// A scalar constant that the caller may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its type.
    pub ty: Scalar,
}

/// A value that all functions may use.
#[derive(Clone, Copy)]
pub enum ModuleValue<'a> {
    Constant(Known),
    /// A pointer to a built-in variable, or into one. It takes a call to read that.
    BuiltIn(BuiltInPointer<Known>),
    /// A sampler or a cooperative matrix. It takes a call to make one, at each use.
    Made(Instruction<'a>),
}

/// A constant and its type.
#[derive(Clone, Copy)]
pub struct Known {
    pub constant: Constant,
    pub ty: Type,
    pub type_id: Id,
    /// No less than the nesting of its compounds.
    pub depth: u64,
}

impl Known {
    pub fn bits(self) -> Option<u64> {
        if let Constant::Bits(bits) = self.constant { Some(bits) } else { None }
    }
}

impl<'a> Reader<'a> {
    pub fn define_constant(&mut self, inst: Instruction<'a>) -> Result<()> {
        let is_cooperative = self.handle_of(inst.result_type, Op::TypeCooperativeMatrixKHR).is_some();
        let value = match inst.opcode() {
            Op::ConstantSampler => ModuleValue::Made(inst),
            Op::ConstantComposite | Op::SpecConstantComposite if is_cooperative => ModuleValue::Made(inst),
            Op::SpecConstantOp => self.fold(&inst)?,
            _ => ModuleValue::Constant(self.plain_constant(&inst)?),
        };
        if let ModuleValue::Constant(known) = value {
            limits::check("the nesting of the constant", known.depth, limits::NESTING)?;
        }
        self.values.insert(inst.result, value);
        Ok(())
    }

    fn plain_constant(&mut self, inst: &Instruction) -> Result<Known> {
        let constant = match inst.opcode() {
            Op::Undef => Constant::Undefined,
            Op::ConstantNull => Constant::Bits(0),
            Op::ConstantTrue | Op::SpecConstantTrue => self.scalar(inst, &[1])?,
            Op::ConstantFalse | Op::SpecConstantFalse => self.scalar(inst, &[0])?,
            Op::Constant | Op::SpecConstant => self.scalar(inst, inst.operands)?,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return self.composite(inst.result_type, inst.operands);
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let count = self.member_count(self.ty(inst.result_type)?)?;
                return self.composite(inst.result_type, &vec![inst.word(0)?; count]);
            }
            Op::ConstantPipeStorage => self.pipe_storage(inst)?,
            _ => return Err(refusal(inst)),
        };
        self.typed(inst.result_type, constant, 0)
    }

    pub fn typed(&self, type_id: Id, constant: Constant, depth: u64) -> Result<Known> {
        Ok(Known { constant, ty: self.ty(type_id)?, type_id, depth })
    }

    fn scalar(&mut self, inst: &Instruction, words: &[u32]) -> Result<Constant> {
        let (Type::Scalar(ty), Some(bits)) =
            self.ty(inst.result_type).map(|ty| (ty, ty.scalar().and_then(Scalar::bits)))?
        else {
            return Err(Problem::NotA(inst.result_type, "the type of a number"));
        };
        let default = binary::number(words, bits)?;
        let Some(id) = self.decorations.number(inst.result, Decoration::SpecId) else {
            return Ok(Constant::Bits(default));
        };
        self.spec_constants.push(SpecConstant { id, ty });
        Ok(Constant::Bits(match self.options.spec_constants.get(&id) {
            Some(&given) if ty == Scalar::BOOL => (given != 0).into(),
            Some(&given) => given & ones(bits),
            None => default,
        }))
    }

    /// The constant of type `type_id` whose members are the constants `ids`.
    pub fn composite(&mut self, type_id: Id, ids: &[Id]) -> Result<Known> {
        let ty = self.ty(type_id)?;
        let members = ids.iter().map(|&id| self.known(id)).collect::<Result<Vec<_>>>()?;
        let expected = (0..self.module.member_count(ty)).map(|index| self.module.member(ty, index));
        let is_composite = matches!(self.kind(type_id), Some(types::Kind::Sequence(_) | types::Kind::Struct(_)));
        ensure(
            is_composite && members.iter().map(|member| Some(member.ty)).eq(expected),
            "its members do not fit its type",
        )?;
        let depth = members.iter().map(|member| member.depth + 1).max().unwrap_or(0);
        let constant = self.compound(Compound::Members(members.iter().map(|member| member.constant).collect()));
        self.typed(type_id, constant, depth)
    }

    pub fn compound(&mut self, compound: Compound) -> Constant {
        Constant::Compound(self.module.compounds.push(compound))
    }

    /// The number of members of `ty`, if the budget allows a list of them.
    pub fn member_count(&self, ty: Type) -> Result<usize> {
        let count = usize::try_from(self.module.member_count(ty)).unwrap_or(usize::MAX);
        self.budget.spend(count)?;
        Ok(count)
    }

    /// A variable with the size, the alignment and the number of a pipe's packets.
    fn pipe_storage(&mut self, inst: &Instruction) -> Result<Constant> {
        self.handle_of(inst.result_type, Op::TypePipeStorage)
            .ok_or(Problem::NotA(inst.result_type, "a pipe's storage"))?;
        let numbers = inst.words::<3>()?.map(|number| Constant::Bits(number.into()));
        let (name, fields) = (Some("spirv.ConstantPipeStorage".into()), vec![Type::int(32); 3]);
        let ty = self.module.intern(Aggregate::Struct { name, fields, packed: false });
        let initial = Some(self.compound(Compound::Members(numbers.into())));
        let global = Global::new(self.preamble.name(inst.result).unwrap_or_default(), ty, AddressSpace::Global);
        Ok(Constant::Global(self.module.globals.push(Global { linkage: Linkage::Internal, initial, ..global })))
    }

    pub fn known(&self, id: Id) -> Result<Known> {
        if let Some(&ModuleValue::Constant(known)) = self.values.get(&id) {
            Ok(known)
        } else {
            Err(Problem::NotA(id, "a constant"))
        }
    }

    pub fn integer(&self, id: Id) -> Result<u64> {
        let known = self.known(id).ok().filter(|known| matches!(known.ty, Type::Scalar(Scalar::Int(_))));
        known.and_then(Known::bits).ok_or(Problem::NotA(id, "an integer constant"))
    }
}
