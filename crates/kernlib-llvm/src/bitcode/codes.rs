//! LLVM's numbers for the IR's operations and flags.

use kernlib_ir::{Binary, Cast, Comparison, Flags, Linkage, Ordering};

pub fn binary(op: Binary) -> Option<u64> {
    use Binary::*;
    Some(match op {
        Add | FAdd => 0,
        Sub | FSub => 1,
        Mul | FMul => 2,
        UDiv => 3,
        SDiv | FDiv => 4,
        URem => 5,
        SRem | FRem => 6,
        Shl => 7,
        UShr => 8,
        SShr => 9,
        And => 10,
        Or => 11,
        Xor => 12,
        _ => return None,
    })
}

pub const ATOMIC_EXCHANGE: u64 = 0;

pub fn atomic_update(op: Binary) -> Option<u64> {
    use Binary::*;
    Some(match op {
        Add => 1,
        Sub => 2,
        And => 3,
        Or => 5,
        Xor => 6,
        SMax => 7,
        SMin => 8,
        UMax => 9,
        UMin => 10,
        FAdd => 11,
        FSub => 12,
        FMax => 13,
        FMin => 14,
        _ => return None,
    })
}

/// The cast between the types of these ids. LLVM accepts only a bit cast from a type to itself, as when a target has
/// one number for two address spaces.
pub fn cast(cast: Cast, from: u64, to: u64) -> u64 {
    match if from == to { Cast::Bits } else { cast } {
        Cast::Truncate => 0,
        Cast::ZeroExtend => 1,
        Cast::SignExtend => 2,
        Cast::FloatToUnsigned => 3,
        Cast::FloatToSigned => 4,
        Cast::UnsignedToFloat => 5,
        Cast::SignedToFloat => 6,
        Cast::FloatNarrow => 7,
        Cast::FloatWiden => 8,
        Cast::PointerToInt => 9,
        Cast::IntToPointer => 10,
        Cast::Bits => 11,
        Cast::AddressSpace => 12,
    }
}

pub fn comparison(comparison: Comparison) -> u64 {
    match comparison {
        Comparison::Float(relations) => relations.bits().into(),
        Comparison::Eq => 32,
        Comparison::Ne => 33,
        Comparison::UGt => 34,
        Comparison::UGe => 35,
        Comparison::ULt => 36,
        Comparison::ULe => 37,
        Comparison::SGt => 38,
        Comparison::SGe => 39,
        Comparison::SLt => 40,
        Comparison::SLe => 41,
    }
}

pub fn ordering(ordering: Ordering) -> u64 {
    match ordering {
        Ordering::Relaxed => 2,
        Ordering::Acquire => 3,
        Ordering::Release => 4,
        Ordering::AcquireRelease => 5,
        Ordering::Sequential => 6,
    }
}

/// The part of `order` that applies to an access that only reads.
pub fn read_ordering(order: Ordering) -> u64 {
    ordering(match order {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcquireRelease => Ordering::Acquire,
        _ => order,
    })
}

/// The part of `order` that applies to an access that only writes.
pub fn write_ordering(order: Ordering) -> u64 {
    ordering(match order {
        Ordering::Acquire => Ordering::Relaxed,
        Ordering::AcquireRelease => Ordering::Release,
        _ => order,
    })
}

pub fn linkage(linkage: Linkage) -> u64 {
    match linkage {
        Linkage::External => 0,
        Linkage::Appending => 2,
        Linkage::Internal => 3,
        Linkage::Common => 8,
        Linkage::Private => 9,
        Linkage::Available => 12,
        Linkage::Weak => 16,
        Linkage::LinkOnce => 19,
    }
}

/// An alignment in bytes. Zero leaves it unsaid.
pub fn alignment(bytes: u32) -> u64 {
    bytes.checked_ilog2().map_or(0, |log| u64::from(log) + 1)
}

/// The optional last operand of arithmetic: its wrap flags or its fast-math flags.
pub fn arithmetic_flags(flags: Flags) -> Option<u64> {
    const BITS: [(Flags, u32); 9] = [
        (Flags::NO_UNSIGNED_WRAP, 0),
        (Flags::NO_SIGNED_WRAP, 1),
        (Flags::NO_NAN, 1),
        (Flags::NO_INFINITY, 2),
        (Flags::NO_SIGNED_ZERO, 3),
        (Flags::ALLOW_RECIPROCAL, 4),
        (Flags::ALLOW_CONTRACT, 5),
        (Flags::ALLOW_APPROXIMATE, 6),
        (Flags::ALLOW_REASSOCIATE, 7),
    ];
    BITS.iter().filter(|(flag, _)| flags.contains(*flag)).map(|(_, bit)| 1 << bit).reduce(|all, bit| all | bit)
}

/// A signed number, with the sign in the lowest bit so that small ones are short.
pub fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}
