//! Work-group functions. Each sub-group works alone first, and the sub-groups then meet in local memory.

use super::{Fold, Span, folds, sub_group, votes};
use crate::combiner::Combiner;
use crate::synchronization::barrier;
use crate::work_item::{flatten, from_size, local_linear_id};
use crate::{Builtin, ClType, Overload, Platform};
use kernlib_ir::trace::*;
use kernlib_ir::{AddressSpace, Op, Primitive, Query, Scope, Type};

/// NVIDIA's and AMD's work-groups have at most 1024 work-items, and their sub-groups at least 32.
const MAX_SUB_GROUPS: u32 = 32;

/// The room for one number.
const SLOT_BYTES: u32 = 8;

pub(super) fn builtins() -> Vec<Builtin> {
    let mut all =
        vec![Builtin::whole("work_group_broadcast", "The value of one work-item, which all name.", broadcasts)];
    all.extend(votes("work_group", any));
    all.extend(folds("work_group", types().collect(), fold));
    all
}

fn types() -> impl Iterator<Item = Primitive> {
    Primitive::numbers().filter(|ty| ty.bits() >= 32 || ty.format().is_some())
}

fn slot(index: Val<u32>) -> Dyn {
    let slots = Dyn::apply(Op::Scratch(MAX_SUB_GROUPS * SLOT_BYTES), &[], Type::pointer(AddressSpace::Local));
    slots.offset(u64::TYPE, index.erase())
}

/// Where `writes` holds, puts `value` in the slot at `index`. Gives what `read` then makes of the slots.
fn meet(writes: Val<bool>, index: Val<u32>, value: Dyn, read: impl FnOnce() -> Dyn) -> Dyn {
    when(writes, || slot(index).store(value, SLOT_BYTES));
    barrier(Scope::WorkGroup);
    let result = read();
    // The next collective writes to the same slots.
    barrier(Scope::WorkGroup);
    result
}

fn broadcasts(_: &Platform) -> Vec<Overload<'static>> {
    let body = |args: &[Dyn]| {
        let source = flatten(
            [1, 2, 3].map(|index| args.get(index).map_or(Val::new(0), |&id| from_size::<u32>(id))),
            Query::LocalSize,
        );
        let first = Val::new(0);
        meet(local_linear_id().equals(source), first, args[0], || slot(first).load(args[0].ty(), SLOT_BYTES))
    };
    let overload = |ty: ClType, dimensions| {
        Overload::whole("work_group_broadcast", [vec![ty], vec![ClType::SIZE; dimensions]].concat(), ty, body)
    };
    types().flat_map(|ty| [1, 2, 3].map(|dimensions| overload(ty.into(), dimensions))).collect()
}

fn any(condition: Val<bool>) -> Val<bool> {
    let fold = Fold { span: Span::All, combiner: Combiner::Or, ty: Primitive::Int };
    across_sub_groups(fold, sub_group::any(condition).cast::<i32>().erase()).typed::<i32>().differs(0)
}

fn fold(fold: Fold, value: Dyn) -> Dyn {
    let up_to_own = sub_group::scan(fold, value);
    let within = if fold.span == Span::BeforeOwn { sub_group::previous(fold, up_to_own) } else { up_to_own };
    let across = across_sub_groups(fold, up_to_own);
    if fold.span == Span::All { across } else { fold.combine(across, within) }
}

/// Combines the `total` that each sub-group has in its last lane: of all, or for a scan, of those before this one.
fn across_sub_groups(fold: Fold, total: Dyn) -> Dyn {
    let end = if fold.span == Span::All { sub_group::count(Query::LocalSize) } else { sub_group::id() };
    meet(sub_group::lane().equals(sub_group::size() - 1), sub_group::id(), total, || {
        let add = |(index, so_far): (Val<u32>, Dyn)| {
            (index + 1, fold.combine(so_far, slot(index).load(total.ty(), SLOT_BYTES)))
        };
        repeat_while((Val::new(0), fold.identity()), |(index, _)| index.below(end), add).1
    })
}
