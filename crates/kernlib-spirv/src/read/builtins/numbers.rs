//! Conversions, tests of floats, and other instructions on numbers and pointers that call a builtin or an intrinsic.

use super::{Arg, Attempt, CONST, Effect};
use crate::read::binary::Instruction;
use crate::read::code::{Code, Operand};
use crate::read::error::{Problem, Result, ensure};
use crate::read::spelling::{Sign, type_name};
use crate::read::types::{integer_bits, is_float};
use kernlib_ir::{Binary, Build, Op, Scalar, Type, Unary};
use kernlib_llvm::mangle::Param;
use spirv::{Decoration, Op as Opcode, Scope};

const INT: Type = Type::int(32);

/// OpenCL C's fence flags stand this much lower than the bits of SPIR-V's memory semantics.
const FENCE_SHIFT: u64 = 8;

pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or(Problem::Unknown("rounding mode", mode))
}

impl<'a> Code<'_, 'a> {
    /// The instructions that LLVM has an intrinsic for, in any environment.
    pub(super) fn intrinsic_instruction(&mut self, inst: &Instruction) -> Attempt {
        use Opcode::*;
        let (name, count, suits): (_, _, fn(Type) -> bool) = match inst.opcode() {
            BitReverse => ("bitreverse", 1, |ty| integer_bits(ty).is_some()),
            ExpectKHR => ("expect", 2, |ty| integer_bits(ty).is_some()),
            AssumeTrueKHR => ("assume", 1, |ty| ty == Type::BOOL),
            FmaKHR => ("fma", 3, is_float),
            ArithmeticFenceEXT => ("arithmetic.fence", 1, is_float),
            _ => return Ok(None),
        };
        let args = self.all_operands(inst.operands.get(..count).ok_or(Problem::MissingOperand)?)?;
        let ty = args[0].ty;
        ensure(suits(ty) && args.iter().all(|arg| arg.ty == ty), "its operands have the wrong types")?;
        Ok(Some(match inst.opcode() {
            BitReverse => self.op_or_intrinsic(Op::Unary(Unary::ReverseBits), name, &args, ty)?,
            FmaKHR if !self.reader.is_for_llvm() => {
                self.overload(name, self.all_signed(&args), Some(ty), Effect::None)?
            }
            _ if !self.reader.is_for_llvm() => Some(args[0]).filter(|_| inst.opcode() != AssumeTrueKHR),
            AssumeTrueKHR => self.intrinsic(name, &[], &args, None)?,
            _ => self.intrinsic(name, &[ty], &args, Some(ty))?,
        }))
    }

    pub(super) fn all_signed(&self, operands: &[Operand]) -> Vec<Arg> {
        operands.iter().map(|&operand| self.signed(operand)).collect()
    }

    /// `_sat` and a rounding mode, as far as `inst` is decorated with them.
    pub(super) fn conversion_modes(&self, inst: &Instruction) -> Result<String> {
        let saturates = self.reader.decorations.has(inst.result, Decoration::SaturatedConversion);
        let rounding =
            self.reader.decorations.number(inst.result, Decoration::FPRoundingMode).map_or(Ok(""), rounding_suffix)?;
        Ok(format!("{}{rounding}", if saturates { "_sat" } else { "" }))
    }

    pub(super) fn number_builtin(&mut self, inst: Instruction<'a>) -> Attempt {
        use Opcode::*;
        let Some(ty) = self.result_of(&inst)? else { return Ok(None) };
        let result = match inst.opcode() {
            ConvertFToS | ConvertFToU | ConvertSToF | ConvertUToF | SConvert | UConvert | FConvert | SatConvertSToU
            | SatConvertUToS => self.convert(&inst, ty)?,
            IsNan => self.classify("isnan", &inst, ty)?,
            IsInf => self.classify("isinf", &inst, ty)?,
            IsFinite => self.classify("isfinite", &inst, ty)?,
            IsNormal => self.classify("isnormal", &inst, ty)?,
            SignBitSet => self.classify("signbit", &inst, ty)?,
            Any | All => {
                let bytes = self.operands(&inst).map(|[truths]| self.truth_bytes(truths))?;
                let holds = self.value(&inst.grammar.opname.to_lowercase(), [bytes], INT, Effect::None)?;
                self.resize(holds, ty, Sign::Signed)
            }
            BitCount => {
                let [x] = self.operands(&inst)?;
                let count = self.value("popcount", [self.signed(x)], x.ty, Effect::None)?;
                self.resize(count, ty, Sign::Unsigned)
            }
            Dot => self.renamed("dot", &inst, 0, ty)?,
            BitFieldInsert => self.renamed("bitfield_insert", &inst, 0b1100, ty)?,
            BitFieldSExtract => self.renamed("bitfield_extract_signed", &inst, 0b110, ty)?,
            BitFieldUExtract => self.renamed("bitfield_extract_unsigned", &inst, 0b110, ty)?,
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(&inst, ty)?,
            GenericCastToPtrExplicit => {
                let (pointer, symbol) =
                    (self.operands::<1>(&inst)?, format!("__to_{}", self.explicit_space(&inst)?.to_lowercase()));
                return self.plain(symbol, &pointer, Some(ty), Effect::None).map(Some);
            }
            GenericPtrMemSemantics => {
                let [pointer] = self.operands(&inst)?;
                let flags = self.value("get_fence", [Arg::pointer(pointer, CONST, Param::Void)], INT, Effect::None)?;
                self.binary_with(Binary::Shl, flags, FENCE_SHIFT)
            }
            ReadClockKHR => {
                let scope = match Scope::from_u32(self.reader.integer(inst.word(0)?)? as u32) {
                    Some(Scope::Device) => "device",
                    Some(Scope::Workgroup) => "work_group",
                    Some(Scope::Subgroup) => "sub_group",
                    _ => return Ok(None),
                };
                self.value(
                    &format!("clock_read_{}{scope}", if ty.lanes() == 2 { "hilo_" } else { "" }),
                    [],
                    ty,
                    Effect::Any,
                )?
            }
            _ => return Ok(None),
        };
        Ok(Some(Some(result)))
    }

    /// Calls `name` with the operands of `inst`, of which `unsigned` has a bit for each that is.
    fn renamed(&mut self, name: &str, inst: &Instruction, unsigned: u32, ty: Type) -> Result<Operand> {
        let args = self.instruction_args(inst, unsigned)?;
        self.value(name, args, ty, Effect::None)
    }

    fn convert(&mut self, inst: &Instruction, ty: Type) -> Result<Operand> {
        use Opcode::*;
        let to = Sign::unsigned_if(matches!(inst.opcode(), ConvertFToU | UConvert | SatConvertSToU));
        let is_from_unsigned = matches!(inst.opcode(), ConvertUToF | UConvert | SatConvertUToS);
        let modes = if matches!(inst.opcode(), SatConvertSToU | SatConvertUToS) {
            "_sat".into()
        } else {
            self.conversion_modes(inst)?
        };
        self.renamed(&format!("convert_{}{modes}", type_name(ty, to)), inst, is_from_unsigned.into(), ty)
    }

    /// Calls a test of floats, which gives an `int` for a scalar, and for a vector integers as wide as its lanes.
    fn classify(&mut self, name: &str, inst: &Instruction, ty: Type) -> Result<Operand> {
        let [x] = self.operands(inst)?;
        let answer = match x.ty {
            Type::Vector(Scalar::Float(format), lanes) => Type::Vector(Scalar::Int(format.bits() as u16), lanes),
            _ => INT,
        };
        let holds = self.value(name, [self.signed(x)], answer, Effect::None)?;
        Ok(self.resize(holds, ty, Sign::Signed))
    }

    fn integer_dot(&mut self, inst: &Instruction, ty: Type) -> Result<Operand> {
        let name = inst.grammar.opname;
        let (signs, unsigned) = match name.split_once("Dot") {
            Some(("S", _)) => ("ss_int", 0),
            Some(("SU", _)) => ("su_int", 0b10),
            _ => ("uu_uint", 0b111),
        };
        let (stem, count) = if name.ends_with("AccSat") { ("dot_acc_sat", 3) } else { ("dot", 2) };
        let is_packed = inst.operands.len() > count;
        let mut args = self.instruction_args(inst, if is_packed { unsigned | 0b11 } else { unsigned })?;
        args.truncate(count);
        self.value(&if is_packed { format!("{stem}_4x8packed_{signs}") } else { stem.into() }, args, ty, Effect::None)
    }
}
