//! The instructions of the set `OpenCL.std`.

use super::numbers::rounding_suffix;
use super::{Arg, CONST, Effect, PLAIN};
use crate::read::binary::Instruction;
use crate::read::code::{Code, Operand, Outcome};
use crate::read::error::{Problem, Result, ensure};
use crate::read::preamble::InstructionSet;
use crate::read::spelling::{Sign, lane_suffix, lanes_param, type_name};
use crate::read::types::{is_float, space_of};
use kernlib_ir::{AddressSpace, Binary, Build, Flags, Format, Function, Op, Scalar, Type};
use rspirv::grammar::{ExtendedInstruction, OPENCL_STD_100_INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use spirv::OpenclStd100Op as Std;

const HALF: Type = Type::Scalar(Scalar::Float(Format::Half));

impl Code<'_, '_> {
    pub fn is_opencl_instruction(&self, inst: &Instruction) -> Result<bool> {
        Ok(self.reader.preamble.set(inst.word(0)?)? == InstructionSet::OpenCl)
    }

    pub(super) fn opencl_std(&mut self, inst: &Instruction) -> Outcome {
        let (number, words) = (inst.word(1)?, inst.from(2));
        let known = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number).zip(Std::from_u32(number));
        let (grammar, function) = known.ok_or(Problem::Unknown("instruction of OpenCL.std", number))?;
        let required = grammar.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        words.get(..required).ok_or(Problem::MissingOperand)?;
        ensure(words.len() == required || function == Std::printf, "it has too many operands")?;

        // Only the last operand is ever a literal: a number of lanes, or a rounding mode.
        let has_literal = grammar.operands.last().is_some_and(|last| last.kind != OperandKind::IdRef);
        let (ids, literal) = words.split_at(words.len() - usize::from(has_literal));
        let (mut operands, result) = (self.all_operands(ids)?, self.result_of(inst)?);
        if grammar.opname.starts_with("vload") {
            operands[0] = self.as_size(operands[0]);
        } else if grammar.opname.starts_with("vstore") || function == Std::prefetch {
            operands[1] = self.as_size(operands[1]);
        }
        let mut args: Vec<Arg> =
            (0..operands.len()).map(|index| self.std_arg(grammar, function, &operands, index, result)).collect();
        let touches_memory = operands.iter().any(|operand| space_of(operand.ty).is_some());
        let effect = if touches_memory { Effect::Any } else { Effect::None };

        if !self.has_opencl_names() {
            args.extend(literal.iter().map(|&word| Arg(self.int(word), lanes_param(Type::int(32), Sign::Signed))));
            let loaded = result.filter(|_| grammar.opname.starts_with("vload"));
            let suffix = loaded.map_or(String::new(), |ty| format!("_R{}", type_name(ty, Sign::Signed)));
            return self.overload(&format!("__spirv_ocl_{}{suffix}", grammar.opname), args, result, effect);
        }
        match (function, result) {
            (Std::printf, _) => self.printf(&operands, result),
            (Std::fmin_common | Std::fmax_common, Some(ty)) => {
                ensure(
                    is_float(ty) && operands.iter().all(|operand| operand.ty == ty),
                    "it needs floats of its own type",
                )?;
                let (op, name) =
                    if function == Std::fmin_common { (Binary::FMin, "minnum") } else { (Binary::FMax, "maxnum") };
                self.fast_math |= Flags::NO_NAN | Flags::NO_INFINITY;
                self.op_or_intrinsic(Op::Binary(op), name, &operands, ty)
            }
            _ => self.overload(
                &opencl_name(grammar.opname, result.unwrap_or(operands[0].ty), literal)?,
                args,
                result,
                effect,
            ),
        }
    }

    /// A pointer is spelled after the values that go through it, since its own type may be untyped.
    fn std_arg(
        &self,
        grammar: &ExtendedInstruction,
        function: Std,
        operands: &[Operand],
        index: usize,
        result: Option<Type>,
    ) -> Arg {
        let (name, operand) = (grammar.opname, operands[index]);
        let (loads, stores) = (name.starts_with("vload"), name.starts_with("vstore"));
        if space_of(operand.ty).is_none() {
            let is_unsigned = match function {
                Std::nan => true,
                Std::s_upsample | Std::shuffle | Std::prefetch => index == 1,
                Std::shuffle2 => index == 2,
                _ => name.starts_with("u_") || loads || stores && index == 1,
            };
            return self.arg(operand, Sign::unsigned_if(is_unsigned));
        }
        let data = result.unwrap_or(operands[0].ty);
        let object = match function {
            Std::printf | Std::prefetch => {
                return self.arg_with(operand, Sign::Signed, if function == Std::prefetch { CONST } else { PLAIN });
            }
            Std::vloadn | Std::vstoren => data.scalar().map_or(data, Type::from),
            Std::frexp | Std::lgamma_r | Std::remquo => Type::of(Scalar::Int(32), data.lanes()),
            _ if loads || stores => HALF,
            _ => data,
        };
        Arg::pointer(operand, if loads { CONST } else { PLAIN }, lanes_param(object, Sign::Signed))
    }

    fn printf(&mut self, operands: &[Operand], result: Option<Type>) -> Outcome {
        // An extension lets the format be anywhere, but there is only one `printf`.
        let format = self.in_space(operands[0], AddressSpace::Constant);
        let declaration = self.declaration("printf".into(), &[format], result, Effect::Any);
        let callee = self.reader.add_function(Function { variadic: true, ..declaration })?;
        Ok(self.call(callee, &[&[format], &operands[1..]].concat()))
    }
}

/// OpenCL C's name for the instruction `name`, which loads, stores or gives a `data`.
fn opencl_name(name: &str, data: Type, literal: &[u32]) -> Result<String> {
    if !name.starts_with("vload") && !name.starts_with("vstore") {
        let unprefixed = name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name);
        return Ok(if name == "fclamp" { "clamp" } else { unprefixed }.into());
    }
    let (stem, rounding) = match (name.strip_suffix("_r"), literal) {
        (Some(stem), &[mode]) => (stem, rounding_suffix(mode)?),
        _ => (name, ""),
    };
    Ok(format!("{}{}{rounding}", stem.trim_end_matches('n'), lane_suffix(data)))
}
