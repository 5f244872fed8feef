//! Sets of a sub-group's lanes. OpenCL C holds one in a `uint4`, of which a sub-group fills at most the lower half.

use super::sub_group::{full_size, lane};
use crate::{Builtin, ClType, Overload};
use kernlib_ir::trace::*;
use kernlib_ir::{Op, Primitive};

/// A bit for each lane.
pub(super) type Lanes = Val<u64>;

const BALLOT: ClType = ClType::of(Primitive::UInt, 4);

pub(super) fn builtins() -> Vec<Builtin> {
    let mask = |relation, summary, lanes: fn() -> Lanes| {
        let overload = Overload::whole(format!("get_sub_group_{relation}_mask"), [], BALLOT, move |_| pack(lanes()));
        Builtin::single(summary, overload)
    };
    let measure = |word, summary, of: fn(Lanes) -> Val<u32>| {
        let body = move |args: &[Dyn]| of(unpack(args[0]));
        Builtin::single(summary, Overload::whole(format!("sub_group_ballot_{word}"), [BALLOT], ClType::UINT, body))
    };
    let ballot = Overload::whole("sub_group_ballot", [ClType::INT], BALLOT, |args| {
        pack(ballot(args[0].typed::<i32>().differs(0)))
    });
    let own_bit = Overload::whole("sub_group_inverse_ballot", [BALLOT], ClType::INT, |args| bit(args[0], lane()));
    let any_bit = Overload::whole("sub_group_ballot_bit_extract", [BALLOT, ClType::UINT], ClType::INT, |args| {
        bit(args[0], args[1].typed())
    });
    vec![
        Builtin::single("A bit for each active work-item whose x is not zero.", ballot),
        Builtin::single("This work-item's bit of a ballot.", own_bit),
        Builtin::single("The bit of a ballot for the work-item with an index.", any_bit),
        measure("bit_count", "The number of work-items in a ballot.", count),
        measure("inclusive_scan", "The number of work-items in a ballot up to this one.", |set| {
            count(set & up_to_own())
        }),
        measure("exclusive_scan", "The number of work-items in a ballot before this one.", |set| {
            count(set & before_own())
        }),
        measure("find_lsb", "The first work-item in a ballot.", first),
        measure("find_msb", "The last work-item in a ballot.", last),
        mask("eq", "The ballot of this work-item alone.", own),
        mask("lt", "The ballot of the work-items before this one.", before_own),
        mask("le", "The ballot of the work-items up to this one.", up_to_own),
        mask("gt", "The ballot of the work-items after this one.", || leading(full_size()) & !up_to_own()),
        mask("ge", "The ballot of the work-items from this one on.", || leading(full_size()) & !before_own()),
    ]
}

/// The active lanes in which `condition` holds.
pub(super) fn ballot(condition: Val<bool>) -> Lanes {
    Val::apply(Op::SubGroupBallot, &[condition.erase()])
}

/// The lanes that have come here together.
pub(super) fn active() -> Lanes {
    ballot(Val::new(true))
}

fn own() -> Lanes {
    Val::new(1) << lane().cast::<u64>()
}

pub(super) fn before_own() -> Lanes {
    own() - 1
}

pub(super) fn up_to_own() -> Lanes {
    own() | before_own()
}

/// The first `count` lanes, from 1 to 64.
pub(super) fn leading(count: Val<u32>) -> Lanes {
    Val::new(-1) >> (64 - count).cast::<u64>()
}

pub(super) fn count(lanes: Lanes) -> Val<u32> {
    lanes.count_ones().cast()
}

pub(super) fn first(lanes: Lanes) -> Val<u32> {
    lanes.trailing_zeros().cast()
}

/// The last of `lanes`, or all ones if there is none.
pub(super) fn last(lanes: Lanes) -> Val<u32> {
    63 - lanes.leading_zeros().cast::<u32>()
}

fn bit(ballot: Dyn, index: Val<u32>) -> Val<i32> {
    (unpack(ballot) >> index.cast::<u64>() & 1).cast()
}

fn pack(lanes: Lanes) -> Dyn {
    Dyn::from_lanes(&[lanes.cast(), (lanes >> 32).cast(), Val::<u32>::new(0), Val::new(0)].map(Val::erase))
}

/// Bits beyond a full sub-group do not count.
fn unpack(ballot: Dyn) -> Lanes {
    let word = |index| ballot.lane(Val::<u32>::new(index)).typed::<u32>().cast::<u64>();
    (word(1) << 32 | word(0)) & leading(full_size())
}
