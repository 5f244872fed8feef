//! Addresses and accesses.

use super::{Operand, Scalariser};
use crate::Result;
use kernlib_ir::builder::{I8, I64};
use kernlib_ir::{Binary, Build, Builder, Cast, Flags, Op, Type, Value};

impl Scalariser<'_> {
    /// An [`Op::Offset`] of one pointer.
    pub(super) fn offset(&mut self, element: Type, args: &[Value]) -> Value {
        let (mut pointer, mut within) = (args[0], None);
        for &index in &args[1..] {
            let field = within.filter(|&ty| self.module.fields(ty).is_some()).zip(self.b.bits(index));
            if let Some((record, field)) = field {
                within = self.module.member(record, field);
                pointer = advance(&mut self.b, pointer, self.layout.offset(record, field));
            } else {
                let member = within.and_then(|array| self.module.element(array)).unwrap_or(element);
                within = Some(member);
                let index = self.b.resize_by(Cast::SignExtend, index, I64);
                let bytes = self.b.binary_with(Binary::Mul, index, self.layout.extent(member).size);
                pointer = self.b.offset(pointer, I8, bytes);
            }
        }
        pointer
    }

    pub(super) fn load(&mut self, pointer: Value, scalars: &[(u64, Type)], align: u32, flags: Flags) -> Vec<Value> {
        let load = |&(offset, ty)| {
            let place = advance(&mut self.b, pointer, offset);
            let loaded = self.b.flagged(Op::Load { align: within(align, offset) }, flags, &[place], stored(ty));
            self.b.resize(loaded, ty)
        };
        scalars.iter().map(load).collect()
    }

    pub(super) fn store(&mut self, pointer: Value, value: &Operand, align: u32, flags: Flags) -> Result<()> {
        for ((offset, ty), &part) in self.scalars(value.ty)?.into_iter().zip(&value.parts) {
            let args = [advance(&mut self.b, pointer, offset), self.b.resize(part, stored(ty))];
            self.b.push(Op::Store { align: within(align, offset) }, flags, &args, &[]);
        }
        Ok(())
    }
}

/// The address so many `bytes` after `pointer`.
pub fn advance(b: &mut Builder, pointer: Value, bytes: u64) -> Value {
    let distance = b.constant(I64, bytes);
    if bytes == 0 { pointer } else { b.offset(pointer, I8, distance) }
}

/// The alignment at `offset` from an address that has `align`.
fn within(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

/// A truth value takes a byte.
fn stored(ty: Type) -> Type {
    if ty == Type::BOOL { I8 } else { ty }
}
