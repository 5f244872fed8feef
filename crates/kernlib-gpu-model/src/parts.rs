//! What the models of intrinsics are made of.

use kernlib_ir::trace::{Dyn, Kind, Val, emit};
use kernlib_ir::{AddressSpace, Cast, Comparison, Estimate, Flags, Op, Query, Scope, Type};

pub fn query(fact: Query) -> Val<u32> {
    Val::apply(Op::Query(fact), &[])
}

/// `fact` of the dimension that is called `x`, `y` or `z`.
pub fn along(fact: fn(u8) -> Query, axis: &str) -> Option<Dyn> {
    Some(query(fact("xyz".find(axis)? as u8)).erase())
}

pub fn ballot(condition: Val<bool>) -> Val<u64> {
    Val::apply(Op::SubGroupBallot, &[condition.erase()])
}

pub fn active() -> Val<u64> {
    ballot(Val::new(true))
}

/// The `value` of the lane `source`, or junk if that is not active.
pub fn shuffle(value: Dyn, source: Val<u32>) -> Val<u32> {
    Val::apply(Op::SubGroupShuffle, &[value.reinterpret(u32::TYPE), source.erase()])
}

pub fn barrier(scope: Scope) -> Vec<Dyn> {
    emit(Op::Barrier(scope), Flags::empty(), &[], &[])
}

/// The interpreter spoils it by as much as the documents allow.
pub fn estimate(which: Estimate, x: Dyn) -> Dyn {
    Dyn::apply(Op::Estimate(which), &[x], x.ty())
}

pub fn points_into(space: AddressSpace, pointer: Dyn) -> Dyn {
    let cast = emit(Op::Cast(Cast::AddressSpace), Flags::CHECKED, &[pointer], &[Type::pointer(space)])[0];
    Dyn::apply(Op::Compare(Comparison::Ne), &[cast, Dyn::constant(cast.ty(), 0)], Type::BOOL)
}
