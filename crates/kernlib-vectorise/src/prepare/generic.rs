//! Generic pointers. In a kernel that asks where one points, its two highest bits say so. They are zero for global
//! memory, so only the pointers that outlive a kernel are the same in every kernel.

use super::Preparer;
use kernlib_ir::builder::with_lanes_of;
use kernlib_ir::{AddressSpace, Binary, Build, Cast, Comparison, Flags, Scalar, Type, Value};

const TAG_BITS: u64 = 0b11 << 62;

const GENERIC: Option<Scalar> = Some(Scalar::Pointer(AddressSpace::Generic));

fn tag(pointer: Type) -> u64 {
    match pointer.scalar() {
        Some(Scalar::Pointer(AddressSpace::Local)) => 0b01 << 62,
        Some(Scalar::Pointer(AddressSpace::Private)) => 0b10 << 62,
        _ => 0,
    }
}

impl Preparer<'_> {
    /// What the processor can follow of `pointer`.
    pub(super) fn untagged(&mut self, pointer: Value) -> Value {
        let ty = self.b.ty(pointer);
        if !self.tags_pointers || ty.scalar() != GENERIC {
            return pointer;
        }
        let bits = self.b.cast(Cast::PointerToInt, pointer, with_lanes_of(ty, Scalar::Int(64)));
        let address = self.b.binary_with(Binary::And, bits, !TAG_BITS);
        self.b.cast(Cast::IntToPointer, address, ty)
    }

    /// The `pointer` as one of type `to`.
    pub(super) fn change_space(&mut self, pointer: Value, to: Type, flags: Flags) -> Value {
        let (from, untagged) = (self.b.ty(pointer), self.untagged(pointer));
        let (b, integer) = (&mut self.b, with_lanes_of(to, Scalar::Int(64)));
        if !self.tags_pointers || from == to {
            return b.cast(Cast::AddressSpace, pointer, to);
        }
        let [bits, address] = [pointer, untagged].map(|pointer| b.cast(Cast::PointerToInt, pointer, integer));
        let (is_null, otherwise) = if flags.contains(Flags::CHECKED) {
            let found = b.binary_with(Binary::And, bits, TAG_BITS);
            (b.compare_with(Comparison::Ne, found, tag(to)), address)
        } else if to.scalar() == GENERIC {
            (b.compare_with(Comparison::Eq, address, 0), b.binary_with(Binary::Or, address, tag(from)))
        } else {
            return b.cast(Cast::AddressSpace, untagged, to);
        };
        let null = b.constant(integer, 0);
        let bits = b.select(is_null, null, otherwise);
        b.cast(Cast::IntToPointer, bits, to)
    }
}
