//! Which bits of an integer can be set.

use super::{Formula, Simplifier};
use crate::gangs::ID_BITS;
use kernlib_ir::builder::{ones, width};
use kernlib_ir::{Binary, Build, Cast, Op, Query, Scalar, Value};

impl Simplifier {
    pub(super) fn possible_bits(&self, value: Value) -> u64 {
        self.b.bits(value).unwrap_or(!self.zeros[value] & ones(width(self.ty(value))))
    }

    /// Whether `value` is neither negative nor too large for a signed integer of so many `bits`.
    pub(super) fn fits(&self, value: Value, bits: u32) -> bool {
        bits > 1 && self.possible_bits(value) <= ones(bits - 1)
    }

    pub(super) fn possible_bits_of(&self, Formula { op, args, ty, .. }: &Formula) -> u64 {
        let (bits, of) = (width(*ty), |index: usize| self.possible_bits(args[index]));
        let count = || self.b.bits(args[1]).map(|count| count % u64::from(bits));
        let possible = match *op {
            _ if !matches!(ty.scalar(), Some(Scalar::Int(_))) => return u64::MAX,
            Op::Query(query) => self.gangs.possible_bits(query),
            Op::Binary(Binary::Mul) if self.is_start_of_group(args) => up_to(ones(ID_BITS), of(1).trailing_zeros()),
            Op::Binary(Binary::Mul) => {
                up_to(of(0).saturating_mul(of(1)), of(0).trailing_zeros() + of(1).trailing_zeros())
            }
            Op::Binary(Binary::Add) if of(0) & of(1) == 0 => of(0) | of(1),
            Op::Binary(Binary::Add) => up_to(of(0).saturating_add(of(1)), (of(0) | of(1)).trailing_zeros()),
            Op::Binary(Binary::Sub) => up_to(u64::MAX, (of(0) | of(1)).trailing_zeros()),
            Op::Binary(Binary::And) => of(0) & of(1),
            Op::Binary(Binary::Or | Binary::Xor | Binary::UMax | Binary::UMin | Binary::SMin) => of(0) | of(1),
            Op::Binary(Binary::SMax) if self.fits(args[1], bits) => (of(0) | of(1)) & ones(bits - 1),
            Op::Binary(Binary::Shl) => count().map_or(up_to(u64::MAX, of(0).trailing_zeros()), |count| of(0) << count),
            Op::Binary(Binary::UShr) => count().map_or(up_to(of(0), 0), |count| of(0) >> count),
            Op::Binary(Binary::UDiv) => up_to(of(0) / self.b.bits(args[1]).unwrap_or(1).max(1), 0),
            Op::Binary(Binary::URem) => up_to(of(0).min(of(1)), 0),
            Op::Select => of(1) | of(2),
            Op::Cast(Cast::Truncate | Cast::ZeroExtend) => of(0),
            Op::Cast(Cast::SignExtend) => up_to(u64::MAX, of(0).trailing_zeros()),
            _ => u64::MAX,
        };
        possible & ones(bits)
    }

    /// The product of the two is smaller than either's own bound would tell.
    fn is_start_of_group(&self, factors: &[Value]) -> bool {
        let query = |index: usize| self.formulas[factors[index]].as_ref().map(|formula| &formula.op);
        matches!((query(0), query(1)), (Some(Op::Query(Query::GroupId(x))), Some(Op::Query(Query::EnqueuedLocalSize(y)))) if x == y)
            && !self.gangs.grouping.is_large
    }
}

/// The bits of the numbers up to `most` that end in so many `zeros`.
fn up_to(most: u64, zeros: u32) -> u64 {
    u64::MAX.unbounded_shr(most.leading_zeros()) & u64::MAX.unbounded_shl(zeros)
}
