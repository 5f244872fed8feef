//! How a value differs between the lanes of a gang.

use kernlib_ir::builder::{ones, signed, width};
use kernlib_ir::{Binary, Cast, Inst, Op, Query, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Not at all.
    Uniform,
    /// By this much from each lane to the next, wrapping, if each [`Guard`] on the way to it held.
    Linear(i64),
    Varying,
}

/// What must hold of the first lane of a linear operand for the result to be linear. It is checked at run time.
#[derive(Clone, Copy)]
pub enum Guard {
    None,
    /// Read as signed, the first operand is at most this.
    SignedAtMost(u64),
    /// The bits of `mask` in the first operand are at most `limit`.
    MaskedAtMost {
        mask: u64,
        limit: u64,
    },
    /// The other operand has none of the bits that change within the gang in the one at `index`, which has `stride`.
    Disjoint {
        index: usize,
        stride: u64,
    },
}

impl Shape {
    /// The shape of what may be either.
    pub fn join(self, other: Self) -> Self {
        if self == other { self } else { Self::Varying }
    }

    fn stride(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Linear(stride) => Some(stride),
            Self::Varying => None,
        }
    }
}

/// The shape of the result of `inst`, whose operands have the shapes `args`, in a gang of `lanes`.
pub fn of_result(inst: &Inst, values: &Values, args: &[Shape], lanes: u16) -> (Shape, Guard) {
    let shape = match inst.op {
        Op::Query(Query::LocalId(0) | Query::SubGroupLocalId) if lanes > 1 => Shape::Linear(1),
        Op::Atomic(..) => Shape::Varying,
        Op::SubGroupBallot => Shape::Uniform,
        Op::SubGroupShuffle if args.contains(&Shape::Uniform) => Shape::Uniform,
        _ if args.iter().all(|&arg| arg == Shape::Uniform) => Shape::Uniform,
        _ => return linear(inst, values, args, lanes).unwrap_or((Shape::Varying, Guard::None)),
    };
    (shape, Guard::None)
}

fn linear(inst: &Inst, values: &Values, args: &[Shape], lanes: u16) -> Option<(Shape, Guard)> {
    let strides = args.iter().map(|arg| arg.stride()).collect::<Option<Vec<i64>>>()?;
    let (bits, result_bits) = (width(values.ty(inst.args[0])), width(values.ty(*inst.results.first()?)));
    let known = |index: usize| values.bits(inst.args[index]);
    let shift = || Some(known(1)? % u64::from(bits));
    // From the first lane to the last, if that is upward and short of half the numbers.
    let span = |stride: i64| {
        let span = u64::try_from(stride).ok()?.checked_mul(u64::from(lanes) - 1)?;
        (1..=ones(bits) >> 1).contains(&span).then_some(span)
    };
    let signed_guard = || Some(Guard::SignedAtMost((ones(bits) >> 1) - span(strides[0])?));
    let masked_guard = |mask: u64| Some(Guard::MaskedAtMost { mask, limit: mask.checked_sub(span(strides[0])?)? });
    let shifted = |count: u64| (u64::from(strides[0].trailing_zeros()) >= count).then_some(strides[0] >> count);

    let (stride, guard) = match inst.op {
        Op::Binary(Binary::Add) => (strides[0].wrapping_add(strides[1]), Guard::None),
        Op::Binary(Binary::Sub) => (strides[0].wrapping_sub(strides[1]), Guard::None),
        Op::Binary(Binary::Mul) => {
            let index = usize::from(known(1).is_none());
            (strides[index].wrapping_mul(known(1 - index)? as i64), Guard::None)
        }
        Op::Binary(Binary::Shl) => (strides[0] << shift()?, Guard::None),
        Op::Binary(Binary::SShr) => (shifted(shift()?)?, signed_guard()?),
        Op::Binary(Binary::UShr) => (shifted(shift()?)?, masked_guard(ones(bits))?),
        Op::Binary(Binary::And) => {
            let mask =
                known(1).filter(|&mask| mask != 0 && mask >> mask.trailing_zeros() == ones(mask.count_ones()))?;
            shifted(mask.trailing_zeros().into())?;
            (strides[0], masked_guard(mask)?)
        }
        // LLVM turns a sum into this where it knows that no bit is in both.
        Op::Binary(Binary::Or) => {
            let index = 1 - args.iter().position(|&arg| arg == Shape::Uniform)?;
            span(strides[index])?;
            (strides[index], Guard::Disjoint { index, stride: strides[index] as u64 })
        }
        Op::Cast(Cast::Bits) if values.ty(inst.args[0]) == values.ty(inst.results[0]) => (strides[0], Guard::None),
        Op::Cast(Cast::Truncate) => (strides[0], Guard::None),
        Op::Cast(Cast::SignExtend) => (strides[0], signed_guard()?),
        Op::Cast(Cast::ZeroExtend) => (strides[0], masked_guard(ones(bits))?),
        _ => return None,
    };
    (result_bits > 1).then_some((Shape::Linear(signed(stride as u64, result_bits)), guard))
}
