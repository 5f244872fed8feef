//! Variables, addresses and accesses.

use super::{Operand, Scalariser};
use crate::{Result, Unsupported};
use kernlib_ir::builder::{I8, I64, signed, width};
use kernlib_ir::{
    AddressSpace, Atomic, Binary, Build, Cast, Constant, Flags, GlobalId, Op, Ordering, Scope, Type, Value,
};
use std::collections::HashMap;

/// The alignment of an arena, and so the most that a variable may ask for.
pub const ARENA_ALIGN: usize = 4096;

pub const CACHE_LINE: u64 = 64;

/// Marks an access to global memory, as an address no longer tells. On an access, the IR has no use for this flag.
pub const GLOBAL: Flags = Flags::IN_RANGE;

const MAX_ARENA: u64 = 1 << 30;

/// The builtins size their scratch memory for sub-groups of this many lanes.
const SCRATCH_LANES: u64 = 32;

/// The memory of one work-group.
pub(super) struct Arena {
    pub address: Value,
    pub size: u64,
    /// The offset of each variable that all work-items share.
    shared: HashMap<Shared, u64>,
}

#[derive(PartialEq, Eq, Hash)]
enum Shared {
    Variable(GlobalId),
    Scratch(u32),
}

impl Arena {
    pub fn new(address: Value) -> Self {
        Self { address, size: 0, shared: HashMap::new() }
    }

    /// Gives the offset of `size` new bytes.
    pub fn reserve(&mut self, size: u64, align: u64) -> Result<u64> {
        let offset = self.size.next_multiple_of(align.max(CACHE_LINE));
        self.size = offset.saturating_add(size);
        if self.size > MAX_ARENA || align > ARENA_ALIGN as u64 {
            return Err(Unsupported("variables of over 1 GiB in a group, or aligned to over 4 KiB".into()));
        }
        Ok(offset)
    }
}

impl Scalariser<'_> {
    pub(super) fn global(&mut self, id: GlobalId) -> Result<Value> {
        let global = &self.module.globals[id];
        if global.space == AddressSpace::Local {
            let extent = self.layout.extent(global.ty);
            return self.shared(Shared::Variable(id), extent.size, extent.align.max(global.align.unwrap_or(1).into()));
        }
        if let Some(&address) = self.imports.get(&id) {
            return Ok(address);
        }
        let pointer = self.b.body.values.constant(Type::pointer(global.space), Constant::Global(id));
        Ok(self.b.cast(Cast::PointerToInt, pointer, I64))
    }

    pub(super) fn scratch(&mut self, size: u32) -> Result<Value> {
        self.shared(
            Shared::Scratch(size),
            u64::from(size) * SCRATCH_LANES.div_ceil(self.gangs.lanes.into()),
            CACHE_LINE,
        )
    }

    fn shared(&mut self, what: Shared, size: u64, align: u64) -> Result<Value> {
        let offset = self.arena.shared.get(&what).copied().map_or_else(|| self.arena.reserve(size, align), Ok)?;
        self.arena.shared.insert(what, offset);
        Ok(self.b.binary_with(Binary::Add, self.arena.address, offset))
    }

    /// A variable of so many bytes, which gets its place when all its uses are known.
    pub(super) fn private(&mut self, element: Type, count: Value, align: u32) -> Result<Value> {
        let count = self.b.bits(count).ok_or_else(|| Unsupported("an array of variable length".into()))?;
        let size = self.layout.extent(element).size.saturating_mul(count).clamp(1, MAX_ARENA + 1);
        let size = self.b.constant(I64, size.next_multiple_of(align.into()));
        Ok(self.b.op(Op::Allocate { element: I8, align }, &[size], I64))
    }

    /// The address `index` steps of `stride` bytes after `address`.
    pub(super) fn advance(&mut self, address: Value, index: Value, stride: u64) -> Value {
        let bytes = match self.b.bits(index) {
            Some(0) => return address,
            Some(bits) => self.b.constant(I64, stride.wrapping_mul(signed(bits, width(self.b.ty(index))) as u64)),
            None => {
                let index = self.b.cast(Cast::SignExtend, index, I64);
                self.b.binary_with(Binary::Mul, index, stride)
            }
        };
        self.b.binary(Binary::Add, address, bytes)
    }

    /// One `lane` of an [`Op::Offset`].
    pub(super) fn offset(&mut self, element: Type, args: &[Operand], lane: usize) -> Value {
        let mut parts = args.iter().map(|arg| arg.parts[lane % arg.parts.len()]);
        let (mut address, mut within) = (parts.next().expect("there is a pointer"), None);
        for index in parts {
            let field = within.filter(|&ty| self.module.fields(ty).is_some()).zip(self.b.bits(index));
            if let Some((record, field)) = field {
                within = self.module.member(record, field);
                address = self.b.binary_with(Binary::Add, address, self.layout.offset(record, field));
            } else {
                let member = within.and_then(|array| self.module.element(array)).unwrap_or(element);
                within = Some(member);
                address = self.advance(address, index, self.layout.extent(member).size);
            }
        }
        address
    }

    pub(super) fn load(&mut self, pointer: &Operand, ty: Type, align: u32, flags: Flags) -> Result<Vec<Value>> {
        let (scalars, address, flags) = (self.scalars(ty)?, self.address(pointer), plain_flags(pointer, flags));
        let load = |(offset, ty)| {
            let address = self.b.binary_with(Binary::Add, address, offset);
            let loaded = self.b.flagged(Op::Load { align: within(align, offset) }, flags, &[address], stored(ty));
            self.b.resize(loaded, ty)
        };
        Ok(scalars.into_iter().map(load).collect())
    }

    pub(super) fn store(&mut self, pointer: &Operand, value: &Operand, align: u32, flags: Flags) -> Result<()> {
        let (address, flags) = (self.address(pointer), plain_flags(pointer, flags));
        for ((offset, ty), &part) in self.scalars(value.ty)?.into_iter().zip(&value.parts) {
            let args = [self.b.binary_with(Binary::Add, address, offset), self.b.resize(part, stored(ty))];
            self.b.push(Op::Store { align: within(align, offset) }, flags, &args, &[]);
        }
        Ok(())
    }

    /// The scope becomes that of the memory: a work-group's is one thread's.
    pub(super) fn atomic(&mut self, atomic: Atomic, order: Ordering, args: &[Operand], ty: Option<Type>) -> Vec<Value> {
        let scope = if args[0].ty == Type::pointer(AddressSpace::Local) { Scope::WorkGroup } else { Scope::System };
        let operands = args[1..].iter().map(|arg| arg.parts[0]);
        let args: Vec<Value> = [self.address(&args[0])].into_iter().chain(operands).collect();
        self.b.push(Op::Atomic(atomic, order, scope), Flags::empty(), &args, ty.as_slice())
    }
}

fn plain_flags(pointer: &Operand, flags: Flags) -> Flags {
    flags & Flags::VOLATILE | if pointer.ty == Type::pointer(AddressSpace::Global) { GLOBAL } else { Flags::empty() }
}

/// The alignment at `offset` from an address that has `align`.
fn within(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

/// A truth value takes a byte.
fn stored(ty: Type) -> Type {
    if ty == Type::BOOL { I8 } else { ty }
}
