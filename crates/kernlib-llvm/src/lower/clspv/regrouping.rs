//! Keeps a Vulkan driver from regrouping arithmetic.
//!
//! Under `-cl-mad-enable` and the options that imply it, clspv marks no sum or product as exact, not even a library's.
//! The driver then takes (x + c) - c, which rounds x, for x, and the low word of a sum for zero. A library can neither
//! mark an instruction nor learn the options. So a result passes through an integer minimum on its way into more
//! arithmetic. That changes one NaN into another, which a driver can neither drop nor see through.
//!
//! The steps of Horner's rule go without, so a driver may still fuse those.

use super::{bits, float};
use crate::lower::emitter::Emitter;
use kernlib_ir::builder::instructions;
use kernlib_ir::{Binary, Body, Build, Cast, Comparison, Inst, Op, Unary, Value};
use rustc_hash::FxHashMap;

/// What a driver can see of how a float came about.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Nothing that it could regroup.
    Settled,
    Sum,
    Product,
    /// Other arithmetic, or perhaps some: that of a caller, a callee or an earlier block.
    Other,
}

/// Which operands of a function a driver could regroup with the instruction that takes them.
pub(super) struct Exposure {
    origins: FxHashMap<Value, Origin>,
    uses: FxHashMap<Value, usize>,
}

impl Exposure {
    pub(super) fn of(body: &Body) -> Self {
        let mut exposure = Self { origins: FxHashMap::default(), uses: FxHashMap::default() };
        let constants = body.values.0.iter().filter(|(_, data)| data.constant.is_some());
        exposure.origins.extend(constants.map(|(value, _)| (value, Origin::Settled)));
        for inst in instructions(body) {
            let are_settled = |values: &[Value]| values.iter().all(|&value| exposure.origin(value) == Origin::Settled);
            let origin = match inst.op {
                Op::Binary(Binary::FAdd | Binary::FSub) => Origin::Sum,
                Op::Binary(Binary::FMul) => Origin::Product,
                Op::Unary(Unary::FNeg) if are_settled(&inst.args) => Origin::Settled,
                Op::Select if are_settled(&inst.args[1..]) => Origin::Settled,
                Op::Binary(Binary::FDiv | Binary::FMin | Binary::FMax)
                | Op::Unary(Unary::FNeg | Unary::Sqrt)
                | Op::Cast(Cast::FloatNarrow)
                | Op::Select
                | Op::Call(_) => Origin::Other,
                _ => Origin::Settled,
            };
            exposure.origins.extend(inst.results.iter().map(|&result| (result, origin)));
            inst.args.iter().for_each(|&arg| *exposure.uses.entry(arg).or_default() += 1);
        }
        for edge in body.blocks.values().flat_map(|block| block.terminator.edges()) {
            edge.args.iter().for_each(|&arg| *exposure.uses.entry(arg).or_default() += 1);
        }
        // A product that is written twice is one value, whose uses add up.
        let factor = |&value: &Value| body.values.bits(value).ok_or(value);
        let mut alike = FxHashMap::<Vec<_>, Vec<Value>>::default();
        for product in instructions(body).filter(|inst| inst.op == Op::Binary(Binary::FMul)) {
            alike.entry(product.args.iter().map(factor).collect()).or_default().push(product.results[0]);
        }
        for &product in alike.values().filter(|products| products.len() > 1).flatten() {
            *exposure.uses.entry(product).or_default() += 1;
        }
        exposure
    }

    fn origin(&self, value: Value) -> Origin {
        self.origins.get(&value).copied().unwrap_or(Origin::Other)
    }

    /// Shields the operands of `inst` that need it. `known` has each value that is shielded in this block, and its shield.
    pub(super) fn shield_operands(&self, e: &mut Emitter, inst: &mut Inst, known: &mut Vec<(Value, Value)>) {
        let has_constant = inst.args.iter().any(|&arg| e.values.bits(arg).is_some());
        let is_exposed = |operand: Value| match (self.origin(operand), &inst.op) {
            (Origin::Settled, _) => false,
            // Fusing does harm only where another use sees the product rounded.
            (Origin::Product, Op::Binary(Binary::FAdd | Binary::FSub)) => self.uses[&operand] > 1,
            // Multiplying out pays only beside a constant.
            (Origin::Sum, Op::Binary(Binary::FMul)) => has_constant,
            (_, op) => matches!(
                op,
                Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv)
                    | Op::Unary(Unary::Sqrt)
                    | Op::Cast(Cast::FloatWiden | Cast::FloatNarrow)
                    | Op::Compare(Comparison::Float(_))
            ),
        };
        for operand in inst.args.iter_mut().filter(|operand| is_exposed(**operand)) {
            let found = known.iter().find(|(value, _)| value == operand).copied();
            let (_, shielded) = found.unwrap_or_else(|| (*operand, shield(e, *operand)));
            known.extend(found.is_none().then_some((*operand, shielded)));
            *operand = shielded;
        }
    }
}

/// The float x, unless all its bits are set.
fn shield(e: &mut Emitter, x: Value) -> Value {
    let (ty, x) = (e.ty(x), bits(e, x));
    let limited = e.binary_with(Binary::UMin, x, !1);
    float(e, limited, ty)
}
