//! Generic pointers. In a kernel that asks where one points, its two highest bits say so. They are zero for global
//! memory, so only the pointers that outlive a kernel are the same in every kernel.

use super::{Operand, Scalariser};
use kernlib_ir::{AddressSpace, Binary, Build, Comparison, Flags, Scalar, Type, Value};

const TAG_BITS: u64 = 0b11 << 62;

const GENERIC: Option<Scalar> = Some(Scalar::Pointer(AddressSpace::Generic));

fn tag(pointer: Type) -> u64 {
    match pointer.scalar() {
        Some(Scalar::Pointer(AddressSpace::Local)) => 0b01 << 62,
        Some(Scalar::Pointer(AddressSpace::Private)) => 0b10 << 62,
        _ => 0,
    }
}

impl Scalariser<'_> {
    /// The address that `pointer` stands for.
    pub(super) fn address(&mut self, pointer: &Operand) -> Value {
        self.untagged(pointer.parts[0], pointer.ty)
    }

    /// The pointer of type `from` as one of type `to`.
    pub(super) fn change_space(&mut self, pointer: Value, from: Type, to: Type, flags: Flags) -> Value {
        if !self.tags_pointers || from == to {
            return pointer;
        }
        let address = self.untagged(pointer, from);
        let (is_null, otherwise) = if flags.contains(Flags::CHECKED) {
            let found = self.b.binary_with(Binary::And, pointer, TAG_BITS);
            (self.b.compare_with(Comparison::Ne, found, tag(to)), address)
        } else if to.scalar() == GENERIC {
            (self.b.compare_with(Comparison::Eq, address, 0), self.b.binary_with(Binary::Or, address, tag(from)))
        } else {
            return address;
        };
        let null = self.b.constant(self.b.ty(address), 0);
        self.b.select(is_null, null, otherwise)
    }

    fn untagged(&mut self, pointer: Value, ty: Type) -> Value {
        let is_tagged = self.tags_pointers && ty.scalar() == GENERIC;
        if is_tagged { self.b.binary_with(Binary::And, pointer, !TAG_BITS) } else { pointer }
    }
}
