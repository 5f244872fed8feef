//! OpenCL C's integer functions.

pub(crate) mod extensions;

use crate::{Builtin, Definition, at, integers};
use kernlib_ir::trace::*;

pub(crate) fn builtins() -> Vec<Builtin> {
    let upsamples = [
        Definition::new(upsample::<i8, i16>),
        Definition::new(upsample::<u8, u16>),
        Definition::new(upsample::<i16, i32>),
        Definition::new(upsample::<u16, u32>),
        Definition::new(upsample::<i32, i64>),
        Definition::new(upsample::<u32, u64>),
    ];
    vec![
        Builtin::exact("abs", "|x|, unsigned.", integers!(abs)),
        Builtin::exact("abs_diff", "|x − y| without overflow, unsigned.", integers!(abs_diff)),
        Builtin::exact("add_sat", "x + y, saturated.", integers!(add_sat)),
        Builtin::exact("sub_sat", "x − y, saturated.", integers!(sub_sat)),
        Builtin::exact("hadd", "(x + y)/2 without overflow, rounded down.", integers!(hadd)),
        Builtin::exact("rhadd", "(x + y)/2 without overflow, rounded up.", integers!(rhadd)),
        Builtin::exact("clz", "The zeros above the highest one.", integers!(clz)),
        Builtin::exact("ctz", "The zeros below the lowest one.", integers!(ctz)),
        Builtin::exact("popcount", "The number of ones.", integers!(popcount)),
        Builtin::exact("rotate", "The bits of x, rotated left by y.", integers!(rotate)),
        Builtin::exact("mul_hi", "The upper half of x·y.", integers!(mul_hi)),
        Builtin::exact("mad_hi", "The upper half of x·y, plus z.", integers!(mad_hi)),
        Builtin::exact("mad_sat", "x·y + z, saturated.", integers!(mad_sat)),
        Builtin::exact("mul24", "The product of the low 24 bits of x and y.", at!(mul24: i32 u32)),
        Builtin::exact("mad24", "The product of the low 24 bits of x and y, plus z.", at!(mad24: i32 u32)),
        Builtin::exact("upsample", "The integer whose halves are hi and lo.", upsamples),
    ]
}

pub(crate) fn abs<I: Int>(x: Val<I>) -> Val<I::Unsigned> {
    if I::SIGNED { x.max(-x).bits() } else { x.bits() }
}

fn abs_diff<I: Int>(x: Val<I>, y: Val<I>) -> Val<I::Unsigned> {
    (x.max(y) - x.min(y)).bits()
}

/// The end of a signed range on the side of `sign`.
fn limit_toward<I: Int>(sign: Val<I>) -> Val<I> {
    (sign >> (I::WIDTH - 1)) ^ I::GREATEST
}

fn add_sat<I: Int>(x: Val<I>, y: Val<I>) -> Val<I> {
    let sum = x + y;
    if I::SIGNED { ((sum ^ x) & (sum ^ y)).below(0).select(limit_toward(x), sum) } else { x.min(!y) + y }
}

fn sub_sat<I: Int>(x: Val<I>, y: Val<I>) -> Val<I> {
    let difference = x - y;
    if I::SIGNED { ((x ^ y) & (difference ^ x)).below(0).select(limit_toward(x), difference) } else { x.max(y) - y }
}

/// x + y = 2·(x & y) + (x ^ y).
fn hadd<I: Int>(x: Val<I>, y: Val<I>) -> Val<I> {
    (x & y) + ((x ^ y) >> 1)
}

/// x + y = 2·(x | y) − (x ^ y).
fn rhadd<I: Int>(x: Val<I>, y: Val<I>) -> Val<I> {
    (x | y) - ((x ^ y) >> 1)
}

fn clz<I: Int>(x: Val<I>) -> Val<I> {
    x.leading_zeros()
}

fn ctz<I: Int>(x: Val<I>) -> Val<I> {
    x.trailing_zeros()
}

fn popcount<I: Int>(x: Val<I>) -> Val<I> {
    x.count_ones()
}

fn rotate<I: Int>(x: Val<I>, count: Val<I>) -> Val<I> {
    (x.bits() << count.bits() | x.bits() >> -count.bits()).reinterpret()
}

fn mul_hi<I: Int>(x: Val<I>, y: Val<I>) -> Val<I> {
    x.mul_high(y)
}

fn mad_hi<I: Int>(x: Val<I>, y: Val<I>, z: Val<I>) -> Val<I> {
    x.mul_high(y) + z
}

/// Forms the whole sum in two words. It fits if the upper only extends the lower.
fn mad_sat<I: Int>(x: Val<I>, y: Val<I>, z: Val<I>) -> Val<I> {
    let low = x * y + z;
    let high = x.mul_high(y) + low.bits().below(z.bits()).cast::<I>();
    if !I::SIGNED {
        return high.equals(0).select(low, I::GREATEST);
    }
    let high = high + (z >> (I::WIDTH - 1));
    high.equals(low >> (I::WIDTH - 1)).select(low, limit_toward(high))
}

/// Cutting the factors to 24 bits lets a machine with a multiplier of that width use it.
fn mul24<I: Int>(x: Val<I>, y: Val<I>) -> Val<I> {
    let cut = |factor: Val<I>| (factor << 8) >> 8;
    cut(x) * cut(y)
}

fn mad24<I: Int>(x: Val<I>, y: Val<I>, z: Val<I>) -> Val<I> {
    mul24(x, y) + z
}

fn upsample<I: Int, Wide: Int>(hi: Val<I>, lo: Val<I::Unsigned>) -> Val<Wide> {
    hi.cast::<Wide>() << I::WIDTH | lo.cast::<Wide>()
}
