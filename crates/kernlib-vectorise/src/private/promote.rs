//! Turns variables into plain values. Unoptimised SPIR-V keeps even its ids and counters in memory.

use super::uses::{Uses, moved_by};
use crate::graph::Variables;
use crate::scalarise::reinterpret;
use kernlib_ir::{Body, Build, Builder, Constant, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem;

/// Gives whether any variable was promotable.
pub fn promote(b: &mut Builder, uses: &Uses) -> bool {
    let chosen: FxHashSet<Value> =
        uses.variables.iter().filter_map(|(&id, variable)| variable.is_promotable().then_some(id)).collect();
    // Each number has the type of the first access to it. It is known by its variable and its offset there.
    let (mut numbers, mut types) = (Variables::default(), FxHashMap::<(Value, u64), Type>::default());
    for &block in &uses.order {
        b.current = block;
        for inst in mem::take(b.insts()) {
            let origin = uses.accessed_by(&inst).filter(|origin| chosen.contains(&origin.variable));
            let Some(number) = origin.and_then(|origin| Some((origin.variable, origin.offset?))) else {
                match inst.results.first().filter(|result| chosen.contains(result)) {
                    Some(&variable) => b.body.values.0[variable].constant = Some(Constant::Bits(0)),
                    None => b.insts().push(inst),
                }
                continue;
            };
            let moved = moved_by(&inst);
            let ty = *types.entry(number).or_insert(b.ty(moved));
            if let Op::Load { .. } = inst.op {
                let held = numbers.read(b, number, ty);
                let held = reinterpret(b, held, b.ty(moved));
                b.copy(held, moved);
            } else {
                let held = reinterpret(b, moved, ty);
                numbers.write(b, number, held);
            }
        }
    }
    numbers.finish(&mut b.body, |block, _| (block == Body::ENTRY).then_some(Constant::Bits(0)));
    !chosen.is_empty()
}
