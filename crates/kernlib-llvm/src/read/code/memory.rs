//! The instructions that address, read and write memory.

use super::bits::{Piece, is_packed};
use super::{Code, Operand};
use crate::bitcode::instruction as code;
use crate::read::codes;
use crate::read::error::{Result, ensure, unsupported};
use crate::read::stream::Operands;
use crate::read::types::{Exact, Held};
use kernlib_ir::builder::{I8, I64};
use kernlib_ir::{AddressSpace, Aggregate, Atomic, Build, Comparison, Flags, Op, Ordering, Scope, Type, Value};

/// A part of an access.
struct Chunk {
    address: Value,
    align: u32,
    bits: u32,
}

impl Code<'_, '_> {
    /// Adds the instruction with this `code`, and gives its result if it has one.
    pub(super) fn memory(&mut self, code: u32, operands: &mut Operands) -> Result<Option<Operand>> {
        match code {
            code::ALLOCATE => self.allocate(operands).map(Some),
            code::OFFSET => self.offset(operands).map(Some),
            code::LOAD => {
                let (pointer, held) = (self.typed(operands)?, self.held(operands.next()?)?);
                let (align, flags) = access(operands)?;
                Ok(Some(self.load(pointer, held, align, flags)))
            }
            code::STORE => {
                let (pointer, value) = (self.typed(operands)?, self.typed(operands)?);
                let (align, flags) = access(operands)?;
                self.store(pointer, value, align, flags);
                Ok(None)
            }
            code::FENCE => {
                let (ordering, scope) = self.order(operands)?;
                self.b.push(Op::Fence(ordering, scope), Flags::empty(), &[], &[]);
                Ok(None)
            }
            code::ATOMIC_LOAD => {
                let (pointer, held) = (self.typed(operands)?, self.held(operands.next()?)?);
                access(operands)?;
                self.atomic(Atomic::Load, &[pointer], Some(held), operands)
            }
            code::ATOMIC_STORE => {
                let args = [self.typed(operands)?, self.typed(operands)?];
                access(operands)?;
                self.atomic(Atomic::Store, &args, None, operands)
            }
            code::ATOMIC_UPDATE => {
                let (args, [update, _volatile]) = ([self.typed(operands)?, self.typed(operands)?], operands.array()?);
                self.atomic(codes::atomic_update(update)?, &args, Some(args[1].held), operands)
            }
            code::COMPARE_EXCHANGE => {
                let (pointer, expected) = (self.typed(operands)?, self.typed(operands)?);
                let (args, _volatile) = ([pointer, expected, self.like(operands, expected.held)?], operands.next()?);
                let old = self.atomic(Atomic::CompareExchange, &args, Some(expected.held), operands)?;
                let fields = vec![expected.held.ty, Type::BOOL];
                let pair = self.reader.module.intern(Aggregate::Struct { name: None, fields, packed: false });
                Ok(old.map(|old| {
                    let was_expected = self.compare(Comparison::Eq, old, expected);
                    self.both([old, was_expected], pair.into())
                }))
            }
            _ => unsupported(format!("LLVM's instruction {code}, which no kernel should have")),
        }
    }

    fn allocate(&mut self, operands: &mut Operands) -> Result<Operand> {
        let [element, count_type, count, form] = operands.array()?;
        let (element, count) = (self.held(element)?.ty, self.operand(count as u32, self.held(count_type)?)?);
        let space =
            if operands.is_empty() { AddressSpace::Private } else { self.reader.types.space(operands.next()?)? };
        let align = codes::alignment(form & 0x1f | (form >> 8 & 7) << 5)?.unwrap_or(1);
        Ok(self.emit(Op::Allocate { element, align }, Flags::empty(), &[count], Type::pointer(space).into()))
    }

    fn offset(&mut self, operands: &mut Operands) -> Result<Operand> {
        let (flags, element) = (operands.next()?, self.held(operands.next()?)?);
        if element.is_wide() && !element.ty.lanes().is_power_of_two() {
            return unsupported(format!("an array of integers of {} bits", element.bits()));
        }
        let mut args = vec![self.typed(operands)?];
        while !operands.is_empty() {
            let index = self.typed(operands)?;
            args.push(self.index(index, true)?);
        }
        let lanes = args.iter().find_map(|arg| arg.held.lanes());
        ensure(
            args.iter().all(|arg| arg.held.lanes().is_none_or(|own| Some(own) == lanes)),
            "vectors differ in length",
        )?;
        let flags = if flags & 1 == 1 { Flags::IN_RANGE } else { Flags::empty() };
        Ok(self.emit(Op::Offset(element.ty), flags, &args, args[0].held.lane().with_lanes(lanes)?))
    }

    /// An index of a width that the IR has.
    pub(super) fn index(&mut self, index: Operand, is_signed: bool) -> Result<Operand> {
        match index.held.exact {
            Exact::Same => Ok(index),
            _ => self.resize(index, Held::from(I64).with_lanes(index.held.lanes())?, is_signed),
        }
    }

    fn load(&mut self, pointer: Operand, held: Held, align: u32, flags: Flags) -> Operand {
        if !is_packed(held) {
            return self.emit(Op::Load { align }, flags, &[pointer], held);
        }
        let chunks = self.chunks(pointer.value, held, align);
        let load = |Chunk { address, align, bits }| {
            let loaded = self.b.flagged(Op::Load { align }, flags, &[address], Type::int(bits as u16));
            Piece { value: self.b.resize(loaded, I64), bits }
        };
        let pieces: Vec<Piece> = chunks.into_iter().map(load).collect();
        self.assemble(&pieces, held)
    }

    fn store(&mut self, pointer: Operand, value: Operand, align: u32, flags: Flags) {
        if !is_packed(value.held) {
            self.b.push(Op::Store { align }, flags, &[pointer.value, value.value], &[]);
            return;
        }
        let (pieces, chunks) = (self.pieces(value), self.chunks(pointer.value, value.held, align));
        let words = self.regroup(&pieces, chunks.iter().map(|chunk| chunk.bits));
        for (Chunk { address, align, bits }, word) in chunks.into_iter().zip(words) {
            let word = self.b.resize(word, Type::int(bits as u16));
            self.b.push(Op::Store { align }, flags, &[address, word], &[]);
        }
    }

    /// The accesses that touch the bytes of a `held` at `pointer`, and no others.
    fn chunks(&mut self, pointer: Value, held: Held, align: u32) -> Vec<Chunk> {
        let size = (held.bits() * u32::from(held.lanes().unwrap_or(1))).div_ceil(8);
        let (mut chunks, mut start) = (Vec::new(), 0);
        while start < size {
            let (bytes, offset) = (1 << (size - start).min(8).ilog2(), self.b.constant(I64, start.into()));
            let address = self.b.offset(pointer, I8, offset);
            chunks.push(Chunk { address, align: 1 << (align | start).trailing_zeros(), bits: 8 * bytes });
            start += bytes;
        }
        chunks
    }

    fn atomic(
        &mut self,
        atomic: Atomic,
        args: &[Operand],
        result: Option<Held>,
        operands: &mut Operands,
    ) -> Result<Option<Operand>> {
        if args.iter().map(|arg| arg.held).chain(result).any(|held| is_packed(held) || held.ty == Type::BOOL) {
            return unsupported("an atomic access to an integer of an odd width");
        }
        let (ordering, scope) = self.order(operands)?;
        let args: Vec<Value> = args.iter().map(|arg| arg.value).collect();
        let types: Vec<Type> = result.iter().map(|held| held.ty).collect();
        let results = self.b.push(Op::Atomic(atomic, ordering, scope), Flags::empty(), &args, &types);
        Ok(result.map(|held| Operand { value: results[0], held }))
    }

    fn order(&self, operands: &mut Operands) -> Result<(Ordering, Scope)> {
        let [ordering, scope] = operands.array()?;
        Ok((codes::ordering(ordering)?, self.reader.scopes.get(scope as usize).copied().unwrap_or(Scope::System)))
    }
}

/// Takes the alignment of an access, and whether it is volatile.
fn access(operands: &mut Operands) -> Result<(u32, Flags)> {
    let [align, volatile] = operands.array()?;
    Ok((codes::alignment(align)?.unwrap_or(1), if volatile == 0 { Flags::empty() } else { Flags::VOLATILE }))
}
