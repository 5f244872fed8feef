//! The values that instructions do not compute: symbols and constants.

use super::Reader;
use super::codes;
use super::error::{Error, Result, ensure, item, unsupported};
use super::stream::{Block, Operands, Record, signed, text};
use super::types::Held;
use crate::bitcode::constants as code;
use kernlib_ir::builder::ones;
use kernlib_ir::{Assembly, Cast, Compound, Constant, Flags, Op, Scalar, Type};

const STRING: u32 = 8;
const STRING_WITH_ZERO: u32 = 9;
const SELECT: u32 = 13;
const COMPARE: u32 = 17;
const OFFSET_WITH_FLAGS: u32 = 32;

const MAX_NESTING: u32 = 256;

/// The most constants in one, counting a shared part each time. That is what a pass that walks it takes.
const MAX_PARTS: u64 = 1 << 27;
const MAX_EXPRESSION_PARTS: u64 = 1 << 10;

/// What a value's id stands for.
#[derive(Clone, Copy)]
pub enum Slot<'a> {
    /// The function at this index of those that the module lists.
    Function(usize),
    Known(Known),
    /// A constant's type and record. Records may refer to later ones, so each is read when it is first needed.
    Unread(u64, &'a Record<'a>),
    Unsupported(&'static str),
}

#[derive(Clone, Copy)]
pub struct Known {
    pub held: Held,
    pub constant: Constant,
    parts: u64,
}

impl Known {
    pub fn new(held: Held, constant: Constant) -> Self {
        Self { held, constant, parts: 1 }
    }
}

impl<'a> Reader<'a> {
    /// Gives an id to each constant that `parent` has.
    pub(super) fn list_constants(&mut self, parent: &'a Block<'a>) {
        let mut ty = 0;
        for record in parent.records_in(code::BLOCK.id) {
            match record.code {
                code::SET_TYPE => ty = record.optional(0),
                _ => self.slots.push(Slot::Unread(ty, record)),
            }
        }
    }

    pub(super) fn constant(&mut self, id: u64) -> Result<Known> {
        self.nested_constant(id, 0)
    }

    /// The assembly that the value `id` is, if it is any.
    pub(super) fn assembly(&self, id: u64) -> Result<Option<Assembly>> {
        let Some(Slot::Unread(_, record @ Record { code: code::ASSEMBLY, .. })) = self.slots.get(id as usize) else {
            return Ok(None);
        };
        let mut operands = record.cursor();
        let [_prototype, _flags] = operands.array()?;
        let mut counted = || operands.next().and_then(|length| operands.take(length)).map(text);
        Ok(Some(Assembly { text: counted()?, constraints: counted()? }))
    }

    fn nested_constant(&mut self, id: u64, depth: u32) -> Result<Known> {
        ensure(depth < MAX_NESTING, "a constant holds itself")?;
        let known = match *item(&self.slots, id, "a value does not exist")? {
            Slot::Known(known) => return Ok(known),
            Slot::Unsupported(what) => return unsupported(what),
            Slot::Function(_) => return unsupported("the address of a function"),
            Slot::Unread(ty, record) => self.read_constant(self.types.value(ty)?, record, depth + 1)?,
        };
        self.slots[id as usize] = Slot::Known(known);
        Ok(known)
    }

    fn read_constant(&mut self, held: Held, record: &Record, depth: u32) -> Result<Known> {
        let (operands, lane) = (&record.operands[..], held.ty.scalar());
        let constant = match (record.code, operands, lane) {
            (code::NULL, ..) => Constant::Bits(0),
            (code::UNDEFINED, ..) => Constant::Undefined,
            (code::POISON, ..) => Constant::Poison,
            (code::WIDE_INTEGER, ..) if held.is_wide() => {
                let word = |index| signed(record.optional(index)) & ones(held.bits() - 64 * index as u32);
                return self.numbers(held, (0..held.ty.lanes().into()).map(word).collect());
            }
            (code::INTEGER, &[number], Some(Scalar::Int(_))) if !held.is_wide() => {
                Constant::Bits(signed(number) & ones(held.bits()))
            }
            (code::FLOAT, &[bits], Some(Scalar::Float(_))) => Constant::Bits(bits & ones(held.bits())),
            (STRING | code::NUMBERS, ..) => return self.numbers(held, operands.to_vec()),
            (STRING_WITH_ZERO, ..) => return self.numbers(held, [operands, &[0]].concat()),
            (code::MEMBERS, ..) => return self.members(held, operands, depth),
            _ => return self.expression(held, record, depth),
        };
        Ok(Known::new(held, constant))
    }

    fn numbers(&mut self, held: Held, numbers: Vec<u64>) -> Result<Known> {
        let element =
            self.module.element(held.ty).and_then(|element| element.scalar().filter(|&lane| element == lane.into()));
        let bits = element.and_then(Scalar::bits).ok_or(Error::Damaged("a list of numbers has another type"))?;
        ensure(numbers.len() as u64 == self.module.member_count(held.ty), "a list of numbers has another length")?;
        let members = numbers.iter().map(|number| Constant::Bits(number & ones(bits))).collect();
        self.compound(held, Compound::Members(members), numbers.len() as u64, MAX_PARTS)
    }

    fn members(&mut self, held: Held, ids: &[u64], depth: u32) -> Result<Known> {
        let is_complete = ids.len() as u64 == self.module.member_count(held.ty) && !ids.is_empty();
        ensure(is_complete, "a constant has too many or too few members")?;
        let (mut members, mut parts) = (Vec::new(), 0);
        for (index, &id) in (0..).zip(ids) {
            let member = self.nested_constant(id, depth)?;
            ensure(self.module.member(held.ty, index) == Some(member.held.ty), "a member has another type")?;
            members.push(member.constant);
            parts += member.parts;
        }
        self.compound(held, Compound::Members(members), parts, MAX_PARTS)
    }

    fn expression(&mut self, held: Held, record: &Record, depth: u32) -> Result<Known> {
        let mut operands = record.cursor();
        let values_of_pairs = |operands: Operands| operands.0.iter().copied().skip(1).step_by(2).collect();
        let (op, ids): (Op, Vec<u64>) = match record.code {
            code::CAST => (Op::Cast(codes::cast(operands.next()?)?), values_of_pairs(operands)),
            code::BINARY => (Op::Binary(codes::binary(operands.next()?, held.ty)?), operands.take(2)?.to_vec()),
            SELECT => (Op::Select, operands.take(3)?.to_vec()),
            COMPARE => {
                let [_, x, y, comparison] = operands.array()?;
                (Op::Compare(codes::comparison(comparison)?), vec![x, y])
            }
            code::OFFSET | code::OFFSET_IN_BOUNDS | OFFSET_WITH_FLAGS => {
                let element = self.types.value(operands.next()?)?.ty;
                operands.take((record.code == OFFSET_WITH_FLAGS).into())?;
                (Op::Offset(element), values_of_pairs(operands))
            }
            code => return unsupported(format!("LLVM's constant {code} of the type {}", held.ty)),
        };
        let args = ids.iter().map(|&id| self.nested_constant(id, depth)).collect::<Result<Vec<_>>>()?;
        if args.iter().map(|arg| arg.held).chain([held]).any(|held| held != held.ty.into()) {
            return unsupported("a constant expression of integers of an odd width");
        }
        if let (Op::Cast(Cast::Bits), &[same]) = (&op, &args[..])
            && same.held == held
        {
            return Ok(same);
        }
        let typed: Vec<(Type, Constant)> = args.iter().map(|arg| (arg.held.ty, arg.constant)).collect();
        ensure(op.accepts_constants(&self.module, &typed, held.ty), "a constant's operands have other types")?;
        let parts = args.iter().map(|arg| arg.parts).sum();
        self.compound(held, Compound::Expression(op, Flags::empty(), typed), parts, MAX_EXPRESSION_PARTS)
    }

    fn compound(&mut self, held: Held, compound: Compound, parts: u64, limit: u64) -> Result<Known> {
        if parts > limit {
            return unsupported(format!("a constant of over {limit} parts"));
        }
        Ok(Known { held, constant: Constant::Compound(self.module.compounds.push(compound)), parts: parts + 1 })
    }
}
