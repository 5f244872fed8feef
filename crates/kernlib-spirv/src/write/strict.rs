//! Holds Mesa to IEEE 754.
//!
//! Its optimiser regroups and fuses what is not marked, and even in what is marked takes x + 0 for x and x·0 for 0.
//! It guards a kernel's divisions against the ends of the range, but not a library's.

use super::Result;
use super::arithmetic::lane_format;
use super::body::{BodyWriter, truth_for};
use kernlib_ir::{Format, Type, Value};
use spirv::{Decoration, FPFastMathMode, Op, OpenclStd100Op as Extended, Word};

/// A GPU divides by multiplying with a reciprocal. That of a float outside this range is subnormal or infinite.
const SMALLEST_DIVISOR: f64 = f32::MIN_POSITIVE as f64;
const LARGEST_DIVISOR: f64 = 1.0 / SMALLEST_DIVISOR;

impl BodyWriter<'_, '_> {
    /// `op`, which is `FAdd`, `FSub`, `FMul` or `FDiv`.
    pub fn strict(&mut self, op: Op, left: Value, right: Value) -> Result<Word> {
        let (ty, x, y) = (self.ty(left), self.operand(left)?, self.operand(right)?);
        let constant = |value| self.body.values.bits(value).map(|bits| lane_format(ty).decode(bits));
        let needs_no_scale = lane_format(ty) != Format::Single
            || constant(right).is_some_and(|divisor| (SMALLEST_DIVISOR..=LARGEST_DIVISOR).contains(&divisor.abs()));
        // The pattern 0.0 matches both zeros.
        match (op, constant(left), constant(right)) {
            (Op::FAdd, _, Some(zero @ 0.0)) => self.add_zero(x, ty, zero),
            (Op::FAdd, Some(zero @ 0.0), _) => self.add_zero(y, ty, zero),
            (Op::FSub, _, Some(zero @ 0.0)) => self.add_zero(x, ty, -zero),
            (Op::FSub, Some(zero @ 0.0), _) => {
                let negated = self.apply(Op::FNegate, ty, &[y])?;
                self.add_zero(negated, ty, zero)
            }
            (Op::FMul, _, Some(zero @ 0.0)) => self.zero_or_nan(x, ty, zero, f64::INFINITY),
            (Op::FMul, Some(zero @ 0.0), _) => self.zero_or_nan(y, ty, zero, f64::INFINITY),
            (Op::FDiv, Some(zero @ 0.0), _) => self.zero_or_nan(y, ty, zero, 0.0),
            (Op::FDiv, _, Some(zero @ 0.0)) => {
                let infinity = self.float(ty, 1.0 / zero)?;
                self.marked(Op::FMul, ty, x, infinity)
            }
            (Op::FDiv, ..) if !needs_no_scale => self.divide_in_range(x, y, ty),
            _ => self.marked(op, ty, x, y),
        }
    }

    /// Mesa's own `copysign` merges bits under a mask. For AVX-512, LLVM 15 to 22 swap that merge's operands where a
    /// choice between the result and an operand follows, as in a power of a negative number.
    pub fn copy_sign(&mut self, magnitude: Value, sign: Value) -> Result<Word> {
        let (ty, x, y) = (self.ty(sign), self.operand(magnitude)?, self.operand(sign)?);
        if [magnitude, sign].iter().any(|&value| self.body.values.bits(value).is_some()) {
            return self.extended(Extended::copysign, ty, &[x, y]);
        }
        let is_negative = self.apply(Op::SignBitSet, truth_for(ty), &[y])?;
        let positive = self.extended(Extended::fabs, ty, &[x])?;
        let negative = self.apply(Op::FNegate, ty, &[positive])?;
        self.apply(Op::Select, ty, &[is_negative, negative, positive])
    }

    fn marked(&mut self, op: Op, ty: Type, x: Word, y: Word) -> Result<Word> {
        let result = self.apply(op, ty, &[x, y])?;
        self.declarations.decorate(result, Decoration::FPFastMathMode, FPFastMathMode::NONE.bits());
        Ok(result)
    }

    /// Adding +0 changes only -0, and adding -0 changes nothing.
    fn add_zero(&mut self, x: Word, ty: Type, zero: f64) -> Result<Word> {
        if zero.is_sign_negative() {
            return Ok(x);
        }
        let operands = [self.compare_with(Op::FOrdEqual, x, ty, 0.0)?, self.float(ty, 0.0)?, x];
        self.apply(Op::Select, ty, &operands)
    }

    /// `zero` times or over `x`, which is a NaN where x is one or has the magnitude `invalid`.
    fn zero_or_nan(&mut self, x: Word, ty: Type, zero: f64, invalid: f64) -> Result<Word> {
        let sign = if zero.is_sign_negative() { self.apply(Op::FNegate, ty, &[x])? } else { x };
        let plus_zero = self.float(ty, 0.0)?;
        let signed_zero = self.extended(Extended::copysign, ty, &[plus_zero, sign])?;
        let magnitude = self.extended(Extended::fabs, ty, &[x])?;
        let is_nan = self.compare_with(Op::FUnordEqual, magnitude, ty, invalid)?;
        let nan = self.float(ty, f64::NAN)?;
        self.apply(Op::Select, ty, &[is_nan, nan, signed_zero])
    }

    /// x / y with both scaled by a power of two. Where that rounds x, the quotient is 0 or infinite anyway.
    fn divide_in_range(&mut self, x: Word, y: Word, ty: Type) -> Result<Word> {
        let magnitude = self.extended(Extended::fabs, ty, &[y])?;
        let mut scale = self.float(ty, 1.0)?;
        let ends = [(Op::FOrdGreaterThan, LARGEST_DIVISOR, 0.25), (Op::FOrdLessThan, SMALLEST_DIVISOR, 16_777_216.0)];
        for (relation, end, factor) in ends {
            let operands = [self.compare_with(relation, magnitude, ty, end)?, self.float(ty, factor)?, scale];
            scale = self.apply(Op::Select, ty, &operands)?;
        }
        let (x, y) = (self.marked(Op::FMul, ty, x, scale)?, self.marked(Op::FMul, ty, y, scale)?);
        self.marked(Op::FDiv, ty, x, y)
    }
}
