//! The operations, and what each means where machines disagree.
//!
//! Arithmetic acts on each lane of a vector. Integers wrap. Floats round to nearest, once per operation: a
//! multiplication and an addition never fuse. A NaN result has any sign and payload.

use crate::{Description, FunctionId, Scalar, Type};
use std::sync::Arc;

/// What an instruction does. Its operands are listed in brackets; its result types are those of its result values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// (x)
    Unary(Unary),
    /// (x, y), both of the result's type.
    Binary(Binary),
    /// (x, y, z): x·y + z, rounded once.
    Fma,
    /// (x): the hardware's approximation. It may read and write subnormals as zero.
    Estimate(Estimate),
    /// (x, y): a truth value per lane.
    Compare(Comparison),
    /// (x): a change of type.
    Cast(Cast),
    /// (condition, x, y): x where the condition holds, else y.
    Select,
    /// (index): an entry of the table. The index is taken modulo its length, as inactive lanes hold garbage.
    Lookup(Arc<Table>),

    /// (vector, index)
    ExtractLane,
    /// (vector, scalar, index)
    InsertLane,
    /// (x, y): these lanes of x followed by y. `None` is a lane of any value.
    Shuffle(Box<[Option<u32>]>),
    /// (aggregate): the member at this path.
    ExtractField(Box<[u32]>),
    /// (aggregate, member): the aggregate with the member at this path replaced.
    InsertField(Box<[u32]>),

    /// (count): private memory for that many values, until the function returns.
    Allocate {
        /// The type of each value.
        element: Type,
        /// The alignment in bytes.
        align: u32,
    },
    /// (): the address of this many bytes of local memory, aligned to 16. All requests of one size share them.
    Scratch(u32),
    /// (pointer, index, index...): steps over values of this type by the first signed index, then into its members.
    Offset(Type),
    /// (pointer)
    Load {
        /// The alignment in bytes.
        align: u32,
    },
    /// (pointer, value)
    Store {
        /// The alignment in bytes.
        align: u32,
    },
    /// (pointer, operands...): an indivisible access.
    Atomic(Atomic, Ordering, Scope),
    /// (): orders this work-item's accesses.
    Fence(Ordering, Scope),
    /// (): waits for the whole sub-group or work-group, and makes their earlier writes visible to it.
    Barrier(Scope),

    /// (): a fact about the running work-item, as an integer of the result's width.
    Query(Query),
    /// (value, lane): the 32-bit integer of that active lane of the sub-group.
    SubGroupShuffle,
    /// (condition): a 64-bit integer with a bit for each active lane of the sub-group where it holds.
    SubGroupBallot,

    /// (arguments...)
    Call(FunctionId),
    /// (value): tells a debugger where a variable is, and does nothing.
    Describe(Box<Description>),
}

impl Op {
    /// Whether the instruction matters even if nothing uses its results.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Store { .. } | Self::Atomic(..) | Self::Fence(..) | Self::Barrier(_) | Self::Call(_))
    }
}

/// An operation on one operand, of the result's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Flips the sign bit.
    FNeg,
    /// Clears the sign bit.
    FAbs,
    /// The square root.
    Sqrt,
    /// Rounds down to an integer.
    Floor,
    /// Rounds up to an integer.
    Ceil,
    /// Rounds toward zero to an integer.
    Trunc,
    /// Rounds to the nearest integer, ties to even.
    RoundEven,
    /// floor(log2 |x|) as a float, also of a subnormal; -∞ for zero and ∞ for an infinity.
    Exponent,
    /// |x| scaled into [1, 2), also of a subnormal; 1 for zero and the infinities.
    Mantissa,
    /// x scaled into [3/4, 3/2), also a subnormal; 1 for zero and +∞, and NaN below zero.
    NearOne,
    /// The zeros above the highest one; the width for zero.
    LeadingZeros,
    /// The zeros below the lowest one; the width for zero.
    TrailingZeros,
    /// The number of ones.
    CountOnes,
    /// The bits in reverse order.
    ReverseBits,
}

/// An operation on two operands. `S` reads integers as signed, `U` as unsigned, and `F` takes floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "only those that machines disagree on need words")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The upper half of the product.
    SMulHigh,
    UMulHigh,
    /// Integer division by zero, or with overflow, is undefined.
    SDiv,
    UDiv,
    SRem,
    URem,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    /// A shift's count is taken modulo the width.
    Shl,
    SShr,
    UShr,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// C's `fmod`. Kernels have it; builtins never use it.
    FRem,
    /// Beside a quiet NaN, the other operand. Of two zeros, either; beside a signalling NaN, the other or a NaN.
    FMin,
    FMax,
    /// x with the sign bit of y.
    CopySign,
    /// x·2^floor(y), rounded once. 0·2^∞ and ∞·2^-∞ are NaN, but beside an infinite y a quiet NaN counts as 1.
    Scale,
}

/// A function that hardware approximates; [`Estimates`](crate::Estimates) says how well.
/// Zeros, infinities and NaN give what the exact function gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Estimate {
    /// 1/x.
    Reciprocal,
    /// 1/√x.
    ReciprocalSqrt,
    /// √x.
    Sqrt,
    /// 2^x, exact for an integer.
    Exp2,
    /// log2 x. The error is absolute where the result is below 1 in magnitude.
    Log2,
    /// sin x. The error is absolute, and bounded only for |x| ≤ π.
    Sin,
    /// cos x, with the error of `Sin`.
    Cos,
}

/// A comparison of integers or pointers (`S` signed, `U` unsigned), or of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the usual abbreviations")]
pub enum Comparison {
    Eq,
    Ne,
    SLt,
    SLe,
    SGt,
    SGe,
    ULt,
    ULe,
    UGt,
    UGe,
    /// Holds if the operands stand in one of these relations.
    Float(Relations),
}

bitflags::bitflags! {
    /// Any two floats stand in exactly one of these relations.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Relations: u8 {
        /// x = y.
        const EQUAL = 1;
        /// x > y.
        const GREATER = 2;
        /// x < y.
        const LESS = 4;
        /// One is a NaN.
        const UNORDERED = 8;
    }
}

/// A change of type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    /// Keeps an integer's low bits.
    Truncate,
    /// Widens an unsigned integer.
    ZeroExtend,
    /// Widens a signed integer.
    SignExtend,
    /// To a narrower float, rounding to nearest.
    FloatNarrow,
    /// To a wider float.
    FloatWiden,
    /// Rounds toward zero and saturates. NaN gives 0.
    FloatToSigned,
    /// Rounds toward zero and saturates. NaN gives 0.
    FloatToUnsigned,
    /// Rounds to nearest.
    SignedToFloat,
    /// Rounds to nearest.
    UnsignedToFloat,
    /// The same bits as another type of that size.
    Bits,
    /// A pointer's address.
    PointerToInt,
    /// The pointer with that address.
    IntToPointer,
    /// The same place through another address space.
    AddressSpace,
}

/// Constants that [`Op::Lookup`] chooses from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    /// The type of the entries.
    pub element: Scalar,
    /// The bits of each entry. Their number is a power of two.
    pub entries: Vec<u64>,
}

/// An indivisible access. Unless said otherwise it takes one operand and yields the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Takes no operand.
    Load,
    /// Yields nothing.
    Store,
    /// Stores the operand.
    Exchange,
    /// Takes (expected, desired), and stores the second if the old value equals the first.
    CompareExchange,
    /// Stores the old value combined with the operand: by `Add`, `Sub`, a bit operation, or an integer min or max.
    Update(Binary),
}

/// C11's memory orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "as in C11")]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

/// The work-items among which something is ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "as in OpenCL")]
pub enum Scope {
    SubGroup,
    WorkGroup,
    Device,
    System,
}

/// A fact about the running work-item. The number is the dimension: 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "as OpenCL's work-item functions")]
pub enum Query {
    WorkDim,
    LocalId(u8),
    GroupId(u8),
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    NumGroups(u8),
    GlobalSize(u8),
    GlobalOffset(u8),
    MaxSubGroupSize,
    SubGroupLocalId,
}

bitflags::bitflags! {
    /// Promises and demands on one instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// A shift count, a float converted to an integer, or an `Offset` is in range, so it needs no guard.
        /// If it is not, the result is any value. An integer cast to a pointer points into one of the kernel's arguments.
        const IN_RANGE = 1;
        /// The access is neither dropped nor merged with another.
        const VOLATILE = 1 << 1;
        /// The result, read as signed, does not overflow.
        const NO_SIGNED_WRAP = 1 << 2;
        /// The result, read as unsigned, does not overflow.
        const NO_UNSIGNED_WRAP = 1 << 3;
        /// No operand or result is a NaN.
        const NO_NAN = 1 << 4;
        /// No operand or result is infinite.
        const NO_INFINITY = 1 << 5;
        /// The sign of a zero does not matter.
        const NO_SIGNED_ZERO = 1 << 6;
        /// A division may become a multiplication by the reciprocal.
        const ALLOW_RECIPROCAL = 1 << 7;
        /// A multiplication and an addition that both allow it may fuse.
        const ALLOW_CONTRACT = 1 << 8;
        /// A function may be approximated.
        const ALLOW_APPROXIMATE = 1 << 9;
        /// Operations may be regrouped.
        const ALLOW_REASSOCIATE = 1 << 10;
        /// On a cast of a value to its own type: poison becomes some one value, on which code may depend.
        const FREEZE = 1 << 11;
        /// On a cast of one generic pointer to global, local or private memory: null if it points elsewhere.
        const CHECKED = 1 << 12;
        /// On a cast of a truth value to its own type: where it holds, the invalid exception is raised.
        const RAISES_INVALID = 1 << 13;
        /// The same for divide-by-zero.
        const RAISES_DIVIDE_BY_ZERO = 1 << 14;
        /// The same for overflow.
        const RAISES_OVERFLOW = 1 << 15;
    }
}
