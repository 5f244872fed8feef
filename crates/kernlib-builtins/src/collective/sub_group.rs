//! Sub-groups: runs of work-items, in the order of their linear ids, that exchange values without memory.
//! Only the last of a work-group may be short.
//!
//! What all of a sub-group must reach begins with a barrier, as some machines do not bring lanes together otherwise.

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
    let broadcast = |index| {
        barrier(Scope::SubGroup);
        index
    };
    let mut all = vec![
        exchange("sub_group_broadcast", "The value of one work-item, which all name.", &WIDTHS, broadcast),
        exchange("sub_group_shuffle", "The value of the work-item with an index.", &[1], |index| index),
        exchange(
            "sub_group_shuffle_xor",
            "The value of the work-item whose index differs in a mask's bits.",
            &[1],
            |mask| lane() ^ mask,
        ),
        exchange("sub_group_shuffle_up", "The value of the work-item that many places earlier.", &[1], |delta| {
            lane() - delta
        }),
        exchange("sub_group_shuffle_down", "The value of the work-item that many places later.", &[1], |delta| {
            lane() + delta
        }),
    ];
    all.extend(votes("sub_group", any));
    all.extend(folds("sub_group", Primitive::numbers().collect(), fold));
    all
}

fn full_size() -> Val<u32> {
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

/// A builtin that gives the value of the lane that `source` finds from its second argument.
fn exchange(
    name: &'static str,
    summary: &'static str,
    widths: &'static [u16],
    source: fn(Val<u32>) -> Val<u32>,
) -> Builtin {
    Builtin::whole(name, summary, move |_| {
        let types =
            Primitive::numbers().flat_map(|element| widths.iter().map(move |&lanes| ClType::of(element, lanes)));
        let body = move |args: &[Dyn]| {
            let source = source(args[1].typed());
            each_lane(&args[..1], |value| vec![from_lane(value[0], source)])
        };
        types.map(|ty| Overload::whole(name, [ty, ClType::UINT], ty, body)).collect()
    })
}

/// The number that the lane `source` has for `value`. Lanes exchange 32 bits at a time.
fn from_lane(value: Dyn, source: Val<u32>) -> Dyn {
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
    Val::<u64>::apply(Op::SubGroupBallot, &[condition.erase()]).differs(0)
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
