//! Atomics, fences and barriers, in OpenCL C 1.2, in OpenCL C 2.0, and as the IR's own operations.

use super::{Arg, Attempt, Effect, PLAIN, VOLATILE};
use crate::read::Environment;
use crate::read::binary::Instruction;
use crate::read::code::{Code, Operand, Outcome};
use crate::read::error::Result;
use crate::read::spelling::{Sign, lanes_param};
use crate::read::types::is_float;
use kernlib_ir::{AddressSpace, Atomic, Binary, Build, Comparison, Op, Ordering, Scope, Type};
use kernlib_llvm::mangle::Param;
use spirv::Op as Opcode;

/// Takes the bits `mask` of one of SPIR-V's numbers to one of OpenCL C's. What is not listed becomes zero.
struct Numbering {
    mask: u64,
    pairs: &'static [(u64, u32)],
}

const FENCE_FLAGS: Numbering = Numbering {
    mask: 0xb00,
    pairs: &[(0x100, 1), (0x200, 2), (0x300, 3), (0x800, 4), (0x900, 5), (0xa00, 6), (0xb00, 7)],
};
const MEMORY_ORDERS: Numbering = Numbering { mask: 0x1e, pairs: &[(0x2, 2), (0x4, 3), (0x8, 4), (0x10, 5)] };
const MEMORY_SCOPES: Numbering = Numbering { mask: 0x7, pairs: &[(0, 3), (1, 2), (2, 1), (3, 4)] };

/// What an atomic instruction does, and its name in OpenCL C 1.2.
fn operation(opcode: Opcode) -> Option<(Atomic, &'static str)> {
    use Opcode::*;
    Some(match opcode {
        AtomicLoad => (Atomic::Load, "add"),
        AtomicStore | AtomicFlagClear => (Atomic::Store, "xchg"),
        AtomicExchange | AtomicFlagTestAndSet => (Atomic::Exchange, "xchg"),
        AtomicCompareExchange | AtomicCompareExchangeWeak => (Atomic::CompareExchange, "cmpxchg"),
        AtomicIIncrement | AtomicIAdd => (Atomic::Update(Binary::Add), "add"),
        AtomicIDecrement | AtomicISub => (Atomic::Update(Binary::Sub), "sub"),
        AtomicSMin => (Atomic::Update(Binary::SMin), "min"),
        AtomicUMin => (Atomic::Update(Binary::UMin), "min"),
        AtomicSMax => (Atomic::Update(Binary::SMax), "max"),
        AtomicUMax => (Atomic::Update(Binary::UMax), "max"),
        AtomicAnd => (Atomic::Update(Binary::And), "and"),
        AtomicOr => (Atomic::Update(Binary::Or), "or"),
        AtomicXor => (Atomic::Update(Binary::Xor), "xor"),
        AtomicFAddEXT => (Atomic::Update(Binary::FAdd), "add"),
        AtomicFMinEXT => (Atomic::Update(Binary::FMin), "min"),
        AtomicFMaxEXT => (Atomic::Update(Binary::FMax), "max"),
        _ => return None,
    })
}

/// An atomic instruction, with the operand that some leave unsaid.
struct Access {
    opcode: Opcode,
    atomic: Atomic,
    name: &'static str,
    ty: Type,
    sign: Sign,
    pointer: Operand,
    scope: Operand,
    /// The memory semantics; for a comparison, also those of its failure.
    semantics: Vec<Operand>,
    /// In the order of [`Atomic`].
    values: Vec<Operand>,
}

impl<'a> Code<'_, 'a> {
    /// The type of what the atomic instruction `inst` accesses.
    pub(super) fn atomic_type(&mut self, inst: &Instruction) -> Result<Type> {
        match inst.opcode() {
            Opcode::AtomicFlagTestAndSet | Opcode::AtomicFlagClear => Ok(Type::int(32)),
            Opcode::AtomicStore => Ok(self.operand(inst.word(3)?)?.ty),
            _ => self.reader.ty(inst.result_type),
        }
    }

    pub(super) fn atomic(&mut self, inst: Instruction<'a>) -> Attempt {
        use Opcode::*;
        let Some((atomic, name)) = operation(inst.opcode()) else { return Ok(None) };
        let ([pointer, scope, first], ty) = (self.operands(&inst)?, self.atomic_type(&inst)?);
        let (semantics, values) = match inst.opcode() {
            AtomicLoad => (vec![first], vec![]),
            AtomicIIncrement | AtomicIDecrement | AtomicFlagTestAndSet => (vec![first], vec![self.constant(ty, 1)]),
            AtomicFlagClear => (vec![first], vec![self.constant(ty, 0)]),
            AtomicCompareExchange | AtomicCompareExchangeWeak => self
                .operands(&inst)
                .map(|[_, _, _, failure, desired, expected]| (vec![first, failure], vec![expected, desired]))?,
            _ => (vec![first], vec![self.operand(inst.word(3)?)?]),
        };
        let sign = Sign::unsigned_if(matches!(inst.opcode(), AtomicUMin | AtomicUMax));
        let access = Access { opcode: inst.opcode(), atomic, name, ty, sign, pointer, scope, semantics, values };
        let updates_float = is_float(ty) && matches!(atomic, Atomic::Update(_) | Atomic::Load);
        let old = match self.reader.options.environment {
            Environment::Kernlib if !is_float(ty) || !matches!(atomic, Atomic::Update(_)) => self.own_atomic(&access),
            Environment::OpenCl12 if !updates_float => self.legacy_atomic(&access)?,
            _ => self.explicit_atomic(&access)?,
        };
        Ok(Some(match old {
            Some(old) if inst.opcode() == AtomicFlagTestAndSet && old.ty != Type::BOOL => {
                Some(self.compare_with(Comparison::Ne, old, 0))
            }
            _ => old.filter(|_| atomic != Atomic::Store),
        }))
    }

    fn own_atomic(&mut self, access: &Access) -> Option<Operand> {
        let ordering = match self.bits(access.semantics[0]).map(|bits| bits & MEMORY_ORDERS.mask) {
            Some(0) => Ordering::Relaxed,
            Some(0x2) => Ordering::Acquire,
            Some(0x4) => Ordering::Release,
            Some(0x8) => Ordering::AcquireRelease,
            _ => Ordering::Sequential,
        };
        // Producers give OpenCL C 1.2's atomics the work-group's scope, though programs count on the device's.
        let is_within_device = self.bits(access.scope).is_some_and(|scope| scope != spirv::Scope::CrossDevice as u64);
        let op = Op::Atomic(access.atomic, ordering, if is_within_device { Scope::Device } else { Scope::System });
        let args = [&[access.pointer], &access.values[..]].concat();
        self.emit(op, &args, (access.atomic != Atomic::Store).then_some(access.ty))
    }

    fn legacy_atomic(&mut self, access: &Access) -> Outcome {
        let (name, values) = match access.opcode {
            Opcode::AtomicLoad => (access.name, vec![self.constant(access.ty, 0)]),
            Opcode::AtomicIIncrement => ("inc", vec![]),
            Opcode::AtomicIDecrement => ("dec", vec![]),
            _ => (access.name, access.values.clone()),
        };
        let prefix = if access.ty == Type::int(64) { "atom" } else { "atomic" };
        let pointer = Arg::pointer(access.pointer, VOLATILE, lanes_param(access.ty, access.sign));
        let args: Vec<_> =
            [pointer].into_iter().chain(values.iter().map(|&value| self.arg(value, access.sign))).collect();
        self.overload(&format!("{prefix}_{name}"), args, Some(access.ty), Effect::Any)
    }

    fn explicit_atomic(&mut self, access: &Access) -> Outcome {
        let (object, pointer) =
            (lanes_param(access.ty, access.sign), self.in_space(access.pointer, AddressSpace::Generic));
        let mut args = vec![Arg::pointer(pointer, VOLATILE, Param::Atomic(object.clone().into()))];
        let (mut values, mut expected) = (&access.values[..], None);
        let (name, result) = match (access.opcode, access.atomic) {
            (Opcode::AtomicFlagTestAndSet, _) => ("flag_test_and_set".into(), Some(Type::BOOL)),
            (Opcode::AtomicFlagClear, _) => ("flag_clear".into(), None),
            (_, Atomic::Load) => ("load".into(), Some(access.ty)),
            (_, Atomic::Store) => ("store".into(), None),
            (_, Atomic::Exchange) => ("exchange".into(), Some(access.ty)),
            (_, Atomic::Update(_)) => (format!("fetch_{}", access.name), Some(access.ty)),
            (_, Atomic::CompareExchange) => {
                let place = self.spill(values[0])?;
                args.push(Arg::pointer(self.in_space(place, AddressSpace::Generic), PLAIN, object));
                (expected, values) = (Some((place, values[0].type_id)), &values[1..]);
                ("compare_exchange_strong".into(), Some(Type::BOOL))
            }
        };
        args.extend(values.iter().filter(|_| !name.starts_with("flag")).map(|&value| self.arg(value, access.sign)));
        args.extend(access.semantics.iter().map(|&semantics| self.memory_order(semantics)));
        args.push(self.memory_scope(access.scope));
        let old = self.overload(&format!("atomic_{name}_explicit"), args, result, Effect::Any)?;
        expected.map_or(Ok(old), |(place, type_id)| self.load(place, type_id, None).map(Some))
    }

    pub(super) fn barrier(&mut self, inst: Instruction<'a>) -> Attempt {
        let (execution, [scope, semantics]) = match inst.opcode() {
            Opcode::ControlBarrier => {
                self.operands(&inst).map(|[execution, scope, semantics]| (Some(execution), [scope, semantics]))?
            }
            Opcode::MemoryBarrier => (None, self.operands(&inst)?),
            _ => return Ok(None),
        };
        let flags = self.renumber(semantics, &FENCE_FLAGS);
        let flags = self.unsigned(flags);
        let is_legacy = self.reader.options.environment == Environment::OpenCl12;
        let (name, args) = match execution.map(|execution| self.bits(execution) == Some(spirv::Scope::Subgroup as u64))
        {
            Some(_) if is_legacy => ("barrier", vec![flags]),
            Some(true) => ("sub_group_barrier", vec![flags, self.memory_scope(scope)]),
            Some(false) => ("work_group_barrier", vec![flags, self.memory_scope(scope)]),
            None if is_legacy => ("mem_fence", vec![flags]),
            None => ("atomic_work_item_fence", vec![flags, self.memory_order(semantics), self.memory_scope(scope)]),
        };
        self.overload(name, args, None, if execution.is_some() { Effect::Collective } else { Effect::Any }).map(Some)
    }

    fn memory_order(&mut self, semantics: Operand) -> Arg {
        Arg::named(self.renumber(semantics, &MEMORY_ORDERS), "memory_order")
    }

    fn memory_scope(&mut self, scope: Operand) -> Arg {
        Arg::named(self.renumber(scope, &MEMORY_SCOPES), "memory_scope")
    }

    fn renumber(&mut self, number: Operand, Numbering { mask, pairs }: &Numbering) -> Operand {
        if let Some(bits) = self.bits(number) {
            return self.int(pairs.iter().find(|(from, _)| *from == bits & mask).map_or(0, |&(_, to)| to));
        }
        let (masked, otherwise) = (self.binary_with(Binary::And, number, *mask), self.int(0));
        pairs.iter().fold(otherwise, |otherwise, &(from, to)| {
            let (matches, to) = (self.compare_with(Comparison::Eq, masked, from), self.int(to));
            self.select(matches, to, otherwise)
        })
    }
}
