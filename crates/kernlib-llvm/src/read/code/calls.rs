//! Calls.

use super::{Code, Operand};
use crate::bitcode::instruction as code;
use crate::read::codes;
use crate::read::constants::Slot;
use crate::read::error::{Result, ensure, unsupported};
use crate::read::stream::Operands;
use kernlib_ir::{Attribute, Attributes, Function, Op, Type, Value};

/// The intrinsics that only tell something to an optimiser or a debugger, and give nothing.
const HINTS: [&str; 8] = [
    "llvm.assume",
    "llvm.dbg.",
    "llvm.donothing",
    "llvm.experimental.noalias.",
    "llvm.lifetime.",
    "llvm.prefetch",
    "llvm.sideeffect",
    "llvm.var.annotation",
];

impl Code<'_, '_> {
    pub(super) fn call(&mut self, operands: &mut Operands) -> Result<Option<Operand>> {
        let [attributes, form] = operands.array()?;
        let flags = codes::fast_math_flags(if form & code::CALL_HAS_FLAGS == 0 { 0 } else { operands.next()? });
        let (prototype_id, callee) = (operands.next()?, self.id_of(operands.next()?));
        let listed = match self.reader.slots.get(callee as usize) {
            Some(&Slot::Function(index)) => Some(index),
            _ => None,
        };
        let name = listed.map_or(String::new(), |index| self.reader.listed[index].name.chars().take(200).collect());
        if HINTS.iter().any(|hint| name.starts_with(hint)) {
            return Ok(None);
        }

        let prototype = self.reader.types.prototype(prototype_id)?.clone();
        let mut args = prototype.params.iter().map(|&held| self.like(operands, held)).collect::<Result<Vec<_>>>()?;
        while !operands.is_empty() {
            args.push(self.typed(operands)?);
        }
        if let (Some(name), Some(held)) = (name.strip_prefix("llvm."), prototype.result)
            && let Some(result) = self.intrinsic(name, &args, held, flags)?
        {
            ensure(result.held == held, "an intrinsic has another type than it should")?;
            return Ok(Some(result));
        }

        let function = match (listed, self.reader.assembly(callee.into())?) {
            (Some(index), _) if self.reader.listed[index].prototype == prototype_id => self.reader.function(index)?,
            (Some(_), _) => {
                return unsupported(format!("a call of `{name}` with other types than it is declared with"));
            }
            (None, None) => return unsupported("a call through a pointer"),
            (None, assembly) => {
                let attributes = Attributes { function: vec![Attribute::Convergent], ..Attributes::default() };
                let function = Function { assembly, attributes, ..self.reader.declaration(prototype_id)? };
                self.reader.module.functions.push(function)
            }
        };
        let values: Vec<Value> = args.iter().map(|arg| arg.value).collect();
        let types: Vec<Type> = prototype.result.iter().map(|held| held.ty).collect();
        let results = self.b.push(Op::Call(function), Default::default(), &values, &types);
        if name.starts_with("llvm.mem")
            && let Some(call) = self.b.body.blocks[self.b.current].insts.last_mut()
        {
            let claims = self.reader.attributes.get(attributes, args.len())?.params.into_iter();
            call.argument_attributes = claims.filter(|(_, claim)| matches!(claim, Attribute::Align(_))).collect();
        }
        Ok(prototype.result.map(|held| Operand { value: results[0], held }))
    }
}
