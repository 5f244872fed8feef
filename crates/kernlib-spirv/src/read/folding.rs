//! Computes the constants of `OpSpecConstantOp`.
//!
//! Arithmetic is translated as in a function and run by the interpreter. What involves an address stays an expression.

use super::binary::{self, Instruction};
use super::builtins::BuiltInPointer;
use super::code::{self, AccessChain};
use super::constants::{Known, ModuleValue};
use super::error::{Problem, Result, ensure};
use super::types::{Kind, integer_bits, space_of};
use super::{Reader, limits};
use kernlib_ir::builder::ones;
use kernlib_ir::{Binary, Cast, Compound, Constant, Flags, Op, Profile, Type, interpret};
use spirv::Op as Opcode;

const UNDEFINED_LANE: u32 = u32::MAX;

impl<'a> Reader<'a> {
    pub fn fold(&mut self, outer: &Instruction) -> Result<ModuleValue<'a>> {
        let inst = Instruction { grammar: binary::grammar_of(outer.word(0)?)?, operands: outer.from(1), ..*outer };
        let chain = AccessChain::parse(&inst)?;
        let base = chain.as_ref().map_or(inst.word(0), |chain| Ok(chain.base))?;
        if let Some(&ModuleValue::BuiltIn(pointer)) = self.values.get(&base) {
            let index = chain.and_then(|chain| chain.indices.last()).map(|&index| self.known(index)).transpose()?;
            ensure(index.is_none() || pointer.index.is_none(), "it indexes a built-in variable twice")?;
            return Ok(ModuleValue::BuiltIn(BuiltInPointer {
                type_id: inst.result_type,
                index: index.or(pointer.index),
                ..pointer
            }));
        }
        let first = self.known(base)?;
        let result = match (inst.opcode(), chain) {
            (_, Some(chain)) => self.fold_access_chain(&inst, &chain, first)?,
            (Opcode::CompositeExtract, _) => {
                inst.from(1).iter().try_fold(first, |whole, &index| self.member(whole, index))?
            }
            (Opcode::CompositeInsert, _) => self.insert(self.known(inst.word(1)?)?, inst.from(2), first)?,
            (Opcode::VectorShuffle, _) => self.fold_shuffle(&inst, first)?,
            (Opcode::Select, _) if first.ty == Type::BOOL => {
                self.known(inst.word(if first.bits() == Some(0) { 2 } else { 1 })?)?
            }
            _ => self.fold_arithmetic(&inst, first)?,
        };
        ensure(result.ty == self.ty(inst.result_type)?, "its result does not have its type")?;
        Ok(ModuleValue::Constant(Known { type_id: inst.result_type, ..result }))
    }

    fn fold_access_chain(&mut self, inst: &Instruction, chain: &AccessChain, base: Known) -> Result<Known> {
        let element = chain.element(self, base.type_id)?;
        let indices = chain.indices.iter().map(|&index| self.known(index)).collect::<Result<Vec<_>>>()?;
        let is_index = |index: &Known| index.ty.lanes() == 1 && integer_bits(index.ty).is_some();
        ensure(space_of(base.ty).is_some() && indices.iter().all(is_index), "it needs a pointer and integers")?;
        let int = |value| Known { constant: Constant::Bits(value), ty: Type::int(32), type_id: 0, depth: 0 };
        let (step, path) = indices.split_at(chain.steps_over_elements.into());
        let mut operands = vec![base, step.first().copied().unwrap_or(int(0))];
        let mut within = element;
        for &index in path {
            let is_field = matches!(self.kind(within), Some(Kind::Struct(_)));
            within = self.member_type(within, index.bits())?;
            operands.push(index.bits().filter(|_| is_field).map_or(index, int));
        }
        let offset = self.expression(inst, Op::Offset(self.ty(element)?), chain.flags, &operands)?;
        Ok(Known { ty: base.ty, ..offset })
    }

    fn expression(&mut self, inst: &Instruction, op: Op, flags: Flags, operands: &[Known]) -> Result<Known> {
        let depth = operands.iter().map(|operand| operand.depth + 1).max().unwrap_or(0);
        let operands = operands.iter().map(|operand| (operand.ty, operand.constant)).collect();
        let constant = self.compound(Compound::Expression(op, flags, operands));
        self.typed(inst.result_type, constant, depth)
    }

    fn member(&self, whole: Known, index: u32) -> Result<Known> {
        let type_id = self.member_type(whole.type_id, Some(index.into()))?;
        ensure(u64::from(index) < self.module.member_count(whole.ty), "an index leads to no member")?;
        let constant = match whole.constant {
            Constant::Compound(id) => match &self.module.compounds[id] {
                Compound::Members(members) => members[index as usize],
                Compound::Expression(..) => return Err(Problem::Unsupported),
            },
            alike => alike,
        };
        self.typed(type_id, constant, whole.depth)
    }

    fn members(&self, whole: Known) -> Result<Vec<Constant>> {
        (0..self.member_count(whole.ty)?).map(|index| Ok(self.member(whole, index as u32)?.constant)).collect()
    }

    fn insert(&mut self, whole: Known, path: &[u32], new: Known) -> Result<Known> {
        limits::check("the number of indices", path.len() as u64, limits::NESTING)?;
        let Some((&index, rest)) = path.split_first() else {
            return ensure(new.ty == whole.ty, "the new member does not have the old one's type").map(|()| new);
        };
        let member = self.insert(Known { depth: 0, ..self.member(whole, index)? }, rest, new)?;
        let mut members = self.members(whole)?;
        members[index as usize] = member.constant;
        Ok(Known {
            constant: self.compound(Compound::Members(members)),
            depth: whole.depth.max(member.depth + 1),
            ..whole
        })
    }

    fn fold_shuffle(&mut self, inst: &Instruction, first: Known) -> Result<Known> {
        let (second, ty) = (self.known(inst.word(1)?)?, self.ty(inst.result_type)?);
        let is_alike = |other: Type| matches!(other, Type::Vector(..)) && other.scalar() == ty.scalar();
        let fits = [ty, first.ty, second.ty].into_iter().all(is_alike) && inst.from(2).len() == ty.lanes().into();
        ensure(fits, "its vectors do not fit each other")?;
        let lanes = [self.members(first)?, self.members(second)?].concat();
        let pick = |&lane: &u32| {
            if lane == UNDEFINED_LANE { Some(Constant::Poison) } else { lanes.get(lane as usize).copied() }
        };
        let picked = inst
            .from(2)
            .iter()
            .map(pick)
            .collect::<Option<_>>()
            .ok_or(Problem::Invalid("an index leads to no lane"))?;
        let constant = self.compound(Compound::Members(picked));
        self.typed(inst.result_type, constant, first.depth.max(second.depth).max(1))
    }

    fn fold_arithmetic(&mut self, inst: &Instruction, first: Known) -> Result<Known> {
        ensure(inst.operands.len() <= 3, "it has too many operands")?;
        let operands = inst.operands.iter().map(|&id| self.known(id)).collect::<Result<Vec<_>>>()?;
        let function = code::of_instruction(self, inst, &operands)?;
        let lanes: Option<Vec<Vec<u64>>> = operands.iter().map(|&operand| self.lanes(operand)).collect();
        let ty = self.ty(inst.result_type)?;
        let Some(lanes) = lanes.filter(|_| space_of(ty).is_none()) else {
            return match &function
                .body
                .iter()
                .flat_map(|body| body.blocks.values())
                .flat_map(|block| &block.insts)
                .collect::<Vec<_>>()[..]
            {
                _ if operands
                    .iter()
                    .any(|operand| matches!(operand.constant, Constant::Poison | Constant::Undefined)) =>
                {
                    self.typed(inst.result_type, Constant::Poison, 0)
                }
                [only] if only.op == Op::Cast(Cast::Bits) && first.ty == ty => Ok(first),
                [only]
                    if matches!(only.op, Op::Cast(_) | Op::Binary(Binary::Add | Binary::Sub | Binary::Xor))
                        && only.args.len() == operands.len() =>
                {
                    self.expression(inst, only.op.clone(), Flags::empty(), &operands)
                }
                _ => Err(Problem::Invalid("this operation on an address is not a constant")),
            };
        };
        if has_no_value(inst.opcode(), integer_bits(ty), &lanes) {
            return self.typed(inst.result_type, Constant::Poison, 0);
        }
        let columns: Vec<&[u64]> = lanes.iter().flatten().map(std::slice::from_ref).collect();
        let results = interpret::evaluate(&function, Profile::IEEE, &columns).map_err(|_| Problem::Unsupported)?;
        let constant = match results.concat().into_iter().map(Constant::Bits).collect::<Vec<_>>() {
            scalar if scalar.len() == 1 => scalar[0],
            lanes => self.compound(Compound::Members(lanes)),
        };
        self.typed(inst.result_type, constant, 1)
    }

    /// The bits of each lane, if `known` is made of plain numbers.
    fn lanes(&self, known: Known) -> Option<Vec<u64>> {
        known.ty.scalar()?.bits()?;
        let members = if known.ty.lanes() == 1 { vec![known.constant] } else { self.members(known).ok()? };
        members.into_iter().map(|constant| Known { constant, ..known }.bits()).collect()
    }
}

/// Whether the operation divides by zero, overflows in dividing, or shifts by its width or more.
fn has_no_value(opcode: Opcode, bits: Option<u32>, operands: &[Vec<u64>]) -> bool {
    use Opcode::*;
    let (Some(bits), [left, right]) = (bits, operands) else { return false };
    left.iter().zip(right).any(|(&x, &y)| match opcode {
        UDiv | UMod => y == 0,
        SDiv | SRem | SMod => y == 0 || (x, y) == (1 << (bits - 1), ones(bits)),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => y >= bits.into(),
        _ => false,
    })
}
