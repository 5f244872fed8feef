//! Sub-groups: runs of work-items, in the order of their linear ids, that exchange values without memory.
//! Only the last of a work-group may be short.
//!
//! What all of a sub-group must reach begins with a barrier, as some machines do not bring lanes together otherwise.

use super::ballot::ballot;
use super::{Fold, Span, folds, votes};
use crate::synchronization::{barrier, scoped_barrier};
use crate::work_item::{group_volume, local_linear_id, query};
use crate::{Builtin, ClType, Overload, WIDTHS, each_lane};
use kernlib_ir::trace::*;
use kernlib_ir::{Cast, Op, Primitive, Query, Scope, Type};

pub(crate) fn ids() -> Vec<Builtin> {
    let fact = |name, summary, body: fn() -> Val<u32>| {
        Builtin::single(summary, Overload::whole(name, [], ClType::UINT, move |_| body()))
    };
    vec![
        fact("get_max_sub_group_size", "The size of a full sub-group.", full_size),
        fact("get_sub_group_size", "The size of this sub-group.", size),
        fact("get_sub_group_id", "The sub-group's index in its work-group.", id),
        fact("get_sub_group_local_id", "The work-item's index in its sub-group.", lane),
        fact("get_num_sub_groups", "The number of sub-groups in this work-group.", || count(Query::LocalSize)),
        fact("get_enqueued_num_sub_groups", "The number of sub-groups in a full work-group.", || {
            count(Query::EnqueuedLocalSize)
        }),
        scoped_barrier("sub_group_barrier", "Waits for the whole sub-group.", Scope::SubGroup),
    ]
}

pub(super) fn builtins() -> Vec<Builtin> {
    let broadcast = |args: &[Val<u32>]| {
        barrier(Scope::SubGroup);
        args[0]
    };
    let by_index = |name, summary, widths, source| exchange(name, summary, widths, &[ClType::UINT], source);
    let mut all = vec![
        by_index("sub_group_broadcast", "The value of one work-item, which all name.", &WIDTHS, broadcast),
        by_index(
            "sub_group_non_uniform_broadcast",
            "The value of one work-item, which all active ones name.",
            &WIDTHS,
            |args| args[0],
        ),
        by_index("sub_group_shuffle", "The value of the work-item with an index.", &[1], |args| args[0]),
        by_index(
            "sub_group_shuffle_xor",
            "The value of the work-item whose index differs in a mask's bits.",
            &[1],
            |args| lane() ^ args[0],
        ),
        by_index("sub_group_shuffle_up", "The value of the work-item that many places earlier.", &[1], |args| {
            lane() - args[0]
        }),
        by_index("sub_group_shuffle_down", "The value of the work-item that many places later.", &[1], |args| {
            lane() + args[0]
        }),
        exchange(
            "sub_group_rotate",
            "The value of the work-item that many places later, round a full sub-group.",
            &[1],
            &[ClType::INT],
            |args| rotated(args[0], full_size()),
        ),
        exchange(
            "sub_group_clustered_rotate",
            "The value of the work-item that many places later, round a cluster.",
            &[1],
            &[ClType::INT, ClType::UINT],
            |args| rotated(args[0], args[1]),
        ),
    ];
    all.extend(votes("sub_group", any));
    all.extend(folds("sub_group", Primitive::numbers().collect(), fold));
    all
}

pub(super) fn full_size() -> Val<u32> {
    query(Query::MaxSubGroupSize)
}

pub(super) fn lane() -> Val<u32> {
    query(Query::SubGroupLocalId)
}

pub(super) fn id() -> Val<u32> {
    local_linear_id() >> full_size().trailing_zeros()
}

pub(super) fn size() -> Val<u32> {
    (group_volume(Query::LocalSize) - id() * full_size()).min(full_size())
}

/// The number of sub-groups in a work-group whose sides are given by `sides`.
pub(super) fn count(sides: fn(u8) -> Query) -> Val<u32> {
    (group_volume(sides) + full_size() - 1) >> full_size().trailing_zeros()
}

/// A builtin that gives the value of the lane that `source` finds from the arguments after the first, of the types `more`.
fn exchange(
    name: &'static str,
    summary: &'static str,
    widths: &'static [u16],
    more: &'static [ClType],
    source: fn(&[Val<u32>]) -> Val<u32>,
) -> Builtin {
    Builtin::whole(name, summary, move |_| {
        let types =
            Primitive::numbers().flat_map(|element| widths.iter().map(move |&lanes| ClType::of(element, lanes)));
        let body = move |args: &[Dyn]| {
            let source = source(&args[1..].iter().map(|arg| arg.typed()).collect::<Vec<_>>());
            each_lane(&args[..1], |value| vec![from_lane(value[0], source)])
        };
        types.map(|ty| Overload::whole(name, [&[ty], more].concat(), ty, body)).collect()
    })
}

/// The lane `delta` places on, round the cluster of this one. Its `size` is a power of two.
fn rotated(delta: Val<u32>, size: Val<u32>) -> Val<u32> {
    lane() & -size | (lane() + delta) & (size - 1)
}

/// The number that the lane `source` has for `value`. Lanes exchange 32 bits at a time.
pub(super) fn from_lane(value: Dyn, source: Val<u32>) -> Dyn {
    let word = |word: Val<u32>| Val::<u32>::apply(Op::SubGroupShuffle, &[word.erase(), source.erase()]);
    let bits = value.reinterpret(Type::int(value.scalar().bits().expect("only numbers are exchanged") as u16));
    let exchanged = if bits.ty() == u64::TYPE {
        let bits = bits.typed::<u64>();
        (word((bits >> 32).cast()).cast::<u64>() << 32 | word(bits.cast()).cast::<u64>()).erase()
    } else if bits.ty() == u32::TYPE {
        word(bits.typed()).erase()
    } else {
        let exchanged = word(Val::apply(Op::Cast(Cast::ZeroExtend), &[bits]));
        Dyn::apply(Op::Cast(Cast::Truncate), &[exchanged.erase()], bits.ty())
    };
    exchanged.reinterpret(value.ty())
}

pub(super) fn any(condition: Val<bool>) -> Val<bool> {
    barrier(Scope::SubGroup);
    ballot(condition).differs(0)
}

fn fold(fold: Fold, value: Dyn) -> Dyn {
    let up_to_own = scan(fold, value);
    match fold.span {
        Span::All => from_lane(up_to_own, size() - 1),
        Span::UpToOwn => up_to_own,
        Span::BeforeOwn => previous(fold, up_to_own),
    }
}

/// The inclusive scan: each round doubles the run of values that a lane has combined.
pub(super) fn scan(fold: Fold, value: Dyn) -> Dyn {
    barrier(Scope::SubGroup);
    let lane = lane();
    let round = |(run, partial): (Val<u32>, Dyn)| {
        let earlier = from_lane(partial, lane - run);
        (run * 2, select(lane.at_least(run), fold.combine(earlier, partial), partial))
    };
    repeat_while((Val::new(1), value), |(run, _)| run.below(full_size()), round).1
}

/// The `value` of the lane before, or the identity in the first.
pub(super) fn previous(fold: Fold, value: Dyn) -> Dyn {
    select(lane().equals(0), fold.identity(), from_lane(value, lane() - 1))
}
