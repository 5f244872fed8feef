//! Operations on columns of scalars, and those of integers in particular.

use super::{Fault, float};
use crate::{Binary, Cast, Comparison, Flags, Op, Profile, Scalar, Unary};
use std::sync::Arc;

type Loop = dyn Fn([&[u64]; 3], &mut [u64]) + Send + Sync;

/// A function of up to three scalars, compiled into a loop over columns. It never panics, whatever a lane holds.
#[derive(Clone)]
pub(super) struct Arithmetic(Arc<Loop>);

impl Arithmetic {
    pub fn ternary(function: impl Fn(u64, u64, u64) -> u64 + Clone + Send + Sync + 'static) -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            fn wide_loop(function: impl Fn(u64, u64, u64) -> u64, args: [&[u64]; 3], results: &mut [u64]) {
                each_lane(function, args, results);
            }
            // SAFETY: this processor has the features that `wide_loop` is compiled for.
            return Self(Arc::new(move |args, results| unsafe { wide_loop(function.clone(), args, results) }));
        }
        Self(Arc::new(move |args, results| each_lane(function.clone(), args, results)))
    }

    pub fn binary(function: impl Fn(u64, u64) -> u64 + Clone + Send + Sync + 'static) -> Self {
        Self::ternary(move |x, y, _| function(x, y))
    }

    pub fn unary(function: impl Fn(u64) -> u64 + Clone + Send + Sync + 'static) -> Self {
        Self::ternary(move |x, _, _| function(x))
    }

    /// What `op` does to one lane, if it works lane by lane. Its first operand is a `from`, and its result a `to`.
    pub fn new(op: &Op, flags: Flags, from: Scalar, to: Scalar, profile: Profile) -> Result<Self, Fault> {
        let in_range = flags.contains(Flags::IN_RANGE);
        let (from_bits, to_mask) = (width(from), mask(width(to)));
        let arithmetic = match (op, from, to) {
            (Op::Select, ..) => Some(Self::ternary(|condition, x, y| y ^ (x ^ y) & condition.wrapping_neg())),
            (Op::Lookup(table), ..) => {
                let table = table.clone();
                Some(Self::unary(move |index| table.entries[index as usize & (table.entries.len() - 1)]))
            }
            (_, Scalar::Float(_), _) | (_, _, Scalar::Float(_)) => float::arithmetic(op, in_range, from, to, profile)?,
            (&Op::Unary(op), ..) => unary(op, from_bits),
            (&Op::Binary(op), ..) => binary(op, from_bits, in_range),
            (&Op::Compare(comparison), ..) => compare(comparison, from_bits),
            (Op::Cast(Cast::SignExtend), ..) => Some(Self::unary(move |x| signed(x, from_bits) as u64 & to_mask)),
            (Op::Cast(_), ..) => Some(Self::unary(move |x| x & to_mask)),
            _ => None,
        };
        arithmetic.ok_or_else(|| Fault::Unsupported(format!("{op} of {from}")))
    }

    pub fn apply(&self, args: [&[u64]; 3], results: &mut [u64]) {
        (self.0)(args, results);
    }

    /// The result for one lane.
    pub fn of(&self, args: [u64; 3]) -> u64 {
        let mut result = [0];
        self.apply(args.each_ref().map(std::slice::from_ref), &mut result);
        result[0]
    }
}

#[inline(always)]
fn each_lane(function: impl Fn(u64, u64, u64) -> u64, [x, y, z]: [&[u64]; 3], results: &mut [u64]) {
    let lanes = results.len();
    let (x, y, z) = (&x[..lanes], &y[..lanes], &z[..lanes]);
    let mut lane = 0;
    // An iterator would bring the standard library's debug checks into the loop, and keep it from being vectorised.
    while lane < lanes {
        results[lane] = function(x[lane], y[lane], z[lane]);
        lane += 1;
    }
}

pub(super) fn width(scalar: Scalar) -> u32 {
    scalar.bits().unwrap_or(64)
}

/// `bits` ones, from 1 to 64.
#[inline(always)]
pub(super) fn mask(bits: u32) -> u64 {
    u64::MAX.wrapping_shr(64u32.wrapping_sub(bits))
}

#[inline(always)]
pub(super) fn signed(x: u64, bits: u32) -> i64 {
    let sign = 1u64.wrapping_shl(bits.wrapping_sub(1));
    (x ^ sign).wrapping_sub(sign) as i64
}

/// Bits that look random but depend only on `seed`: the value of what may be any value.
#[inline(always)]
pub(super) fn junk(seed: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (!seed ^ seed >> 29).wrapping_mul(GOLDEN_RATIO);
    (mixed ^ mixed >> 32).wrapping_mul(GOLDEN_RATIO)
}

fn unary(op: Unary, bits: u32) -> Option<Arithmetic> {
    Some(match op {
        Unary::LeadingZeros => Arithmetic::unary(move |x| (x.leading_zeros() + bits - 64).into()),
        Unary::TrailingZeros => Arithmetic::unary(move |x| x.trailing_zeros().min(bits).into()),
        Unary::CountOnes => Arithmetic::unary(|x| x.count_ones().into()),
        Unary::ReverseBits => Arithmetic::unary(move |x| x.reverse_bits() >> (64 - bits)),
        _ => return None,
    })
}

fn binary(op: Binary, bits: u32, in_range: bool) -> Option<Arithmetic> {
    fn wrapping(bits: u32, function: impl Fn(u64, u64) -> u64 + Copy + Send + Sync + 'static) -> Arithmetic {
        Arithmetic::binary(move |x, y| function(x, y) & mask(bits))
    }
    fn with_sign(bits: u32, function: impl Fn(i64, i64) -> i64 + Copy + Send + Sync + 'static) -> Arithmetic {
        wrapping(bits, move |x, y| function(signed(x, bits), signed(y, bits)) as u64)
    }
    fn shift(
        bits: u32,
        in_range: bool,
        function: impl Fn(u64, u32) -> u64 + Copy + Send + Sync + 'static,
    ) -> Arithmetic {
        let width = u64::from(bits);
        if in_range || !bits.is_power_of_two() {
            wrapping(bits, move |x, y| if in_range && y >= width { junk(x) } else { function(x, (y % width) as u32) })
        } else {
            wrapping(bits, move |x, y| function(x, y as u32 & bits.wrapping_sub(1)))
        }
    }
    Some(match op {
        Binary::Add => wrapping(bits, u64::wrapping_add),
        Binary::Sub => wrapping(bits, u64::wrapping_sub),
        Binary::Mul => wrapping(bits, u64::wrapping_mul),
        Binary::SMulHigh => with_sign(bits, move |x, y| ((i128::from(x) * i128::from(y)) >> bits) as i64),
        Binary::UMulHigh => wrapping(bits, move |x, y| ((u128::from(x) * u128::from(y)) >> bits) as u64),
        Binary::SDiv => with_sign(bits, |x, y| x.checked_div(y).unwrap_or(junk(x as u64) as i64)),
        Binary::UDiv => wrapping(bits, |x, y| x.checked_div(y).unwrap_or(junk(x))),
        Binary::SRem => with_sign(bits, |x, y| x.checked_rem(y).unwrap_or(junk(x as u64) as i64)),
        Binary::URem => wrapping(bits, |x, y| x.checked_rem(y).unwrap_or(junk(x))),
        Binary::SMin => with_sign(bits, i64::min),
        Binary::UMin => Arithmetic::binary(u64::min),
        Binary::SMax => with_sign(bits, i64::max),
        Binary::UMax => Arithmetic::binary(u64::max),
        Binary::And => Arithmetic::binary(|x, y| x & y),
        Binary::Or => Arithmetic::binary(|x, y| x | y),
        Binary::Xor => Arithmetic::binary(|x, y| x ^ y),
        Binary::Shl => shift(bits, in_range, u64::wrapping_shl),
        Binary::SShr => shift(bits, in_range, move |x, count| signed(x, bits).wrapping_shr(count) as u64),
        Binary::UShr => shift(bits, in_range, u64::wrapping_shr),
        _ => return None,
    })
}

fn compare(comparison: Comparison, bits: u32) -> Option<Arithmetic> {
    use Comparison::*;
    // Flipping the sign bit turns the signed order into the unsigned one, and flipping all bits reverses that.
    let sign = if matches!(comparison, SLt | SLe | SGt | SGe) { 1 << (bits - 1) } else { 0 };
    let flip = if matches!(comparison, SGt | SGe | UGt | UGe) { !sign } else { sign };
    Some(match comparison {
        Eq => Arithmetic::binary(|x, y| (x == y).into()),
        Ne => Arithmetic::binary(|x, y| (x != y).into()),
        SLt | SGt | ULt | UGt => Arithmetic::binary(move |x, y| (x ^ flip < y ^ flip).into()),
        SLe | SGe | ULe | UGe => Arithmetic::binary(move |x, y| (x ^ flip <= y ^ flip).into()),
        Float(_) => return None,
    })
}
