//! Where a work-item stands in its work-group and in the whole range.

use crate::{Builtin, ClType, Overload, Platform};
use kernlib_ir::trace::*;
use kernlib_ir::{Op, Primitive, Query};

pub(crate) fn builtins() -> Vec<Builtin> {
    let work_dim = Overload::whole("get_work_dim", [], ClType::UINT, |_| query::<u32>(Query::WorkDim));
    vec![
        Builtin::single("The number of dimensions in use.", work_dim),
        per_dimension("get_global_id", "The work-item's index in the range.", 0, global_id),
        per_dimension("get_global_offset", "The first index of the range.", 0, |d| query(Query::GlobalOffset(d))),
        per_dimension("get_global_size", "The number of work-items.", 1, |d| query(Query::GlobalSize(d))),
        per_dimension("get_group_id", "The work-group's index.", 0, |d| query(Query::GroupId(d))),
        per_dimension("get_num_groups", "The number of work-groups.", 1, |d| query(Query::NumGroups(d))),
        per_dimension("get_local_id", "The work-item's index in its group.", 0, |d| query(Query::LocalId(d))),
        per_dimension("get_local_size", "The size of this work-group.", 1, |d| query(Query::LocalSize(d))),
        per_dimension("get_enqueued_local_size", "The size of a full work-group.", 1, |d| {
            query(Query::EnqueuedLocalSize(d))
        }),
        linear("get_global_linear_id", "The work-item's index in the flattened range.", global_linear_id),
        linear("get_local_linear_id", "The work-item's index in its flattened group.", || local_linear_id().cast()),
    ]
}

/// A function of a dimension, which gives `beyond` past the third.
fn per_dimension(name: &'static str, summary: &'static str, beyond: i64, of: fn(u8) -> Val<u64>) -> Builtin {
    Builtin::whole(name, summary, move |&platform| {
        vec![Overload::whole(name, [ClType::UINT], ClType::SIZE, move |args| {
            let is = |dimension: u8| args[0].typed::<u32>().equals(i64::from(dimension));
            to_size((0..3).fold(Val::new(beyond), |other, d| is(d).select(of(d), other)), &platform)
        })]
    })
}

fn linear(name: &'static str, summary: &'static str, id: fn() -> Val<u64>) -> Builtin {
    Builtin::whole(name, summary, move |&platform| {
        vec![Overload::whole(name, [], ClType::SIZE, move |_| to_size(id(), &platform))]
    })
}

fn to_size(value: Val<u64>, platform: &Platform) -> Dyn {
    if platform.size == Primitive::ULong { value.erase() } else { value.cast::<u32>().erase() }
}

pub(crate) fn query<I: Int>(fact: Query) -> Val<I> {
    Val::apply(Op::Query(fact), &[])
}

fn id_from_offset(dimension: u8) -> Val<u64> {
    query::<u64>(Query::GroupId(dimension)) * query::<u64>(Query::EnqueuedLocalSize(dimension))
        + query::<u64>(Query::LocalId(dimension))
}

fn global_id(dimension: u8) -> Val<u64> {
    id_from_offset(dimension) + query::<u64>(Query::GlobalOffset(dimension))
}

/// The index of a point in a box whose first dimension varies fastest.
pub(crate) fn flatten<I: Int>([x, y, z]: [Val<I>; 3], size: fn(u8) -> Query) -> Val<I> {
    (z * query::<I>(size(1)) + y) * query::<I>(size(0)) + x
}

fn global_linear_id() -> Val<u64> {
    flatten([0, 1, 2].map(id_from_offset), Query::GlobalSize)
}

pub(crate) fn local_linear_id() -> Val<u32> {
    flatten([0, 1, 2].map(|dimension| query(Query::LocalId(dimension))), Query::LocalSize)
}

/// The work-items in a group whose sides are given by `size`.
pub(crate) fn group_volume(size: fn(u8) -> Query) -> Val<u32> {
    query::<u32>(size(0)) * query::<u32>(size(1)) * query::<u32>(size(2))
}

/// A `size_t` as an `I`.
pub(crate) fn from_size<I: Int>(size: Dyn) -> Val<I> {
    if size.ty() == u64::TYPE { size.typed::<u64>().cast() } else { size.typed::<u32>().cast() }
}
