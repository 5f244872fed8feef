//! Private variables. Each takes the first of three forms that suits it:
//!
//! 1. Plain values, if every access has a constant offset.
//! 2. The copies of a gang's lanes interleaved, so that an access at one offset is a vector's.
//! 3. The copies one after another, if its address goes where it cannot be followed.

mod promote;
mod uses;

use crate::gangs::Gangs;
use crate::scalarise::{advance, regroup};
use crate::tidy::simplify;
use kernlib_ir::builder::{I8, I64, width};
use kernlib_ir::{Binary, Body, Build, Builder, Inst, Op, Query, Type, Value};
use rustc_hash::FxHashSet;
use std::mem;
use uses::{Uses, moved_by};

/// Gives the variables of a [scalarised](crate::scalarise) `body` room for all lanes, or removes them.
///
/// It gives those of the second form. Each access to them moves one *unit*, and still has a single lane's offset.
pub fn place(body: &mut Body, gangs: Gangs) -> FxHashSet<Value> {
    let mut b = Builder { body: mem::take(body), current: Body::ENTRY };
    // A variable that holds the address of another, or an index into it, hides that one until it is gone itself.
    let uses = loop {
        simplify(&mut b.body, gangs);
        let uses = Uses::new(&b.body);
        if !promote::promote(&mut b, &uses) {
            break uses;
        }
    };
    for &block in &uses.order {
        b.current = block;
        for mut inst in mem::take(b.insts()) {
            if let Some(unit) = uses.accessed_by(&inst).and_then(|origin| uses.variables[&origin.variable].unit()) {
                access_by_units(&mut b, &inst, unit);
            } else if let Op::Allocate { .. } = inst.op {
                let variable = &uses.variables[&inst.results[0]];
                inst.args[0] = b.constant(I64, variable.size * u64::from(gangs.lanes));
                if variable.unit().is_none() {
                    inst = own_copy(&mut b, inst, variable.size);
                }
                b.insts().push(inst);
            } else {
                b.insts().push(inst);
            }
        }
    }
    *body = b.body;
    uses.variables.into_iter().filter_map(|(id, variable)| variable.unit().map(|_| id)).collect()
}

/// Adds the `allocation`, and gives the instruction that finds each lane's `size` bytes in it.
fn own_copy(b: &mut Builder, allocation: Inst, size: u64) -> Inst {
    let all = b.op(allocation.op, &allocation.args, b.ty(allocation.results[0]));
    let lane = b.op(Op::Query(Query::SubGroupLocalId), &[], I64);
    Inst::new(Op::Offset(I8), &[all, b.binary_with(Binary::Mul, lane, size)], &allocation.results)
}

fn access_by_units(b: &mut Builder, inst: &Inst, unit: u64) {
    let (value, ty) = (moved_by(inst), b.ty(moved_by(inst)));
    let count = u64::from(width(ty) / 8) / unit;
    let types = vec![if count == 1 { ty } else { Type::int(8 * unit as u16) }; count as usize];
    let places: Vec<Value> = (0..count).map(|index| advance(b, inst.args[0], index * unit)).collect();
    if let Op::Load { .. } = inst.op {
        let pieces: Vec<Value> = places.into_iter().map(|place| b.load(place, types[0])).collect();
        let whole = regroup(b, &pieces, &[ty])[0];
        b.copy(whole, value);
    } else {
        let pieces = regroup(b, &[value], &types);
        places.into_iter().zip(pieces).for_each(|(place, piece)| b.store(place, piece));
    }
}
