//! A small optimiser, whose time grows no faster than the code.
//!
//! clang has optimised the kernel without its builtins. This finishes that, so that the other passes see plain
//! indices, and cleans up after them, so that the code of a gang needs only LLVM's back end.

mod bits;
mod prune;
mod rules;

pub use prune::prune;

use crate::gangs::Gangs;
use crate::graph::with_operands;
use cranelift_entity::SecondaryMap;
use kernlib_ir::{
    AddressSpace, BlockId, Body, Build, Builder, Constant, Dominators, Flags, Inst, Op, Terminator, Type, Value,
    ValueList,
};
use rustc_hash::FxHashMap;
use std::mem;

/// Folds constants, applies the [`rules`], computes nothing twice, and [prunes](prune).
pub fn simplify(body: &mut Body, gangs: Gangs) {
    prune(body);
    let dominators = Dominators::new(body);
    let b = Builder { body: mem::take(body), current: Body::ENTRY };
    let (constants, computed, formulas, replacements, zeros) = Default::default();
    let mut this = Simplifier { b, gangs, dominators, constants, computed, formulas, replacements, zeros };
    for block in this.b.body.reverse_postorder() {
        this.b.current = block;
        mem::take(this.b.insts()).into_iter().for_each(|inst| this.instruction(inst));
        this.terminator();
    }
    *body = this.b.body;
    prune(body);
}

/// Whether `op` does nothing but compute its one result from its operands, and never traps.
pub fn is_pure(op: &Op) -> bool {
    use Op::*;
    matches!(op, Unary(_) | Binary(_) | Fma | Estimate(_) | Compare(_) | Cast(_) | Select | Lookup(_) | Query(_))
        || matches!(op, ExtractLane | InsertLane | Shuffle(_) | Offset(_))
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Formula {
    op: Op,
    flags: Flags,
    args: ValueList,
    ty: Type,
}

struct Simplifier {
    b: Builder,
    gangs: Gangs,
    dominators: Dominators,
    constants: FxHashMap<(Type, Constant), Value>,
    /// The latest value of each formula, and its block.
    computed: FxHashMap<Formula, (Value, BlockId)>,
    formulas: SecondaryMap<Value, Option<Formula>>,
    replacements: SecondaryMap<Value, Option<Value>>,
    /// The [`bits`] that are known to be zero in each lane of an integer.
    zeros: SecondaryMap<Value, u64>,
}

impl Simplifier {
    fn replacement(&mut self, value: Value) -> Value {
        let data = self.b.body.values.0[value];
        data.constant.map_or(self.replacements[value].unwrap_or(value), |constant| self.literal(data.ty, constant))
    }

    fn instruction(&mut self, mut inst: Inst) {
        inst.args.iter_mut().for_each(|arg| *arg = self.replacement(*arg));
        let reads_constant = matches!(inst.op, Op::Load { .. })
            && !inst.flags.contains(Flags::VOLATILE)
            && self.ty(inst.args[0]) == Type::pointer(AddressSpace::Constant);
        if !is_pure(&inst.op) && !reads_constant {
            return self.b.insts().push(inst);
        }
        let Inst { op, flags, args, results, .. } = inst;
        self.replacements[results[0]] = Some(self.compute(Formula { op, flags, args, ty: self.ty(results[0]) }));
    }

    fn compute(&mut self, mut formula: Formula) -> Value {
        if let Some(simpler) = self.rewrite(&mut formula) {
            return simpler;
        }
        let earlier = self.computed.get(&formula).filter(|&&(_, home)| self.dominators.dominates(home, self.b.current));
        if let Some(&(value, _)) = earlier {
            return value;
        }
        let possible = self.possible_bits_of(&formula);
        if possible == 0 {
            return self.constant(formula.ty, 0);
        }
        let value = self.b.flagged(formula.op.clone(), formula.flags, &formula.args, formula.ty);
        (self.zeros[value], self.formulas[value]) = (!possible, Some(formula.clone()));
        self.computed.insert(formula, (value, self.b.current));
        value
    }

    fn terminator(&mut self) {
        let old = mem::take(&mut self.b.body.blocks[self.b.current].terminator);
        let terminator = match with_operands(&old, |operand| self.replacement(operand)) {
            Terminator::Branch { condition, edges, .. } if self.b.bits(condition).is_some() => {
                Terminator::Jump(edges[usize::from(self.b.bits(condition) == Some(0))].clone())
            }
            other => other,
        };
        self.b.end(terminator);
    }
}

impl Build for Simplifier {
    type Operand = Value;

    fn ty(&self, x: Value) -> Type {
        self.b.ty(x)
    }

    fn literal(&mut self, ty: Type, constant: Constant) -> Value {
        *self.constants.entry((ty, constant)).or_insert_with(|| self.b.literal(ty, constant))
    }

    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.compute(Formula { op, flags: Flags::empty(), args: args.into(), ty })
    }
}
