//! Arithmetic, comparisons and conversions that are instructions of the IR, or a few of them.

use super::{Code, Operand, Outcome};
use crate::read::binary::{Id, Instruction};
use crate::read::error::{Problem, Result};
use crate::read::spelling::Sign;
use crate::read::types::{integer_bits, is_float, space_of};
use kernlib_ir::{Binary, Build, Cast, Comparison, Flags, Op, Relations, Scalar, Type, Unary};
use spirv::{Capability, Decoration, ExecutionMode, FPFastMathMode as FastMath, Op as Opcode};

fn binary(opcode: Opcode) -> Option<Binary> {
    use Opcode::*;
    Some(match opcode {
        IAdd => Binary::Add,
        ISub => Binary::Sub,
        IMul => Binary::Mul,
        UDiv => Binary::UDiv,
        SDiv => Binary::SDiv,
        UMod => Binary::URem,
        SRem => Binary::SRem,
        FAdd => Binary::FAdd,
        FSub => Binary::FSub,
        FMul => Binary::FMul,
        FDiv => Binary::FDiv,
        FRem => Binary::FRem,
        BitwiseAnd | LogicalAnd => Binary::And,
        BitwiseOr | LogicalOr => Binary::Or,
        BitwiseXor => Binary::Xor,
        ShiftLeftLogical => Binary::Shl,
        ShiftRightLogical => Binary::UShr,
        ShiftRightArithmetic => Binary::SShr,
        _ => return None,
    })
}

fn comparison(opcode: Opcode) -> Option<Comparison> {
    use Opcode::*;
    let [less, equal, greater, unordered] =
        [Relations::LESS, Relations::EQUAL, Relations::GREATER, Relations::UNORDERED];
    Some(match opcode {
        IEqual | LogicalEqual | PtrEqual => Comparison::Eq,
        INotEqual | LogicalNotEqual | PtrNotEqual => Comparison::Ne,
        ULessThan => Comparison::ULt,
        ULessThanEqual => Comparison::ULe,
        UGreaterThan => Comparison::UGt,
        UGreaterThanEqual => Comparison::UGe,
        SLessThan => Comparison::SLt,
        SLessThanEqual => Comparison::SLe,
        SGreaterThan => Comparison::SGt,
        SGreaterThanEqual => Comparison::SGe,
        _ => Comparison::Float(match opcode {
            FOrdEqual => equal,
            FOrdNotEqual | LessOrGreater => less | greater,
            FOrdLessThan => less,
            FOrdLessThanEqual => less | equal,
            FOrdGreaterThan => greater,
            FOrdGreaterThanEqual => greater | equal,
            Ordered => less | equal | greater,
            Unordered => unordered,
            FUnordEqual => unordered | equal,
            FUnordNotEqual => unordered | less | greater,
            FUnordLessThan => unordered | less,
            FUnordLessThanEqual => unordered | less | equal,
            FUnordGreaterThan => unordered | greater,
            FUnordGreaterThanEqual => unordered | greater | equal,
            _ => return None,
        }),
    })
}

impl Code<'_, '_> {
    /// The result of `inst`, or `None` if it is no such instruction. This calls no builtin.
    pub(super) fn arithmetic(&mut self, inst: &Instruction) -> Outcome {
        use Opcode::*;
        if let Some(op) = binary(inst.opcode()) {
            return self.binary_instruction(inst, op).map(Some);
        }
        if let Some(comparison) = comparison(inst.opcode()) {
            let [x, y] = self.operands(inst)?;
            return Ok(Some(self.compare(comparison, x, y)));
        }
        Ok(Some(match inst.opcode() {
            SNegate => {
                let [x] = self.operands(inst)?;
                let zero = self.constant(x.ty, 0);
                self.wrapping(inst.result, Binary::Sub, zero, x)
            }
            FNegate => self.operands(inst).map(|[x]| self.op(Op::Unary(Unary::FNeg), &[x], x.ty))?,
            Not | LogicalNot => self.operands(inst).map(|[x]| self.binary_with(Binary::Xor, x, u64::MAX))?,
            Select => self.operands(inst).map(|[condition, x, y]| self.select(condition, x, y))?,
            SMod => self.operands(inst).map(|[x, y]| self.signed_modulo(x, y))?,
            FMod => self.operands(inst).and_then(|[x, y]| self.float_modulo(x, y))?,
            VectorTimesScalar => self.operands(inst).map(|[vector, scalar]| self.scale(vector, scalar))?,
            IAddCarry | ISubBorrow => self.with_carry(inst)?,
            UMulExtended | SMulExtended if !self.reader.is_for_llvm() => {
                let high = if inst.opcode() == UMulExtended { Binary::UMulHigh } else { Binary::SMulHigh };
                let halves = self.operands(inst).map(|[x, y]| [Binary::Mul, high].map(|op| self.binary(op, x, y)))?;
                self.assemble(self.reader.ty(inst.result_type)?, &halves)
            }
            _ => return self.conversion(inst),
        }))
    }

    fn binary_instruction(&mut self, inst: &Instruction, op: Binary) -> Result<Operand> {
        let [mut x, mut y] = self.operands(inst)?;
        // clang 22 may leave out the conversion before a mask.
        if inst.opcode() == Opcode::BitwiseAnd {
            x = self.resize(x, y.ty, Sign::Unsigned);
        }
        let is_shift = matches!(op, Binary::Shl | Binary::UShr | Binary::SShr);
        if is_shift {
            y = self.resize(y, x.ty, Sign::Unsigned);
        }
        let result = self.wrapping(inst.result, op, x, y);
        self.flag(if is_shift { Flags::IN_RANGE } else { Flags::empty() });
        Ok(result)
    }

    /// `op`, with the promises not to wrap that `id` is decorated with.
    fn wrapping(&mut self, id: Id, op: Binary, x: Operand, y: Operand) -> Operand {
        let result = self.binary(op, x, y);
        let promises =
            [(Decoration::NoSignedWrap, Flags::NO_SIGNED_WRAP), (Decoration::NoUnsignedWrap, Flags::NO_UNSIGNED_WRAP)];
        if matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl) {
            self.flag(
                promises
                    .iter()
                    .filter(|(kind, _)| self.reader.decorations.has(id, *kind))
                    .map(|&(_, flag)| flag)
                    .collect(),
            );
        }
        result
    }

    /// The remainder with the sign of `y`. The names are those that the Khronos translator gives.
    fn signed_modulo(&mut self, x: Operand, y: Operand) -> Operand {
        let remainder = self.binary(Binary::SRem, x, y);
        let signs = self.binary(Binary::Xor, x, y);
        let signs_differ = self.compare_with(Comparison::SLt, signs, 0);
        let is_inexact = self.compare_with(Comparison::Ne, remainder, 0);
        let moved = self.binary(Binary::Add, remainder, y);
        self.flag(Flags::NO_SIGNED_WRAP);
        let must_move = self.binary(Binary::And, signs_differ, is_inexact);
        self.name_all(
            ["srem.res", "xor.res", "cmpsign.res", "cmpsrem.res", "add.res", "cmp.res"],
            [remainder, signs, signs_differ, is_inexact, moved, must_move],
        );
        self.select(must_move, moved, remainder)
    }

    /// As [`Self::signed_modulo`], for floats.
    fn float_modulo(&mut self, x: Operand, y: Operand) -> Result<Operand> {
        let remainder = self.binary(Binary::FRem, x, y);
        let signed = self
            .op_or_intrinsic(Op::Binary(Binary::CopySign), "copysign", &[remainder, y], x.ty)?
            .ok_or(Problem::Unsupported)?;
        let moved = self.binary(Binary::FAdd, remainder, y);
        let must_move = self.compare(Comparison::Float(Relations::LESS | Relations::GREATER), remainder, signed);
        self.name_all(["frem.res", "copysign.res", "fadd.res", "cmp.res"], [remainder, signed, moved, must_move]);
        Ok(self.select(must_move, moved, signed))
    }

    fn name_all<const N: usize>(&mut self, names: [&str; N], operands: [Operand; N]) {
        self.builder
            .body
            .names
            .values
            .extend(operands.map(|operand| operand.value).into_iter().zip(names.map(String::from)));
    }

    /// Each lane of `vector` times `scalar`.
    pub(super) fn scale(&mut self, vector: Operand, scalar: Operand) -> Operand {
        let first = self.assemble(vector.ty, &[scalar]);
        let spread = self.op(Op::Shuffle(vec![Some(0); vector.ty.lanes().into()].into()), &[first, first], vector.ty);
        self.binary(Binary::FMul, vector, spread)
    }

    fn with_carry(&mut self, inst: &Instruction) -> Result<Operand> {
        let [x, y] = self.operands(inst)?;
        let is_sum = inst.opcode() == Opcode::IAddCarry;
        let result = self.binary(if is_sum { Binary::Add } else { Binary::Sub }, x, y);
        let carries = self.compare(Comparison::ULt, if is_sum { result } else { x }, y);
        let carry = self.resize(carries, x.ty, Sign::Unsigned);
        Ok(self.assemble(self.reader.ty(inst.result_type)?, &[result, carry]))
    }

    fn conversion(&mut self, inst: &Instruction) -> Outcome {
        use Opcode::*;
        let cast = match inst.opcode() {
            ConvertFToU => Cast::FloatToUnsigned,
            ConvertFToS => Cast::FloatToSigned,
            ConvertUToF => Cast::UnsignedToFloat,
            ConvertSToF => Cast::SignedToFloat,
            ConvertPtrToU => Cast::PointerToInt,
            ConvertUToPtr => Cast::IntToPointer,
            UConvert | SConvert | FConvert | Bitcast | PtrCastToGeneric | GenericCastToPtr => Cast::Bits,
            _ => return Ok(None),
        };
        let is_special = |kind| self.reader.decorations.has(inst.result, kind);
        if inst.opcode() != Bitcast
            && (is_special(Decoration::SaturatedConversion) || is_special(Decoration::FPRoundingMode))
        {
            return Ok(None);
        }
        let ([x], ty) = (self.operands(inst)?, self.reader.ty(inst.result_type)?);
        let bits = |ty: Type| ty.scalar().and_then(Scalar::bits);
        Ok(Some(match inst.opcode() {
            UConvert | SConvert => self.resize(x, ty, Sign::unsigned_if(inst.opcode() == UConvert)),
            FConvert if x.ty == ty => x,
            FConvert => self.cast(if bits(ty) < bits(x.ty) { Cast::FloatNarrow } else { Cast::FloatWiden }, x, ty),
            _ if cast == Cast::Bits => self.reinterpret(x, ty),
            _ => {
                let result = self.cast(cast, x, ty);
                self.flag(if is_float(x.ty) { Flags::IN_RANGE } else { Flags::empty() });
                result
            }
        }))
    }

    /// The bits of `x` as a `ty`. Unlike the IR, SPIR-V also casts between pointers and numbers in this way.
    fn reinterpret(&mut self, x: Operand, ty: Type) -> Operand {
        let address = self.size_type();
        let is_address = |ty: Type| ty.lanes() == 1 && integer_bits(ty).is_some();
        match (space_of(x.ty), space_of(ty)) {
            (Some(from), Some(to)) if from != to => self.cast(Cast::AddressSpace, x, ty),
            (Some(_), None) if is_address(ty) => self.cast(Cast::PointerToInt, x, ty),
            (Some(_), None) => {
                let number = self.cast(Cast::PointerToInt, x, address);
                self.cast(Cast::Bits, number, ty)
            }
            (None, Some(_)) => {
                let number = if is_address(x.ty) { x } else { self.cast(Cast::Bits, x, address) };
                self.cast(Cast::IntToPointer, number, ty)
            }
            _ if x.ty == ty && ty.scalar().is_none() => x,
            _ => self.cast(Cast::Bits, x, ty),
        }
    }

    /// Takes in the fast-math defaults among the execution modes of `function`.
    pub(super) fn note_default_fast_math(&mut self, function: Id) -> Result<()> {
        let modes = self.reader.preamble.execution_modes.get(&function).into_iter().flatten();
        for inst in modes.filter(|inst| inst.word(1) == Ok(ExecutionMode::FPFastMathDefault as u32)) {
            let [_, _, ty, mode] = inst.words()?;
            self.default_fast_math.insert(self.reader.ty(ty)?, self.fast_math_flags(self.reader.integer(mode)? as u32));
        }
        Ok(())
    }

    pub(super) fn fast_math_of(&self, inst: &Instruction) -> Flags {
        if let Some(mode) = self.reader.decorations.number(inst.result, Decoration::FPFastMathMode) {
            return self.fast_math_flags(mode);
        }
        let by_default =
            || self.default_fast_math.get(&self.reader.ty(inst.result_type).ok()?.scalar()?.into()).copied();
        if self.default_fast_math.is_empty() { Flags::empty() } else { by_default().unwrap_or_default() }
    }

    fn fast_math_flags(&self, mode: u32) -> Flags {
        // With this capability, `AllowReassoc` permits less than LLVM's flag of that name does.
        let is_narrow = self.reader.preamble.capabilities.contains(&Capability::FloatControls2);
        let regrouping =
            FastMath::ALLOW_TRANSFORM | if is_narrow { FastMath::empty() } else { FastMath::ALLOW_REASSOC };
        let meanings = [
            (FastMath::NOT_NAN, Flags::NO_NAN),
            (FastMath::NOT_INF, Flags::NO_INFINITY),
            (FastMath::NSZ, Flags::NO_SIGNED_ZERO),
            (FastMath::ALLOW_RECIP, Flags::ALLOW_RECIPROCAL),
            (FastMath::ALLOW_CONTRACT, Flags::ALLOW_CONTRACT),
            (regrouping, Flags::ALLOW_REASSOCIATE),
            (FastMath::FAST, Flags::ALLOW_APPROXIMATE),
        ];
        let mode = FastMath::from_bits_truncate(mode);
        meanings.iter().filter(|(bits, _)| mode.intersects(*bits | FastMath::FAST)).map(|&(_, flag)| flag).collect()
    }
}
