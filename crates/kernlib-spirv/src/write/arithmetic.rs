//! Arithmetic, comparisons and conversions.

use super::body::{BodyWriter, truth_for};
use super::{Result, Unsupported};
use kernlib_ir::{Binary, Cast, Comparison, Flags, Format, Inst, Scalar, Type, Unary, Value};
use spirv::{Decoration, FPRoundingMode, Op, OpenclStd100Op as Extended, Word};

/// By the bits of [`Relations`](kernlib_ir::Relations), less one. None of them and all of them make a constant.
const FLOAT_COMPARISONS: [Op; 14] = [
    Op::FOrdEqual,
    Op::FOrdGreaterThan,
    Op::FOrdGreaterThanEqual,
    Op::FOrdLessThan,
    Op::FOrdLessThanEqual,
    Op::FOrdNotEqual,
    Op::Ordered,
    Op::Unordered,
    Op::FUnordEqual,
    Op::FUnordGreaterThan,
    Op::FUnordGreaterThanEqual,
    Op::FUnordLessThan,
    Op::FUnordLessThanEqual,
    Op::FUnordNotEqual,
];

impl BodyWriter<'_, '_> {
    pub fn unary(&mut self, op: Unary, value: Value) -> Result<Word> {
        let (ty, x) = (self.ty(value), self.operand(value)?);
        let extended = match op {
            Unary::FNeg => return self.apply(Op::FNegate, ty, &[x]),
            Unary::FAbs => Extended::fabs,
            Unary::Sqrt => Extended::sqrt,
            Unary::Floor => Extended::floor,
            Unary::Ceil => Extended::ceil,
            Unary::Trunc => Extended::trunc,
            Unary::RoundEven => Extended::rint,
            Unary::LeadingZeros => Extended::clz,
            Unary::TrailingZeros => Extended::ctz,
            Unary::CountOnes => Extended::popcount,
            Unary::Exponent | Unary::Mantissa | Unary::NearOne | Unary::ReverseBits => {
                return Err(Unsupported::new(op));
            }
        };
        self.extended(extended, ty, &[x])
    }

    pub fn binary(&mut self, op: Binary, inst: &Inst) -> Result<Word> {
        let (left, right, ty) = (inst.args[0], inst.args[1], self.ty(inst.args[0]));
        let is_truth = ty == truth_for(ty);
        let mut extended = |op| {
            let operands = [self.operand(left)?, self.operand(right)?];
            self.extended(op, ty, &operands)
        };
        let core = match op {
            Binary::And if is_truth => Op::LogicalAnd,
            Binary::Or if is_truth => Op::LogicalOr,
            Binary::Xor if is_truth => Op::LogicalNotEqual,
            _ if is_truth => return Err(Unsupported(format!("{op:?} of truth values"))),
            Binary::Add => Op::IAdd,
            Binary::Sub => Op::ISub,
            Binary::Mul => Op::IMul,
            Binary::SDiv => Op::SDiv,
            Binary::UDiv => Op::UDiv,
            Binary::SRem => Op::SRem,
            Binary::URem => Op::UMod,
            Binary::And => Op::BitwiseAnd,
            Binary::Or => Op::BitwiseOr,
            Binary::Xor => Op::BitwiseXor,
            Binary::Shl => return self.shift(Op::ShiftLeftLogical, inst),
            Binary::SShr => return self.shift(Op::ShiftRightArithmetic, inst),
            Binary::UShr => return self.shift(Op::ShiftRightLogical, inst),
            Binary::FAdd => return self.strict(Op::FAdd, left, right),
            Binary::FSub => return self.strict(Op::FSub, left, right),
            Binary::FMul => return self.strict(Op::FMul, left, right),
            Binary::FDiv => return self.strict(Op::FDiv, left, right),
            Binary::SMulHigh => return extended(Extended::s_mul_hi),
            Binary::UMulHigh => return extended(Extended::u_mul_hi),
            Binary::SMin => return extended(Extended::s_min),
            Binary::UMin => return extended(Extended::u_min),
            Binary::SMax => return extended(Extended::s_max),
            Binary::UMax => return extended(Extended::u_max),
            Binary::FMin => return extended(Extended::fmin),
            Binary::FMax => return extended(Extended::fmax),
            Binary::CopySign => return self.copy_sign(left, right),
            Binary::FRem | Binary::Scale => return Err(Unsupported::new(op)),
        };
        let operands = [self.operand(left)?, self.operand(right)?];
        self.apply(core, ty, &operands)
    }

    fn shift(&mut self, op: Op, inst: &Inst) -> Result<Word> {
        let (value, count, ty) = (inst.args[0], inst.args[1], self.ty(inst.args[0]));
        let count = match inst.flags.contains(Flags::IN_RANGE) {
            true => self.operand(count)?,
            false => self.masked(count, u64::from(lane_bits(ty)) - 1)?,
        };
        let value = self.operand(value)?;
        self.apply(op, ty, &[value, count])
    }

    /// The bits of the integer `value` that `mask` has.
    pub fn masked(&mut self, value: Value, mask: u64) -> Result<Word> {
        let ty = self.ty(value);
        if let Some(bits) = self.body.values.bits(value) {
            return self.declarations.bits(ty, bits & mask);
        }
        let operands = [self.operand(value)?, self.declarations.bits(ty, mask & all_ones(ty))?];
        self.apply(Op::BitwiseAnd, ty, &operands)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Result<Word> {
        let ty = self.ty(left);
        let op = match (comparison, ty.scalar()) {
            (Comparison::Eq, Some(Scalar::BOOL)) => Op::LogicalEqual,
            (Comparison::Ne, Some(Scalar::BOOL)) => Op::LogicalNotEqual,
            (_, Some(Scalar::BOOL | Scalar::Pointer(_))) => return Err(Unsupported::new((comparison, ty))),
            (Comparison::Eq, _) => Op::IEqual,
            (Comparison::Ne, _) => Op::INotEqual,
            (Comparison::SLt, _) => Op::SLessThan,
            (Comparison::SLe, _) => Op::SLessThanEqual,
            (Comparison::SGt, _) => Op::SGreaterThan,
            (Comparison::SGe, _) => Op::SGreaterThanEqual,
            (Comparison::ULt, _) => Op::ULessThan,
            (Comparison::ULe, _) => Op::ULessThanEqual,
            (Comparison::UGt, _) => Op::UGreaterThan,
            (Comparison::UGe, _) => Op::UGreaterThanEqual,
            (Comparison::Float(relations), _) if relations.is_empty() || relations.is_all() => {
                return self.declarations.bits(truth_for(ty), relations.is_all().into());
            }
            (Comparison::Float(relations), _) => FLOAT_COMPARISONS[usize::from(relations.bits()) - 1],
        };
        let operands = [self.operand(left)?, self.operand(right)?];
        self.apply(op, truth_for(ty), &operands)
    }

    pub fn cast(&mut self, cast: Cast, inst: &Inst, to: Type) -> Result<Word> {
        let (from, x) = (self.ty(inst.args[0]), self.operand(inst.args[0])?);
        let (from_truth, to_truth) = (from == truth_for(from), to == truth_for(to));
        let op = match cast {
            _ if from == to => return Ok(x),
            Cast::ZeroExtend if from_truth => return self.select_or_zero(x, to, 1),
            Cast::SignExtend if from_truth => return self.select_or_zero(x, to, all_ones(to)),
            Cast::UnsignedToFloat if from_truth => return self.select_or_zero(x, to, lane_format(to).encode(1.0)),
            Cast::Truncate if to_truth => {
                let operands = [self.masked(inst.args[0], 1)?, self.declarations.bits(from, 0)?];
                return self.apply(Op::INotEqual, to, &operands);
            }
            _ if from_truth || to_truth => return Err(Unsupported::new((cast, from, to))),
            Cast::Truncate | Cast::ZeroExtend => Op::UConvert,
            Cast::SignExtend => Op::SConvert,
            Cast::FloatNarrow | Cast::FloatWiden => Op::FConvert,
            Cast::FloatToSigned => Op::ConvertFToS,
            Cast::FloatToUnsigned => Op::ConvertFToU,
            Cast::SignedToFloat => Op::ConvertSToF,
            Cast::UnsignedToFloat => Op::ConvertUToF,
            Cast::Bits => Op::Bitcast,
            Cast::PointerToInt | Cast::IntToPointer | Cast::AddressSpace => return Err(Unsupported::new(cast)),
        };
        let converted = self.apply(op, to, &[x])?;
        if cast == Cast::FloatNarrow && lane_format(to) == Format::Half {
            // Left to choose, some of Mesa's drivers round toward zero.
            self.declarations.decorate(converted, Decoration::FPRoundingMode, FPRoundingMode::RTE as Word);
        }
        if matches!(cast, Cast::FloatToSigned | Cast::FloatToUnsigned) && !inst.flags.contains(Flags::IN_RANGE) {
            return self.saturate((x, from), (converted, to), cast == Cast::FloatToSigned);
        }
        Ok(converted)
    }

    fn select_or_zero(&mut self, condition: Word, ty: Type, bits: u64) -> Result<Word> {
        let operands = [condition, self.declarations.bits(ty, bits)?, self.declarations.bits(ty, 0)?];
        self.apply(Op::Select, ty, &operands)
    }

    /// Replaces what a conversion of `x` gave out of range.
    fn saturate(&mut self, (x, from): (Word, Type), (converted, to): (Word, Type), signed: bool) -> Result<Word> {
        let largest = all_ones(to) >> u32::from(signed);
        let end = largest as f64 + 1.0;
        let (start, smallest) = if signed { (-end, largest + 1) } else { (0.0, 0) };
        let cases = [(Op::FOrdGreaterThanEqual, end, largest), (Op::FOrdLessThanEqual, start, smallest)];
        cases.into_iter().chain([(Op::Unordered, 0.0, 0)]).try_fold(converted, |so_far, (relation, bound, bits)| {
            let outside = self.compare_with(relation, x, from, bound)?;
            let operands = [outside, self.declarations.bits(to, bits)?, so_far];
            self.apply(Op::Select, to, &operands)
        })
    }

    /// The constant of the float type `ty` that is nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Result<Word> {
        self.declarations.bits(ty, lane_format(ty).encode(value))
    }

    /// Whether `x`, of the float type `ty`, stands in `relation` to `bound`.
    pub fn compare_with(&mut self, relation: Op, x: Word, ty: Type, bound: f64) -> Result<Word> {
        let bound = self.float(ty, bound)?;
        self.apply(relation, truth_for(ty), &[x, bound])
    }
}

fn lane_bits(ty: Type) -> u32 {
    ty.scalar().and_then(Scalar::bits).expect("arithmetic takes numbers")
}

fn all_ones(ty: Type) -> u64 {
    u64::MAX >> (64 - lane_bits(ty))
}

pub fn lane_format(ty: Type) -> Format {
    match ty.scalar() {
        Some(Scalar::Float(format)) => format,
        _ => panic!("{ty:?} is no float type"),
    }
}
