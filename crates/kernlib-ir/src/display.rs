//! A compact text form of functions, for people to read.

use crate::{Constant, Edge, Function, Inst, Op, Scalar, Terminator, Type, Value, Values};
use std::fmt::{self, Display, Formatter};

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(format) => write!(f, "f{}", format.bits()),
            Self::Pointer(space) => write!(f, "*{space:?}"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(scalar, lanes) => write!(f, "{scalar}x{lanes}"),
            Self::Aggregate(id) => id.fmt(f),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unary(op) => write!(f, "{op:?}"),
            Self::Binary(op) => write!(f, "{op:?}"),
            Self::Lookup(table) => write!(f, "Lookup[{}]", table.entries.len()),
            Self::Offset(ty) => write!(f, "Offset({ty})"),
            Self::Describe(_) => f.write_str("Describe"),
            other => write!(f, "{other:?}"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {}({}) -> ({})", self.name, list(&self.signature.params), list(&self.signature.results))?;
        let Some(body) = &self.body else { return Ok(()) };
        let text = Text(&body.values);
        for (id, block) in &body.blocks {
            writeln!(f, "{id}({}):", text.definitions(&block.params))?;
            for inst in &block.insts {
                writeln!(f, "    {}", text.inst(inst))?;
            }
            writeln!(f, "    {}", text.terminator(&block.terminator))?;
        }
        Ok(())
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

struct Text<'a>(&'a Values);

impl Text<'_> {
    fn definitions(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| format!("{value}: {}", self.0.ty(value))))
    }

    fn operands(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| match (self.0.0[value].constant, self.0.ty(value).scalar()) {
            (None, _) => value.to_string(),
            (Some(Constant::Bits(bits)), Some(Scalar::Float(format))) => format!("{:?}", format.decode(bits)),
            (Some(Constant::Bits(bits)), _) => format!("{bits:#x}"),
            (Some(other), _) => format!("{other:?}"),
        }))
    }

    fn inst(&self, inst: &Inst) -> String {
        let equals = if inst.results.is_empty() { "" } else { " = " };
        let flags: String = inst.flags.iter_names().map(|(name, _)| format!(" {name}")).collect();
        format!("{}{equals}{} {}{flags}", self.definitions(&inst.results), inst.op, self.operands(&inst.args))
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let edge = |edge: &Edge| format!("{}({})", edge.target, self.operands(&edge.args));
        let edges = list(terminator.edges().iter().map(edge));
        match terminator {
            Terminator::Jump(_) => format!("jump {edges}"),
            Terminator::Branch { condition, rare, .. } => {
                format!("branch {}{}, {edges}", if *rare { "rare " } else { "" }, self.operands(&[*condition]))
            }
            Terminator::Switch { selector, cases, .. } => {
                format!("switch {} {cases:?}, {edges}", self.operands(&[*selector]))
            }
            Terminator::Return(results) => format!("return {}", self.operands(results)),
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }
}
